//! One message, as the bytes that a server is given.

use mail_builder::{
    MessageBuilder,
    headers::{date::Date, raw::Raw, url::URL},
};
use quorate_base::{
    error::{ApiError, Result},
    text::{appearance, clip},
    time::Instant,
};

use crate::Address;

/// Where a recipient stops mail, or lets it come again.
pub const PAGE_PATH: &str = "/mail";
/// Where a mail program does that for them (RFC 8058).
pub const STOP_PATH: &str = "/mail/stop";

/// Plain text only, so that nothing in it can be markup.
pub struct Message<'a> {
    pub host_name: &'a str,
    pub origin: &'a str,
    pub from: &'a Address,
    pub to: &'a Address,
    /// Unique, and made of letters and digits.
    pub id: String,
    pub date: Instant,
    pub subject: String,
    pub paragraphs: Vec<String>,
    /// The recipient's, from the ledger.
    pub stop_token: &'a str,
}

/// At most `max` characters of someone's text, with no line break and nothing invisible. So it can
/// neither begin a header nor pass for a paragraph of the host's.
pub fn one_line(text: &str, max: usize) -> String {
    clip(&appearance(text), max).into_owned()
}

impl Message<'_> {
    pub fn encode(self) -> Result<String> {
        let Self { host_name, origin, from, to, stop_token, .. } = self;
        let host_name = one_line(host_name, 100);
        let body = format!(
            "{}\n\n-- \n{host_name} sent this for the organiser of a room. To stop all mail from it:\n{origin}{PAGE_PATH}#token={stop_token}\n",
            self.paragraphs.join("\n\n"),
        );
        MessageBuilder::new()
            .from((host_name.as_str(), from.as_str()))
            .to(to.as_str())
            // A reader would decode what follows `=?`, and so could find a line break in it.
            .subject(one_line(&self.subject, 150).replace("=?", "= ?"))
            .date(Date::new(self.date.unix_seconds()))
            .message_id(format!("{}@{}", self.id, from.domain()))
            .header("Auto-Submitted", Raw::new("auto-generated"))
            .header("List-Unsubscribe", URL::new(format!("{origin}{STOP_PATH}?token={stop_token}")))
            .header("List-Unsubscribe-Post", Raw::new("List-Unsubscribe=One-Click"))
            .text_body(body)
            .write_to_string()
            .map_err(|_| ApiError::fault("a message could not be encoded"))
    }
}
