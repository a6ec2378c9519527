//! Carrying a room's letters to the mail server.

use std::pin::pin;

use futures_util::future::{Either, select};
use quorate_core::{
    error::{Code, Result},
    mail::{
        Address, Failure, Mailer, Reach,
        smtp::{Session, Step},
    },
    room::LetterId,
};
use wasm_bindgen::JsValue;

use super::live::LiveRoom;
use crate::{
    log,
    platform::{self, tcp::Connection},
};

/// Servers limit the messages of one connection, and each is also a call to the ledger. The rest
/// are left to the next alarm.
const LETTERS_PER_CONNECTION: usize = 25;

/// Sends what is due, over one connection.
pub async fn send(room: &LiveRoom) -> Result<()> {
    let mut next = room.step(|server, inputs| server.next_letter(inputs))?;
    let Some(mailer) = room.deployment.host.mail.as_ref().filter(|_| next.is_some()) else {
        return room.step(|server, inputs| server.end_mailing(None, inputs));
    };
    let mut line = match Line::open(mailer, room).await {
        Ok(line) => line,
        Err(failure) => {
            report(room, failure);
            return room.step(|server, inputs| server.end_mailing(Some(failure), inputs));
        }
    };
    for _ in 0..LETTERS_PER_CONNECTION {
        let Some((id, to)) = next else { break };
        if let Some(result) = send_one(room, &mut line, id, &to).await? {
            room.step(|server, inputs| server.finish_letter(id, result, inputs))?;
            if result.is_err_and(Failure::is_deferral) {
                room.deployment.uncount_mail().await?;
            }
            if result
                .inspect_err(|it| report(room, *it))
                .is_err_and(|it| it.reach() != Reach::Message)
            {
                break;
            }
        }
        next = room.step(|server, inputs| server.next_letter(inputs))?;
    }
    let _ = line.exchange(Step::Write(Session::GOODBYE.into()), GOODBYE_SECONDS).await;
    room.step(|server, inputs| server.end_mailing(None, inputs))
}

/// `None` if the letter turned out to be needless.
async fn send_one(
    room: &LiveRoom,
    line: &mut Line<'_>,
    id: LetterId,
    to: &Address,
) -> Result<Option<Result<(), Failure>>> {
    let stop_token = match room.deployment.clear_mail(to).await? {
        Ok(token) => token,
        Err(failure) => return Ok(Some(Err(failure))),
    };
    let step = line.session.address(to);
    if let Err(failure) = line.exchange(step, line.seconds).await {
        return Ok(Some(Err(failure)));
    }
    let message = room.step(|server, inputs| server.write_letter(id, &stop_token, inputs))?;
    let Some(message) = message else { return Ok(None) };
    let step = line.session.deliver(&message);
    Ok(Some(line.exchange(step, line.seconds).await))
}

fn report(room: &LiveRoom, failure: Failure) {
    let slug = room.state.id().name().unwrap_or_default();
    log::background_failure("mail", &Code::Unavailable.because(failure.to_string()), &slug);
}

/// Nothing depends on the answer to `QUIT`.
const GOODBYE_SECONDS: u32 = 1;

/// An SMTP session over its connection.
struct Line<'a> {
    session: Session<'a>,
    connection: Connection,
    seconds: u32,
}

impl<'a> Line<'a> {
    async fn open(mailer: &'a Mailer, room: &LiveRoom) -> Result<Self, Failure> {
        let connection = Connection::to(&mailer.server, &room.deployment.env).map_err(broken)?;
        let mut line =
            Self { session: Session::new(mailer), connection, seconds: mailer.answer_seconds };
        line.exchange(Step::Read, line.seconds).await.map(|()| line)
    }

    async fn exchange(&mut self, mut step: Step, seconds: u32) -> Result<(), Failure> {
        let Self { session, connection, .. } = self;
        let talk = async {
            loop {
                match step {
                    Step::Done => return Ok(()),
                    Step::Read => {}
                    Step::Write(text) => connection.write(&text).await.map_err(broken)?,
                    Step::StartTls(text) => {
                        connection.start_tls().map_err(broken)?;
                        connection.write(&text).await.map_err(broken)?;
                    }
                }
                step = session.receive(&connection.read().await.map_err(broken)?)?;
            }
        };
        match select(pin!(talk), platform::sleep(i64::from(seconds) * 1000)).await {
            Either::Left((result, _)) => result,
            Either::Right(_) => Err(Failure::Silent),
        }
    }
}

fn broken(_exception: JsValue) -> Failure {
    Failure::Connection
}
