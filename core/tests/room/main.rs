//! A room's behaviour, seen through its operations. `clause_3_8_…` tests §3.8 of GRP's Decisions.
#![cfg(test)]

mod administration;
mod agreement;
mod anonymous;
mod authority;
mod bindings;
mod budget;
mod cancelling;
mod choosing;
mod costs;
mod crowds;
mod discussion;
mod early_close;
mod eligibility;
mod forgery;
mod idempotency;
mod invites;
mod lifecycle;
mod limits;
mod links;
mod mail;
mod mail_at_random;
mod mandates;
mod membership;
mod moving;
mod names;
mod organisers;
mod paging;
mod passwords;
mod proxies;
mod quorum;
mod receipt_pages;
mod receipts;
mod recovery;
mod roll;
mod rules;
mod secrecy;
mod seen;
mod settings;
mod shorthand;
mod signing;
mod slate;
mod stale;
mod stored_format;
#[path = "../support/mod.rs"]
mod support;
mod voters_rights;
mod waiting;
mod watching;
mod webhooks;

mod prelude {
    pub use quorate_core::{api::Op, error::Code};
    pub use serde_json::{Value, json};

    pub use crate::{shorthand::*, support::*};
}
