//! The Durable Objects that hold people, their approvals, and clients' registrations.

use std::cell::RefCell;

use quorate_core::{
    error::{ApiError, Result},
    signin::{
        Records,
        shard::{self, Command},
    },
};
use worker::{DurableObject, Env, State, durable_object};

use crate::{
    copying,
    deployment::Deployment,
    log,
    platform::{self, SqliteStorage, descriptors, objects},
};

const RETRY_SECONDS: u32 = 3_600;

impl Records for Deployment {
    async fn run(&self, command: Command) -> Result<Option<shard::Value>> {
        let name = command.shard();
        descriptors::open_object(&name)?;
        self.sign_in.ask(&name, &command).await
    }
}

#[durable_object(alarm)]
pub struct SignInObject {
    storage: RefCell<SqliteStorage>,
}

impl SignInObject {
    fn with_storage<T>(&self, work: impl FnOnce(&mut SqliteStorage) -> Result<T>) -> Result<T> {
        work(&mut *self.storage.try_borrow_mut().map_err(ApiError::fault)?)
    }
}

impl DurableObject for SignInObject {
    fn new(state: State, _: Env) -> Self {
        Self { storage: RefCell::new(SqliteStorage::new(&state)) }
    }

    async fn fetch(&self, request: worker::Request) -> worker::Result<worker::Response> {
        let storage = self.storage.borrow().clone();
        if let Some(response) = copying::intercept(&request, storage).await {
            return response;
        }
        objects::answer(request, async |command: Command| {
            self.with_storage(|storage| command.run(storage, platform::now()))
        })
        .await
    }

    async fn alarm(&self) -> worker::Result<worker::Response> {
        if let Err(error) = self.with_storage(|storage| shard::sweep(storage, platform::now())) {
            log::background_failure("sign_in_sweep", &error, "");
            let later = platform::now().plus_seconds(RETRY_SECONDS);
            self.with_storage(|storage| storage.set_alarm(later)).map_err(|it| it.to_string())?;
        }
        worker::Response::empty()
    }
}
