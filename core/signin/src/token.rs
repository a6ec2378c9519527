//! The token endpoint.

use quorate_api::HttpResponse;
use quorate_base::{digest::Digest, error::ApiError};
use quorate_identity::{
    Person,
    oauth::{OAuthError, TOKEN_EXCHANGE, TokenRequest, TokenResponse, check_resources},
};
use serde::Serialize;
use url::form_urlencoded;

use crate::{
    form::{Form, bad_grant, challenge_of},
    paths::{CODE_GRANT, DEVICE_GRANT, REFRESH_GRANT},
    person::{Approval, PersonRecord, Proof, Terms, unknown_refresh_token},
    platform::{OAuthResult, Platform, Visit},
    records::Kept,
};

#[derive(Serialize)]
struct Tokens {
    #[serde(flatten)]
    access: TokenResponse,
    refresh_token: String,
    /// These two are for GRP's command line, which never refreshes, and sends the mandate instead.
    #[serde(skip_serializing_if = "Option::is_none")]
    mandate: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    public_id: Option<String>,
}

/// An approval whose proof has just been spent and replaced.
struct Spent {
    person_id: String,
    person: Person,
    approval: Approval,
    refresh_token: String,
}

impl<P: Platform> Visit<'_, P> {
    pub(crate) async fn token(&self) -> OAuthResult {
        let mut fields = form_urlencoded::parse(self.request.body.as_bytes());
        let json = match fields.any(|(name, value)| name == "grant_type" && value == TOKEN_EXCHANGE)
        {
            true => serde_json::to_string(&self.exchange().await?),
            false => serde_json::to_string(&self.tokens().await?),
        };
        Ok(HttpResponse::json(200, json.map_err(ApiError::from)?))
    }

    async fn exchange(&self) -> OAuthResult<TokenResponse> {
        let asked = TokenRequest::parse(self.request.body, self.site)?;
        let grant = self.platform.verify(&asked.mandate).await?;
        asked.issue(grant, self.host.issuer_policy(), self.site, self.now())
    }

    async fn tokens(&self) -> OAuthResult<Tokens> {
        let form = Form::parse(self.request.body)?;
        let grant_type = form.require("grant_type")?;
        let is_device = grant_type == DEVICE_GRANT;
        let allowed = self.platform.throttle("token requests", self.host.limits.tokens_per_hour);
        allowed.await.map_err(|refusal| match OAuthError::from(refusal) {
            error if is_device && error.status == 429 => OAuthError { error: "slow_down", ..error },
            error => error,
        })?;
        check_resources(form.all("resource"), self.site)?;
        let Spent { person_id, person, approval, refresh_token } = match grant_type {
            CODE_GRANT => self.spend_code(&form).await?,
            REFRESH_GRANT => self.spend_refresh_token(&form).await?,
            DEVICE_GRANT => self.spend_device_code(&form).await?,
            _ => {
                let why = "the host's metadata lists the grant types that it supports";
                return Err(OAuthError::new("unsupported_grant_type", why));
            }
        };
        let Approval { jti, actions, expires_at, .. } = &approval;
        let terms = Terms { person_id: &person_id, jti, actions, expires_at: *expires_at };
        let (host, site, now) = (self.host, self.site, self.now());
        let mandate = is_device.then(|| terms.mandate(&person, host, site, now)).transpose();
        Ok(Tokens {
            access: TokenResponse::new(
                terms.grant(host, site, now),
                host.issuer_policy(),
                site,
                now,
            )?,
            refresh_token,
            mandate: mandate.map_err(ApiError::from)?,
            public_id: is_device.then_some(person_id),
        })
    }

    async fn spend_code(&self, form: &Form) -> OAuthResult<Spent> {
        let (person_id, secret) = form.require("code")?.split_once('.').unwrap_or_default();
        let (client_id, verifier) = (form.require("client_id")?, form.require("code_verifier")?);
        let fits = |approval: &Approval| {
            let Proof::Code { code, challenge, redirect_uri } = &approval.proof else {
                return false;
            };
            *code == Digest::of(secret)
                && approval.agent.client_id == client_id
                && (43..=128).contains(&verifier.len())
                && *challenge == challenge_of(verifier)
                && form.get("redirect_uri").is_none_or(|given| given == redirect_uri)
        };
        let why = "this code is unknown, used or expired, or is for another client_id, \
            redirect_uri or code_verifier";
        self.redeem(person_id, fits, why).await
    }

    async fn spend_device_code(&self, form: &Form) -> OAuthResult<Spent> {
        let (person_id, secret) = self.poll_device(form).await?;
        let fits = |it: &Approval| matches!(it.proof, Proof::DeviceCode(code) if code == secret);
        self.redeem(&person_id, fits, "this code has been used, or its approval revoked").await
    }

    async fn redeem(
        &self,
        person_id: &str,
        fits: impl Fn(&Approval) -> bool,
        why_not: &str,
    ) -> OAuthResult<Spent> {
        let (family, secret) = (self.secret()?, self.secret()?);
        let (approval, person) = PersonRecord::update(self.platform, person_id, |record| {
            let redeemed = record.as_mut().and_then(|record| {
                record.drop_expired(self.now());
                let approval = record.redeem(&fits, [&family, &secret], self.now())?;
                Some((approval, record.person(self.host)))
            });
            redeemed.ok_or_else(|| bad_grant(why_not))
        })
        .await?;
        let refresh_token = [person_id, &family, &secret].join(".");
        Ok(Spent { person_id: person_id.into(), person, approval, refresh_token })
    }

    async fn spend_refresh_token(&self, form: &Form) -> OAuthResult<Spent> {
        let parts: Vec<_> = form.require("refresh_token")?.split('.').collect();
        let [person_id, family, secret] = *parts else { return Err(unknown_refresh_token()) };
        let (client_id, next) = (form.require("client_id")?, self.secret()?);
        // A client may repeat the scope that it first asked for, of which it was granted only a part.
        let asked = form.actions();
        let check = |approval: &Approval| match approval.agent.client_id == client_id {
            true => Ok(()),
            false => Err(bad_grant("this refresh token was given to another client")),
        };
        let rotated = PersonRecord::update(self.platform, person_id, |record| {
            let record = record.as_mut().ok_or_else(unknown_refresh_token)?;
            record.drop_expired(self.now());
            let approval = record.rotate([family, secret], &next, check, self.now());
            OAuthResult::Ok((approval, record.person(self.host)))
        });
        let (approval, person) = rotated.await?;
        let mut approval = approval?;
        approval.actions.retain(|action| asked.contains(action));
        let refresh_token = [person_id, family, &next].join(".");
        Ok(Spent { person_id: person_id.into(), person, approval, refresh_token })
    }
}
