//! Telling a caller which call to make next, in the terms of the transport that they came by.

use serde_json::Value;

use crate::{
    dialect::Wording,
    operations::{Catalog, Op},
    rest::BASE_PATH,
};

#[derive(Clone, Copy)]
pub struct Hints<'a> {
    pub slug: &'a str,
    pub wording: Wording,
}

impl Hints<'_> {
    /// The room's REST path, followed by `rest`.
    pub fn path(self, rest: &str) -> String {
        [BASE_PATH, "/", self.slug, rest].concat()
    }

    /// A call whose `fields` the caller fills in.
    pub fn call(self, op: Op, fields: &str) -> String {
        match fields {
            "" => self.name(op),
            _ => [&self.name(op), " {", fields, "}"].concat(),
        }
    }

    /// A read with one argument.
    pub fn read(self, op: Op, name: &str, value: impl Into<Value>) -> String {
        match (self.wording, value.into()) {
            (Wording::Tools, value) => self.call(op, &format!("{name}: {value}")),
            (Wording::Paths, Value::String(word)) => format!("{}?{name}={word}", self.name(op)),
            (Wording::Paths, number) => format!("{}?{name}={number}", self.name(op)),
        }
    }

    pub fn changes(self, since: u64) -> String {
        self.read(Op::Read, "since", since)
    }

    pub fn history(self) -> String {
        self.read(Op::Decisions, "limit", 20)
    }

    pub fn outcome(self) -> String {
        self.call(Op::Outcome, if self.wording == Wording::Tools { "decision" } else { "" })
    }

    pub fn wait(self, since: u64) -> String {
        match self.wording {
            Wording::Tools => self.read(Op::Wait, "since", since),
            Wording::Paths => {
                format!("{}?for=activity&since_seq={since}", self.name(Op::NextAction))
            }
        }
    }

    fn name(self, op: Op) -> String {
        let spec = op.spec();
        match (self.wording, spec.catalog) {
            (Wording::Tools, Some(Catalog::Host)) => [spec.name, " (host tool)"].concat(),
            (Wording::Tools, _) => spec.name.to_owned(),
            (Wording::Paths, _) => {
                let rest = spec.path.and_then(|path| path.strip_prefix("/{slug}"));
                [spec.verb.name(), " ", BASE_PATH, "/", self.slug, rest.unwrap_or_default()]
                    .concat()
            }
        }
    }
}
