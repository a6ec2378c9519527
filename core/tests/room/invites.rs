//! Invites, and recovering a seat with one.

use crate::prelude::*;

#[test]
fn an_invite_admits_to_a_private_room_under_its_label_and_role() {
    let (mut room, [alpha]) = idle(json!({ "visibility": "private" }));
    let (invite, _) = room.invite(&alpha, json!({ "label": "Press", "role": "observer" }));
    assert_eq!(room.view(&alpha)["roster"]["waiting_for"], json!(["Press"]));
    room.refuses(&stranger(), Op::Join, json!({}), Code::InviteRequired);
    room.refuses(&stranger(), Op::Join, json!({ "invite": "it_guess" }), Code::InviteInvalid);
    let reply =
        room.ok(&stranger(), Op::Join, merged(invite.clone(), json!({ "display_name": "Other" })));
    assert_eq!((text(&reply["display_name"]), text(&reply["role"])), ("Press", "observer"));

    let listed = room.ok(&alpha, Op::ListInvites, json!({}));
    assert_eq!(listed["invites"][0]["accepted_participant_id"], reply["participant_id"]);
    assert!(!listed.to_string().contains(text(&invite["invite"])));
    assert_eq!(room.view(&alpha)["roster"]["waiting_for"], json!([]));
}

#[test]
fn using_an_invite_again_recovers_the_seat_even_in_a_full_room() {
    let (mut room, [alpha]) = voting(json!({ "max_participants": 2 }));
    let (invite, _) = room.invite(&alpha, json!({ "label": "Beta" }));
    let first = room.join_as(&stranger(), invite.clone());
    room.choose(&first, "b");
    let second = room.join_as(&stranger(), invite);
    assert_eq!(first.id, second.id);
    for _ in 0..2 {
        room.refuses(&first, Op::Read, json!({}), Code::TokenSuperseded);
        assert_eq!(room.view(&second)["choices"][0]["who"], "Beta");
        room.restart();
    }
}

#[test]
fn revoking_an_accepted_invite_ends_recovery_and_keeps_the_seat() {
    let (mut room, [alpha]) = idle(json!({}));
    let (invite, revoke) = room.invite(&alpha, json!({ "label": "Beta" }));
    let beta = room.join_as(&stranger(), invite.clone());
    assert_eq!(room.ok(&alpha, Op::RevokeInvite, revoke)["invite"]["status"], "revoked");
    room.refuses(&stranger(), Op::Join, invite, Code::InviteInvalid);
    room.say(&beta, "still here");
    room.refuses(&alpha, Op::RevokeInvite, json!({ "target": "inv_none" }), Code::InviteInvalid);
}

#[test]
fn a_seat_that_was_given_up_cannot_be_recovered() {
    let (mut room, [alpha]) = idle(json!({}));
    let (invite, _) = room.invite(&alpha, json!({ "label": "Beta" }));
    let beta = room.join_as(&stranger(), invite.clone());
    room.ok(&beta, Op::Leave, json!({}));
    room.refuses(&stranger(), Op::Join, invite, Code::InviteInvalid);
}

#[test]
fn an_expired_invite_frees_its_name_and_stays_expired_if_the_clock_runs_back() {
    let (mut room, [alpha]) = idle(json!({}));
    room.refuses(
        &alpha,
        Op::CreateInvite,
        json!({ "label": "Beta", "expires_at": at(0) }),
        Code::InputInvalid,
    );
    let (invite, _) = room.invite(&alpha, json!({ "label": "Beta", "expires_at": at(60) }));
    room.pass(60);
    assert_eq!(room.full(&alpha)["invites"][0]["status"], "expired");
    room.refuses(&stranger(), Op::Join, invite.clone(), Code::InviteInvalid);
    room.now = START;
    assert_eq!(
        room.ok(&stranger(), Op::Join, json!({ "display_name": "Beta" }))["display_name"],
        "Beta"
    );
    room.refuses(&stranger(), Op::Join, invite, Code::InviteInvalid);
}

#[test]
fn a_bound_invite_needs_a_mandate_from_its_principal() {
    let (mut room, [alpha]) = idle(json!({}));
    let bound = |kind| json!({ "label": "Agent", "binding": { "kind": kind, "value": ISSUER } });
    for kind in ["email", "account", "sso_subject"] {
        let refusal = room.refuses(&alpha, Op::CreateInvite, bound(kind), Code::InputInvalid);
        assert_says(&refusal.message, &["token", "principal"]);
    }
    let (invite, _) = room.invite(&alpha, bound("principal"));
    let agent = Caller::under(grant("urn:agent:1"));
    let foreign = agent.with_grant(|grant| grant.identity.issuer = "https://other.example".into());
    room.refuses(&stranger(), Op::Join, invite.clone(), Code::InviteInvalid);
    room.refuses(&foreign, Op::Join, invite.clone(), Code::InviteInvalid);
    room.join_as(&agent, invite.clone());
    room.refuses(&Caller::under(grant("urn:agent:2")), Op::Join, invite, Code::InviteInvalid);
}

#[test]
fn an_expected_participants_seat_is_held_for_them() {
    let (mut room, [alpha]) = idle(json!({ "max_participants": 2 }));
    let (invite, _) = room.invite(&alpha, json!({ "label": "Beta" }));
    let refusal = room.refuses(&stranger(), Op::Join, json!({}), Code::AtCapacity);
    assert_says(&refusal.message, &["held for invitees"]);
    let (observer, _) = room.invite(&alpha, json!({ "label": "Gamma", "role": "observer" }));
    room.refuses(&stranger(), Op::Join, observer, Code::AtCapacity);
    assert_eq!(room.ok(&stranger(), Op::Join, invite)["display_name"], "Beta");
}
