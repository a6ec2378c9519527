//! The public keys of the host that a backup came from. They signed the restored receipts, so this
//! host publishes them beside its own.

use std::collections::BTreeSet;

use quorate_base::{
    error::{Code, Result, invalid},
    text::quote,
};
use quorate_receipt::jose::Jwk;
use quorate_store::{Record, Storage, Table, Transaction, migrate};
use serde::{Deserialize, Serialize};

const MOST_KEYS: usize = 1_000;

#[derive(Default, Serialize, Deserialize)]
struct Adopted(Vec<Jwk>);

impl Record for Adopted {
    const TABLE: Table = Table::Head;
}

/// The ids of keys that must not come back with an older backup, since they may have leaked.
#[derive(Default, Serialize, Deserialize)]
struct Withdrawn(BTreeSet<String>);

impl Record for Withdrawn {
    const TABLE: Table = Table::Head;
}

/// Beside the index's totals.
const ADOPTED: u32 = 1;
const WITHDRAWN: u32 = 2;

pub fn adopted_keys(storage: &mut dyn Storage) -> Result<Vec<Jwk>> {
    migrate(storage)?;
    Ok(Transaction::new(storage).get::<Adopted>(ADOPTED)?.unwrap_or_default().0)
}

/// `own` are the keys in the host's settings, which need no adopting.
pub fn adopt_keys(storage: &mut dyn Storage, given: &[Jwk], own: &[Jwk]) -> Result<Vec<Jwk>> {
    let mut keys = adopted_keys(storage)?;
    let withdrawn = withdrawn_keys(storage)?;
    for key in given {
        let key = key.completed().map_err(|error| invalid(format!("keys: {error}")))?;
        if withdrawn.0.contains(&key.kid) {
            continue;
        }
        if own.iter().chain(&keys).any(|it| it.kid == key.kid && it.x != key.x) {
            return Err(Code::Conflict
                .because(format!("this host has another key with the id {}", quote(&key.kid)))
                .hint("give this host's key another kid"));
        }
        if !own.contains(&key) && !keys.contains(&key) {
            keys.push(key);
        }
        if keys.len() > MOST_KEYS {
            return Err(invalid(format!("keys: a host adopts at most {MOST_KEYS}")));
        }
    }
    save(storage, keys, &withdrawn)
}

pub fn withdraw_key(storage: &mut dyn Storage, kid: &str) -> Result<Vec<Jwk>> {
    let mut keys = adopted_keys(storage)?;
    keys.retain(|key| key.kid != kid);
    let mut withdrawn = withdrawn_keys(storage)?;
    withdrawn.0.insert(kid.to_owned());
    save(storage, keys, &withdrawn)
}

fn withdrawn_keys(storage: &mut dyn Storage) -> Result<Withdrawn> {
    Ok(Transaction::new(storage).get(WITHDRAWN)?.unwrap_or_default())
}

fn save(storage: &mut dyn Storage, keys: Vec<Jwk>, withdrawn: &Withdrawn) -> Result<Vec<Jwk>> {
    let (mut store, adopted) = (Transaction::new(storage), Adopted(keys));
    store.stamp_format();
    store.put(ADOPTED, &adopted)?;
    store.put(WITHDRAWN, withdrawn)?;
    let commit = store.into_commit();
    storage.commit(&commit).map(|()| adopted.0)
}
