//! Canonical JSON (RFC 8785) for the parts of a payload that hold floats or users' keys.

use serde::{Serialize, Serializer, ser};

/// Writes one field as JCS.
pub(crate) fn canonical<S: Serializer>(
    value: &impl Serialize,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serde_json_canonicalizer::to_string(value)
        .and_then(serde_json::value::RawValue::from_string)
        .map_err(ser::Error::custom)?
        .serialize(serializer)
}
