//! Checking a host's audit log: that it holds some receipts, and that it has only grown.

use quorate_base::digest::Digest;
use serde::{Deserialize, Serialize};

use super::check::{Check, Verdict, counted, failed, unavailable, verdict};
use crate::{
    jose::KeySet,
    log::{Checkpoint, CheckpointError, ConsistencyProof, InclusionProof},
};

/// What a log answered. None of it is trusted, and sizes are taken from the signed checkpoints.
#[derive(Deserialize)]
pub struct LogProofs {
    pub checkpoint: String,
    pub receipts: Vec<LoggedReceipt>,
    /// From the earlier checkpoint.
    pub consistency: Vec<Digest>,
}

#[derive(Deserialize)]
pub struct LoggedReceipt {
    pub hash: Digest,
    /// Its index and the proof's hashes, if the log has it.
    pub place: Option<(u64, Vec<Digest>)>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct LogReport {
    /// Every receipt is in the log, which extends the earlier checkpoint if one was given.
    pub ok: bool,
    /// Whether one of the keys signed the log's present checkpoint.
    pub signed: bool,
    /// Unavailable while any receipt is not logged yet, or when the keys do not cover the log.
    pub inclusion: Verdict,
    pub consistency: Verdict,
    pub reasons: LogReasons,
    /// The hashes of the receipts that are not logged yet.
    pub not_logged: Vec<String>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct LogReasons {
    pub inclusion: String,
    pub consistency: String,
}

/// `since` is a checkpoint seen earlier.
pub fn verify_log(proofs: LogProofs, keys: &KeySet, since: Option<&str>) -> LogReport {
    let missing = proofs.receipts.iter().filter(|receipt| receipt.place.is_none());
    let not_logged: Vec<_> = missing.map(|receipt| receipt.hash.prefixed()).collect();
    let current = Checkpoint::open(&proofs.checkpoint, keys);
    let signed = current.is_ok();
    let (inclusion, consistency) = match current {
        Ok(current) => (
            includes(&current, proofs.receipts, not_logged.len()),
            extends(&current, since, proofs.consistency, keys),
        ),
        Err(CheckpointError::UnknownKey) => (
            unavailable(
                "the log's checkpoint is signed by none of the keys in use; if they were saved \
                 earlier, the host may have changed its key since",
            ),
            unavailable("there is no trusted checkpoint to compare"),
        ),
        Err(error) => (
            failed(format!("the log's checkpoint is unsound: {error}")),
            unavailable("there is no sound checkpoint to compare"),
        ),
    };
    let (inclusion, consistency) = (verdict(inclusion), verdict(consistency));
    LogReport {
        ok: inclusion.0 == Verdict::Verified
            && (since.is_none() || consistency.0 == Verdict::Verified),
        signed,
        inclusion: inclusion.0,
        consistency: consistency.0,
        reasons: LogReasons { inclusion: inclusion.1, consistency: consistency.1 },
        not_logged,
    }
}

fn includes(current: &Checkpoint, receipts: Vec<LoggedReceipt>, missing: usize) -> Check {
    let (count, size) = (receipts.len(), current.head.size);
    for LoggedReceipt { hash, place } in receipts {
        if let Some((index, hashes)) = place
            && !(InclusionProof { index, size, hashes }).proves(hash, current.head)
        {
            return failed(format!("the proof for sha256:{hash} does not lead to the checkpoint"));
        }
    }
    let all = counted(count, "receipt");
    match (count, missing) {
        (0, _) => unavailable("there is no receipt to look for"),
        (_, 0) => Ok(format!("{all} in the log, whose signed size is {size}")),
        _ => unavailable(format!("{missing} of {all} not logged yet")),
    }
}

fn extends(current: &Checkpoint, since: Option<&str>, hashes: Vec<Digest>, keys: &KeySet) -> Check {
    let earlier = match since.map(|note| Checkpoint::open(note, keys)) {
        None => return unavailable("no earlier checkpoint was given"),
        Some(Err(CheckpointError::UnknownKey)) => {
            return unavailable(
                "the earlier checkpoint is signed by none of the keys in use: it is another \
                 host's, or its key is no longer published",
            );
        }
        Some(Err(error)) => return failed(format!("the earlier checkpoint is unsound: {error}")),
        Some(Ok(earlier)) => earlier,
    };
    let (from, to) = (earlier.head.size, current.head.size);
    // The names need not match for this: a host that has moved keeps its log under a new one.
    if (ConsistencyProof { from, to, hashes }).proves(earlier.head, current.head) {
        Ok(format!("the log went from size {from} to {to} with no entry changed"))
    } else if earlier.extension != current.extension && current.extension.starts_with("restored ") {
        failed("the log says that it was restored from a backup, and has lost what came after")
    } else if earlier.origin != current.origin {
        failed("the two checkpoints are of different logs")
    } else if from > to {
        failed(format!("the log has shrunk from size {from} to {to}"))
    } else {
        failed("the log does not prove that it extends the earlier checkpoint")
    }
}
