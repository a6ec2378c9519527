//! Cookies, and who a browser is. No other part of the host reads a cookie, so the API still has no
//! ambient credential.

use cookie::{Cookie, SameSite, time::Duration};
use quorate_api::{Header, HttpResponse};
use quorate_base::{digest::Digest, error::Result, time::DAY_SECONDS};
use quorate_identity::{Person, oauth::OAuthError};

use crate::{
    person::{IDLE_SECONDS, PersonRecord, Session},
    platform::{OAuthResult, Platform, Visit},
    records::Kept,
};

/// The cookies. A guest's has its own, so that signing in and out again does not lose it.
#[derive(Clone, Copy, PartialEq)]
pub enum Jar {
    Guest,
    SignedIn,
    /// Ties a visit to the provider to the browser that set out on it.
    SigningIn,
}

impl Jar {
    pub fn seconds(self) -> u32 {
        match self {
            Self::Guest => IDLE_SECONDS,
            Self::SignedIn => 30 * DAY_SECONDS,
            Self::SigningIn => 1_800,
        }
    }
}

/// The person whose cookie a browser has.
pub struct Visitor {
    pub id: String,
    pub person: Person,
    pub record: PersonRecord,
    pub session: Session,
}

impl<P: Platform> Visit<'_, P> {
    fn is_secure(&self) -> bool {
        self.site.origin.starts_with("https://")
    }

    /// The prefix keeps a sibling domain from planting one. Cookies ignore ports, so the name tells
    /// two hosts on one machine apart.
    fn cookie_name(&self, jar: Jar) -> String {
        let prefix = if self.is_secure() { "__Host-" } else { "" };
        let port = self.site.origin.rsplit(':').next().filter(|it| it.parse::<u16>().is_ok());
        let kind = match jar {
            Jar::Guest => "guest",
            Jar::SignedIn => "session",
            Jar::SigningIn => "sign-in",
        };
        format!("{prefix}quorate{}-{kind}", port.unwrap_or_default())
    }

    pub(crate) fn cookie(&self, jar: Jar) -> Option<String> {
        let name = self.cookie_name(jar);
        let found = Cookie::split_parse(self.cookies).flatten().find(|it| it.name() == name);
        found.map(|cookie| cookie.value().to_owned())
    }

    /// `None` removes it.
    pub(crate) fn with_cookie(
        &self,
        response: HttpResponse,
        jar: Jar,
        value: Option<&str>,
    ) -> HttpResponse {
        let cookie = Cookie::build((self.cookie_name(jar), value.unwrap_or_default()))
            .path("/")
            .http_only(true)
            .secure(self.is_secure())
            .same_site(SameSite::Lax)
            .max_age(Duration::seconds(value.map_or(0, |_| jar.seconds().into())));
        response.with_header("set-cookie", cookie.to_string())
    }

    /// Browsers name the origin of every POST, and a page cannot forge it.
    pub(crate) fn check_same_origin(&self) -> OAuthResult<()> {
        if self.request.header(Header::Origin).as_ref() == Some(&self.site.origin) {
            return Ok(());
        }
        let why =
            format!("this was not sent from a page of {}, so nothing was done", self.site.origin);
        Err(OAuthError::new("access_denied", why).with_status(403))
    }

    pub(crate) async fn visitor(&self) -> Result<Option<Visitor>> {
        match self.visitor_in(Jar::SignedIn).await? {
            None => self.visitor_in(Jar::Guest).await,
            signed_in => Ok(signed_in),
        }
    }

    pub(crate) async fn visitor_in(&self, jar: Jar) -> Result<Option<Visitor>> {
        let cookie = self.cookie(jar).unwrap_or_default();
        let Some((id, secret)) = cookie.split_once('.') else { return Ok(None) };
        let mut record = PersonRecord::get(self.platform, id).await?.unwrap_or_default();
        record.drop_expired(self.now());
        let (person, secret) = (record.person(self.host), Digest::of(secret));
        let fits_jar = match jar {
            Jar::Guest => record.signed_in.is_none(),
            _ => person != Person::Guest,
        };
        let session = record.sessions.iter().find(|it| fits_jar && it.secret == secret).cloned();
        Ok(session.map(|session| Visitor { id: id.to_owned(), person, record, session }))
    }

    /// A session to add to the person's record, and the value of its cookie.
    pub(crate) fn new_session(&self, id: &str, jar: Jar) -> Result<(Session, String)> {
        let (secret, expires_at) = (self.secret()?, self.now().plus_seconds(jar.seconds()));
        let session = Session { secret: Digest::of(&secret), jti: self.new_jti()?, expires_at };
        Ok((session, format!("{id}.{secret}")))
    }
}
