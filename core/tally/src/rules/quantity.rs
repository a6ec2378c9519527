//! Weights, and exact amounts of them.

use std::{borrow::Cow, fmt};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// How many votes one voter's response stands for.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "f64")]
#[schemars(inline, !try_from)]
pub struct Weight(#[schemars(range(min = 1, max = 1_000_000_000))] u32);

impl Weight {
    pub const ONE: Self = Self(1);
    pub const MAX: Self = Self(1_000_000_000);
    /// The most that a roll may weigh: 100,000 voters of the greatest weight. Every whole total is
    /// then exact in an `f64`, and so in JSON.
    pub const MAX_TOTAL: u64 = 100_000_000_000_000;

    pub fn new(votes: u32) -> Option<Self> {
        (1..=Self::MAX.0).contains(&votes).then_some(Self(votes))
    }

    pub fn get(self) -> u32 {
        self.0
    }
}

impl Default for Weight {
    fn default() -> Self {
        Self::ONE
    }
}

impl From<Weight> for u64 {
    fn from(weight: Weight) -> Self {
        weight.0.into()
    }
}

impl TryFrom<f64> for Weight {
    type Error = &'static str;

    fn try_from(number: f64) -> Result<Self, Self::Error> {
        let weight = whole(number, Self::MAX.into()).map(|weight| Self(weight as u32));
        weight.ok_or("expected a whole number from 1 to 1,000,000,000")
    }
}

/// The number, if it is whole and from 1 to `max`. JSON does not tell `3.0` from `3`.
pub(super) fn whole(number: f64, max: u64) -> Option<u64> {
    (number.fract() == 0.0 && (1.0..=max as f64).contains(&number)).then_some(number as u64)
}

/// A fraction above zero and at most one, kept as it was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Share {
    numerator: u32,
    denominator: u32,
}

impl Share {
    pub fn new(numerator: u32, denominator: u32) -> Option<Self> {
        (1..=denominator).contains(&numerator).then_some(Self { numerator, denominator })
    }

    fn parse(text: &str) -> Option<Self> {
        let (numerator, denominator) = text.split_once('/')?;
        Self::new(numerator.trim().parse().ok()?, denominator.trim().parse().ok()?)
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.numerator, self.denominator)
    }
}

/// A whole number, or a share of some total: `3` or `"3/4"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    Number(u64),
    Share(Share),
}

impl Quantity {
    /// The least whole number that reaches this quantity of `total`.
    pub fn least_reaching(self, total: u64) -> u64 {
        let (quotient, is_exact) = self.of(total);
        quotient + u64::from(!is_exact)
    }

    /// The least whole number that exceeds this quantity of `total`.
    pub fn least_exceeding(self, total: u64) -> u64 {
        self.of(total).0.saturating_add(1)
    }

    /// The amount rounded down, and whether nothing was lost by that.
    fn of(self, total: u64) -> (u64, bool) {
        match self {
            Self::Number(number) => (number, true),
            Self::Share(Share { numerator, denominator }) => {
                let product = u128::from(total) * u128::from(numerator);
                let denominator = u128::from(denominator);
                ((product / denominator) as u64, product.is_multiple_of(denominator))
            }
        }
    }
}

impl Serialize for Quantity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Number(number) => serializer.serialize_u64(*number),
            Self::Share(share) => serializer.collect_str(share),
        }
    }
}

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(QuantityVisitor)
    }
}

struct QuantityVisitor;

impl de::Visitor<'_> for QuantityVisitor {
    type Value = Quantity;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"a whole number from 1, or a fraction of at most one as text, like "3/4""#)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Quantity, E> {
        let quantity = whole(number as f64, Weight::MAX_TOTAL).map(Quantity::Number);
        quantity.ok_or_else(|| E::invalid_value(de::Unexpected::Unsigned(number), &self))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Quantity, E> {
        let quantity = whole(number, Weight::MAX_TOTAL).map(Quantity::Number);
        quantity.ok_or_else(|| E::invalid_value(de::Unexpected::Float(number), &self))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Quantity, E> {
        let quantity = Share::parse(text).map(Quantity::Share);
        quantity.ok_or_else(|| E::invalid_value(de::Unexpected::Str(text), &self))
    }
}

impl JsonSchema for Quantity {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Quantity".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "anyOf": [
                { "type": "integer", "minimum": 1 },
                { "type": "string", "pattern": "^[0-9]+/[0-9]+$" },
            ],
        })
    }
}
