//! What a room says by mail. Whatever a member wrote goes through `one_line`.

use quorate_base::{error::Result, time::Instant};
use quorate_mail::one_line;
use quorate_room::{ORGANISER, mailing::Contents, stored::Topic};

use super::{brief, presenter::Presenter};

/// A subject, and the paragraphs of a body.
pub fn letter(
    presenter: &Presenter,
    Contents { invite, topic, code, .. }: &Contents,
    origin: &str,
) -> Result<(String, Vec<String>)> {
    let (room, slug) = (presenter.room, presenter.slug());
    let invite = room.invites().get(*invite)?;
    let creator = one_line(presenter.name(ORGANISER), 100);
    let title = match &room.head().about {
        Some(about) => quoted(about, 80),
        None => format!("a room of {}", quoted(&creator, 80)),
    };
    let page = format!("{origin}/room/{slug}");
    let link = code.as_ref().map(|code| format!("{page}#code={code}"));
    let personal =
        |link| format!("This is your personal link. It works once, so do not pass it on:\n{link}");
    let mut body = vec![format!("Hello {},", one_line(&invite.label, 100))];
    let subject = match topic {
        Topic::Link if invite.accepted.is_some() => {
            body.push(format!("A new link to your seat in {title} has been asked for. If you did not ask, and can still reach your seat, ignore this message."));
            body.extend(link.map(personal));
            body.push("Using it signs your other devices out, and every member can see that your seat was recovered.".into());
            format!("Your new link to {title}")
        }
        Topic::Link => {
            body.push(format!(
                "You are invited to take part in {title}. It was set up by {}.",
                quoted(&creator, 100)
            ));
            body.extend(room.decisions().open().iter().map(|it| {
                let question = quoted(&it.agenda().question, 500);
                format!("Open until {}: {question}", minute(it.ends_at()))
            }));
            body.extend(link.map(personal));
            body.push("It replaces any earlier link. The organiser has not seen it.".into());
            format!("Your link to {title}")
        }
        Topic::Reminder(seq) => {
            let decision = presenter.reader.decision(*seq)?;
            let question = quoted(&decision.agenda.question, 500);
            body.push(format!(
                "You have not yet responded to {question} in {title}. It closes at {}.",
                minute(decision.ends_at())
            ));
            body.push(link.map_or_else(
                || format!("Open this on the device with which you joined. On any other, it offers you a new link:\n{page}"),
                personal,
            ));
            format!("Reminder: {}", decision.agenda.question)
        }
        Topic::Result(seq) => {
            let decision = presenter.reader.decision(*seq)?;
            let result = brief::result(presenter, &decision).unwrap_or_default();
            body.push(format!("In {title}, {}", one_line(&result, 4_000)));
            body.push(format!(
                "The whole result is here, with a receipt that you can check:\n{page}"
            ));
            let hash = decision.sealed().map(|sealed| sealed.hash.prefixed());
            body.extend(hash.map(|hash| format!("The receipt's hash is {hash}")));
            format!("Result: {}", decision.agenda.question)
        }
        Topic::Moved(_) => {
            body.push(format!("The organiser of {title} has moved your invitation to another address. The link that was sent here no longer works."));
            body.push("If the invitation was yours and you did not ask for this, tell the other members: someone else could vote in your place.".into());
            format!("Your invitation to {title} has been moved")
        }
    };
    Ok((subject, body))
}

fn quoted(text: &str, max: usize) -> String {
    format!("\"{}\"", one_line(text, max))
}

/// Like `2030-01-31 09:00 UTC`.
fn minute(at: Instant) -> String {
    let iso = at.iso().to_string();
    format!("{} UTC", iso.rsplit_once(':').map_or(iso.as_str(), |(it, _)| it).replace('T', " "))
}
