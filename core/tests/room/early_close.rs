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
    let (mut room, [alpha, beta]) = early(json!({}));
    let (join, revoke) = room.invite(&alpha, json!({ "label": "Guest", "expires_at": at(100) }));
    for (voter, choice) in [(&alpha, "b"), (&beta, "b"), (&alpha, "a"), (&beta, "a")] {
        assert_eq!(room.choose(voter, choice)["status"], "voting");
    }
    assert_says(text(&room.view(&alpha)["brief"]), &["Guest"]);

    let (mut redeemed, mut revoked) = (room.reloaded(), room.reloaded());
    redeemed.ok(&stranger(), Op::Join, join);
    revoked.ok(&alpha, Op::RevokeInvite, revoke);
    room.pass(200);
    for (mut room, sealed_at) in [(redeemed, 0), (revoked, 0), (room, 100)] {
        assert_eq!(room.receipt(&alpha)["windows"]["voting_ended_at"], at(sealed_at));
    }
}

#[test]
fn clause_6_7_a_no_show_delays_at_most_the_window() {
    let (mut room, [alpha]) = early(json!({}));
    room.invite(&alpha, json!({ "label": "Guest" }));
    room.choose(&alpha, "a");
    let receipt = room.expire(&alpha);
    assert_eq!(receipt["windows"]["voting_ended_at"], at(WINDOW));
    assert_eq!(receipt["outcome"]["winning_option"], "a");
}

#[test]
fn clause_6_7_observers_unexpected_guests_and_explicit_electorates_do_not_wait() {
    let (mut room, [alpha]) = early(json!({}));
    room.invite(&alpha, json!({ "label": "Press", "role": "observer" }));
    room.invite(&alpha, json!({ "label": "Maybe", "expected": false }));
    assert_eq!(room.choose(&alpha, "a")["status"], "resolved");
    room.invite(&alpha, json!({ "label": "Guest" }));
    room.ask(&alpha, json!({ "eligible": ["Alpha"] }));
    assert_eq!(room.choose(&alpha, "a")["status"], "resolved");
}

#[test]
fn by_default_a_lock_seals_at_once_and_so_does_a_complete_split() {
    let (mut room, [alpha, beta]) = early(json!({}));
    assert_eq!(room.choose(&alpha, "a")["status"], "voting");
    assert_eq!(room.choose(&beta, "b")["resolved_outcome"], "no_pass");
    assert_eq!(room.receipt(&alpha)["outcome"]["status"], "tied");
}

#[test]
fn a_lead_must_survive_an_option_that_is_yet_to_be_proposed() {
    let (mut room, [alpha, beta, _]) =
        idle(json!({ "early_close": true, "mechanism": "plurality" }));
    room.ask(&alpha, json!({ "options": ["only"] }));
    assert_eq!(room.choose(&alpha, "only")["status"], "voting");
    assert_eq!(room.choose(&beta, "only")["status"], "resolved");
}

#[test]
fn a_ranked_decision_locks_on_a_majority_of_first_places() {
    for mechanism in ["ranked_choice", "ranked_pairwise"] {
        let (mut room, [alpha, beta, _]) = early(json!({ "mechanism": mechanism }));
        assert_eq!(room.choose(&alpha, ["b", "a"])["status"], "voting");
        assert_eq!(room.choose(&beta, ["b", "c"])["resolved_winner"], "b");
    }
}

#[test]
fn a_departure_can_complete_a_lock_and_a_demotion_cannot() {
    let (mut room, [alpha, beta]) = early(json!({}));
    room.choose(&alpha, "a");
    let mut demoted = room.reloaded();
    demoted.set_role(&alpha, &beta, "observer");
    room.ok(&beta, Op::Leave, json!({}));
    assert_eq!([room.status(&alpha), demoted.status(&alpha)], ["resolved", "voting"]);
}

#[test]
fn nothing_locks_without_a_response() {
    let (mut room, [alpha, beta]) = early(json!({ "creator_votes": false }));
    room.ok(&beta, Op::Leave, json!({}));
    assert_eq!(room.status(&alpha), "voting");
}

#[test]
fn settling_is_not_extended_by_acts_that_keep_the_winner() {
    let (mut room, [alpha, beta, gamma]) = settling();
    room.choose(&alpha, "a");
    assert_eq!(
        room.choose(&beta, "a")["settling"],
        json!({ "seals_in_seconds": 45, "presumptive": "a" })
    );
    room.pass(40);
    room.say(&gamma, "Wait for me.");
    room.choose(&gamma, "b");
    room.restart();
    assert_eq!(seconds_to_seal(&mut room, &alpha), Some(5));
    room.pass(5);
    assert_eq!(room.receipt(&alpha)["outcome"]["tallies"], json!({ "a": 2, "b": 1, "c": 0 }));
}

#[test]
fn a_new_winner_restarts_settling_and_the_fourth_seals() {
    let (mut room, [alpha]) = settling();
    for choice in ["a", "b", "a", "b"] {
        assert_eq!(room.choose(&alpha, choice)["settling"]["seals_in_seconds"], 45);
        room.pass(44);
        room.restart();
    }
    assert_eq!(room.choose(&alpha, "c")["resolved_winner"], "c");
}

#[test]
fn a_lock_that_stops_holding_returns_to_plain_voting() {
    let (mut room, [alpha]) = settling();
    room.choose(&alpha, "a");
    room.join("Beta");
    assert_eq!(seconds_to_seal(&mut room, &alpha), None);
    room.pass(100);
    assert_eq!(room.status(&alpha), "voting");
}

#[test]
fn the_restart_bound_never_seals_a_gated_decision() {
    let (mut room, [alpha]) = settling();
    room.choose(&alpha, "a");
    for _ in 0..4 {
        assert_eq!(seconds_to_seal(&mut room, &alpha), Some(45));
        let (_, revoke) = room.invite(&alpha, json!({ "label": "Guest" }));
        assert_eq!(seconds_to_seal(&mut room, &alpha), None);
        room.ok(&alpha, Op::RevokeInvite, revoke);
    }
    assert_eq!(room.status(&alpha), "resolved", "each broken lock counted as a restart");
}

#[test]
fn the_restart_bound_never_seals_a_split_agreement() {
    let (mut room, [alpha, beta]) = idle(json!({ "early_close": true, "settle_window": 45 }));
    room.ask(&alpha, json!({ "agreement": true }));
    room.choose(&alpha, "a");
    for _ in 0..4 {
        assert!(room.choose(&beta, "a")["settling"].is_object());
        assert_eq!(room.choose(&beta, "b")["status"], "voting");
    }
    room.pass(100);
    assert_eq!(room.choose(&beta, "a")["resolved_winner"], "a");
}

#[test]
fn settling_never_outlasts_the_voting_window() {
    let (mut room, [alpha]) = settling();
    room.pass(WINDOW - 10);
    assert_eq!(room.choose(&alpha, "a")["settling"]["seals_in_seconds"], 10);
    assert_eq!(room.expire(&alpha)["windows"]["voting_ended_at"], at(WINDOW));
}
