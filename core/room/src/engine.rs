//! Runs a room against its storage: loads it, moves time, and commits each turn.

use quorate_base::{
    error::{Code, Result},
    time::Instant,
};
use quorate_store::{Storage, Transaction, migrate_with};

use crate::{
    acts::creating::{self, NewRoom},
    deadlines,
    refusal::{AccessRefusal, Refusal},
    room::Room,
    sending::{self, DueWork},
    stored::{Tombstone, migration},
    turn::{Inputs, Turn, Wakeups},
};

/// One room over one storage.
///
/// The caller must run one method at a time, call [`Self::handle_alarm`] when the alarm that a commit
/// set goes off, and tell those who wait of [`Self::take_wakeups`] after each call. In return, each
/// turn is stored whole or not at all, overdue deadlines fire before anything else is done, and
/// memory is dropped whenever it might differ from storage.
pub struct Engine<S> {
    storage: S,
    room: Option<Room>,
    /// The alarm goes off by this time. An early one does no harm, so it is only ever moved forward.
    armed: Option<Instant>,
    wakeups: Wakeups,
    revision: u64,
}

impl<S: Storage> Engine<S> {
    pub fn new(storage: S) -> Self {
        Self { storage, room: None, armed: None, wakeups: Wakeups::default(), revision: 0 }
    }

    pub fn storage(&mut self) -> &mut S {
        &mut self.storage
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

    /// Loads the room if need be, and says whether there is one.
    pub fn exists(&mut self, inputs: &Inputs) -> Result<bool> {
        if self.room.is_none() {
            migrate_with(&mut self.storage, migration::STEPS)?;
            let Some(room) = Room::load(&Transaction::new(&self.storage))? else {
                return Ok(false);
            };
            // The commit that made a deadline also armed the alarm, so reading need not write.
            self.armed = next_alarm(&room, inputs).filter(|at| *at > inputs.now);
            self.room = Some(room);
            self.revision += 1;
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
        let (mut room, token) = creating::create(new, &mut turn)?;
        let result = then(&mut room, token, &mut turn)?;
        let effects = Effects::of(turn, &mut room);
        self.commit(room, effects, inputs)?;
        Ok(result)
    }

    /// Runs one turn, and commits it if `work` succeeds. Time moves first, in a commit of its own,
    /// which stands even if `work` is then refused.
    pub fn run<T>(
        &mut self,
        inputs: &mut Inputs,
        work: impl FnOnce(&mut Room, &mut Turn) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        self.exists(inputs)?;
        if self.room.as_ref().and_then(deadlines::next_at).is_some_and(|at| at <= inputs.now) {
            self.transact(inputs, |room, turn| Ok(deadlines::fire_overdue(room, turn)?))?;
        }
        self.transact(inputs, work)
    }

    /// Fires deadlines, and leases what must be sent.
    pub fn handle_alarm(&mut self, inputs: &mut Inputs) -> Result<DueWork, Refusal> {
        if !self.exists(inputs)? {
            if let Some(Tombstone { until }) = Transaction::new(&self.storage).get(0_u32)? {
                self.erase_storage(Some(until), inputs.now)?;
            }
            return Ok(DueWork::default());
        }
        self.armed = None;
        self.run(inputs, |room, turn| Ok(sending::lease_due(room, turn)))
    }

    /// Deletes the room that the last turn ran on.
    pub fn erase(&mut self, now: Instant) -> Result<()> {
        let reserved_until = self.room.take().and_then(|room| room.head.slug_recurs_until);
        self.armed = None;
        self.wakeups = Wakeups { has_changes: true, first_event: None, may_wake: true };
        self.erase_storage(reserved_until, now)
    }

    /// Leaves a tombstone if `reserved_until` is still to come.
    fn erase_storage(&mut self, reserved_until: Option<Instant>, now: Instant) -> Result<()> {
        self.storage.erase()?;
        let Some(until) = reserved_until.filter(|until| *until > now) else { return Ok(()) };
        let mut store = Transaction::new(&self.storage);
        store.put(0_u32, &Tombstone { until })?;
        let mut commit = store.into_commit();
        commit.alarm = Some(until);
        self.storage.commit(&commit)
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
        match work(&mut room, &mut turn) {
            Ok(result) => {
                let effects = Effects::of(turn, &mut room);
                self.commit(room, effects, inputs)?;
                Ok(result)
            }
            Err(refusal) => {
                let is_fault = matches!(&refusal, Refusal::Other(it) if it.code == Code::Internal);
                self.room = (!is_fault && turn.store.into_commit().is_empty()).then_some(room);
                Err(refusal)
            }
        }
    }

    fn commit(
        &mut self,
        room: Room,
        Effects { mut commit, wakeups }: Effects,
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
        (self.room, self.armed) = (Some(room), commit.alarm.or(self.armed));
        Ok(())
    }
}

/// What a finished turn leaves to be done.
struct Effects {
    commit: quorate_store::Commit,
    wakeups: Wakeups,
}

impl Effects {
    /// Also charges the turn to the member who pays for it.
    fn of(turn: Turn, room: &mut Room) -> Self {
        let commit = turn.store.into_commit();
        if let Some(seat) = turn.payer {
            let bytes = commit.rows().map(|(_, row)| row.len() as u64).sum();
            let per_minute = turn.host.limits.acts_per_minute;
            room.allowances.charge(seat, bytes, turn.counting_work, per_minute, turn.now);
        }
        Self { commit, wakeups: turn.wakeups }
    }
}

/// For a deadline, or for something to send.
fn next_alarm(room: &Room, inputs: &Inputs) -> Option<Instant> {
    let sending = [sending::next_due(room, inputs.host.audit_log), room.mail.due_at(inputs.host)];
    deadlines::next_at(room).into_iter().chain(sending.into_iter().flatten()).min()
}
