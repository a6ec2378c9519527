//! Whoever issued an invite also holds it, so recovering a seat is public and cannot touch a secret.

use crate::prelude::*;

/// A decision in which Beta, who joined by the invite that is returned, has chosen b.
fn after_betas_choice(visibility: &str) -> (TestRoom, Caller, Value) {
    let (mut room, [alpha]) = voting(json!({ "choice_visibility": visibility }));
    let (invite, _) = room.invite(&alpha, json!({ "label": "Beta" }));
    let beta = room.join_as(&stranger(), invite.clone());
    room.choose(&beta, "b");
    room.pass(5);
    (room, alpha, invite)
}

#[test]
fn a_hidden_ballot_can_be_neither_replaced_nor_withdrawn_after_a_recovery() {
    for visibility in ["after_decided", "never"] {
        let (mut room, alpha, invite) = after_betas_choice(visibility);
        let usurper = room.join_as(&stranger(), invite);
        room.restart();
        for (op, arguments) in [
            (Op::Choose, json!({ "choice": "a" })),
            (Op::Choose, json!({ "choice": "b" })),
            (Op::Abstain, json!({ "reason": "no view" })),
            (Op::Leave, json!({})),
        ] {
            let refusal = room.refuses(&usurper, op, arguments, Code::AuthorityDenied);
            assert_says(&refusal.message, &["recovered after its hidden ballot on decision 1"]);
        }
        assert_eq!(room.expire(&alpha)["outcome"]["winning_option"], "b");

        room.ask(&alpha, json!({}));
        room.choose(&usurper, "a");
        room.choose(&usurper, "c");
    }
}

#[test]
fn a_recovery_shows_in_deltas_exports_results_and_the_receipt() {
    let (mut room, alpha, invite) = after_betas_choice("live");
    let beta = room.join_as(&stranger(), invite);
    room.choose(&beta, "c");

    let delta = room.ok(&alpha, Op::Read, json!({ "since": 0 }));
    let is_recovery = |entry: &&Value| entry["type"] == "seat_recovered";
    assert_eq!(items(&delta["new"]).iter().find(is_recovery).unwrap()["who"], "Beta");
    let receipt = room.expire(&alpha);
    assert_eq!(receipt["recovered"], json!([{ "agent_id": beta.agent_id(), "at": at(5) }]));
    let export = room.ok(&alpha, Op::Export, json!({}));
    assert_eq!(items(&export["timeline"]).iter().filter(is_recovery).count(), 1);
    assert_eq!(column(&export["participants"], "recovered_at"), json!([null, at(5)]));
    assert_eq!(export["decisions"][0]["recovered_seats"], 1);
    assert_says(text(&room.view(&alpha)["brief"]), &["1 seat was recovered"]);
}

#[test]
fn a_single_use_invite_recovers_nothing() {
    let (mut room, [alpha]) = idle(json!({}));
    let (invite, _) = room.invite(&alpha, json!({ "label": "Beta", "single_use": true }));
    let beta = room.join_as(&stranger(), invite.clone());
    let refusal = room.refuses(&stranger(), Op::Join, invite, Code::InviteInvalid);
    assert_says(&refusal.message, &["only once"]);
    room.view(&beta);
}

#[test]
fn a_member_can_end_recovery_for_their_own_seat() {
    let (mut room, [alpha, uninvited]) = idle(json!({}));
    let [(own, _), (other, _)] =
        ["Gamma", "Di"].map(|it| room.invite(&alpha, json!({ "label": it })));
    let [gamma, _] = [&own, &other].map(|invite| room.join_as(&stranger(), invite.clone()));
    assert_eq!(room.ok(&gamma, Op::EndRecovery, json!({}))["invite"]["status"], "revoked");
    room.refuses(&stranger(), Op::Join, own, Code::InviteInvalid);
    room.view(&gamma);
    room.join_as(&stranger(), other);
    room.refuses(&uninvited, Op::EndRecovery, json!({}), Code::InviteInvalid);
}
