//! A searchable list of GRP hosts. It holds what each says of itself, and nothing of any room.
//!
//! The Worker parses a [`Search`] or a [`Submission`] and fetches hosts' documents. One object
//! keeps the [`Directory`], which stores the listings and says when each is to be read again.

mod directory;
mod http;
mod listing;
mod page;
mod report;
mod search;

pub use directory::{Directory, DirectoryReply, DirectoryRequest};
pub use http::{HOSTS_PATH, PAGE_PATH, Submission, advertisement};
pub use listing::{Failures, Listing, Profile};
pub use report::Conformance;
pub use search::{Results, Search};
