//! The parts of a host that stand beside its rooms: the audit log and the registry.
//!
//! Each keeps its own storage and knows nothing of a room: [`audit`] is given receipts' hashes, and
//! [`registry`] other hosts' documents. The caller does all fetching, and supplies the time.

pub mod audit;
pub mod registry;

use quorate_base::site::Site;
use quorate_settings::Host;
use serde_json::{Map, Value};

/// The members that the services which are switched on add to the discovery document.
pub fn advertisements(host: &Host, site: &Site) -> Map<String, Value> {
    let log = host.audit_log.then(|| ("audit_log".into(), audit::advertisement(host, site)));
    let registry = host.registry.then(|| ("registry".into(), registry::advertisement(site)));
    log.into_iter().chain(registry).collect()
}
