//! What a visitor looks for, and what is found.

use std::cell::LazyCell;

use icu_normalizer::DecomposingNormalizerBorrowed;
use quorate_base::{
    error::{Result, invalid},
    fields::parse_query,
};
use serde::{Deserialize, Serialize};
use url::{Url, form_urlencoded};

use super::{Listing, Profile};

const MAX_QUERY_CHARS: usize = 200;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Search {
    /// Words that must all appear in a host's name, purpose, administrator or URL.
    pub q: String,
    /// Only hosts with the badge.
    pub verified: bool,
    pub offset: u32,
}

impl Search {
    /// Reads a program's query, in which an unknown parameter is a mistake.
    pub fn parse(query: &str) -> Result<Self> {
        let search: Self = parse_query(query)?;
        match search.q.chars().count() {
            0..=MAX_QUERY_CHARS => Ok(search),
            _ => Err(invalid(format!("query parameter q: at most {MAX_QUERY_CHARS} characters"))),
        }
    }

    /// Reads the query of a link to the page, to which other sites add parameters of their own.
    pub fn from_link(query: &str) -> Result<Self> {
        let ours = form_urlencoded::parse(query.as_bytes())
            .filter(|(name, _)| matches!(name.as_ref(), "q" | "verified" | "offset"));
        Self::parse(&form_urlencoded::Serializer::new(String::new()).extend_pairs(ours).finish())
    }

    /// The test of whether a listing has every word of `q`.
    pub(super) fn matcher(&self) -> impl Fn(&Listing) -> bool {
        let words: Vec<_> = self.q.split_whitespace().map(search_word).collect();
        move |Listing { url, profile: Profile { name, purpose, operator }, .. }| {
            let text =
                LazyCell::new(|| searchable(&format!("{name} {purpose} {} {url}", operator.name)));
            words.iter().all(|word| text.contains(word))
        }
    }
}

/// A listing holds only its host's origin, so any pasted link stands for that.
fn search_word(word: &str) -> String {
    let origin = Url::parse(word).ok().map(|url| url.origin()).filter(|origin| origin.is_tuple());
    match origin {
        Some(origin) => origin.ascii_serialization(),
        None => searchable(word.trim_end_matches('/')),
    }
}

/// Text without its case and its accents.
fn searchable(text: &str) -> String {
    let is_accent = |character: &char| ('\u{300}'..='\u{36f}').contains(character);
    let decomposed = DecomposingNormalizerBorrowed::new_nfd().normalize_iter(text.chars());
    decomposed.filter(|it| !is_accent(it)).flat_map(char::to_lowercase).collect()
}

/// One page of a search.
#[derive(Serialize, Deserialize)]
pub struct Results {
    pub total: usize,
    pub listings: Vec<Listing>,
}

impl Results {
    /// The query for the page after this one, if there is any.
    pub(super) fn next_query(&self, search: &Search) -> Option<String> {
        let offset = search.offset.saturating_add(self.listings.len() as u32);
        let next = ((offset as usize) < self.total).then(|| Search { offset, ..search.clone() });
        serde_urlencoded::to_string(next?).ok()
    }
}
