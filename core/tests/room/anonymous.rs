//! Ballots that are published with no voter.

use quorate_core::receipt::tracker_tag;

use crate::prelude::*;

fn anonymous() -> Value {
    json!({ "rules": { "choice_visibility": "anonymous" } })
}

#[test]
fn each_voter_finds_their_ballot_by_its_tracker() {
    let (mut room, [alpha, beta, gamma]) = voting(anonymous());
    room.ok(&alpha, Op::Choose, json!({ "choice": "c", "tracker": "replaced ballot" }));
    room.ok(&alpha, Op::Choose, json!({ "choice": "a", "tracker": "alpha's own secret" }));
    let drawn = room.choose(&beta, "b")["tracker"].take();
    room.abstain(&gamma);
    room.restart();
    let receipt = room.expire(&alpha);
    let tag = |tracker| json!(tracker_tag(text(&receipt["decision_id"]), tracker));
    let find = |tracker| items(&receipt["ballots"]).iter().find(|it| it["tag"] == tag(tracker));
    assert_eq!(find("alpha's own secret").unwrap()["choice"], "a");
    assert_eq!(find(text(&drawn)).unwrap()["choice"], "b");
    assert_eq!((items(&receipt["ballots"]).len(), &receipt["votes"]), (2, &json!([])));
}

#[test]
fn two_voters_cannot_be_pointed_at_one_ballot() {
    let (mut room, [alpha, beta]) = voting(anonymous());
    let choice = json!({ "choice": "a", "tracker": "not so random" });
    room.ok(&alpha, Op::Choose, choice.clone());
    room.ok(&alpha, Op::Choose, choice.clone());
    room.restart();
    room.refuses(&beta, Op::Choose, choice, Code::InputInvalid);
}

#[test]
fn swapping_two_voters_ballots_changes_nothing_that_anyone_can_read() {
    let [first, swapped] = [[0, 1], [1, 0]].map(|order| {
        let (mut room, members) = voting::<3>(anonymous());
        let ballots = [("a", "first secret", "it is cheap"), ("b", "second secret", "it is quick")];
        for (voter, ballot) in members.iter().zip(order) {
            let (choice, tracker, rationale) = ballots[ballot];
            room.ok(
                voter,
                Op::Choose,
                json!({ "choice": choice, "tracker": tracker, "rationale": rationale }),
            );
            room.pass(7);
        }
        let mut shown = Vec::new();
        for _ in ["open", "sealed"] {
            for reader in &members {
                shown.extend([room.view(reader), room.full(reader), room.owed(reader)]);
                shown.push(room.ok(reader, Op::Read, json!({ "since": 0 })));
                shown.push(room.ok(reader, Op::Events, json!({})));
            }
            shown.push(room.ok(&members[0], Op::Export, json!({})));
            room.pass(WINDOW);
        }
        shown
    });
    first.iter().zip(&swapped).for_each(|(first, swapped)| assert_eq!(first, swapped));
}

#[test]
fn a_canceled_election_publishes_no_ballot() {
    let (mut room, [alpha]) = voting(anonymous());
    room.choose(&alpha, "a");
    room.cancel(&alpha);
    assert_eq!(room.receipt(&alpha)["ballots"], Value::Null);
}

#[test]
fn it_is_refused_with_whatever_would_identify_voters() {
    let refusal = |room: &mut TestRoom, by: &Caller, asked| {
        room.refuses(by, Op::Ask, question(merged(anonymous(), asked)), Code::InputInvalid)
            .message
            .clone()
    };
    let (mut room, [alpha, beta]) = idle(json!({ "rules": { "signed": true } }));
    assert_says(&refusal(&mut room, &alpha, json!({})), &["signed"]);

    let (mut room, [alpha]) = idle(json!({ "rules": {}, "early_close": true }));
    assert_says(&refusal(&mut room, &alpha, json!({})), &["early_close"]);

    let (mut room, [alpha, _]) = idle(anonymous());
    let early = json!({ "settings": { "early_close": true } });
    room.refuses(&alpha, Op::UpdateSettings, early, Code::InputInvalid);
    room.weigh(&alpha, &beta, 2);
    for asked in [json!({}), json!({ "proposal_window": 60 })] {
        assert_says(&refusal(&mut room, &alpha, asked), &["unequal weights"]);
    }
}

#[test]
fn hidden_choices_never_meet_unequal_weights() {
    let never = json!({ "choice_visibility": "never" });
    let refused = |room: &mut TestRoom, by: &Caller, op, arguments| {
        assert_says(
            &room.refuses(by, op, arguments, Code::InputInvalid).message,
            &["unequal weights"],
        );
    };
    for (config, asked) in [
        (json!({ "rules": never }), json!({})),
        (json!({ "rules": {}, "choice_visibility": "never" }), json!({ "proposal_window": 60 })),
        (json!({ "rules": {} }), json!({ "rules": never })),
    ] {
        let (mut room, [alpha]) = idle(config);
        room.invite(&alpha, json!({ "label": "Di", "weight": 2 }));
        refused(&mut room, &alpha, Op::Ask, question(asked));
    }

    // A weight that is given while options are collected stops choices from opening.
    let (mut room, [alpha, beta]) = idle(json!({ "rules": never }));
    room.ask(&alpha, json!({ "proposal_window": 60 }));
    room.weigh(&alpha, &beta, 2);
    refused(&mut room, &alpha, Op::StartChoosing, json!({}));
    room.pass(60);
    assert_eq!(room.receipt(&alpha)["outcome"]["status"], "canceled");

    // A later setting does not hide a decision that was asked with weights.
    let (mut room, [alpha, beta]) = idle(json!({ "rules": {} }));
    room.weigh(&alpha, &beta, 2);
    room.ask(&alpha, json!({}));
    room.set(&alpha, never);
    assert_eq!(room.ok(&alpha, Op::Read, json!({}))["rules"]["choices_visible"], "live");
}

#[test]
fn a_later_setting_cannot_make_it_close_early() {
    let (mut room, [alpha]) = idle(json!({ "rules": {} }));
    room.ask(&alpha, merged(anonymous(), json!({ "proposal_window": 60 })));
    room.set(&alpha, json!({ "early_close": true }));
    room.pass(60);
    assert_eq!(room.choose(&alpha, "a")["status"], "voting");
}

#[test]
fn a_tracker_is_refused_where_it_would_find_nothing() {
    let (mut room, [alpha]) = voting(json!({ "rules": {} }));
    let choice = json!({ "choice": "a", "tracker": "alpha's own secret" });
    room.refuses(&alpha, Op::Choose, choice, Code::InputInvalid);
}
