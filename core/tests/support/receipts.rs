//! Reading and checking what a room has signed.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use quorate_core::{
    digest::Digest,
    receipt::{
        jose::KeySet,
        verify::{Recounts, Verdict},
    },
};
use serde_json::Value;

use super::{ORIGIN, SLUG, host, items, text};

pub fn keys() -> KeySet {
    KeySet { keys: host().document.keys.clone() }
}

pub fn payload_of(jws: &str) -> Vec<u8> {
    URL_SAFE_NO_PAD.decode(jws.split('.').nth(1).unwrap()).unwrap()
}

/// The rows of an outcome that hold a receipt, the conclusion's last.
pub fn receipt_rows(outcome: &Value) -> impl Iterator<Item = &Value> {
    items(&outcome["decisions"]).iter().chain(outcome.get("conclusion").filter(|it| !it.is_null()))
}

/// The claims of an outcome's receipts, which must be canonical, form one line, and replay. One
/// that has pages needs them in its row, as an export has.
pub fn verified_chain(outcome: &Value) -> Vec<Value> {
    let (mut chain, mut head) = (Vec::new(), Value::Null);
    for row in receipt_rows(outcome) {
        let jws = text(&row["receipt_jws"]);
        let payload = payload_of(jws);
        let claims: Value = serde_json::from_slice(&payload).unwrap();
        let canonical = serde_json_canonicalizer::to_vec(&claims).unwrap();
        assert!(payload == canonical, "canonical: the payload is not in JCS form");
        assert_eq!(claims["grp"]["prev_hash"], head, "linear chain: a receipt skips the head");
        head = Digest::of(jws).prefixed().into();
        chain.push(claims);
    }
    if chain.is_empty() {
        return chain;
    }
    let record = serde_json::from_str(&outcome.to_string()).unwrap();
    let mut recounts = Recounts::default();
    for row in receipt_rows(outcome).filter(|row| row["pages"].is_array()) {
        recounts.begin(text(&row["receipt_jws"]));
        assert!(items(&row["pages"]).iter().all(|page| recounts.add(text(page))));
        recounts.end();
    }
    let report = recounts.verify_outcome(&record, &keys(), Some(&format!("{ORIGIN}/r/{SLUG}")));
    assert!(report.ok, "replay: {:?}", report.reasons);
    for (receipt, claims) in report.receipts.iter().zip(&chain) {
        let (grp, pages) = (&claims["grp"], &claims["grp"]["pages"]);
        let shows_ballots = !items(&grp["votes"]).is_empty()
            || grp["ballots"].is_array()
            || pages["votes"].as_u64() > Some(0)
            || pages["ballots"].is_number();
        assert!(
            !shows_ballots || receipt.replay == Verdict::Verified,
            "replay: {:?}",
            receipt.reasons
        );
    }
    chain
}
