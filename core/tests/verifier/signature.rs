use base64::Engine;
use quorate_core::receipt::{
    jose::{BASE64URL, Jwk},
    verify::Verdict,
};

use super::*;

#[track_caller]
fn assert_refused(jws: &str, keys: &KeySet, words: &str) {
    let report = verify_receipt(jws, keys);
    assert_says(&report.reasons.signature, words);
    assert_eq!((report.signature, report.replay), (Verdict::Failed, Verdict::Unavailable));
    assert!(!report.ok && report.content.is_none() && report.key.is_none());
}

fn receipt() -> String {
    sign(&claims(Mechanism::Plurality))
}

fn with_segment(jws: &str, index: usize, bytes: impl AsRef<[u8]>) -> String {
    let mut segments: Vec<String> = jws.split('.').map(String::from).collect();
    segments[index] = BASE64URL.encode(bytes);
    segments.join(".")
}

#[test]
fn an_altered_ballot_or_another_key_fails() {
    let altered = with(claims(Mechanism::Plurality), "/grp/votes/2/choice", json!("a"));
    assert_refused(&with_segment(&receipt(), 1, altered.to_string()), &keys(), "does not match");

    let other =
        |kid| KeySet { keys: vec![SigningKey::from_seed([8; 32], kid).unwrap().public().clone()] };
    assert_refused(&receipt(), &other("key-1"), "does not match");
    assert_refused(&receipt(), &other("key-2"), "no published key");
}

#[test]
fn only_an_eddsa_receipt_is_accepted() {
    let headers = [
        (json!({ "alg": "none", "typ": RECEIPT_TYPE, "kid": "key-1" }), "only EdDSA"),
        (json!({ "alg": "EdDSA", "typ": "grp-mandate+jwt", "kid": "key-1" }), "its typ"),
        (json!({ "alg": "EdDSA", "typ": RECEIPT_TYPE, "kid": "key-1", "crit": ["b64"] }), "crit"),
        (json!(["EdDSA", null, "key-1", RECEIPT_TYPE]), "not a JSON object"),
    ];
    for (header, words) in headers {
        assert_refused(&with_segment(&receipt(), 0, header.to_string()), &keys(), words);
    }
    assert_refused(&sign(&json!({ "sub": "someone" })), &keys(), "not a GRP receipt");
    for text in ["", "..", "a.b", "é.é.é"] {
        assert_refused(text, &keys(), "it");
    }
}

#[test]
fn an_issuer_speaks_only_for_rooms_on_its_own_host() {
    let posing = with(claims(Mechanism::Plurality), "/iss", json!("https://other.example/r/lunch"));
    assert_refused(&sign(&posing), &keys(), "a room on another host");
}

#[test]
fn adding_the_group_order_to_s_fails() {
    let order = hex::decode("edd3f55c1a631258d69cf7a2def9de1400000000000000000000000000000010");
    let jws = receipt();
    let mut signature = BASE64URL.decode(jws.rsplit_once('.').unwrap().1).unwrap();
    let mut carry = 0;
    for (byte, added) in signature[32..].iter_mut().zip(order.unwrap()) {
        [*byte, carry] = (u16::from(*byte) + u16::from(added) + u16::from(carry)).to_le_bytes();
    }
    assert_refused(&with_segment(&jws, 2, signature), &keys(), "does not match");
}

#[test]
fn the_identity_key_verifies_nothing() {
    let mut signature = [0; 64];
    signature[0] = 1;
    let identity = Jwk { x: BASE64URL.encode(&signature[..32]), ..key().public().clone() };
    let forged = with_segment(&receipt(), 2, signature);
    assert_refused(&forged, &KeySet { keys: vec![identity] }, "weak");
}
