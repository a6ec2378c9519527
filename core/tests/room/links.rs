//! Inviting many, personal links, and carrying a seat to another device.

use quorate_core::store::Table;

use crate::prelude::*;

fn invite_all(room: &mut TestRoom, by: &Caller, request: Value) -> Value {
    room.ok(by, Op::InviteMany, request)["members"].take()
}

fn named(names: &[&str]) -> Value {
    json!({ "members": names.iter().map(|name| json!({ "name": name })).collect::<Vec<_>>() })
}

fn code_in(invited: &Value) -> &str {
    text(&invited["link"]).strip_prefix(&format!("{ORIGIN}/room/{SLUG}#code=")).unwrap()
}

fn joining(invited: &Value) -> Value {
    json!({ "invite": code_in(invited) })
}

#[test]
fn a_link_shows_what_it_is_for_and_then_works_once() {
    let (mut room, [alpha]) = idle(json!({ "visibility": "private", "rules": {} }));
    let request = json!({ "members": [{ "name": " Flat 1 ", "weight": 120 }] });
    let invited = invite_all(&mut room, &alpha, request)[0].take();
    let stored = room.rows();
    assert!(!stored.values().any(|row| String::from_utf8_lossy(row).contains(code_in(&invited))));
    let look = json!({ "target": code_in(&invited) });
    let welcome = room.ok(&stranger(), Op::ReadInvitation, look.clone());
    assert_eq!((&welcome["name"], &welcome["recovers"]), (&json!("Flat 1"), &json!(false)));
    assert_eq!(room.rows(), stored);

    let member = room.join_as(&stranger(), joining(&invited));
    assert_eq!(room.ok(&member, Op::ReadSeat, json!({}))["weight"], 120);
    room.restart();
    for (op, arguments) in [(Op::Join, joining(&invited)), (Op::ReadInvitation, look)] {
        let refusal = room.refuses(&stranger(), op, arguments, Code::InviteInvalid);
        assert_says(&refusal.message, &["has been used"]);
    }
}

#[test]
fn a_list_can_be_sent_again_without_inviting_anyone_twice() {
    let (mut room, [alpha, beta, _]) = idle(json!({}));
    room.ok(&beta, Op::Leave, json!({}));
    let first = invite_all(&mut room, &alpha, named(&["Flat 1", "Flat 2"]));
    room.join_as(&stranger(), joining(&first[0]));
    let again = invite_all(&mut room, &alpha, named(&["flat  1", "FLAT 2", "Beta", "Flat 3"]));
    assert_eq!(
        column(&again, "status"),
        json!(["already_joined", "already_invited", "left", "invited"])
    );
    assert_eq!(items(&again).iter().filter(|it| it["link"].is_string()).count(), 1);
    assert_eq!(room.events(&alpha, "invite.created").len(), 3);
    room.join_as(&stranger(), joining(&first[1]));
}

#[test]
fn a_bad_list_invites_nobody_and_says_where_it_is_wrong() {
    let (mut room, [alpha, beta]) =
        idle(json!({ "invite_authority": { "kind": "any_participant" } }));
    let too_many: Vec<_> = (0..1_001).map(|n| json!({ "name": n.to_string() })).collect();
    for (request, words) in [
        (named(&["Sam", "Kim", "sam\u{200b}"]), "members[2].name"),
        (named(&["Sam", "\u{3164}"]), "members[1].name"),
        (json!({ "members": [{ "name": "Sam" }, { "name": "Kim", "weight": 2 }] }), "config.rules"),
        (json!({ "members": too_many }), "1 to 1000"),
    ] {
        let refusal = room.refuses(&alpha, Op::InviteMany, request, Code::InputInvalid);
        assert_says(&refusal.message, &[words]);
    }
    room.refuses(&beta, Op::InviteMany, named(&["Sam"]), Code::AuthorityDenied);
}

#[test]
fn renewing_a_list_replaces_only_the_links_that_are_unused() {
    let (mut room, [alpha]) = idle(json!({}));
    let first = invite_all(&mut room, &alpha, named(&["Flat 1", "Flat 2"]));
    room.join_as(&stranger(), joining(&first[0]));
    room.invite(&alpha, json!({ "label": "Agent" }));
    let request = merged(named(&["Flat 1", "Flat 2", "Agent"]), json!({ "renew": true }));
    let second = invite_all(&mut room, &alpha, request);
    assert_eq!(column(&second, "status"), json!(["already_joined", "renewed", "already_invited"]));
    let refusal = room.refuses(&stranger(), Op::Join, joining(&first[1]), Code::InviteInvalid);
    assert_says(&refusal.message, &["a newer one has replaced it"]);
    room.join_as(&stranger(), joining(&second[1]));
}

#[test]
fn a_new_link_recovers_a_seat_in_public_and_never_shows_its_hidden_ballot() {
    let (mut room, [alpha]) = idle(json!({ "choice_visibility": "never" }));
    let invited = invite_all(&mut room, &alpha, named(&["Flat 1"]))[0].take();
    let member = room.join_as(&stranger(), joining(&invited));
    room.ask(&alpha, json!({}));
    room.ok(&member, Op::Choose, json!({ "choice": "b", "rationale": "mine" }));
    let own = room.ok(&member, Op::ReadSeat, json!({}))["responses"][0].take();
    assert_eq!((&own["options"], &own["rationale"]), (&json!([2]), &json!("mine")));

    let renewed = room.ok(&alpha, Op::RenewLink, json!({ "target": invited["invite"] }));
    room.view(&member);
    let successor = room.join_as(&stranger(), joining(&renewed));
    room.refuses(&member, Op::Read, json!({}), Code::TokenSuperseded);
    room.refuses(&stranger(), Op::Join, joining(&renewed), Code::InviteInvalid);
    assert_eq!(room.ok(&alpha, Op::ListMembers, json!({}))["members"][1]["recovered_at"], at(0));
    for _ in ["open", "sealed"] {
        let seen = room.ok(&successor, Op::ReadSeat, json!({ "decision": 1 }))["responses"].take();
        let hidden = json!({ "decision": 1, "who": "Flat 1", "cast_by": null, "at": at(0), "kind": "hidden" });
        assert_eq!(seen, json!([hidden]));
        room.pass(WINDOW);
    }
}

#[test]
fn the_organiser_cannot_make_a_link_to_a_seat_that_is_closed_to_recovery() {
    let (mut room, [alpha]) = idle(json!({}));
    let invited = invite_all(&mut room, &alpha, named(&["Flat 1"]))[0].take();
    let member = room.join_as(&stranger(), joining(&invited));
    let dormant = room.ok(&alpha, Op::RenewLink, json!({ "target": invited["invite"] }));
    room.ok(&member, Op::EndRecovery, json!({}));
    room.refuses(&stranger(), Op::Join, joining(&dormant), Code::InviteInvalid);
    let (_, with_token) = room.invite(&alpha, json!({ "label": "Agent" }));
    for code in [&invited["invite"], &with_token["target"]] {
        room.refuses(&alpha, Op::RenewLink, json!({ "target": code }), Code::InviteInvalid);
    }
}

#[test]
fn a_parcel_is_collected_once_with_its_claim_and_only_for_ten_minutes() {
    let (mut room, [_, beta]) = idle(json!({ "visibility": "unlisted" }));
    let claim = "a claim that is long enough";
    let leave = json!({ "claim": claim, "sealed": "ciphertext" });
    let collect = |claim| json!({ "participant_id": beta.id, "claim": claim });
    room.ok(&beta, Op::LeaveParcel, leave.clone());
    room.refuses(&stranger(), Op::CollectParcel, collect("another"), Code::NotFound);
    assert_eq!(room.ok(&stranger(), Op::CollectParcel, collect(claim))["sealed"], "ciphertext");
    room.refuses(&stranger(), Op::CollectParcel, collect(claim), Code::NotFound);
    room.ok(&beta, Op::LeaveParcel, leave);
    room.pass(600);
    room.refuses(&stranger(), Op::CollectParcel, collect(claim), Code::NotFound);

    let is_stored =
        |room: &mut TestRoom| room.rows().keys().any(|key| table_of(*key) == Table::Parcel as u64);
    assert!(is_stored(&mut room));
    room.pass(DAY);
    assert!(!is_stored(&mut room));
}
