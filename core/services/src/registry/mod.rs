//! A searchable list of GRP hosts. It holds what each says of itself, and nothing of any room.

mod catalog;
mod http;
mod listing;
mod page;
mod report;

pub use catalog::{Answer, Catalog, Question};
pub use http::{HOSTS_PATH, PAGE_PATH, Results, Search, Submission, advertisement};
pub use listing::{Listing, Profile};
pub use report::Conformance;
