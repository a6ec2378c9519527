//! Quorum and the electorate's size.

use crate::prelude::*;

#[test]
fn clause_6_1_choices_and_abstentions_both_count_toward_quorum() {
    for (quorum, abstainers, is_met) in [(None, 0, true), (Some(3), 1, false), (Some(3), 2, true)] {
        let (mut room, [alpha, others @ ..]) = voting::<5>(json!({ "quorum": quorum }));
        room.choose(&alpha, "a");
        for other in &others[..abstainers] {
            room.abstain(other);
        }
        let outcome = &room.expire(&alpha)["outcome"];
        assert_eq!(outcome["quorum_met"], is_met);
        // One ballot of one is a majority: abstentions are not in the denominator.
        assert_eq!(outcome["winning_option"], json!(is_met.then_some("a")));
    }
}

#[test]
fn when_everyone_abstains_no_mechanism_draws_a_winner() {
    for mechanism in quorate_core::tally::Mechanism::ALL {
        let (mut room, [alpha]) = voting(json!({ "mechanism": mechanism }));
        room.abstain(&alpha);
        assert_eq!(room.expire(&alpha)["outcome"]["status"], "rejected", "{mechanism}");
    }
}

#[test]
fn clause_6_2_quorum_is_a_floor_on_the_electorate() {
    let (mut room, [alpha, beta]) = voting(json!({ "quorum": 4, "early_close": true }));
    room.choose(&alpha, "a");
    assert_eq!(room.choose(&beta, "a")["status"], "voting");
    assert_says(text(&room.view(&alpha)["brief"]), &["2/4"]);
    let [gamma, di] = ["Gamma", "Di"].map(|name| room.join(name));
    assert_eq!(room.choose(&gamma, "a")["status"], "voting");
    assert_eq!(room.choose(&di, "b")["resolved_winner"], "a");
}

#[test]
fn clause_6_3_a_creator_who_does_not_vote_is_not_counted() {
    let (mut room, [alpha, beta]) = voting(json!({ "creator_votes": false, "early_close": true }));
    let full = room.full(&alpha);
    assert_eq!((number(&full["participant_count"]), number(&full["eligible_voters"])), (2, 1));
    assert_eq!(room.choose(&beta, "a")["status"], "resolved");
}

#[test]
fn clause_6_4_an_explicit_set_is_the_electorate() {
    let (mut room, [alpha, beta, gamma]) = idle(json!({}));
    room.ask(&alpha, json!({ "eligible": ["Gamma", "Beta"] }));
    room.join("Late");
    let receipt = room.expire(&alpha);
    assert_eq!(receipt["electorate"], json!([beta.agent_id(), gamma.agent_id()]));
    assert_eq!(receipt["outcome"]["diagnostics"]["eligible_voters"], 2);
}

#[test]
fn a_quorum_beyond_an_explicit_electorate_is_refused_with_both_numbers() {
    let (mut room, [alpha, _, _]) = idle(json!({ "quorum": 3 }));
    let two = json!({ "eligible": ["Alpha", "Beta"] });
    let refusal = room.refuses(&alpha, Op::Ask, question(two.clone()), Code::InputInvalid);
    assert_says(&refusal.message, &["2 eligible", "quorum of 3"]);
    room.set(&alpha, json!({ "quorum": 2 }));
    room.ask(&alpha, two);
    room.refuses(
        &alpha,
        Op::UpdateSettings,
        json!({ "settings": { "quorum": 3 } }),
        Code::InputInvalid,
    );
}

#[test]
fn clause_6_5_a_missed_quorum_seals_a_failure_receipt() {
    let (mut room, [alpha, _]) = voting(json!({ "quorum": 2 }));
    room.choose(&alpha, "a");
    let outcome = &room.expire(&alpha)["outcome"];
    assert_eq!(
        (&outcome["status"], &outcome["winning_option"]),
        (&json!("no_quorum"), &Value::Null)
    );
}

#[test]
fn clause_6_6_a_met_quorum_seals_the_mechanisms_full_output() {
    for (mechanism, working) in [("ranked_choice", "rounds"), ("ranked_pairwise", "pairwise")] {
        let (mut room, members) = voting::<5>(json!({ "mechanism": mechanism, "quorum": 5 }));
        for (member, ranking) in
            members.iter().zip([["a", "c"], ["a", "c"], ["b", "a"], ["b", "a"], ["c", "a"]])
        {
            room.choose(member, ranking);
        }
        let outcome = &room.expire(&members[0])["outcome"];
        assert_eq!(
            (text(&outcome["winning_option"]), text(&outcome["mechanism_outcome"])),
            ("a", "pass")
        );
        assert!(items(&outcome["trace"][working]).len() >= 2, "{outcome}");
    }
}
