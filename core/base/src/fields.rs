//! Parsing what callers send, into values that cannot be outside their limits.

use std::{borrow::Cow, ops::Deref};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{self, DeserializeOwned},
};

use crate::{
    adapter::{Adapter, WHOLE_NUMBERS},
    error::{ApiError, Result, invalid},
    text::clip,
};

/// Text of `MIN` to `MAX` Unicode characters, which is not blank unless it may be empty.
#[derive(Clone, Debug)]
pub struct Text<const MIN: usize, const MAX: usize>(String);

impl<'de, const MIN: usize, const MAX: usize> Deserialize<'de> for Text<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let length = text.chars().count();
        if !(MIN..=MAX).contains(&length) {
            Err(de::Error::custom(format!("must be {MIN} to {MAX} characters, and has {length}")))
        } else if MIN > 0 && text.trim().is_empty() {
            Err(de::Error::custom("must not be blank"))
        } else {
            Ok(Self(text))
        }
    }
}

impl<const MIN: usize, const MAX: usize> Deref for Text<MIN, MAX> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<const MIN: usize, const MAX: usize> From<Text<MIN, MAX>> for String {
    fn from(text: Text<MIN, MAX>) -> Self {
        text.0
    }
}

impl<const MIN: usize, const MAX: usize> JsonSchema for Text<MIN, MAX> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Text{MIN}To{MAX}").into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "minLength": MIN, "maxLength": MAX })
    }
}

/// A whole number from `MIN` to `MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Bounded<const MIN: u32, const MAX: u32>(u32);

impl<const MIN: u32, const MAX: u32> Bounded<MIN, MAX> {
    pub const fn of<const VALUE: u32>() -> Self {
        const { assert!(MIN <= VALUE && VALUE <= MAX) };
        Self(VALUE)
    }

    /// A stored value, which the limits of its own day allowed.
    pub fn accepted_earlier(value: u32) -> Self {
        Self(value)
    }

    pub fn get(self) -> u32 {
        self.0
    }
}

impl<'de, const MIN: u32, const MAX: u32> Deserialize<'de> for Bounded<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // To JSON Schema, 60.0 is an integer too.
        let fits =
            |number: &f64| number.fract() == 0.0 && (MIN.into()..=MAX.into()).contains(number);
        let number = f64::deserialize(deserializer).ok().filter(fits).map(|number| number as u32);
        number
            .map(Self)
            .ok_or_else(|| de::Error::custom(format!("must be a whole number from {MIN} to {MAX}")))
    }
}

impl<const MIN: u32, const MAX: u32> JsonSchema for Bounded<MIN, MAX> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Bounded{MIN}To{MAX}").into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "integer", "minimum": MIN, "maximum": MAX })
    }
}

/// Parses a caller's JSON object. A refusal names the field at fault.
pub fn parse_json<T: DeserializeOwned>(json: &str) -> Result<T> {
    let json = match json.trim() {
        "" => "{}",
        object if object.starts_with('{') => object,
        _ => return Err(invalid(r#"the body must be a JSON object, like {"name": "value"}"#)),
    };
    let mut parser = serde_json::Deserializer::from_str(json);
    let parsed = serde_path_to_error::deserialize(Adapter::<_, WHOLE_NUMBERS>(&mut parser))
        .map_err(|error| match error.inner().is_data() {
            true => bad_field("", &error),
            false => not_json(error.inner()),
        })?;
    parser.end().map_err(|error| not_json(&error))?;
    Ok(parsed)
}

/// Parses a URL's query. A refusal names the parameter at fault.
pub fn parse_query<T: DeserializeOwned>(query: &str) -> Result<T> {
    let parser = serde_urlencoded::Deserializer::new(url::form_urlencoded::parse(query.as_bytes()));
    serde_path_to_error::deserialize(Adapter::<_, WHOLE_NUMBERS>(parser))
        .map_err(|error| bad_field("query parameter ", &error))
}

fn not_json(error: &serde_json::Error) -> ApiError {
    invalid(format!("the body is not valid JSON: {error}"))
}

/// The refusal for one of serde's errors: the field's path after `prefix`, and then the cause.
pub fn bad_field<E: std::fmt::Display>(
    prefix: &str,
    error: &serde_path_to_error::Error<E>,
) -> ApiError {
    let why = error.inner().to_string().replace(char::is_control, " ");
    let why = ["expected u32", "expected u64"]
        .iter()
        .fold(why, |why, rust_type| why.replace(rust_type, "expected a whole number"));
    let why = clip(why.split(" at line ").next().unwrap_or_default(), 900);
    match error.path().to_string().as_str() {
        "." | "?" => invalid(why),
        path => invalid(format!("{prefix}{}: {why}", clip(path, 100))),
    }
}
