//! The options of one decision.

use foldhash::HashMap;
use quorate_base::text::{appearance, clip, fold, is_blank, is_unseen, list_some, quote};
use serde::{Deserialize, Serialize, Serializer};

/// An option's position on its slate, from zero. People count options from one.
#[cfg_attr(feature = "typescript", tsify::declare)]
pub type OptionIx = u16;

/// Distinct options in a fixed order, kept exactly as they were given.
///
/// A slate that is deserialised or converted from a list compares its options byte for byte. One
/// that people will choose from is made by [`Slate::asked`], and grows only by what
/// [`Slate::check_proposal`] allows, so that no ballot lands on an option its voter did not mean.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Slate {
    options: Vec<String>,
    positions: HashMap<String, OptionIx>,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum SlateError {
    #[error("option {0} is listed twice")]
    Repeated(String),
    #[error("a slate holds at most {} options", Slate::MAX_OPTIONS)]
    Full,
    #[error("an option must have something visible in it")]
    Blank,
    #[error(
        "options #{first} and #{second} both read {text}: they differ only in spacing, invisible characters or Unicode form"
    )]
    LookAlike { first: usize, second: usize, text: String },
    #[error(
        "{given} is how ballots name an existing option, so it would capture them; reword it, like {suggested}"
    )]
    IsNumber { given: String, suggested: String },
    #[error(
        "{given} is how ballots would name a later option, so it could capture them; reword it, like {suggested}"
    )]
    CouldBecomeNumber { given: String, suggested: String },
}

/// Which forms of number name a slate's options by position. A form stops doing so once an
/// option's own text is such a number, from zero to the slate's length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numbering {
    /// `2`, `"2"` and `"#2"` all name the second option.
    Either,
    /// Only `"#2"` does.
    HashOnly,
    /// Only `2` and `"2"` do.
    PlainOnly,
    /// No number does.
    TextOnly,
}

impl Numbering {
    pub(crate) fn allows(self, numeral: Numeral) -> bool {
        matches!(
            (self, numeral.has_hash),
            (Self::Either, _) | (Self::HashOnly, true) | (Self::PlainOnly, false)
        )
    }
}

/// Text that reads as `2` or `#2`.
#[derive(Clone, Copy)]
pub(crate) struct Numeral {
    pub has_hash: bool,
    pub number: usize,
}

impl Numeral {
    pub fn read(text: &str) -> Option<Self> {
        // This stops at the first letter, so ordinary options are never normalised.
        if !text.chars().all(|it| it.is_ascii_digit() || it == '#' || is_unseen(it)) {
            return None;
        }
        let seen = appearance(text);
        let digits = seen.strip_prefix('#').unwrap_or(&seen);
        let number = digits.parse().ok().filter(|_| digits == "0" || !digits.starts_with('0'))?;
        Some(Self { has_hash: seen.starts_with('#'), number })
    }
}

impl Slate {
    /// The protocol's ceiling on `max_options`.
    pub const MAX_OPTIONS: usize = 500;

    /// The slate of a new decision, on which no two options look alike.
    pub fn asked(options: Vec<String>) -> Result<Self, SlateError> {
        let slate = Self::try_from(options)?;
        let mut numbers = HashMap::default();
        for (second, option) in (1..).zip(&slate.options) {
            if is_blank(option) {
                return Err(SlateError::Blank);
            }
            if let Some(first) = numbers.insert(appearance(option), second) {
                return Err(SlateError::LookAlike {
                    first,
                    second,
                    text: quote(&appearance(option)),
                });
            }
        }
        Ok(slate)
    }

    /// The option that a proposal is or looks like, or `None` if it is new and may be pushed.
    pub fn check_proposal(&self, proposal: &str) -> Result<Option<OptionIx>, SlateError> {
        let seen = appearance(proposal);
        let twin = || (0..).zip(&self.options).find(|(_, option)| appearance(option) == seen);
        if let Some(existing) = self.position(proposal).or_else(|| Some(twin()?.0)) {
            return Ok(Some(existing));
        }
        if seen.is_empty() {
            return Err(SlateError::Blank);
        }
        let Some(numeral) = Numeral::read(proposal) else { return Ok(None) };
        let (given, suggested) = (quote(&seen), quote(&format!("{seen} (as a value)")));
        // Where all the options are numbers, as with bids, one more is what voters expect.
        let all_are_numbers = self.options.iter().all(|option| {
            appearance(option).trim_start_matches('#').parse().is_ok_and(f64::is_finite)
        });
        let is_taken = self.numbered(numeral).is_some();
        let own_number = self.len() + 1;
        if is_taken && (self.numbering().allows(numeral) || !all_are_numbers) {
            Err(SlateError::IsNumber { given, suggested })
        } else if (own_number + 1..=Self::MAX_OPTIONS).contains(&numeral.number) && !all_are_numbers
        {
            Err(SlateError::CouldBecomeNumber { given, suggested })
        } else {
            Ok(None)
        }
    }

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

    #[inline]
    pub(crate) fn has(&self, option: OptionIx) -> bool {
        usize::from(option) < self.len()
    }

    /// The option's text; empty for a position beyond the slate.
    pub fn text(&self, option: OptionIx) -> &str {
        self.options.get(usize::from(option)).map_or("", String::as_str)
    }

    pub fn position(&self, text: &str) -> Option<OptionIx> {
        self.positions.get(text).copied()
    }

    pub fn numbering(&self) -> Numbering {
        let numerals = self.options.iter().filter_map(|option| Numeral::read(option));
        let (mut plain_is_text, mut hash_is_text) = (false, false);
        for numeral in numerals.filter(|numeral| numeral.number <= self.len()) {
            plain_is_text |= !numeral.has_hash;
            hash_is_text |= numeral.has_hash;
        }
        match (plain_is_text, hash_is_text) {
            (false, false) => Numbering::Either,
            (true, false) => Numbering::HashOnly,
            (false, true) => Numbering::PlainOnly,
            (true, true) => Numbering::TextOnly,
        }
    }

    /// The option at the position that a numeral gives, whatever the slate's [`Numbering`].
    pub(crate) fn numbered(&self, numeral: Numeral) -> Option<OptionIx> {
        (1..=self.len()).contains(&numeral.number).then(|| (numeral.number - 1) as OptionIx)
    }

    /// The option that differs from `text` only by case, spacing or the style of quotation marks.
    pub fn resembling(&self, text: &str) -> Option<&str> {
        const QUOTATION_MARKS: &str = "\"`´ʼ‘’‚‛“”„‟‹›«»′″「」『』";
        let outline = |text: &str| {
            let plain = text.replace(|it| QUOTATION_MARKS.contains(it), "'");
            fold(&plain).replace(' ', "")
        };
        let wanted = outline(text);
        self.options.iter().map(String::as_str).find(|option| outline(option) == wanted)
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
        slate.options.reserve(options.len().min(Self::MAX_OPTIONS));
        slate.positions.reserve(slate.options.capacity());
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
