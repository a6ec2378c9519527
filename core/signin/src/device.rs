//! The device flow (RFC 8628), which `grp login` uses. A device needs no registration, since nothing
//! is sent to it: it polls with a secret that only it has.

use quorate_api::HttpResponse;
use quorate_base::{digest::Digest, error::Result, grp_cli, ids::Entropy, time::Instant};
use quorate_identity::{
    Action,
    oauth::{OAuthError, check_resources},
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    clients::{Client, MAX_URL_BYTES, display_name},
    consent::Wish,
    form::{Form, bad_grant, bad_request},
    pages::{self, ConsentPage, MessagePage, UserCodePage},
    paths::{ACCOUNT_PATH, DEVICE_PATH},
    person::{Agent, Proof},
    platform::{OAuthResult, Platform, Visit},
    records::Kept,
};

const REQUEST_SECONDS: u32 = 600;
const POLL_SECONDS: u32 = 5;
/// Consonants, which spell no word and look like no digit.
const LETTERS: &[u8; 20] = b"BCDFGHJKLMNPQRSTVWXZ";
/// In each of a user code's two groups. Together they hold 43 bits.
const GROUP_LETTERS: usize = 5;

/// Kept under its user code.
#[derive(Clone, Serialize, Deserialize)]
struct DeviceRequest {
    secret: Digest,
    agent: Agent,
    actions: Vec<Action>,
    expires_at: Instant,
    status: Status,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Waiting,
    Denied,
    ApprovedBy(String),
}

impl Kept for DeviceRequest {
    const KIND: &str = "device";

    fn expires_at(&self) -> Option<Instant> {
        Some(self.expires_at)
    }
}

fn new_user_code(mut entropy: impl Entropy) -> Result<String> {
    let (random, base) = (Digest(entropy.bytes()?).leading_u64(), LETTERS.len() as u64);
    let letter = |place| LETTERS.get((random / base.pow(place) % base) as usize).copied();
    let letters = (0..2 * GROUP_LETTERS as u32).filter_map(letter);
    Ok(user_code(&letters.map(char::from).collect::<String>()))
}

/// The code as it is shown, however it was typed.
fn user_code(typed: &str) -> String {
    let mut letters =
        typed.chars().filter(char::is_ascii_alphabetic).map(|it| it.to_ascii_uppercase());
    let first: String = letters.by_ref().take(GROUP_LETTERS).collect();
    format!("{first}-{}", letters.collect::<String>())
}

impl<P: Platform> Visit<'_, P> {
    pub(crate) async fn start_device(&self) -> OAuthResult {
        self.throttle("device logins").await?;
        let form = Form::parse(self.request.body)?;
        check_resources(form.all("resource"), self.site)?;
        let client_id = form.require("client_id")?;
        if client_id.len() > MAX_URL_BYTES {
            return Err(bad_request(format!("client_id is longer than {MAX_URL_BYTES} bytes")));
        }
        let registered = Client::get(self.platform, client_id).await?.map(|client| client.name);
        let name = registered.unwrap_or(display_name(form.get("agent_slug").or(Some(client_id))));
        let (code, secret) = (new_user_code(self.platform.entropy())?, self.secret()?);
        let request = DeviceRequest {
            secret: Digest::of(&secret),
            agent: Agent { client_id: client_id.into(), name, destination: None },
            actions: form.actions(),
            expires_at: self.now().plus_seconds(REQUEST_SECONDS),
            status: Status::Waiting,
        };
        DeviceRequest::update(self.platform, &code, |held| match held.replace(request.clone()) {
            None => Ok(()),
            Some(_) => {
                Err(OAuthError::new("temporarily_unavailable", "try again").with_status(503))
            }
        })
        .await?;
        let started = json!({
            "device_code": format!("{code}.{secret}"),
            "user_code": code,
            "verification_uri": self.site.url(DEVICE_PATH),
            "verification_uri_complete": self.site.url(&format!("{DEVICE_PATH}?user_code={code}")),
            "expires_in": REQUEST_SECONDS,
            "interval": POLL_SECONDS,
        });
        Ok(HttpResponse::json(200, started))
    }

    /// Asks for a user code, shows the request that it names, or takes the answer to that.
    pub(crate) async fn device_page(&self) -> OAuthResult {
        let ask = |was_wrong| UserCodePage { frame: self.frame(None), was_wrong };
        let Some(code) = Form::parse(self.request.query)?.get("user_code").map(user_code) else {
            return pages::render(200, &ask(false));
        };
        self.throttle("tries of a device's code").await?;
        let request = DeviceRequest::get(self.platform, &code).await?;
        let Some(request) = request.filter(|it| it.status == Status::Waiting) else {
            return pages::render(404, &ask(true));
        };
        if self.request.method == "POST" {
            return self.answer_device(&code, &request).await;
        }
        let visitor = self.visitor().await?;
        let page = ConsentPage {
            frame: self.frame(visitor.as_ref()),
            agent: &request.agent,
            actions: &request.actions,
            publisher: None,
            returns_to_own_machine: false,
            user_code: Some(&code),
        };
        pages::render(200, &page)
    }

    /// If two people answer at once, the loser's approval is one that nothing can redeem.
    async fn answer_device(&self, code: &str, request: &DeviceRequest) -> OAuthResult {
        let DeviceRequest { secret, agent, actions, expires_at, .. } = request;
        let wish =
            Wish { agent, actions, proof: Proof::DeviceCode(*secret), expires_at: *expires_at };
        let approved = self.take_answer(wish).await?;
        let status =
            approved.as_ref().map_or(Status::Denied, |it| Status::ApprovedBy(it.person_id.clone()));
        DeviceRequest::update(self.platform, code, |held| match held {
            Some(held) if held.status == Status::Waiting && held.secret == *secret => {
                held.status = status.clone();
                Ok(())
            }
            _ => Err(bad_request("this code has just expired, or been answered")),
        })
        .await?;
        let (title, text) = match approved {
            Some(_) => ("Approved", "you can go back to the program, which will go on by itself"),
            None => ("Denied", "the program has been given nothing"),
        };
        let link = Some(("See your agents".to_owned(), ACCOUNT_PATH.to_owned()));
        let page = MessagePage { frame: self.frame(None), title, text, is_error: false, link };
        Ok(approved
            .iter()
            .fold(pages::render(200, &page)?, |page, it| self.after_approval(page, it)))
    }

    /// The person who approved a device code, and the hash by which their approval knows it.
    pub(crate) async fn poll_device(&self, form: &Form) -> OAuthResult<(String, Digest)> {
        let (code, secret) = form.require("device_code")?.split_once('.').unwrap_or_default();
        let (request, secret) =
            (DeviceRequest::get(self.platform, code).await?, Digest::of(secret));
        let Some(request) = request.filter(|request| request.secret == secret) else {
            return Err(OAuthError::new("expired_token", "this code is unknown or has expired"));
        };
        if !grp_cli::may_be_client(form.get("client_id"), &request.agent.client_id) {
            return Err(bad_grant("this code was given to another client"));
        }
        match request.status {
            Status::Waiting => Err(OAuthError::new("authorization_pending", "nobody has answered")),
            Status::Denied => Err(OAuthError::new("access_denied", "the request was denied")),
            Status::ApprovedBy(person_id) => Ok((person_id, secret)),
        }
    }
}
