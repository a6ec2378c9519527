//! From any transport to a room: verifies a mandate, applies the per-client limits, and calls
//! the room's object.

use std::rc::Rc;

use quorate_core::{
    api::{Arguments, Call, Credentials, Dialect, Draft, Header, HttpRequest, Op, room_not_found},
    digest::Digest,
    error::{ApiError, Code, Result},
    identity::{Action, Grant},
    ids::{self, Entropy},
    mail::Sponsor,
    signin::{self, rooms::RoomsOf},
    site::Site,
};
use serde_json::Value;
use web_sys::Response;

use crate::{
    clients::client_of,
    deployment::Deployment,
    log,
    platform::{self, SystemEntropy, body::text_of, http::Outgoing, objects::Retry},
};

/// One request, with what a handler needs to answer it. Every call to a room goes through here,
/// so that no transport can skip a limit or a mandate's verification.
pub struct Gateway<'a> {
    pub deployment: &'a Rc<Deployment>,
    pub site: &'a Site,
    pub request: &'a HttpRequest<'a>,
    pub raw: &'a web_sys::Request,
    pub request_id: &'a str,
}

impl Gateway<'_> {
    /// The room's own response, worded for this transport.
    pub async fn forward(&self, draft: Draft, dialect: Dialect) -> Result<Outgoing> {
        self.deployment.forward(&Call { dialect, ..self.prepare(draft).await? }).await
    }

    /// The room's response, for the Worker to read.
    pub async fn fetch(&self, draft: Draft, dialect: Dialect) -> Result<Response> {
        self.deployment.send(&Call { dialect, ..self.prepare(draft).await? }).await
    }

    /// The JSON that REST would answer with, a refusal's envelope included, and its status.
    pub async fn call(&self, draft: Draft) -> Result<(u16, Value)> {
        let (op, slug) = (draft.op, draft.slug.clone());
        match self.fetch(draft, Dialect::Rest).await {
            Ok(response) => {
                Ok((response.status(), serde_json::from_str(&text_of(response.text()).await?)?))
            }
            Err(error) if error.code == Code::Internal => Err(error),
            Err(error) => {
                log::failure(&error, self.request_id, Some(op), &slug);
                let envelope = serde_json::to_value(error.envelope(self.request_id))?;
                Ok((error.code.http_status(), envelope))
            }
        }
    }

    /// The state that the room's page embeds, as anyone may see it.
    pub async fn fetch_embed(&self, slug: &str) -> Result<Response> {
        self.fetch(embed_of(slug), Dialect::Rest).await
    }

    /// Storage works if an object can be opened, and says that it holds no room.
    pub async fn probe_storage(&self) -> Result<()> {
        let draft = embed_of(&ids::slug(Digest::of("readiness")));
        let call = Call { request_id: log::UNLOGGED.into(), ..self.prepare(draft).await? };
        match self.deployment.rooms.send(&call.slug, &call.encode()?, Retry::Safe).await?.status() {
            404 => Ok(()),
            status => Err(ApiError::fault(format!("an empty object answered {status}"))),
        }
    }

    pub fn client(&self) -> String {
        client_of(self.raw, &self.deployment.host)
    }

    /// A local host limits only password guesses.
    pub async fn throttle(&self, acts: &str, per_hour: u32) -> Result<()> {
        if self.site.is_local {
            Ok(())
        } else {
            self.deployment.throttle(&self.client(), acts, per_hour).await
        }
    }

    async fn prepare(&self, mut draft: Draft) -> Result<Call> {
        let limits = &self.deployment.host.limits;
        if draft.op != Op::CreateRoom && !ids::is_slug(&draft.slug) {
            return Err(room_not_found());
        }
        let allowance = match draft.op {
            Op::CreateRoom => self.throttle("new rooms", limits.creations_per_hour).await,
            Op::Join => self.throttle("joins", limits.joins_per_hour).await,
            Op::RequestLink => {
                self.throttle("requests for a link", limits.mail_requests_per_hour).await
            }
            _ => Ok(()),
        };
        // A retry must get its token even past the limit.
        if draft.credentials.idempotency_key.is_none() {
            allowance.clone()?;
        }
        let host = &self.deployment.host;
        let lacks_key = draft.op == Op::CreateRoom && !self.has_creation_key(&draft.credentials);
        if lacks_key && host.creators.is_empty() {
            self.check_creation_key(&draft.credentials, "create rooms")?;
        }
        let mail_key = self.take_mail_key(&mut draft);
        // A client that sends its creation key on every call is otherwise anonymous.
        let keys = &self.deployment.host.creation_keys;
        draft.credentials.bearer.take_if(|it| !keys.is_empty() && keys.contains(&Digest::of(it)));
        let grant = self.grant_of(&mut draft.credentials).await?;
        if lacks_key && !host.creators.is_empty() {
            signin::check_creator(grant.as_ref(), host, self.site)?;
        }
        // A room that takes only tokens sets a person's grant aside, and would then not check it.
        if let Some(grant) = grant.as_ref().filter(|it| it.person.is_some())
            && draft.op == Op::CreateRoom
        {
            grant.check_any_room().and(grant.check_action(Action::Ask))?;
        }
        let mut call = draft.into_call(grant, self.site.clone())?;
        self.request_id.clone_into(&mut call.request_id);
        if call.op == Op::Join || call.password.is_some() {
            call.client = self.client();
        }
        if call.op == Op::CreateRoom {
            let person =
                call.credential.grant().and_then(Grant::account).cloned().map(Sponsor::Person);
            let allows =
                |it: &_| self.deployment.host.mail.as_ref().is_some_and(|by| by.allows(it));
            call.sponsor = mail_key.or(person.filter(allows));
            call.slug = self.slug_for(&call).await?;
        }
        if let Err(refusal) = allowance
            && !self.is_retry(call.clone()).await?
        {
            return Err(refusal);
        }
        if matches!(call.op, Op::CreateRoom | Op::Join)
            && let Some(rooms) =
                call.credential.grant().and_then(|it| RoomsOf::person(it, self.site))
        {
            Box::pin(rooms.note(&**self.deployment, &call.slug, platform::now())).await?;
        }
        Ok(call)
    }

    /// The grant that the credentials present. One that does not count on this host is taken out of them.
    pub async fn grant_of(&self, credentials: &mut Credentials) -> Result<Option<Grant>> {
        let grant = match (credentials.verified.take(), credentials.presented()) {
            (Some(verified), _) => *verified,
            (None, Some(presented)) => self.deployment.verify(presented, self.site).await?,
            (None, None) => return Ok(None),
        };
        // A room may set a person's grant aside, and would then not check it.
        if grant.person.is_some() {
            grant.check_validity(platform::now()).and(grant.check_revocation())?;
        }
        if signin::counts_on(&self.deployment.host, &grant) {
            return Ok(Some(grant));
        }
        credentials.mandate = None;
        credentials.bearer.take_if(|bearer| !bearer.starts_with(ids::TOKEN_PREFIX));
        Ok(None)
    }

    fn has_creation_key(&self, credentials: &Credentials) -> bool {
        let offered = [self.request.header(Header::CreationKey), credentials.bearer.clone()];
        let keys = &self.deployment.host.creation_keys;
        offered.into_iter().flatten().any(|key| keys.contains(&Digest::of(key)))
    }

    pub fn check_creation_key(&self, credentials: &Credentials, act: &str) -> Result<()> {
        if self.deployment.host.creation_keys.is_empty() || self.has_creation_key(credentials) {
            return Ok(());
        }
        Err(Code::AuthRequired
            .because(format!("on this host, only holders of a creation key can {act}"))
            .hint("ask its administrator for one, and send it as X-Creation-Key or as the bearer token"))
    }

    /// A mail key is sent as a creation key is, and is no seat's token either.
    fn take_mail_key(&self, draft: &mut Draft) -> Option<Sponsor> {
        let keys = &self.deployment.host.mail.as_ref()?.keys;
        let is_key = |it: &String| keys.contains(&Digest::of(it));
        let in_header = || self.request.header(Header::CreationKey).filter(is_key);
        let key = draft.credentials.bearer.take_if(|it| is_key(it));
        let key = key.or_else(|| (draft.op == Op::CreateRoom).then(in_header).flatten())?;
        Some(Sponsor::Key(Digest::of(key)))
    }

    async fn slug_for(&self, creation: &Call) -> Result<String> {
        let Some(key) = creation.idempotency else {
            return Ok(ids::slug(Digest(SystemEntropy.bytes()?)));
        };
        let [yesterday, today] = quorate_core::api::creation_slugs(key, platform::now());
        let earlier = Call { slug: yesterday.clone(), ..creation.clone() };
        if self.is_retry(earlier).await? {
            return Ok(yesterday);
        }
        // This fails if the room's file is lost, which a retry would otherwise start afresh.
        if self.deployment.rooms.has_files() {
            self.is_retry(Call { slug: today.clone(), ..creation.clone() }).await?;
        }
        Ok(today)
    }

    /// Whether the room has already answered under the call's idempotency key.
    async fn is_retry(&self, call: Call) -> Result<bool> {
        let probe = Call { recall_only: true, request_id: log::UNLOGGED.into(), ..call };
        match self.deployment.send(&probe).await.map(|response| response.status()) {
            Err(error) if error.code == Code::RoomNotFound => Ok(false),
            Ok(503) => Err(Code::Unavailable.because("the room of this key cannot be read")),
            status => Ok(status? != 404),
        }
    }
}

fn embed_of(slug: &str) -> Draft {
    let (arguments, credentials) = (Arguments::default(), Credentials::default());
    Draft { op: Op::Embed, slug: slug.to_owned(), target: None, arguments, credentials }
}
