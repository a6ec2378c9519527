//! The registry's routes, and the Durable Object that holds and rechecks its listings.

use std::{cell::RefCell, rc::Rc};

use futures_util::future::join_all;
use quorate_core::{
    api::{Credentials, HttpResponse},
    error::{ApiError, Code, Result},
    identity::MAX_DOCUMENT_BYTES,
    registry::{
        Directory, DirectoryReply, DirectoryRequest, HOSTS_PATH, Listing, PAGE_PATH, Profile,
        Results, Search, Submission,
    },
    settings::Host,
};
use worker::{DurableObject, Env, State, durable_object};

use crate::{
    copying,
    deployment::Deployment,
    gateway::Gateway,
    log, outbound, pages,
    platform::{self, SqliteStorage, objects},
};

const RETRY_SECONDS: u32 = 60;

pub async fn serve(gateway: &Gateway<'_>) -> Result<HttpResponse> {
    let Gateway { deployment, site, request, .. } = *gateway;
    match (request.method, request.path.trim_end_matches('/')) {
        ("POST", HOSTS_PATH) => submit(gateway).await,
        ("GET" | "HEAD", HOSTS_PATH) => {
            let search = Search::parse(request.query)?;
            let results = find(gateway, &search).await?;
            Ok(HttpResponse::json(200, results.to_json(&search, &deployment.host, site)))
        }
        ("GET" | "HEAD", PAGE_PATH) => {
            let search = Search::from_link(request.query)?;
            let results = find(gateway, &search).await?;
            pages::registry_page(&results.to_html(&search, &deployment.host.registry_keys)?)
        }
        (_, HOSTS_PATH | PAGE_PATH) => Err(Code::MethodNotAllowed
            .because(format!("search with GET, or submit a host with POST to {HOSTS_PATH}"))),
        _ => Err(Code::NotFound
            .because("nothing is served at this path")
            .hint(format!("see {PAGE_PATH}"))),
    }
}

async fn find(gateway: &Gateway<'_>, search: &Search) -> Result<Results> {
    match ask(gateway, DirectoryRequest::Search(search.clone())).await? {
        DirectoryReply::Found(results) => Ok(results),
        _ => Err(ApiError::fault("a search was taken for a submission")),
    }
}

/// The host is read here and not in the object, so that a slow one holds up nobody else.
async fn submit(gateway: &Gateway<'_>) -> Result<HttpResponse> {
    let Gateway { deployment, request, .. } = *gateway;
    let host = &deployment.host;
    gateway.throttle("registry submissions", host.limits.creations_per_hour).await?;
    let credentials = Credentials { bearer: request.bearer(), ..Credentials::default() };
    gateway.check_creation_key(&credentials, "list hosts")?;
    let submission = Submission::parse(request.body, host)?;
    let profile = read_profile(host, &submission.origin).await;
    let listing = submission.listing(profile, platform::now())?;
    let reply = ask(gateway, DirectoryRequest::Submit(listing.into())).await?;
    Ok(HttpResponse::json(200, submission.reply(reply, host)?))
}

async fn ask(gateway: &Gateway<'_>, request: DirectoryRequest) -> Result<DirectoryReply> {
    gateway.deployment.registry.ask("registry", &request).await
}

async fn read_profile(host: &Host, origin: &str) -> Result<Profile, String> {
    let url = Listing::document_url(origin);
    Profile::from_document(&outbound::get_document(host, &url, MAX_DOCUMENT_BYTES).await?.body)
}

#[durable_object(alarm)]
pub struct RegistryObject {
    deployment: Result<Rc<Deployment>>,
    storage: RefCell<SqliteStorage>,
    directory: RefCell<Option<Directory>>,
}

impl RegistryObject {
    /// Runs `work` on the directory. After an error it may differ from storage, and is not kept.
    fn step<T>(
        &self,
        work: impl FnOnce(&mut Directory, &mut SqliteStorage, &Host) -> Result<T>,
    ) -> Result<T> {
        let deployment = self.deployment.clone()?;
        let mut storage = self.storage.try_borrow_mut().map_err(ApiError::fault)?;
        let mut directory =
            self.directory.take().map_or_else(|| Directory::load(&mut *storage), Ok)?;
        let result = work(&mut directory, &mut storage, &deployment.host)?;
        self.directory.replace(Some(directory));
        Ok(result)
    }

    async fn recheck(&self) -> Result<()> {
        let host = &self.deployment.clone()?.host;
        // A registry that is switched off contacts nobody, but keeps an alarm for when it is on again.
        if !host.registry {
            return self.set_alarm_in(host.registry_recheck_seconds);
        }
        let due = self.step(|directory, _, _| Ok(directory.due(host, platform::now())))?;
        let profiles = join_all(due.iter().map(|origin| read_profile(host, origin))).await;
        let checks = due.into_iter().zip(profiles.into_iter().map(Result::ok)).collect();
        self.step(|directory, storage, host| {
            directory.record_checks(checks, storage, host, platform::now())
        })
    }

    fn set_alarm_in(&self, seconds: u32) -> Result<()> {
        let storage = self.storage.try_borrow().map_err(ApiError::fault)?;
        storage.set_alarm(platform::now().plus_seconds(seconds))
    }
}

impl DurableObject for RegistryObject {
    fn new(state: State, env: Env) -> Self {
        let storage = RefCell::new(SqliteStorage::new(&state));
        Self { deployment: Deployment::of(&env), storage, directory: RefCell::default() }
    }

    async fn fetch(&self, request: worker::Request) -> worker::Result<worker::Response> {
        let storage = self.storage.borrow().clone();
        if let Some(response) = copying::intercept(&request, storage).await {
            self.directory.take();
            return response;
        }
        objects::answer(request, async |request| {
            self.step(|directory, storage, host| {
                directory.handle(request, storage, host, platform::now())
            })
        })
        .await
    }

    /// The platform's own retries give up within minutes, which would end the rechecks for good.
    async fn alarm(&self) -> worker::Result<worker::Response> {
        if let Err(error) = self.recheck().await {
            log::background_failure("registry", &error, "");
            self.set_alarm_in(RETRY_SECONDS).map_err(|error| error.to_string())?;
        }
        worker::Response::empty()
    }
}
