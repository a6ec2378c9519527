//! An operation's arguments on their way to the room.

use std::collections::BTreeMap;

use quorate_base::{
    error::Result,
    fields::{parse_json, parse_query},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;

/// An operation's arguments, still as text. The room parses them, once.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Arguments {
    is_query: bool,
    #[serde(skip)]
    pub(crate) text: String,
}

impl Arguments {
    pub fn json(text: impl Into<String>) -> Self {
        Self { is_query: false, text: text.into() }
    }

    pub fn query(text: impl Into<String>) -> Self {
        Self { is_query: true, text: text.into() }
    }

    /// With the members in one order, whichever the transport sent. Anything else stays as it is.
    pub(crate) fn normalised(&self) -> String {
        let text = Some(self.text.trim()).filter(|text| !text.is_empty()).unwrap_or("{}");
        serde_json::from_str::<BTreeMap<String, &RawValue>>(text)
            .and_then(|members| serde_json::to_string(&members))
            .unwrap_or_else(|_| text.to_owned())
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        if self.is_query { parse_query(&self.text) } else { parse_json(&self.text) }
    }
}
