//! The authorization server on a virtual clock: what expires, and when.
#![cfg(test)]

mod support;

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    pin::pin,
    task::{Context, Poll, Waker},
};

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use quorate_core::{
    api::{Header, HttpRequest, HttpResponse},
    digest::Digest,
    error::Result,
    identity::{Authenticator, Fetched, Grant, Lookup, People, Presented, oauth::OAuthError},
    ids::Entropy,
    settings::Host,
    signin::{
        self, Fetch, Platform, Records, Visit,
        shard::{self, Command},
    },
    store::MemoryStorage,
    time::{DAY_SECONDS, Instant},
};
use serde_json::{Value, json};
use support::{Dice, ORIGIN, START, host, site, text};

const VERIFIER: &str = "a-verifier-of-at-least-forty-three-characters";

fn now_or_never<T>(future: impl Future<Output = T>) -> T {
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(value) => value,
        Poll::Pending => panic!("nothing here waits"),
    }
}

/// The platform, and one browser.
struct World {
    now: Cell<Instant>,
    draws: Cell<u64>,
    shards: RefCell<BTreeMap<String, MemoryStorage>>,
    cookie: RefCell<String>,
    /// Whether each command arrives twice, as after a reply that was lost.
    repeats: bool,
}

impl Records for World {
    async fn run(&self, command: Command) -> Result<Option<shard::Value>> {
        let (mut shards, sent) = (self.shards.borrow_mut(), serde_json::to_string(&command)?);
        assert!(signin::shard_names().any(|name| name == command.shard()));
        let storage = shards.entry(command.shard()).or_default();
        if self.repeats {
            command.run(storage, self.now.get())?;
        }
        serde_json::from_str::<Command>(&sent)?.run(storage, self.now.get())
    }
}

impl Platform for World {
    fn now(&self) -> Instant {
        self.now.get()
    }

    fn entropy(&self) -> impl Entropy {
        Dice(Digest::of(self.draws.replace(self.draws.get() + 1).to_string()).leading_u64())
    }

    async fn fetch(&self, _: Fetch<'_>) -> Result<Fetched, String> {
        Err("there is no network".into())
    }

    async fn throttle(&self, _: &str, _: u32) -> Result<()> {
        Ok(())
    }

    async fn verify(&self, mandate: &str) -> Result<Grant> {
        self.grant(Presented::Mandate(mandate))
    }

    async fn is_signed(&self, _: &Value, _: &Value, _: &str, _: &[u8]) -> bool {
        false
    }

    fn log(&self, _: &OAuthError) {}
}

impl World {
    fn new() -> Self {
        let (draws, shards, cookie) = Default::default();
        Self { now: Cell::new(START), draws, shards, cookie, repeats: false }
    }

    /// Lets time pass, with every alarm that falls due.
    fn wait(&self, seconds: u32) {
        self.now.set(self.now.get().plus_seconds(seconds));
        for storage in self.shards.borrow_mut().values_mut() {
            while let Some(at) = storage.alarm.filter(|at| *at <= self.now.get()) {
                shard::sweep(storage, at).unwrap();
            }
        }
    }

    /// Each shard also has a row for its format, and one for its next sweep.
    fn stored_records(&self) -> usize {
        self.shards.borrow().values().map(|it| it.rows.len().saturating_sub(2)).sum()
    }

    fn send(&self, method: &str, target: &str, body: &str) -> HttpResponse {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let headers = &|name| (name == Header::Origin).then(|| ORIGIN.to_owned());
        let request = &HttpRequest { method, path, query, body, headers };
        let cookies = &self.cookie.borrow().clone();
        let visit = Visit { platform: self, host: host(), site: &site(), request, cookies };
        let response = now_or_never(signin::serve(&visit));
        if let Some(cookie) = header(&response, "set-cookie") {
            self.cookie.replace(cookie.split(';').next().unwrap().to_owned());
        }
        response
    }

    fn post(&self, path: &str, body: &str) -> Value {
        serde_json::from_str(&self.send("POST", path, body).body).unwrap()
    }

    fn register(&self) -> String {
        let metadata = json!({ "redirect_uris": ["https://agent.example/back"] }).to_string();
        text(&self.post("/oauth/register", &metadata)["client_id"]).to_owned()
    }

    fn guest(&self) -> Option<String> {
        self.post("/account/token", "")["id"].as_str().map(Into::into)
    }

    fn approve_at(&self, target: &str) -> HttpResponse {
        let guest = self.guest().unwrap_or_default();
        self.send("POST", target, &format!("answer=approve&action=choose&as={guest}"))
    }

    /// The code, unless the approval was refused.
    fn approve(&self, client: &str) -> Option<String> {
        let challenge = URL_SAFE_NO_PAD.encode(Digest::of(VERIFIER));
        let response = self.approve_at(&format!(
            "/oauth/authorize?response_type=code&client_id={client}&code_challenge={challenge}&code_challenge_method=S256"
        ));
        Some(header(&response, "location")?.split(['=', '&']).nth(1)?.to_owned())
    }

    fn redeem(&self, client: &str, code: &str) -> Value {
        let form = format!(
            "grant_type=authorization_code&client_id={client}&code={code}&code_verifier={VERIFIER}"
        );
        self.post("/oauth/token", &form)
    }

    fn connect(&self) -> (String, Value) {
        let client = self.register();
        let tokens = self.redeem(&client, &self.approve(&client).unwrap());
        (client, tokens)
    }

    fn refresh(&self, client: &str, token: &str) -> Value {
        let form = format!("grant_type=refresh_token&client_id={client}&refresh_token={token}");
        self.post("/oauth/token", &form)
    }

    fn grant(&self, presented: Presented) -> Result<Grant> {
        let policy = host().issuer_policy();
        match Authenticator::default().verify(presented, policy, &site(), self.now.get())? {
            Lookup::Person(grant) => now_or_never(signin::look_up(self, grant, host(), &site())),
            _ => panic!("a person's grant must be looked up, and never fetched"),
        }
    }

    fn is_revoked(&self, tokens: &Value) -> bool {
        self.grant(Presented::AccessToken(text(&tokens["access_token"]))).unwrap().revoked
    }
}

fn header<'a>(response: &'a HttpResponse, name: &str) -> Option<&'a str> {
    response.headers.iter().find(|(key, _)| *key == name).map(|(_, value)| value.as_str())
}

fn refresh_token(tokens: &Value) -> &str {
    text(&tokens["refresh_token"])
}

#[test]
fn a_code_expires_with_the_guest_who_never_used_it() {
    let world = World::new();
    let client = world.register();
    let code = world.approve(&client).unwrap();
    assert!(world.guest().is_some());
    world.wait(120);
    assert_eq!(world.redeem(&client, &code)["error"], "invalid_grant");
    assert_eq!(world.guest(), None);
}

#[test]
fn a_device_code_lasts_ten_minutes() {
    let world = World::new();
    let started = world.post("/oauth/device_authorization", "client_id=grp-cli");
    let (code, page) = (text(&started["device_code"]), text(&started["verification_uri_complete"]));
    let form =
        format!("grant_type=urn:ietf:params:oauth:grant-type:device_code&device_code={code}");
    world.wait(599);
    assert_eq!(world.post("/oauth/token", &form)["error"], "authorization_pending");
    world.wait(1);
    assert_eq!(world.post("/oauth/token", &form)["error"], "expired_token");
    assert_eq!(world.approve_at(page.strip_prefix(ORIGIN).unwrap()).status, 404);
}

#[test]
fn whatever_is_unused_is_deleted_and_what_is_used_stays() {
    let world = World::new();
    let (used, _) = world.connect();
    let (guest, unused) = (world.guest(), world.register());
    world.post("/oauth/device_authorization", "client_id=grp-cli");
    assert_eq!(world.stored_records(), 4);
    world.wait(8 * DAY_SECONDS);
    assert_eq!((world.stored_records(), world.approve(&unused)), (2, None));

    for _ in 0..2 {
        world.wait(300 * DAY_SECONDS);
        refresh_token(&world.redeem(&used, &world.approve(&used).unwrap()));
        assert_eq!(world.guest(), guest);
    }
    world.wait(366 * DAY_SECONDS);
    assert_eq!((world.stored_records(), world.guest()), (0, None));
}

#[test]
fn a_sweep_goes_on_past_one_alarms_share() {
    let world = World::new();
    (0..36_000).for_each(|_| drop(world.register()));
    assert!(world.shards.borrow().values().all(|shard| shard.rows.len() > 2_010));
    world.wait(7 * DAY_SECONDS + 60);
    assert_eq!(world.stored_records(), 0);
}

#[test]
fn writes_that_come_before_a_late_alarm_do_not_put_the_sweep_off() {
    let world = World::new();
    let start_logins = || {
        (0..200).for_each(|_| drop(world.post("/oauth/device_authorization", "client_id=grp-cli")));
    };
    start_logins();
    world.now.set(START.plus_seconds(DAY_SECONDS + 5));
    start_logins();
    world.wait(1);
    assert_eq!(world.stored_records(), 200);
}

#[test]
fn an_approval_ends_after_ninety_days_however_often_it_is_refreshed() {
    let world = World::new();
    let (client, tokens) = world.connect();
    world.wait(90 * DAY_SECONDS - 10);
    let last = world.refresh(&client, refresh_token(&tokens));
    assert_eq!(last["expires_in"], 10);
    world.wait(10);
    assert_eq!(world.refresh(&client, refresh_token(&last))["error"], "invalid_grant");
}

#[test]
fn a_spent_refresh_token_changes_nothing_for_ten_seconds_and_then_means_theft() {
    let world = World::new();
    let (client, first) = world.connect();
    let second = world.refresh(&client, refresh_token(&first));
    world.wait(9);
    let before = world.shards.borrow().clone();
    let made_up = format!("{}.guess.guess", world.guest().unwrap());
    for token in [refresh_token(&first), &made_up] {
        assert_eq!(world.refresh(&client, token)["error"], "invalid_grant");
    }
    assert_eq!(*world.shards.borrow(), before);
    assert!(!world.is_revoked(&second));

    world.wait(1);
    assert_eq!(world.refresh(&client, refresh_token(&first))["error"], "invalid_grant");
    assert!(world.is_revoked(&second));
    assert_eq!(world.refresh(&client, refresh_token(&second))["error"], "invalid_grant");
}

#[test]
fn a_command_that_arrives_twice_is_not_taken_for_a_reuse() {
    let world = World { repeats: true, ..World::new() };
    let (client, tokens) = world.connect();
    assert!(!world.is_revoked(&world.refresh(&client, refresh_token(&tokens))));
}

#[test]
fn no_secret_is_stored_and_a_lost_record_gives_no_authority() {
    let world = World::new();
    let (_, tokens) = world.connect();
    let rows: Vec<u8> =
        world.shards.borrow().values().flat_map(|it| it.rows.values().flatten()).copied().collect();
    let (stored, cookie) = (String::from_utf8(rows).unwrap(), world.cookie.take());
    assert!(stored.contains("agent.example"));
    for secret in [refresh_token(&tokens), &cookie].iter().flat_map(|it| it.split('.').skip(1)) {
        assert!(!stored.contains(secret));
    }
    world.shards.take();
    assert!(world.is_revoked(&tokens));
}

#[test]
fn a_person_has_at_most_a_hundred_agents() {
    let world = World::new();
    let (client, first) = world.connect();
    assert_eq!(std::iter::from_fn(|| world.approve(&client)).take(200).count(), 99);
    assert!(!world.is_revoked(&first));
}

#[test]
fn a_list_of_people_holds_only_addresses_and_domains() {
    assert!(People::parse("@example.org, Ana@example.com").is_ok());
    for list in ["example.org,", "Ana <ana@example.org>", "a@b@c", "example.org example.com"] {
        assert!(People::parse(list).is_err(), "{list}");
    }
}

#[test]
fn a_provider_that_is_half_set_up_is_a_bad_setting() {
    // The example key of RFC 8037.
    let key = json!({
        "d": "nWGxne_9WmC6hEr0kuwsxERJxWl7MmkZcDusAxyuf2A",
        "x": "11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo",
    });
    for (name, value, blamed) in [
        ("OIDC_ISSUER", "https://id.example", "QUORATE_OIDC_CLIENT_ID: it is not set"),
        ("OIDC_ISSUER", "http://id.example", "QUORATE_OIDC_ISSUER: it is not a public HTTPS"),
        ("OIDC_CLIENT_SECRET", "secret", "QUORATE_OIDC_ISSUER: it is not set"),
        ("CREATORS", "example.org", "QUORATE_CREATORS: nobody can sign in"),
    ] {
        let settings = [("SIGNING_KEY".into(), key.to_string()), (name.into(), value.into())];
        let refusal = Host::from_settings(settings.into()).err().unwrap();
        assert!(refusal.message.contains(blamed), "{refusal}");
    }
}
