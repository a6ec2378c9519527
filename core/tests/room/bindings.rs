//! Invites that only one signed-in person can use.

use quorate_core::identity::{Account, Person};

use crate::prelude::*;

fn with_provider(config: Value) -> (TestRoom, Caller) {
    let (mut room, [organiser]) = idle(config);
    room.host = host_with(&[
        ("OIDC_ISSUER", "https://id.example"),
        ("OIDC_CLIENT_ID", "rooms"),
        ("OIDC_CLIENT_SECRET", "secret"),
    ]);
    (room, organiser)
}

fn id_of(name: &str) -> String {
    quorate_core::ids::slug(quorate_core::digest::Digest::of(name))
}

fn person(name: &str, person: Person) -> Caller {
    Caller::under(grant(name)).with_grant(|grant| {
        grant.identity.issuer = format!("{ORIGIN}/people/{}", id_of(name));
        grant.person = Some(person);
    })
}

fn signed_in(name: &str, email: Option<&str>) -> Caller {
    person(name, Person::SignedIn(Account { subject: name.into(), email: email.map(Into::into) }))
}

fn bound(kind: &str, value: &str) -> Value {
    json!({ "label": "Ana", "binding": { "kind": kind, "value": value } })
}

#[test]
fn each_binding_admits_its_person_and_nobody_else() {
    let (id, url) = (id_of("ana"), format!("{ORIGIN}/people/{}", id_of("ana")));
    for (kind, value) in [
        ("email", " Ana@Example.org"),
        ("sso_subject", "ana"),
        ("account", &id),
        ("account", &url),
        ("principal", &url),
    ] {
        let (mut room, organiser) = with_provider(json!({}));
        let (invite, _) = room.invite(&organiser, bound(kind, value));
        let lookalike = Caller::under(grant("ana")).with_grant(|grant| {
            grant.identity.issuer = format!("https://other.example/people/{id}");
        });
        let (guest, other) =
            (person("ana", Person::Guest), signed_in("bo", Some("bo@example.org")));
        for caller in [stranger(), guest, other, lookalike] {
            room.refuses(&caller, Op::Join, invite.clone(), Code::InviteInvalid);
        }
        room.restart();
        let joined = room.ok(&signed_in("ana", Some("ana@example.org")), Op::Join, invite.clone());
        assert_eq!(joined["display_name"], "Ana");
        // The organiser holds the invite's token too, and cannot take the seat with it.
        room.refuses(&stranger(), Op::Join, invite, Code::InviteInvalid);
    }
}

#[test]
fn an_unverified_address_meets_no_email_binding() {
    let (mut room, organiser) = with_provider(json!({}));
    let (invite, _) = room.invite(&organiser, bound("email", "ana@example.org"));
    let refusal = room.refuses(&signed_in("ana", None), Op::Join, invite, Code::InviteInvalid);
    assert_says(&refusal.message, &["not verified"]);
}

#[test]
fn a_value_that_could_name_nobody_is_refused() {
    let (mut room, organiser) = with_provider(json!({}));
    for (kind, value) in
        [("email", "ana"), ("email", "Ana <a@b.org>"), ("sso_subject", ""), ("account", "ana")]
    {
        let refusal =
            room.refuses(&organiser, Op::CreateInvite, bound(kind, value), Code::InputInvalid);
        assert_says(&refusal.message, &["binding.value"]);
    }
}

#[test]
fn only_the_list_of_invites_shows_an_address() {
    let (mut room, organiser) = with_provider(json!({ "visibility": "public" }));
    room.invite(&organiser, bound("email", "ana@example.org"));
    let member = room.join_as(&stranger(), json!({}));
    let mut binding_in = |caller: &Caller, op, arguments| {
        room.ok(caller, op, arguments)["invites"][0]["binding"].clone()
    };
    let [shown, withheld] =
        [Some("ana@example.org"), None].map(|value| json!({ "kind": "email", "value": value }));
    assert_eq!(binding_in(&organiser, Op::ListInvites, json!({})), shown);
    assert_eq!(binding_in(&organiser, Op::Export, json!({})), withheld);
    for reader in [stranger(), member, organiser] {
        assert_eq!(binding_in(&reader, Op::Read, json!({ "include": "full" })), withheld);
    }
}
