//! Batches, and checks with a platform's hash or equation, accept exactly what `verify_strict` accepts.

#![cfg(test)]

use std::cell::Cell;

use curve25519_dalek::{
    EdwardsPoint, Scalar,
    constants::{ED25519_BASEPOINT_POINT, EIGHT_TORSION},
    edwards::CompressedEdwardsY,
    traits::Identity,
};
use ed25519_dalek::{Signature, Verifier, VerifyingKey};
use quorate_base::digest::{is_hashed_natively, use_native_sha2};
use quorate_receipt::{
    ballot::VoterKey,
    jose::{PublicKey, SignedMessage, first_unverified, use_native_ed25519},
};
use sha2::{Digest, Sha256, Sha512};

/// Enough signatures to be checked as a batch.
const MANY: usize = 260;

fn is_strictly_valid(it: &SignedMessage) -> bool {
    let signature = Signature::from_bytes(&it.signature);
    VerifyingKey::from_bytes(&it.key)
        .is_ok_and(|key| key.verify_strict(&it.message, &signature).is_ok())
}

fn scalar(parts: &[&[u8]]) -> Scalar {
    Scalar::from_bytes_mod_order_wide(&Sha512::digest(parts.concat()).into())
}

/// A point as a signer sends it, and the multiple of the base point that is its large part.
#[derive(Clone, Copy)]
struct Sent(Scalar, [u8; 32]);

fn mixed(secret: Scalar, small: EdwardsPoint) -> Sent {
    Sent(secret, (ED25519_BASEPOINT_POINT * secret + small).compress().0)
}

fn plain(name: &str) -> Sent {
    mixed(scalar(&[name.as_bytes()]), EdwardsPoint::identity())
}

/// The equation holds, but for the points' small parts.
fn sign(Sent(secret, key): Sent, Sent(nonce, r): Sent, message: &[u8]) -> SignedMessage {
    let s = nonce + scalar(&[&r, &key, message]) * secret;
    let signature = [r, s.to_bytes()].concat().try_into().unwrap();
    SignedMessage { key, message: message.to_vec(), signature }
}

fn honest(count: usize) -> Vec<SignedMessage> {
    let one = |n| sign(plain(&format!("key {n}")), plain(&format!("nonce {n}")), b"yes");
    (0..count).map(one).collect()
}

fn with_s(mut signed: SignedMessage, change: impl Fn([u8; 32]) -> [u8; 32]) -> SignedMessage {
    let s = change(*signed.signature.last_chunk().unwrap());
    signed.signature[32..].copy_from_slice(&s);
    signed
}

fn plus_the_order(s: [u8; 32]) -> [u8; 32] {
    let (order_less_one, mut carry) = ((-Scalar::ONE).to_bytes(), 1);
    std::array::from_fn(|at| {
        let sum = u16::from(s[at]) + u16::from(order_less_one[at]) + carry;
        carry = sum >> 8;
        sum as u8
    })
}

/// Every encoding of a point that is not its canonical one: `y` from `p` up, or a negative zero.
fn non_canonical() -> Vec<[u8; 32]> {
    let beyond_p = (0xed..=0xff).map(|low| {
        let mut y = [0xff; 32];
        (y[0], y[31]) = (low, 0x7f);
        y
    });
    let negated = |mut y: [u8; 32]| {
        y[31] |= 0x80;
        y
    };
    let all = beyond_p.chain(EIGHT_TORSION.map(|it| it.compress().0)).flat_map(|y| [y, negated(y)]);
    let is_other =
        |y: &_| CompressedEdwardsY(*y).decompress().is_some_and(|it| it.compress().0 != *y);
    all.filter(is_other).collect()
}

fn odd_cases(message: &[u8]) -> Vec<SignedMessage> {
    let (key, nonce) = (plain("key"), plain("nonce"));
    let good = sign(key, nonce, message);
    let mut cases = vec![
        good.clone(),
        with_s(good.clone(), plus_the_order),
        with_s(good.clone(), |_| [0; 32]),
        SignedMessage { message: [message, b"!"].concat(), ..good },
    ];
    for in_key in EIGHT_TORSION {
        let in_both = |in_r| sign(mixed(key.0, in_key), mixed(nonce.0, in_r), message);
        cases.extend(EIGHT_TORSION.map(in_both));
    }
    let mut off_the_curve = [0; 32];
    off_the_curve[0] = 2;
    let small = EIGHT_TORSION.map(|point| point.compress().0);
    for bytes in small.into_iter().chain(non_canonical()).chain([off_the_curve]) {
        let odd = Sent(Scalar::ZERO, bytes);
        cases.extend([sign(odd, nonce, message), sign(key, odd, message)]);
    }
    cases
}

/// Also returns how many messages were asked for, which tells whether a batch decided.
fn check(messages: &[SignedMessage]) -> (Option<usize>, usize) {
    let asked = Cell::new(0);
    let found = first_unverified(messages.len(), &|at| {
        asked.set(asked.get() + 1);
        messages.get(at).cloned()
    });
    (found, asked.get())
}

#[test]
fn a_batch_agrees_with_the_strict_check_on_every_odd_signature() {
    let (mut batch, mut accepted) = (honest(MANY), 0);
    for (number, case) in odd_cases(b"yes").into_iter().enumerate() {
        let is_valid = is_strictly_valid(&case);
        accepted += usize::from(is_valid);
        batch[1] = case;
        let (found, asked) = check(&batch);
        assert_eq!(found, (!is_valid).then_some(1), "case {number}");
        // A valid batch is not checked again one by one, and a refused one is.
        assert_eq!(asked == MANY, is_valid, "case {number}");
    }
    assert!(accepted > 2, "some points of mixed order make a valid signature");
}

#[test]
fn faults_that_cancel_in_a_sum_are_found() {
    let mut batch = honest(MANY);
    let shift = |by: Scalar| move |s| (Scalar::from_bytes_mod_order(s) + by).to_bytes();
    batch[3] = with_s(batch[3].clone(), shift(Scalar::ONE));
    batch[4] = with_s(batch[4].clone(), shift(-Scalar::ONE));
    assert_eq!(check(&batch).0, Some(3));

    // A random sum misses points of order two in half of all batches.
    for attempt in 0..16 {
        let of_order_two =
            |name| sign(plain(name), mixed(plain("r").0, EIGHT_TORSION[4]), &[attempt]);
        (batch[3], batch[4]) = (of_order_two("one"), of_order_two("other"));
        assert_eq!(check(&batch).0, Some(3));
    }
}

#[test]
fn every_place_in_several_batches_is_checked() {
    let mut all: Vec<_> = honest(7).into_iter().cycle().take(4099).collect();
    assert_eq!(check(&all), (None, 4099));
    for place in [4098, 2050, 2049, 0] {
        all[place].message.push(0);
        assert_eq!(check(&all).0, Some(place));
    }
    assert_eq!(check(&[]), (None, 0));
}

#[test]
fn a_check_with_a_native_hash_agrees_with_the_strict_check() {
    let native = |bits, parts: &[&[u8]]| match bits {
        256 => Some(Sha256::digest(parts.concat()).to_vec()),
        _ => Some(Sha512::digest(parts.concat()).to_vec()),
    };
    use_native_sha2(native, 4096);
    let long = [7; 5000];
    assert!(is_hashed_natively(long.len()));
    for (number, case) in odd_cases(&long).iter().enumerate() {
        let verifies = |key: PublicKey| key.verifies(&case.message, &case.signature);
        let verdict = PublicKey::from_bytes(&case.key).is_ok_and(verifies);
        assert_eq!(verdict, is_strictly_valid(case), "case {number}");
    }
}

#[test]
fn a_check_with_a_native_equation_agrees_with_the_strict_check() {
    fn lenient(key: &[u8; 32], message: &[u8], signature: &[u8; 64]) -> Option<bool> {
        Some(VerifyingKey::from_bytes(key).ok()?.verify(message, &signature.into()).is_ok())
    }
    use_native_ed25519(lenient);
    let mut overruled = 0;
    for (number, case @ SignedMessage { key, message, signature }) in
        odd_cases(b"yes").iter().enumerate()
    {
        let Ok(checked) = PublicKey::from_bytes(key) else { continue };
        let verdict = VoterKey::from(&checked).verifies(message, signature);
        assert_eq!(verdict, is_strictly_valid(case), "case {number}");
        overruled += usize::from(lenient(key, message, signature) != Some(verdict));
    }
    assert!(overruled > 0, "the platform alone would accept an R of small order");
}
