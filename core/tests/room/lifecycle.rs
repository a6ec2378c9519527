//! A decision's states, its deadlines, and several open at once.

use crate::prelude::*;

#[test]
fn clause_1_a_decision_goes_from_proposing_through_voting_to_resolved() {
    let (mut room, [alpha]) = idle(json!({}));
    assert_eq!(room.status(&alpha), "open");
    room.ask(&alpha, json!({ "proposal_window": 10 }));
    assert_eq!(room.status(&alpha), "proposing");
    room.pass(10);
    assert_eq!(room.status(&alpha), "voting");
    room.skip(WINDOW);
    let view = room.view(&alpha);
    assert_eq!(view["status"], "resolved", "never expired");
    assert_eq!(view.get("decision"), Some(&Value::Null));
    room.ok(&alpha, Op::Close, json!({}));
    assert_eq!(room.status(&alpha), "concluded");
}

#[test]
fn clause_1_1_the_alarm_seals_on_time_with_no_reader() {
    let (mut room, [alpha]) = voting(json!({}));
    room.restart();
    room.pass(WINDOW - 1);
    assert!(room.published.is_empty());
    room.pass(DAY);
    assert_eq!(room.published.len(), 1);
    assert_eq!(room.chain(&alpha)[0]["iat"], START.plus_seconds(WINDOW).unix_seconds());
}

#[test]
fn clause_1_1_a_late_read_seals_as_of_the_deadline() {
    let (mut room, [alpha]) = idle(json!({}));
    room.ask(&alpha, json!({ "proposal_window": 100, "voting_window": 50 }));
    room.skip(DAY);
    let claims = &room.chain(&alpha)[0];
    assert_eq!(claims["grp"]["windows"]["voting_started_at"], at(100));
    assert_eq!(claims["grp"]["windows"]["voting_ended_at"], at(150));
    assert_eq!(claims["iat"], room.now.unix_seconds(), "the real time of signing");
}

#[test]
fn clause_1_2_voting_takes_discussion_proposals_choices_and_abstentions() {
    let (mut room, [alpha, beta]) = voting(json!({}));
    room.say(&beta, "What about d?");
    room.propose(&beta, "d");
    room.choose(&beta, "d");
    room.abstain(&alpha);
    let receipt = room.expire(&alpha);
    assert_eq!(receipt["outcome"]["winning_option"], "d");
    assert_eq!(receipt["deliberation_message_count"], 1);
    assert_eq!(items(&receipt["abstentions"]).len(), 1);
}

#[test]
fn clause_1_3_only_early_close_resolves_before_the_window_ends() {
    for (early_close, status) in [(true, "resolved"), (false, "voting")] {
        let (mut room, [alpha]) = voting(json!({ "early_close": early_close }));
        assert_eq!(room.choose(&alpha, "a")["status"], status);
    }
}

#[test]
fn clause_1_4_an_ask_at_capacity_names_what_is_open() {
    let (mut room, [alpha]) = voting(json!({ "max_open_decisions": 2 }));
    room.ask(&alpha, json!({ "question": "And then?", "voting_window": 60 }));
    let refusal = room.refuses(&alpha, Op::Ask, question(json!({})), Code::DecisionAlreadyOpen);
    assert_eq!((refusal.code.http_status(), refusal.code.name()), (409, "decision.already_open"));
    assert_says(&refusal.message, &["1 \"Which one?\"", "2 \"And then?\""]);
    assert_says(refusal.hint.as_ref().unwrap(), &["choose", "wait"]);
    room.skip(60);
    assert_eq!(room.ask(&alpha, json!({}))["seq"], 3, "an overdue decision does not block");
}

#[test]
fn clause_1_4_a_capacity_that_is_not_honoured_is_refused() {
    let (mut room, [alpha]) = idle(json!({ "max_open_decisions": 5 }));
    for capacity in [0, 6] {
        let config = json!({ "max_open_decisions": capacity });
        TestRoom::vacant().refuses(
            &stranger(),
            Op::CreateRoom,
            json!({ "config": config }),
            Code::InputInvalid,
        );
        room.refuses(&alpha, Op::UpdateSettings, json!({ "settings": config }), Code::InputInvalid);
    }
}

#[test]
fn clause_1_4_an_untargeted_act_meets_the_oldest_open_decision() {
    let (mut room, [alpha]) = voting(json!({ "max_open_decisions": 2 }));
    room.ask(&alpha, json!({}));
    assert_eq!(room.choose(&alpha, "a")["decision"], 1);
    room.cancel(&alpha);
    assert_eq!(room.choose(&alpha, "a")["decision"], 2);
}

#[test]
fn clause_1_5_receipts_chain_in_seal_order_and_keep_their_numbers() {
    let (mut room, [alpha]) = idle(json!({ "max_open_decisions": 3 }));
    for seconds in [300, 100, 200] {
        room.ask(&alpha, json!({ "voting_window": seconds }));
    }
    room.skip(300);
    room.ok(&alpha, Op::Close, json!({}));
    let numbers: Vec<_> =
        room.chain(&alpha).iter().map(|it| number(&it["grp"]["sequence"])).collect();
    assert_eq!(numbers, [2, 3, 1, 4]);
}

#[test]
fn clause_1_6_the_selector_names_a_decision_by_number() {
    let (mut room, [alpha]) = voting(json!({ "max_open_decisions": 3 }));
    let second = room.ask(&alpha, json!({ "question": "And then?" }));
    room.ask(&alpha, json!({}));
    room.ok(&alpha, Op::Cancel, json!({ "reason": "moot", "decision": 3 }));
    for (op, arguments, event_type) in [
        (Op::Choose, json!({ "choice": "a" }), "vote.cast"),
        (Op::Abstain, json!({ "reason": "unsure" }), "choice.abstained"),
        (Op::Discuss, json!({ "body": "hm" }), "discussion.posted"),
        (Op::Propose, json!({ "option": "d" }), "option.proposed"),
    ] {
        let on = |seq: u32| merged(arguments.clone(), json!({ "decision": seq }));
        room.ok(&alpha, op, on(2));
        assert_eq!(room.events(&alpha, event_type)[0]["decision_id"], second["id"]);
        room.refuses(&alpha, op, on(3), Code::DecisionNotOpen);
        for missing in [0, 4] {
            let refusal = room.refuses(&alpha, op, on(missing), Code::DecisionNotFound);
            assert_eq!(
                (refusal.code.http_status(), refusal.code.name()),
                (404, "decision.not_found")
            );
            assert_says(&refusal.message, &["1 \"Which one?\"", "2 \"And then?\""]);
        }
    }
}

#[test]
fn events_stay_in_order_when_the_clock_runs_back() {
    let (mut room, [alpha]) = voting(json!({}));
    room.skip(100);
    room.say(&alpha, "first");
    room.now = START;
    room.restart();
    room.say(&alpha, "second");
    let posted = json!(room.events(&alpha, "discussion.posted"));
    assert_eq!(column(&posted, "occurred_at"), json!([at(100), at(100)]));
}

#[test]
fn clause_8_1_an_undetermined_outcome_still_resolves() {
    for (mechanism, choices, status) in [
        ("simple_majority", &["a", "b"][..], "tied"),
        ("simple_majority", &["a", "a", "b", "c"], "rejected"),
        ("supermajority", &["a", "a", "a", "b", "b"], "rejected"),
        ("simple_majority", &[], "no_quorum"),
    ] {
        let (mut room, members) = voting::<5>(json!({ "mechanism": mechanism }));
        for (member, choice) in members.iter().zip(choices) {
            room.choose(member, choice);
        }
        let outcome = &room.expire(&members[0])["outcome"];
        assert_eq!(
            (&outcome["status"], &outcome["winning_option"]),
            (&json!(status), &Value::Null)
        );
        assert_eq!(room.status(&members[0]), "resolved");
    }
}
