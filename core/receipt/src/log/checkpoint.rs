//! A log's head as a signed note: c2sp.org/tlog-checkpoint and c2sp.org/signed-note.

use base64::{Engine, engine::general_purpose::STANDARD as BASE64};
use quorate_base::digest::Digest;

use super::Head;
use crate::jose::{KeyError, KeySet, PublicKey, SigningKey};

/// The byte that stands for Ed25519 in a note's keys.
const ED25519: u8 = 1;
const SIGNATURE_MARK: &str = "\u{2014} ";
/// Room for witnesses' signatures, while bounding the work that a note can ask for.
const MAX_SIGNATURES: usize = 100;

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
}

impl Checkpoint {
    /// The text has line feeds, which a JWS's signing input cannot, so one key can sign both.
    pub fn sign(&self, key: &SigningKey) -> Result<String, KeyError> {
        let Self { origin, head } = self;
        let text = format!("{origin}\n{}\n{}\n", head.size, BASE64.encode(head.root));
        let id = key_id(origin, &key.public().public_key()?);
        let signature = BASE64.encode([id.as_slice(), &key.sign(text.as_bytes())].concat());
        Ok(format!("{text}\n{SIGNATURE_MARK}{origin} {signature}\n"))
    }

    /// Reads a note that one of `keys` has signed. Others' signatures are passed over.
    pub fn open(note: &str, keys: &KeySet) -> Result<Self, CheckpointError> {
        let Note { body, checkpoint, signatures } =
            Note::parse(note).ok_or(CheckpointError::Malformed)?;
        let own = signatures.iter().filter(|(name, _)| *name == checkpoint.origin);

        let text = format!("{body}\n");
        let mut refusal = CheckpointError::UnknownKey;
        for key in keys.keys.iter().filter_map(|key| key.public_key().ok()) {
            let id = key_id(&checkpoint.origin, &key);
            for signature in own.clone().filter_map(|(_, bytes)| bytes.strip_prefix(&id)) {
                if signature.try_into().is_ok_and(|it| key.verifies(text.as_bytes(), it)) {
                    return Ok(checkpoint);
                }
                refusal = CheckpointError::Signature;
            }
        }
        Err(refusal)
    }

    /// What a note claims, whoever signed it.
    pub fn unverified(note: &str) -> Option<Self> {
        Some(Note::parse(note)?.checkpoint)
    }
}

struct Note<'a> {
    body: &'a str,
    checkpoint: Checkpoint,
    signatures: Vec<(&'a str, Vec<u8>)>,
}

impl<'a> Note<'a> {
    fn parse(note: &'a str) -> Option<Self> {
        let (body, signatures) = note.split_once("\n\n")?;
        let mut lines = body.split('\n');
        let (origin, size, root) = (lines.next()?, lines.next()?, lines.next()?);
        let size = size.parse().ok().filter(|number: &u64| number.to_string() == size)?;
        let root = Digest(BASE64.decode(root).ok()?.try_into().ok()?);
        let checkpoint = Checkpoint { origin: origin.to_owned(), head: Head { size, root } };
        let signatures = signatures.lines().take(MAX_SIGNATURES).map(parse_signature);
        Some(Self { body, checkpoint, signatures: signatures.collect::<Option<_>>()? })
    }
}

/// The signer's name, and the key's id followed by the signature.
fn parse_signature(line: &str) -> Option<(&str, Vec<u8>)> {
    let (name, signature) = line.strip_prefix(SIGNATURE_MARK)?.split_once(' ')?;
    Some((name, BASE64.decode(signature).ok()?))
}

fn key_id(name: &str, key: &PublicKey) -> [u8; 4] {
    let Digest([a, b, c, d, ..]) =
        Digest::of_concatenated(&[name.as_bytes(), &[b'\n', ED25519], key.as_bytes()]);
    [a, b, c, d]
}

/// A key in the form that other signed-note tools take.
pub fn verifier_key(name: &str, key: &PublicKey) -> String {
    let encoded = BASE64.encode([[ED25519].as_slice(), key.as_bytes()].concat());
    format!("{name}+{}+{encoded}", hex::encode(key_id(name, key)))
}
