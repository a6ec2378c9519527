//! Invites, which reserve a name and can later recover the seat.

use std::collections::{BTreeSet, HashMap};

use quorate_base::{
    digest::Digest,
    error::{ApiError, Result},
    text::fold,
    time::Instant,
};
use quorate_identity::Grant;
use quorate_store::{ALL_IDS, Order, Transaction};

use super::seats::Roster;
use crate::{
    refusal::{InviteDefect, MembershipRefusal, Refusal},
    stored::{Invite, LinkState},
    vocabulary::{InviteIx, InviteStatus, Role, SeatIx},
};

const FURTHER_LINKS: usize = 8;

/// Every invite that the room has issued, in order.
#[derive(Default)]
pub struct Invites {
    all: Vec<Invite>,
    by_token: HashMap<Digest, InviteIx>,
    by_seat: HashMap<SeatIx, InviteIx>,
    // The rest index pending invites only.
    reserved_names: HashMap<String, InviteIx>,
    expiries: BTreeSet<(Instant, InviteIx)>,
    expected: BTreeSet<InviteIx>,
    expected_participants: BTreeSet<InviteIx>,
}

/// What presenting an invite's token does.
#[derive(Clone, Copy)]
pub enum Redemption {
    First(InviteIx),
    Recovery(InviteIx, SeatIx),
}

impl Invites {
    pub fn get(&self, ix: InviteIx) -> Result<&Invite> {
        self.all.get(ix as usize).ok_or_else(|| no_invite(ix))
    }

    pub fn all(&self) -> &[Invite] {
        &self.all
    }

    /// The labels of the expected invitees who have yet to join, observers included.
    pub fn yet_to_join(&self) -> impl ExactSizeIterator<Item = &str> {
        self.expected.iter().map(|ix| self.label(*ix))
    }

    /// The labels of the participants for whom an early close waits.
    pub fn awaited(&self) -> impl ExactSizeIterator<Item = &str> {
        self.expected_participants.iter().map(|ix| self.label(*ix))
    }

    pub(crate) fn expected_participants(&self) -> impl Iterator<Item = (InviteIx, &Invite)> {
        self.expected_participants.iter().filter_map(|ix| Some((*ix, self.get(*ix).ok()?)))
    }

    fn label(&self, ix: InviteIx) -> &str {
        self.get(ix).map_or("", |invite| &invite.label)
    }

    pub(crate) fn with_code(&self, code: &str) -> Option<InviteIx> {
        self.all.iter().rposition(|invite| invite.code == code).map(|ix| ix as InviteIx)
    }

    /// The invite that gave a seat, if any did.
    pub fn of_seat(&self, seat: SeatIx) -> Option<InviteIx> {
        self.by_seat.get(&seat).copied()
    }

    /// The seats of expected participants, unless the newcomer's invite is one of theirs.
    pub(crate) fn seats_held_against(&self, newcomer: Option<InviteIx>) -> usize {
        let is_expected = newcomer.is_some_and(|ix| self.expected_participants.contains(&ix));
        if is_expected { 0 } else { self.expected_participants.len() }
    }

    pub(crate) fn reserves(&self, name: &str) -> bool {
        self.pending_with_name(name).is_some()
    }

    pub(crate) fn pending_with_name(&self, name: &str) -> Option<InviteIx> {
        self.reserved_names.get(&fold(name)).copied()
    }

    pub(crate) fn next_expiry(&self) -> Option<(Instant, InviteIx)> {
        self.expiries.first().copied()
    }

    pub(crate) fn redemption(
        &self,
        token: &str,
        grant: Option<&Grant>,
        roster: &Roster,
        now: Instant,
    ) -> Result<Redemption, Refusal> {
        let refuse = |defect| Err(MembershipRefusal::Invite(defect).into());
        let Some(&ix) = self.by_token.get(&Digest::of(token.trim())) else {
            let is_link = token.trim().starts_with(Invite::LINK_PREFIX);
            return refuse(if is_link { InviteDefect::UnknownLink } else { InviteDefect::Unknown });
        };
        let invite = self.get(ix)?;
        if invite.revoked_at.is_some() {
            return refuse(InviteDefect::Revoked);
        }
        if invite.lapsed || invite.expires_at.is_some_and(|at| at <= now) {
            return refuse(InviteDefect::Expired);
        }
        if invite.link == Some(LinkState::Used) {
            return refuse(InviteDefect::UsedUp);
        }
        if let Some(binding) = &invite.binding
            && !grant.is_some_and(|grant| binding.is_met_by(grant))
        {
            return refuse(match grant.and_then(Grant::account) {
                _ if !binding.needs_sign_in() => InviteDefect::BoundToPrincipal,
                None => InviteDefect::BoundToPerson,
                Some(_) => InviteDefect::BoundToAnotherPerson,
            });
        }
        let identity = grant.map(|grant| &grant.identity);
        let Some((holder, _)) = invite.accepted else { return Ok(Redemption::First(ix)) };
        match roster.seat(holder)? {
            _ if invite.single_use => refuse(InviteDefect::UsedUp),
            seat if seat.has_left => refuse(InviteDefect::MemberHasLeft),
            seat if seat.identity.as_ref() != identity => refuse(InviteDefect::OtherIdentity),
            _ => Ok(Redemption::Recovery(ix, holder)),
        }
    }

    pub(crate) fn load(store: &Transaction) -> Result<Self> {
        let mut invites = Self::default();
        for row in store.scan(ALL_IDS, Order::Ascending) {
            invites.remember(row?.1);
        }
        Ok(invites)
    }

    pub(crate) fn add(&mut self, invite: Invite, store: &mut Transaction) -> Result<InviteIx> {
        store.put(self.all.len() as InviteIx, &invite)?;
        Ok(self.remember(invite))
    }

    pub(crate) fn accept(
        &mut self,
        ix: InviteIx,
        seat: SeatIx,
        at: Instant,
        store: &mut Transaction,
    ) -> Result<()> {
        self.note_seat(seat, ix);
        self.end_pending(ix, store, |invite| invite.accepted = Some((seat, at)))?;
        self.use_link(ix, store)
    }

    /// The invite's earlier secret stops working.
    pub(crate) fn set_link(
        &mut self,
        ix: InviteIx,
        code: Digest,
        store: &mut Transaction,
    ) -> Result<()> {
        let invite = self.all.get_mut(ix as usize).ok_or_else(|| no_invite(ix))?;
        for earlier in std::mem::take(&mut invite.further_links).iter().chain([&invite.token]) {
            self.by_token.remove(earlier);
        }
        self.by_token.insert(code, ix);
        (invite.token, invite.link) = (code, Some(LinkState::Unused));
        store.put(ix, invite)
    }

    /// The link that the invite has goes on working, as do the last few of these.
    pub(crate) fn add_link(
        &mut self,
        ix: InviteIx,
        code: Digest,
        store: &mut Transaction,
    ) -> Result<()> {
        let invite = self.all.get_mut(ix as usize).ok_or_else(|| no_invite(ix))?;
        if invite.further_links.len() >= FURTHER_LINKS {
            self.by_token.remove(&invite.further_links.remove(0));
        }
        self.by_token.insert(code, ix);
        invite.further_links.push(code);
        store.put(ix, invite)
    }

    pub(crate) fn use_link(&mut self, ix: InviteIx, store: &mut Transaction) -> Result<()> {
        let invite = self.all.get_mut(ix as usize).ok_or_else(|| no_invite(ix))?;
        let Some(link) = &mut invite.link else { return Ok(()) };
        *link = LinkState::Used;
        store.put(ix, invite)
    }

    pub(crate) fn revoke(
        &mut self,
        ix: InviteIx,
        at: Instant,
        store: &mut Transaction,
    ) -> Result<()> {
        self.end_pending(ix, store, |invite| invite.revoked_at = Some(at))
    }

    pub(crate) fn expire(&mut self, ix: InviteIx, store: &mut Transaction) -> Result<()> {
        self.end_pending(ix, store, |invite| invite.lapsed = true)
    }

    /// Gives each pending invite that would expire so many seconds more.
    pub(crate) fn extend_expiries(&mut self, seconds: u32, store: &mut Transaction) -> Result<()> {
        for (at, ix) in std::mem::take(&mut self.expiries) {
            let invite = self.all.get_mut(ix as usize).ok_or_else(|| no_invite(ix))?;
            invite.expires_at = Some(at.plus_seconds(seconds));
            self.expiries.insert((at.plus_seconds(seconds), ix));
            store.put(ix, invite)?;
        }
        Ok(())
    }

    /// A mandate can leave and return with a second invite. The one that was issued last counts.
    fn note_seat(&mut self, seat: SeatIx, ix: InviteIx) {
        self.by_seat.entry(seat).and_modify(|known| *known = ix.max(*known)).or_insert(ix);
    }

    fn remember(&mut self, invite: Invite) -> InviteIx {
        let ix = self.all.len() as InviteIx;
        invite.accepted.inspect(|(seat, _)| self.note_seat(*seat, ix));
        self.by_token.insert(invite.token, ix);
        self.by_token.extend(invite.further_links.iter().map(|code| (*code, ix)));
        if invite.status() == InviteStatus::Pending {
            self.reserved_names.insert(fold(&invite.label), ix);
            self.expiries.extend(invite.expires_at.map(|at| (at, ix)));
            self.expected.extend(invite.expected.then_some(ix));
            self.expected_participants
                .extend((invite.expected && invite.role == Role::Participant).then_some(ix));
        }
        self.all.push(invite);
        ix
    }

    /// Applies a change after which the invite is no longer pending.
    fn end_pending(
        &mut self,
        ix: InviteIx,
        store: &mut Transaction,
        change: impl FnOnce(&mut Invite),
    ) -> Result<()> {
        let invite = self.all.get_mut(ix as usize).ok_or_else(|| no_invite(ix))?;
        if invite.status() == InviteStatus::Pending {
            self.reserved_names.remove(&fold(&invite.label));
            self.expiries.remove(&(invite.expires_at.unwrap_or_default(), ix));
            self.expected.remove(&ix);
            self.expected_participants.remove(&ix);
        }
        change(invite);
        store.put(ix, invite)
    }
}

fn no_invite(ix: InviteIx) -> ApiError {
    ApiError::fault(format!("invite {ix} is missing"))
}
