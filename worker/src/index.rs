//! The Durable Object that holds the administrator's index.

use std::{cell::Cell, collections::BTreeSet, rc::Rc};

use async_lock::Mutex;
use quorate_core::{
    api::admin::{AdminCall, Notice, Standing},
    error::{ApiError, Code, Result},
    index::{self, Entry, Index},
    time::{DAY_SECONDS, Instant},
};
use serde_json::{Value, json};
use worker::{DurableObject, Env, State, durable_object};

use crate::{
    copying,
    deployment::Deployment,
    index_calls::IndexRequest,
    log,
    platform::{
        self, SqliteStorage,
        management::{self, Address},
    },
};

const SWEEP_SECONDS: u32 = 3_600;
/// Cloudflare's free plan allows an invocation 1,000 calls to objects.
const SWEPT_AT_ONCE: usize = 400;

thread_local! {
    /// A room that has never sent a notice can appear in the folder only while workerd is stopped.
    static HAS_READ_FOLDER: Cell<bool> = const { Cell::new(false) };
}

#[durable_object(alarm)]
pub struct IndexObject {
    state: State,
    inner: Result<Rc<Indexer>>,
}

struct Indexer {
    deployment: Rc<Deployment>,
    storage: SqliteStorage,
    reading_folder: Mutex<()>,
}

impl Indexer {
    fn with_index<T>(&self, work: impl FnOnce(&mut Index) -> Result<T>) -> Result<T> {
        work(&mut Index::open(&mut self.storage.clone())?)
    }

    async fn answer(&self, request: IndexRequest) -> Result<Value> {
        let (storage, own) = (&mut self.storage.clone(), &self.deployment.host.document.keys);
        Ok(match request {
            IndexRequest::Note(entry) => json!(self.with_index(|index| index.note(*entry))?),
            IndexRequest::Find { id } => json!(self.with_index(|index| index.find(&id))?),
            IndexRequest::List(query) => {
                if query.is_first_page() {
                    self.read_folder().await?;
                }
                json!(self.with_index(|index| index.list(&query))?)
            }
            IndexRequest::Totals => {
                if !HAS_READ_FOLDER.get() {
                    self.read_folder().await?;
                }
                json!(self.with_index(|index| index.totals())?)
            }
            IndexRequest::NoteBackup { began_at } => {
                json!(
                    self.with_index(|it| it.update_totals(|it| it.backed_up_at = Some(began_at)))?
                )
            }
            IndexRequest::Check => json!(self.with_index(|index| index.totals().map(drop))?),
            IndexRequest::Keys => json!(index::adopted_keys(storage)?),
            IndexRequest::AdoptKeys(keys) => json!(index::adopt_keys(storage, &keys, own)?),
            IndexRequest::WithdrawKey { kid } => json!(index::withdraw_key(storage, &kid)?),
        })
    }

    /// On workerd, asks each room whose file the index does not know, or knows only in part.
    async fn read_folder(&self) -> Result<()> {
        let _alone = self.reading_folder.lock().await;
        let Some(files) = self.deployment.rooms.files().await? else { return Ok(()) };
        let ids = |suffix| files.iter().filter_map(move |it| it.strip_suffix(suffix));
        let mut unknown: BTreeSet<_> = ids(".sqlite").filter(|id| id.len() == 64).collect();
        let marked: BTreeSet<_> =
            ids(management::DELETED_SUFFIX).filter(|id| !unknown.contains(id)).collect();
        let (mut deleted, has_titles) = (Vec::new(), !self.deployment.host.admin_keys.is_empty());
        self.with_index(|index| {
            index.visit(0, |_, Entry { id, notice }| {
                let lacks_title = notice.standing.summary().is_some_and(|it| it.title.is_none());
                if !(matches!(notice.standing, Standing::Damaged { .. })
                    || has_titles && lacks_title)
                {
                    unknown.remove(id.as_str());
                }
                if marked.contains(id.as_str()) && !matches!(notice.standing, Standing::Deleted) {
                    deleted.push(id);
                }
                true
            })
        })?;
        for id in deleted {
            let notice = Notice::new(None, Standing::Deleted, platform::now());
            self.with_index(|index| index.note(Entry { id, notice }))?;
        }
        for id in unknown {
            let notice = self.inquire(id).await;
            self.with_index(|index| index.note(Entry { id: id.into(), notice }))?;
        }
        HAS_READ_FOLDER.set(true);
        Ok(())
    }

    /// Where no room answers, the notice is dated so that any later word from it prevails.
    async fn inquire(&self, id: &str) -> Notice {
        let standing = match self.call_patiently(Address::Id(id), || AdminCall::Describe).await {
            Ok(Notice { standing: Standing::Vacant, .. }) => Standing::Vacant,
            Ok(notice) => return notice,
            Err(error) => Standing::Damaged { problem: error.message.clone() },
        };
        Notice::new(None, standing, Instant::default())
    }

    /// Waits whenever workerd has no files to spare.
    async fn call_patiently(&self, room: Address<'_>, call: fn() -> AdminCall) -> Result<Notice> {
        loop {
            match self.deployment.administer(room, call()).await {
                Err(error) if error.code == Code::RateLimited => platform::sleep(1_000).await,
                reply => return Ok(reply?.notice),
            }
        }
    }

    /// Whether it is time to look for expired rooms. If so, it will not be again for an hour.
    fn claim_sweep(&self) -> Result<bool> {
        let now = platform::now();
        self.with_index(|index| {
            let is_due = self.deployment.host.retention_days.is_some()
                && index.totals()?.swept_at.plus_seconds(SWEEP_SECONDS) <= now;
            is_due.then(|| index.update_totals(|totals| totals.swept_at = now)).transpose()?;
            Ok(is_due)
        })
    }

    /// The index may be behind, so each room decides for itself whether it has expired.
    async fn sweep(&self) -> Result<()> {
        let Some(days) = self.deployment.host.retention_days else { return Ok(()) };
        self.storage.set_alarm(platform::now().plus_seconds(SWEEP_SECONDS))?;
        self.read_folder().await?;
        let since = platform::now().minus_seconds(days * DAY_SECONDS);
        let mut erased = 0;
        for slug in self.with_index(|index| index.idle(since, SWEPT_AT_ONCE))? {
            let room = Address::Name(&slug);
            match self.call_patiently(room, || AdminCall::Expire).await {
                Ok(Notice { standing: Standing::Vacant, .. }) => {}
                Ok(notice) => {
                    erased += usize::from(notice.standing.summary().is_none());
                    let id = self.deployment.rooms.id_of(room)?;
                    self.with_index(|index| index.note(Entry { id, notice }))?;
                }
                Err(error) => log::background_failure("retention", &error, &slug),
            }
        }
        match erased > SWEPT_AT_ONCE / 2 {
            true => self.storage.set_alarm(platform::now().plus_seconds(1)),
            false => Ok(()),
        }
    }

    async fn sweep_and_log(&self) {
        if let Err(error) = self.sweep().await {
            log::background_failure("retention", &error, "");
        }
    }
}

impl IndexObject {
    async fn answer(&self, request: worker::Request) -> Result<Value> {
        let indexer = self.inner.clone()?;
        let request = management::request_in(request.inner()).await;
        let request =
            request.ok_or_else(|| ApiError::fault("the index takes no such request"))??;
        // No alarm is set while there is no retention, so one that is new starts from here.
        if matches!(request, IndexRequest::Note(_) | IndexRequest::Check)
            && indexer.claim_sweep()?
        {
            let indexer = indexer.clone();
            self.state.wait_until(async move { indexer.sweep_and_log().await });
        }
        indexer.answer(request).await
    }
}

impl DurableObject for IndexObject {
    fn new(state: State, env: Env) -> Self {
        let (storage, reading_folder) = (SqliteStorage::new(&state), Mutex::new(()));
        let inner = Deployment::of(&env);
        let inner =
            inner.map(|deployment| Rc::new(Indexer { deployment, storage, reading_folder }));
        Self { state, inner }
    }

    async fn fetch(&self, request: worker::Request) -> worker::Result<worker::Response> {
        copying::respond(self.answer(request).await.map(|reply| reply.to_string().into()))
    }

    async fn alarm(&self) -> worker::Result<worker::Response> {
        let indexer = self.inner.clone().map_err(|error| error.to_string())?;
        indexer.claim_sweep().map_err(|error| error.to_string())?;
        indexer.sweep_and_log().await;
        worker::Response::empty()
    }
}
