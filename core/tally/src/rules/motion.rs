//! The line that a motion must reach.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::quantity::Quantity;

/// What a motion's share is taken of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Base {
    /// The ballots for and against, without abstentions.
    Ballots,
    /// Everyone entitled to vote, whether or not they respond.
    Roll,
}

/// The support that carries a motion: `{"at_least": 3}`, `{"at_least": "3/4", "of": "ballots"}` or
/// `{"more_than": "1/2", "of": "roll"}`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Written", into = "Written")]
#[schemars(inline)]
pub struct Motion {
    line: Quantity,
    /// Whether exactly the line falls short.
    strict: bool,
    /// Present exactly when the line is a share.
    of: Option<Base>,
}

// Receipts sign this as it serialises, so fields stand in JCS order.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = r#"a motion, like {"at_least": 3}"#)]
#[schemars(inline)]
struct Written {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    at_least: Option<Quantity>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    more_than: Option<Quantity>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    of: Option<Base>,
}

impl TryFrom<Written> for Motion {
    type Error = &'static str;

    fn try_from(Written { at_least, more_than, of }: Written) -> Result<Self, Self::Error> {
        let ((Some(line), None) | (None, Some(line))) = (at_least, more_than) else {
            return Err("expected either at_least or more_than");
        };
        let strict = more_than.is_some();
        match (line, of) {
            (Quantity::Share(_), None) => Err(r#"a share needs "of": "ballots" or "of": "roll""#),
            (Quantity::Number(_), Some(_)) => Err(r#""of" goes only with a share, like "3/4""#),
            (Quantity::Share(_), _) if strict && line.least_exceeding(1) > 1 => {
                Err("nothing can be more than the whole; use at_least for unanimity")
            }
            _ => Ok(Self { line, strict, of }),
        }
    }
}

impl From<Motion> for Written {
    fn from(Motion { line, strict, of }: Motion) -> Self {
        Self { at_least: (!strict).then_some(line), more_than: strict.then_some(line), of }
    }
}

impl Motion {
    /// The least weight in favour that carries the motion, when ballots of weight `cast` are in.
    pub fn needed(self, cast: u64, roll: u64) -> u64 {
        let total = if self.of == Some(Base::Ballots) { cast } else { roll };
        match self.strict {
            true => self.line.least_exceeding(total),
            false => self.line.least_reaching(total).max(1),
        }
    }

    pub fn base(self) -> Option<Base> {
        self.of
    }
}

impl fmt::Display for Motion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.strict { "more than " } else { "at least " })?;
        match (self.line, self.of) {
            (Quantity::Number(1), _) => f.write_str("1 vote"),
            (Quantity::Number(number), _) => write!(f, "{number} votes"),
            (Quantity::Share(share), Some(Base::Ballots)) => write!(f, "{share} of the votes cast"),
            (Quantity::Share(share), _) => write!(f, "{share} of the votes on the roll"),
        }
    }
}
