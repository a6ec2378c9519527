//! The sockets that watch a room. They outlive the room's object, and cost nothing while it sleeps.

use std::cell::{Cell, OnceCell, RefCell};

use quorate_core::{
    api::{Call, SOCKET_PROTOCOL},
    error::{Code, Result},
    ids::Entropy,
    room::Credential,
    site::Site,
    time::Instant,
};
use serde::{Deserialize, Serialize};
use wasm_bindgen::JsValue;
use web_sys::Response;
use worker::worker_sys::DurableObjectState;

use crate::platform::{self, Socket, SystemEntropy, descriptors};

/// A client that has not pinged for this long has gone, or has stopped reading. A browser lets a
/// tab in the background ping once a minute.
const SILENCE_SECONDS: u32 = 150;
const SWEEP_SECONDS: u32 = 10;
const GOING_AWAY: u16 = 1001;
const POLICY_VIOLATION: u16 = 1008;

/// What a socket keeps with it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Admission {
    id: String,
    since: Instant,
    pub credential: Credential,
    pub site: Site,
}

pub struct Watchers {
    state: DurableObjectState,
    /// Read from the runtime at first need.
    list: OnceCell<RefCell<Vec<(Socket, Admission)>>>,
    next_sweep: Cell<Instant>,
    /// `Some` while they are owed a message: the seq of the first event that it must cover.
    unsent: Cell<Option<u64>>,
    is_sending: Cell<bool>,
}

impl Watchers {
    pub fn new(state: DurableObjectState) -> Self {
        let (list, next_sweep) = (OnceCell::new(), Cell::default());
        Self { state, list, next_sweep, unsent: Cell::new(None), is_sending: Cell::new(false) }
    }

    fn list(&self) -> &RefCell<Vec<(Socket, Admission)>> {
        let admitted = |it: Socket| Some((it.clone(), admission_of(&it)?));
        self.list
            .get_or_init(|| RefCell::new(Socket::all(&self.state).filter_map(admitted).collect()))
    }

    pub fn count(&self) -> usize {
        self.list().borrow().len()
    }

    pub fn admit(
        &self,
        call: &Call,
        credential: Credential,
        first_message: &str,
        capacity: u32,
    ) -> Result<Response> {
        let since = platform::now();
        self.drop_silent(since);
        if self.count() >= capacity as usize {
            let why = format!("this room already has its limit of {capacity} sockets");
            return Err(Code::RateLimited.because(why).retry_after(SWEEP_SECONDS.into()));
        }
        let id = SystemEntropy.name("")?;
        let admission = Admission { id, since, credential, site: call.site.clone() };
        let note = serde_json::to_string(&admission)?;
        descriptors::hold_socket(&admission.id)?;
        let (socket, response) = Socket::accept(&self.state, SOCKET_PROTOCOL, &note)
            .inspect_err(|_| descriptors::release_socket(&admission.id))?;
        socket.send(&first_message.into());
        self.list().borrow_mut().push((socket, admission));
        Ok(response)
    }

    /// The client has closed it, or has sent what it must not.
    pub fn dismiss(&self, socket: &Socket) {
        admission_of(socket).inspect(|it| descriptors::release_socket(&it.id));
        socket.close(GOING_AWAY, "");
        self.list.get().inspect(|list| list.borrow_mut().retain(|(other, _)| other != socket));
    }

    /// Notes a change, with its first event if it has any. Returns whether the caller must start
    /// sending, and go on while [`Self::has_unsent`].
    pub fn note_change(&self, first_event: Option<u64>) -> bool {
        if self.count() == 0 {
            return false;
        }
        let first = first_event.unwrap_or(u64::MAX);
        self.unsent.set(Some(self.unsent.get().map_or(first, |earlier| earlier.min(first))));
        !self.is_sending.replace(true)
    }

    pub fn has_unsent(&self) -> bool {
        self.is_sending.set(self.unsent.get().is_some());
        self.is_sending.get()
    }

    pub fn next_unsent(&self) -> Option<u64> {
        self.unsent.take()
    }

    /// Those whose standing is kept by an issuer.
    pub fn under_mandates(&self) -> Vec<Admission> {
        let list = self.list().borrow();
        list.iter()
            .map(|(_, it)| it)
            .filter(|it| it.credential.grant().is_some())
            .cloned()
            .collect()
    }

    /// Keeps a watcher's standing as it was just looked up, or drops one for whom that failed.
    pub fn update(&self, fresh: Admission, is_known: bool) {
        self.keep("its credential could not be checked", |_, held| {
            let is_this = held.id == fresh.id;
            if is_this {
                held.credential = fresh.credential.clone();
            }
            is_known || !is_this
        });
    }

    pub fn drop_unless(&self, may_read: impl Fn(&Credential) -> bool) {
        self.keep("its credential has ended", |_, it| may_read(&it.credential));
    }

    pub fn send(&self, message: &str) {
        self.drop_silent(platform::now());
        let message = JsValue::from(message);
        self.keep("", |socket, _| socket.send(&message));
    }

    pub fn drop_all(&self, reason: &str) {
        self.keep(reason, |_, _| false);
    }

    /// The runtime would hold every message for a client that has stopped reading.
    fn drop_silent(&self, now: Instant) {
        if now < self.next_sweep.get() {
            return;
        }
        self.next_sweep.set(now.plus_seconds(SWEEP_SECONDS));
        self.keep("it has not pinged", |socket, it| {
            now < socket.last_ping(&self.state).unwrap_or(it.since).plus_seconds(SILENCE_SECONDS)
        });
    }

    fn keep(&self, reason: &str, mut stays: impl FnMut(&Socket, &mut Admission) -> bool) {
        self.list().borrow_mut().retain_mut(|(socket, admission)| {
            let stays = stays(socket, admission);
            if !stays {
                descriptors::release_socket(&admission.id);
                socket.close(POLICY_VIOLATION, reason);
            }
            stays
        });
    }
}

fn admission_of(socket: &Socket) -> Option<Admission> {
    serde_json::from_str(&socket.note()?).ok()
}
