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
        let (mut room, [alpha]) = idle(json!({}));
        room.refuses(&alpha, Op::UpdateSettings, json!({ "settings": config }), Code::InputInvalid);
    }
}

#[test]
fn a_deferred_question_opens_nothing() {
    let (mut room, alpha) =
        created(question(json!({ "options": [], "defer_first_decision": true })));
    let full = room.full(&alpha);
    assert_eq!(
        [&full["status"], &full["about"], &full["config"]["type"]].map(text),
        ["open", "Which one?", "persistent"]
    );
    let with_options = question(json!({ "defer_first_decision": true }));
    TestRoom::vacant().refuses(&stranger(), Op::CreateRoom, with_options, Code::InputInvalid);
}

#[test]
fn the_organiser_changes_settings_and_the_event_names_the_keys() {
    let (mut room, [alpha, beta]) = idle(json!({ "quorum": 2 }));
    let change = json!({ "quorum": null, "voting_window": 120, "early_close": false });
    room.refuses(&beta, Op::UpdateSettings, json!({ "settings": change }), Code::AuthorityDenied);
    assert_eq!(room.set(&alpha, change.clone())["changed"], json!(["quorum", "voting_window"]));
    assert_eq!(room.set(&alpha, change)["changed"], json!([]));
    let events = room.events(&beta, "room.settings_updated");
    assert_eq!(
        column(&column(&json!(events), "data"), "changed"),
        json!([["quorum", "voting_window"]])
    );
    assert_eq!(room.ask(&alpha, json!({}))["voting_ends_at"], at(120));
}

#[test]
fn type_visibility_and_mechanism_are_fixed_at_creation() {
    let (mut room, [alpha]) = idle(json!({}));
    for change in [
        json!({ "type": "ephemeral" }),
        json!({ "visibility": "public" }),
        json!({ "mechanism": "approval" }),
    ] {
        let refusal = room.refuses(
            &alpha,
            Op::UpdateSettings,
            json!({ "settings": change }),
            Code::InputInvalid,
        );
        assert_says(&refusal.message, &["cannot be changed", "quorum"]);
    }
}

#[test]
fn a_decisions_rules_freeze_at_its_first_response() {
    let (mut room, [alpha, beta]) = voting(json!({ "max_open_decisions": 2 }));
    room.ask(&alpha, json!({}));
    room.choose(&alpha, "a");
    let reply = room.set(&alpha, json!({ "early_close": true, "creator_votes": false }));
    assert_says(text(&reply["note"]), &["Decision 1 ", "next decision"]);
    room.restart();
    assert_eq!(room.choose(&beta, "a")["status"], "voting");
    room.refuses(&alpha, Op::Choose, json!({ "choice": "a", "decision": 2 }), Code::NotEligible);
    assert_eq!(
        room.ok(&beta, Op::Choose, json!({ "choice": "a", "decision": 2 }))["status"],
        "resolved"
    );
    assert_eq!(items(&room.expire(&alpha)["votes"]).len(), 2);
}

#[test]
fn a_quorum_that_leavers_put_out_of_reach_does_not_block_other_changes() {
    let (mut room, [alpha, beta]) = idle(json!({ "quorum": 2 }));
    room.ask(&alpha, json!({ "eligible": ["Alpha", "Beta"] }));
    room.ok(&beta, Op::Leave, json!({}));
    assert_eq!(room.set(&alpha, json!({ "early_close": true }))["changed"], json!(["early_close"]));
}

#[test]
fn a_delta_tells_of_changed_settings() {
    let (mut room, [alpha, beta]) = voting(json!({ "choice_visibility": "never" }));
    let since = room.view(&beta)["current_through"].take();
    room.set(
        &alpha,
        json!({ "choice_visibility": "live", "invite_authority": { "kind": "none" } }),
    );
    let entry = &room.ok(&beta, Op::Read, json!({ "since": since }))["new"][0];
    assert_eq!(entry["type"], "settings_updated");
    assert_eq!(
        entry["settings"],
        json!({ "choice_visibility": "live", "invite_authority": "none" })
    );
}

#[test]
fn the_reply_says_what_a_change_leaves_undone() {
    let (mut room, [alpha, _]) = voting(json!({}));
    room.join_as(&Caller::under(grant("urn:agent:1")), json!({ "display_name": "Agent" }));
    let mut note = |settings| room.set(&alpha, settings)["note"].take();
    assert_says(text(&note(json!({ "voting_window": 120 }))), &["next decision"]);
    assert_says(text(&note(json!({ "auth": "mandate_required" }))), &["awaited: Alpha, Beta."]);
    assert_says(text(&note(json!({ "auth": "token_only" }))), &["awaited: Agent."]);
    assert_eq!(note(json!({ "auth": "either" })), json!(null));
}

#[test]
fn a_change_may_not_empty_an_explicit_electorate() {
    let (mut room, [alpha]) = idle(json!({}));
    room.ask(&alpha, json!({ "eligible": ["Alpha"] }));
    let change = json!({ "settings": { "creator_votes": false } });
    room.refuses(&alpha, Op::UpdateSettings, change, Code::InputInvalid);
}
