//! An invite's binding, between its form on the wire and the one that a room keeps.

use quorate_base::{
    error::{Result, invalid},
    ids::is_slug,
    site::Site,
};
use quorate_identity::{Binding, Issuer, email_address, person_id};
use quorate_mail::Address;
use quorate_settings::Host;

use crate::requests::{self, BindingKind};

/// OpenID Connect's limit on `sub`.
const MAX_SUBJECT_BYTES: usize = 255;

/// The address to which to mail a link, which is how a host with no provider checks one.
pub fn to_mail(given: Option<&requests::Binding>, host: &Host) -> Result<Option<Address>> {
    let goes_by_mail = host.provider.is_none() && host.mail.is_some();
    let email = given.filter(|it| goes_by_mail && matches!(it.kind, BindingKind::Email));
    let address = email.map(|it| Address::parse(it.value.as_deref().unwrap_or_default()));
    address.transpose().map_err(|why| invalid(format!("binding.value: {why}")))
}

/// `None` where the invite's token is enough.
pub fn read(given: Option<requests::Binding>, host: &Host, site: &Site) -> Result<Option<Binding>> {
    let Some(requests::Binding { kind, value }) = given else { return Ok(None) };
    let text = value.as_deref().unwrap_or_default();
    let (binding, expected) = match kind {
        BindingKind::Token if value.is_none() => return Ok(None),
        BindingKind::Token => return Err(invalid("binding.value: a token binding takes none")),
        BindingKind::Principal => (
            Issuer::parse(text).map(|issuer| Binding::Principal(issuer.as_str().to_owned())),
            "the principal's HTTPS URL or did:key",
        ),
        _ if host.provider.is_none() => {
            return Err(invalid(
                "binding.kind: this host has no sign-in provider to verify that; use token or principal",
            ));
        }
        BindingKind::Email => (email_address(text).map(Binding::Email), "an email address"),
        BindingKind::SsoSubject => (
            (1..=MAX_SUBJECT_BYTES).contains(&text.len()).then(|| Binding::SsoSubject(text.into())),
            "the `sub` by which the host's provider knows the invitee",
        ),
        BindingKind::Account => {
            let id = person_id(text, site).unwrap_or(text);
            (
                is_slug(id).then(|| Binding::Account(id.into())),
                "the id on the invitee's account page",
            )
        }
    };
    binding.map(Some).ok_or_else(|| invalid(format!("binding.value: must be {expected}")))
}

/// An address or a subject says who someone is outside the room, so only inviters are shown it.
pub fn shown(binding: Option<&Binding>, to_inviter: bool) -> requests::Binding {
    let (kind, value) = match binding {
        None => (BindingKind::Token, None),
        Some(Binding::Principal(issuer)) => (BindingKind::Principal, Some(issuer)),
        Some(Binding::Account(id)) => (BindingKind::Account, Some(id)),
        Some(Binding::Email(email)) => (BindingKind::Email, to_inviter.then_some(email)),
        Some(Binding::SsoSubject(sub)) => (BindingKind::SsoSubject, to_inviter.then_some(sub)),
    };
    requests::Binding { kind, value: value.cloned() }
}
