//! Long-polls and streams.

use quorate_core::{
    error::Result,
    room::{Reply, Wait},
};

use crate::prelude::*;

#[track_caller]
fn park(room: &mut TestRoom, caller: &Caller, arguments: Value) -> Wait {
    match room.begin(&caller.call(Op::NextAction, arguments).unwrap()).unwrap() {
        Reply::Wait(wait) => wait,
        _ => panic!("the wait did not block"),
    }
}

/// Polls as the Worker does: only when the room says that a wait may be over.
fn woken(room: &mut TestRoom, wait: &mut Wait) -> Result<Option<Value>> {
    let reply = room.drive(|keeper, inputs| match keeper.take_news().may_wake {
        true => keeper.poll(wait, inputs),
        false => Ok(None),
    })?;
    Ok(reply.map(|reply| serde_json::from_str(&reply).unwrap()))
}

#[test]
fn a_choice_is_owed_once_choices_are_open_and_there_is_an_option() {
    let (mut room, [ann, bob]) = idle(json!({}));
    let mut wait = park(&mut room, &bob, json!({ "wait": 500 }));
    assert_eq!(wait.until, START.plus_seconds(50));
    room.ask(&ann, json!({ "options": [], "proposal_window": 5 }));
    assert_eq!(woken(&mut room, &mut wait).unwrap(), None);
    room.pass(5);
    assert_eq!(woken(&mut room, &mut wait).unwrap(), None);
    room.propose(&ann, "a");
    assert_eq!(woken(&mut room, &mut wait).unwrap().unwrap()["decision"]["options"], json!(["a"]));
    room.abstain(&bob);
    assert_eq!(room.owed(&bob)["status"], "timeout");
    room.refuses(&bob, Op::NextAction, json!({ "wait": -1 }), Code::InputInvalid);
}

#[test]
fn several_owed_choices_come_oldest_first() {
    let (mut room, [ann, bob]) = voting(json!({ "max_open_decisions": 2 }));
    room.ask(&ann, json!({}));
    let owed = room.owed(&bob);
    assert_eq!([&owed["decision"]["seq"], &owed["also_actionable"][0]["seq"]].map(number), [1, 2]);
    assert_says(
        text(&room.view(&bob)["your_status"]),
        &["you have not chosen", "(target each with decision:"],
    );
}

#[test]
fn activity_is_what_others_do_and_not_joins_or_invites() {
    let (mut room, [ann, bob]) = idle(json!({}));
    let mut wait = park(&mut room, &bob, json!({ "for": "activity", "since_seq": 0 }));
    room.say(&bob, "mine");
    room.join("Cy");
    room.invite(&ann, json!({ "label": "Guest" }));
    assert_eq!(woken(&mut room, &mut wait).unwrap(), None);
    room.say(&ann, "hers");
    let event = json!({ "seq": 6, "type": "discussion.posted", "who": "Ann" });
    assert_eq!(woken(&mut room, &mut wait).unwrap().unwrap()["event"], event);
}

#[test]
fn a_wait_for_completion_ends_with_the_seal_or_finds_the_latest() {
    let (mut room, [_, bob]) = voting(json!({ "voting_window": 60 }));
    room.pass(30);
    let mut wait = park(&mut room, &bob, json!({ "for": "completion", "wait": 50 }));
    room.pass(30);
    assert_eq!(woken(&mut room, &mut wait).unwrap().unwrap()["decision"]["status"], "resolved");
    assert_eq!(room.ok(&bob, Op::WaitOutcome, json!({}))["decision"]["seq"], 1);
    assert_eq!(room.ok(&bob, Op::WaitOutcome, json!({ "since_seq": 1 }))["status"], "timeout");
}

#[test]
fn the_opener_is_woken_once_by_its_result_after_the_choices_that_it_owes() {
    let (mut room, [ann, bob]) = voting(json!({}));
    room.pass(WINDOW);
    assert_eq!(room.owed(&bob)["status"], "timeout");
    room.ask(&bob, json!({}));
    assert_eq!(room.ok(&ann, Op::Wait, json!({}))["decision"]["seq"], 2);
    room.choose(&ann, "a");
    room.restart();
    assert_eq!(room.owed(&ann)["decision"]["seq"], 1, "a look uses nothing up");

    let mut reading = room.reloaded();
    reading.view(&ann);
    assert_eq!(room.ok(&ann, Op::Wait, json!({}))["decision"]["status"], "resolved");
    assert_eq!(
        [room, reading].map(|mut it| it.reloaded().owed(&ann)["status"].take()),
        ["timeout", "timeout"]
    );
}

#[test]
fn waits_streams_and_pages_end_with_their_credential() {
    let (mut room, [ann]) = idle(json!({}));
    let (invite, _) = room.invite(&ann, json!({ "label": "Bob" }));
    let bob = room.join_as(&stranger(), invite.clone());
    let mut wait = park(&mut room, &bob, json!({}));
    let replies =
        [Op::StreamEvents, Op::Outcome].map(|op| room.begin(&bob.call(op, json!({})).unwrap()));
    let [Ok(Reply::Feed(mut feed)), Ok(Reply::Pages(mut pages))] = replies else {
        panic!("not streamed")
    };
    room.drive(|keeper, _| keeper.take_news());
    room.join_as(&stranger(), invite);
    let refusals = [
        woken(&mut room, &mut wait).unwrap_err(),
        room.drive(|keeper, inputs| keeper.frames(&mut feed, inputs)).unwrap_err(),
        room.drive(|keeper, inputs| keeper.next_chunk(&mut pages, inputs)).unwrap_err(),
    ];
    assert_eq!(refusals.map(|refusal| refusal.code), [Code::TokenSuperseded; 3]);
}

#[test]
fn a_stream_resumes_after_the_last_event_seen() {
    let (mut room, [ann, _]) = voting(json!({}));
    let frames = room.ok(&ann, Op::StreamEvents, json!({ "target": "evt_2", "since_seq": 0 }));
    let event = &room.events(&ann, "decision.opened")[0];
    let data = text(&frames).strip_prefix("id: evt_3\nevent: decision.opened\ndata: ").unwrap();
    assert_eq!(&serde_json::from_str::<Value>(data.strip_suffix("\n\n").unwrap()).unwrap(), event);
    room.refuses(&ann, Op::StreamEvents, json!({ "target": "3" }), Code::InputInvalid);
}
