//! Checking signatures against issuers' documents, with caches for both.

use std::collections::{HashMap, HashSet};

use quorate_base::{
    error::{ApiError, Code, Result},
    site::{DISCOVERY_PATH, Site},
    text::{clip, quote},
    time::Instant,
};
use quorate_receipt::jose::{Jws, KeyError, KeySet};

use super::{
    Action, AgentKey, Grant, Identity, Issuer, IssuerDocument, MANDATE_TYPE, MandateClaims,
    issuer::{did_public_key, is_own},
    oauth, person_id,
};
use crate::IssuerPolicy;

pub const MAX_DOCUMENT_BYTES: usize = 1 << 20;
const MAX_MANDATE_BYTES: usize = 16 << 10;
const MAX_DOCUMENT_AGE_SECONDS: u32 = 300;
/// How often a failure or an unknown `kid` may cause another fetch.
const REFETCH_SECONDS: u32 = 5;
/// Each cache starts afresh when it has taken in this much.
const CACHE_BYTES: usize = 4 << 20;

/// A credential that carries a mandate's authority.
#[derive(Clone, Copy)]
pub enum Presented<'a> {
    Mandate(&'a str),
    AccessToken(&'a str),
}

/// A grant, or the document without which there can be none.
pub enum Lookup {
    Found(Grant),
    /// The host signed it for a person, whose record must still say whether it stands.
    Person(Grant),
    /// Fetch `url`, pass the result to [`Authenticator::learn`], and ask again with the same `now`.
    Fetch {
        issuer: String,
        url: String,
    },
}

/// An issuer's answer to the request for its document.
pub struct Fetched {
    pub body: Vec<u8>,
    pub cache_control: Option<String>,
}

impl Fetched {
    /// How long the document may be used.
    pub fn lifetime_seconds(&self) -> u32 {
        self.cache_control.as_deref().map_or(MAX_DOCUMENT_AGE_SECONDS, lifetime)
    }
}

struct Published {
    keys: KeySet,
    revoked: HashSet<String>,
}

impl From<IssuerDocument> for Published {
    fn from(IssuerDocument { keys, revocations }: IssuerDocument) -> Self {
        let revoked = revocations.into_iter().map(|revocation| revocation.jti).collect();
        Self { keys: KeySet { keys }, revoked }
    }
}

struct Cached {
    published: Result<Published, String>,
    fresh_until: Instant,
    refetch_after: Instant,
}

struct Cache<V> {
    entries: HashMap<String, V>,
    bytes: usize,
}

impl<V> Default for Cache<V> {
    fn default() -> Self {
        Self { entries: HashMap::new(), bytes: 0 }
    }
}

impl<V> Cache<V> {
    fn insert(&mut self, key: String, value: V, bytes: usize) {
        if self.bytes > CACHE_BYTES {
            *self = Self::default();
        }
        self.bytes += key.len() + bytes;
        self.entries.insert(key, value);
    }
}

/// Turns a presented credential into a [`Grant`], and remembers issuers' documents and the
/// signatures that it has checked.
///
/// Call [`verify`](Self::verify) for each request, and [`refresh`](Self::refresh) before delivering
/// anything under a grant obtained earlier. Either may return [`Lookup::Fetch`]. A grant proves who
/// signed and reports revocation; its holder must still run the grant's own checks.
#[derive(Default)]
pub struct Authenticator {
    documents: Cache<Cached>,
    /// By the credential's kind, the origin that it was shown to, and its text.
    verified: Cache<Grant>,
}

impl Authenticator {
    /// Verifies a credential's signature, unless it has been seen before, and looks up its standing.
    pub fn verify(
        &mut self,
        presented: Presented,
        policy: IssuerPolicy,
        site: &Site,
        now: Instant,
    ) -> Result<Lookup> {
        let (kind, text) = match presented {
            Presented::Mandate(text) => ("mandate", text),
            Presented::AccessToken(text) => ("token", text),
        };
        let key = [kind, &site.origin, text].join(" ");
        let grant = match self.verified.entries.get(&key) {
            Some(grant) => grant.clone(),
            None => {
                let grant = match presented {
                    Presented::AccessToken(token) => oauth::read_access_token(token, policy, site)?,
                    Presented::Mandate(mandate) => {
                        match self.check_signature(mandate, policy, site, now)? {
                            Lookup::Found(grant) => grant,
                            fetch => return Ok(fetch),
                        }
                    }
                };
                self.verified.insert(key, grant.clone(), text.len());
                grant
            }
        };
        self.refresh(grant, policy, site, now)
    }

    /// Looks again at whether the grant's key is still published, and whether it is revoked.
    pub fn refresh(
        &mut self,
        mut grant: Grant,
        policy: IssuerPolicy,
        site: &Site,
        now: Instant,
    ) -> Result<Lookup> {
        let iss = &grant.identity.issuer;
        let Some(cached) = self.document(iss, policy, site, now) else {
            return Ok(match Issuer::admit(iss, policy, site)? {
                Issuer::Url(iss) => fetch(iss),
                Issuer::DidKey(_) => Lookup::Found(grant),
            });
        };
        let published = cached.available(iss)?;
        if !published.keys.keys.iter().any(|key| key.x == grant.key) {
            return Err(bad_signature("the issuer no longer publishes the key that signed it"));
        }
        let is_personal = person_id(iss, site).is_some();
        grant.revoked = published.revoked.contains(&grant.jti);
        Ok(if is_personal { Lookup::Person(grant) } else { Lookup::Found(grant) })
    }

    /// Takes in the document that [`Lookup::Fetch`] asked for, or the reason why it could not be had.
    pub fn learn(&mut self, issuer: String, fetched: Result<Fetched, String>, now: Instant) {
        let refetch_after = now.plus_seconds(REFETCH_SECONDS);
        let bytes = fetched.as_ref().map_or(256, |fetched| fetched.body.len());
        let read = fetched.and_then(|fetched| {
            let document: IssuerDocument =
                serde_json::from_slice(&fetched.body).map_err(|error| {
                    format!("it is not a valid document: {}", clip(&error.to_string(), 200))
                })?;
            Ok((document, fetched.lifetime_seconds()))
        });
        let cached = match read {
            Ok((document, seconds)) => Cached {
                published: Ok(document.into()),
                fresh_until: now.plus_seconds(seconds),
                refetch_after,
            },
            // The fetch was only for an unknown `kid`, so the document that is still fresh stays.
            Err(why) => match self.documents.entries.get_mut(&issuer) {
                Some(old) if old.fresh_until > now => {
                    old.refetch_after = refetch_after;
                    return;
                }
                _ => Cached { published: Err(why), fresh_until: refetch_after, refetch_after },
            },
        };
        self.documents.insert(issuer, cached, bytes);
    }

    fn document(
        &mut self,
        iss: &str,
        policy: IssuerPolicy,
        site: &Site,
        now: Instant,
    ) -> Option<&Cached> {
        // A Worker cannot fetch from itself, and has no need to.
        let iss = if is_own(iss, site) { &site.origin } else { iss };
        if iss == site.origin && !self.documents.entries.contains_key(iss) {
            let (published, never) = (Ok(policy.document.clone().into()), Instant(i64::MAX));
            let own = Cached { published, fresh_until: never, refetch_after: never };
            self.documents.insert(iss.to_owned(), own, 0);
        }
        self.documents.entries.get(iss).filter(|cached| cached.fresh_until > now)
    }

    fn check_signature(
        &mut self,
        mandate: &str,
        policy: IssuerPolicy,
        site: &Site,
        now: Instant,
    ) -> Result<Lookup> {
        if mandate.len() > MAX_MANDATE_BYTES {
            return Err(malformed(format!("it is longer than {MAX_MANDATE_BYTES} bytes")));
        }
        let jws =
            Jws::parse(mandate).and_then(|jws| jws.of_type(MANDATE_TYPE)).map_err(malformed)?;
        let payload = jws.payload().map_err(malformed)?;
        let claims: MandateClaims = serde_json::from_slice(&payload).map_err(malformed)?;
        if let Some(defect) = claims.defect() {
            return Err(malformed(defect));
        }
        let issuer = Issuer::admit(&claims.iss, policy, site)?;
        let (key, x) = match &issuer {
            Issuer::DidKey(did) if jws.kid() != did => {
                return Err(malformed("its kid must equal its did:key iss"));
            }
            Issuer::DidKey(did) => (did_public_key(did), String::new()),
            Issuer::Url(iss) => {
                let Some(cached) = self.document(iss, policy, site, now) else {
                    return Ok(fetch(iss.clone()));
                };
                match cached.available(iss)?.keys.find(jws.kid()) {
                    Ok(jwk) => (jwk.public_key(), jwk.x.clone()),
                    Err(KeyError::Unknown(_)) if cached.refetch_after <= now => {
                        return Ok(fetch(iss.clone()));
                    }
                    Err(error) => return Err(bad_signature(error)),
                }
            }
        };
        let key = key.map_err(bad_signature)?;
        jws.verify(&key).map_err(bad_signature)?;
        if let (Some(jws), Some(expected)) = (&claims.voucher, claims.voucher_by((&key).into())) {
            expected
                .check_jws(jws)
                .map_err(|why| malformed(format!("its voucher is refused: {why}")))?;
        }

        let MandateClaims { sub, jti, nbf, exp, grp, cnf, voucher, .. } = claims;
        Ok(Lookup::Found(Grant {
            identity: Identity { issuer: issuer.as_str().to_owned(), subject: sub },
            jti,
            key: x,
            nbf,
            exp,
            rooms: grp.rooms,
            actions: Action::ALL
                .into_iter()
                .filter(|it| grp.actions.contains(&it.to_string()))
                .collect(),
            weight_cap: grp.weight_cap,
            rate_caps: grp.rate_caps,
            revoked: false,
            exchanged: false,
            person: None,
            confirmation: cnf.map(|cnf| AgentKey { key: cnf.jwk, voucher }),
        }))
    }
}

impl Cached {
    fn available(&self, iss: &str) -> Result<&Published> {
        self.published.as_ref().map_err(|why| {
            let message = format!(
                "the mandate cannot be checked: {DISCOVERY_PATH} of {} is unavailable: {why}",
                quote(iss)
            );
            Code::IssuerUnavailable.because(message).retry_after(REFETCH_SECONDS.into())
        })
    }
}

fn fetch(issuer: String) -> Lookup {
    Lookup::Fetch { url: format!("{issuer}{DISCOVERY_PATH}"), issuer }
}

/// How long `Cache-Control` lets a document be used: at least a second, to bound the fetches.
fn lifetime(cache_control: &str) -> u32 {
    let directives =
        cache_control.split(',').map(|directive| directive.trim().to_ascii_lowercase());
    let ages = directives.filter_map(|directive| match directive.as_str() {
        "no-store" | "no-cache" => Some(0),
        other => other.strip_prefix("max-age=")?.parse().ok(),
    });
    ages.fold(MAX_DOCUMENT_AGE_SECONDS, u32::min).max(1)
}

fn malformed(why: impl ToString) -> ApiError {
    Code::MandateMalformed
        .because(format!("this is not a usable mandate: {}", clip(&why.to_string(), 300)))
}

fn bad_signature(why: impl std::fmt::Display) -> ApiError {
    Code::MandateSignature.because(format!("signature check failed: {why}"))
}
