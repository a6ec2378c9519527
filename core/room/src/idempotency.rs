//! Remembered replies. One may hold a token, so it is stored encrypted under the caller's key,
//! which the host does not keep.

use base64::Engine;
use chacha20poly1305::{ChaCha20Poly1305, KeyInit, aead::Aead};
use quorate_base::{
    digest::Digest,
    error::{ApiError, Result},
    time::DAY_SECONDS,
};
use quorate_receipt::jose::BASE64URL;
use quorate_store::{ALL_IDS, MAX_ID, Order};
use serde::{Deserialize, Serialize};

use crate::{
    refusal::{AccessRefusal, Refusal},
    room::Room,
    stored::{RememberedReply, ReplyBucket},
    turn::Turn,
};

/// The most records that one sweep drops, which bounds its commit.
const SWEEP_BATCH: usize = 2_000;

/// An idempotency key, bound to its credential.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct IdempotencyKey {
    /// It finds the remembered reply and decrypts it, and is never stored.
    pub secret: Digest,
    /// Of the operation and its arguments.
    pub fingerprint: Digest,
}

impl IdempotencyKey {
    /// The reply that was given under this key in the last day.
    pub fn recall(&self, turn: &Turn) -> Result<Option<String>, Refusal> {
        let (_, bucket) = self.bucket(turn)?;
        let Some(found) = bucket.into_iter().find(|it| it.key == self.name()) else {
            return Ok(None);
        };
        if found.fingerprint != self.fingerprint {
            return Err(AccessRefusal::KeyReused.into());
        }
        let encrypted = BASE64URL.decode(found.reply).map_err(ApiError::fault)?;
        let reply = self.cipher().decrypt(&found.nonce.into(), encrypted.as_slice());
        Ok(Some(String::from_utf8(reply.map_err(ApiError::fault)?).map_err(ApiError::fault)?))
    }

    pub fn remember(&self, reply: &str, room: &mut Room, turn: &mut Turn) -> Result<()> {
        let (id, mut bucket) = self.bucket(turn)?;
        let nonce: [u8; 12] = turn.entropy.bytes()?.first_chunk().copied().unwrap_or_default();
        let encrypted = self.cipher().encrypt(&nonce.into(), reply.as_bytes());
        let expires_at = turn.now.plus_seconds(DAY_SECONDS);
        bucket.push(RememberedReply {
            key: self.name(),
            fingerprint: self.fingerprint,
            expires_at,
            nonce,
            reply: BASE64URL.encode(encrypted.map_err(ApiError::fault)?),
        });
        turn.store.put(id, &ReplyBucket(bucket))?;
        match room.head.sweep_at {
            Some(_) => Ok(()),
            None => room.update_head(turn, |head| head.sweep_at = Some(expires_at)),
        }
    }

    fn name(&self) -> Digest {
        Digest::keyed(self.secret, "name")
    }

    fn cipher(&self) -> ChaCha20Poly1305 {
        ChaCha20Poly1305::new(&Digest::keyed(self.secret, "cipher").0.into())
    }

    /// The key's bucket, less what has expired.
    fn bucket(&self, turn: &Turn) -> Result<(u64, Vec<RememberedReply>)> {
        let id = self.name().leading_u64() % MAX_ID;
        let ReplyBucket(mut replies) = turn.store.get(id)?.unwrap_or_default();
        replies.retain(|reply| reply.expires_at > turn.now);
        Ok((id, replies))
    }
}

/// Runs daily while any reply is stored, which spares each reply an index entry.
pub(crate) fn sweep(room: &mut Room, turn: &mut Turn) -> Result<()> {
    let (mut expired, mut again_in) = (Vec::new(), None);
    for row in turn.store.scan(ALL_IDS, Order::Ascending) {
        let (id, ReplyBucket(replies)) = row?;
        if expired.len() == SWEEP_BATCH {
            again_in = Some(1);
            break;
        } else if replies.iter().all(|reply| reply.expires_at <= turn.clock) {
            expired.push(id);
        } else {
            again_in = Some(DAY_SECONDS);
        }
    }
    expired.into_iter().try_for_each(|id| turn.store.delete::<ReplyBucket>(id))?;
    let sweep_at = again_in.map(|seconds| turn.clock.plus_seconds(seconds));
    room.update_head(turn, |head| head.sweep_at = sweep_at)
}
