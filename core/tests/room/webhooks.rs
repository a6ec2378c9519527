//! Webhooks: their order, signatures and retries.

use quorate_core::{digest::Digest, room::Attempt, time::Instant};

use crate::prelude::*;

fn subscription() -> Value {
    json!({ "url": "https://receiver.example/hook" })
}

/// The time and event of each attempt in the next seconds. The first `failures` fail.
fn attempts(room: &mut TestRoom, seconds: u32, failures: usize) -> Vec<(Instant, u64)> {
    let mut made = Vec::new();
    room.run_for(seconds, &mut |now, delivery| {
        made.push((now, delivery.seq));
        if made.len() <= failures {
            Attempt::Failed("status 500".into())
        } else {
            Attempt::Delivered
        }
    });
    made
}

fn events_sent(room: &mut TestRoom, failures: usize) -> Vec<u64> {
    attempts(room, 60, failures).into_iter().map(|(_, seq)| seq).collect()
}

fn listed(room: &mut TestRoom, owner: &Caller) -> Value {
    room.ok(owner, Op::ListWebhooks, json!({}))["webhooks"][0].take()
}

#[test]
fn a_delivery_is_the_event_and_the_slug_signed_with_the_time() {
    let (mut room, [alpha]) = idle(json!({}));
    let hook = room.ok(&alpha, Op::RegisterWebhook, subscription());
    room.say(&alpha, "hello");
    let mut sent = Vec::new();
    room.run_for(1, &mut |_, delivery| {
        sent.push((delivery.body.clone(), delivery.signature.clone()));
        Attempt::Delivered
    });
    let [(body, signature)] = &sent[..] else { panic!("{sent:?}") };
    let event = room.events(&alpha, "discussion.posted").remove(0);
    assert_eq!(
        serde_json::from_str::<Value>(body).unwrap(),
        merged(event, json!({ "slug": SLUG }))
    );
    let time = START.unix_seconds();
    let mac = Digest::keyed(text(&hook["signing_secret"]), format!("{time}.{body}"));
    assert_eq!(*signature, format!("t={time},v1={mac}"));
}

#[test]
fn wanted_events_go_in_order_and_wait_behind_a_failure() {
    let (mut room, [alpha]) = idle(json!({}));
    room.ok(
        &alpha,
        Op::RegisterWebhook,
        merged(subscription(), json!({ "event_types": ["discussion.posted"] })),
    );
    room.join("Beta");
    assert!(attempts(&mut room, 60, usize::MAX).is_empty());
    assert_eq!(room.disk().memory.alarm, None, "an unwanted event leaves no alarm");
    room.say(&alpha, "one");
    room.join("Gamma");
    room.say(&alpha, "two");
    room.restart();
    assert_eq!(events_sent(&mut room, 2), [3, 3, 3, 5]);
    assert_eq!(listed(&mut room, &alpha)["last_error"], Value::Null);
}

#[test]
fn retries_back_off_for_a_day_and_then_the_webhook_is_disabled() {
    let (mut room, [alpha]) = idle(json!({}));
    room.ok(&alpha, Op::RegisterWebhook, subscription());
    room.say(&alpha, "hello");
    let mut made = attempts(&mut room, 60, usize::MAX);
    assert!(listed(&mut room, &alpha)["next_attempt_at"].is_string());
    room.restart();
    made.extend(attempts(&mut room, 3 * DAY, usize::MAX));
    let pauses: Vec<_> = made.windows(2).map(|pair| pair[0].0.seconds_until(pair[1].0)).collect();
    assert_eq!(pauses, [1, 5, 30, 120, 600, 3_600, 10_800, 28_800, 43_200]);
    let hook = listed(&mut room, &alpha);
    assert_eq!(hook["disabled_at"], made[9].0.iso().to_string());
    assert_eq!(hook["last_error"], "status 500");
    room.say(&alpha, "anyone there?");
    assert!(attempts(&mut room, 60, usize::MAX).is_empty());
    assert_eq!(room.disk().memory.alarm, None);
}

#[test]
fn a_crash_around_a_delivery_loses_neither_it_nor_another_deadline() {
    for is_failure_stored in [false, true] {
        let (mut room, [alpha]) = idle(json!({}));
        room.ok(&alpha, Op::RegisterWebhook, subscription());
        room.say(&alpha, "hello");
        room.reach_alarm(START.plus_seconds(1));
        room.drive(|server, inputs| {
            let webhook = server.handle_alarm(inputs).unwrap().webhooks[0];
            let seq = server.next_delivery(webhook, inputs).unwrap().unwrap().seq;
            if is_failure_stored {
                server
                    .finish_delivery(webhook, seq, Attempt::Failed("timeout".into()), inputs)
                    .unwrap();
            }
        });
        room.restart();
        room.ask(&alpha, json!({ "voting_window": 5 }));
        let sent: Vec<_> = attempts(&mut room, 6, 0).into_iter().map(|(_, seq)| seq).collect();
        assert_eq!(sent, [2, 3, 4], "the message, the question and its seal");
    }
}

#[test]
fn deliveries_end_with_the_credential_or_on_request() {
    let (mut room, [alpha, beta]) = idle(json!({}));
    let agent = Caller::under(grant("urn:agent:1")).with_grant(|it| it.exp = START.unix_seconds());
    room.join_as(&agent, json!({}));
    let [hook, ..] =
        [&alpha, &beta, &agent].map(|owner| room.ok(owner, Op::RegisterWebhook, subscription()));
    room.pass(1);
    let target = json!({ "target": hook["webhook_id"] });
    room.refuses(&beta, Op::UnregisterWebhook, target.clone(), Code::NotFound);
    room.ok(&alpha, Op::UnregisterWebhook, target);
    room.ok(&beta, Op::Leave, json!({}));
    assert_eq!(events_sent(&mut room, 0), [0_u64; 0]);
}

#[test]
fn a_member_has_five_webhooks_to_public_addresses_for_known_events() {
    let (mut room, [alpha]) = idle(json!({}));
    for fault in [
        json!({ "url": "http://receiver.example" }),
        json!({ "url": "https://localhost" }),
        json!({ "event_types": ["vote"] }),
    ] {
        room.refuses(
            &alpha,
            Op::RegisterWebhook,
            merged(subscription(), fault),
            Code::InputInvalid,
        );
    }
    for _ in 0..5 {
        room.ok(&alpha, Op::RegisterWebhook, subscription());
    }
    room.refuses(&alpha, Op::RegisterWebhook, subscription(), Code::AtCapacity);
}
