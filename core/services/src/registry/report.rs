//! Signed reports of GRP's conformance suite.

use quorate_base::{text::quote, time::Iso};
use quorate_receipt::jose::{Jwk, Jws, KeySet};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

const REPORT_TYPE: &str = "grp-conformance-report+jws";
/// The third profile, `core`, tests no host.
const LIVE_PROFILES: [&str; 2] = ["transport", "operator"];

/// The result of a report that a trusted key signed for the listed host.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Conformance {
    pub passed: bool,
    pub profile: String,
    pub tested_at: Iso,
    signed_by: Jwk,
}

#[derive(Deserialize)]
struct Payload {
    report: Report,
}

#[derive(Deserialize)]
struct Report {
    profile: String,
    target: Option<String>,
    generated_at: Iso,
    summary: Summary,
}

#[derive(Deserialize)]
struct Summary {
    fail: u32,
    target: Counts,
}

#[derive(Deserialize)]
struct Counts {
    pass: u32,
    total: u32,
}

impl Conformance {
    /// Takes the suite's signed envelope or its bare JWS. Only what the JWS signs is read: the
    /// envelope's own copy of the report, and the key that it carries, prove nothing.
    pub(super) fn from_report(
        signed: &Value,
        origin: &str,
        trusted: &KeySet,
    ) -> Result<Self, String> {
        let compact = signed.pointer("/signature/jws").unwrap_or(signed).as_str();
        let compact = compact.ok_or("it has no signature.jws")?;
        let jws = Jws::parse(compact).and_then(|jws| jws.of_type(REPORT_TYPE)).map_err(why)?;
        let untrusted = |_| format!("this registry does not trust the key {}", quote(jws.kid()));
        let key = trusted.find(jws.kid()).map_err(untrusted)?;
        jws.verify(&key.public_key().map_err(why)?).map_err(why)?;
        let Payload { report } = serde_json::from_slice(&jws.payload().map_err(why)?)
            .map_err(|error| format!("it is not a conformance report: {error}"))?;

        let Report { profile, target, generated_at, summary } = report;
        let tested = target.and_then(|target| Url::parse(&target).ok());
        let tested = tested.filter(|_| LIVE_PROFILES.contains(&profile.as_str()));
        let tested = tested.ok_or("it tested no live host")?.origin().ascii_serialization();
        if tested != origin {
            return Err(format!("it is about another host, {tested}"));
        }
        let Counts { pass, total } = summary.target;
        let passed = summary.fail == 0 && pass > 0 && pass == total;
        Ok(Self { passed, profile, tested_at: generated_at, signed_by: key.clone() })
    }

    pub(super) fn earns_badge(&self, trusted: &KeySet) -> bool {
        self.passed && trusted.keys.contains(&self.signed_by)
    }

    /// Anyone may submit a host, so an old report must not displace a newer one that still counts.
    pub(super) fn outranks(&self, other: &Self, trusted: &KeySet) -> bool {
        self.tested_at.0 >= other.tested_at.0 && trusted.keys.contains(&self.signed_by)
    }
}

fn why(error: impl ToString) -> String {
    error.to_string()
}
