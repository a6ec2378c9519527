//! Finding the option that a ballot names.

use std::{borrow::Cow, cell::OnceCell};

use foldhash::HashMap;
use quorate_base::text::{appearance, quote};
use serde_json::Number;

use crate::{
    ballot::BallotError,
    slate::{Numbering, Numeral, OptionIx, Slate},
};

/// A way to turn the names on one ballot into options.
pub(crate) trait Names {
    fn text(&self, text: &str) -> Result<OptionIx, BallotError>;

    /// `None` if numbers are not names.
    fn number(&self, number: &Number) -> Option<Result<OptionIx, BallotError>>;
}

/// Exact text alone. A verifier uses only this, and so carries no Unicode tables.
impl Names for Slate {
    fn text(&self, text: &str) -> Result<OptionIx, BallotError> {
        self.position(text).ok_or_else(|| BallotError::UnknownOption(text.to_owned()))
    }

    fn number(&self, _: &Number) -> Option<Result<OptionIx, BallotError>> {
        None
    }
}

/// Names as voters write them: exact text, text that looks the same, or a number. Each index is
/// built when first needed, so exact text costs one look-up.
pub(crate) struct AsWritten<'a> {
    slate: &'a Slate,
    numbering: OnceCell<Numbering>,
    by_appearance: OnceCell<HashMap<Cow<'a, str>, Vec<OptionIx>>>,
    /// The options whose text is a number of any kind, such as `1.50` or `-3`.
    values: OnceCell<Vec<(OptionIx, Cow<'a, str>)>>,
}

impl<'a> AsWritten<'a> {
    pub fn new(slate: &'a Slate) -> Self {
        Self {
            slate,
            numbering: OnceCell::new(),
            by_appearance: OnceCell::new(),
            values: OnceCell::new(),
        }
    }

    fn numbering(&self) -> Numbering {
        *self.numbering.get_or_init(|| self.slate.numbering())
    }

    fn look_alikes(&self, text: &str) -> Vec<OptionIx> {
        let index = self.by_appearance.get_or_init(|| {
            let mut index: HashMap<_, Vec<_>> = HashMap::default();
            for (option, text) in (0..).zip(self.slate.options()) {
                index.entry(appearance(text)).or_default().push(option);
            }
            index
        });
        index.get(&*appearance(text)).cloned().unwrap_or_default()
    }

    fn with_value(&self, number: &Number) -> Vec<OptionIx> {
        let values = self.values.get_or_init(|| {
            let options = (0..).zip(self.slate.options());
            let unlettered =
                options.filter(|(_, it)| !it.contains(|c: char| c.is_ascii_alphabetic()));
            let seen = unlettered.map(|(option, text)| (option, appearance(text)));
            seen.filter(|(_, text)| text.parse::<f64>().is_ok()).collect()
        });
        // Long ids are compared as integers, because neighbours share one `f64`.
        let is_equal = |text: &str| match (text.parse::<i128>(), number.as_i128()) {
            (Ok(text), Some(number)) => text == number,
            _ => text.parse().ok() == number.as_f64(),
        };
        values.iter().filter(|(_, text)| is_equal(text)).map(|(option, _)| *option).collect()
    }

    fn advice(&self) -> &'static str {
        match self.numbering() {
            Numbering::Either | Numbering::HashOnly => {
                r##"send an option's exact text as a string, or its position like "#1""##
            }
            Numbering::PlainOnly => {
                r#"send an option's exact text as a string, or its position like "1""#
            }
            Numbering::TextOnly => "send an option's exact text as a string",
        }
    }

    fn ambiguous(&self, given: String, first: OptionIx, second: OptionIx) -> BallotError {
        let name = |option: OptionIx| format!("#{} {}", option + 1, quote(self.slate.text(option)));
        BallotError::Ambiguous {
            given,
            first: name(first),
            second: name(second),
            advice: self.advice(),
        }
    }

    /// The refusal of a name that no option's text fits. It may be a position in the wrong form.
    fn unknown(&self, name: &str, is_position: bool) -> BallotError {
        match is_position {
            true => BallotError::NumberIsText { given: quote(name), advice: self.advice() },
            false => BallotError::UnknownOption(name.to_owned()),
        }
    }
}

impl Names for AsWritten<'_> {
    fn text(&self, text: &str) -> Result<OptionIx, BallotError> {
        if let Some(option) = self.slate.position(text) {
            return Ok(option);
        }
        let numbered = Numeral::read(text).and_then(|it| Some((it, self.slate.numbered(it)?)));
        // An option that looked like this numeral would have put its form out of use.
        if let Some((_, option)) = numbered.filter(|(it, _)| self.numbering().allows(*it)) {
            return Ok(option);
        }
        match *self.look_alikes(text) {
            [] => Err(self.unknown(text, numbered.is_some())),
            [option] => Ok(option),
            [first, second, ..] => Err(self.ambiguous(quote(text), first, second)),
        }
    }

    fn number(&self, number: &Number) -> Option<Result<OptionIx, BallotError>> {
        let whole = number.as_f64().filter(|number| number.fract() == 0.0);
        let numeral = Numeral { has_hash: false, number: whole.map_or(0, |it| it as usize) };
        let numbered = self.slate.numbered(numeral);
        Some(match (&*self.with_value(number), numbered) {
            ([], Some(option)) if self.numbering().allows(numeral) => Ok(option),
            ([], _) => Err(self.unknown(&number.to_string(), numbered.is_some())),
            (&[first, second, ..], _) | (&[first], Some(second)) if first != second => {
                Err(self.ambiguous(number.to_string(), first, second))
            }
            (&[option, ..], _) => Ok(option),
        })
    }
}
