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
use quorate_store::MAX_ID;
use serde::{Deserialize, Serialize};

use crate::{
    refusal::{AccessRefusal, Refusal},
    room::Room,
    stored::{RememberedReply, ReplyBucket},
    sweeping,
    turn::Turn,
};

/// An idempotency key, bound to its credential.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct IdempotencyKey {
    /// It finds the remembered reply and decrypts it, and is never stored.
    pub secret: Digest,
    /// Of the operation and its arguments.
    pub fingerprint: Digest,
}

/// Where a key's reply is stored, as one turn read it.
pub struct ReplySlot {
    key: IdempotencyKey,
    name: Digest,
    /// The replies whose names start alike, less those that have expired.
    bucket: Vec<RememberedReply>,
}

impl IdempotencyKey {
    pub fn slot(self, turn: &Turn) -> Result<ReplySlot> {
        let name = Digest::keyed(self.secret, "name");
        let ReplyBucket(mut bucket) = turn.store.get(bucket_id(name))?.unwrap_or_default();
        bucket.retain(|reply| reply.expires_at > turn.now);
        Ok(ReplySlot { key: self, name, bucket })
    }
}

impl ReplySlot {
    /// The reply that was given under the key in the last day.
    pub fn recall(&self) -> Result<Option<String>, Refusal> {
        let Some(found) = self.bucket.iter().find(|it| it.key == self.name) else {
            return Ok(None);
        };
        if found.fingerprint != self.key.fingerprint {
            return Err(AccessRefusal::KeyReused.into());
        }
        let encrypted = BASE64URL.decode(&found.reply).map_err(ApiError::fault)?;
        let reply = self.cipher().decrypt(&found.nonce.into(), encrypted.as_slice());
        Ok(Some(String::from_utf8(reply.map_err(ApiError::fault)?).map_err(ApiError::fault)?))
    }

    pub fn remember(mut self, reply: &str, room: &mut Room, turn: &mut Turn) -> Result<()> {
        let nonce: [u8; 12] = turn.entropy.bytes()?.first_chunk().copied().unwrap_or_default();
        let encrypted = self.cipher().encrypt(&nonce.into(), reply.as_bytes());
        self.bucket.push(RememberedReply {
            key: self.name,
            fingerprint: self.key.fingerprint,
            expires_at: turn.now.plus_seconds(DAY_SECONDS),
            nonce,
            reply: BASE64URL.encode(encrypted.map_err(ApiError::fault)?),
        });
        turn.store.put(bucket_id(self.name), &ReplyBucket(self.bucket))?;
        sweeping::schedule(room, turn)
    }

    fn cipher(&self) -> ChaCha20Poly1305 {
        ChaCha20Poly1305::new(&Digest::keyed(self.key.secret, "cipher").0.into())
    }
}

fn bucket_id(name: Digest) -> u64 {
    name.leading_u64() % MAX_ID
}
