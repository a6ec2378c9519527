//! Typed records in the shards.

use quorate_base::{
    digest::Digest,
    error::{ApiError, Code, Result},
    time::Instant,
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::value::to_raw_value;

use crate::shard::{Command, Swap, Value, fingerprint};

/// In each round one of the writers of a record succeeds.
const ROUNDS: u32 = 16;

/// The way to the shards.
pub trait Records {
    /// Has the object named by [`Command::shard`] run the command.
    async fn run(&self, command: Command) -> Result<Option<Value>>;
}

/// A kind of record, each of which has a name.
pub(crate) trait Kept: Serialize + DeserializeOwned {
    /// Part of the storage format.
    const KIND: &str;

    /// When it is forgotten, if ever.
    fn expires_at(&self) -> Option<Instant>;

    async fn get(records: &impl Records, name: &str) -> Result<Option<Self>> {
        let held =
            records.run(Command { key: Digest::keyed(Self::KIND, name), swap: None }).await?;
        Ok(held.map(|value| serde_json::from_str(value.get())).transpose()?)
    }

    /// Stores what `change` leaves, unless it fails. It runs again if someone else wrote meanwhile.
    ///
    /// Two writers who make the very same change both succeed, so a change that only one may make
    /// must hold something random.
    async fn update<T, E: From<ApiError>>(
        records: &impl Records,
        name: &str,
        mut change: impl FnMut(&mut Option<Self>) -> Result<T, E>,
    ) -> Result<T, E> {
        let key = Digest::keyed(Self::KIND, name);
        let mut held = records.run(Command { key, swap: None }).await?;
        for _ in 0..ROUNDS {
            let record = held.as_ref().map(|value| serde_json::from_str(value.get())).transpose();
            let mut record: Option<Self> = record.map_err(ApiError::from)?;
            let result = change(&mut record)?;
            let value = record.as_ref().map(to_raw_value).transpose().map_err(ApiError::from)?;
            let (read, wanted) = (fingerprint(held.as_ref()), fingerprint(value.as_ref()));
            if wanted == read {
                return Ok(result);
            }
            let swap = Swap { read, value, expires_at: record.and_then(|it| it.expires_at()) };
            held = records.run(Command { key, swap: Some(swap) }).await?;
            if fingerprint(held.as_ref()) == wanted {
                return Ok(result);
            }
        }
        let busy = Code::Unavailable.because("too much changed at once, so this had no effect");
        Err(busy.retry_after(1).into())
    }

    async fn put(&self, records: &impl Records, name: &str) -> Result<()>
    where
        Self: Clone,
    {
        Self::update(records, name, |record| {
            *record = Some(self.clone());
            Ok(())
        })
        .await
    }
}
