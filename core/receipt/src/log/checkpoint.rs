//! A log's head as a signed note: c2sp.org/tlog-checkpoint and c2sp.org/signed-note.
//!
//! `tlog_tiles` and `signed_note` read and write the formats. The signatures are made and checked
//! with the same keys, and as strictly, as those of receipts.

use base64::{Engine, engine::general_purpose::STANDARD as BASE64};
use quorate_base::digest::Digest;
use signed_note::{Note, NoteError, Signature, VerificationError, Verifier, Verifiers};
use tlog_tiles::Hash;

use super::merkle::Head;
use crate::jose::{KeySet, PublicKey, SigningKey};

/// The byte that stands for Ed25519 in a note's keys.
const ED25519: u8 = 1;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum CheckpointError {
    #[error("it is not a checkpoint: expected a name, a size and a root, then signatures")]
    Malformed,
    #[error("it is not signed by any of the host's published keys")]
    UnknownKey,
    #[error("its signature does not match its text")]
    Signature,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Checkpoint {
    /// Names the log, and its keys.
    pub origin: String,
    pub head: Head,
    /// Further signed lines, each with its line feed. Quorate has one for each restore.
    pub extension: String,
}

impl Checkpoint {
    /// The text has line feeds, which a JWS's signing input cannot, so one key can sign both.
    /// Fails for an origin that cannot name a key, such as one with a space.
    pub fn sign(&self, key: &SigningKey) -> Result<String, CheckpointError> {
        self.note(key).ok_or(CheckpointError::Malformed)
    }

    fn note(&self, key: &SigningKey) -> Option<String> {
        let Self { origin, head, extension } = self;
        let text = tlog_tiles::Checkpoint::new(origin, head.size, Hash(head.root.0), extension)
            .ok()?
            .to_bytes();
        let id = key_id(origin, &key.public().public_key().ok()?);
        let signature = Signature::new(origin.clone(), id, key.sign(&text).into()).ok()?;
        String::from_utf8(Note::new(&text, &[signature]).ok()?.to_bytes()).ok()
    }

    /// Reads a note that one of `keys` has signed. Others' signatures are passed over.
    pub fn open(note: &str, keys: &KeySet) -> Result<Self, CheckpointError> {
        let (note, checkpoint) = parse(note).ok_or(CheckpointError::Malformed)?;
        let name = &checkpoint.origin;
        let usable = keys.keys.iter().filter_map(|key| key.public_key().ok());
        let keys =
            NoteKeys(usable.map(|key| NoteKey { name, id: key_id(name, &key), key }).collect());
        match note.verify(&keys) {
            Ok(_) => Ok(checkpoint),
            Err(NoteError::UnverifiedNote) => Err(CheckpointError::UnknownKey),
            Err(_) => Err(CheckpointError::Signature),
        }
    }

    /// What a note claims, whoever signed it.
    pub fn unverified(note: &str) -> Option<Self> {
        Some(parse(note)?.1)
    }
}

/// A note that was pasted or trimmed has lost its last line feed.
fn parse(note: &str) -> Option<(Note, Checkpoint)> {
    let note = Note::from_bytes(format!("{}\n", note.trim_end()).as_bytes()).ok()?;
    let text = tlog_tiles::Checkpoint::from_bytes(note.text()).ok()?;
    let head = Head { size: text.size(), root: Digest(text.hash().0) };
    Some((
        note,
        Checkpoint { origin: text.origin().into(), head, extension: text.extension().into() },
    ))
}

struct NoteKey<'a> {
    name: &'a str,
    id: u32,
    key: PublicKey,
}

impl Verifier for NoteKey<'_> {
    fn name(&self) -> &str {
        self.name
    }

    fn key_id(&self) -> u32 {
        self.id
    }

    fn verify(&self, text: &[u8], signature: &[u8]) -> bool {
        signature.try_into().is_ok_and(|signature| self.key.verifies(text, signature))
    }
}

/// Unlike the library's own list, this one accepts a key that is published under two ids.
struct NoteKeys<'a>(Vec<NoteKey<'a>>);

impl Verifiers for NoteKeys<'_> {
    fn verifier(&self, name: &str, id: u32) -> Result<&dyn Verifier, VerificationError> {
        match self.0.iter().find(|key| key.name == name && key.id == id) {
            Some(key) => Ok(key),
            None => Err(VerificationError::UnknownKey { name: name.into(), id }),
        }
    }
}

fn encoded(key: &PublicKey) -> Vec<u8> {
    [[ED25519].as_slice(), key.as_bytes()].concat()
}

fn key_id(name: &str, key: &PublicKey) -> u32 {
    signed_note::key_id(name, &encoded(key))
}

/// A key in the form that other signed-note tools take.
pub fn verifier_key(name: &str, key: &PublicKey) -> String {
    format!("{name}+{:08x}+{}", key_id(name, key), BASE64.encode(encoded(key)))
}
