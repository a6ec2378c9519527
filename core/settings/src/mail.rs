//! The settings for mail.

use quorate_base::error::Result;
use quorate_identity::People;
use quorate_mail::{Address, Mailer, Server};

use super::{Settings, bad_setting, bearer_key};

impl Settings {
    pub(super) fn mailer(&mut self, people_can_sign_in: bool) -> Result<Option<Mailer>> {
        let server = self.parse("SMTP_URL", Server::parse)?;
        let from = self.parse("MAIL_FROM", Address::parse)?;
        let keys = self.list("MAIL_KEYS", bearer_key)?.unwrap_or_default();
        let senders = self.parse("MAIL_SENDERS", |list| match people_can_sign_in {
            true => People::parse(list),
            false => Err("nobody can sign in without QUORATE_OIDC_ISSUER"),
        })?;
        let per_day = self.number("MAIL_PER_DAY", 1..=10_000_000, 1_000)?;
        let answer_seconds = self.number("SMTP_SECONDS", 1..=600, 60)?;
        let someone_may_send = !keys.is_empty() || senders.is_some();
        match (server, from, someone_may_send) {
            (None, None, false) => Ok(None),
            (None, ..) => Err(bad_setting("SMTP_URL", "it is not set, though a MAIL_ one is")),
            (_, None, _) => Err(bad_setting("MAIL_FROM", "mail needs a sender's address")),
            (.., false) => {
                Err(bad_setting("MAIL_KEYS", "this or MAIL_SENDERS must say who may cause mail"))
            }
            (Some(server), Some(from), true) => {
                let senders = senders.unwrap_or_default();
                Ok(Some(Mailer { server, from, keys, senders, per_day, answer_seconds }))
            }
        }
    }
}
