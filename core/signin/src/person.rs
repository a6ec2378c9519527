//! All that is kept of one person: their browsers, and the agents that they have approved.
//!
//! Secrets are kept as hashes. A mandate stands only while its `jti` is listed here, so losing a
//! record can take authority away, and never give it.

use quorate_base::{
    digest::Digest,
    site::Site,
    time::{DAY_SECONDS, Instant},
};
use quorate_identity::{
    Account, Action, Grant, Identity, MANDATE_TYPE, MandateClaims, Person, Revocation, Scope,
    issuer_of, oauth::OAuthError,
};
use quorate_settings::Host;
use serde::{Deserialize, Serialize};

use crate::{form::bad_grant, records::Kept};

/// As long as a decision can stay open.
pub const APPROVAL_DAYS: u32 = 90;
/// How long a guest or a registration is kept after it was last used.
pub const IDLE_SECONDS: u32 = 365 * DAY_SECONDS;
/// Clients that call in parallel refresh in parallel. Within this time, a refresh token that has
/// just been replaced is refused, but not taken for a stolen one.
const RACE_SECONDS: u32 = 10;
const MAX_SESSIONS: usize = 20;
const MAX_APPROVALS: usize = 100;
/// GRP lets no revocation be dropped, so their number is bounded by refusing approvals.
const MAX_REVOCATIONS: usize = 2_000;
/// All the credits of a quadratic ballot.
const WEIGHT_CAP: f64 = 9.0;
/// A mandate starts this much early, for machines whose clocks lag.
const CLOCK_SKEW_SECONDS: u32 = 60;

#[derive(Default, Serialize, Deserialize)]
pub struct PersonRecord {
    /// The provider's issuer, and what it said. A guest has neither.
    pub signed_in: Option<(String, Account)>,
    pub sessions: Vec<Session>,
    pub approvals: Vec<Approval>,
    pub revocations: Vec<Revocation>,
    /// For a guest.
    pub kept_until: Instant,
}

impl Kept for PersonRecord {
    const KIND: &str = "person";

    /// Someone who can sign in again must find their seats again.
    fn expires_at(&self) -> Option<Instant> {
        self.signed_in.is_none().then_some(self.kept_until)
    }
}

/// One browser.
#[derive(Clone, Serialize, Deserialize)]
pub struct Session {
    pub secret: Digest,
    /// Of the tokens with which the pages act.
    pub jti: String,
    pub expires_at: Instant,
}

/// A client, as the person was shown it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Agent {
    pub client_id: String,
    /// The client's own choice, which nobody has checked.
    pub name: String,
    /// The host to which the browser is sent back. A device has none.
    pub destination: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Approval {
    pub jti: String,
    pub agent: Agent,
    pub actions: Vec<Action>,
    pub approved_at: Instant,
    pub expires_at: Instant,
    pub proof: Proof,
}

/// What the client must show to get its next tokens.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Proof {
    Code { code: Digest, challenge: String, redirect_uri: String },
    DeviceCode(Digest),
    Refresh(Rotation),
}

/// Every refresh token of an approval holds the same `family` secret beside one of its own. So a
/// spent token is recognised without keeping each, and a made-up one cannot end the approval.
#[derive(Clone, Serialize, Deserialize)]
pub struct Rotation {
    family: Digest,
    current: Digest,
    replaced: Option<(Digest, Instant)>,
}

impl PersonRecord {
    /// An account counts only while its provider is still the host's.
    pub fn person(&self, host: &Host) -> Person {
        match (&self.signed_in, &host.provider) {
            (Some((issuer, account)), Some(provider)) if *issuer == provider.issuer => {
                Person::SignedIn(account.clone())
            }
            _ => Person::Guest,
        }
    }

    pub fn drop_expired(&mut self, now: Instant) {
        self.sessions.retain(|session| session.expires_at > now);
        self.approvals.retain(|approval| approval.expires_at > now);
    }

    pub fn lists(&self, jti: &str) -> bool {
        self.approvals.iter().any(|it| it.jti == jti)
            || self.sessions.iter().any(|it| it.jti == jti)
    }

    /// Past the limit, the browser that signed in longest ago is signed out.
    pub fn add_session(&mut self, session: Session) {
        self.sessions.retain(|other| other.jti != session.jti);
        self.sessions.insert(0, session);
        self.sessions.truncate(MAX_SESSIONS);
    }

    pub fn approve(&mut self, approval: Approval) -> Result<(), OAuthError> {
        let why = if self.approvals.len() >= MAX_APPROVALS {
            format!("you have approved {MAX_APPROVALS} agents; revoke one first")
        } else if self.revocations.len() >= MAX_REVOCATIONS {
            format!("you have revoked {MAX_REVOCATIONS} agents, and can approve no more")
        } else {
            self.kept_until = self.kept_until.max(approval.expires_at);
            self.approvals.insert(0, approval);
            return Ok(());
        };
        Err(OAuthError::new("access_denied", why))
    }

    pub fn revoke(&mut self, jti: &str, reason: Option<&str>, now: Instant) {
        let Some(at) = self.approvals.iter().position(|it| it.jti == jti) else { return };
        let (revoked_at, reason) = (Some(now.iso().to_string()), reason.map(Into::into));
        self.revocations.push(Revocation {
            jti: self.approvals.remove(at).jti,
            revoked_at,
            reason,
        });
    }

    /// Spends the code of the approval that `fits`, and gives it its first refresh token.
    pub fn redeem(
        &mut self,
        fits: impl Fn(&Approval) -> bool,
        [family, secret]: [&str; 2],
        now: Instant,
    ) -> Option<Approval> {
        let approval = self.approvals.iter_mut().find(|it| fits(it))?;
        let (family, current) = (Digest::of(family), Digest::of(secret));
        approval.proof = Proof::Refresh(Rotation { family, current, replaced: None });
        approval.expires_at = now.plus_seconds(APPROVAL_DAYS * DAY_SECONDS);
        self.kept_until = now.plus_seconds(IDLE_SECONDS);
        Some(approval.clone())
    }

    /// Replaces a refresh token with `next`. A refusal may have revoked the approval, so the record
    /// must be stored either way.
    pub fn rotate(
        &mut self,
        [family, secret]: [&str; 2],
        next: &str,
        check: impl Fn(&Approval) -> Result<(), OAuthError>,
        now: Instant,
    ) -> Result<Approval, OAuthError> {
        let (family, secret) = (Digest::of(family), Digest::of(secret));
        let found = self.approvals.iter_mut().find_map(|approval| match approval.proof.clone() {
            Proof::Refresh(rotation) if rotation.family == family => Some((approval, rotation)),
            _ => None,
        });
        let (approval, rotation) = found.ok_or_else(unknown_refresh_token)?;
        if rotation.current == secret {
            check(approval)?;
            let (current, replaced) = (Digest::of(next), Some((secret, now)));
            approval.proof = Proof::Refresh(Rotation { family, current, replaced });
            return Ok(approval.clone());
        }
        let is_race =
            |(token, at): (_, Instant)| token == secret && now < at.plus_seconds(RACE_SECONDS);
        if rotation.replaced.is_some_and(is_race) {
            return Err(bad_grant("this refresh token has just been replaced; use the new one"));
        }
        // Two parties hold this approval's tokens, and there is no telling which is the thief.
        let jti = approval.jti.clone();
        self.revoke(&jti, Some("a refresh token was used twice"), now);
        Err(bad_grant("this refresh token was used before, so its approval has been revoked"))
    }
}

pub fn unknown_refresh_token() -> OAuthError {
    bad_grant("this refresh token is unknown, revoked or expired; ask for approval again")
}

/// The authority that a person gives one agent or one browser.
pub struct Terms<'a> {
    pub person_id: &'a str,
    pub jti: &'a str,
    pub actions: &'a [Action],
    pub expires_at: Instant,
}

impl Terms<'_> {
    /// All of a person's agents and browsers are one subject. So they share the person's one seat in
    /// a room, and connecting an agent anew loses none.
    pub fn grant(&self, host: &Host, site: &Site, now: Instant) -> Grant {
        let subject = format!("urn:quorate:person:{}", self.person_id);
        Grant {
            identity: Identity { issuer: issuer_of(self.person_id, site), subject },
            jti: self.jti.to_owned(),
            key: host.key.public().x.clone(),
            nbf: now.minus_seconds(CLOCK_SKEW_SECONDS).unix_seconds(),
            exp: self.expires_at.unix_seconds(),
            rooms: vec!["*".into()],
            actions: self.actions.into(),
            weight_cap: WEIGHT_CAP,
            rate_caps: None,
            revoked: false,
            exchanged: false,
            confirmation: None,
            person: None,
        }
    }

    /// The same, as a JWS.
    pub fn mandate(
        &self,
        person: &Person,
        host: &Host,
        site: &Site,
        now: Instant,
    ) -> serde_json::Result<String> {
        let Grant { identity, jti, nbf, exp, rooms, weight_cap, .. } = self.grant(host, site, now);
        let actions = self.actions.iter().map(ToString::to_string).collect();
        // GRP's stages for no check at all, and for a host that signs after a sign-in.
        let trust_stage = if *person == Person::Guest { 0 } else { 2 };
        let grp = Scope { actions, rate_caps: None, rooms, trust_stage, weight_cap };
        let Identity { issuer: iss, subject: sub } = identity;
        let claims = MandateClaims { cnf: None, exp, grp, iss, jti, nbf, sub, voucher: None };
        host.key.sign_jws(MANDATE_TYPE, &claims)
    }
}
