//! What every method's `params` have in common.

use quorate_base::fields::parse_json;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use super::{RpcError, error::Kind};

/// The GRP extension's members of any `metadata`.
#[derive(Default, Deserialize)]
pub(super) struct Metadata {
    #[serde(rename = "grp:role")]
    pub role: Option<Role>,
    #[serde(rename = "grp:decision_id")]
    pub decision_id: Option<String>,
    #[serde(rename = "grp:decision_config")]
    pub decision_config: Option<Map<String, Value>>,
    #[serde(rename = "grp:display_name")]
    pub display_name: Option<String>,
    #[serde(rename = "grp:invite")]
    pub invite: Option<String>,
    #[serde(rename = "grp:join_token", alias = "grp:creator_token")]
    pub token: Option<String>,
    #[serde(rename = "grp:mandate")]
    pub mandate: Option<String>,
    #[serde(rename = "grp:password")]
    pub password: Option<String>,
    #[serde(rename = "grp:stance")]
    pub stance: Option<String>,
    #[serde(rename = "grp:reason")]
    pub reason: Option<String>,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Role {
    Creator,
    Participant,
}

pub(super) fn parse<T: DeserializeOwned>(params: &str) -> Result<T, RpcError> {
    match params.starts_with('{') {
        true => Ok(parse_json(params)?),
        false => Err(Kind::InvalidParams.because("params: must be an object")),
    }
}
