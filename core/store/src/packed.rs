//! Long lists of numbers inside a record.

use std::borrow::Cow;

use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, de::DeserializeOwned, ser};

/// For `#[serde(with)]`. Stores a value as one string, the base64 of its postcard encoding, which
/// is a fraction of the size of a JSON list and several times as fast to read.
pub fn serialize<S: Serializer>(value: &impl Serialize, to: S) -> Result<S::Ok, S::Error> {
    let bytes = postcard::to_allocvec(value).map_err(ser::Error::custom)?;
    to.serialize_str(&STANDARD_NO_PAD.encode(bytes))
}

pub fn deserialize<'de, D: Deserializer<'de>, T: DeserializeOwned>(from: D) -> Result<T, D::Error> {
    #[derive(Deserialize)]
    struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

    let bytes = STANDARD_NO_PAD.decode(&*Text::deserialize(from)?.0).map_err(de::Error::custom)?;
    postcard::from_bytes(&bytes).map_err(de::Error::custom)
}
