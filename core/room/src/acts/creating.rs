//! Creating a room.

use quorate_base::{digest::Digest, time::DAY_SECONDS};
use quorate_identity::{Action, Grant};
use quorate_mail::Sponsor;
use quorate_receipt::ballot::VoterKey;

use super::{
    asking::{self, Question},
    joining::{self, Newcomer},
    keys, settings,
};
use crate::{
    refusal::{AccessRefusal, Refusal},
    room::Room,
    stored::{Custody, Head, Settings},
    turn::Turn,
    vocabulary::{AuthMode, ORGANISER},
};

pub struct NewRoom<'a> {
    pub slug: String,
    /// What its receipts will call it.
    pub url: String,
    pub about: Option<String>,
    pub settings: Settings,
    /// Stretched from its NFC form.
    pub password: Option<Digest>,
    pub organiser_name: &'a str,
    pub grant: Option<&'a Grant>,
    pub key: Option<VoterKey>,
    /// Who lets it send mail, if anyone does.
    pub sponsor: Option<Sponsor>,
    pub first_question: Option<Question>,
    /// Whether the slug was derived from an idempotency key, and so could come out again.
    pub slug_recurs: bool,
}

/// Returns the room and the organiser's token. After a refusal, the turn must be dropped.
pub(crate) fn create(new: NewRoom, turn: &mut Turn) -> Result<(Room, String), Refusal> {
    if let Some(grant) = new.grant {
        check_may_create(grant, &new.settings, turn)?;
    }
    let head = Head {
        slug: new.slug,
        url: new.url,
        about: new.about,
        created_at: turn.now,
        settings: new.settings,
        pending_auth: None,
        password: new.password,
        password_is_normalised: true,
        conclusion: None,
        custody: Custody::default(),
        sweep_at: None,
        slug_recurs_until: new.slug_recurs.then(|| turn.now.plus_seconds(DAY_SECONDS)),
    };
    let mut room = Room::new(head, turn.storage);
    settings::check(&room, room.settings())?;
    turn.store.stamp_format();
    turn.store.put(0_u32, &room.head)?;
    new.sponsor.map(|it| room.mail.sponsor(it, &mut turn.store)).transpose()?;
    turn.metered = new.grant.is_some();
    let identity = new.grant.map(|grant| &grant.identity);
    let (name, key) = (Some(new.organiser_name), keys::offered(new.key, new.grant)?);
    let admission = joining::admit(&room, Newcomer { name, invite: None, identity, key }, turn)?;
    let token = admission.apply(&mut room, turn)?.token.unwrap_or_default();
    if let Some(question) = new.first_question {
        asking::ask(&room, ORGANISER, question, turn)?.apply(&mut room, turn)?;
    }
    Ok((room, token))
}

fn check_may_create(grant: &Grant, settings: &Settings, turn: &Turn) -> Result<(), Refusal> {
    grant.check_validity(turn.now)?;
    grant.check_any_room()?;
    grant.check_action(Action::Ask)?;
    grant.check_rate(std::iter::empty(), turn.now)?;
    grant.check_revocation()?;
    match settings.auth {
        AuthMode::TokenOnly => Err(AccessRefusal::TokenOnlyRoomUnderMandate.into()),
        _ => Ok(()),
    }
}
