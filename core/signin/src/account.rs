//! A person's own page, signing in and out, and the token with which the host's pages act.

use quorate_api::HttpResponse;
use quorate_base::{
    digest::Digest,
    error::Result,
    time::{DAY_SECONDS, Instant},
};
use quorate_identity::{
    Account, Action,
    oauth::{OAuthError, lasting_token},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use crate::{
    browser::{Jar, Visitor},
    form::{Form, bad_request},
    pages::{self, AccountPage},
    paths::ACCOUNT_PATH,
    person::{PersonRecord, Terms},
    platform::{OAuthResult, Platform, Visit},
    provider::Challenge,
    records::Kept,
};

/// A page asks for its token once, and may stay open for days.
const PAGE_TOKEN_SECONDS: u32 = 7 * DAY_SECONDS;

/// A browser that has gone to the provider. Kept under its `state`.
#[derive(Clone, Serialize, Deserialize)]
struct SignIn {
    browser: Digest,
    challenge: Challenge,
    next: String,
    expires_at: Instant,
}

impl Kept for SignIn {
    const KIND: &str = "sign-in";

    fn expires_at(&self) -> Option<Instant> {
        Some(self.expires_at)
    }
}

/// The id of the person whom a provider knows by a subject. It is random and not derived, because
/// receipts publish it, and a subject can be guessed.
#[derive(Serialize, Deserialize)]
struct PersonId(String);

impl Kept for PersonId {
    const KIND: &str = "subject";

    fn expires_at(&self) -> Option<Instant> {
        None
    }
}

impl<P: Platform> Visit<'_, P> {
    pub(crate) async fn account_page(&self) -> OAuthResult {
        let visitor = self.visitor().await?;
        pages::render(200, &AccountPage { frame: self.frame(visitor.as_ref()) })
    }

    pub(crate) async fn revoke(&self) -> OAuthResult {
        let form = Form::parse(self.request.body)?;
        let (visitor, jti) = (self.visitor().await?, form.require("jti")?);
        let Some(visitor) = visitor.filter(|it| form.get("as") == Some(&it.id)) else {
            let why = "you have signed in or out since that page was shown, so nothing was revoked";
            return Err(OAuthError::new("access_denied", why).with_status(403));
        };
        self.change(&visitor, |record| record.revoke(jti, None, self.now())).await?;
        Ok(pages::redirect(ACCOUNT_PATH))
    }

    /// Approved agents go on working.
    pub(crate) async fn sign_out(&self) -> OAuthResult {
        if let Some(visitor) = self.visitor_in(Jar::SignedIn).await? {
            let jti = &visitor.session.jti;
            self.change(&visitor, |record| record.sessions.retain(|it| it.jti != *jti)).await?;
        }
        Ok(self.with_cookie(pages::redirect(ACCOUNT_PATH), Jar::SignedIn, None))
    }

    async fn change(&self, visitor: &Visitor, change: impl Fn(&mut PersonRecord)) -> Result<()> {
        PersonRecord::update(self.platform, &visitor.id, |record| {
            record.iter_mut().for_each(&change);
            Ok(())
        })
        .await
    }

    /// Says who the browser is, with a token that ends when it signs out. Nobody is `null`.
    pub(crate) async fn page_token(&self) -> OAuthResult {
        let Some(Visitor { id, person, session, .. }) = &self.visitor().await? else {
            return Ok(HttpResponse::json(200, Value::Null));
        };
        let (host, site, now) = (self.host, self.site, self.now());
        let expires_at = session.expires_at.min(now.plus_seconds(PAGE_TOKEN_SECONDS));
        let terms = Terms { person_id: id, jti: &session.jti, actions: &Action::ALL, expires_at };
        let token = lasting_token(terms.grant(host, site, now), host.issuer_policy(), site, now)?;
        let account = person.account();
        let reply = json!({
            "id": id,
            "signed_in": account.is_some(),
            "email": account.and_then(|account| account.email.as_ref()),
            "access_token": token,
        });
        Ok(HttpResponse::json(200, reply))
    }

    pub(crate) async fn sign_in(&self) -> OAuthResult {
        self.provider()?;
        self.throttle("sign-ins").await?;
        let query = Form::parse(self.request.query)?;
        let path = query.get("next").unwrap_or(ACCOUNT_PATH);
        let next = Url::parse(&self.site.url(path)).ok().filter(|_| path.starts_with('/'));
        let next = next.ok_or_else(|| bad_request("next must be a path on this host"))?.into();
        // Two tabs may be signing in at once, so they share the cookie.
        let known = self.cookie(Jar::SigningIn).filter(|it| it.len() >= 32);
        let (browser, state) = (known.map_or_else(|| self.secret(), Ok)?, self.secret()?);
        let challenge = Challenge { nonce: self.secret()?, verifier: self.secret()? };
        let url = self.provider_url(&state, &challenge).await?;
        let expires_at = self.now().plus_seconds(Jar::SigningIn.seconds());
        let sign_in = SignIn { browser: Digest::of(&browser), challenge, next, expires_at };
        sign_in.put(self.platform, &state).await?;
        Ok(self.with_cookie(pages::redirect(url), Jar::SigningIn, Some(&browser)))
    }

    pub(crate) async fn finish_sign_in(&self) -> OAuthResult {
        let (issuer, query) = (&self.provider()?.issuer, Form::parse(self.request.query)?);
        let browser = self.cookie(Jar::SigningIn).map(Digest::of);
        let SignIn { challenge, next, .. } =
            SignIn::update(self.platform, query.require("state")?, |held| {
                held.take().filter(|it| Some(it.browser) == browser).ok_or_else(|| {
                    bad_request("this sign-in is over, or began in another browser; start again")
                })
            })
            .await?;
        let account = self.account_from(&query, &challenge).await?;
        let id = self.id_of(issuer, &account).await?;
        let (session, cookie) = self.new_session(&id, Jar::SignedIn)?;
        PersonRecord::update(self.platform, &id, |record| {
            let record = record.get_or_insert_default();
            record.drop_expired(self.now());
            record.signed_in = Some((issuer.clone(), account.clone()));
            record.add_session(session.clone());
            Result::<()>::Ok(())
        })
        .await?;
        Ok(self.with_cookie(pages::redirect(next), Jar::SignedIn, Some(&cookie)))
    }

    async fn id_of(&self, issuer: &str, account: &Account) -> Result<String> {
        let (name, new_id) = (serde_json::to_string(&[issuer, &account.subject])?, self.new_id()?);
        PersonId::update(self.platform, &name, |known| {
            Ok(known.get_or_insert_with(|| PersonId(new_id.clone())).0.clone())
        })
        .await
    }
}
