//! Those who call a room.

use quorate_core::{
    api::Credentials,
    identity::{Action, Grant, Identity},
};

pub const ISSUER: &str = "https://issuer.example";

/// The default is a stranger, with no credential.
#[derive(Clone, Default)]
pub struct Caller {
    /// The participant id, once there is a seat.
    pub id: String,
    pub credentials: Credentials,
    pub grant: Option<Grant>,
    pub address: String,
}

/// A verified mandate that allows everything.
pub fn grant(subject: &str) -> Grant {
    Grant {
        identity: Identity { issuer: ISSUER.into(), subject: subject.into() },
        jti: "urn:mandate:1".into(),
        key: String::new(),
        nbf: 0,
        exp: i64::MAX,
        rooms: vec!["*".into()],
        actions: Action::ALL.into(),
        weight_cap: 9.0,
        rate_caps: None,
        revoked: false,
        exchanged: false,
        confirmation: None,
        person: None,
    }
}

impl Caller {
    pub fn holding(token: &str) -> Self {
        let credentials = Credentials { bearer: Some(token.into()), ..Credentials::default() };
        Self { credentials, ..Self::default() }
    }

    pub fn under(grant: Grant) -> Self {
        let mandate = Some(format!("{:?}", grant.identity));
        let credentials = Credentials { mandate, ..Credentials::default() };
        Self { credentials, grant: Some(grant), ..Self::default() }
    }

    /// The caller after a create or a join has given this reply.
    pub fn seated(&self, reply: &serde_json::Value) -> Self {
        let token = reply["participant_token"].as_str().or(reply["creator_token"].as_str());
        let caller = self.grant.clone().map_or_else(|| Self::holding(token.unwrap()), Self::under);
        Self { id: super::text(&reply["participant_id"]).into(), ..caller }
    }

    pub fn with_key(&self, key: &str) -> Self {
        let mut caller = self.clone();
        caller.credentials.idempotency_key = Some(key.into());
        caller
    }

    pub fn with_password(&self, password: &str) -> Self {
        let mut caller = self.clone();
        caller.credentials.password = Some(password.into());
        caller
    }

    pub fn with_grant(&self, change: impl FnOnce(&mut Grant)) -> Self {
        let mut caller = self.clone();
        change(caller.grant.as_mut().unwrap());
        caller
    }

    /// What receipts call a seat that a token holds.
    pub fn agent_id(&self) -> String {
        format!("participant:{}", self.id)
    }
}
