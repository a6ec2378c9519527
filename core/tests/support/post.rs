//! Plays the mail server's part.

use quorate_core::{
    api::{Call, Op},
    digest::Digest,
    error::Result,
    mail::{Failure, Reach, Sponsor},
    settings::Host,
};
use serde_json::Value;

use super::{Caller, TestRoom, host_with};

pub const MAIL_KEY: &str = "a key that may send mail";

pub fn mailing_host(keys: &str) -> &'static Host {
    let server = [("SMTP_URL", "smtps://mail.example"), ("MAIL_FROM", "rooms@rooms.example")];
    host_with(&[&server[..], &[("MAIL_KEYS", keys), ("ACTS_PER_MINUTE", "1000000")]].concat())
}

#[derive(Default)]
pub struct Post {
    /// Each address and message that was accepted.
    pub sent: Vec<(String, String)>,
    /// Why no connection can be made.
    pub outage: Option<Failure>,
    /// Addresses that are refused, and how.
    pub refusing: Vec<(&'static str, Failure)>,
}

impl TestRoom {
    /// A room that may send mail, and its organiser.
    pub fn sponsored(request: Value) -> (Self, Caller) {
        let mut room = Self::vacant();
        room.host = mailing_host(MAIL_KEY);
        let sponsor = Some(Sponsor::Key(Digest::of(MAIL_KEY)));
        let call = Call { sponsor, ..Caller::default().call(Op::CreateRoom, request).unwrap() };
        let reply = serde_json::from_str(&room.send(&call).unwrap()).unwrap();
        (room, Caller::default().seated(&reply))
    }

    pub(super) fn send_mail(&mut self) -> Result<()> {
        let outage = self.post.outage;
        while outage.is_none()
            && let Some((id, to)) = self.drive(|server, inputs| server.next_letter(inputs))?
        {
            let refusal = self.post.refusing.iter().find(|(it, _)| *it == to.as_str());
            let result = refusal.map_or(Ok(()), |(_, failure)| Err(*failure));
            if result.is_ok() {
                let message =
                    self.drive(|server, inputs| server.write_letter(id, "stop", inputs))?;
                self.post.sent.extend(message.map(|it| (to.as_str().to_owned(), it)));
            }
            self.drive(|server, inputs| server.finish_letter(id, result, inputs))?;
            if result.is_err_and(|it| it.reach() != Reach::Message) {
                break;
            }
        }
        self.drive(|server, inputs| server.end_mailing(outage, inputs))
    }
}
