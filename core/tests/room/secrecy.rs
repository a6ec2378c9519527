//! Hidden choices.

use quorate_core::room::Attempt;

use crate::prelude::*;

/// Everything that the organiser and the public can learn of a room in which Beta made this choice.
fn all_that_is_shown(visibility: &str, choice: &str, then: fn(&mut TestRoom, &Caller)) -> String {
    let config = json!({ "choice_visibility": visibility, "visibility": "public", "creator_votes": false, "early_close": true, "settle_window": 45 });
    let (mut room, [alpha, beta]) = voting(config);
    room.ok(&alpha, Op::RegisterWebhook, json!({ "url": "https://receiver.example/" }));
    let reply = room.ok(&beta, Op::Choose, json!({ "choice": choice, "rationale": choice }));
    let mut shown = vec![reply["settling"].clone()];
    then(&mut room, &alpha);
    room.run_for(1, &mut |_, delivery| {
        shown.push(json!(delivery.body));
        Attempt::Delivered
    });
    shown.extend([room.full(&alpha), room.ok(&alpha, Op::Read, json!({ "since": 0 }))]);
    for op in Op::ALL.iter().filter(|op| !op.mutates() && **op != Op::StreamEvents) {
        let reply = room.call(&alpha, *op, json!({ "target": "1" }));
        shown.push(reply.unwrap_or_else(|refusal| json!(refusal.to_string())));
    }
    shown.push(room.ok(&alpha, Op::StreamEvents, json!({})));
    json!(shown).to_string()
}

fn gives_the_choice_away(visibility: &str, then: fn(&mut TestRoom, &Caller)) -> bool {
    all_that_is_shown(visibility, "a", then) != all_that_is_shown(visibility, "b", then)
}

#[test]
fn while_hidden_nothing_that_is_shown_depends_on_the_choice() {
    assert!(gives_the_choice_away("live", |_, _| {}));
    assert!(!gives_the_choice_away("after_decided", |_, _| {}));
    assert!(!gives_the_choice_away("never", |_, _| {}));
}

#[test]
fn neither_cancelling_nor_changing_the_setting_reveals_a_choice() {
    for visibility in ["after_decided", "never"] {
        assert!(!gives_the_choice_away(visibility, |room, alpha| drop(room.cancel(alpha))));
        assert!(!gives_the_choice_away(visibility, |room, alpha| {
            room.set(alpha, json!({ "choice_visibility": "live" }));
        }));
        assert!(!gives_the_choice_away(visibility, |room, alpha| {
            room.ok(alpha, Op::SetRole, json!({ "target": "Beta", "role": "observer" }));
            room.set(alpha, json!({ "choice_visibility": "live" }));
        }));
    }
}

#[test]
fn clause_3_7_choices_are_shown_as_cast_after_the_outcome_or_never() {
    for (visibility, during, after) in
        [("live", true, true), ("after_decided", false, true), ("never", false, false)]
    {
        let (mut room, [alpha, beta]) = voting(json!({ "choice_visibility": visibility }));
        room.ok(&beta, Op::Choose, json!({ "choice": "b", "rationale": "my reasons" }));
        let shown = |room: &mut TestRoom| {
            [
                room.view(&alpha)["choices"][0]["choice"] == "b",
                room.full(&alpha)["votes"][0]["choice"] == "b",
                room.events(&alpha, "vote.cast")[0]["data"]["choice"] == "b",
                room.ok(&alpha, Op::Read, json!({ "since": 0 })).to_string().contains("my reasons"),
            ]
        };
        assert_eq!(shown(&mut room), [during; 4], "{visibility}");
        let receipt = room.expire(&alpha);
        assert_eq!(shown(&mut room), [after; 4], "{visibility}");
        assert_eq!(items(&receipt["votes"]).len(), usize::from(after));
        assert_eq!(receipt["outcome"]["tallies"]["b"], 1);
    }
}

#[test]
fn clause_3_7_the_default_visibility_is_the_advertised_one() {
    let (mut room, [alpha]) = idle(json!({}));
    let advertised =
        serde_json::to_value(quorate_core::api::discovery(host(), &site(), Default::default()))
            .unwrap();
    assert_eq!(advertised["room_config_defaults"]["choice_visibility"], "live");
    assert_eq!(room.view(&alpha)["rules"]["choices_visible"], "live");
}

#[test]
fn under_never_a_receipt_has_no_rounds_or_matrix() {
    for mechanism in ["ranked_choice", "ranked_pairwise"] {
        let (mut room, [alpha]) =
            voting(json!({ "mechanism": mechanism, "choice_visibility": "never" }));
        room.choose(&alpha, ["c", "a", "b"]);
        assert_eq!(
            room.expire(&alpha)["outcome"]["trace"],
            json!({ "leaders": [2], "tie_breaks": [] })
        );
    }
}

#[test]
fn no_credential_is_stored_in_readable_form() {
    let mut room = TestRoom::vacant();
    let key = "a key of sixteen or more";
    let reply = room.ok(&stranger().with_key(key), Op::CreateRoom, json!({ "password": PASSWORD }));
    let alpha = stranger().seated(&reply);
    let (invite, _) = room.invite(&alpha.with_key(key), json!({ "label": "Beta" }));
    room.ok(&alpha, Op::RegisterWebhook, json!({ "url": "https://receiver.example/" }));
    let stored: String = room.rows().values().map(|row| String::from_utf8_lossy(row)).collect();
    assert!(stored.contains("Beta"));
    for secret in [key, PASSWORD, text(&reply["creator_token"]), text(&invite["invite"])] {
        assert!(!stored.contains(secret), "{secret}");
    }
}

#[test]
fn a_secret_ballot_that_was_not_counted_is_never_disclosed() {
    let (mut room, [alpha, beta, gamma]) = voting(json!({ "choice_visibility": "after_decided" }));
    for member in [&alpha, &beta, &gamma] {
        room.ok(member, Op::Choose, json!({ "choice": "c", "rationale": "withdrawn" }));
    }
    room.choose(&alpha, "a");
    room.abstain(&beta);
    room.ok(&gamma, Op::Leave, json!({}));
    room.expire(&alpha);
    let cast = column(&json!(room.events(&alpha, "vote.cast")), "data");
    assert_eq!(column(&cast, "choice"), json!([null, null, null, "a"]));
    for (op, arguments) in [(Op::Read, json!({ "since": 0 })), (Op::Export, json!({}))] {
        assert!(!room.ok(&alpha, op, arguments).to_string().contains("withdrawn"));
    }
}

#[test]
fn a_hidden_agreement_wakes_its_last_voter_whatever_the_others_chose() {
    for (visibility, when_they_differ) in
        [("live", "timeout"), ("after_decided", "actionable"), ("never", "actionable")]
    {
        let (mut room, [v, x, y]) = idle(json!({ "choice_visibility": visibility }));
        room.ask(&v, json!({ "agreement": true }));
        room.choose(&v, "b");
        assert_eq!(room.owed(&y)["status"], "timeout");
        let statuses = ["a", "b"].map(|guess| {
            room.choose(&x, guess);
            room.owed(&y)["status"].take()
        });
        assert_eq!(statuses, [when_they_differ, "actionable"], "{visibility}");
    }
}
