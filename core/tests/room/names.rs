//! Names, passwords and options are compared as a reader sees them.

use crate::prelude::*;

#[test]
fn a_name_that_reads_like_another_gets_a_number_and_finds_its_seat() {
    let (mut room, [alpha]) = idle(json!({}));
    let sam = room.join("Sam");
    let twin = room.ok(&stranger(), Op::Join, json!({ "display_name": "Sam\u{200b}" }));
    assert_eq!(twin["display_name"], "Sam\u{200b} 2");
    assert_says(text(&twin["note"]), &["not available"]);
    let changed =
        room.ok(&alpha, Op::SetRole, json!({ "target": " SA\u{ad}M", "role": "observer" }));
    assert_eq!(changed["participant"]["id"], sam.id);

    room.invite(&alpha, json!({ "label": "Zoe\u{308}" }));
    let reply = room.ok(&stranger(), Op::Join, json!({ "display_name": "Zo\u{eb}" }));
    assert_eq!(reply["display_name"], "Zo\u{eb} 2");
}

#[test]
fn a_name_with_nothing_visible_is_refused() {
    let (mut room, [alpha]) = idle(json!({}));
    for (caller, op, field) in
        [(&stranger(), Op::Join, "display_name"), (&alpha, Op::CreateInvite, "label")]
    {
        let refusal = room.refuses(caller, op, json!({ field: "\u{3164}" }), Code::InputInvalid);
        assert_says(&refusal.message, &[field, "visible"]);
    }
}

#[test]
fn a_password_matches_in_any_unicode_form() {
    let forms = ["caf\u{e9} au lait noir", "cafe\u{301} au lait noir"];
    for (set, typed) in [(forms[0], forms[1]), (forms[1], forms[0])] {
        let (mut room, _) = created(json!({ "password": set }));
        room.join_as(&stranger(), json!({ "password": typed }));
        room.refuses_password("cafe au lait noir");
    }
}

#[test]
fn a_proposal_cannot_capture_the_number_of_a_later_option() {
    let (mut room, [alpha]) = idle(json!({}));
    room.ask(&alpha, json!({ "options": ["a", "b"] }));
    let refusal = room.refuses(&alpha, Op::Propose, json!({ "option": "4" }), Code::InputInvalid);
    assert_says(&refusal.message, &["option: ", "\"4\""]);
    room.propose(&alpha, "y");
    room.propose(&alpha, "x");
    assert_eq!(room.choose(&alpha, 4)["cast_choice"], "x");
}

#[test]
fn where_options_are_numbers_the_view_says_which_form_names_a_position() {
    let (mut room, [alpha]) = idle(json!({ "mechanism": "approval" }));
    room.ask(&alpha, json!({ "options": ["2", "3", "5"] }));
    assert!(room.call(&alpha, Op::Choose, json!({ "choice": [1, 2] })).is_err());
    assert_says(
        text(&room.view(&alpha)["rules"]["how_to_choose"]),
        &["array of every option", "\"#2\""],
    );
    assert_eq!(room.choose(&alpha, ["#1", "#2"])["cast_choice"], json!(["2", "3"]));

    let (mut room, [alpha]) = idle(json!({}));
    room.ask(&alpha, json!({ "options": ["0", "1", "2"] }));
    assert!(room.call(&alpha, Op::Choose, json!({ "choice": 3 })).is_err());
    assert_eq!(room.choose(&alpha, "2")["cast_choice"], "2");
}

#[test]
fn options_that_look_alike_are_one_option() {
    let (mut room, [alpha]) = idle(json!({}));
    let twins = question(json!({ "options": ["Caf\u{e9}", "Cafe\u{301}"] }));
    room.refuses(&alpha, Op::Ask, twins, Code::InputInvalid);
    room.ask(&alpha, json!({ "options": ["Caf\u{e9}", "Joe\u{2019}s"] }));
    assert_eq!(room.choose(&alpha, "Cafe\u{301}")["cast_choice"], "Caf\u{e9}");
    assert_eq!(room.propose(&alpha, "Cafe\u{301}")["accepted"], false);
    let refusal =
        room.refuses(&alpha, Op::Choose, json!({ "choice": "Joe's" }), Code::InvalidOption);
    assert!(refusal.message.contains("Did you mean") && !refusal.message.contains("propose"));
}

#[test]
fn totals_that_are_equal_but_for_rounding_are_drawn() {
    let quadratic = json!([{ "a": 1, "b": 2 }, { "a": 2, "b": 2 }, { "a": 2, "b": 1 }]);
    let scores = json!([{ "a": 0.1, "b": 0.3 }, { "a": 0.2 }]);
    for (mechanism, ballots) in [("quadratic_vote", quadratic), ("score_vote", scores)] {
        let (mut room, members) = voting::<3>(json!({ "mechanism": mechanism }));
        for (member, ballot) in members.iter().zip(items(&ballots)) {
            room.choose(member, ballot);
        }
        let outcome = room.expire(&members[0])["outcome"].take();
        assert_eq!(outcome["trace"]["tie_breaks"][0]["tied"], json!([0, 1]), "{mechanism}");
        assert_eq!(outcome["tallies"]["a"], outcome["tallies"]["b"]);
    }
}

#[test]
fn credits_sent_as_json_text_count_against_a_mandates_cap() {
    let (mut room, [_]) = voting(json!({ "mechanism": "quadratic_vote" }));
    let agent = Caller::under(grant("urn:agent:1")).with_grant(|it| it.weight_cap = 2.0);
    let agent = room.join_as(&agent, json!({}));
    room.refuses(&agent, Op::Choose, json!({ "choice": r#"{"a":9}"# }), Code::MandateWeight);
    assert_eq!(room.choose(&agent, r#"{"a":2}"#)["cast_choice"]["a"], 2.0);
}
