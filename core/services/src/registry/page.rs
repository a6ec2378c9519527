//! A search as HTML. The template escapes everything that a host or a visitor wrote.

use askama::Template;
use quorate_base::{
    error::{ApiError, Result},
    time::Iso,
};
use quorate_receipt::jose::KeySet;

use super::{PAGE_PATH, Results, Search};

#[derive(Template)]
#[template(path = "registry.html")]
struct Page<'a> {
    path: &'a str,
    search: &'a Search,
    results: &'a Results,
    trusted: &'a KeySet,
}

impl Page<'_> {
    /// The date, without the time of day.
    fn day(&self, time: &Iso) -> String {
        time.to_string().chars().take_while(|character| *character != 'T').collect()
    }
}

impl Results {
    /// The search form and what it found, for the slot in `www/registry.html`.
    pub fn to_html(&self, search: &Search, trusted: &KeySet) -> Result<String> {
        Page { path: PAGE_PATH, search, results: self, trusted }.render().map_err(ApiError::fault)
    }
}
