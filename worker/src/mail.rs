//! The Durable Object that holds the mail ledger, and the routes by which a recipient stops mail.

use std::cell::RefCell;

use quorate_core::{
    api::{HttpRequest, HttpResponse, MediaType},
    error::{ApiError, Code, Result},
    mail::{Address, Failure, PAGE_PATH, STOP_PATH, ledger},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use worker::{DurableObject, Env, State, durable_object};

use crate::{
    copying,
    deployment::Deployment,
    gateway::Gateway,
    platform::{self, SqliteStorage, SystemEntropy, objects},
};

/// The host has one ledger, since its cap is for all rooms together.
pub const NAME: &str = "mail";
const RESUME_PATH: &str = "/mail/resume";
const STATUS_PATH: &str = "/mail/status";

#[derive(Serialize, Deserialize)]
enum Asked {
    Clear { to: Address, per_day: u32 },
    GiveBack,
    Preference { token: String, wish: Option<bool> },
}

/// The token is the bearer's or, since a mail program can send nothing else, in the query.
pub async fn serve(gateway: &Gateway<'_>) -> Result<HttpResponse> {
    let HttpRequest { method, path, query, .. } = *gateway.request;
    let is_token = |it: &&str| it.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b));
    let in_query = query.split('&').find_map(|it| it.strip_prefix("token=")).filter(is_token);
    let token = in_query.map(String::from).or(gateway.request.bearer()).unwrap_or_default();
    let wish = match (method, path) {
        ("POST", STOP_PATH) => Some(true),
        ("POST", RESUME_PATH) => Some(false),
        ("GET", STATUS_PATH) => None,
        // Scanners follow every link in a message, so a GET only leads to the page.
        ("GET", STOP_PATH) => {
            let page = format!("{PAGE_PATH}#token={}", in_query.unwrap_or_default());
            return Ok(HttpResponse::new(303, MediaType::Json, "").with_header("location", page));
        }
        _ => return Err(Code::NotFound.because("nothing is served at this path, by this method")),
    };
    let deployment = gateway.deployment;
    gateway.throttle("requests about mail", deployment.host.limits.mail_requests_per_hour).await?;
    match deployment.mail.ask::<Option<bool>>(NAME, &Asked::Preference { token, wish }).await? {
        Some(stopped) => {
            let body = json!({ "stopped": stopped }).to_string();
            Ok(HttpResponse::new(200, MediaType::Json, body))
        }
        None => Err(Code::NotFound
            .because("this link is not one that the host sent")
            .hint("copy the whole link from the end of the message")),
    }
}

impl Deployment {
    /// Counts a message against the day's cap, and gives the token by which to stop further ones.
    pub async fn clear_mail(&self, to: &Address) -> Result<Result<String, Failure>> {
        let per_day = self.host.mail.as_ref().map_or(0, |mailer| mailer.per_day);
        self.mail.ask(NAME, &Asked::Clear { to: to.clone(), per_day }).await
    }

    /// Never repeated, which could let one message too many through.
    pub async fn uncount_mail(&self) -> Result<()> {
        let message = serde_json::to_string(&Asked::GiveBack)?;
        self.mail.send(NAME, &message, objects::Retry::Never).await.map(drop)
    }
}

#[durable_object(alarm)]
pub struct MailObject {
    storage: RefCell<SqliteStorage>,
}

impl MailObject {
    fn answer(&self, asked: Asked) -> Result<Value> {
        let storage = &mut *self.storage.try_borrow_mut().map_err(ApiError::fault)?;
        Ok(match asked {
            Asked::Clear { to, per_day } => {
                json!(ledger::clear(storage, &to, per_day, platform::now(), &mut SystemEntropy)?)
            }
            Asked::GiveBack => ledger::give_back(storage).map(|()| Value::Null)?,
            Asked::Preference { token, wish } => json!(ledger::preference(storage, &token, wish)?),
        })
    }
}

impl DurableObject for MailObject {
    fn new(state: State, _: Env) -> Self {
        Self { storage: RefCell::new(SqliteStorage::new(&state)) }
    }

    async fn fetch(&self, request: worker::Request) -> worker::Result<worker::Response> {
        let storage = self.storage.borrow().clone();
        if let Some(response) = copying::intercept(&request, storage).await {
            return response;
        }
        objects::answer(request, async |asked| self.answer(asked)).await
    }

    /// Only a restore sets it off.
    async fn alarm(&self) -> worker::Result<worker::Response> {
        worker::Response::empty()
    }
}
