//! The parts of a host that stand beside its rooms: the audit log, the registry, and the
//! administrator's index.
//!
//! Each keeps its own storage and knows nothing of a room: [`audit`] is given receipts' hashes,
//! [`registry`] other hosts' documents, and [`index`] rooms' notices. The caller does all
//! fetching, and supplies the time.

pub mod audit;
pub mod index;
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
