//! The settings and bindings that the Worker runs with, read once.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use js_sys::{Array, JSON, Object};
use quorate_core::{
    error::Result,
    identity::Authenticator,
    receipt::jose::Jwk,
    settings::{Host, SETTING_PREFIX},
    site::Site,
    time::Instant,
};
use wasm_bindgen::{JsCast, JsValue};
use worker::Env;

use crate::platform::{descriptors, objects::Namespace, use_native_crypto};

/// One for each isolate, shared by the Worker's requests and by its objects. So it may hold no
/// promise or stream, which belong to the request that made them.
pub struct Deployment {
    pub env: Env,
    pub host: Host,
    pub rooms: Namespace,
    pub clients: Namespace,
    pub audit_log: Namespace,
    pub registry: Namespace,
    pub mail: Namespace,
    pub sign_in: Namespace,
    pub index: Namespace,
    /// The public keys that came with a backup, and until when they are not asked for again.
    pub adopted_keys: RefCell<Option<(Instant, Vec<Jwk>)>>,
    pub authenticator: RefCell<Authenticator>,
    /// The issuers whose documents are being fetched, and until when.
    pub fetching: RefCell<BTreeMap<String, Instant>>,
    /// The last one asked for, by the requested origin. Nearly every request repeats it.
    last_site: RefCell<Option<(String, Site)>>,
}

thread_local! {
    /// By the identity of `env`: when only a secret changes, the platform may keep the isolate.
    static CURRENT: RefCell<Option<Rc<Deployment>>> = const { RefCell::new(None) };
}

impl Deployment {
    pub fn of(env: &Env) -> Result<Rc<Self>> {
        let known = CURRENT.with_borrow(|current| current.clone().filter(|it| *it.env == **env));
        if let Some(deployment) = known {
            return Ok(deployment);
        }
        let deployment = Rc::new(Self {
            env: env.clone(),
            host: Host::from_settings(settings(env))?,
            rooms: Namespace::bound_to("ROOMS", "RoomObject", env)?,
            clients: Namespace::bound_to("CLIENTS", "ClientObject", env)?,
            audit_log: Namespace::bound_to("AUDIT_LOG", "AuditLogObject", env)?,
            registry: Namespace::bound_to("REGISTRY", "RegistryObject", env)?,
            mail: Namespace::bound_to("MAIL", "MailObject", env)?,
            sign_in: Namespace::bound_to("SIGN_IN", "SignInObject", env)?,
            index: Namespace::bound_to("INDEX", "IndexObject", env)?,
            adopted_keys: RefCell::default(),
            authenticator: RefCell::default(),
            fetching: RefCell::default(),
            last_site: RefCell::default(),
        });
        descriptors::set_budget(deployment.host.descriptors);
        use_native_crypto();
        CURRENT.set(Some(deployment.clone()));
        Ok(deployment)
    }

    pub fn site(&self, requested: &str) -> Result<Site> {
        let mut last = self.last_site.borrow_mut();
        Ok(match &*last {
            Some((origin, site)) if origin == requested => site.clone(),
            _ => last.insert((requested.to_owned(), self.host.site(requested)?)).1.clone(),
        })
    }
}

/// wrangler passes a number, boolean or table in `[vars]` as such, and the rest as text.
fn settings(env: &Env) -> BTreeMap<String, String> {
    let setting = |entry: JsValue| {
        let entry: Array = entry.unchecked_into();
        let name = entry.get(0).as_string()?.strip_prefix(SETTING_PREFIX)?.to_owned();
        let value = entry.get(1);
        Some((name, value.as_string().or_else(|| JSON::stringify(&value).ok()?.as_string())?))
    };
    Object::entries(env.unchecked_ref::<Object>()).iter().filter_map(setting).collect()
}
