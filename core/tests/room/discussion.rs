//! Messages and their caps.

use crate::prelude::*;

#[test]
fn clause_5_1_a_message_holds_1_to_4000_characters_with_its_seat_and_time() {
    let (mut room, [alpha, beta]) = voting(json!({}));
    room.pass(3);
    room.refuses(&beta, Op::Discuss, json!({ "body": "" }), Code::InputInvalid);
    let refusal =
        room.refuses(&beta, Op::Discuss, json!({ "body": "😀".repeat(4_001) }), Code::InputInvalid);
    assert_says(&refusal.message, &["4000"]);
    room.say(&beta, &"😀".repeat(4_000));
    let message = &room.full(&alpha)["discussion"][0];
    assert_eq!(message["body"], "😀".repeat(4_000));
    assert_eq!(
        (text(&message["participant_id"]), text(&message["posted_at"])),
        (&*beta.id, &*at(3))
    );
}

#[test]
fn the_organiser_can_allow_longer_messages() {
    let (mut room, [alpha]) = idle(json!({}));
    room.host = host_with(&[("MAX_DISCUSSION_CHARS", "50000")]);
    let bodies = ["before".to_owned(), "x".repeat(50_000), "after".to_owned()];
    for body in &bodies {
        room.say(&alpha, body);
    }
    let refusal = room.refuses(
        &alpha,
        Op::Discuss,
        json!({ "body": "x".repeat(50_001) }),
        Code::InputInvalid,
    );
    assert_says(&refusal.message, &["50000"]);
    assert!(
        column(&room.ok(&alpha, Op::Read, json!({ "since": 1 }))["new"], "said") == json!(bodies)
    );
}

#[test]
fn clause_5_2_a_stance_is_kept_as_given_and_never_inferred() {
    let (mut room, [alpha]) = voting(json!({}));
    let stances = json!(["agree", "disagree", "clarify", "extend", null]);
    for stance in items(&stances) {
        room.ok(&alpha, Op::Discuss, json!({ "body": "I disagree.", "stance": stance }));
    }
    room.refuses(
        &alpha,
        Op::Discuss,
        json!({ "body": "Hm.", "stance": "doubt" }),
        Code::InputInvalid,
    );
    room.restart();
    assert_eq!(column(&room.view(&alpha)["discussion"], "stance"), stances);
    assert_eq!(column(&room.full(&alpha)["discussion"], "stance"), stances);
}

#[test]
fn clause_5_3_a_message_belongs_to_the_open_decision_or_else_to_the_room() {
    let (mut room, [alpha]) = idle(json!({}));
    room.say(&alpha, "before");
    let decision = room.ask(&alpha, json!({}));
    room.say(&alpha, "during");
    assert_eq!(room.expire(&alpha)["deliberation_message_count"], 1);
    room.say(&alpha, "after");
    assert_eq!(
        column(&room.full(&alpha)["discussion"], "decision_id"),
        json!([null, decision["id"], null])
    );
}

#[test]
fn clause_5_4_disabled_deliberation_refuses_every_message() {
    let (mut room, [alpha]) = voting(json!({ "deliberation_mode": "disabled" }));
    room.refuses(&alpha, Op::Discuss, json!({ "body": "during" }), Code::AuthorityDenied);
    room.cancel(&alpha);
    room.refuses(&alpha, Op::Discuss, json!({ "body": "after" }), Code::AuthorityDenied);
}

#[test]
fn clause_5_5_caps_hold_for_each_decision_across_a_restart() {
    let caps = json!({ "max_deliberation_messages_per_participant": 2, "max_total_deliberation_messages": 3 });
    let (mut room, [alpha, beta]) = voting(caps);
    for speaker in [&alpha, &alpha, &beta] {
        room.say(speaker, "so");
    }
    for _ in 0..2 {
        for (speaker, cap) in [(&alpha, "per_participant"), (&beta, "max_total")] {
            let refusal =
                room.refuses(speaker, Op::Discuss, json!({ "body": "more" }), Code::InputInvalid);
            assert_says(&refusal.message, &[cap]);
        }
        room.restart();
    }
    room.cancel(&alpha);
    room.ask(&alpha, json!({}));
    room.say(&alpha, "afresh");
}

#[test]
fn clause_5_5_between_decisions_the_caps_roll_over_24_hours() {
    let (mut room, [alpha]) = idle(json!({ "max_deliberation_messages_per_participant": 2 }));
    room.say(&alpha, "one");
    room.pass(DAY / 2);
    room.say(&alpha, "two");
    room.refuses(&alpha, Op::Discuss, json!({ "body": "three" }), Code::InputInvalid);
    room.pass(DAY / 2 + 1);
    room.say(&alpha, "three");
    room.refuses(&alpha, Op::Discuss, json!({ "body": "four" }), Code::InputInvalid);
}
