//! A room's mail: how it has gone, and asking for a new link.

use quorate_base::error::Result;
use quorate_room::{
    acts::mailed,
    stored::{Letter, LetterState, Setback, Topic},
};

use super::context::{Context, Handled};
use crate::{
    operations::{Handle, op},
    replies::Done,
    reply::Reply,
    requests::{ListMail, RequestLink},
    views::{MailKind, MailMessage, MailRecipient, MailSetback, MailStatus, Outbox},
};

const RECIPIENTS_PER_PAGE: usize = 250;

impl Handle<op::RequestLink, Reply> for Context<'_, '_> {
    fn handle(&mut self, RequestLink { email }: RequestLink) -> Handled<op::RequestLink> {
        self.apply(mailed::request_link(self.room, &email, self.turn)?)?;
        self.reply(&Done {})
    }
}

impl Handle<op::ListMail, Reply> for Context<'_, '_> {
    fn handle(&mut self, ListMail { from }: ListMail) -> Handled<op::ListMail> {
        let mail = self.room.mail();
        let mut rest = mail.recipients(from.unwrap_or(0));
        let recipients = rest.by_ref().take(RECIPIENTS_PER_PAGE).map(|(ix, recipient)| {
            let invite = self.room.invites().get(ix)?;
            Ok(MailRecipient {
                invite: &invite.code,
                status: invite.status(),
                name: &invite.label,
                email: &recipient.address,
                messages: recipient.letters.iter().map(message).collect(),
            })
        });
        let delay = mail.delay().map(|Setback { failure, attempts, retry_at, .. }| MailSetback {
            error: failure.to_string(),
            attempts,
            retry_at: retry_at.iso(),
        });
        self.reply(&Outbox {
            may_send: mail.is_allowed(self.turn.host()),
            delay,
            recipients: recipients.collect::<Result<_>>()?,
            next_from: rest.next().map(|(ix, _)| ix),
        })
    }
}

fn message(letter: &Letter) -> MailMessage {
    let (kind, decision) = match letter.topic {
        Topic::Link => (MailKind::Link, None),
        Topic::Reminder(seq) => (MailKind::Reminder, Some(seq)),
        Topic::Result(seq) => (MailKind::Result, Some(seq)),
        Topic::Moved(_) => (MailKind::Moved, None),
    };
    let (status, at, failure, retry_at) = match letter.state {
        LetterState::Queued(it) => (
            MailStatus::Queued,
            letter.queued_at,
            it.map(|it| it.failure),
            it.map(|it| it.retry_at),
        ),
        LetterState::Sent(at) => (MailStatus::Sent, at, None, None),
        LetterState::Failed(at, failure) => (MailStatus::Failed, at, Some(failure), None),
    };
    let (error, retry_at) = (failure.map(|it| it.to_string()), retry_at.map(|at| at.iso()));
    MailMessage { kind, decision, status, at: at.iso(), error, retry_at }
}
