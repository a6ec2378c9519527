//! The reads from which a screen is drawn, and the changes that a socket is sent.

use quorate_core::room::Credential;

use crate::prelude::*;

/// The messages that a socket would get for what `act` does.
fn sent_for(room: &mut TestRoom, act: impl FnOnce(&mut TestRoom)) -> Vec<Value> {
    room.drive(|server, _| server.take_wakeups());
    act(room);
    let mut next = room.drive(|server, _| server.take_wakeups()).first_event;
    let messages = std::iter::from_fn(|| {
        let first = next?;
        let message = room.drive(|server, inputs| server.changes(first, |_| {}, inputs)).unwrap();
        next = message.next_event;
        Some(serde_json::from_str(&message.json).unwrap())
    });
    messages.collect()
}

#[test]
fn a_message_holds_what_changed_whatever_the_size_of_the_room() {
    let sizes = [2, 2_000].map(|voters| {
        let (mut room, [alpha]) = voting(json!({}));
        (0..voters).for_each(|_| drop(room.join("Voter")));
        let [message] = &sent_for(&mut room, |room| drop(room.choose(&alpha, "b")))[..] else {
            panic!("one message")
        };
        assert_eq!(column(&message["people"], "responded"), json!([[1]]));
        assert_eq!(column(&message["responses"], "options"), json!([[2]]));
        assert_eq!(message["counts"]["turnout"][0]["voters"], voters + 1);
        message.to_string().len()
    });
    assert!(sizes[1] < sizes[0] + 20, "{sizes:?}");
}

#[test]
fn a_burst_is_sent_in_parts_with_no_gap() {
    let (mut room, [alpha]) = idle(json!({}));
    let members: Vec<_> = (0..450).map(|n| json!({ "name": format!("Flat {n}") })).collect();
    let invite =
        |room: &mut TestRoom| drop(room.ok(&alpha, Op::InviteMany, json!({ "members": members })));
    let messages = sent_for(&mut room, invite);
    assert_eq!(
        messages.iter().map(|it| items(&it["people"]).len()).collect::<Vec<_>>(),
        [200, 200, 50]
    );
    assert!(messages.windows(2).all(|pair| pair[0]["through"] == pair[1]["after"]));
}

#[test]
fn no_message_depends_on_a_hidden_choice() {
    let sent = |visibility, choice: &str| {
        let config =
            json!({ "choice_visibility": visibility, "early_close": true, "settle_window": 45 });
        let (mut room, [alpha]) = voting(config);
        let ballot = json!({ "choice": choice, "rationale": choice });
        sent_for(&mut room, |room| drop(room.ok(&alpha, Op::Choose, ballot)))
    };
    assert_ne!(sent("live", "a"), sent("live", "b"));
    assert_eq!(sent("after_decided", "a"), sent("after_decided", "b"));
}

#[test]
fn a_socket_is_screened_by_its_credential_before_each_message() {
    let (mut room, [alpha, beta]) = idle(json!({}));
    room.ok(&beta, Op::Leave, json!({}));
    let held = [&alpha, &beta].map(|it| it.call(Op::Watch, json!({})).unwrap().credential);
    let mut may_read = Vec::new();
    let screen = |test: &dyn Fn(&Credential) -> bool| may_read.extend(held.iter().map(test));
    room.drive(|server, inputs| server.changes(1, screen, inputs)).unwrap();
    assert_eq!(may_read, [true, false]);
}

#[test]
fn each_open_decision_has_its_own_turnout_quorum_and_settling() {
    let config =
        json!({ "max_open_decisions": 3, "quorum": 2, "early_close": true, "settle_window": 45 });
    let (mut room, [alpha, beta, _]) = voting(config);
    room.ask(&alpha, json!({}));
    room.ask(&alpha, json!({ "agreement": true }));
    for voter in [&alpha, &beta] {
        room.ok(voter, Op::Choose, json!({ "choice": "a", "decision": 2 }));
    }
    let turnout = room.ok(&alpha, Op::Overview, json!({}))["counts"]["turnout"].take();
    assert_eq!(column(&turnout, "responded"), json!([0, 2, 0]));
    assert_eq!(column(&turnout, "quorum"), json!([2, 2, 3]));
    assert_eq!(column(&turnout, "settles_at"), json!([null, at(45), null]));
}

#[test]
fn messages_and_responses_come_a_page_at_a_time() {
    let (mut room, [alpha]) = voting(json!({}));
    for n in 0..60 {
        let voter = room.join("Voter");
        room.ok(&voter, Op::Choose, json!({ "choice": "a", "rationale": n.to_string() }));
        room.say(&voter, &n.to_string());
    }
    room.pass(WINDOW);
    let mut all = |op, list, field, (next, cursor): (&str, &str)| {
        let (mut found, mut arguments) = (Vec::new(), json!({ "target": "1" }));
        loop {
            let page = room.ok(&alpha, op, arguments.clone());
            found.extend(
                items(&page[list]).iter().map(|it| text(&it[field]).parse::<u32>().unwrap()),
            );
            if page[next].is_null() {
                return found;
            }
            arguments[cursor] = page[next].clone();
        }
    };
    let said = all(Op::ListMessages, "messages", "said", ("next_before", "before"));
    assert!(said.into_iter().eq((0..60).rev()));
    let reasons = all(Op::ListResponses, "responses", "rationale", ("next_from", "from"));
    assert!(reasons.into_iter().eq(0..60));
}

#[test]
fn a_proxy_sees_the_hidden_ballot_that_it_cast_and_not_the_members_own() {
    let (mut room, [alpha, beta, gamma]) =
        voting(json!({ "rules": {}, "choice_visibility": "never" }));
    let seen = |room: &mut TestRoom, by| {
        column(&room.ok(by, Op::ReadSeat, json!({}))["responses"], "options")
    };
    room.ok(&beta, Op::SetProxy, json!({ "to": "Gamma" }));
    room.ok(&gamma, Op::Choose, json!({ "choice": "a", "for": "Beta" }));
    assert_eq!(
        [&alpha, &beta, &gamma].map(|it| seen(&mut room, it)),
        [json!([]), json!([[1]]), json!([[1]])]
    );
    room.choose(&beta, "c");
    assert_eq!([&beta, &gamma].map(|it| seen(&mut room, it)), [json!([[3]]), json!([null])]);
}

#[test]
fn a_pass_outlasts_other_peoples_wrong_guesses() {
    let (mut room, alpha) = created(json!({ "password": PASSWORD }));
    assert_eq!(room.ok(&alpha, Op::Overview, json!({}))["pass"], Value::Null);
    let pass = room.ok(&stranger().with_password(PASSWORD), Op::Overview, json!({}))["pass"].take();
    for _ in 0..host().limits.password_guesses_per_hour {
        room.refuses_password(&format!("{}0", text(&pass)));
    }
    room.refuses(&stranger().with_password(PASSWORD), Op::Overview, json!({}), Code::RateLimited);
    room.ok(&stranger().with_password(text(&pass)), Op::Overview, json!({}));
}

#[test]
fn one_vote_each_leaves_weights_aside_for_one_decision() {
    let (mut room, [alpha, beta]) = idle(json!({ "rules": {}, "max_open_decisions": 2 }));
    room.weigh(&alpha, &beta, 5);
    room.invite(&alpha, json!({ "label": "Absent", "weight": 7 }));
    room.ask(
        &alpha,
        json!({ "rules": { "one_vote_each": true, "choice_visibility": "anonymous" } }),
    );
    room.ask(&alpha, json!({}));
    let open = column(&room.ok(&beta, Op::Overview, json!({}))["open"], "decision");
    assert_eq!(column(&column(&open, "roll"), "weight"), json!([3, 13]));
    assert_says(text(&open[0]["rules"]), &["Each voter has one vote."]);
}
