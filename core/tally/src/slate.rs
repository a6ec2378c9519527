//! The options of one decision.

use foldhash::HashMap;
use quorate_base::text::{clip, fold, list_some, quote};
use serde::{Deserialize, Serialize, Serializer};

/// An option's position on its slate, from zero. People count options from one.
#[cfg_attr(feature = "typescript", tsify::declare)]
pub type OptionIx = u16;

/// Distinct options in a fixed order, compared byte for byte.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Slate {
    options: Vec<String>,
    positions: HashMap<String, OptionIx>,
}

#[derive(Debug, thiserror::Error)]
pub enum SlateError {
    #[error("option {0} is listed twice")]
    Repeated(String),
    #[error("a slate holds at most {} options", Slate::MAX_OPTIONS)]
    Full,
}

impl Slate {
    /// The protocol's ceiling on `max_options`.
    pub const MAX_OPTIONS: usize = 500;

    pub fn push(&mut self, option: String) -> Result<OptionIx, SlateError> {
        if self.position(&option).is_some() {
            return Err(SlateError::Repeated(quote(&option)));
        }
        if self.len() == Self::MAX_OPTIONS {
            return Err(SlateError::Full);
        }
        let position = self.len() as OptionIx;
        self.positions.insert(option.clone(), position);
        self.options.push(option);
        Ok(position)
    }

    pub fn options(&self) -> &[String] {
        &self.options
    }

    pub fn len(&self) -> usize {
        self.options.len()
    }

    pub fn is_empty(&self) -> bool {
        self.options.is_empty()
    }

    /// The option's text; empty for a position beyond the slate.
    pub fn text(&self, option: OptionIx) -> &str {
        self.options.get(usize::from(option)).map_or("", String::as_str)
    }

    pub fn position(&self, text: &str) -> Option<OptionIx> {
        self.positions.get(text).copied()
    }

    /// The option that `2` or `#2` stands for.
    pub fn numbered(&self, text: &str) -> Option<OptionIx> {
        let digits = text.strip_prefix('#').unwrap_or(text);
        let number: OptionIx = digits.parse().ok().filter(|_| !digits.starts_with(['+', '0']))?;
        number.checked_sub(1).filter(|option| usize::from(*option) < self.len())
    }

    /// The option that differs from `text` only by case or spacing.
    pub fn resembling(&self, text: &str) -> Option<&str> {
        let squeeze = |text: &str| fold(text).split_whitespace().collect::<String>();
        let wanted = squeeze(text);
        self.options.iter().map(String::as_str).find(|option| squeeze(option) == wanted)
    }

    /// The options by number, short enough for an error message.
    pub fn listing(&self) -> String {
        let numbered = (1..).zip(&self.options).take(20);
        list_some(numbered.map(|(n, text)| format!("#{n} {}", quote(&clip(text, 40)))), self.len())
    }
}

impl TryFrom<Vec<String>> for Slate {
    type Error = SlateError;

    fn try_from(options: Vec<String>) -> Result<Self, SlateError> {
        let mut slate = Self::default();
        for option in options {
            slate.push(option)?;
        }
        Ok(slate)
    }
}

impl Serialize for Slate {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.options.serialize(serializer)
    }
}
