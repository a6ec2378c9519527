//! A group's own rules: which can be asked, and how they decide.

use crate::prelude::*;

fn ruled<const N: usize>(rules: Value) -> (TestRoom, [Caller; N]) {
    idle(json!({ "rules": rules }))
}

#[test]
fn abstentions_and_absences_never_help_a_motion() {
    let (mut room, [alpha, beta, gamma, ..]) = ruled::<5>(json!({ "motion": { "at_least": 3 } }));
    room.ask(&beta, json!({ "options": ["approve", "reject"] }));
    room.choose(&alpha, "approve");
    room.abstain(&beta);
    room.abstain(&gamma);
    room.pass(WINDOW);
    let row = room.result(&alpha);
    assert_eq!(
        json!([row["status"], row["carried"], row["winners"], row["resolved_winner"]]),
        json!(["rejected", false, [], null])
    );
    assert_says(text(&room.view(&alpha)["brief"]), &["not carried", "needing 3"]);
}

#[test]
fn a_share_is_compared_exactly() {
    for (motion_rule, carried) in [
        (json!({ "at_least": "3/4", "of": "ballots" }), true),
        (json!({ "more_than": "3/4", "of": "ballots" }), false),
        (json!({ "at_least": "3/4", "of": "roll" }), false),
        (json!({ "more_than": "1/2", "of": "roll" }), true),
    ] {
        let (mut room, [alpha, beta, gamma, di, _]) = ruled(json!({}));
        room.ask(&alpha, motion(json!({ "motion": motion_rule })));
        for (voter, choice) in [(&alpha, "for"), (&beta, "for"), (&gamma, "for"), (&di, "against")]
        {
            room.choose(voter, choice);
        }
        room.pass(WINDOW);
        assert_eq!(room.result(&alpha)["carried"], carried, "{motion_rule}");
    }
}

#[test]
fn a_questions_rules_replace_the_rooms_key_by_key() {
    let (mut room, [alpha, beta]) = ruled(json!({ "motion": { "at_least": 2 }, "quorum": "1/2" }));
    let own = json!({ "motion": null, "mechanism": "approval", "seats": 2, "max_choices": 2 });
    let asked = room.ask(&alpha, json!({ "rules": own }));
    assert_says(text(&asked["rules"]), &["2 options win", "approvals", "at most 2", "1/2"]);
    assert_says(text(&room.view(&beta)["rules"]["how_to_choose"]), &["array"]);
    room.refuses(&beta, Op::Choose, json!({ "choice": ["a", "b", "c"] }), Code::InputInvalid);
    room.choose(&alpha, ["c", "b"]);
    room.choose(&beta, ["c"]);
    room.pass(WINDOW);
    assert_eq!(room.result(&alpha)["winners"], json!(["c", "b"]));
    assert_says(text(&room.ask(&beta, json!({ "options": ["y", "n"] }))["rules"]), &["motion"]);
}

#[test]
fn every_view_of_a_decision_states_its_rules() {
    let config =
        json!({ "rules": { "quorum": 1 }, "visibility": "public", "max_open_decisions": 2 });
    let (mut room, [alpha]) = idle(config);
    let sentence = room.ask(&alpha, json!({}))["rules"].take();
    assert_says(text(&sentence), &["more than half", "quorum is 1"]);
    room.ask(&alpha, json!({}));
    let first = json!({ "target": "1" });
    let (view, delta) = (room.view(&alpha), room.ok(&alpha, Op::Read, json!({ "since": 1 })));
    let open = [
        view["decision"].clone(),
        view["decisions_open"][1].clone(),
        delta["new"][0].clone(),
        room.owed(&alpha)["decision"].take(),
        room.full(&alpha)["decisions"][0].take(),
        room.ok(&alpha, Op::Decision, first.clone())["decision"].take(),
        room.ok(&stranger(), Op::Embed, json!({})),
        room.ok(&alpha, Op::Choose, json!({ "choice": "a", "decision": 1 })),
    ];
    room.pass(WINDOW);
    let sealed = [
        room.view(&alpha)["decided"][0].take(),
        room.result(&alpha),
        room.ok(&alpha, Op::Receipt, first),
        room.events(&alpha, "decision.completed")[0]["data"].take(),
    ];
    open.iter().chain(&sealed).for_each(|view| assert_eq!(view["rules"], sentence, "{view}"));
}

#[test]
fn rules_that_cannot_be_met_are_refused_with_the_reason() {
    let (mut room, [alpha, _]) = ruled(json!({}));
    let late = at(91 * DAY);
    for (asked, reason) in [
        (motion(json!({ "motion": { "at_least": 3 } })), "whole roll has 2"),
        (motion(json!({ "quorum": 3 })), "whole roll has 2"),
        (json!({ "rules": { "motion": { "at_least": 1 } } }), "exactly two options"),
        (motion(json!({ "mechanism": "stv", "seats": 3 })), "3 seats"),
        (motion(json!({ "mechanism": "ranked_choice", "seats": 2 })), "one winner"),
        (motion(json!({ "max_choices": 1 })), "approval"),
        (motion(json!({ "threshold": "3/4" })), "threshold"),
        (motion(json!({ "closes_at": late })), "90 days"),
        (motion(json!({ "closes_at": at(0) })), "later than"),
        (merged(motion(json!({ "closes_at": at(9) })), json!({ "voting_window": 60 })), "either"),
        (json!({ "agreement": true }), "unanimity"),
        (json!({ "options": [] }), "proposal_window"),
    ] {
        let refusal = room.refuses(&alpha, Op::Ask, question(asked), Code::InputInvalid);
        assert_says(&refusal.message, &[reason]);
    }
    for rules in [json!({ "closes_at": at(9) }), json!({ "seats": 2 })] {
        let creation = json!({ "config": { "rules": rules } });
        TestRoom::vacant().refuses(&stranger(), Op::CreateRoom, creation, Code::InputInvalid);
    }
}

#[test]
fn only_the_organiser_of_a_room_with_rules_departs_from_them() {
    let (mut room, [alpha, beta]) = ruled(json!({ "quorum": "1/1" }));
    room.refuses(&beta, Op::Ask, question(motion(json!({ "quorum": 1 }))), Code::AuthorityDenied);
    let settings = json!({ "settings": { "rules": {} } });
    room.refuses(&alpha, Op::UpdateSettings, settings, Code::InputInvalid);

    let (mut room, [alpha, beta]) = idle(json!({}));
    room.ask(&alpha, json!({ "voting_window": 1 }));
    for (op, arguments) in [
        (Op::Ask, question(motion(json!({})))),
        (Op::SetRole, json!({ "target": beta.id, "weight": 2 })),
        (Op::CreateInvite, json!({ "label": "Gamma", "weight": 2 })),
        (Op::SetProxy, json!({ "to": "Beta" })),
        (Op::Choose, json!({ "choice": "a", "for": "Beta" })),
    ] {
        let refusal = room.refuses(&alpha, op, arguments, Code::InputInvalid);
        assert_says(&refusal.message, &["config.rules"]);
    }
    let anonymous = json!({ "settings": { "choice_visibility": "anonymous" } });
    room.refuses(&alpha, Op::UpdateSettings, anonymous, Code::InputInvalid);
}

#[test]
fn a_ballot_can_run_for_weeks() {
    let (mut room, [alpha]) = ruled(json!({}));
    let closes_at = at(21 * DAY);
    assert_eq!(
        room.ask(&alpha, motion(json!({ "closes_at": closes_at })))["voting_ends_at"],
        closes_at
    );
    room.pass(21 * DAY - 1);
    room.restart();
    assert_eq!(room.choose(&alpha, "for")["status"], "voting");
    room.pass(1);
    assert_eq!(room.result(&alpha)["resolved_at"], closes_at);
}

#[test]
fn a_motion_seals_early_once_it_is_carried_or_cannot_be() {
    for (choice, carried) in [("for", true), ("against", false)] {
        let config = json!({ "early_close": true, "rules": { "motion": { "at_least": 3 } } });
        let (mut room, members) = idle::<5>(config);
        room.ask(&members[0], json!({ "options": ["for", "against"] }));
        let replies: Vec<_> = members[..3].iter().map(|it| room.choose(it, choice)).collect();
        assert_eq!(column(&json!(replies), "status"), json!(["voting", "voting", "resolved"]));
        assert_eq!(replies[2]["carried"], carried);
    }
}

#[test]
fn options_are_fixed_when_choices_open() {
    let (mut room, [alpha, beta]) = ruled(json!({ "motion": { "at_least": 1 } }));
    room.ask(&alpha, json!({ "options": ["for"], "proposal_window": 60 }));
    let refusal = room.refuses(&alpha, Op::StartChoosing, json!({}), Code::InputInvalid);
    assert_says(&refusal.message, &["exactly two"]);
    room.propose(&beta, "against");
    room.refuses(&beta, Op::Propose, json!({ "option": "later" }), Code::InputInvalid);
    room.ok(&alpha, Op::StartChoosing, json!({}));
    room.cancel(&alpha);
    room.ask(&alpha, json!({ "rules": { "motion": null } }));
    room.refuses(&beta, Op::Propose, json!({ "option": "d" }), Code::InputInvalid);
}

#[test]
fn a_decision_lapses_if_its_rules_cannot_be_met_when_proposals_end() {
    let (mut room, [alpha]) = ruled(json!({ "mechanism": "stv", "seats": 2 }));
    room.ask(&alpha, json!({ "options": ["a"], "proposal_window": 60 }));
    room.pass(60);
    let receipt = room.receipt(&alpha);
    assert_eq!([&receipt["outcome"]["status"], &receipt["authority"]], ["canceled", "rules"]);
    assert_says(text(&receipt["reason"]), &["2 seats", "1 options"]);
}

#[test]
fn every_seat_that_was_drawn_is_said_to_be() {
    let (mut room, [alpha]) = ruled(json!({ "mechanism": "plurality", "seats": 3 }));
    room.ask(&alpha, json!({ "options": ["a", "b", "c", "d"] }));
    room.choose(&alpha, "a");
    room.pass(WINDOW);
    assert_says(text(&room.view(&alpha)["brief"]), &["The last 2 were drawn"]);
}
