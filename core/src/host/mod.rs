//! The host as its operator configured it, and what it says about itself.

mod discovery;
mod settings;
mod site;

pub use discovery::DISCOVERY_PATH;
pub use settings::{Host, Limits, Runtime, SETTING_PREFIX};
pub use site::Site;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
