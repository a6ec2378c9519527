//! Ballots as JSON, with options named by their text.

use std::{cell::Cell, fmt, io};

use quorate_base::text::json_len;
use serde::{
    Serialize, Serializer,
    de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor},
    ser,
};
use serde_json::{Number, ser::Formatter};

use crate::{
    ballot::{Ballot, BallotError, Marks},
    mechanism::{Mechanism, Shape},
    naming::{AsWritten, Names},
    slate::{OptionIx, Slate},
};

/// How a ballot may name an option.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Naming {
    /// By its exact text, as receipts do.
    Text,
    /// As a voter may: by its exact text, by text that looks like it alone, or by its number in a
    /// form that [`Slate::numbering`] allows. An array or map may also come as JSON text.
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
        let marks = match naming {
            Naming::Text => read(json, mechanism, slate),
            Naming::TextOrNumber => {
                // Some MCP clients send every argument as a string.
                let is_wrapped =
                    mechanism.shape() != Shape::Single && json.trim_start().starts_with('"');
                let inner = is_wrapped.then(|| serde_json::from_str::<String>(json).ok()).flatten();
                read(inner.as_deref().unwrap_or(json), mechanism, &AsWritten::new(slate))
            }
        };
        Self::check(marks?, mechanism, slate)
    }

    /// Reads the `choice` of a receipt's vote: the inverse of [`Choice::to_signed`].
    pub fn from_signed(
        choice: &str,
        mechanism: Mechanism,
        slate: &Slate,
    ) -> Result<Self, BallotError> {
        if mechanism.shape() != Shape::Single {
            return Self::check(read(choice, mechanism, slate)?, mechanism, slate);
        }
        Self::check_one(Names::text(slate, choice)?, mechanism, slate)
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
            Marks::One(option) => Ok(self.slate.text(option).to_owned()),
            // Plain JSON of an array of strings is already canonical, and much faster to write.
            Marks::List(_) => serde_json::to_string(&self),
            Marks::Amounts(amounts) => canonical_map(&amounts, self.slate),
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
        match &self.ballot.marks() {
            Marks::One(option) => serializer.serialize_str(text(option)),
            Marks::List(options) => serializer.collect_seq(options.iter().map(text)),
            Marks::Amounts(amounts) => serializer
                .collect_map(amounts.iter().map(|(option, amount)| (text(option), amount))),
        }
    }
}

/// JCS asks two things of a flat map: keys in UTF-16 order, and numbers as JavaScript writes them.
/// The general writer parses each key again, so this is worth more than 15% of sealing scores.
fn canonical_map(amounts: &[(OptionIx, f64)], slate: &Slate) -> serde_json::Result<String> {
    struct JavaScriptNumbers;

    impl Formatter for JavaScriptNumbers {
        fn write_f64<W: io::Write + ?Sized>(&mut self, to: &mut W, number: f64) -> io::Result<()> {
            to.write_all(ryu_js::Buffer::new().format(number).as_bytes())
        }
    }

    let mut pairs: Vec<_> = amounts.iter().map(|&(ix, amount)| (slate.text(ix), amount)).collect();
    pairs.sort_unstable_by(|(a, _), (b, _)| a.encode_utf16().cmp(b.encode_utf16()));
    let mut json = Vec::with_capacity(128);
    serde_json::Serializer::with_formatter(&mut json, JavaScriptNumbers).collect_map(pairs)?;
    String::from_utf8(json).map_err(ser::Error::custom)
}

fn read(json: &str, mechanism: Mechanism, names: &impl Names) -> Result<Marks, BallotError> {
    let refusal = Cell::new(None);
    let name = Name { names, mechanism, refusal: &refusal };
    let mut parser = serde_json::Deserializer::from_str(json);
    let marks = match mechanism.shape() {
        Shape::Single => name.deserialize(&mut parser).map(Marks::One),
        Shape::Ranking if json.trim_start().starts_with('{') => {
            return Err(BallotError::EqualRanks(mechanism));
        }
        Shape::Approvals | Shape::Ranking => parser.deserialize_seq(Many(&name)),
        Shape::Scores | Shape::Credits => parser.deserialize_map(Many(&name)),
    };
    let marks = marks.and_then(|marks| parser.end().map(|()| marks));
    marks.map_err(|_| refusal.take().unwrap_or(BallotError::WrongShape(mechanism)))
}

/// Parses one option's name into its position.
struct Name<'a, N> {
    names: &'a N,
    mechanism: Mechanism,
    /// Why parsing stopped, since serde's own errors can carry only text.
    refusal: &'a Cell<Option<BallotError>>,
}

impl<N: Names> Name<'_, N> {
    fn refuse<E: de::Error>(&self, refusal: BallotError) -> E {
        self.refusal.set(Some(refusal));
        E::custom("refused")
    }

    fn number<E: de::Error>(&self, number: Option<Number>) -> Result<OptionIx, E> {
        let option = number.and_then(|number| self.names.number(&number));
        option.ok_or_else(|| E::custom("not text"))?.map_err(|refusal| self.refuse(refusal))
    }
}

impl<'de, N: Names> DeserializeSeed<'de> for &Name<'_, N> {
    type Value = OptionIx;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<OptionIx, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de, N: Names> Visitor<'de> for &Name<'_, N> {
    type Value = OptionIx;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an option")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<OptionIx, E> {
        self.names.text(text).map_err(|refusal| self.refuse(refusal))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<OptionIx, E> {
        self.number(Some(number.into()))
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<OptionIx, E> {
        self.number(Some(number.into()))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<OptionIx, E> {
        self.number(Number::from_f64(number))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, _: A) -> Result<OptionIx, A::Error> {
        Err(self.refuse(match self.mechanism.shape() {
            Shape::Ranking => BallotError::EqualRanks(self.mechanism),
            _ => BallotError::WrongShape(self.mechanism),
        }))
    }
}

/// Parses an array of names, or a map of names to numbers.
struct Many<'a, N>(&'a Name<'a, N>);

impl<'de, N: Names> Visitor<'de> for Many<'_, N> {
    type Value = Marks;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a ballot")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut names: A) -> Result<Marks, A::Error> {
        let mut options = Vec::with_capacity(32);
        while let Some(option) = names.next_element_seed(self.0)? {
            options.push(option);
        }
        Ok(Marks::List(options))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Marks, A::Error> {
        let mut amounts = Vec::with_capacity(32);
        while let Some(option) = entries.next_key_seed(self.0)? {
            amounts.push((option, entries.next_value()?));
        }
        Ok(Marks::Amounts(amounts))
    }
}
