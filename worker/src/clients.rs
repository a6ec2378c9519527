//! Counts that no room can keep: each client's acts across rooms, and the audit log's size.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};

use js_sys::Reflect;
use quorate_core::{
    digest::Digest,
    error::{ApiError, Code, Result},
    settings::{Host, Runtime},
    time::Instant,
};
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;
use worker::{DurableObject, Env, State, durable_object};

use crate::{
    deployment::Deployment,
    platform::{self, descriptors, http::Headers, objects},
};

const WINDOW_SECONDS: u32 = 3_600;

/// The caller's address. One IPv6 subscriber holds a whole /64.
pub fn client_of(request: &web_sys::Request, host: &Host) -> String {
    let header = |name: &str| Headers::of(request).named(&name.into());
    let peer = || {
        Reflect::get(&Reflect::get(request, &"cf".into()).ok()?, &"clientIp".into())
            .ok()?
            .as_string()
    };
    let address = match (&host.trusted_proxy_header, host.runtime) {
        (Some(name), _) => header(name).or_else(peer),
        (None, Runtime::Cloudflare) => header("cf-connecting-ip"),
        (None, Runtime::Workerd) => peer(),
    };
    // A proxy appends its own peer to whatever the client claimed.
    let last =
        address.as_deref().and_then(|list| list.rsplit(',').next()).unwrap_or_default().trim();
    let ip = last.parse().or_else(|_| last.parse::<SocketAddr>().map(|it| it.ip()));
    match ip.map(|ip: IpAddr| ip.to_canonical()) {
        Ok(IpAddr::V6(ip)) => Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).to_string(),
        Ok(ip) => ip.to_string(),
        Err(_) => "unknown".to_owned(),
    }
}

impl Deployment {
    /// Counts one of the client's `acts`, or refuses it.
    pub async fn throttle(&self, client: &str, acts: &str, per_hour: u32) -> Result<()> {
        let name = Digest::keyed(acts, client).to_string();
        descriptors::open_object(&name)?;
        match self.clients.ask(&name, &Count::Act(per_hour)).await? {
            None => Ok(()),
            Some(seconds) => Err(Code::RateLimited
                .because(format!("this host allows each client {per_hour} {acts} an hour"))
                .retry_after(seconds)),
        }
    }

    /// Records the audit log's size outside the log, and returns the largest recorded since the
    /// log was last restored.
    pub async fn witness_log_size(&self, log_size: u64, restored_at: Instant) -> Result<u64> {
        self.clients.ask("audit log size", &Count::Log { log_size, restored_at }).await
    }
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Count {
    /// One more act, under this hourly limit.
    Act(u32),
    Log {
        log_size: u64,
        #[serde(default)]
        restored_at: Instant,
    },
}

/// Keeps one count. One of a client's acts erases itself when the hour is up.
#[durable_object(alarm)]
pub struct ClientObject {
    state: State,
}

impl ClientObject {
    /// The seconds to wait, if the limit has been reached.
    async fn take(&self, limit: u32) -> worker::Result<Option<u64>> {
        let (storage, now) = (self.state.storage(), platform::now());
        let current =
            storage.get::<(u32, f64)>("window").await?.filter(|(_, until)| *until > now.0 as f64);
        let (count, until) = current.unwrap_or((0, now.plus_seconds(WINDOW_SECONDS).0 as f64));
        if count >= limit {
            return Ok(Some(now.seconds_until(Instant(until as i64))));
        }
        storage.put("window", (count + 1, until)).await?;
        if current.is_none() {
            // This binding takes the milliseconds from now.
            storage.set_alarm(descriptors::spread_alarm(Instant(until as i64)).0 - now.0).await?;
        }
        Ok(None)
    }

    async fn raise(&self, size: u64, restored_at: Instant) -> worker::Result<u64> {
        let storage = self.state.storage();
        // A restored log says so in every checkpoint, and may therefore be shorter.
        if restored_at.0 as f64 > storage.get("restored_at").await?.unwrap_or_default() {
            storage.put("largest", size as f64).await?;
            storage.put("restored_at", restored_at.0 as f64).await?;
        }
        let largest = storage.get::<f64>("largest").await?.unwrap_or_default() as u64;
        if size > largest {
            storage.put("largest", size as f64).await?;
        }
        Ok(largest.max(size))
    }
}

impl DurableObject for ClientObject {
    fn new(state: State, _: Env) -> Self {
        Self { state }
    }

    async fn fetch(&self, request: worker::Request) -> worker::Result<worker::Response> {
        let count = async |count| match count {
            Count::Act(limit) => self.take(limit).await,
            Count::Log { log_size, restored_at } => {
                self.raise(log_size, restored_at).await.map(Some)
            }
        };
        objects::answer(request, async |it| count(it).await.map_err(ApiError::fault)).await
    }

    async fn alarm(&self) -> worker::Result<worker::Response> {
        self.state.storage().delete_all().await?;
        worker::Response::empty()
    }
}
