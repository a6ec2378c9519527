//! Ballots, revisions and abstentions.

use crate::prelude::*;

#[test]
fn clause_3_1_a_choice_is_a_ballot_stamped_with_its_seat_and_time() {
    for (mechanism, choice, signed) in [
        ("simple_majority", json!("b"), "b"),
        ("supermajority", json!("b"), "b"),
        ("plurality", json!("b"), "b"),
        ("approval", json!(["b"]), r#"["b"]"#),
        ("ranked_choice", json!(["b", "a"]), r#"["b","a"]"#),
        ("ranked_pairwise", json!(["b", "a"]), r#"["b","a"]"#),
        ("score_vote", json!({ "b": 5.0, "a": 0.5 }), r#"{"a":0.5,"b":5}"#),
        ("quadratic_vote", json!({ "b": 4 }), r#"{"b":4}"#),
    ] {
        let (mut room, [alpha, beta]) = voting(json!({ "mechanism": mechanism }));
        room.pass(7);
        for forged in [json!({ "participant_id": alpha.id }), json!({ "cast_at": at(0) })] {
            room.refuses(
                &beta,
                Op::Choose,
                merged(forged, json!({ "choice": choice })),
                Code::InputInvalid,
            );
        }
        room.choose(&beta, choice);
        let vote = json!({ "participant_id": beta.id, "choice": signed, "cast_at": at(7), "rationale": null });
        assert_eq!(room.full(&alpha)["votes"], json!([vote]));
        let receipt = room.expire(&alpha);
        assert_eq!(receipt["votes"][0]["choice"], signed);
        assert_eq!(receipt["outcome"]["winning_option"], "b", "{mechanism}");
    }
}

#[test]
fn clause_3_2_a_rationale_holds_2000_characters() {
    let (mut room, [alpha]) = voting(json!({}));
    let choice = |length| json!({ "choice": "a", "rationale": "é".repeat(length), "decision": 1 });
    room.refuses(&alpha, Op::Choose, choice(2_001), Code::InputInvalid);
    room.ok(&alpha, Op::Choose, choice(2_000));
    assert_eq!(room.full(&alpha)["votes"][0]["rationale"], "é".repeat(2_000));
}

#[test]
fn clause_3_3_a_second_choice_replaces_the_first() {
    let (mut room, [alpha]) = voting(json!({}));
    room.choose(&alpha, "a");
    room.pass(5);
    room.choose(&alpha, "b");
    let receipt = room.expire(&alpha);
    assert_eq!(column(&receipt["votes"], "cast_at"), json!([at(5)]));
    assert_eq!(receipt["outcome"]["tallies"], json!({ "a": 0, "b": 1, "c": 0 }));
}

#[test]
fn clause_3_4_at_close_a_choice_can_change_until_the_window_ends() {
    let (mut room, [alpha]) = voting(json!({}));
    assert_eq!(room.view(&alpha)["rules"]["choices_lock"], "at_close");
    room.choose(&alpha, "a");
    room.pass(WINDOW - 1);
    room.choose(&alpha, "b");
    assert_eq!(room.expire(&alpha)["outcome"]["winning_option"], "b");
}

#[test]
fn clause_3_4_when_determined_a_choice_is_final_once_the_outcome_locks() {
    let (mut room, [alpha, beta, _]) = voting(json!({ "early_close": true }));
    assert_eq!(room.view(&alpha)["rules"]["choices_lock"], "when_determined");
    room.choose(&alpha, "a");
    assert_eq!(room.choose(&alpha, "b")["status"], "voting");
    assert_eq!(room.choose(&beta, "b")["resolved_winner"], "b");
    room.refuses(&alpha, Op::Choose, json!({ "choice": "a" }), Code::DecisionNotOpen);
}

#[test]
fn clause_3_5_a_choice_off_the_slate_is_told_the_options() {
    let (mut room, [alpha, beta]) =
        voting(json!({ "option_proposal_authority": { "kind": "operator" } }));
    let refusal = room.refuses(&alpha, Op::Choose, json!({ "choice": "z" }), Code::InvalidOption);
    assert_eq!((refusal.code.http_status(), refusal.code.name()), (400, "choice.invalid_option"));
    assert_says(&refusal.message, &["\"a\"", "\"b\"", "\"c\"", "propose"]);
    let refusal = room.refuses(&beta, Op::Choose, json!({ "choice": "z" }), Code::InvalidOption);
    assert!(!refusal.message.contains("propose"), "Beta may not");
    let refusal = room.refuses(&beta, Op::Choose, json!({ "choice": " B" }), Code::InvalidOption);
    assert_says(&refusal.message, &["Did you mean \"b\"?"]);
}

#[test]
fn clause_3_6_a_choice_at_the_deadline_is_too_late() {
    let (mut room, [alpha]) = voting(json!({}));
    room.now.0 += i64::from(WINDOW) * 1000 - 1;
    room.choose(&alpha, "a");
    room.now.0 += 1;
    let refusal = room.call(&alpha, Op::Choose, json!({ "choice": "b" })).unwrap_err();
    assert_eq!((refusal.code.http_status(), refusal.code.name()), (400, "decision.not_open"));
    room.now = START;
    assert_eq!(
        room.reloaded().receipt(&alpha)["outcome"]["winning_option"],
        "a",
        "the seal stands"
    );
}

#[test]
fn clause_3_8_an_abstention_needs_a_reason_of_1_to_500_characters() {
    let (mut room, [alpha]) = voting(json!({}));
    for reason in [Value::Null, json!(""), json!("é".repeat(501)), json!("a\u{0}b")] {
        room.refuses(&alpha, Op::Abstain, json!({ "reason": reason }), Code::InputInvalid);
    }
    assert_eq!(
        room.ok(&alpha, Op::Abstain, json!({ "reason": "é".repeat(500) }))["abstained"],
        true
    );
}

#[test]
fn clause_3_8_an_abstention_and_a_choice_replace_each_other() {
    let (mut room, [alpha, beta]) = voting(json!({}));
    room.choose(&alpha, "a");
    room.abstain(&alpha);
    room.abstain(&beta);
    room.choose(&beta, "b");
    let receipt = room.expire(&alpha);
    assert_eq!(receipt["outcome"]["tallies"], json!({ "a": 0, "b": 1, "c": 0 }));
    let abstention =
        json!({ "agent_id": alpha.agent_id(), "reason": "no view", "declared_at": at(0) });
    assert_eq!(receipt["abstentions"], json!([abstention]));
}

#[test]
fn clause_3_8_an_abstention_is_seen_under_every_visibility() {
    for visibility in ["live", "after_decided", "never"] {
        let (mut room, [alpha, beta]) = voting(json!({ "choice_visibility": visibility }));
        room.abstain(&beta);
        let event = &room.events(&alpha, "choice.abstained")[0]["data"];
        assert_eq!(
            (text(&event["participant_id"]), text(&event["reason"])),
            (&*beta.id, "no view")
        );
        assert_eq!(room.view(&alpha)["abstentions"][0]["who"], "Beta");
        assert_eq!(room.expire(&alpha)["abstentions"][0]["reason"], "no view");
    }
}

#[test]
fn clause_3_8_an_abstention_is_no_longer_a_possible_ballot() {
    let (mut room, [alpha, beta, gamma, _]) = voting(json!({ "early_close": true }));
    room.choose(&alpha, "a");
    assert_eq!(room.choose(&beta, "a")["status"], "voting");
    assert_eq!(room.abstain(&gamma)["resolved_winner"], "a");
}

#[test]
fn clause_3_8_neither_silence_nor_words_are_an_abstention() {
    let (mut room, [alpha, _]) = voting(json!({}));
    room.say(&alpha, "I abstain.");
    let receipt = room.expire(&alpha);
    assert_eq!(receipt["abstentions"], json!([]));
    assert_eq!(receipt["outcome"]["status"], "no_quorum");
}

#[test]
fn an_option_is_named_by_its_text_or_else_by_its_number() {
    for (mechanism, choice, meant) in [
        ("plurality", json!(2), json!("y")),
        ("plurality", json!("2"), json!("y")),
        ("plurality", json!("#3"), json!("40")),
        ("plurality", json!("40"), json!("40")),
        ("ranked_choice", json!(["#1", 2]), json!(["x", "y"])),
        ("approval", json!(["2", "y", "#2"]), json!(["y"])),
        ("score_vote", json!({ "2": 2.5 }), json!({ "y": 2.5 })),
    ] {
        let (mut room, [alpha]) = idle(json!({ "mechanism": mechanism }));
        room.ask(&alpha, json!({ "options": ["x", "y", "40"] }));
        assert_eq!(room.choose(&alpha, choice)["cast_choice"], meant);
    }
}

#[test]
fn where_an_option_is_a_position_plain_numbers_name_only_text() {
    let (mut room, [alpha]) = idle(json!({}));
    room.ask(&alpha, json!({ "options": ["x", "y", "1"] }));
    assert_says(text(&room.view(&alpha)["rules"]["how_to_choose"]), &["#2"]);
    assert_eq!(room.choose(&alpha, "1")["cast_choice"], "1");
    assert_eq!(room.choose(&alpha, "#1")["cast_choice"], "x");
    for unclear in [json!(1), json!("2")] {
        room.refuses(&alpha, Op::Choose, json!({ "choice": unclear }), Code::InputInvalid);
    }
}

#[test]
fn a_ballot_that_would_not_count_is_refused_with_the_reason() {
    for (mechanism, choice, reason) in [
        ("plurality", json!(["a"]), "single option"),
        ("approval", json!([]), "supports no option"),
        ("ranked_choice", json!(["a", "#1"]), "more than once"),
        ("score_vote", json!("a"), "requires a score/allocation map ballot"),
        ("score_vote", json!({ "a": 6 }), "from 0 to 5"),
        ("score_vote", json!({ "a": 0 }), "supports no option"),
        ("quadratic_vote", json!({ "a": 1.5 }), "whole number"),
        ("quadratic_vote", json!({ "a": 5, "b": 5 }), "budget is 9"),
    ] {
        let (mut room, [alpha]) = voting(json!({ "mechanism": mechanism }));
        let refusal =
            room.refuses(&alpha, Op::Choose, json!({ "choice": choice }), Code::InputInvalid);
        assert_says(&refusal.message, &[reason]);
    }
}

#[test]
fn every_ballot_weighs_one() {
    let (mut room, [alpha]) = voting(json!({}));
    room.refuses(&alpha, Op::Choose, json!({ "choice": "a", "weight": 2 }), Code::InputInvalid);
    room.ok(&alpha, Op::Choose, json!({ "choice": "a", "weight": 1 }));
    assert_eq!(room.expire(&alpha)["votes"][0]["weight"], 1);
}

#[test]
fn clause_7_1_a_participant_may_go_away_to_consult_and_then_act() {
    let (mut room, [alpha, beta]) = voting(json!({ "early_close": true }));
    room.choose(&alpha, "a");
    room.pass(WINDOW - 1);
    room.restart();
    assert_eq!(room.owed(&beta)["status"], "actionable");
    assert_eq!(room.choose(&beta, "a")["resolved_winner"], "a");
}

#[test]
fn clause_7_2_needing_more_input_is_no_separate_state() {
    let (mut room, [alpha, beta]) = voting(json!({ "max_open_decisions": 2 }));
    room.say(&beta, "I must ask my principal.");
    room.abstain(&beta);
    room.ask(&beta, json!({ "question": "What is the budget?" }));
    room.choose(&beta, "a");
    assert_eq!(column(&room.view(&alpha)["decisions_open"], "status"), json!(["voting", "voting"]));
    assert_eq!(room.expire(&alpha)["overrides"], json!([]));
}

#[test]
fn a_refusal_points_to_the_open_decision_that_was_meant() {
    let (mut room, [alpha]) = voting(json!({ "max_open_decisions": 2, "max_options": 3 }));
    room.ask(&alpha, json!({ "options": ["red", "blue"] }));
    let mut refusal =
        |choice| room.refuses(&alpha, Op::Choose, json!({ "choice": choice }), Code::InvalidOption);
    assert_says(&refusal("red").message, &["an option of decision 2"]);
    assert_says(&refusal("red").hint.clone().unwrap(), &["pass `decision`"]);
    assert!(!refusal("green").message.contains("propose"), "the slate is full");
}
