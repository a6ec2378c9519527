//! Plays the Worker's part: makes calls, stretches passwords, joins pages and handles the alarm.

use std::{cell::RefMut, collections::BTreeMap, sync::LazyLock};

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use quorate_core::{
    api::{
        Arguments, Call, Delivery, Draft, Op, Reply, RoomServer,
        admin::{AdminCall, Notice},
    },
    digest::Digest,
    error::Result,
    receipt::jose::SigningKey,
    room::{Attempt, Inputs},
    settings::Host,
    site::Site,
    store::MemoryStorage,
    time::Instant,
};
use serde_json::{Value, json};

use super::{Caller, Dice, Disk, Post};

pub const ORIGIN: &str = "https://rooms.example";
pub const SLUG: &str = "23456789abcdefgh";
/// 2030-01-01T00:00:00Z.
pub const START: Instant = Instant(1_893_456_000_000);

/// A host with a fixed key, and these settings.
pub fn host_with(settings: &[(&str, &str)]) -> &'static Host {
    host_with_key("a signing key for tests", settings)
}

/// Its key follows from `name`.
pub fn host_with_key(name: &str, settings: &[(&str, &str)]) -> &'static Host {
    let seed = Digest::of(name).0;
    let public = SigningKey::from_seed(seed, "").unwrap().public().x.clone();
    let key = json!({ "d": URL_SAFE_NO_PAD.encode(seed), "x": public }).to_string();
    let settings = settings.iter().copied().chain([("SIGNING_KEY", key.as_str())]);
    let settings = settings.map(|(name, value)| (name.to_owned(), value.to_owned()));
    Box::leak(Host::from_settings(settings.collect()).unwrap().into())
}

/// Its clock stands still unless a test moves it, so members may act as fast as they like.
pub fn host() -> &'static Host {
    static HOST: LazyLock<&Host> = LazyLock::new(|| host_with(&[("ACTS_PER_MINUTE", "1000000")]));
    &HOST
}

pub fn site() -> Site {
    Site { origin: ORIGIN.into(), is_local: false }
}

pub struct TestRoom {
    server: RoomServer<Disk>,
    pub host: &'static Host,
    pub now: Instant,
    pub entropy: Dice,
    /// The receipt hashes that have been handed on.
    pub published: Vec<Digest>,
    /// What the administrator's index has been told.
    pub notices: Vec<Notice>,
    /// How many passwords have been stretched.
    pub stretches: usize,
    pub post: Post,
}

impl TestRoom {
    /// Before anything has been created.
    pub fn vacant() -> Self {
        Self::over(MemoryStorage::default(), START, Dice(1))
    }

    pub fn over(memory: MemoryStorage, now: Instant, entropy: Dice) -> Self {
        let server = RoomServer::new(Disk { memory, ..Disk::default() });
        Self {
            server,
            host: host(),
            now,
            entropy,
            published: Vec::new(),
            notices: Vec::new(),
            stretches: 0,
            post: Post::default(),
        }
    }

    /// A copy that starts from storage alone.
    pub fn reloaded(&mut self) -> Self {
        let memory = self.disk().memory.clone();
        Self { host: self.host, ..Self::over(memory, self.now, self.entropy.clone()) }
    }

    pub fn restart(&mut self) {
        let disk = std::mem::take(&mut *self.disk());
        self.server = RoomServer::new(disk);
    }

    pub fn disk(&mut self) -> RefMut<'_, Disk> {
        self.server.storage()
    }

    pub fn rows(&mut self) -> BTreeMap<u64, Vec<u8>> {
        self.disk().memory.rows.clone()
    }

    pub fn drive<T>(&mut self, step: impl FnOnce(&mut RoomServer<Disk>, &mut Inputs) -> T) -> T {
        step(
            &mut self.server,
            &mut Inputs { host: self.host, now: self.now, entropy: &mut self.entropy },
        )
    }

    /// The first reply that is meant for the caller.
    pub fn begin(&mut self, call: &Call) -> Result<Reply> {
        let mut stretched = Vec::new();
        loop {
            match self.drive(|server, inputs| server.handle(call, &stretched, inputs))? {
                Reply::Stretch(spellings) => {
                    self.stretches += spellings.len();
                    stretched = spellings.iter().map(|it| Digest::keyed(SLUG, it)).collect();
                }
                Reply::Publish => self.publish()?,
                reply => return Ok(reply),
            }
        }
    }

    /// The reply's text. A wait times out at once, and a stream gives its frames as a string. A
    /// socket gives a message about the room's first events.
    pub fn send(&mut self, call: &Call) -> Result<String> {
        let mut body = String::new();
        match self.begin(call)? {
            Reply::Json(json) => body = json,
            Reply::Wait(poll) => body = poll.timed_out(poll.wait.until)?,
            Reply::Pages(mut pages) => {
                while !pages.is_done() {
                    body += &self.drive(|server, inputs| server.next_chunk(&mut pages, inputs))?;
                }
            }
            Reply::Feed(mut feed) => {
                let frames = self.drive(|server, inputs| server.frames(&mut feed, inputs))?;
                body = json!(frames).to_string();
            }
            Reply::Socket(_) => {
                body = self.drive(|server, inputs| server.changes(1, |_| {}, inputs))?.json;
            }
            Reply::Stretch(_) | Reply::Publish => panic!("begin answers these"),
        }
        Ok(body)
    }

    /// The operation's target, if it has one, is given as the argument `target`.
    pub fn call(&mut self, caller: &Caller, op: Op, arguments: Value) -> Result<Value> {
        let body = self.send(&caller.call(op, arguments)?)?;
        Ok(serde_json::from_str(&body).unwrap())
    }

    #[track_caller]
    pub fn ok(&mut self, caller: &Caller, op: Op, arguments: Value) -> Value {
        self.call(caller, op, arguments).unwrap()
    }

    /// The room's notice, with whatever else the call yields.
    pub fn administer(&mut self, call: AdminCall) -> Result<Value> {
        let reply = self.drive(|server, inputs| server.administer(call, inputs))?;
        let details = Some(reply.details).filter(Value::is_object).unwrap_or(json!({}));
        Ok(super::merged(json!(reply.notice), details))
    }

    fn publish(&mut self) -> Result<()> {
        let (hashes, count) = self.drive(|server, inputs| server.unpublished(inputs))?;
        self.published.extend(hashes);
        self.drive(|server, inputs| server.confirm_published(count, inputs))
    }

    /// Sets the alarm off now. `post` stands for the webhooks' receivers.
    pub fn handle_alarm(
        &mut self,
        post: &mut dyn FnMut(Instant, &Delivery) -> Attempt,
    ) -> Result<()> {
        self.disk().memory.alarm = None;
        let due = self.drive(|server, inputs| server.handle_alarm(inputs))?;
        for webhook in due.webhooks {
            while let Some(delivery) =
                self.drive(|server, inputs| server.next_delivery(webhook, inputs))?
            {
                let attempt = post(self.now, &delivery);
                self.drive(|server, inputs| {
                    server.finish_delivery(webhook, delivery.seq, attempt, inputs)
                })?;
            }
        }
        if due.has_mail {
            self.send_mail()?;
        }
        if due.has_notice {
            let (notice, mark) = self.drive(|server, inputs| server.notice(inputs))?;
            self.notices.push(notice);
            self.drive(|server, inputs| server.confirm_notice(mark, inputs))?;
        }
        if due.has_unpublished_receipts { self.publish() } else { Ok(()) }
    }

    /// Moves the clock to the alarm, if it is set for `limit` or earlier.
    pub fn reach_alarm(&mut self, limit: Instant) -> bool {
        let alarm = self.disk().memory.alarm.filter(|at| *at <= limit);
        alarm.inspect(|at| self.now = self.now.max(*at)).is_some()
    }

    /// Lets time pass, firing each alarm when it is due.
    pub fn run_for(&mut self, seconds: u32, post: &mut dyn FnMut(Instant, &Delivery) -> Attempt) {
        let end = self.now.plus_seconds(seconds);
        while self.reach_alarm(end) {
            self.handle_alarm(post).unwrap();
        }
        self.now = end;
    }

    pub fn pass(&mut self, seconds: u32) {
        self.run_for(seconds, &mut |_, _| Attempt::Delivered);
    }

    /// Lets time pass while the alarm stays silent.
    pub fn skip(&mut self, seconds: u32) {
        self.now = self.now.plus_seconds(seconds);
    }
}

impl Caller {
    pub fn call(&self, op: Op, mut arguments: Value) -> Result<Call> {
        let target = arguments.as_object_mut().and_then(|members| members.remove("target"));
        let draft = Draft {
            op,
            slug: SLUG.into(),
            target: target.map(|target| super::text(&target).to_owned()),
            arguments: Arguments::json(arguments.to_string()),
            credentials: self.credentials.clone(),
        };
        Ok(Call { client: self.address.clone(), ..draft.into_call(self.grant.clone(), site())? })
    }
}
