//! A mandate whose signature has been verified, and the checks on its scope.

use quorate_base::{
    error::{ApiError, Code, Result},
    time::Instant,
};
use quorate_receipt::ballot::VoterKey;
use serde::{Deserialize, Serialize};

use super::{Account, Action, Person, RateCaps, paths::TOKEN_PATH};

/// An agent as its issuer names it. A seat belongs to this pair, so it outlives any one mandate.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Identity {
    pub issuer: String,
    pub subject: String,
}

/// What a verified mandate allows. Storing one leaks no credential.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grant {
    pub identity: Identity,
    pub jti: String,
    /// The `x` of the signing key. The grant ends when its issuer stops publishing that key.
    pub key: String,
    pub nbf: i64,
    pub exp: i64,
    pub rooms: Vec<String>,
    pub actions: Vec<Action>,
    pub weight_cap: f64,
    pub rate_caps: Option<RateCaps>,
    /// As of the latest look at the issuer's document.
    pub revoked: bool,
    /// Carried by an access token, which can be narrower and end sooner than its mandate.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub exchanged: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confirmation: Option<AgentKey>,
    /// Set if the issuer is a person on this host, as of the latest look at their record.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub person: Option<Person>,
}

/// The key that a mandate names as its agent's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AgentKey {
    pub key: VoterKey,
    /// The issuer's signed word for it, which is no credential.
    pub voucher: Option<String>,
}

impl Grant {
    /// The account of the person who gave it, if they have signed in on this host.
    pub fn account(&self) -> Option<&Account> {
        self.person.as_ref()?.account()
    }

    /// The key that must sign the agent's responses, if the mandate names one.
    pub fn key(&self) -> Option<VoterKey> {
        Some(self.confirmation.as_ref()?.key)
    }

    /// What a receipt may publish to show that the issuer named [`Self::key`].
    pub fn voucher(&self) -> Option<&str> {
        self.confirmation.as_ref()?.voucher.as_deref()
    }

    pub fn check_validity(&self, now: Instant) -> Result<()> {
        let (problem, edge) = match now.unix_seconds() {
            now if now < self.nbf => ("is not valid before", self.nbf),
            now if now > self.exp => ("expired at", self.exp),
            _ => return Ok(()),
        };
        let edge = Instant::from_unix_seconds(edge).iso();
        Err(self.refusal(Code::MandateValidity, "validity", &format!("{problem} {edge}")))
    }

    /// An access token can expire sooner and grant less than its mandate, so the refusal says
    /// which of the two fell short.
    fn refusal(&self, code: Code, check: &str, problem: &str) -> ApiError {
        match self.exchanged {
            false => code.because(format!("{check} check failed: the mandate {problem}")),
            true => code
                .because(format!("{check} check failed: the access token {problem}"))
                .hint(format!("get another at {TOKEN_PATH}, with a refresh token or the mandate")),
        }
    }

    /// `origins` are those under which the room is served.
    pub fn check_room(&self, slug: &str, origins: &[&str]) -> Result<()> {
        let names_room = |name: &String| {
            let Some(prefix) = name.strip_suffix(slug) else { return name == "*" };
            let is_url =
                |origin: &&str| matches!(prefix.strip_prefix(origin), Some("/r/" | "/api/rooms/"));
            matches!(prefix, "" | "urn:grp:room:") || origins.iter().any(is_url)
        };
        require(self.rooms.iter().any(names_room), Code::MandateRoom, || {
            format!("room check failed: grp.rooms does not name room {slug}")
        })
    }

    pub fn check_any_room(&self) -> Result<()> {
        require(self.rooms.iter().any(|name| name == "*"), Code::MandateRoom, || {
            r#"room check failed: creating a room needs grp.rooms ["*"]"#.to_owned()
        })
    }

    pub fn check_action(&self, action: Action) -> Result<()> {
        if self.actions.contains(&action) {
            return Ok(());
        }
        Err(self.refusal(Code::MandateAction, "action", &format!("does not grant \"{action}\"")))
    }

    pub fn check_weight(&self, weight: f64) -> Result<()> {
        require(weight <= self.weight_cap, Code::MandateWeight, || {
            let cap = self.weight_cap;
            format!("weight check failed: the ballot weighs {weight}, and grp.weight_cap is {cap}")
        })
    }

    /// `acts` are the times of the seat's accepted acts, newest first.
    pub fn check_rate(&self, mut acts: impl Iterator<Item = Instant>, now: Instant) -> Result<()> {
        let Some(RateCaps { limit, window_seconds }) = self.rate_caps else { return Ok(()) };
        let blocking_act = limit.checked_sub(1).map_or(Some(now), |skip| acts.nth(skip as usize));
        match blocking_act.map(|at| at.plus_seconds(window_seconds)).filter(|free| *free > now) {
            None => Ok(()),
            Some(free) => Err(Code::MandateRate
                .because(format!(
                    "rate check failed: the mandate allows {limit} acts in {window_seconds} seconds"
                ))
                .retry_after(now.seconds_until(free))),
        }
    }

    pub fn check_revocation(&self) -> Result<()> {
        require(!self.revoked, Code::MandateRevocation, || {
            "revocation check failed: the issuer has revoked the mandate".to_owned()
        })
    }
}

fn require(holds: bool, code: Code, message: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(code.because(message())) }
}
