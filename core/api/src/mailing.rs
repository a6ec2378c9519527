//! A room's mail, for whoever holds the connection to the mail server.
//! [`quorate_room::mailing`] gives the order of the calls.

use quorate_base::error::{ApiError, Result};
use quorate_mail::{Address, Failure, Message};
use quorate_room::{Inputs, LetterId, mailing};
use quorate_store::Storage;

use crate::{
    present::{letters, presenter::Presenter},
    server::RoomServer,
};

impl<S: Storage + 'static> RoomServer<S> {
    pub fn next_letter(&mut self, inputs: &mut Inputs) -> Result<Option<(LetterId, Address)>> {
        self.run(inputs, |room, turn| Ok(mailing::next_letter(room, turn)?))
    }

    /// The whole message, or `None` if it is no longer to be sent. `stop_token` is the recipient's.
    pub fn write_letter(
        &mut self,
        id: LetterId,
        stop_token: &str,
        inputs: &mut Inputs,
    ) -> Result<Option<String>> {
        let (host, message_id) = (inputs.host, inputs.entropy.name("")?);
        let mailer = host.mail.as_ref().ok_or_else(|| ApiError::fault("mail is not set up"))?;
        self.run(inputs, |room, turn| {
            let Some(contents) = mailing::open_letter(room, id, turn)? else { return Ok(None) };
            let own_origin = room.head().url.rsplit_once("/r/").map_or("", |(it, _)| it);
            let origin = host.public_origin.as_deref().unwrap_or(own_origin);
            let presenter = Presenter::new(room, turn, None);
            let (subject, paragraphs) = letters::letter(&presenter, &contents, origin)?;
            let message = Message {
                host_name: &host.name,
                origin,
                from: &mailer.from,
                to: &contents.to,
                id: message_id,
                date: turn.clock(),
                subject,
                paragraphs,
                stop_token,
            };
            Ok(Some(message.encode()?))
        })
    }

    pub fn finish_letter(
        &mut self,
        id: LetterId,
        result: Result<(), Failure>,
        inputs: &mut Inputs,
    ) -> Result<()> {
        self.run(inputs, |room, turn| Ok(mailing::finish_letter(room, id, result, turn)?))
    }

    pub fn end_mailing(&mut self, failure: Option<Failure>, inputs: &mut Inputs) -> Result<()> {
        self.run(inputs, |room, turn| Ok(mailing::end(room, failure, turn)?))
    }
}
