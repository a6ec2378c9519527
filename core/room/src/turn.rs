//! One step of a room's life.

use quorate_base::{error::Result, ids::Entropy, time::Instant};
use quorate_settings::Host;
use quorate_store::{SharedStorage, Transaction};

use crate::vocabulary::SeatIx;

/// Everything that a room depends on besides its storage and the call.
pub struct Inputs<'a> {
    pub host: &'a Host,
    pub now: Instant,
    pub entropy: &'a mut dyn Entropy,
}

/// Who must look again after the latest commits.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wakeups {
    /// Streams and sockets may have something to send.
    pub has_changes: bool,
    /// The seq of the first new event.
    pub first_event: Option<u64>,
    /// A long-poll might now be over. An ordinary choice or join ends none.
    pub may_wake: bool,
}

/// Something that the host's log or its metrics should record.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Milestone {
    Created,
    /// The room was read from storage into memory.
    Loaded,
    Sealed {
        decision: u32,
        /// How long after its deadline.
        late_ms: i64,
    },
    Erased,
}

/// The surroundings of one step, and the writes that it has gathered. They are stored whole or not
/// at all.
pub struct Turn<'a> {
    pub(crate) store: Transaction<'a>,
    pub(crate) storage: &'a SharedStorage,
    pub(crate) host: &'a Host,
    pub(crate) entropy: &'a mut dyn Entropy,
    /// The time as of which the step happens: an overdue deadline's own, or else `clock`.
    pub(crate) now: Instant,
    pub(crate) clock: Instant,
    /// Set while an act under a mandate has yet to be counted against its rate cap.
    pub(crate) metered: bool,
    /// The seat whose allowance of acts pays for the step.
    pub(crate) payer: Option<SeatIx>,
    /// The cells of the counts that the step has run.
    pub(crate) counting_work: u64,
    pub(crate) wakeups: Wakeups,
    pub(crate) milestones: Vec<Milestone>,
}

impl<'a> Turn<'a> {
    /// A room's time never runs back before `latest`, whatever the platform's clock does.
    pub(crate) fn new(storage: &'a SharedStorage, inputs: &'a mut Inputs, latest: Instant) -> Self {
        let Inputs { host, now, entropy } = inputs;
        Self {
            store: Transaction::new(storage),
            storage,
            host,
            entropy: *entropy,
            now: latest.max(*now),
            clock: *now,
            metered: false,
            payer: None,
            counting_work: 0,
            wakeups: Wakeups::default(),
            milestones: Vec::new(),
        }
    }

    pub fn host(&self) -> &'a Host {
        self.host
    }

    pub fn stored_bytes(&self) -> Result<u64> {
        self.store.stored_bytes()
    }

    /// The room's time.
    pub fn now(&self) -> Instant {
        self.now
    }

    /// The platform's time, by which signatures and timeouts go.
    pub fn clock(&self) -> Instant {
        self.clock
    }
}
