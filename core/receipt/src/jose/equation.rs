//! Ed25519's verification equation, for what `ed25519-dalek` does not offer: a hash made by the
//! platform, and batches that accept exactly what its `verify_strict` accepts.
//!
//! That check asks that `E = [s]B - [k]A - R` be zero. The curve's group is the product of one of
//! prime order and one of order eight, so `E` has a part in each. The usual batch, a random sum of
//! the `E`, is sound only for the first: a signer who adds a point of small order to `R` slips
//! through it as often as one time in two. Here each part has a test of its own, both from Bellare,
//! Garay and Rabin, "Fast Batch Verification for Modular Exponentiation and Digital Signatures"
//! (1998). Either passes a bad batch with a chance of 2⁻¹²⁸.

use std::iter;

use curve25519_dalek::{
    EdwardsPoint, Scalar,
    constants::ED25519_BASEPOINT_POINT,
    edwards::CompressedEdwardsY,
    traits::{Identity, IsIdentity, VartimeMultiscalarMul},
};
use quorate_base::digest::{Digest, sha512};

/// A batch has the fixed cost of about half this many single checks.
pub(super) const LEAST_BATCH: usize = 256;

/// `[s]B = R + [k]A`, in the letters of RFC 8032.
pub(super) struct Equation {
    a: EdwardsPoint,
    r: EdwardsPoint,
    s: Scalar,
    k: Scalar,
    /// Binds the key, the message and the signature.
    fingerprint: Digest,
}

impl Equation {
    /// `None` for whatever the strict check refuses on sight: a point that is off the curve or of
    /// small order, and an `R` or `s` that is not in its one canonical form.
    pub fn of(key: &[u8; 32], message: &[u8], signature: &[u8; 64]) -> Option<Self> {
        let (r_bytes, s_bytes) = (signature.first_chunk()?, signature.last_chunk()?);
        let is_large = |point: &EdwardsPoint| !point.is_small_order();
        let hash = sha512(&[r_bytes, key, message]);
        Some(Self {
            a: CompressedEdwardsY(*key).decompress().filter(is_large)?,
            r: CompressedEdwardsY(*r_bytes).decompress_rfc8032().filter(is_large)?,
            s: Scalar::from_canonical_bytes(*s_bytes).into_option()?,
            k: Scalar::from_bytes_mod_order_wide(&hash),
            fingerprint: Digest::of_concatenated(&[&hash, s_bytes]),
        })
    }

    pub fn holds(&self) -> bool {
        EdwardsPoint::vartime_double_scalar_mul_basepoint(&self.k, &-self.a, &self.s) == self.r
    }

    /// `R + [k mod 8]A`, whose small part is that of `-E`, since `B` has none.
    fn with_small_part(&self) -> EdwardsPoint {
        let [lowest, ..] = self.k.to_bytes();
        (0..lowest % 8).fold(self.r, |sum, _| sum + self.a)
    }
}

/// An equation's random numbers, one for each test.
struct Coins {
    exponent: Scalar,
    /// Each bit says whether the equation is in one of 128 subsets.
    subsets: [u8; 16],
}

/// Whether every equation holds. This is worth more than 15% of verifying many signed ballots in
/// the benchmark.
pub(super) fn all_hold(equations: &[Equation]) -> bool {
    // The coins follow from the whole batch (Fiat and Shamir), so no signer can foresee them.
    let fingerprints: Vec<u8> = equations.iter().flat_map(|it| it.fingerprint.0).collect();
    let seed = Digest::of_concatenated(&[b"quorate ed25519 batch", &fingerprints]);
    let toss = |place: u64| {
        let bytes = Digest::of_concatenated(&[&seed.0, &place.to_le_bytes()]).0;
        let [exponent, subsets] = bytes.as_chunks().0 else { return None };
        Some(Coins { exponent: u128::from_le_bytes(*exponent).into(), subsets: *subsets })
    };
    let coins: Option<Vec<_>> = (0..equations.len() as u64).map(toss).collect();
    coins.is_some_and(|it| {
        prime_parts_are_zero(equations, &it) && small_parts_are_zero(equations, &it)
    })
}

/// The small exponents test.
fn prime_parts_are_zero(equations: &[Equation], coins: &[Coins]) -> bool {
    let pairs = || equations.iter().zip(coins.iter().map(|coins| coins.exponent));
    let of_base: Scalar = pairs().map(|(equation, z)| z * equation.s).sum();
    let of_rest = pairs().map(|(_, z)| z).chain(pairs().map(|(equation, z)| z * equation.k));
    let rest = equations.iter().map(|it| it.r).chain(equations.iter().map(|it| it.a));
    let sum = EdwardsPoint::vartime_multiscalar_mul(
        iter::once(-of_base).chain(of_rest),
        iter::once(ED25519_BASEPOINT_POINT).chain(rest),
    );
    sum.is_small_order()
}

/// The random subset test: if any point has a small part, so does the sum of a random subset, at
/// least half of the time.
fn small_parts_are_zero(equations: &[Equation], coins: &[Coins]) -> bool {
    let points: Vec<_> = equations.iter().map(Equation::with_small_part).collect();
    // Sorting the points by one byte of their coins serves eight subsets with one addition each.
    (0..16).all(|byte| {
        let mut buckets = vec![EdwardsPoint::identity(); 256];
        for (point, coins) in points.iter().zip(coins) {
            let bucket = coins.subsets.get(byte).and_then(|it| buckets.get_mut(usize::from(*it)));
            bucket.into_iter().for_each(|bucket| *bucket += point);
        }
        (0..8).rev().all(|bit| {
            let with_bit = buckets.split_off(1 << bit);
            buckets.iter_mut().zip(&with_bit).for_each(|(without, with)| *without += with);
            has_no_small_part(&with_bit.iter().sum())
        })
    })
}

/// Whether the prime order `l` gives `[l - 1]P + P = 0`. It is the library's `is_torsion_free`, which
/// takes longer in order to keep a point secret.
fn has_no_small_part(point: &EdwardsPoint) -> bool {
    let all_but_one =
        EdwardsPoint::vartime_double_scalar_mul_basepoint(&-Scalar::ONE, point, &Scalar::ZERO);
    (all_but_one + point).is_identity()
}
