//! Collecting options.

use crate::prelude::*;

fn proposing(options: Value) -> (TestRoom, [Caller; 2]) {
    let (mut room, members) = idle(json!({ "decision_opening_authority": { "kind": "operator" } }));
    room.ask(&members[0], json!({ "proposal_window": 600, "options": options }));
    (room, members)
}

#[test]
fn clause_2_1_proposing_takes_options_and_discussion_but_no_response() {
    let (mut room, [_, beta]) = proposing(json!([]));
    assert_eq!(
        room.propose(&beta, "a"),
        json!({ "accepted": true, "options": ["a"], "choosing_open": false })
    );
    room.say(&beta, "a is good");
    let refusal =
        room.refuses(&beta, Op::Choose, json!({ "choice": "a" }), Code::DecisionProposing);
    assert_eq!((refusal.code.http_status(), refusal.code.name()), (400, "decision.proposing"));
    room.refuses(&beta, Op::Abstain, json!({ "reason": "early" }), Code::DecisionProposing);
}

#[test]
fn clause_2_2_start_choosing_freezes_the_slate_and_starts_the_clock() {
    let (mut room, [alpha, beta]) = proposing(json!(["a"]));
    room.pass(100);
    room.refuses(&beta, Op::StartChoosing, json!({}), Code::AuthorityDenied);
    let started = room.ok(&alpha, Op::StartChoosing, json!({}));
    assert_eq!(started["decision"]["voting_ends_at"], at(100 + WINDOW));
    room.refuses(&beta, Op::Propose, json!({ "option": "b" }), Code::InputInvalid);
    room.choose(&beta, "a");
    room.pass(600);
    let again =
        room.ok(&alpha, Op::StartChoosing, json!({ "decision_id": started["decision"]["id"] }));
    assert_eq!(again["already_open"], true);
    assert_eq!(room.events(&alpha, "decision.voting_phase_started").len(), 1);
}

#[test]
fn clause_2_2_choices_open_when_the_proposal_window_ends() {
    let (mut room, [_, beta]) = proposing(json!(["a"]));
    room.pass(599);
    assert_eq!(room.status(&beta), "proposing");
    room.pass(1);
    assert_eq!(room.choose(&beta, "a")["status"], "voting");
    assert_eq!(room.view(&beta)["decision"]["closes_at"], at(600 + WINDOW));
    room.refuses(&beta, Op::Propose, json!({ "option": "b" }), Code::InputInvalid);
}

#[test]
fn an_empty_slate_cannot_be_frozen() {
    let (mut room, [alpha, beta]) = proposing(json!([]));
    room.refuses(&alpha, Op::StartChoosing, json!({}), Code::InputInvalid);
    room.pass(600);
    assert_eq!(room.status(&beta), "voting");
    room.propose(&beta, "a");
    room.choose(&beta, "a");
    assert_eq!(room.propose(&alpha, "b")["options"], json!(["a", "b"]));
}

#[test]
fn clause_2_3_without_a_proposal_window_choices_open_at_once() {
    let (mut room, alpha) = created(question(json!({})));
    assert_eq!(room.status(&alpha), "voting");
    assert_eq!(room.choose(&alpha, "a")["cast_choice"], "a");
}

#[test]
fn clause_2_4_the_view_shows_the_slates_state_to_each_reader() {
    let (mut room, [alpha, beta]) = proposing(json!(["a"]));
    room.pass(100);
    let names = [
        "status",
        "can_propose_more",
        "can_start_choosing",
        "proposals_close_at",
        "seconds_until_voting",
    ];
    let state = |view: Value| json!(names.map(|name| view["decision"][name].clone()));
    assert_eq!(state(room.view(&alpha)), json!(["proposing", true, true, at(600), 500]));
    assert_eq!(state(room.view(&beta)), json!(["proposing", true, false, at(600), 500]));
    room.ok(&alpha, Op::StartChoosing, json!({}));
    assert_eq!(state(room.view(&alpha)), json!(["voting", false, false, null, null]));
}

#[test]
fn options_are_compared_byte_for_byte() {
    let (mut room, [_, beta]) = proposing(json!(["Nd5"]));
    assert_eq!(room.propose(&beta, "Nd5")["reason"], "option already exists");
    room.propose(&beta, "nd5");
    assert_eq!(room.propose(&beta, "abstain")["options"], json!(["Nd5", "nd5", "abstain"]));
    assert_eq!(room.events(&beta, "option.proposed").len(), 2);
}

#[test]
fn a_proposal_cannot_capture_an_options_number() {
    let (mut room, [alpha]) = voting(json!({}));
    for option in ["2", "#3", "40"] {
        let refusal =
            room.refuses(&alpha, Op::Propose, json!({ "option": option }), Code::InputInvalid);
        assert_says(&refusal.message, &[&format!("{option} (as a value)")]);
    }
    assert_eq!(room.propose(&alpha, "40 days")["accepted"], true);
}

#[test]
fn a_slate_holds_distinct_options_up_to_the_rooms_limit() {
    let (mut room, [alpha]) = idle(json!({ "max_options": 3 }));
    for options in [json!(["a", "a"]), json!(["a", "b", "c", "d"]), json!(["a", " "])] {
        room.refuses(&alpha, Op::Ask, question(json!({ "options": options })), Code::InputInvalid);
    }
    room.ask(&alpha, json!({}));
    room.refuses(&alpha, Op::Propose, json!({ "option": "d" }), Code::InputInvalid);
    assert_eq!(room.view(&alpha)["decision"]["can_propose_more"], false);
}

#[test]
fn where_nobody_may_propose_a_question_needs_two_options() {
    let (mut room, [alpha]) = idle(json!({ "option_proposal_authority": { "kind": "none" } }));
    room.refuses(&alpha, Op::Ask, question(json!({ "options": ["a"] })), Code::InputInvalid);
    room.ask(&alpha, json!({ "options": ["a", "b"] }));
}
