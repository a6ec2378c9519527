//! Reaching objects for the administrator. Unlike a member, they are told what broke, and can name
//! an object by its id, which is all that a damaged one has.

use quorate_core::{
    api::HttpResponse,
    error::{ApiError, Code, Result},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use wasm_bindgen::prelude::*;
use web_sys::{Request, RequestInit, Response};
use worker::worker_sys::Fetcher;

use super::{body::text_of, descriptors, exception::describe, http, objects::Namespace};

const URL: &str = "http://object/manage";
/// Starts the body, by which a room can tell it from a call without reading the request's URL.
pub const PREFIX: &str = "manage ";
pub const DELETED_SUFFIX: &str = ".deleted";

#[derive(Clone, Copy)]
pub enum Address<'a> {
    Name(&'a str),
    Id(&'a str),
}

/// A refusal, on its way out of an object.
#[derive(Serialize, Deserialize)]
struct Refused {
    code: Code,
    message: String,
    hint: Option<String>,
    retry_after: Option<u64>,
}

impl Namespace {
    pub fn class(&self) -> &'static str {
        self.class
    }

    pub fn id_of(&self, address: Address) -> Result<String> {
        match address {
            Address::Id(id) => Ok(id.to_owned()),
            Address::Name(name) => self.id_named(name),
        }
    }

    pub async fn is_absent_for_administrator(&self, address: Address<'_>) -> Result<bool> {
        self.lacks_file(&self.id_of(address)?).await.map_err(disclosed)
    }

    /// Sends a request once, if workerd has files to spare, and returns a successful response.
    pub async fn manage(&self, address: Address<'_>, request: &impl Serialize) -> Result<Response> {
        let (Address::Name(name) | Address::Id(name)) = address;
        descriptors::open_spare_object(name)?;
        self.send_to_manage(address, request).await
    }

    /// For an object whose files are reserved.
    pub async fn send_to_manage(
        &self,
        address: Address<'_>,
        request: &impl Serialize,
    ) -> Result<Response> {
        let init = RequestInit::new();
        init.set_method("POST");
        init.set_body(&[PREFIX, &serde_json::to_string(request)?].concat().into());
        let sent = async {
            let stub = match address {
                Address::Name(name) => self.binding.get_by_name(name)?,
                Address::Id(id) => self.binding.get(&self.binding.id_from_string(id)?)?,
            };
            stub.unchecked_ref::<Fetcher>().fetch_with_str_and_init(URL, &init)?.await
        };
        let response: Response = sent.await.map_err(silent)?.unchecked_into();
        if response.ok() {
            return Ok(response);
        }
        let Refused { code, message, hint, retry_after } = json_of(&response).await?;
        let refusal = hint.into_iter().fold(code.because(message), ApiError::hint);
        Err(retry_after.into_iter().fold(refusal, ApiError::retry_after))
    }

    /// The names of this class's files. `None` on Cloudflare, which has none to show.
    pub async fn files(&self) -> Result<Option<Vec<String>>> {
        #[derive(Deserialize)]
        struct Listed {
            name: String,
        }
        let Some(response) = self.ask_folder("GET", "").await? else { return Ok(None) };
        let listed: Vec<Listed> =
            if response.ok() { json_of(&response).await? } else { Vec::new() };
        Ok(Some(listed.into_iter().map(|it| it.name).collect()))
    }

    /// `quorate-host delete-room --data` cannot tell the index, and so leaves a mark.
    pub async fn is_marked_deleted(&self, id: &str) -> Result<bool> {
        let mark = self.ask_folder("HEAD", &[id, DELETED_SUFFIX].concat()).await?;
        Ok(mark.is_some_and(|response| response.ok()))
    }

    pub async fn unmark_deleted(&self, id: &str) -> Result<()> {
        self.ask_folder("DELETE", &[id, DELETED_SUFFIX].concat()).await.map(drop)
    }

    /// Removes a database that workerd cannot open. False on Cloudflare.
    pub async fn remove_files(&self, id: &str) -> Result<bool> {
        for suffix in ["-wal", "-shm", ""] {
            match self.ask_folder("DELETE", &format!("{id}.sqlite{suffix}")).await? {
                None => return Ok(false),
                Some(response) if response.ok() || response.status() == 404 => {}
                Some(_) => return Err(ApiError::fault(format!("{id} could not be removed"))),
            }
        }
        Ok(true)
    }
}

fn silent(exception: JsValue) -> ApiError {
    let why = format!("the object did not answer, and may be damaged: {}", describe(&exception));
    Code::Unavailable.because(why).retry_after(1)
}

pub async fn json_of<T: DeserializeOwned>(response: &Response) -> Result<T> {
    Ok(serde_json::from_str(&text_of(response.text()).await?)?)
}

/// The request that [`Namespace::manage`] sent, if that is what this is.
pub async fn request_in<T: DeserializeOwned>(request: &Request) -> Option<Result<T>> {
    let read = async { parse(&text_of(request.text()).await?) };
    if request.url() == URL { Some(read.await) } else { None }
}

pub fn parse<T: DeserializeOwned>(message: &str) -> Result<T> {
    Ok(serde_json::from_str(message.strip_prefix(PREFIX).unwrap_or_default())?)
}

/// The object's answer to [`Namespace::manage`].
pub fn respond(body: Result<JsValue>) -> Result<Response, JsValue> {
    let (status, body) = match body.map_err(disclosed) {
        Ok(body) => (200, body),
        Err(error) => {
            let (message, hint) = (error.message.clone(), error.hint.clone());
            let refused =
                Refused { code: error.code, message, hint, retry_after: error.retry_after };
            (500, serde_json::to_string(&refused).unwrap_or_default().into())
        }
    };
    http::respond_with(&body, &HttpResponse::json(status, ""), "")
}

/// A fault inside an object, as its administrator is told of it.
pub fn disclosed(error: ApiError) -> ApiError {
    match &error.cause {
        Some(cause) => Code::Damaged.because(format!("its stored data cannot be used: {cause}")),
        None => error,
    }
}
