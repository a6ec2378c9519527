//! What the whole host must know about mail: how much it has sent today, and who has stopped it.
//!
//! It holds no address. A recipient is a keyed hash of theirs, and their token is that hash with a
//! MAC, so the ledger stores nothing for those who never stop their mail.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD as BASE64URL};
use quorate_base::{
    digest::Digest,
    error::Result,
    ids::Entropy,
    time::{DAY_SECONDS, Instant},
};
use quorate_store::{MAX_ID, Record, Storage, Table, Transaction, migrate};
use serde::{Deserialize, Serialize};

use crate::{Address, Failure};

/// Of a recipient's hash, and of its MAC.
const HALF_BYTES: usize = 16;

/// Record 0.
#[derive(Serialize, Deserialize)]
struct Ledger {
    /// Its own, so that tokens outlive the host's signing key.
    key: Digest,
    day: i64,
    sent: u32,
}

impl Record for Ledger {
    const TABLE: Table = Table::MailLedger;
}

/// Those who have stopped their mail, under a number that their hashes share.
#[derive(Default, Serialize, Deserialize)]
struct Stopped(Vec<Digest>);

impl Record for Stopped {
    const TABLE: Table = Table::MailLedger;
}

impl Ledger {
    fn recipient(&self, address: &Address) -> Vec<u8> {
        first_half(Digest::keyed(self.key, format!("address {}", address.folded())))
    }

    fn mac(&self, recipient: &[u8]) -> Vec<u8> {
        first_half(Digest::keyed(self.key, [b"token ", recipient].concat()))
    }

    /// The recipient whose token this is.
    fn holder_of(&self, token: &str) -> Option<Vec<u8>> {
        let bytes = BASE64URL.decode(token).ok()?;
        let (recipient, mac) = bytes.split_at_checked(HALF_BYTES)?;
        // Comparing hashes takes a time that says nothing of the MAC.
        (Digest::of(mac) == Digest::of(self.mac(recipient))).then(|| recipient.to_vec())
    }
}

fn first_half(digest: Digest) -> Vec<u8> {
    digest.0.into_iter().take(HALF_BYTES).collect()
}

/// The number of a recipient's record, and their entry in it.
fn place_of(recipient: &[u8]) -> (u64, Digest) {
    let entry = Digest::of(recipient);
    (1 + entry.leading_u64() % (MAX_ID - 1), entry)
}

/// Counts one message against the day's cap, and gives its recipient's token.
pub fn clear(
    storage: &mut dyn Storage,
    to: &Address,
    per_day: u32,
    now: Instant,
    entropy: &mut dyn Entropy,
) -> Result<Result<String, Failure>> {
    migrate(storage)?;
    let mut store = Transaction::new(storage);
    let day = now.unix_seconds().div_euclid(DAY_SECONDS.into());
    let ledger = match store.get::<Ledger>(0_u32)? {
        Some(ledger) if ledger.day >= day => ledger,
        Some(ledger) => Ledger { day, sent: 0, ..ledger },
        None => {
            store.stamp_format();
            Ledger { key: Digest(entropy.bytes()?), day, sent: 0 }
        }
    };
    let recipient = ledger.recipient(to);
    let (id, entry) = place_of(&recipient);
    if store.get(id)?.is_some_and(|Stopped(entries)| entries.contains(&entry)) {
        return Ok(Err(Failure::Stopped));
    }
    if ledger.sent >= per_day {
        return Ok(Err(Failure::CapReached));
    }
    let token = BASE64URL.encode([recipient.clone(), ledger.mac(&recipient)].concat());
    store.put(0_u32, &Ledger { sent: ledger.sent + 1, ..ledger })?;
    let commit = store.into_commit();
    storage.commit(&commit).map(|()| Ok(token))
}

/// Uncounts a message that the server deferred, whose retries would otherwise use up the cap.
pub fn give_back(storage: &mut dyn Storage) -> Result<()> {
    migrate(storage)?;
    let mut store = Transaction::new(storage);
    let Some(ledger) = store.get::<Ledger>(0_u32)? else { return Ok(()) };
    store.put(0_u32, &Ledger { sent: ledger.sent.saturating_sub(1), ..ledger })?;
    let commit = store.into_commit();
    storage.commit(&commit)
}

/// Whether the token's holder has stopped their mail, after `wish` is granted if there is one.
/// `None` for a token that this host did not make.
pub fn preference(
    storage: &mut dyn Storage,
    token: &str,
    wish: Option<bool>,
) -> Result<Option<bool>> {
    migrate(storage)?;
    let mut store = Transaction::new(storage);
    let holder = store.get::<Ledger>(0_u32)?.and_then(|ledger| ledger.holder_of(token));
    let Some((id, entry)) = holder.as_deref().map(place_of) else { return Ok(None) };
    let Stopped(mut entries) = store.get(id)?.unwrap_or_default();
    let was_stopped = entries.contains(&entry);
    let Some(stops) = wish.filter(|it| *it != was_stopped) else { return Ok(Some(was_stopped)) };
    entries.retain(|it| *it != entry);
    entries.extend(stops.then_some(entry));
    match entries.is_empty() {
        true => store.delete::<Stopped>(id)?,
        false => store.put(id, &Stopped(entries))?,
    }
    let commit = store.into_commit();
    storage.commit(&commit).map(|()| Some(stops))
}
