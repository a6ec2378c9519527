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
    let (mut room, [ann, bob]) = agreeing(json!({ "early_close": true, "settle_window": 30 }));
    room.choose(&ann, "a");
    assert_eq!(room.choose(&bob, "b").get("settling"), None);
    room.refuses(&bob, Op::Abstain, json!({ "reason": "stuck" }), Code::InputInvalid);
    room.pass(100);
    room.propose(&bob, "a and b");
    room.choose(&bob, "a and b");
    assert_eq!(room.choose(&ann, "a and b")["settling"]["seals_in_seconds"], 30);
    room.pass(30);
    assert_eq!(room.receipt(&ann)["outcome"]["winning_option"], "a and b");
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
        let (mut room, [ann]) = idle(json!({ "mechanism": mechanism }));
        room.refuses(&ann, Op::Ask, question(json!({ "agreement": true })), Code::InputInvalid);
    }
    for mechanism in ["simple_majority", "supermajority"] {
        let (mut room, [ann]) = agreeing(json!({ "mechanism": mechanism }));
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
            room.expire(&ann)["mechanism"],
            json!({ "kind": mechanism, "parameters": parameters })
        );
    }
}

#[test]
fn clause_9_4_only_a_complete_offer_makes_a_missing_ballot_actionable() {
    let (mut room, [ann, bob, cy]) = agreeing(json!({}));
    assert_eq!(room.owed(&cy)["status"], "timeout");
    for (voter, choice, status) in
        [(&ann, "a", "timeout"), (&bob, "b", "timeout"), (&bob, "a", "actionable")]
    {
        room.drive(|keeper, _| keeper.take_news());
        room.choose(voter, choice);
        assert!(room.drive(|keeper, _| keeper.take_news()).may_wake);
        assert_eq!(room.owed(&cy)["status"], status);
    }
}

#[test]
fn clause_9_4_a_voter_who_has_answered_an_offer_can_wait_again() {
    let (mut room, [ann, bob]) = agreeing(json!({}));
    room.choose(&ann, "a");
    room.choose(&bob, "b");
    let since = room.view(&ann)["current_through"].take();
    assert_eq!([&ann, &bob].map(|voter| room.owed(voter)["status"].take()), ["timeout", "timeout"]);
    room.propose(&bob, "d");
    assert_eq!(
        room.ok(&ann, Op::Wait, json!({ "since": since }))["event"]["type"],
        "option.proposed"
    );
}
