//! The Durable Object that holds one room. It serialises acts by never awaiting between deciding
//! and writing: each call to the keeper runs to its end before another can start.

mod batch;
mod crowd;
mod outbox;
mod replies;
mod residents;

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use crowd::Crowd;
use js_sys::Promise;
use outbox::Outbox;
use quorate_core::{
    api::Call,
    error::{ApiError, Result},
    room::{Inputs, Keeper},
    time::Instant,
};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::future_to_promise;
use web_sys::Request;
use worker::{Env, State, worker_sys::DurableObjectState};

use crate::{
    deployment::Deployment,
    entry::Eventual,
    platform::{self, SqliteStorage, SystemEntropy, http::text_of, objects::short_message},
};

/// Exported by hand rather than through `#[durable_object]`, so that a call needs no future
/// and no copy of the request.
#[wasm_bindgen]
pub struct RoomObject(Result<Rc<Resident>>);

#[wasm_bindgen]
impl RoomObject {
    #[wasm_bindgen(constructor)]
    pub fn new(state: DurableObjectState, env: Env) -> Self {
        Self(Deployment::of(&env).map(|deployment| Resident::new(state.into(), deployment)))
    }

    pub fn fetch(&self, request: Request) -> Eventual {
        let resident = self.0.clone().map_err(exception)?;
        if let Some(message) = short_message(&request) {
            return resident.receive(Call::decode(&message).map_err(exception)?);
        }
        Ok(JsValue::from(future_to_promise(async move {
            let message = text_of(request.text()).await.map_err(exception)?;
            resident.receive(Call::decode(&message).map_err(exception)?)
        })))
    }

    pub fn alarm(&self) -> Result<Promise, JsValue> {
        self.0.clone().and_then(Resident::ring).map_err(exception)?;
        Ok(Promise::resolve(&JsValue::UNDEFINED))
    }
}

fn exception(error: ApiError) -> JsValue {
    JsError::new(error.cause.as_ref().unwrap_or(&error.message)).into()
}

/// A room while its object is in memory.
struct Resident {
    state: State,
    deployment: Rc<Deployment>,
    keeper: RefCell<Keeper<SqliteStorage>>,
    batch: RefCell<Vec<batch::Queued>>,
    waiters: Crowd,
    streams: Crowd,
    outbox: Outbox,
    last_used: Cell<Instant>,
}

impl Resident {
    fn new(state: State, deployment: Rc<Deployment>) -> Rc<Self> {
        let limits = &deployment.host.limits;
        let resident = Rc::new(Self {
            keeper: RefCell::new(Keeper::new(SqliteStorage::new(&state))),
            batch: RefCell::default(),
            waiters: Crowd::new("long-polls", limits.waiters),
            streams: Crowd::new("event streams", limits.streams),
            outbox: Outbox::new(deployment.host.runtime),
            last_used: Cell::new(platform::now()),
            state,
            deployment,
        });
        residents::register(&resident);
        resident
    }

    /// Runs one step of the room, and then wakes whoever waits on what it committed.
    fn step<T>(
        &self,
        work: impl FnOnce(&mut Keeper<SqliteStorage>, &mut Inputs) -> Result<T>,
    ) -> Result<T> {
        let now = platform::now();
        self.last_used.set(now);
        let mut keeper = self.keeper.try_borrow_mut().map_err(ApiError::fault)?;
        residents::make_room(self.deployment.host.limits.room_cache_megabytes);
        let result = work(
            &mut keeper,
            &mut Inputs { host: &self.deployment.host, now, entropy: &mut SystemEntropy },
        );
        let news = keeper.take_news();
        if news.may_wake {
            self.waiters.wake();
        }
        if news.has_events {
            self.streams.wake();
        }
        result
    }
}
