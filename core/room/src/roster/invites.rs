//! Invites, which reserve a name and can later recover the seat.

use std::{borrow::Cow, collections::BTreeSet};

use quorate_base::{digest::Digest, error::Result, text::fold, time::Instant};
use quorate_identity::Grant;
use quorate_store::{Collection, SharedStorage, Transaction};
use quorate_tally::Weight;

use super::seats::Roster;
use crate::{
    ix_set::IxSet,
    refusal::{InviteDefect, MembershipRefusal, Refusal},
    stored::{Invite, InviteIndex, InviteSummary, LinkState, name_key},
    vocabulary::{InviteIx, InviteStatus, SeatIx},
};

const FURTHER_LINKS: usize = 8;

/// Every invite that the room has issued, in order.
pub struct Invites {
    all: Collection<Invite>,
    by_seat: Vec<Option<InviteIx>>,
    ever_expected: IxSet,
    // The rest hold pending invites only.
    expiries: BTreeSet<(Instant, InviteIx)>,
    expected: IxSet,
    expected_participants: IxSet,
}

/// What presenting an invite's token does.
#[derive(Clone, Copy)]
pub enum Redemption {
    First(InviteIx),
    Recovery(InviteIx, SeatIx),
}

impl Invites {
    pub fn get(&self, ix: InviteIx) -> Result<&Invite> {
        self.all.get(ix)
    }

    pub fn issued(&self) -> InviteIx {
        self.all.len()
    }

    /// Those whose holders were expected to join, whatever has become of them.
    pub fn ever_expected(&self) -> impl Iterator<Item = &Invite> {
        self.ever_expected.iter().filter_map(|ix| self.get(ix).ok())
    }

    /// For a pass over many invites.
    pub(crate) fn peek(&self, ixs: &[InviteIx]) -> Result<Vec<Cow<'_, Invite>>> {
        self.all.peek(ixs)
    }

    pub(crate) fn summary(&self, ix: InviteIx) -> Option<InviteSummary> {
        self.all.summary(ix)
    }

    /// How many pending invites have a time at which they expire.
    pub(crate) fn expiring(&self) -> usize {
        self.expiries.len()
    }

    /// The labels of the expected invitees who have yet to join, observers included.
    pub fn yet_to_join(&self) -> impl ExactSizeIterator<Item = &str> {
        self.expected.iter().map(|ix| self.label(ix))
    }

    /// The labels of the participants for whom an early close waits.
    pub fn awaited(&self) -> impl ExactSizeIterator<Item = &str> {
        self.expected_participants.iter().map(|ix| self.label(ix))
    }

    pub(crate) fn expected_participants(&self) -> impl Iterator<Item = (InviteIx, Weight)> {
        self.expected_participants.iter().filter_map(|ix| Some((ix, self.summary(ix)?.weight())))
    }

    fn label(&self, ix: InviteIx) -> &str {
        self.get(ix).map_or("", |invite| &invite.label)
    }

    pub(crate) fn with_code(&self, code: &str) -> Option<InviteIx> {
        self.find(InviteIndex::Code, Digest::of(code), |invite| invite.code == code)
    }

    /// The invite that gave a seat, if any did.
    pub fn of_seat(&self, seat: SeatIx) -> Option<InviteIx> {
        *self.by_seat.get(seat as usize)?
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
        let has_it =
            |it: &Invite| it.status() == InviteStatus::Pending && fold(&it.label) == fold(name);
        self.find(InviteIndex::Label, name_key(name), has_it)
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
        let secret = Digest::of(token.trim());
        let has_it = |it: &Invite| it.token == secret || it.further_links.contains(&secret);
        let Some(ix) = self.find(InviteIndex::Secret, secret, has_it) else {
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

    pub(crate) fn new(storage: SharedStorage) -> Self {
        Self::of(Collection::new(storage))
    }

    pub(crate) fn load(storage: SharedStorage) -> Result<Self> {
        Collection::load(storage).map(Self::of)
    }

    pub(crate) fn save_blocks(&mut self, store: &mut Transaction) -> Result<()> {
        self.all.save_blocks(store)
    }

    pub(crate) fn shed(&mut self) {
        self.all.shed();
    }

    pub(crate) fn trim(&mut self) {
        self.all.trim();
    }

    pub(crate) fn add(&mut self, invite: Invite, store: &mut Transaction) -> Result<InviteIx> {
        self.all.add(invite, store).inspect(|ix| self.index(*ix))
    }

    pub(crate) fn accept(
        &mut self,
        ix: InviteIx,
        seat: SeatIx,
        at: Instant,
        store: &mut Transaction,
    ) -> Result<()> {
        self.update(ix, store, |invite| {
            invite.accepted = Some((seat, at));
            invite.link = invite.link.and(Some(LinkState::Used));
        })
    }

    /// The invite's earlier secret stops working.
    pub(crate) fn set_link(
        &mut self,
        ix: InviteIx,
        code: Digest,
        store: &mut Transaction,
    ) -> Result<()> {
        self.update(ix, store, |invite| {
            invite.further_links.clear();
            (invite.token, invite.link) = (code, Some(LinkState::Unused));
        })
    }

    /// The link that the invite has goes on working, as do the last few of these.
    pub(crate) fn add_link(
        &mut self,
        ix: InviteIx,
        code: Digest,
        store: &mut Transaction,
    ) -> Result<()> {
        self.update(ix, store, |Invite { further_links, .. }| {
            further_links.push(code);
            further_links.drain(..further_links.len().saturating_sub(FURTHER_LINKS));
        })
    }

    pub(crate) fn use_link(&mut self, ix: InviteIx, store: &mut Transaction) -> Result<()> {
        match self.get(ix)?.link {
            Some(_) => self.update(ix, store, |invite| invite.link = Some(LinkState::Used)),
            None => Ok(()),
        }
    }

    pub(crate) fn revoke(
        &mut self,
        ix: InviteIx,
        at: Instant,
        store: &mut Transaction,
    ) -> Result<()> {
        self.update(ix, store, |invite| invite.revoked_at = Some(at))
    }

    pub(crate) fn expire(&mut self, ix: InviteIx, store: &mut Transaction) -> Result<()> {
        self.update(ix, store, |invite| invite.lapsed = true)
    }

    /// Gives each pending invite that would expire so many seconds more.
    pub(crate) fn extend_expiries(&mut self, seconds: u32, store: &mut Transaction) -> Result<()> {
        self.expiries.clone().into_iter().try_for_each(|(at, ix)| {
            self.update(ix, store, |invite| invite.expires_at = Some(at.plus_seconds(seconds)))
        })
    }

    fn of(all: Collection<Invite>) -> Self {
        let (by_seat, ever_expected, expiries, expected, expected_participants) =
            Default::default();
        let mut invites =
            Self { all, by_seat, ever_expected, expiries, expected, expected_participants };
        (0..invites.issued()).for_each(|ix| invites.index(ix));
        invites
    }

    fn find(
        &self,
        index: InviteIndex,
        key: Digest,
        fits: impl Fn(&Invite) -> bool,
    ) -> Option<InviteIx> {
        self.all.candidates(index, key).into_iter().rfind(|(_, it)| fits(it)).map(|(ix, _)| ix)
    }

    fn update(
        &mut self,
        ix: InviteIx,
        store: &mut Transaction,
        change: impl FnOnce(&mut Invite),
    ) -> Result<()> {
        self.get(ix)?.expires_at.map(|at| self.expiries.remove(&(at, ix)));
        self.all.update(ix, store, change).map(|()| self.index(ix))
    }

    /// Enters an invite in the sets to which it now belongs.
    fn index(&mut self, ix: InviteIx) {
        let Some(invite) = self.summary(ix) else { return };
        let is_awaited = invite.is_pending && invite.is_expected;
        self.ever_expected.set(ix, invite.is_expected);
        self.expected.set(ix, is_awaited);
        self.expected_participants.set(ix, is_awaited && invite.participates);
        self.expiries.extend(invite.expires_at.filter(|_| invite.is_pending).map(|at| (at, ix)));
        if let Some(seat) = invite.seat.map(|seat| seat as usize) {
            self.by_seat.resize(self.by_seat.len().max(seat + 1), None);
            // A mandate can leave and return with a second invite. The one issued last counts.
            self.by_seat.get_mut(seat).into_iter().for_each(|known| *known = Some(ix).max(*known));
        }
    }
}
