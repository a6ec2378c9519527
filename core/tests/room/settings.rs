//! A room's configuration, at creation and later.

use crate::prelude::*;

#[test]
fn no_setting_is_accepted_and_then_ignored() {
    for (config, advice) in [
        (json!({ "colour": "red" }), "voting_window"),
        (json!({ "threshold": 0.6 }), "mechanism"),
        (json!({ "recurrence": { "kind": "weekly" } }), "unknown field"),
        (json!({ "mechanism": "conviction_vote" }), "ranked_choice"),
        (json!({ "visibility": "password" }), "private"),
        (json!({ "voting_window": "1h" }), "whole number"),
        (json!({ "voting_window": 59 }), "60 to 1209600"),
        (
            json!({ "invite_authority": { "kind": "operator", "participant_ids": ["x"] } }),
            "participant_ids",
        ),
        (
            json!({ "invite_authority": { "kind": "designated", "participant_ids": ["x"] } }),
            "no member",
        ),
    ] {
        let mut room = TestRoom::vacant();
        let refusal = room.refuses(
            &stranger(),
            Op::CreateRoom,
            json!({ "config": config }),
            Code::InputInvalid,
        );
        assert_says(&refusal.message, &[advice]);
        let (mut room, [ann]) = idle(json!({}));
        room.refuses(&ann, Op::UpdateSettings, json!({ "settings": config }), Code::InputInvalid);
    }
}

#[test]
fn a_deferred_question_opens_nothing() {
    let (mut room, ann) = created(question(json!({ "options": [], "defer_first_decision": true })));
    let full = room.full(&ann);
    assert_eq!(
        [&full["status"], &full["about"], &full["config"]["type"]].map(text),
        ["open", "Which one?", "persistent"]
    );
    let with_options = question(json!({ "defer_first_decision": true }));
    TestRoom::vacant().refuses(&stranger(), Op::CreateRoom, with_options, Code::InputInvalid);
}

#[test]
fn the_operator_changes_settings_and_the_event_names_the_keys() {
    let (mut room, [ann, bob]) = idle(json!({ "quorum": 2 }));
    let change = json!({ "quorum": null, "voting_window": 120, "early_close": false });
    room.refuses(&bob, Op::UpdateSettings, json!({ "settings": change }), Code::AuthorityDenied);
    assert_eq!(room.set(&ann, change.clone())["changed"], json!(["quorum", "voting_window"]));
    assert_eq!(room.set(&ann, change)["changed"], json!([]));
    let events = room.events(&bob, "room.settings_updated");
    assert_eq!(
        column(&column(&json!(events), "data"), "changed"),
        json!([["quorum", "voting_window"]])
    );
    assert_eq!(room.ask(&ann, json!({}))["voting_ends_at"], at(120));
}

#[test]
fn type_visibility_and_mechanism_are_fixed_at_creation() {
    let (mut room, [ann]) = idle(json!({}));
    for change in [
        json!({ "type": "ephemeral" }),
        json!({ "visibility": "public" }),
        json!({ "mechanism": "approval" }),
    ] {
        let refusal = room.refuses(
            &ann,
            Op::UpdateSettings,
            json!({ "settings": change }),
            Code::InputInvalid,
        );
        assert_says(&refusal.message, &["cannot be changed", "quorum"]);
    }
}

#[test]
fn a_decisions_rules_freeze_at_its_first_response() {
    let (mut room, [ann, bob]) = voting(json!({ "max_open_decisions": 2 }));
    room.ask(&ann, json!({}));
    room.choose(&ann, "a");
    let reply = room.set(&ann, json!({ "early_close": true, "creator_votes": false }));
    assert_says(text(&reply["note"]), &["Decision 1 ", "next decision"]);
    room.restart();
    assert_eq!(room.choose(&bob, "a")["status"], "voting");
    room.refuses(&ann, Op::Choose, json!({ "choice": "a", "decision": 2 }), Code::NotEligible);
    assert_eq!(
        room.ok(&bob, Op::Choose, json!({ "choice": "a", "decision": 2 }))["status"],
        "resolved"
    );
    assert_eq!(items(&room.expire(&ann)["votes"]).len(), 2);
}

#[test]
fn a_quorum_that_leavers_put_out_of_reach_does_not_block_other_changes() {
    let (mut room, [ann, bob]) = idle(json!({ "quorum": 2 }));
    room.ask(&ann, json!({ "eligible": ["Ann", "Bob"] }));
    room.ok(&bob, Op::Leave, json!({}));
    assert_eq!(room.set(&ann, json!({ "early_close": true }))["changed"], json!(["early_close"]));
}
