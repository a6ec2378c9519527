//! Runs a room against its storage: loads it, moves time, and commits each turn.

use std::{
    cell::{RefCell, RefMut},
    rc::Rc,
};

use quorate_base::{
    error::{ApiError, Code, Result},
    time::{DAY_SECONDS, Instant},
};
use quorate_store::{SharedStorage, Storage, Transaction, migrate_with};

use crate::{
    acts::creating::{self, NewRoom},
    deadlines,
    refusal::{AccessRefusal, CustodyRefusal, Refusal},
    room::Room,
    sending::{self, DueWork},
    stored::{Custody, IndexMark, Tombstone, migration},
    tombstones,
    turn::{Inputs, Milestone, Turn, Wakeups},
};

/// A caller need not take them, so only this many are kept.
const MOST_MILESTONES: usize = 64;

/// One room over one storage.
///
/// The caller must run one method at a time, call [`Self::handle_alarm`] when the alarm that a commit
/// set goes off, and tell those who wait of [`Self::take_wakeups`] after each call. In return, each
/// turn is stored whole or not at all, overdue deadlines fire before anything else is done, and
/// memory is dropped whenever it might differ from storage.
pub struct Engine<S> {
    own_storage: Rc<RefCell<S>>,
    storage: SharedStorage,
    room: Option<Room>,
    /// The alarm goes off by this time. An early one does no harm, so it is only ever moved forward.
    armed: Option<Instant>,
    wakeups: Wakeups,
    milestones: Vec<Milestone>,
    /// Of the room that was last in memory.
    slug: String,
    revision: u64,
}

impl<S: Storage + 'static> Engine<S> {
    pub fn new(storage: S) -> Self {
        let own_storage = Rc::new(RefCell::new(storage));
        Self {
            storage: SharedStorage::new(own_storage.clone()),
            own_storage,
            room: None,
            armed: None,
            wakeups: Wakeups::default(),
            milestones: Vec::new(),
            slug: String::new(),
            revision: 0,
        }
    }

    pub fn storage(&mut self) -> RefMut<'_, S> {
        self.own_storage.borrow_mut()
    }

    pub fn is_loaded(&self) -> bool {
        self.room.is_some()
    }

    /// Frees the room's memory. The next call loads it again.
    pub fn unload(&mut self) {
        self.room = None;
    }

    pub fn take_wakeups(&mut self) -> Wakeups {
        std::mem::take(&mut self.wakeups)
    }

    pub fn take_milestones(&mut self) -> Vec<Milestone> {
        std::mem::take(&mut self.milestones)
    }

    /// Empty until the room has been loaded or created.
    pub fn slug(&self) -> &str {
        &self.slug
    }

    /// Loads the room if need be, and says whether there is one.
    pub fn exists(&mut self, inputs: &Inputs) -> Result<bool> {
        if self.room.is_none() {
            migrate_with(&mut self.storage, migration::STEPS)?;
            let Some(room) = self.unless_a_read_failed(Room::load(&self.storage))? else {
                return Ok(false);
            };
            // The commit that made a deadline also armed the alarm, so reading need not write.
            self.armed = next_alarm(&room, inputs).filter(|at| *at > inputs.now);
            self.slug.clone_from(&room.head.slug);
            self.room = Some(room);
            self.revision += 1;
            self.reach(Milestone::Loaded);
        }
        Ok(true)
    }

    /// Makes a room where none exists. `then` gets the organiser's token, in the same turn.
    pub fn create<T>(
        &mut self,
        new: NewRoom,
        inputs: &mut Inputs,
        then: impl FnOnce(&mut Room, String, &mut Turn) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        let mut turn = Turn::new(&self.storage, inputs, Instant::default());
        if turn.store.get::<Tombstone>(0_u32)?.is_some() {
            return Err(AccessRefusal::SlugOfDeletedRoom.into());
        }
        turn.milestones.push(Milestone::Created);
        let (mut room, token) = creating::create(new, &mut turn)?;
        self.slug.clone_from(&room.head.slug);
        let result = then(&mut room, token, &mut turn)?;
        let effects = Effects::of(turn, &mut room)?;
        self.commit(room, effects, inputs)?;
        Ok(result)
    }

    /// Runs one turn, and commits it if `work` succeeds. Time moves first, in a commit of its own,
    /// which stands even if `work` is then refused. A room that is suspended or moving refuses it.
    pub fn run<T>(
        &mut self,
        inputs: &mut Inputs,
        work: impl FnOnce(&mut Room, &mut Turn) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        self.run_even_if_held(inputs, |room, turn| match &room.head.custody {
            Custody { suspension: Some(it), .. } => {
                Err(CustodyRefusal::Suspended { reason: it.reason.clone() }.into())
            }
            Custody { departure: Some(_), .. } => Err(CustodyRefusal::Moving.into()),
            _ => work(room, turn),
        })
    }

    /// For the administrator, and for the feeds to the host's own services.
    pub fn run_even_if_held<T>(
        &mut self,
        inputs: &mut Inputs,
        work: impl FnOnce(&mut Room, &mut Turn) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        if !self.exists(inputs)?
            && let Some(url) = self.tombstone()?.and_then(|it| it.moved_to)
        {
            return Err(CustodyRefusal::Moved { url }.into());
        }
        if self.room.as_ref().and_then(deadlines::next_at).is_some_and(|at| at <= inputs.now) {
            self.transact(inputs, |room, turn| Ok(deadlines::fire_overdue(room, turn)?))?;
        }
        self.transact(inputs, work)
    }

    /// Fires deadlines, and leases what must be sent.
    pub fn handle_alarm(&mut self, inputs: &mut Inputs) -> Result<DueWork, Refusal> {
        if !self.exists(inputs)? {
            let has_notice = tombstones::handle_alarm(&mut self.storage, inputs.now)?;
            return Ok(DueWork { has_notice, ..DueWork::default() });
        }
        self.armed = None;
        self.run_even_if_held(inputs, |room, turn| Ok(sending::lease_due(room, turn)))
    }

    /// The index has had the notice that was made at this mark.
    pub fn confirm_indexed(&mut self, mark: IndexMark, inputs: &mut Inputs) -> Result<(), Refusal> {
        match self.exists(inputs)? {
            true => self.run_even_if_held(inputs, |room, turn| {
                Ok(room.index_feed.confirm(mark, turn.clock, &mut turn.store)?)
            }),
            false if mark == IndexMark::default() => {
                Ok(tombstones::confirm_indexed(&mut self.storage, inputs.now)?)
            }
            false => Ok(()),
        }
    }

    /// What is left where there is no room.
    pub fn tombstone(&self) -> Result<Option<Tombstone>> {
        Transaction::new(&self.storage).get(0_u32)
    }

    /// Deletes the room that the last turn ran on, or whatever is stored of one that cannot load.
    pub fn erase(&mut self, moved_to: Option<String>, now: Instant) -> Result<()> {
        let (until, slug) = match self.room.take() {
            Some(Room { head, .. }) => {
                (head.slug_recurs_until.unwrap_or_default(), Some(head.slug))
            }
            None => (now.plus_seconds(DAY_SECONDS), None),
        };
        self.armed = None;
        self.wakeups = Wakeups { has_changes: true, first_event: None, may_wake: true };
        tombstones::erase(&mut self.storage, &Tombstone { until, slug, moved_to }, now)?;
        self.reach(Milestone::Erased);
        Ok(())
    }

    fn reach(&mut self, milestone: Milestone) {
        if self.milestones.len() < MOST_MILESTONES {
            self.milestones.push(milestone);
        }
    }

    fn transact<T>(
        &mut self,
        inputs: &mut Inputs,
        work: impl FnOnce(&mut Room, &mut Turn) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        // The room is put back only when it is known to equal storage.
        let mut room = self.room.take().ok_or(AccessRefusal::NoRoom)?;
        room.revision = self.revision;
        let mut turn = Turn::new(&self.storage, inputs, room.journal.last_at());
        let result = work(&mut room, &mut turn);
        match self.unless_a_read_failed(result) {
            Ok(result) => {
                let effects = Effects::of(turn, &mut room)?;
                self.commit(room, effects, inputs)?;
                Ok(result)
            }
            Err(refusal) => {
                let is_fault = matches!(&refusal, Refusal::Other(it) if it.code == Code::Internal);
                room.trim();
                self.room = (!is_fault && turn.store.into_commit().is_empty()).then_some(room);
                Err(refusal)
            }
        }
    }

    /// What was concluded without a record that could not be read must not stand.
    fn unless_a_read_failed<T, E: From<ApiError>>(&self, result: Result<T, E>) -> Result<T, E> {
        self.storage.take_fault().map_or(result, |fault| Err(fault.into()))
    }

    fn commit(
        &mut self,
        mut room: Room,
        Effects { mut commit, wakeups, milestones }: Effects,
        inputs: &Inputs,
    ) -> Result<()> {
        self.revision += u64::from(!commit.is_empty());
        // An alarm set for the very moment at which one is going off can be lost.
        let due = next_alarm(&room, inputs).map(|at| at.max(Instant(inputs.now.0 + 1)));
        commit.alarm = due.filter(|due| self.armed.is_none_or(|armed| *due < armed));
        // These are set before the write, since one that reports failure may yet have been stored.
        self.wakeups.has_changes |= wakeups.has_changes;
        self.wakeups.first_event = self.wakeups.first_event.or(wakeups.first_event);
        self.wakeups.may_wake |= wakeups.may_wake;
        if !commit.is_empty() {
            self.storage.commit(&commit)?;
        }
        room.trim();
        (self.room, self.armed) = (Some(room), commit.alarm.or(self.armed));
        milestones.into_iter().for_each(|it| self.reach(it));
        Ok(())
    }
}

/// What a finished turn leaves to be done.
struct Effects {
    commit: quorate_store::Commit,
    milestones: Vec<Milestone>,
    wakeups: Wakeups,
}

impl Effects {
    /// Also charges the turn to the member who pays for it.
    fn of(mut turn: Turn, room: &mut Room) -> Result<Self> {
        if let Some(seat) = turn.payer {
            let bytes = turn.store.commit().rows().map(|(_, row)| row.len() as u64).sum();
            let per_minute = turn.host.limits.acts_per_minute;
            room.allowances.charge(seat, bytes, turn.counting_work, per_minute, turn.now);
        }
        if !turn.store.commit().is_empty() {
            room.save_summaries(&mut turn.store)?;
        }
        let commit = turn.store.into_commit();
        Ok(Self { commit, wakeups: turn.wakeups, milestones: turn.milestones })
    }
}

/// For a deadline, or for something to send.
fn next_alarm(room: &Room, inputs: &Inputs) -> Option<Instant> {
    deadlines::next_at(room).into_iter().chain(sending::next_due(room, inputs.host)).min()
}
