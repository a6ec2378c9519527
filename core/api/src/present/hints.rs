//! Telling a caller which call to make next.

use crate::rest::BASE_PATH;

#[derive(Clone, Copy)]
pub struct Hints<'a> {
    pub slug: &'a str,
}

impl Hints<'_> {
    /// The room's REST path, followed by `rest`.
    pub fn path(self, rest: &str) -> String {
        self.call("", rest)
    }

    pub fn get(self, rest: &str) -> String {
        self.call("GET ", rest)
    }

    pub fn post(self, rest: &str) -> String {
        self.call("POST ", rest)
    }

    fn call(self, verb: &str, rest: &str) -> String {
        [verb, BASE_PATH, "/", self.slug, rest].concat()
    }
}
