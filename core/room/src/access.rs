//! Who is calling, and whether they may.

use quorate_base::{site::Site, time::Instant};
use quorate_identity::{Action, Grant};

use crate::{
    refusal::{AccessRefusal, LimitRefusal, Refusal},
    room::Room,
    roster::{Guess, PasswordAttempt},
    stored::Credential,
    turn::Turn,
    vocabulary::{AuthMode, Power, Role, SeatIx, Visibility},
};

/// Who may call an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Anyone,
    /// Whoever the room's visibility lets in.
    Reader,
    /// Anyone with a seat, observers included.
    Member,
    Participant,
    /// A participant whom the room's settings give this power.
    Holder(Power),
    Organiser,
}

/// What an operation does to a room, which decides the limits that it is held to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Reads,
    /// Gives out a seat or an invite, of which a room has only so many.
    Admits,
    Responds,
    /// Says who or what responds for a seat, and so takes the credential that responding does.
    Appoints,
    /// Stores something that a member could go on adding.
    Adds,
    /// Brings something to its end, which must be possible in a room that is full.
    Ends,
    /// Registers a webhook, which a mandate's rate cap does not count.
    Subscribes,
    /// Removes a webhook or the room, which stays possible once the room has closed.
    Removes,
}

/// What a caller sets out to do.
pub struct Intent<'a> {
    pub access: Access,
    pub effect: Effect,
    /// What a mandate must grant.
    pub action: Option<Action>,
    /// What a ballot counts against a mandate's `weight_cap`.
    pub weight: Option<f64>,
    pub credential: &'a Credential,
    pub knows_password: bool,
    pub site: &'a Site,
}

/// A caller who has passed an operation's access check.
#[derive(Clone, Copy)]
pub struct Caller<'a> {
    pub seat: Option<SeatIx>,
    pub grant: Option<&'a Grant>,
    pub knows_password: bool,
}

/// Admits a caller, and arranges for the turn to be counted against their limits.
pub fn authorize<'a>(
    room: &Room,
    intent: &Intent<'a>,
    turn: &mut Turn,
) -> Result<Caller<'a>, Refusal> {
    let Intent { access, effect, credential, knows_password, site, .. } = *intent;
    let (seat, grant) = (seat_of(room, credential)?, credential.grant());
    let is_closed = room.head.is_concluded();
    if let Some(grant) = grant {
        check_scope(room, grant, intent, seat, turn)?;
    }
    match (access, seat) {
        (Access::Anyone, _) => {}
        (Access::Reader, _) => check_visibility(room, seat, knows_password)?,
        (_, None) if grant.is_some() => Err(AccessRefusal::MandateHoldsNoSeat { is_closed })?,
        (_, None) => Err(AccessRefusal::NoCredential)?,
        (_, Some(seat)) => check_standing(room, access, seat)?,
    }
    let caller = Caller { seat, grant, knows_password };
    if effect == Effect::Reads {
        return Ok(caller);
    }
    if is_closed && effect != Effect::Removes {
        return Err(AccessRefusal::Closed { is_member: seat.is_some() }.into());
    }
    check_auth_mode(room, intent, caller)?;
    turn.metered = grant.is_some();
    if !site.is_local
        && matches!(effect, Effect::Responds | Effect::Appoints | Effect::Adds | Effect::Subscribes)
    {
        if let Some(seat) = seat {
            room.allowances.check(seat, turn.host.limits.acts_per_minute, turn.now)?;
        }
        if effect != Effect::Responds {
            check_storage(turn)?;
        }
        turn.payer = seat;
    }
    Ok(caller)
}

/// Checks that a credential which was admitted earlier still lets its holder read.
pub fn readmit(
    room: &Room,
    credential: &Credential,
    now: Instant,
) -> Result<Option<SeatIx>, Refusal> {
    if let Some(grant) = credential.grant() {
        grant.check_validity(now)?;
        grant.check_revocation()?;
    }
    let seat = seat_of(room, credential)?;
    check_visibility(room, seat, *credential == Credential::Password)?;
    Ok(seat)
}

/// Whether a password could do anything for the holder of this credential.
pub fn takes_password(room: &Room, credential: &Credential) -> bool {
    room.settings().visibility == Visibility::Private
        && matches!(seat_of(room, credential), Ok(None))
}

pub fn try_password(
    room: &mut Room,
    attempt: &PasswordAttempt,
    turn: &mut Turn,
) -> Result<Guess, Refusal> {
    room.password.check(attempt, &room.head, turn)
}

/// What works in place of the room's password, if it has one.
pub fn reader_pass(room: &Room, turn: &Turn) -> Option<String> {
    crate::roster::reader_pass(&room.head, turn)
}

pub(crate) fn check_storage(turn: &Turn) -> Result<(), Refusal> {
    let megabytes = turn.host.limits.room_storage_megabytes;
    match turn.store.stored_bytes()? < u64::from(megabytes) * 1_000_000 {
        true => Ok(()),
        false => Err(LimitRefusal::Storage { megabytes }.into()),
    }
}

fn seat_of(room: &Room, credential: &Credential) -> Result<Option<SeatIx>, Refusal> {
    let roster = &room.roster;
    let token = match credential {
        Credential::Anonymous | Credential::Password => return Ok(None),
        Credential::Mandate(grant) => {
            let seat = roster.with_identity(room.identity_of(grant));
            return Ok(seat.filter(|it| roster.is_present(it)));
        }
        Credential::Token(token) => token,
    };
    match roster.with_token(token) {
        Some(seat) if roster.seat(seat)?.token == Some(*token) => Ok(Some(seat)),
        Some(_) => Err(AccessRefusal::TokenSuperseded.into()),
        None => Err(AccessRefusal::TokenUnknown { is_closed: room.head.is_concluded() }.into()),
    }
}

/// The mandate checks after the signature, in the protocol's order.
fn check_scope(
    room: &Room,
    grant: &Grant,
    intent: &Intent,
    seat: Option<SeatIx>,
    turn: &Turn,
) -> Result<(), Refusal> {
    let own = room.earlier_origins().chain(room.head.url.rsplit_once("/r/").map(|it| it.0));
    let origins: Vec<_> = own.chain([intent.site.origin.as_str()]).collect();
    grant.check_validity(turn.now)?;
    grant.check_room(&room.head.slug, &origins)?;
    intent.action.map(|action| grant.check_action(action)).transpose()?;
    intent.weight.map(|weight| grant.check_weight(weight)).transpose()?;
    let is_counted = !matches!(intent.effect, Effect::Reads | Effect::Subscribes | Effect::Removes);
    if let Some(caps) = grant.rate_caps.filter(|_| is_counted) {
        // A seat that was given up keeps its count.
        match seat.or_else(|| room.roster.with_identity(room.identity_of(grant))) {
            None => grant.check_rate(std::iter::empty(), turn.now)?,
            Some(seat) => {
                room.journal.metered_acts(seat, caps, turn.now, &turn.store, |acts| {
                    grant.check_rate(acts, turn.now)
                })??
            }
        }
    }
    Ok(grant.check_revocation()?)
}

fn check_visibility(
    room: &Room,
    seat: Option<SeatIx>,
    knows_password: bool,
) -> Result<(), AccessRefusal> {
    let visibility = room.settings().visibility;
    if seat.is_some() || knows_password || visibility == Visibility::Public {
        return Ok(());
    }
    let (has_password, is_closed) = (room.head.has_password(), room.head.is_concluded());
    Err(AccessRefusal::NotAReader { visibility, has_password, is_closed })
}

fn check_standing(room: &Room, access: Access, seat: SeatIx) -> Result<(), Refusal> {
    Err(Refusal::Access(match access {
        Access::Anyone | Access::Reader | Access::Member => return Ok(()),
        _ if room.roster.seat(seat)?.role == Role::Observer => AccessRefusal::Observer,
        Access::Organiser if !room.is_organiser(seat) => AccessRefusal::NotOrganiser,
        Access::Holder(power) if !room.holds(seat, power) => {
            AccessRefusal::LacksPower { power, holders: room.settings().authority(power).kind() }
        }
        _ => return Ok(()),
    }))
}

fn check_auth_mode(room: &Room, intent: &Intent, caller: Caller) -> Result<(), Refusal> {
    let responds = matches!(intent.effect, Effect::Responds | Effect::Appoints);
    let administers = caller.seat.is_some_and(|seat| room.is_organiser(seat)) && !responds;
    let seat = caller.seat.map(|seat| room.roster.seat(seat)).transpose()?;
    Err(Refusal::Access(match (room.settings().auth, caller.grant) {
        // Whatever the mode has become, members can leave and manage their webhooks.
        _ if intent.access == Access::Member => return Ok(()),
        (AuthMode::TokenOnly, Some(_)) => AccessRefusal::TokensOnly,
        (AuthMode::MandateRequired, None) if !administers => AccessRefusal::MandatesOnly,
        // An organiser's token must not let an agent vote beyond its mandate, or after it.
        (_, None) if responds && seat.is_some_and(|it| it.identity.is_some()) => {
            AccessRefusal::SeatHeldUnderMandate
        }
        _ => return Ok(()),
    }))
}
