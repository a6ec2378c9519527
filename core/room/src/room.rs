//! A room in memory: its parts, and the one way to change them.

use quorate_base::{error::Result, time::Instant};
use quorate_identity::{Grant, Identity, PEOPLE_PATH};
use quorate_store::{Restoration, SharedStorage, Transaction};

use crate::{
    decisions::Decisions,
    discussion::Discussion,
    journal::Journal,
    outboxes::{AuditFeed, IndexFeed, Mail, Webhooks},
    roster::{Allowances, Invites, PasswordGuard, Roster},
    stored::{Authority, Event, EventKind, Head, Settings, Terms},
    turn::Turn,
    vocabulary::{Power, SeatIx, Stage},
};

/// The parts of a room, each of which keeps its own state. Memory holds a few bytes for each
/// member and the open decisions' totals; seats, responses and history are read as they are needed,
/// into caches of a fixed size.
///
/// Callers read a room through shared references, and change it only by applying a [`Change`].
pub struct Room {
    pub(crate) head: Head,
    pub(crate) roster: Roster,
    pub(crate) invites: Invites,
    pub(crate) password: PasswordGuard,
    pub(crate) allowances: Allowances,
    pub(crate) decisions: Decisions,
    pub(crate) discussion: Discussion,
    pub(crate) journal: Journal,
    pub(crate) webhooks: Webhooks,
    pub(crate) mail: Mail,
    pub(crate) audit_feed: AuditFeed,
    pub(crate) index_feed: IndexFeed,
    pub(crate) restorations: Vec<Restoration>,
    pub(crate) revision: u64,
}

/// An act that has passed its checks, and yields a `T` when it is applied.
///
/// Checks see the room only through a shared reference, and a change can fail only as storage does.
/// So a refusal changes nothing. A change must be applied in the turn in which it was checked.
#[must_use]
pub struct Change<T>(Box<ChangeFn<T>>);

type ChangeFn<T> = dyn FnOnce(&mut Room, &mut Turn) -> Result<T>;

impl<T> Change<T> {
    pub(crate) fn new(change: impl FnOnce(&mut Room, &mut Turn) -> Result<T> + 'static) -> Self {
        Self(Box::new(change))
    }

    pub fn apply(self, room: &mut Room, turn: &mut Turn) -> Result<T> {
        self.0(room, turn)
    }
}

impl Room {
    pub fn head(&self) -> &Head {
        &self.head
    }

    pub fn settings(&self) -> &Settings {
        &self.head.settings
    }

    pub fn roster(&self) -> &Roster {
        &self.roster
    }

    pub fn invites(&self) -> &Invites {
        &self.invites
    }

    pub fn decisions(&self) -> &Decisions {
        &self.decisions
    }

    pub fn discussion(&self) -> &Discussion {
        &self.discussion
    }

    pub fn webhooks(&self) -> &Webhooks {
        &self.webhooks
    }

    pub fn mail(&self) -> &Mail {
        &self.mail
    }

    /// The seq of the newest event.
    pub fn last_seq(&self) -> u64 {
        self.journal.last_seq()
    }

    pub fn last_event_at(&self) -> Instant {
        self.journal.last_at()
    }

    /// Oldest first.
    pub fn restorations(&self) -> &[Restoration] {
        &self.restorations
    }

    /// Checks some stored receipts against their hashes, and returns where to go on, if anywhere.
    pub fn check_receipts(&self, from: u64, turn: &Turn) -> Result<Option<u64>> {
        self.decisions.chain().check(from, &turn.store)
    }

    /// Differs whenever the room may have changed since an earlier turn, which makes it a cache key.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn stage(&self) -> Stage {
        match self.decisions.open().first() {
            _ if self.head.is_concluded() => Stage::Concluded,
            Some(oldest) => oldest.stage(),
            None if self.decisions.chain().sealed() > 0 => Stage::Resolved,
            None => Stage::Open,
        }
    }

    /// The oldest open decision's, or else those that the next will have.
    pub fn current_terms(&self) -> Terms {
        self.decisions.open().first().map_or_else(|| self.default_terms(), |oldest| oldest.terms())
    }

    /// Those of a decision that is asked with no rules of its own.
    pub fn default_terms(&self) -> Terms {
        let (terms, rules) = (Terms::from(self.settings()), self.settings().rules);
        let choice_visibility = rules.and_then(|rules| rules.choice_visibility);
        Terms { choice_visibility: choice_visibility.unwrap_or(terms.choice_visibility), ..terms }
    }

    pub fn is_organiser(&self, ix: SeatIx) -> bool {
        self.head.custody.organisers.contains(&ix)
    }

    /// The origins at which the room was before its present one.
    pub(crate) fn earlier_origins(&self) -> impl Iterator<Item = &str> {
        self.head.custody.moves.iter().filter_map(|it| Some(it.from.rsplit_once("/r/")?.0))
    }

    /// Who the roster knows a grant's holder as. The issuer of a person on this host has its origin
    /// in it, so they may have joined under an earlier one.
    pub(crate) fn identity_of<'a>(&'a self, grant: &'a Grant) -> &'a Identity {
        let Identity { issuer, subject } = &grant.identity;
        let person = grant.person.as_ref().and(issuer.rsplit_once(PEOPLE_PATH));
        let earlier = self.earlier_origins().find_map(|origin| {
            let issuer = [origin, PEOPLE_PATH, person?.1].concat();
            let seat = self.roster.with_identity(&Identity { issuer, subject: subject.clone() })?;
            self.roster.seat(seat).ok()?.identity.as_ref()
        });
        earlier.unwrap_or(&grant.identity)
    }

    pub fn holds(&self, ix: SeatIx, power: Power) -> bool {
        self.roster.seat(ix).is_ok_and(|seat| {
            seat.participates()
                && match self.settings().authority(power) {
                    Authority::None => false,
                    Authority::Operator => self.is_organiser(ix),
                    Authority::AnyParticipant => true,
                    Authority::Designated { participant_ids } => participant_ids.contains(&seat.id),
                }
        })
    }

    pub(crate) fn new(head: Head, storage: &SharedStorage) -> Self {
        Self {
            head,
            roster: Roster::new(storage.clone()),
            invites: Invites::new(storage.clone()),
            password: PasswordGuard::default(),
            allowances: Allowances::default(),
            decisions: Decisions::default(),
            discussion: Discussion::default(),
            journal: Journal::default(),
            webhooks: Webhooks::default(),
            mail: Mail::default(),
            audit_feed: AuditFeed::default(),
            index_feed: IndexFeed::default(),
            restorations: Vec::new(),
            revision: 0,
        }
    }

    pub(crate) fn load(storage: &SharedStorage) -> Result<Option<Self>> {
        let store = &Transaction::new(storage);
        let Some(head) = store.get::<Head>(0_u32)? else { return Ok(None) };
        let (roster, invites) = (Roster::load(storage.clone())?, Invites::load(storage.clone())?);
        Ok(Some(Self {
            decisions: Decisions::load(head.settings.mechanism, &roster, &invites, store)?,
            discussion: Discussion::load(store)?,
            journal: Journal::load(store)?,
            webhooks: Webhooks::load(store)?,
            mail: Mail::load(store)?,
            audit_feed: AuditFeed::load(store)?,
            index_feed: IndexFeed::load(store)?,
            restorations: store.restorations()?,
            roster,
            invites,
            ..Self::new(head, storage)
        }))
    }

    /// Ends a turn that has written anything, with the records that sum up others.
    pub(crate) fn save_summaries(&mut self, store: &mut Transaction) -> Result<()> {
        self.roster.save_blocks(store)?;
        self.invites.save_blocks(store)?;
        self.decisions.save_checkpoints(self.journal.last_seq(), store)
    }

    /// Between turns, frees what was read longest ago.
    pub(crate) fn trim(&mut self) {
        self.roster.trim();
        self.invites.trim();
    }

    pub(crate) fn update_head(
        &mut self,
        turn: &mut Turn,
        change: impl FnOnce(&mut Head),
    ) -> Result<()> {
        change(&mut self.head);
        turn.store.put(0_u32, &self.head)
    }

    /// Appends an event, tells those who follow events, and returns its seq.
    pub(crate) fn record(
        &mut self,
        by: Option<SeatIx>,
        decision: Option<u32>,
        kind: EventKind,
        turn: &mut Turn,
    ) -> Result<u64> {
        self.webhooks.skip_if_unwanted(self.last_seq() + 1, kind.event_type());
        turn.wakeups.has_changes = true;
        turn.wakeups.first_event.get_or_insert(self.last_seq() + 1);
        turn.wakeups.may_wake |= !matches!(
            kind,
            EventKind::Chose { .. } | EventKind::Joined { .. } | EventKind::InviteCreated { .. }
        );
        let metered = by.is_some() && std::mem::take(&mut turn.metered);
        self.journal.append(Event { at: turn.now, by, decision, kind, metered }, &mut turn.store)
    }
}
