//! The mail outbox: links, reminders and results, and keeping mailed links from the organiser.

use quorate_core::mail::Failure;

use crate::prelude::*;

const ANA: &str = "ana@example.org";
const BO: &str = "bo@example.org";
const ORGANISERS_OWN: &str = "chair@example.org";

fn list(members: &[(&str, &str)]) -> Value {
    let members = members.iter().map(|(name, email)| json!({ "name": name, "email": email }));
    json!({ "members": members.collect::<Vec<_>>() })
}

/// A room in which Ana and Bo have been invited by mail, with their invites' codes as targets.
fn invited(config: Value) -> (TestRoom, Caller, [Value; 2]) {
    let (mut room, chair) = TestRoom::sponsored(json!({ "config": config }));
    let reply = room.ok(&chair, Op::InviteMany, list(&[("Ana", ANA), ("Bo", BO)]));
    (room, chair, [0, 1].map(|n| json!({ "target": reply["members"][n]["invite"] })))
}

struct Received {
    to: String,
    subject: String,
    /// The arguments that join with its link.
    join: Option<Value>,
}

/// What is sent within so many seconds.
fn sent_within(room: &mut TestRoom, seconds: u32) -> Vec<Received> {
    room.pass(seconds);
    let read = |(to, message): (String, String)| {
        let message = message.replace("=\r\n", "").replace("=3D", "=");
        let rest_of_line = |start| Some(message.split_once(start)?.1.lines().next()?.to_owned());
        let join = rest_of_line("#code=").map(|code| json!({ "invite": code }));
        Received { to, subject: rest_of_line("Subject: ").unwrap(), join }
    };
    std::mem::take(&mut room.post.sent).into_iter().map(read).collect()
}

fn links(room: &mut TestRoom) -> Vec<Value> {
    sent_within(room, 1).into_iter().map(|it| it.join.unwrap()).collect()
}

fn addresses(received: &[Received]) -> Vec<&str> {
    received.iter().map(|it| it.to.as_str()).collect()
}

fn messages_of(room: &mut TestRoom, chair: &Caller, recipient: usize) -> Value {
    room.ok(chair, Op::ListMail, json!({}))["recipients"][recipient]["messages"].take()
}

fn renewing(members: &[(&str, &str)]) -> Value {
    merged(list(members), json!({ "renew": true }))
}

#[test]
fn a_link_is_made_when_it_is_sent_and_no_reply_or_record_holds_it() {
    let (mut room, chair, [ana, _]) = invited(json!({}));
    let keyed = chair.with_key("a key");
    let by_name = json!({ "members": [{ "name": "Ana" }], "renew": true });
    let binding =
        json!({ "label": "Cy", "binding": { "kind": "email", "value": "cy@example.org" } });
    let mut replies = vec![
        room.ok(&keyed, Op::RenewLink, ana.clone()),
        room.ok(&chair, Op::InviteMany, by_name),
        room.ok(&chair, Op::InviteMany, renewing(&[("Ana", ANA)])),
        room.ok(&chair, Op::CreateInvite, binding),
    ];
    room.restart();
    let joins = links(&mut room);
    assert_eq!(joins.len(), 3, "a link that is waiting is not queued again");
    replies.push(room.ok(&keyed, Op::RenewLink, ana.clone()));
    room.join_as(&stranger(), joins[0].clone());
    replies.push(room.ok(&chair, Op::RenewLink, ana));
    for op in [Op::ListMail, Op::ListInvites, Op::Export] {
        replies.push(room.ok(&chair, op, json!({})));
    }
    let replies = json!(replies).to_string();
    assert!(!replies.contains("pl_") && !replies.contains("\"it_"), "{replies}");
    assert!(room.rows().values().all(|row| !String::from_utf8_lossy(row).contains("\"pl_")));
}

#[test]
fn a_handed_link_can_give_way_to_a_mailed_one() {
    let (mut room, chair) = TestRoom::sponsored(json!({}));
    let handed = room.ok(&chair, Op::InviteMany, json!({ "members": [{ "name": "Ana" }] }));
    let code = text(&handed["members"][0]["link"]).split_once("#code=").unwrap().1;
    let again = room.ok(&chair, Op::InviteMany, list(&[("Ana", ANA)]));
    assert_eq!(column(&again["members"], "mailed"), json!([false]));
    let renewed = room.ok(&chair, Op::InviteMany, renewing(&[("Ana", ANA)]));
    assert_eq!(column(&renewed["members"], "mailed"), json!([true]));
    room.refuses(&stranger(), Op::Join, json!({ "invite": code }), Code::InviteInvalid);
    let join = links(&mut room).remove(0);
    room.join_as(&stranger(), join);
}

#[test]
fn a_changed_address_is_told_first_and_the_join_is_signed_as_a_recovery() {
    let (mut room, chair, _) = invited(json!({ "rules": {} }));
    room.ask(&chair, json!({}));
    let first = links(&mut room).remove(0);
    for address in ["other@example.org", ORGANISERS_OWN] {
        room.ok(&chair, Op::InviteMany, renewing(&[("Ana", address)]));
    }
    room.refuses(&stranger(), Op::Join, first, Code::InviteInvalid);
    room.post.refusing.push((ANA, Failure::AddressRefused(450)));
    assert!(sent_within(&mut room, 60).is_empty());
    room.post.refusing.clear();
    let received = sent_within(&mut room, 120);
    assert_eq!(addresses(&received), [ANA, ORGANISERS_OWN]);
    assert!(received[0].subject.contains("moved") && received[0].join.is_none());

    let taken = room.join_as(&stranger(), received[1].join.clone().unwrap());
    room.choose(&taken, "a");
    let delta = room.ok(&chair, Op::Read, json!({ "since": 0 }));
    assert!(items(&delta["new"]).iter().any(|it| it["type"] == "seat_recovered"));
    room.pass(WINDOW);
    assert_eq!(room.result(&chair)["recovered_seats"], 1);
}

#[test]
fn a_member_who_has_joined_keeps_their_address() {
    let (mut room, chair, _) = invited(json!({}));
    let join = links(&mut room).remove(0);
    room.join_as(&stranger(), join);
    let reply = room.ok(&chair, Op::InviteMany, renewing(&[("Ana", ORGANISERS_OWN)]));
    assert_eq!(reply["members"][0]["status"], "already_joined");
    room.ok(&stranger(), Op::RequestLink, json!({ "email": ORGANISERS_OWN }));
    assert!(sent_within(&mut room, 60).is_empty());
}

#[test]
fn a_letter_whose_address_changes_while_it_is_being_sent_is_not_written() {
    let (mut room, chair, _) = invited(json!({}));
    let (id, _) = room.drive(|server, inputs| server.next_letter(inputs)).unwrap().unwrap();
    room.ok(&chair, Op::InviteMany, renewing(&[("Ana", "other@example.org")]));
    assert_eq!(room.drive(|server, inputs| server.write_letter(id, "", inputs)).unwrap(), None);
}

#[test]
fn a_reminder_goes_to_those_who_have_not_responded_and_the_result_to_all() {
    let (mut room, chair, _) = invited(json!({ "rules": {} }));
    let more = [("Cy", "cy@example.org"), ("Di", "di@example.org"), ("Ed", "ed@example.org")];
    room.ok(&chair, Op::InviteMany, list(&more));
    room.ask(&chair, json!({ "voting_window": 7 * DAY }));
    let joins = links(&mut room);
    let [ana, _bo, cy] = [0, 1, 2].map(|n| room.join_as(&stranger(), joins[n].clone()));
    room.choose(&ana, "a");
    room.ok(&cy, Op::Leave, json!({}));
    assert!(sent_within(&mut room, 6 * DAY - 10).is_empty());

    let reminders = sent_within(&mut room, 20);
    assert_eq!(addresses(&reminders), [BO, "di@example.org", "ed@example.org"]);
    assert_eq!(
        (reminders[0].subject.as_str(), &reminders[0].join),
        ("Reminder: Which one?", &None)
    );
    room.restart();
    // Either of an invitee's links works, and then neither.
    let (di, ed) = (reminders[1].join.clone().unwrap(), reminders[2].join.clone().unwrap());
    for (used, other) in [(joins[3].clone(), di), (ed, joins[4].clone())] {
        room.join_as(&stranger(), used);
        room.refuses(&stranger(), Op::Join, other, Code::InviteInvalid);
    }

    let results = sent_within(&mut room, 2 * DAY);
    assert_eq!(addresses(&results), [ANA, BO, "di@example.org", "ed@example.org"]);
    assert!(results.iter().all(|it| it.subject == "Result: Which one?" && it.join.is_none()));
}

#[test]
fn only_the_organiser_of_a_room_that_is_allowed_causes_mail() {
    let config = json!({ "invite_authority": { "kind": "any_participant" } });
    let (mut room, chair, [ana, _]) = invited(config);
    let join = links(&mut room).remove(0);
    let member = room.join_as(&stranger(), join);
    let binding =
        json!({ "label": "Cy", "binding": { "kind": "email", "value": "cy@example.org" } });
    room.refuses(&member, Op::CreateInvite, binding, Code::AuthorityDenied);
    room.refuses(&member, Op::ListMail, json!({}), Code::AuthorityDenied);
    assert!(!room.ok(&member, Op::ListInvites, json!({})).to_string().contains(ANA));
    room.ask(&member, json!({}));
    assert!(sent_within(&mut room, DAY).is_empty());

    room.ok(&chair, Op::RenewLink, ana.clone());
    room.host = mailing_host("the only key that is left");
    room.refuses(&chair, Op::RenewLink, ana, Code::AuthorityDenied);
    room.refuses(&chair, Op::InviteMany, list(&[("Cy", "cy@example.org")]), Code::AuthorityDenied);
    room.ask(&chair, json!({}));
    assert!(sent_within(&mut room, DAY).is_empty());
    assert_eq!(room.ok(&chair, Op::ListMail, json!({}))["may_send"], false);

    let (mut room, [chair]) = idle(json!({}));
    let refusal = room.refuses(&chair, Op::InviteMany, list(&[("Ana", ANA)]), Code::InputInvalid);
    assert_says(&refusal.message, &["no mail server"]);
}

#[test]
fn anyone_can_ask_for_a_link_three_times_a_day_and_learns_nothing() {
    let (mut room, _, _) = invited(json!({ "visibility": "private" }));
    let join = links(&mut room).remove(0);
    let lost = room.join_as(&stranger(), join);
    let mut ask = |email: &str, seconds| {
        let reply = room.ok(&stranger(), Op::RequestLink, json!({ "email": email }));
        assert_eq!(reply, json!({ "ok": true }));
        sent_within(&mut room, seconds).pop().and_then(|it| it.join)
    };
    assert_eq!(ask("nobody@example.org", 1), None);
    let sent = [1, 1, 1, DAY, 1].map(|seconds| ask("ANA@example.org", seconds));
    assert_eq!(sent.each_ref().map(Option::is_some), [true, true, true, false, true]);

    room.view(&lost);
    let [stale, .., newest] = sent;
    room.refuses(&stranger(), Op::Join, stale.unwrap(), Code::InviteInvalid);
    let found = room.join_as(&stranger(), newest.unwrap());
    assert_eq!(found.id, lost.id);
    room.ok(&found, Op::EndRecovery, json!({}));
    room.ok(&stranger(), Op::RequestLink, json!({ "email": ANA }));
    assert!(sent_within(&mut room, 60).is_empty());
}

#[test]
fn a_refusal_is_shown_and_a_passing_one_is_retried_for_three_days() {
    let (mut room, chair, _) = invited(json!({}));
    room.post.refusing =
        vec![(ANA, Failure::AddressRefused(550)), (BO, Failure::AddressRefused(451))];
    room.pass(3 * DAY - 10);
    let (refused, waiting) = (messages_of(&mut room, &chair, 0), messages_of(&mut room, &chair, 1));
    assert_eq!(
        (&refused[0]["status"], &waiting[0]["status"]),
        (&json!("failed"), &json!("queued"))
    );
    assert_says(text(&refused[0]["error"]), &["address", "550"]);
    assert_says(text(&waiting[0]["error"]), &["451"]);
    room.pass(WINDOW + 10);
    assert_eq!(messages_of(&mut room, &chair, 1)[0]["status"], "failed");
    assert_eq!(room.disk().memory.alarm, None);
}

#[test]
fn an_outage_costs_a_row_an_attempt_and_only_the_cap_is_waited_out_for_ever() {
    let (mut room, chair, _) = invited(json!({}));
    room.post.outage = Some(Failure::Silent);
    let (notices, written) = (room.notices.len(), room.disk().rows_written);
    room.pass(DAY);
    let delay = room.ok(&chair, Op::ListMail, json!({}))["delay"].take();
    assert_says(text(&delay["error"]), &["did not answer"]);
    assert!((24..35).contains(&number(&delay["attempts"])));
    let attempts = number(&delay["attempts"]) as usize;
    let expected = attempts + room.notices.len() - notices;
    assert_eq!(room.disk().rows_written - written, expected);
    room.pass(3 * DAY);
    assert_eq!(messages_of(&mut room, &chair, 1)[0]["status"], "failed");

    room.post = Post { refusing: vec![(ANA, Failure::CapReached)], ..Post::default() };
    room.ok(&chair, Op::InviteMany, renewing(&[("Ana", ANA), ("Bo", BO)]));
    assert!(sent_within(&mut room, 10 * DAY).is_empty());
    room.post = Post { outage: Some(Failure::Connection), ..Post::default() };
    room.pass(2 * WINDOW);
    room.post.outage = None;
    assert_eq!(addresses(&sent_within(&mut room, WINDOW)), [ANA, BO]);
    assert_eq!(room.ok(&chair, Op::ListMail, json!({}))["delay"], Value::Null);
}

#[test]
fn a_reminder_is_never_sent_late_and_a_backlog_is_bounded() {
    let (mut room, chair, _) = invited(json!({}));
    links(&mut room);
    room.post.outage = Some(Failure::Connection);
    room.ask(&chair, json!({}));
    room.pass(WINDOW);
    room.post.outage = None;
    assert!(
        sent_within(&mut room, WINDOW).iter().map(|it| &it.subject).eq(["Result: Which one?"; 2])
    );
    assert_eq!(
        column(&messages_of(&mut room, &chair, 0), "status"),
        json!(["sent", "failed", "sent"])
    );

    for _ in 0..40 {
        room.ask(&chair, json!({}));
        room.cancel(&chair);
    }
    assert_eq!(items(&messages_of(&mut room, &chair, 0)).len(), 16);
}

#[test]
fn one_address_takes_five_invites_and_a_bad_one_refuses_the_whole_list() {
    let (mut room, chair, _) = invited(json!({}));
    let flats = ["1", "2", "3", "4", "5"].map(|name| (name, "ANA@example.org"));
    let refusal = room.refuses(&chair, Op::InviteMany, list(&flats), Code::InputInvalid);
    assert_says(&refusal.message, &["5 invites"]);
    room.ok(&chair, Op::InviteMany, list(&flats[1..]));
    let bad = list(&[("Cy", "cy@example.org"), ("Di", "di at example.org")]);
    let refusal = room.refuses(&chair, Op::InviteMany, bad, Code::InputInvalid);
    assert_says(&refusal.message, &["members[1].email"]);
}
