//! Measuring and shortening users' text.

use std::{borrow::Cow, io};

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

/// The form in which names are compared: without case or surrounding space.
pub fn fold(text: &str) -> String {
    text.trim().to_lowercase()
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
