//! Names, capacity, roles and leaving.

use crate::prelude::*;

#[test]
fn a_taken_name_gets_a_number_and_the_reply_says_so() {
    let (mut room, [ann]) = idle(json!({}));
    room.invite(&ann, json!({ "label": "Guest" }));
    for (asked, given) in [(" ANN ", "ANN 2"), ("ann", "ann 3"), ("guest", "guest 2")] {
        let reply = room.ok(&stranger(), Op::Join, json!({ "display_name": asked }));
        assert_eq!(reply["display_name"], given);
        assert_says(text(&reply["note"]), &[given]);
    }
    assert_eq!(room.ok(&stranger(), Op::Join, json!({ "display_name": "Bob" })).get("note"), None);
    room.refuses(&stranger(), Op::Join, json!({ "display_name": "a\nb" }), Code::InputInvalid);
}

#[test]
fn a_full_room_admits_someone_again_once_a_member_leaves() {
    let (mut room, [ann, bob]) = idle(json!({ "max_participants": 2 }));
    room.set_role(&ann, &bob, "observer");
    room.refuses(&stranger(), Op::Join, json!({}), Code::AtCapacity);
    room.ok(&bob, Op::Leave, json!({}));
    room.join("Bob");
    assert_eq!(column(&room.full(&ann)["participants"], "display_name"), json!(["Ann", "Bob 2"]));
}

#[test]
fn only_the_operator_changes_roles_and_never_its_own() {
    let (mut room, [ann, bob]) = idle(json!({}));
    let demote = |name| json!({ "target": name, "role": "observer" });
    room.refuses(&bob, Op::SetRole, demote("Bob"), Code::AuthorityDenied);
    room.refuses(&ann, Op::SetRole, demote("Ann"), Code::AuthorityDenied);
    room.refuses(&ann, Op::SetRole, demote("Zed"), Code::NotFound);
    for _ in 0..2 {
        assert_eq!(room.ok(&ann, Op::SetRole, demote("bob"))["participant"]["role"], "observer");
    }
    assert_eq!(room.events(&bob, "participant.role_updated").len(), 1);
    room.refuses(&bob, Op::Discuss, json!({ "body": "hello" }), Code::AuthorityDenied);
}

#[test]
fn a_demotion_drops_responses_and_the_receipt_signs_it() {
    let (mut room, [ann, bob, cy]) = voting(json!({}));
    room.choose(&bob, "b");
    room.pass(9);
    room.set_role(&ann, &bob, "observer");
    room.ok(&cy, Op::Leave, json!({}));
    room.set_role(&ann, &bob, "participant");
    room.restart();
    assert_eq!(room.owed(&bob)["status"], "actionable");
    let receipt = room.expire(&ann);
    assert_eq!(receipt["votes"], json!([]));
    let removed = json!([
        { "agent_id": bob.agent_id(), "by": ann.agent_id(), "at": at(9), "had_responded": true },
        { "agent_id": cy.agent_id(), "by": cy.agent_id(), "at": at(9), "had_responded": false },
    ]);
    assert_eq!(receipt["removed"], removed);
}

#[test]
fn leaving_ends_the_token_and_open_responses_but_not_sealed_ones() {
    let (mut room, [ann, bob]) = voting(json!({}));
    room.choose(&bob, "b");
    room.pass(WINDOW);
    room.ask(&ann, json!({}));
    room.choose(&bob, "c");
    room.refuses(&ann, Op::Leave, json!({}), Code::AuthorityDenied);
    room.ok(&bob, Op::Leave, json!({}));
    room.refuses(&bob, Op::Read, json!({}), Code::InvalidToken);
    room.pass(WINDOW);
    let votes: Vec<_> =
        room.chain(&ann).iter().map(|it| items(&it["grp"]["votes"]).len()).collect();
    assert_eq!(votes, [1, 0]);
}

#[test]
fn the_full_read_says_when_each_member_took_part() {
    let (mut room, [ann, bob]) = voting(json!({ "read_receipts": true }));
    room.pass(1);
    room.view(&bob);
    room.pass(1);
    room.say(&bob, "hello");
    room.pass(1);
    room.choose(&bob, "a");
    let shown = &room.full(&ann)["participants"][1];
    let times =
        ["joined_at", "last_seen_at", "deliberated_at", "voted_at"].map(|it| text(&shown[it]));
    assert_eq!(times, [0, 1, 2, 3].map(at));
    room.set(&ann, json!({ "read_receipts": false }));
    assert_eq!(room.full(&ann)["participants"][1]["last_seen_at"], Value::Null);
}
