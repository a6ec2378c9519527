//! Decisions that pass only unanimously.

use crate::prelude::*;

fn agreeing<const N: usize>(config: Value) -> (TestRoom, [Caller; N]) {
    let (mut room, members) = idle(config);
    assert_eq!(room.ask(&members[0], json!({ "agreement": true }))["agreement"], true);
    (room, members)
}

#[test]
fn clause_9_1_only_the_same_choice_from_everyone_wins() {
    for (choices, status) in [
        (&["a", "a", "a"][..], "completed"),
        (&["a", "a", "b"], "rejected"),
        (&["a", "b", "c"], "rejected"),
        (&["a", "a"], "no_quorum"),
    ] {
        let (mut room, members) = agreeing::<3>(json!({}));
        for (member, choice) in members.iter().zip(choices) {
            room.choose(member, choice);
        }
        let outcome = &room.expire(&members[0])["outcome"];
        assert_eq!(outcome["status"], status);
        assert_eq!(outcome["winning_option"], json!((status == "completed").then_some("a")));
    }
}

#[test]
fn clause_9_2_a_split_stays_open_and_unanimity_starts_settling() {
    let (mut room, [alpha, beta]) = agreeing(json!({ "early_close": true, "settle_window": 30 }));
    room.choose(&alpha, "a");
    assert_eq!(room.choose(&beta, "b").get("settling"), None);
    room.refuses(&beta, Op::Abstain, json!({ "reason": "stuck" }), Code::InputInvalid);
    room.pass(100);
    room.propose(&beta, "a and b");
    room.choose(&beta, "a and b");
    assert_eq!(room.choose(&alpha, "a and b")["settling"]["seals_in_seconds"], 30);
    room.pass(30);
    assert_eq!(room.receipt(&alpha)["outcome"]["winning_option"], "a and b");
}

#[test]
fn clause_9_3_only_the_two_majority_mechanisms_offer_agreement() {
    for mechanism in [
        "plurality",
        "approval",
        "ranked_choice",
        "ranked_pairwise",
        "score_vote",
        "quadratic_vote",
    ] {
        let (mut room, [alpha]) = idle(json!({ "mechanism": mechanism }));
        room.refuses(&alpha, Op::Ask, question(json!({ "agreement": true })), Code::InputInvalid);
    }
    for mechanism in ["simple_majority", "supermajority"] {
        let (mut room, [alpha]) = agreeing(json!({ "mechanism": mechanism }));
        let parameters = question(json!({
            "agreement": true,
            "ballot_mode": "single_choice",
            "quorum": 1,
            "pass_threshold": 1,
            "pass_threshold_comparison": "inclusive",
            "tie_break": "no_pass",
            "plurality_fallthrough": false,
        }));
        assert_eq!(
            room.expire(&alpha)["mechanism"],
            json!({ "kind": mechanism, "parameters": parameters })
        );
    }
}

#[test]
fn clause_9_4_only_a_complete_offer_makes_a_missing_ballot_actionable() {
    let (mut room, [alpha, beta, gamma]) = agreeing(json!({}));
    assert_eq!(room.owed(&gamma)["status"], "timeout");
    for (voter, choice, status) in
        [(&alpha, "a", "timeout"), (&beta, "b", "timeout"), (&beta, "a", "actionable")]
    {
        room.drive(|server, _| server.take_wakeups());
        room.choose(voter, choice);
        assert!(room.drive(|server, _| server.take_wakeups()).may_wake);
        assert_eq!(room.owed(&gamma)["status"], status);
    }
}

#[test]
fn clause_9_4_a_voter_who_has_answered_an_offer_can_wait_again() {
    let (mut room, [alpha, beta]) = agreeing(json!({}));
    room.choose(&alpha, "a");
    room.choose(&beta, "b");
    let since = room.view(&alpha)["current_through"].take();
    assert_eq!(
        [&alpha, &beta].map(|voter| room.owed(voter)["status"].take()),
        ["timeout", "timeout"]
    );
    room.propose(&beta, "d");
    assert_eq!(
        room.ok(&alpha, Op::Wait, json!({ "since": since }))["event"]["type"],
        "option.proposed"
    );
}

#[test]
fn clause_9_4_an_acceptance_is_activity_for_the_others() {
    for (agreement, status) in [(true, "activity"), (false, "timeout")] {
        let (mut room, [alpha, beta, _]) = idle(json!({}));
        room.ask(&alpha, json!({ "agreement": agreement }));
        room.choose(&alpha, "a");
        let since = room.view(&alpha)["current_through"].take();
        room.choose(&beta, "b");
        let wait = json!({ "for": "activity", "since_seq": since, "wait": 0 });
        assert_eq!(room.ok(&alpha, Op::NextAction, wait)["status"], status);
    }
}

#[test]
fn the_brief_names_a_quorum_that_exceeds_the_members() {
    let (mut room, [alpha, _]) = idle(json!({ "quorum": 3 }));
    room.ask(&alpha, json!({ "agreement": true }));
    assert_says(text(&room.view(&alpha)["brief"]), &["Quorum needs 3"]);
}
