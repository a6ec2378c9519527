//! Names, capacity, roles and leaving.

use crate::prelude::*;

#[test]
fn a_taken_name_gets_a_number_and_the_reply_says_so() {
    let (mut room, [alpha]) = idle(json!({}));
    room.invite(&alpha, json!({ "label": "Guest" }));
    for (asked, given) in [(" ALPHA ", "ALPHA 2"), ("alpha", "alpha 3"), ("guest", "guest 2")] {
        let reply = room.ok(&stranger(), Op::Join, json!({ "display_name": asked }));
        assert_eq!(reply["display_name"], given);
        assert_says(text(&reply["note"]), &[given]);
    }
    assert_eq!(room.ok(&stranger(), Op::Join, json!({ "display_name": "Beta" })).get("note"), None);
    room.refuses(&stranger(), Op::Join, json!({ "display_name": "a\nb" }), Code::InputInvalid);
}

#[test]
fn a_full_room_admits_someone_again_once_a_member_leaves() {
    let (mut room, [alpha, beta]) = idle(json!({ "max_participants": 2 }));
    room.set_role(&alpha, &beta, "observer");
    room.refuses(&stranger(), Op::Join, json!({}), Code::AtCapacity);
    room.ok(&beta, Op::Leave, json!({}));
    room.join("Beta");
    assert_eq!(
        column(&room.full(&alpha)["participants"], "display_name"),
        json!(["Alpha", "Beta 2"])
    );
}

#[test]
fn only_the_organiser_changes_roles_and_never_its_own() {
    let (mut room, [alpha, beta]) = idle(json!({}));
    let demote = |name| json!({ "target": name, "role": "observer" });
    room.refuses(&beta, Op::SetRole, demote("Beta"), Code::AuthorityDenied);
    room.refuses(&alpha, Op::SetRole, demote("Alpha"), Code::AuthorityDenied);
    room.refuses(&alpha, Op::SetRole, demote("Zed"), Code::NotFound);
    for _ in 0..2 {
        assert_eq!(room.ok(&alpha, Op::SetRole, demote("beta"))["participant"]["role"], "observer");
    }
    assert_eq!(room.events(&beta, "participant.role_updated").len(), 1);
    room.refuses(&beta, Op::Discuss, json!({ "body": "hello" }), Code::AuthorityDenied);
}

#[test]
fn the_receipt_signs_each_removal() {
    let (mut room, [alpha, beta, gamma]) = voting(json!({}));
    room.pass(9);
    room.set_role(&alpha, &beta, "observer");
    room.choose(&gamma, "b");
    room.ok(&gamma, Op::Leave, json!({}));
    room.set_role(&alpha, &beta, "participant");
    room.restart();
    assert_eq!(room.owed(&beta)["status"], "actionable");
    let receipt = room.expire(&alpha);
    assert_eq!(receipt["votes"], json!([]));
    let removed = json!([
        { "agent_id": beta.agent_id(), "by": alpha.agent_id(), "at": at(9), "had_responded": false },
        { "agent_id": gamma.agent_id(), "by": gamma.agent_id(), "at": at(9), "had_responded": true },
    ]);
    assert_eq!(receipt["removed"], removed);
}

#[test]
fn leaving_ends_the_token_and_open_responses_but_not_sealed_ones() {
    let (mut room, [alpha, beta]) = voting(json!({}));
    room.choose(&beta, "b");
    room.pass(WINDOW);
    room.ask(&alpha, json!({}));
    room.choose(&beta, "c");
    room.refuses(&alpha, Op::Leave, json!({}), Code::AuthorityDenied);
    room.ok(&beta, Op::Leave, json!({}));
    room.refuses(&beta, Op::Read, json!({}), Code::InvalidToken);
    room.pass(WINDOW);
    let votes: Vec<_> =
        room.chain(&alpha).iter().map(|it| items(&it["grp"]["votes"]).len()).collect();
    assert_eq!(votes, [1, 0]);
}

#[test]
fn the_full_read_says_when_each_member_took_part() {
    let (mut room, [alpha, beta]) = voting(json!({ "read_receipts": true }));
    room.pass(1);
    room.view(&beta);
    room.pass(1);
    room.say(&beta, "hello");
    room.pass(1);
    room.choose(&beta, "a");
    let shown = &room.full(&alpha)["participants"][1];
    let times =
        ["joined_at", "last_seen_at", "deliberated_at", "voted_at"].map(|it| text(&shown[it]));
    assert_eq!(times, [0, 1, 2, 3].map(at));
    room.set(&alpha, json!({ "read_receipts": false }));
    assert_eq!(room.full(&alpha)["participants"][1]["last_seen_at"], Value::Null);
}

#[test]
fn voted_at_lasts_however_many_decisions_follow() {
    let (mut room, [alpha, beta]) = voting(json!({}));
    room.pass(7);
    room.choose(&beta, "a");
    for _ in 0..8 {
        room.pass(WINDOW);
        room.ask(&alpha, json!({}));
    }
    room.restart();
    assert_eq!(column(&room.full(&alpha)["participants"], "voted_at"), json!([null, at(7)]));
}
