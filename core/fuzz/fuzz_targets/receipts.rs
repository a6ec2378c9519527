//! The verifier. An input's first line is a receipt's payload, and its second the body of an
//! outcome, in which `$jws` and `$hash` stand for that receipt once signed.
#![no_main]

use quorate_core::{
    digest::Digest,
    receipt::{
        RECEIPT_TYPE,
        verify::{Verdict, read_receipt, verify_outcome, verify_receipt},
    },
};
use quorate_fuzz::*;
use serde_json::json;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let keys = keys();
    assert_ne!(verify_receipt(input, &keys).signature, Verdict::Verified);

    let (payload, outcome) = input.split_once('\n').unwrap_or((input, ""));
    let header = json!({ "alg": "EdDSA", "kid": host().key.public().kid, "typ": RECEIPT_TYPE });
    let jws = signed(&header.to_string(), payload);
    let report = verify_receipt(&jws, &keys);
    serde_json::to_string(&report).unwrap();
    let read = read_receipt(&jws).map(|receipt| serde_json::to_string(&receipt).unwrap());
    assert!(read.is_ok() || report.replay != Verdict::Verified, "recounted, yet unreadable");

    let outcome = outcome.replace("$jws", &jws).replace("$hash", &Digest::of(&jws).prefixed());
    if let Ok(record) = serde_json::from_str(&outcome) {
        let whole = verify_outcome(&record, &keys, Some(&format!("{ORIGIN}/r/{SLUG}")));
        assert!(!whole.ok || report.ok, "an outcome verified although its receipt does not");
        serde_json::to_string(&whole).unwrap();
    }
});
