//! Naming another member to respond in one's place.

use crate::{
    decisions::OpenDecision,
    refusal::{LimitRefusal, MembershipRefusal, ProxyRefusal, Refusal},
    room::{Change, Room},
    stored::EventKind,
    turn::Turn,
    vocabulary::{MAX_REPRESENTED, SeatIx},
};

/// `to` is a member's id or name, or `None` to withdraw the proxy. What a proxy has already cast
/// stands until the member, or their next proxy, responds.
pub fn set_proxy(room: &Room, by: SeatIx, to: Option<&str>) -> Result<Change<()>, Refusal> {
    if room.settings().rules.is_none() {
        return Err(MembershipRefusal::NeedsRules("a proxy").into());
    }
    let (seat, proxy) = (room.roster.seat(by)?, to.map(|it| room.roster.member(it)).transpose()?);
    if let Some(proxy) = proxy {
        match room.roster.seat(proxy)? {
            _ if proxy == by => Err(ProxyRefusal::Oneself)?,
            _ if seat.key.is_some() => Err(ProxyRefusal::SeatHasKey)?,
            named if !named.participates() => Err(ProxyRefusal::Observer(named.name.clone()))?,
            _ if room.roster.represented_by(proxy).filter(|it| *it != by).count()
                >= MAX_REPRESENTED =>
            {
                Err(LimitRefusal::Represented)?
            }
            _ => {}
        }
    }
    let is_new = seat.proxy != proxy;
    Ok(Change::new(move |room, turn| {
        if is_new {
            room.roster.set_proxy(by, proxy, &mut turn.store)?;
            room.record(Some(by), None, EventKind::ProxySet { proxy }, turn)?;
        }
        Ok(())
    }))
}

/// The seat for which `by` may respond as a proxy. Only the member's own appointment counts, so a
/// proxy cannot be passed on.
pub(super) fn represented(
    room: &Room,
    decision: &OpenDecision,
    by: SeatIx,
    member: &str,
    turn: &Turn,
) -> Result<SeatIx, Refusal> {
    if room.settings().rules.is_none() {
        return Err(MembershipRefusal::NeedsRules("`for`").into());
    }
    let ix = room.roster.member(member)?;
    let (seat, earlier) = (room.roster.seat(ix)?, decision.responses().of(ix, &turn.store)?);
    let name = || seat.name.clone();
    Err(Refusal::Proxy(match earlier {
        _ if ix == by => return Ok(ix),
        _ if seat.proxy != Some(by) => ProxyRefusal::NotAppointed(name()),
        _ if seat.key.is_some() || decision.agenda().takes_only_signed() => {
            ProxyRefusal::NeedsSignature(name())
        }
        _ if !decision.has_voter(ix) => ProxyRefusal::NotOnRoll(name()),
        Some(own) if own.cast_by.is_none() => ProxyRefusal::HasResponded(name()),
        _ => return Ok(ix),
    }))
}
