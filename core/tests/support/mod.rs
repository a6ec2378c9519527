//! A whole room on a virtual clock, shared by the tests, the simulation and the fuzzers.
#![allow(dead_code, unused_imports, reason = "each of those uses a part")]

mod caller;
mod dice;
mod disk;
mod post;
mod receipts;
mod room;

pub use caller::{Caller, ISSUER, grant};
pub use dice::Dice;
pub use disk::{Disk, Fault, table_of};
pub use post::{Post, mailing_host};
pub use receipts::{keys, payload_of, receipt_rows, verified_chain};
pub use room::{ORIGIN, SLUG, START, TestRoom, host, host_with, host_with_key, site};
use serde_json::Value;

pub fn items(array: &Value) -> &[Value] {
    array.as_array().unwrap_or_else(|| panic!("not an array: {array}"))
}

pub fn text(string: &Value) -> &str {
    string.as_str().unwrap_or_else(|| panic!("not a string: {string}"))
}

pub fn number(number: &Value) -> u64 {
    number.as_u64().unwrap_or_else(|| panic!("not a whole number: {number}"))
}

/// One member of each object in an array.
pub fn column(rows: &Value, name: &str) -> Value {
    items(rows).iter().map(|row| row[name].clone()).collect()
}

/// `base` with the members of `extra` added or replaced.
pub fn merged(mut base: Value, extra: Value) -> Value {
    base.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    base
}
