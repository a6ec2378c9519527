//! Comparing, measuring and shortening users' text.

use std::{borrow::Cow, io};

use icu_normalizer::{ComposingNormalizerBorrowed, DecomposingNormalizerBorrowed};
use icu_properties::{
    CodePointSetData,
    props::{DefaultIgnorableCodePoint, EmojiModifier, ExtendedPictographic},
};
use serde::Serialize;

/// At most `max` characters of `text`, followed by an ellipsis if any were cut.
pub fn clip(text: &str, max: usize) -> Cow<'_, str> {
    if text.len() <= max {
        return Cow::Borrowed(text);
    }
    let cut = text.char_indices().nth(max);
    match cut.and_then(|(end, _)| text.get(..end)) {
        Some(head) => Cow::Owned(format!("{head}…")),
        None => Cow::Borrowed(text),
    }
}

/// Like [`clip`], to the characters that take at most `bytes` inside a JSON string.
pub fn fit(text: &str, bytes: usize) -> Cow<'_, str> {
    let mut used = 0;
    let fitting = text.chars().take_while(|character| {
        used += json_len(character) - 2;
        used <= bytes
    });
    clip(text, fitting.count())
}

/// Users' text as it appears inside a message: short, quoted and on one line.
pub fn quote(text: &str) -> String {
    serde_json::to_string(&clip(text, 80)).unwrap_or_default()
}

/// The text in Unicode's composed form, so that an accent compares equal however it was typed.
pub fn nfc(text: &str) -> Cow<'_, str> {
    match text.is_ascii() {
        true => Cow::Borrowed(text),
        false => ComposingNormalizerBorrowed::new_nfc().normalize(text),
    }
}

/// The text in Unicode's decomposed form, as macOS often gives it.
pub fn nfd(text: &str) -> Cow<'_, str> {
    DecomposingNormalizerBorrowed::new_nfd().normalize(text)
}

/// What a reader sees of the text: composed, without invisible characters, and with one space
/// between words. Two texts look alike when their appearances are equal.
pub fn appearance(text: &str) -> Cow<'_, str> {
    let is_plain_word = |word: &str| !word.is_empty() && word.bytes().all(|b| b.is_ascii_graphic());
    if text.split(' ').all(is_plain_word) {
        return Cow::Borrowed(text);
    }
    let mut seen = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        let previous = seen.chars().next_back();
        if is_space(character) {
            seen.extend(previous.filter(|previous| *previous != ' ').map(|_| ' '));
        } else if !is_unseen(character) || shapes_emoji(previous, character, characters.peek()) {
            seen.push(character);
        }
    }
    Cow::Owned(nfc(seen.trim_end()).into_owned())
}

/// The form in which names are compared: their [`appearance`], without case or variants such as
/// full-width letters.
pub fn fold(text: &str) -> String {
    let seen = appearance(text);
    if seen.is_ascii() {
        return seen.to_ascii_lowercase();
    }
    let nfkc = ComposingNormalizerBorrowed::new_nfkc();
    // Passing through upper case unites letters that have two lower-case forms, like ß and ss.
    let upper = nfkc.normalize(&seen).to_lowercase().to_uppercase();
    nfkc.normalize_iter(upper.chars().flat_map(char::to_lowercase)).collect()
}

/// Whether a reader sees nothing of the text.
pub fn is_blank(text: &str) -> bool {
    text.chars().all(is_unseen)
}

/// Whether the character leaves no mark of its own.
pub fn is_unseen(character: char) -> bool {
    let is_ignorable = || CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(character);
    is_space(character) || character.is_control() || (!character.is_ascii() && is_ignorable())
}

fn is_space(character: char) -> bool {
    const BLANK_BRAILLE_CELL: char = '\u{2800}';
    character.is_whitespace() || character == BLANK_BRAILLE_CELL
}

/// Whether an invisible character changes the emoji that it stands in: a joiner makes one picture
/// of two, and tags turn a black flag into a region's.
fn shapes_emoji(previous: Option<char>, character: char, next: Option<&char>) -> bool {
    const JOINER: char = '\u{200d}';
    const BLACK_FLAG: char = '\u{1f3f4}';
    let is_picture = |it| CodePointSetData::new::<ExtendedPictographic>().contains(it);
    let is_skin_tone = |it| CodePointSetData::new::<EmojiModifier>().contains(it);
    match (previous, character, next) {
        (Some(previous), JOINER, Some(&next)) => {
            (is_picture(previous) || is_skin_tone(previous)) && is_picture(next)
        }
        (Some(BLACK_FLAG | '\u{e0020}'..='\u{e007e}'), '\u{e0020}'..='\u{e007f}', _) => true,
        _ => false,
    }
}

/// `a, b, c and 4 more`: the `shown` items out of `total`.
pub fn list_some(shown: impl IntoIterator<Item = String>, total: usize) -> String {
    let shown: Vec<String> = shown.into_iter().collect();
    match total.saturating_sub(shown.len()) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// The number of bytes that `value` takes as JSON.
pub fn json_len(value: &(impl Serialize + ?Sized)) -> usize {
    struct Counter(usize);

    impl io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 = self.0.saturating_add(bytes.len());
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    let mut counter = Counter(0);
    // A value that cannot be serialised fails again, with its error, when it is written.
    let _ = serde_json::to_writer(&mut counter, value);
    counter.0
}
