//! Long-polls and streams.

use quorate_core::{
    api::{LongPoll, Reply},
    error::Result,
};

use crate::prelude::*;

#[track_caller]
fn park(room: &mut TestRoom, caller: &Caller, arguments: Value) -> LongPoll {
    match room.begin(&caller.call(Op::NextAction, arguments).unwrap()).unwrap() {
        Reply::Wait(wait) => wait,
        _ => panic!("the wait did not block"),
    }
}

/// Polls as the Worker does: only when the room says that a wait may be over.
fn woken(room: &mut TestRoom, wait: &mut LongPoll) -> Result<Option<Value>> {
    let reply = room.drive(|server, inputs| match server.take_wakeups().may_wake {
        true => server.poll(wait, inputs),
        false => Ok(None),
    })?;
    Ok(reply.map(|reply| serde_json::from_str(&reply).unwrap()))
}

#[test]
fn a_choice_is_owed_once_choices_are_open_and_there_is_an_option() {
    let (mut room, [alpha, beta]) = idle(json!({}));
    let mut wait = park(&mut room, &beta, json!({ "wait": 500 }));
    assert_eq!(wait.wait.until, START.plus_seconds(50));
    room.ask(&alpha, json!({ "options": [], "proposal_window": 5 }));
    assert_eq!(woken(&mut room, &mut wait).unwrap(), None);
    room.pass(5);
    assert_eq!(woken(&mut room, &mut wait).unwrap(), None);
    room.propose(&alpha, "a");
    assert_eq!(woken(&mut room, &mut wait).unwrap().unwrap()["decision"]["options"], json!(["a"]));
    room.abstain(&beta);
    assert_eq!(room.owed(&beta)["status"], "timeout");
    room.refuses(&beta, Op::NextAction, json!({ "wait": -1 }), Code::InputInvalid);
}

#[test]
fn several_owed_choices_come_oldest_first() {
    let (mut room, [alpha, beta]) = voting(json!({ "max_open_decisions": 2 }));
    room.ask(&alpha, json!({}));
    let owed = room.owed(&beta);
    assert_eq!([&owed["decision"]["seq"], &owed["also_actionable"][0]["seq"]].map(number), [1, 2]);
    assert_says(
        text(&room.view(&beta)["your_status"]),
        &["you have not chosen", "(target each with decision:"],
    );
}

#[test]
fn activity_is_what_others_do_and_not_joins_or_invites() {
    let (mut room, [alpha, beta]) = idle(json!({}));
    let mut wait = park(&mut room, &beta, json!({ "for": "activity", "since_seq": 0 }));
    room.say(&beta, "mine");
    room.join("Gamma");
    room.invite(&alpha, json!({ "label": "Guest" }));
    assert_eq!(woken(&mut room, &mut wait).unwrap(), None);
    room.say(&alpha, "hers");
    let event = json!({ "seq": 6, "type": "discussion.posted", "who": "Alpha" });
    assert_eq!(woken(&mut room, &mut wait).unwrap().unwrap()["event"], event);
}

#[test]
fn a_wait_for_completion_ends_with_the_seal_or_finds_the_latest() {
    let (mut room, [_, beta]) = voting(json!({ "voting_window": 60 }));
    room.pass(30);
    let mut wait = park(&mut room, &beta, json!({ "for": "completion", "wait": 50 }));
    room.pass(30);
    assert_eq!(woken(&mut room, &mut wait).unwrap().unwrap()["decision"]["status"], "resolved");
    assert_eq!(room.ok(&beta, Op::WaitOutcome, json!({}))["decision"]["seq"], 1);
    assert_eq!(room.ok(&beta, Op::WaitOutcome, json!({ "since_seq": 1 }))["status"], "timeout");
}

#[test]
fn the_opener_is_woken_once_by_its_result_after_the_choices_that_it_owes() {
    let (mut room, [alpha, beta]) = voting(json!({}));
    room.pass(WINDOW);
    assert_eq!(room.owed(&beta)["status"], "timeout");
    room.ask(&beta, json!({}));
    assert_eq!(room.ok(&alpha, Op::Wait, json!({}))["decision"]["seq"], 2);
    room.choose(&alpha, "a");
    room.restart();
    assert_eq!(room.owed(&alpha)["decision"]["seq"], 1, "a look uses nothing up");

    let mut reading = room.reloaded();
    reading.view(&alpha);
    assert_eq!(room.ok(&alpha, Op::Wait, json!({}))["decision"]["status"], "resolved");
    assert_eq!(
        [room, reading].map(|mut it| it.reloaded().owed(&alpha)["status"].take()),
        ["timeout", "timeout"]
    );
}

#[test]
fn waits_streams_and_pages_end_with_their_credential() {
    let (mut room, [alpha]) = idle(json!({}));
    let (invite, _) = room.invite(&alpha, json!({ "label": "Beta" }));
    let beta = room.join_as(&stranger(), invite.clone());
    let mut wait = park(&mut room, &beta, json!({}));
    let replies =
        [Op::StreamEvents, Op::Outcome].map(|op| room.begin(&beta.call(op, json!({})).unwrap()));
    let [Ok(Reply::Feed(mut feed)), Ok(Reply::Pages(mut pages))] = replies else {
        panic!("not streamed")
    };
    room.drive(|server, _| server.take_wakeups());
    room.join_as(&stranger(), invite);
    let refusals = [
        woken(&mut room, &mut wait).unwrap_err(),
        room.drive(|server, inputs| server.frames(&mut feed, inputs)).unwrap_err(),
        room.drive(|server, inputs| server.next_chunk(&mut pages, inputs)).unwrap_err(),
    ];
    assert_eq!(refusals.map(|refusal| refusal.code), [Code::TokenSuperseded; 3]);
}

#[test]
fn a_stream_resumes_after_the_last_event_seen() {
    let (mut room, [alpha, _]) = voting(json!({}));
    let frames = room.ok(&alpha, Op::StreamEvents, json!({ "target": "evt_2", "since_seq": 0 }));
    let event = &room.events(&alpha, "decision.opened")[0];
    let data = text(&frames).strip_prefix("id: evt_3\nevent: decision.opened\ndata: ").unwrap();
    assert_eq!(&serde_json::from_str::<Value>(data.strip_suffix("\n\n").unwrap()).unwrap(), event);
    room.refuses(&alpha, Op::StreamEvents, json!({ "target": "3" }), Code::InputInvalid);
}

#[test]
fn a_wait_in_a_closed_room_says_to_stop() {
    let (mut room, [alpha]) = idle(json!({}));
    room.ok(&alpha, Op::Close, json!({}));
    assert_says(text(&room.ok(&alpha, Op::NextAction, json!({}))["hint"]), &["closed"]);
    let embed = room.ok(&stranger(), Op::Embed, json!({}));
    assert_says(text(&embed["instructions"]["summary"]), &["closed"]);
}

#[test]
fn a_wait_names_a_long_winner_as_it_lists_the_option() {
    let (mut room, [alpha]) = idle(json!({ "early_close": true }));
    room.ask(&alpha, json!({ "options": ["a".repeat(2_000), "b"] }));
    room.choose(&alpha, 1);
    let decision = &room.ok(&alpha, Op::WaitOutcome, json!({}))["decision"];
    assert_eq!(decision["resolved_winner"], decision["options"][0]);
}

#[test]
fn every_parked_wait_of_the_asker_hears_of_the_seal() {
    let (mut room, [alpha, beta]) = voting(json!({ "early_close": true }));
    room.choose(&alpha, "a");
    let call = alpha.call(Op::NextAction, json!({})).unwrap();
    let parked = [(); 2].map(|()| room.begin(&call).unwrap());
    room.choose(&beta, "a");
    for reply in parked {
        let Reply::Wait(mut wait) = reply else { panic!("it did not block") };
        let woken = room.drive(|server, inputs| server.poll(&mut wait, inputs)).unwrap();
        assert_says(&woken.unwrap(), &["actionable", "resolved"]);
    }
    assert_eq!(room.owed(&alpha)["status"], "timeout");
}
