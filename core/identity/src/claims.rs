//! What a principal signs and publishes.

use std::fmt;

use quorate_base::text::json_len;
use quorate_receipt::{
    ballot::{Confirmation, MAX_VOUCHER_BYTES, VoterKey, Voucher},
    jose::Jwk,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

/// The JWS `typ` of a mandate.
pub const MANDATE_TYPE: &str = "grp-mandate+jwt";

/// The mandate actions that have a route. Others parse, and grant nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Choose,
    Propose,
    Discuss,
    Ask,
    StartChoosing,
    Close,
    MemberLeave,
}

impl Action {
    pub const ALL: [Self; 7] = [
        Self::Choose,
        Self::Propose,
        Self::Discuss,
        Self::Ask,
        Self::StartChoosing,
        Self::Close,
        Self::MemberLeave,
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|action| action.to_string() == name)
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

// GRP requires a canonical (JCS) payload, so the fields here and in `Scope` are in alphabetical order.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct MandateClaims {
    /// The key with which the agent signs its responses (RFC 7800).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cnf: Option<Confirmation>,
    pub exp: i64,
    pub grp: Scope,
    /// The principal: an HTTPS URL, or a `did:key`.
    pub iss: String,
    pub jti: String,
    /// Unix seconds, like `exp`; both ends are included.
    pub nbf: i64,
    /// The agent.
    pub sub: String,
    /// A JWS that repeats `cnf` and grants nothing, for receipts to publish.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub voucher: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Scope {
    pub actions: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rate_caps: Option<RateCaps>,
    /// Slugs, `urn:grp:room:` names or room URLs; or `["*"]`.
    pub rooms: Vec<String>,
    pub trust_stage: u8,
    /// The most that one ballot may weigh: one, or its total of quadratic credits.
    #[serde(serialize_with = "without_empty_fraction")]
    pub weight_cap: f64,
}

/// JCS writes `1`, not `1.0`.
fn without_empty_fraction<S: Serializer>(number: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    match *number as u32 {
        whole if f64::from(whole) == *number => serializer.serialize_u32(whole),
        _ => serializer.serialize_f64(*number),
    }
}

/// At most `limit` accepted acts in one room within any `window_seconds`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct RateCaps {
    pub limit: u32,
    pub window_seconds: u32,
}

impl MandateClaims {
    /// Receipts repeat `sub` and `jti`, so their size is part of the receipt's budget.
    pub const MAX_ID_BYTES: usize = 256;

    /// What is wrong with claims that parse, if anything.
    pub fn defect(&self) -> Option<&'static str> {
        let is_id = |id: &str| !id.is_empty() && json_len(id) <= Self::MAX_ID_BYTES;
        if !is_id(&self.sub) || !is_id(&self.jti) {
            Some("sub and jti must each hold 1 to 254 bytes")
        } else if self.sub.starts_with("participant:") {
            Some("sub must not start with \"participant:\", which names token holders")
        } else if self.grp.trust_stage > 2 {
            Some("grp.trust_stage must be 0, 1 or 2")
        } else if self.grp.rate_caps.is_some_and(|caps| caps.window_seconds == 0) {
            Some("grp.rate_caps.window_seconds must be at least 1")
        } else if self.voucher.is_some() && self.cnf.is_none() {
            Some("voucher needs the cnf that it repeats")
        } else if self.voucher.as_ref().is_some_and(|it| it.len() > MAX_VOUCHER_BYTES) {
            Some("voucher is too long for a receipt")
        } else {
            None
        }
    }

    /// What this mandate's voucher must say, if it names a key.
    pub(crate) fn voucher_by(&self, issuer_key: VoterKey) -> Option<Voucher> {
        let (iss, mandate, sub) = (self.iss.clone(), self.jti.clone(), self.sub.clone());
        Some(Voucher { cnf: self.cnf?, iss, issuer_key, mandate, sub })
    }
}

/// The part of an issuer's `/.well-known/grp.json` that mandates depend on.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct IssuerDocument {
    pub keys: Vec<Jwk>,
    #[serde(default)]
    pub revocations: Vec<Revocation>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Revocation {
    pub jti: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revoked_at: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}
