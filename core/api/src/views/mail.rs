//! A room's mail, as its organiser sees it.

use quorate_base::time::Iso;
use quorate_mail::Address;
use quorate_room::InviteStatus;

use crate::wire::wire_types;

wire_types! {
    pub struct Outbox<'a> {
        /// Whether the host's administrator allows this room to send mail.
        pub may_send: bool,
        /// What holds up every message that is queued.
        pub delay: Option<MailSetback>,
        /// In order of invitation.
        pub recipients: Vec<MailRecipient<'a>>,
        /// Pass this as `from` for the next page.
        pub next_from: Option<u32>,
    }

    pub struct MailRecipient<'a> {
        /// The invite's `code`.
        pub invite: &'a str,
        pub status: InviteStatus,
        pub name: &'a str,
        pub email: &'a Address,
        /// Those that are queued, and the latest eight others, oldest first.
        pub messages: Vec<MailMessage>,
    }

    pub struct MailMessage {
        pub kind: MailKind,
        /// The number of the decision that a reminder or a result is about.
        pub decision: Option<u32>,
        pub status: MailStatus,
        /// When it got that status.
        pub at: Iso,
        /// Why it failed, or why its last attempt did.
        pub error: Option<String>,
        pub retry_at: Option<Iso>,
    }

    #[serde(rename_all = "snake_case")]
    pub enum MailKind {
        Link,
        Reminder,
        Result,
        /// Tells an earlier address that the invite has gone to another.
        Moved,
    }

    #[serde(rename_all = "snake_case")]
    pub enum MailStatus {
        Queued,
        /// The mail server accepted it.
        Sent,
        Failed,
    }

    pub struct MailSetback {
        pub error: String,
        pub attempts: u32,
        pub retry_at: Iso,
    }
}
