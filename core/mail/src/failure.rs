//! Why a message was not sent.

use serde::{Deserialize, Serialize};

/// Of a server's reply it keeps only the code. The text may quote an address, and a spam filter's
/// may quote the link, so neither the log nor the organiser can be shown it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Failure {
    #[error("the connection to the mail server failed, or its certificate is not trusted")]
    Connection,
    #[error("the mail server did not answer in time")]
    Silent,
    #[error("the mail server's answer was not SMTP")]
    Garbled,
    #[error("the mail server does not offer TLS")]
    NoTls,
    #[error("the mail server takes neither AUTH PLAIN nor AUTH LOGIN")]
    NoLogin,
    #[error("the mail server refused the host's login ({0})")]
    LoginRefused(u16),
    #[error("the mail server refused to take mail from this host ({0})")]
    HostRefused(u16),
    #[error("the host has sent all the mail that it may send today")]
    CapReached,
    #[error("the mail server refused the address ({0})")]
    AddressRefused(u16),
    #[error("the mail server refused the message ({0})")]
    MessageRefused(u16),
    #[error("the recipient has stopped mail from this host")]
    Stopped,
    #[error("the decision ended before the reminder could be sent")]
    TooLate,
    #[error("too many later messages were waiting for this address")]
    Crowded,
}

/// What a failure that was met in sending one message holds up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// That message, while the connection can take the next.
    Message,
    /// That message, and the connection is lost.
    Connection,
    /// Every message, so none is to blame.
    Everything,
}

/// The reply with which a server closes the connection.
const CLOSING: u16 = 421;

impl Failure {
    pub fn reach(self) -> Reach {
        use Failure::*;
        match self {
            NoTls | NoLogin | LoginRefused(_) | HostRefused(_) | CapReached => Reach::Everything,
            Connection | Silent | Garbled | AddressRefused(CLOSING) | MessageRefused(CLOSING) => {
                Reach::Connection
            }
            AddressRefused(_) | MessageRefused(_) | Stopped | TooLate | Crowded => Reach::Message,
        }
    }

    /// Whether the server said that it has not taken the message, and might later.
    pub fn is_deferral(self) -> bool {
        use Failure::*;
        matches!(self, AddressRefused(..500) | MessageRefused(..500) | HostRefused(_))
    }

    /// Whether trying the same message again is pointless.
    pub fn is_final(self) -> bool {
        use Failure::*;
        matches!(self, AddressRefused(500..) | MessageRefused(500..) | Stopped | TooLate | Crowded)
    }
}
