//! The Group Resolution Protocol (GRP v0.1) as pure functions.
//!
//! Nothing here performs I/O, reads a clock or draws randomness: storage, time and entropy are
//! arguments. The same code therefore runs in the Worker, in a browser and on a virtual clock.
//!
//! | To | Start at |
//! |---|---|
//! | count ballots | [`tally::Election`] |
//! | check receipts | [`receipt::verify`] |
//! | issue or check mandates | [`identity`] |
//! | host a room | [`api::RoomServer`], over your own [`store::Storage`] |
//!
//! # Example
//!
//! A room in memory makes one decision, whose receipt is then checked and recounted.
//!
//! ```
//! use quorate_core::{
//!     api::{Arguments, Credentials, Draft, Op, Reply, RoomServer},
//!     digest::Digest,
//!     error::Result,
//!     ids::{self, Entropy},
//!     receipt::{jose::KeySet, verify::{Verdict, verify_receipt}},
//!     room::Inputs,
//!     settings::Host,
//!     site::Site,
//!     store::MemoryStorage,
//!     time::Instant,
//! };
//! use serde_json::{Value, json};
//!
//! /// Tokens are made from these bytes, so a real host takes them from the operating system.
//! struct Predictable(u64);
//!
//! impl Entropy for Predictable {
//!     fn bytes(&mut self) -> Result<[u8; 32]> {
//!         self.0 += 1;
//!         Ok(Digest::of(self.0.to_string()).0)
//!     }
//! }
//!
//! # fn main() -> Result<()> {
//! // The example key of RFC 8037. `quorate-host keygen` makes a real one.
//! let key = json!({
//!     "d": "nWGxne_9WmC6hEr0kuwsxERJxWl7MmkZcDusAxyuf2A",
//!     "x": "11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo",
//! });
//! let settings = [("SIGNING_KEY".into(), key.to_string()), ("AUDIT_LOG".into(), "false".into())];
//! let host = Host::from_settings(settings.into())?;
//! let site = Site { origin: "https://rooms.example".into(), is_local: false };
//! let mut entropy = Predictable(0);
//! let slug = ids::slug(Digest(entropy.bytes()?));
//! let now = Instant::from_unix_seconds(1_893_456_000);
//! let mut inputs = Inputs { host: &host, now, entropy: &mut entropy };
//! let mut server = RoomServer::new(MemoryStorage::default());
//!
//! let mut call = |op, token: Option<&str>, body: Value| -> Result<Value> {
//!     let credentials = Credentials { bearer: token.map(Into::into), ..Default::default() };
//!     let arguments = Arguments::json(body.to_string());
//!     let draft = Draft { op, slug: slug.clone(), target: None, arguments, credentials };
//!     let mut text = String::new();
//!     match server.handle(&draft.into_call(None, site.clone())?, &[], &mut inputs)? {
//!         Reply::Json(json) => text = json,
//!         Reply::Pages(mut pages) => {
//!             while !pages.is_done() {
//!                 text += &server.next_chunk(&mut pages, &mut inputs)?;
//!             }
//!         }
//!         _ => unreachable!("only waits, streams, passwords and the audit log need the others"),
//!     }
//!     Ok(serde_json::from_str(&text)?)
//! };
//!
//! let config = json!({ "early_close": true });
//! let room = json!({ "question": "Lunch?", "options": ["Soup", "Salad"], "config": config });
//! let created = call(Op::CreateRoom, None, room)?;
//! let token = created["creator_token"].as_str();
//! call(Op::Choose, token, json!({ "choice": "Soup" }))?;
//! let outcome = call(Op::Outcome, token, json!({}))?;
//!
//! let receipt = outcome["decisions"][0]["receipt_jws"].as_str().unwrap();
//! let report = verify_receipt(receipt, &KeySet { keys: host.document.keys.clone() });
//! assert_eq!((report.signature, report.replay), (Verdict::Verified, Verdict::Verified));
//! assert_eq!(report.content.unwrap().winner.as_deref(), Some("Soup"));
//! # Ok(())
//! # }
//! ```

pub use quorate_api as api;
#[cfg(feature = "ballot-files")]
pub use quorate_ballot_files as ballot_files;
pub use quorate_base::{digest, error, fields, ids, site, text, time};
pub use quorate_identity as identity;
pub use quorate_mail as mail;
pub use quorate_receipt as receipt;
pub use quorate_room as room;
pub use quorate_services::{advertisements, audit, index, registry};
pub use quorate_settings as settings;
pub use quorate_signin as signin;
pub use quorate_store as store;
pub use quorate_tally as tally;
