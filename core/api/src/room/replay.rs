//! Idempotency. A reply may hold a token, so it is stored encrypted under the caller's key, which
//! the host does not keep.

use base64::Engine;
use chacha20poly1305::{ChaCha20Poly1305, KeyInit, aead::Aead};
use quorate_base::{
    digest::Digest,
    error::{ApiError, Code, Result},
    time::{DAY_SECONDS, Instant},
};
use quorate_receipt::jose::BASE64URL;
use quorate_store::{ALL_IDS, MAX_ID, Order, Record, Table};
use serde::{Deserialize, Serialize};

use super::{Room, Turn};
use crate::ReplayKey;

/// The most records that one sweep drops, which bounds its commit.
const SWEEP_BATCH: usize = 2_000;

/// The replies whose keys hash to one id: nearly always one.
#[derive(Default, Serialize, Deserialize)]
struct Bucket(Vec<Stored>);

impl Record for Bucket {
    const TABLE: Table = Table::Replay;
    const PAGE: u32 = 32;
}

#[derive(Serialize, Deserialize)]
struct Stored {
    key: Digest,
    fingerprint: Digest,
    expires_at: Instant,
    nonce: [u8; 12],
    reply: String,
}

impl ReplayKey {
    fn name(&self) -> Digest {
        Digest::keyed(self.secret, "name")
    }

    fn cipher(&self) -> ChaCha20Poly1305 {
        ChaCha20Poly1305::new(&Digest::keyed(self.secret, "cipher").0.into())
    }

    /// The key's bucket, less what has expired.
    fn bucket(&self, turn: &Turn) -> Result<(u64, Vec<Stored>)> {
        let id = self.name().leading_u64() % MAX_ID;
        let Bucket(mut stored) = turn.ledger.get(id)?.unwrap_or_default();
        stored.retain(|stored| stored.expires_at > turn.now);
        Ok((id, stored))
    }
}

pub fn recall(key: &ReplayKey, turn: &Turn) -> Result<Option<String>> {
    let Some(stored) = key.bucket(turn)?.1.into_iter().find(|stored| stored.key == key.name())
    else {
        return Ok(None);
    };
    if stored.fingerprint != key.fingerprint {
        return Err(Code::IdempotencyConflict
            .because("this idempotency key was used for a different request")
            .hint("use a new key for each new request"));
    }
    let sealed = BASE64URL.decode(stored.reply).map_err(ApiError::fault)?;
    let reply =
        key.cipher().decrypt(&stored.nonce.into(), sealed.as_slice()).map_err(ApiError::fault)?;
    String::from_utf8(reply).map(Some).map_err(ApiError::fault)
}

impl Room {
    pub(super) fn remember_reply(
        &mut self,
        key: &ReplayKey,
        reply: &str,
        turn: &mut Turn,
    ) -> Result<()> {
        let (id, mut bucket) = key.bucket(turn)?;
        let nonce: [u8; 12] = turn.entropy.bytes()?.first_chunk().copied().unwrap_or_default();
        let reply = BASE64URL.encode(
            key.cipher().encrypt(&nonce.into(), reply.as_bytes()).map_err(ApiError::fault)?,
        );
        let expires_at = turn.now.plus_seconds(DAY_SECONDS);
        bucket.push(Stored {
            key: key.name(),
            fingerprint: key.fingerprint,
            expires_at,
            nonce,
            reply,
        });
        turn.ledger.put(id, &Bucket(bucket))?;
        if self.head.sweep_at.is_none() {
            self.head.sweep_at = Some(expires_at);
            self.save_head(turn)?;
        }
        Ok(())
    }

    /// Runs daily while any reply is stored, which spares each reply an index entry.
    pub(super) fn sweep_replays(&mut self, turn: &mut Turn) -> Result<()> {
        let (mut expired, mut again_in) = (Vec::new(), None);
        for row in turn.ledger.scan(ALL_IDS, Order::Ascending) {
            let (id, Bucket(stored)) = row?;
            if expired.len() == SWEEP_BATCH {
                again_in = Some(1);
                break;
            } else if stored.iter().all(|stored| stored.expires_at <= turn.clock) {
                expired.push(id);
            } else {
                again_in = Some(DAY_SECONDS);
            }
        }
        expired.into_iter().try_for_each(|id| turn.ledger.delete::<Bucket>(id))?;
        self.head.sweep_at = again_in.map(|seconds| turn.clock.plus_seconds(seconds));
        self.save_head(turn)
    }
}
