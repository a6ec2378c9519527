//! Ballots as JSON, with options named by their text.

use std::{cell::Cell, fmt};

use quorate_base::text::json_len;
use serde::{
    Serialize, Serializer,
    de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor},
};

use super::{Ballot, BallotError, Marks, Mechanism, OptionIx, Shape, Slate};

/// How a ballot may name an option.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Naming {
    /// By its exact text, as receipts do.
    Text,
    /// By its exact text or, when no option has that text, by its number.
    TextOrNumber,
}

impl Ballot {
    /// Reads a `choice` from JSON text, resolving each name as it is parsed.
    pub fn from_json(
        json: &str,
        mechanism: Mechanism,
        slate: &Slate,
        naming: Naming,
    ) -> Result<Self, BallotError> {
        let unknown = Cell::new(None);
        let name = Name { slate, naming, unknown: &unknown };
        let mut parser = serde_json::Deserializer::from_str(json);
        let marks = match mechanism.shape() {
            Shape::Single => name.deserialize(&mut parser).map(Marks::One),
            Shape::Approvals | Shape::Ranking => parser.deserialize_seq(Many(name)),
            Shape::Scores | Shape::Credits => parser.deserialize_map(Many(name)),
        };
        match marks.and_then(|marks| parser.end().map(|()| marks)) {
            Ok(marks) => Self::check(marks, mechanism, slate),
            Err(_) => Err(match unknown.take() {
                Some(name) => BallotError::UnknownOption(name),
                None => BallotError::WrongShape(mechanism),
            }),
        }
    }

    /// Reads the `choice` of a receipt's vote: the inverse of [`Choice::to_signed`].
    pub fn from_signed(
        choice: &str,
        mechanism: Mechanism,
        slate: &Slate,
    ) -> Result<Self, BallotError> {
        if mechanism.shape() != Shape::Single {
            return Self::from_json(choice, mechanism, slate, Naming::Text);
        }
        let option = slate.position(choice);
        let option = option.ok_or_else(|| BallotError::UnknownOption(choice.to_owned()))?;
        Self::check(Marks::One(option), mechanism, slate)
    }

    pub fn on<'a>(&'a self, slate: &'a Slate) -> Choice<'a> {
        Choice { ballot: self, slate }
    }
}

/// A ballot with its options spelled out: a string, an array or a map.
#[derive(Clone, Copy)]
pub struct Choice<'a> {
    ballot: &'a Ballot,
    slate: &'a Slate,
}

impl Choice<'_> {
    /// The text that a receipt signs: the option itself, or the JCS of an array or map.
    pub fn to_signed(self) -> serde_json::Result<String> {
        match self.ballot.marks() {
            Marks::One(option) => Ok(self.slate.text(*option).to_owned()),
            // Plain JSON of an array of strings is already canonical, and much faster to write.
            Marks::List(_) => serde_json::to_string(&self),
            Marks::Amounts(_) => serde_json_canonicalizer::to_string(&self),
        }
    }

    /// The most bytes that any legal ballot over `options` takes in a receipt.
    pub fn largest_signed_len<'a>(shape: Shape, options: impl Iterator<Item = &'a str>) -> usize {
        /// A colon and the longest number that JCS writes between 0 and 5.
        const LONGEST_SCORE: usize = ":0.0000012345678901234567".len();
        let amount = match shape {
            Shape::Single => return options.map(json_len).max().unwrap_or(0),
            Shape::Approvals | Shape::Ranking => 0,
            Shape::Scores => LONGEST_SCORE,
            Shape::Credits => ":9".len(),
        };
        // JSON text inside a JSON string is escaped twice.
        let escaped_twice = |option| json_len(&serde_json::Value::from(option).to_string());
        options.map(|option| escaped_twice(option) + amount).sum::<usize>() + r#""[]""#.len()
    }
}

impl Serialize for Choice<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let text = |option: &OptionIx| self.slate.text(*option);
        match self.ballot.marks() {
            Marks::One(option) => serializer.serialize_str(text(option)),
            Marks::List(options) => serializer.collect_seq(options.iter().map(text)),
            Marks::Amounts(amounts) => serializer
                .collect_map(amounts.iter().map(|(option, amount)| (text(option), amount))),
        }
    }
}

/// Parses one option's name into its position, noting a name that is not on the slate.
#[derive(Clone, Copy)]
struct Name<'a> {
    slate: &'a Slate,
    naming: Naming,
    unknown: &'a Cell<Option<String>>,
}

impl<'de> DeserializeSeed<'de> for Name<'_> {
    type Value = OptionIx;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<OptionIx, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl Visitor<'_> for Name<'_> {
    type Value = OptionIx;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an option")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<OptionIx, E> {
        let numbered = || self.slate.numbered(text).filter(|_| self.naming == Naming::TextOrNumber);
        self.slate.position(text).or_else(numbered).ok_or_else(|| {
            self.unknown.set(Some(text.to_owned()));
            E::custom("not an option")
        })
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<OptionIx, E> {
        match self.naming {
            Naming::Text => Err(E::custom("not text")),
            Naming::TextOrNumber => self.visit_str(&number.to_string()),
        }
    }
}

/// Parses an array of names, or a map of names to numbers.
struct Many<'a>(Name<'a>);

impl<'de> Visitor<'de> for Many<'_> {
    type Value = Marks;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a ballot")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut names: A) -> Result<Marks, A::Error> {
        let mut options = Vec::with_capacity(self.0.slate.len().min(32));
        while let Some(option) = names.next_element_seed(self.0)? {
            options.push(option);
        }
        Ok(Marks::List(options))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Marks, A::Error> {
        let mut amounts = Vec::new();
        while let Some(option) = entries.next_key_seed(self.0)? {
            amounts.push((option, entries.next_value()?));
        }
        Ok(Marks::Amounts(amounts))
    }
}
