//! A host that alters a receipt under rules, and signs it again with its own key.

use quorate_core::receipt::{
    RECEIPT_TYPE,
    verify::{Verdict, verify_outcome, verify_receipt},
};

use crate::prelude::*;

/// Alpha weighs 3, Beta 2 and votes by proxy, Gamma abstains, and an invitee is absent.
fn motion_room(visibility: &str) -> (TestRoom, Caller) {
    let (mut room, [alpha, beta, gamma]) = idle(json!({ "rules": {} }));
    // Hidden ballots need equal weights.
    let is_weighted = visibility != "never";
    if is_weighted {
        room.weigh(&alpha, &alpha, 3);
        room.weigh(&alpha, &beta, 2);
    }
    room.invite(&alpha, json!({ "label": "Di" }));
    room.ok(&beta, Op::SetProxy, json!({ "to": "Gamma" }));
    let rules = json!({ "motion": { "more_than": "1/2", "of": "ballots" }, "quorum": "3/4", "choice_visibility": visibility });
    room.ask(&alpha, motion(rules));
    room.choose(&alpha, "for");
    room.ok(&gamma, Op::Choose, json!({ "choice": "against", "for": "Beta" }));
    match is_weighted {
        true => room.abstain(&gamma),
        false => room.choose(&gamma, "for"),
    };
    room.pass(WINDOW);
    (room, alpha)
}

fn election() -> Value {
    let rules = json!({ "mechanism": "stv", "seats": 2, "choice_visibility": "anonymous" });
    let (mut room, members) = voting::<4>(json!({ "rules": rules }));
    for (voter, ranking) in members.iter().zip([["a", "b"], ["a", "b"], ["a", "b"], ["c", "a"]]) {
        room.choose(voter, ranking);
    }
    room.pass(WINDOW);
    room.chain(&members[0]).remove(0)
}

fn recount(claims: &Value) -> Verdict {
    verify_receipt(&host().key.sign_jws(RECEIPT_TYPE, claims).unwrap(), &keys()).replay
}

#[track_caller]
fn assert_each_fails(claims: &Value, changes: &[&[(&str, Value)]]) {
    for change in changes {
        let mut forged = claims.clone();
        for (pointer, value) in *change {
            *forged["grp"].pointer_mut(pointer).unwrap_or_else(|| panic!("no {pointer}")) =
                value.clone();
        }
        assert_eq!(recount(&forged), Verdict::Failed, "{change:?}");
    }
}

#[test]
fn no_rule_weight_proxy_or_ballot_of_a_motion_can_be_changed() {
    let (mut room, alpha) = motion_room("live");
    let claims = room.chain(&alpha).remove(0);
    assert_eq!(recount(&claims), Verdict::Verified);
    let beta = claims["grp"]["roll"][1]["agent_id"].clone();
    assert_each_fails(
        &claims,
        &[
            &[("/mechanism/parameters/rules/motion/more_than", json!("2/3"))],
            &[("/mechanism/parameters/rules/motion/of", json!("roll"))],
            &[("/mechanism/parameters/rules/quorum", json!("1/1"))],
            &[("/mechanism/parameters/rules", Value::Null)],
            &[("/mechanism/kind", json!("simple_majority"))],
            &[("/votes/0/weight", json!(4))],
            &[("/roll/3/weight", json!(9))],
            &[("/roll/3/weight", json!(9)), ("/mechanism/parameters/roll_weight", json!(15))],
            &[("/roll/3/responded", json!(true))],
            &[("/roll/1/cast_by", beta)],
            &[("/votes/1/agent_id", claims["grp"]["roll"][3]["agent_id"].clone())],
            &[("/votes/0/choice", json!("against"))],
            &[("/abstentions", json!([]))],
            &[("/outcome/carried", json!(false))],
            &[("/outcome/winners", json!(["against"]))],
            &[("/outcome/trace/needed", json!(1))],
        ],
    );
}

#[test]
fn hidden_tallies_must_be_possible_and_give_the_result() {
    let (mut room, alpha) = motion_room("never");
    let claims = room.chain(&alpha).remove(0);
    assert_eq!(recount(&claims), Verdict::Unavailable);
    assert_each_fails(
        &claims,
        &[
            &[("/outcome/tallies/for", json!(4))],
            &[("/outcome/tallies", json!({ "for": 1, "against": 2 }))],
            &[("/outcome/carried", json!(false))],
        ],
    );
}

#[test]
fn no_anonymous_ballot_or_stage_can_be_changed() {
    let claims = election();
    assert_eq!(
        (recount(&claims), &claims["grp"]["outcome"]["winners"]),
        (Verdict::Verified, &json!(["a", "c"]))
    );
    let ballots = items(&claims["grp"]["ballots"]);
    assert_each_fails(
        &claims,
        &[
            &[("/ballots/0/choice", json!(r#"["b"]"#))],
            &[("/ballots/1/tag", ballots[0]["tag"].clone())],
            &[("/ballots", json!(ballots[1..]))],
            &[("/mechanism/parameters/rules/seats", json!(1))],
            &[("/mechanism/parameters/rules/mechanism", json!("ranked_choice"))],
            &[("/outcome/winners", json!(["a", "b"]))],
            &[("/outcome/trace/stages/0/votes/0", json!("4.00000"))],
        ],
    );
}

#[test]
fn what_a_record_shows_of_the_rules_must_be_what_is_signed() {
    let (mut room, alpha) = motion_room("live");
    let export = room.ok(&alpha, Op::Export, json!({}));
    for (pointer, value) in [
        ("/decisions/0/rules", json!("Anything goes.")),
        ("/decisions/0/carried", json!(false)),
        ("/decisions/0/roll/voters", json!(3)),
        ("/agenda/0/winners", json!(["against"])),
        ("/resolution_payload/roll/weight", json!(6)),
        ("/invites/0/label", json!("Someone else")),
    ] {
        let mut edited = export.clone();
        *edited.pointer_mut(pointer).unwrap() = value;
        let record = serde_json::from_str(&edited.to_string()).unwrap();
        assert_eq!(verify_outcome(&record, &keys(), None).chain, Verdict::Failed, "{pointer}");
    }
}
