//! What keeps one member, or one room, from using up a host.

use quorate_core::api::Reply;

use crate::prelude::*;

fn revision(n: usize) -> Value {
    json!({ "choice": n % 2 + 1, "rationale": "\u{1f600}".repeat(2_000) })
}

/// How many of a member's identical acts are accepted before one is refused, and that refusal's code.
fn accepted(room: &mut TestRoom, by: &Caller, op: Op, arguments: &Value) -> (usize, Code) {
    let refusal = |n| Some((n, room.call(by, op, arguments.clone()).err()?.code));
    (0..5_000).find_map(refusal).expect("nothing was refused")
}

#[test]
fn a_members_rate_of_acts_is_limited_and_nobody_elses() {
    let (mut room, [alpha, beta]) = voting(json!({}));
    room.host = host_with(&[]);
    assert_eq!(accepted(&mut room, &beta, Op::Choose, &revision(0)), (600, Code::RateLimited));
    let refusal = room.refuses(&beta, Op::Discuss, json!({ "body": "Hello" }), Code::RateLimited);
    assert_eq!(refusal.retry_after, Some(1));
    room.choose(&alpha, "a");
    room.view(&beta);
    room.skip(1);
    assert_eq!(accepted(&mut room, &beta, Op::Choose, &revision(0)).0, 10);
    room.ok(&beta, Op::Leave, json!({}));

    let mut local = alpha.call(Op::Choose, revision(0)).unwrap();
    local.site.is_local = true;
    (0..700).for_each(|_| drop(room.send(&local).unwrap()));
}

#[test]
fn a_full_room_takes_nobodys_vote_away_and_still_seals() {
    let (mut room, [alpha, beta, gamma]) = voting(json!({}));
    room.host = host_with(&[("ROOM_STORAGE_MB", "1")]);
    let (revisions, code) = accepted(&mut room, &beta, Op::Choose, &revision(0));
    assert!((100..130).contains(&revisions) && code == Code::AtCapacity, "{revisions} {code:?}");
    let refusal = room.refuses(&gamma, Op::Discuss, json!({ "body": "Hi" }), Code::AtCapacity);
    assert_says(&refusal.message, &["1 MB of storage"]);
    assert_eq!(accepted(&mut room, &gamma, Op::Choose, &revision(1)), (11, Code::AtCapacity));
    room.choose(&alpha, "b");
    assert_eq!(room.expire(&alpha)["outcome"]["winning_option"], "b");
    room.ok(&alpha, Op::Close, json!({}));
}

#[test]
fn only_a_changed_ballot_is_charged_for_a_recount_while_settling() {
    let config = json!({ "mechanism": "ranked_pairwise", "early_close": true, "settle_window": 600, "max_options": 200 });
    let (mut room, members) = idle::<3>(config);
    let options: Vec<_> = (0..200).map(|n| format!("option {n}")).collect();
    room.ask(&members[0], json!({ "options": options }));
    for (member, first) in members.iter().zip(["#2", "#3", "#4"]) {
        room.choose(member, [first, "#1"]);
    }
    room.host = host_with(&[("ACTS_PER_MINUTE", "60")]);
    let same = json!({ "choice": ["#2", "#1"] });
    room.pass(60);
    assert_eq!(accepted(&mut room, &members[0], Op::Choose, &same), (60, Code::RateLimited));
    let changed = |n| json!({ "choice": ["#3", "#1", format!("#{}", n + 5)] });
    let recounts = (0..).take_while(|n| room.call(&members[1], Op::Choose, changed(*n)).is_ok());
    assert_eq!(recounts.count(), 7);
}

#[test]
fn the_right_password_is_stretched_once() {
    let (mut room, _) = created(json!({ "password": PASSWORD }));
    room.stretches = 0;
    for _ in 0..5 {
        room.view(&stranger().with_password(PASSWORD));
        room.refuses_password("not the password");
    }
    assert_eq!(room.stretches, 1);
}

#[test]
fn waking_those_who_have_voted_reads_each_event_once() {
    let (mut room, [alpha]) = voting(json!({}));
    let voters: Vec<_> = (0..400).map(|_| room.join("Voter")).collect();
    let since = room.view(&alpha)["current_through"].take();
    voters.iter().for_each(|voter| drop(room.choose(voter, "a")));
    room.disk().rows_read.set(0);
    let wait = json!({ "for": "activity", "since_seq": since });
    let parked: Vec<_> = voters
        .iter()
        .map(|it| room.begin(&it.call(Op::NextAction, wait.clone()).unwrap()))
        .collect();
    room.say(&alpha, "Thank you.");
    for reply in parked {
        let Ok(Reply::Wait(mut poll)) = reply else { panic!("it did not block") };
        let woken = room.drive(|server, inputs| server.poll(&mut poll, inputs)).unwrap();
        assert_says(&woken.unwrap(), &["discussion.posted"]);
    }
    assert!(room.disk().rows_read.get() <= 400, "{}", room.disk().rows_read.get());
}

#[test]
fn a_long_read_of_a_large_room_comes_in_small_chunks() {
    let (mut room, [alpha]) = voting(json!({ "visibility": "public" }));
    for _ in 0..2_000 {
        let (invite, _) = room.invite(&alpha, json!({ "label": "Voter" }));
        let voter = room.join_as(&stranger(), invite);
        room.choose(&voter, "a");
    }
    for (op, arguments) in [
        (Op::Read, json!({ "include": "full" })),
        (Op::Read, json!({ "since": 0 })),
        (Op::Events, json!({ "limit": 10_000 })),
        (Op::ListInvites, json!({})),
        (Op::Embed, json!({})),
        (Op::Export, json!({})),
    ] {
        let reply = room.begin(&alpha.call(op, arguments).unwrap());
        let Ok(Reply::Pages(mut pages)) = reply else { panic!("{op:?} came whole") };
        let mut whole = String::new();
        while !pages.is_done() {
            let chunk = room.drive(|server, inputs| server.next_chunk(&mut pages, inputs)).unwrap();
            assert!(chunk.len() < 70_000, "{op:?} sent {} bytes at once", chunk.len());
            whole += &chunk;
        }
        assert!(whole.len() > 300_000 && serde_json::from_str::<Value>(&whole).is_ok(), "{op:?}");
    }
}
