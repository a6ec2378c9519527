//! Locks, the invites that hold them off, and settling.

use crate::prelude::*;

fn early<const N: usize>(extra: Value) -> (TestRoom, [Caller; N]) {
    voting(merged(json!({ "early_close": true }), extra))
}

fn settling<const N: usize>() -> (TestRoom, [Caller; N]) {
    early(json!({ "settle_window": 45 }))
}

fn seconds_to_seal(room: &mut TestRoom, reader: &Caller) -> Option<u64> {
    let view = room.view(reader);
    assert_eq!(view["status"], "voting");
    view["decision"]["settling"]["seals_in_seconds"].as_u64()
}

#[test]
fn clause_6_7_an_expected_participant_holds_off_the_lock_until_the_invite_is_settled() {
    let (mut room, [ann, bob]) = early(json!({}));
    let (join, revoke) = room.invite(&ann, json!({ "label": "Guest", "expires_at": at(100) }));
    for (voter, choice) in [(&ann, "b"), (&bob, "b"), (&ann, "a"), (&bob, "a")] {
        assert_eq!(room.choose(voter, choice)["status"], "voting");
    }
    assert_says(text(&room.view(&ann)["brief"]), &["Guest"]);

    let (mut redeemed, mut revoked) = (room.reloaded(), room.reloaded());
    redeemed.ok(&stranger(), Op::Join, join);
    revoked.ok(&ann, Op::RevokeInvite, revoke);
    room.pass(200);
    for (mut room, sealed_at) in [(redeemed, 0), (revoked, 0), (room, 100)] {
        assert_eq!(room.receipt(&ann)["windows"]["voting_ended_at"], at(sealed_at));
    }
}

#[test]
fn clause_6_7_a_no_show_delays_at_most_the_window() {
    let (mut room, [ann]) = early(json!({}));
    room.invite(&ann, json!({ "label": "Guest" }));
    room.choose(&ann, "a");
    let receipt = room.expire(&ann);
    assert_eq!(receipt["windows"]["voting_ended_at"], at(WINDOW));
    assert_eq!(receipt["outcome"]["winning_option"], "a");
}

#[test]
fn clause_6_7_observers_unexpected_guests_and_explicit_electorates_do_not_wait() {
    let (mut room, [ann]) = early(json!({}));
    room.invite(&ann, json!({ "label": "Press", "role": "observer" }));
    room.invite(&ann, json!({ "label": "Maybe", "expected": false }));
    assert_eq!(room.choose(&ann, "a")["status"], "resolved");
    room.invite(&ann, json!({ "label": "Guest" }));
    room.ask(&ann, json!({ "eligible": ["Ann"] }));
    assert_eq!(room.choose(&ann, "a")["status"], "resolved");
}

#[test]
fn by_default_a_lock_seals_at_once_and_so_does_a_complete_split() {
    let (mut room, [ann, bob]) = early(json!({}));
    assert_eq!(room.choose(&ann, "a")["status"], "voting");
    assert_eq!(room.choose(&bob, "b")["resolved_outcome"], "no_pass");
    assert_eq!(room.receipt(&ann)["outcome"]["status"], "tied");
}

#[test]
fn a_lead_must_survive_an_option_that_is_yet_to_be_proposed() {
    let (mut room, [ann, bob, _]) = idle(json!({ "early_close": true, "mechanism": "plurality" }));
    room.ask(&ann, json!({ "options": ["only"] }));
    assert_eq!(room.choose(&ann, "only")["status"], "voting");
    assert_eq!(room.choose(&bob, "only")["status"], "resolved");
}

#[test]
fn a_ranked_decision_locks_on_a_majority_of_first_places() {
    for mechanism in ["ranked_choice", "ranked_pairwise"] {
        let (mut room, [ann, bob, _]) = early(json!({ "mechanism": mechanism }));
        assert_eq!(room.choose(&ann, ["b", "a"])["status"], "voting");
        assert_eq!(room.choose(&bob, ["b", "c"])["resolved_winner"], "b");
    }
}

#[test]
fn a_demotion_or_a_departure_can_complete_a_lock() {
    let (mut room, [ann, bob]) = early(json!({}));
    room.choose(&ann, "a");
    let mut demoted = room.reloaded();
    demoted.set_role(&ann, &bob, "observer");
    room.ok(&bob, Op::Leave, json!({}));
    assert_eq!([room.status(&ann), demoted.status(&ann)], ["resolved", "resolved"]);
}

#[test]
fn nothing_locks_without_a_response() {
    let (mut room, [ann, bob]) = early(json!({ "creator_votes": false }));
    room.ok(&bob, Op::Leave, json!({}));
    assert_eq!(room.status(&ann), "voting");
}

#[test]
fn settling_is_not_extended_by_acts_that_keep_the_winner() {
    let (mut room, [ann, bob, cy]) = settling();
    room.choose(&ann, "a");
    assert_eq!(
        room.choose(&bob, "a")["settling"],
        json!({ "seals_in_seconds": 45, "presumptive": "a" })
    );
    room.pass(40);
    room.say(&cy, "Wait for me.");
    room.choose(&cy, "b");
    room.restart();
    assert_eq!(seconds_to_seal(&mut room, &ann), Some(5));
    room.pass(5);
    assert_eq!(room.receipt(&ann)["outcome"]["tallies"], json!({ "a": 2, "b": 1, "c": 0 }));
}

#[test]
fn a_new_winner_restarts_settling_and_the_fourth_seals() {
    let (mut room, [ann]) = settling();
    for choice in ["a", "b", "a", "b"] {
        assert_eq!(room.choose(&ann, choice)["settling"]["seals_in_seconds"], 45);
        room.pass(44);
        room.restart();
    }
    assert_eq!(room.choose(&ann, "c")["resolved_winner"], "c");
}

#[test]
fn a_lock_that_stops_holding_returns_to_plain_voting() {
    let (mut room, [ann]) = settling();
    room.choose(&ann, "a");
    room.join("Bob");
    assert_eq!(seconds_to_seal(&mut room, &ann), None);
    room.pass(100);
    assert_eq!(room.status(&ann), "voting");
}

#[test]
fn the_restart_bound_never_seals_a_gated_decision() {
    let (mut room, [ann]) = settling();
    room.choose(&ann, "a");
    for _ in 0..4 {
        assert_eq!(seconds_to_seal(&mut room, &ann), Some(45));
        let (_, revoke) = room.invite(&ann, json!({ "label": "Guest" }));
        assert_eq!(seconds_to_seal(&mut room, &ann), None);
        room.ok(&ann, Op::RevokeInvite, revoke);
    }
    assert_eq!(room.status(&ann), "resolved", "each broken lock counted as a restart");
}

#[test]
fn the_restart_bound_never_seals_a_split_agreement() {
    let (mut room, [ann, bob]) = idle(json!({ "early_close": true, "settle_window": 45 }));
    room.ask(&ann, json!({ "agreement": true }));
    room.choose(&ann, "a");
    for _ in 0..4 {
        assert!(room.choose(&bob, "a")["settling"].is_object());
        assert_eq!(room.choose(&bob, "b")["status"], "voting");
    }
    room.pass(100);
    assert_eq!(room.choose(&bob, "a")["resolved_winner"], "a");
}

#[test]
fn settling_never_outlasts_the_voting_window() {
    let (mut room, [ann]) = settling();
    room.pass(WINDOW - 10);
    assert_eq!(room.choose(&ann, "a")["settling"]["seals_in_seconds"], 10);
    assert_eq!(room.expire(&ann)["windows"]["voting_ended_at"], at(WINDOW));
}
