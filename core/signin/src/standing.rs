//! What the rest of the host asks about a person's mandate.

use quorate_base::{
    error::{ApiError, Code, Result},
    site::Site,
};
use quorate_identity::{Grant, IssuerDocument, Person, person_id};
use quorate_settings::Host;

use crate::{
    paths::ACCOUNT_PATH,
    person::PersonRecord,
    records::{Kept, Records},
};

/// Completes a grant that [`Lookup::Person`](quorate_identity::Lookup::Person) gave. Nothing is
/// cached, so that a revocation holds at once.
pub async fn look_up(
    records: &impl Records,
    mut grant: Grant,
    host: &Host,
    site: &Site,
) -> Result<Grant> {
    let id = person_id(&grant.identity.issuer, site).unwrap_or_default();
    // Under this code, a webhook is tried again and not ended.
    let unavailable = |error: ApiError| {
        let why = "the host could not look up whether this approval stands";
        Code::IssuerUnavailable
            .because(why)
            .caused_by(error.cause.clone().unwrap_or_default())
            .retry_after(2)
    };
    let record = PersonRecord::get(records, id).await.map_err(unavailable)?.unwrap_or_default();
    grant.revoked |= !record.lists(&grant.jti);
    grant.person = Some(record.person(host));
    Ok(grant)
}

/// Whether rooms may see the grant. Where issuers are listed, a guest is as anonymous as a caller
/// with no credential. Refusing them would shut out connectors, which sign in unasked.
pub fn counts_on(host: &Host, grant: &Grant) -> bool {
    host.issuers.is_none() || grant.person != Some(Person::Guest)
}

/// For a caller with no creation key, on a host that does not let everyone create rooms.
pub fn check_creator(grant: Option<&Grant>, host: &Host, site: &Site) -> Result<()> {
    let refusal = "on this host, only the people whom its administrator lists can create rooms";
    match grant.and_then(Grant::account) {
        Some(account) if host.creators.include(account) => Ok(()),
        Some(_) => Err(Code::AuthorityDenied.because(refusal).hint(format!(
            "see at {} whether the provider has verified your address",
            site.url(ACCOUNT_PATH)
        ))),
        None => Err(Code::AuthRequired
            .because(refusal)
            .hint("sign in, as with `grp login`, and not as a guest")
            .until_signed_in()),
    }
}

/// What a person publishes as an issuer, for any other host to which their mandate is shown.
pub(crate) async fn issuer_document(
    records: &impl Records,
    id: &str,
    host: &Host,
) -> Result<Option<IssuerDocument>> {
    Ok(PersonRecord::get(records, id).await?.map(|record| {
        let revocations = [host.document.revocations.clone(), record.revocations].concat();
        IssuerDocument { keys: host.document.keys.clone(), revocations }
    }))
}
