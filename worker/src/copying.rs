//! An object's side of a backup or a restore. It is the same for every class that keeps records.

use std::collections::BTreeSet;

use futures_util::{StreamExt, stream};
use quorate_core::{
    digest::Digest,
    error::Result,
    store::{Copier, Load, Segment},
};
use serde::{Deserialize, Serialize};
use serde_json::{json, value::RawValue};
use wasm_bindgen::JsValue;

use crate::platform::{self, SqliteStorage, http, management};

/// How much one step reads before other requests get in, counted as it would be sent.
const STEP_BYTES: usize = 64 << 10;

#[derive(Serialize, Deserialize)]
pub enum Copying {
    /// Answers with a line of JSON for each segment, and a last line. A segment that is `known`
    /// comes without its rows.
    Read {
        known: BTreeSet<Digest>,
    },
    Load(Load),
}

#[derive(Serialize)]
struct Line<'a> {
    digest: Digest,
    #[serde(skip_serializing_if = "Option::is_none")]
    rows: Option<&'a RawValue>,
}

/// For an object's `fetch`: answers a request that is part of a copy, and leaves any other.
/// Afterwards the object must read its records again.
pub async fn intercept(
    request: &worker::Request,
    storage: SqliteStorage,
) -> Option<worker::Result<worker::Response>> {
    let copying = management::request_in::<Copying>(request.inner()).await?;
    Some(respond(copying.and_then(|it| it.perform(storage))))
}

pub fn respond(body: Result<JsValue>) -> worker::Result<worker::Response> {
    Ok(management::respond(body)?.into())
}

impl Copying {
    /// Returns the response's body.
    pub fn perform(self, mut storage: SqliteStorage) -> Result<JsValue> {
        let known = match self {
            Self::Read { known } => known,
            Self::Load(load) => {
                let loaded = load.apply(&mut storage, platform::now())?;
                return Ok(json!({ "loaded": loaded }).to_string().into());
            }
        };
        let mut reading = Reading { copier: storage.start_copy()?, storage, known };
        let first = reading.step()?;
        if reading.copier.is_done() {
            return Ok(first.into());
        }
        let rest = stream::unfold(Some(reading), async |reading| {
            let mut reading = reading.filter(|it| !it.copier.is_done())?;
            platform::sleep(1).await;
            Some(match reading.step().map_err(management::disclosed) {
                Ok(lines) => (Ok(lines), Some(reading)),
                Err(error) => (Ok(format!("{}\n", json!(error.envelope("")))), None),
            })
        });
        Ok(http::streamed(stream::iter([Ok(first)]).chain(rest)))
    }
}

struct Reading {
    copier: Copier,
    storage: SqliteStorage,
    known: BTreeSet<Digest>,
}

impl Reading {
    fn step(&mut self) -> Result<String> {
        let (mut lines, mut bytes) = (String::new(), 0);
        while bytes < STEP_BYTES && !self.copier.is_done() {
            let Some(Segment { digest, rows }) = self.copier.read(&self.storage)? else { continue };
            bytes += rows.get().len();
            let rows = Some(&*rows).filter(|_| !self.known.contains(&digest));
            lines.extend([serde_json::to_string(&Line { digest, rows })?, "\n".into()]);
        }
        if self.copier.is_done() {
            lines.extend([json!({ "end": true }).to_string(), "\n".into()]);
        }
        Ok(lines)
    }
}
