//! Responding in another member's place.

use crate::prelude::*;

/// Beta has named Gamma.
fn appointed(rules: Value) -> (TestRoom, [Caller; 4]) {
    let (mut room, members) = idle::<4>(json!({ "rules": rules }));
    room.weigh(&members[0], &members[1], 5);
    room.ok(&members[1], Op::SetProxy, json!({ "to": "gamma" }));
    room.ask(&members[0], json!({}));
    (room, members)
}

fn for_beta(choice: &str) -> Value {
    json!({ "choice": choice, "for": "Beta" })
}

#[test]
fn a_proxy_casts_the_members_weight_and_the_receipt_says_so() {
    let (mut room, [alpha, beta, gamma, _]) =
        appointed(json!({ "choice_visibility": "after_decided" }));
    assert_eq!(room.view(&gamma)["proxy_for"], json!(["Beta"]));
    assert_eq!(room.view(&beta)["your_proxy"], "Gamma");
    assert_eq!(room.ok(&gamma, Op::Choose, for_beta("b"))["for"], "Beta");
    room.choose(&gamma, "a");
    room.restart();
    let receipt = room.expire(&alpha);
    assert_eq!(receipt["outcome"]["tallies"], json!({ "a": 1, "b": 5, "c": 0 }));
    assert_eq!(column(&receipt["roll"], "cast_by"), json!([null, gamma.agent_id(), null, null]));
    let cast = room.events(&alpha, "vote.cast").remove(0)["data"].take();
    assert_eq!(
        [&cast["display_name"], &cast["for"]["display_name"], &cast["choice"]],
        ["Gamma", "Beta", "b"]
    );
}

#[test]
fn the_members_own_response_wins_whenever_it_comes() {
    let (mut room, [alpha, beta, gamma, _]) = appointed(json!({}));
    room.ok(&gamma, Op::Choose, for_beta("b"));
    room.choose(&beta, "c");
    room.refuses(&gamma, Op::Choose, for_beta("b"), Code::AuthorityDenied);
    let abstention = json!({ "reason": "unsure", "for": "Beta" });
    room.refuses(&gamma, Op::Abstain, abstention, Code::AuthorityDenied);
    let receipt = room.expire(&alpha);
    assert_eq!(column(&receipt["votes"], "choice"), json!(["c"]));
    assert_eq!(receipt["roll"][1]["cast_by"], Value::Null);
}

#[test]
fn a_proxy_cannot_be_passed_on_but_can_have_a_proxy() {
    let (mut room, [alpha, _, gamma, di]) = appointed(json!({}));
    room.ok(&gamma, Op::SetProxy, json!({ "to": di.id }));
    for outsider in [&di, &alpha] {
        room.refuses(outsider, Op::Choose, for_beta("a"), Code::AuthorityDenied);
    }
    room.ok(&di, Op::Choose, json!({ "choice": "a", "for": "Gamma" }));
    room.ok(&gamma, Op::Choose, for_beta("b"));
    assert_eq!(room.expire(&alpha)["outcome"]["winning_option"], "b");
}

#[test]
fn a_withdrawn_proxy_responds_no_more() {
    let (mut room, [_, beta, gamma, _]) = appointed(json!({}));
    room.ok(&gamma, Op::Choose, for_beta("b"));
    let reply = room.ok(&beta, Op::SetProxy, json!({ "to": null }));
    assert_says(text(&reply["note"]), &["decision 1", "stands"]);
    room.refuses(&gamma, Op::Choose, for_beta("a"), Code::AuthorityDenied);
    assert_eq!(room.view(&gamma)["proxy_for"], Value::Null);
    assert_eq!(room.events(&gamma, "participant.proxy_updated").len(), 2);
}

#[test]
fn a_proxy_is_another_participant() {
    let (mut room, [alpha, beta, observer]) = idle(json!({ "rules": {} }));
    room.set_role(&alpha, &observer, "observer");
    for (to, code) in
        [("Beta", Code::InputInvalid), ("Gamma", Code::InputInvalid), ("Nobody", Code::NotFound)]
    {
        room.refuses(&beta, Op::SetProxy, json!({ "to": to }), code);
    }
}

#[test]
fn recovering_a_proxys_seat_does_not_open_the_hidden_ballots_that_it_cast() {
    let (mut room, [alpha, beta]) = idle(json!({ "rules": { "choice_visibility": "never" } }));
    let (invite, _) = room.invite(&alpha, json!({ "label": "Gamma" }));
    let gamma = room.join_as(&stranger(), invite.clone());
    room.ok(&beta, Op::SetProxy, json!({ "to": "Gamma" }));
    room.ask(&alpha, json!({ "eligible": ["Alpha", "Beta"] }));
    room.ok(&gamma, Op::Choose, for_beta("b"));
    let usurper = room.join_as(&stranger(), invite);
    room.refuses(&usurper, Op::Choose, for_beta("a"), Code::AuthorityDenied);
    assert_eq!(column(&room.expire(&alpha)["recovered"], "agent_id"), json!([gamma.agent_id()]));
}

#[test]
fn a_proxy_named_by_whoever_recovered_a_seat_ends_with_the_next_recovery() {
    let (mut room, [alpha]) = idle(json!({ "rules": {} }));
    let (invite, _) = room.invite(&alpha, json!({ "label": "Beta" }));
    let usurper = room.join_as(&stranger(), invite.clone());
    room.ok(&usurper, Op::SetProxy, json!({ "to": "Alpha" }));
    room.join_as(&stranger(), invite);
    room.ask(&alpha, json!({}));
    room.refuses(&alpha, Op::Choose, for_beta("a"), Code::AuthorityDenied);
}

#[test]
fn demoting_a_proxy_waits_for_the_seal() {
    let (mut room, [alpha, beta, gamma]) = idle(json!({ "rules": {} }));
    room.ok(&beta, Op::SetProxy, json!({ "to": "Gamma" }));
    room.ask(&alpha, json!({ "eligible": ["Alpha", "Beta"] }));
    assert_eq!(
        room.set_role(&alpha, &gamma, "observer")["participant"]["pending_role"],
        "observer"
    );
    room.ok(&gamma, Op::Choose, for_beta("b"));
    room.pass(WINDOW);
    assert_eq!(room.view(&gamma)["role"], "observer");
}
