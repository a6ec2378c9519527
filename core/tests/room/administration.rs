//! Suspending and expiring a room, and what it tells the administrator's index.

use quorate_core::{
    api::admin::{AdminCall, Standing},
    room::Attempt,
    store::Table,
};

use crate::prelude::*;

fn suspend(room: &mut TestRoom) {
    room.administer(AdminCall::Suspend { reason: Some("a complaint".into()) }).unwrap();
}

#[test]
fn a_suspended_room_refuses_every_call_and_sends_nothing() {
    let (mut room, [alpha]) = voting(json!({ "visibility": "public" }));
    room.ok(&alpha, Op::RegisterWebhook, json!({ "url": "https://receiver.example/" }));
    room.say(&alpha, "something abusive");
    suspend(&mut room);
    room.restart();
    for op in Op::ALL.iter().filter(|op| **op != Op::CreateRoom) {
        let refusal = room.refuses(&alpha, *op, json!({}), Code::Suspended);
        assert_eq!(refusal.details, Some(json!({ "reason": "a complaint" })));
    }
    room.run_for(DAY, &mut |_, _| panic!("a suspended room sent a webhook"));

    room.administer(AdminCall::Resume).unwrap();
    let mut sent = Vec::new();
    room.run_for(1, &mut |_, delivery| {
        sent.push(serde_json::from_str::<Value>(&delivery.body).unwrap());
        Attempt::Delivered
    });
    let types = column(&sent.into(), "event_type");
    assert_eq!(types, json!(["discussion.posted", "room.suspended", "room.resumed"]));
}

#[test]
fn a_suspension_takes_no_time_from_voters() {
    let closes_at = json!({ "rules": { "closes_at": at(100) } });
    for (config, asked, seals_at) in [
        (json!({}), json!({ "voting_window": 100 }), 100),
        (json!({}), json!({ "proposal_window": 60, "voting_window": 40 }), 100),
        (json!({ "rules": {} }), closes_at, 100),
        (json!({ "early_close": true, "settle_window": 50 }), json!({}), 50),
    ] {
        let (mut room, [alpha]) = idle(config);
        room.ask(&alpha, asked);
        let _ = room.call(&alpha, Op::Choose, json!({ "choice": "a" }));
        room.pass(30);
        suspend(&mut room);
        room.pass(DAY);
        room.administer(AdminCall::Resume).unwrap();
        room.restart();
        room.pass(seals_at - 31);
        assert_eq!(room.status(&alpha), "voting");
        room.pass(1);
        assert_eq!(room.published.len(), 1, "the alarm sealed it");
        assert_eq!(room.result(&alpha)["resolved_at"], at(DAY + seals_at));
    }
}

#[test]
fn a_suspension_takes_no_time_from_invitees() {
    let (mut room, [alpha]) = idle(json!({}));
    let (join, _) = room.invite(&alpha, json!({ "label": "Beta", "expires_at": at(60) }));
    suspend(&mut room);
    room.pass(DAY);
    room.administer(AdminCall::Resume).unwrap();
    room.restart();
    room.pass(59);
    assert_eq!(room.ok(&stranger(), Op::Join, join)["display_name"], "Beta");
}

#[test]
fn the_index_hears_of_a_room_at_once_and_then_at_most_once_a_minute() {
    let (mut room, [alpha, beta]) = voting(json!({}));
    assert!(room.notices.is_empty(), "no act waits for the index");
    room.pass(100);
    assert_eq!(room.notices.len(), 1);
    for _ in 0..600 {
        room.choose(&beta, "a");
        room.pass(1);
    }
    room.choose(&alpha, "b");
    room.pass(60);
    assert!((11..=13).contains(&room.notices.len()), "{}", room.notices.len());
    let summary = room.notices.last().unwrap().standing.summary().unwrap();
    assert_eq!((summary.members, summary.last_activity_at.to_string()), (2, at(700)));

    room.ok(&alpha, Op::DeleteRoom, json!({ "target": SLUG }));
    room.restart();
    room.pass(1);
    assert!(matches!(room.notices.last().unwrap().standing, Standing::Deleted));
    assert!(room.rows().is_empty());
}

#[test]
fn a_room_that_the_index_never_heard_of_tells_it_at_its_next_use() {
    let (mut room, [alpha]) = idle(json!({}));
    room.pass(DAY);
    room.disk().memory.rows.retain(|key, _| table_of(*key) != Table::Indexed as u64);
    let mut room = room.reloaded();
    room.view(&alpha);
    room.pass(1);
    assert_eq!(room.notices.len(), 1);
}

#[test]
fn a_retention_erases_only_a_room_that_is_idle_anonymous_and_not_held() {
    let outlives = |mut room: TestRoom, days: u32| {
        room.host = host_with(&[("RETENTION_DAYS", "30")]);
        room.pass(days * DAY);
        room.administer(AdminCall::Expire).unwrap()["status"] != "deleted"
    };
    assert!(outlives(idle::<1>(json!({})).0, 29));
    assert!(!outlives(idle::<1>(json!({})).0, 30));

    let (mut open, [alpha]) = idle(json!({ "rules": {} }));
    open.ask(&alpha, json!({ "rules": { "closes_at": at(60 * DAY) } }));
    let (mut suspended, mut owned) = (idle::<1>(json!({})).0, TestRoom::vacant());
    suspend(&mut suspended);
    owned.ok(&Caller::under(grant("urn:agent:1")), Op::CreateRoom, json!({}));
    assert!([open, suspended, owned].into_iter().all(|room| outlives(room, 40)));

    let mut kept = idle::<1>(json!({})).0;
    kept.pass(400 * DAY);
    assert_eq!(kept.administer(AdminCall::Expire).unwrap()["status"], "active");
}

#[test]
fn a_receipt_that_was_altered_in_storage_is_found() {
    let (mut room, [alpha]) = voting(json!({}));
    room.expire(&alpha);
    room.ok(&alpha, Op::Close, json!({}));
    let check = |room: &mut TestRoom| room.drive(|server, inputs| server.check_receipts(0, inputs));
    assert_eq!(check(&mut room).unwrap(), None);
    let last = room.rows().into_keys().rfind(|key| table_of(*key) == Table::Receipt as u64);
    room.disk().memory.rows.get_mut(&last.unwrap()).unwrap()[200] ^= 1;
    assert_says(check(&mut room).unwrap_err().cause.as_ref().unwrap(), &["receipt 2"]);
}
