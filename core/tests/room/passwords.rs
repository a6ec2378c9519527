//! Room passwords, and guessing them.

use quorate_core::api::Reply;

use crate::prelude::*;

fn guess(room: &mut TestRoom, address: &str, password: &str) -> Option<Code> {
    let guesser = Caller { address: address.into(), ..stranger() }.with_password(password);
    room.call(&guesser, Op::Read, json!({})).err().map(|refusal| refusal.code)
}

#[test]
fn a_password_makes_a_room_private_and_lets_its_holder_read_or_join() {
    let (mut room, alpha) = created(json!({ "password": PASSWORD }));
    let holder = stranger().with_password(PASSWORD);
    assert_eq!(room.full(&holder)["config"]["visibility"], "private");
    room.refuses(&holder, Op::Discuss, json!({ "body": "hello" }), Code::AuthRequired);
    room.refuses(&stranger(), Op::Join, json!({}), Code::InviteRequired);
    let wrong = room.call(&stranger(), Op::Join, json!({ "password": "wrong" })).unwrap_err();
    assert_eq!(wrong.code, Code::InvalidPassword);
    room.join_as(&stranger(), json!({ "password": PASSWORD }));
    room.join_as(&holder, json!({}));
    let (invite, _) = room.invite(&alpha, json!({ "label": "Guest" }));
    room.join_as(&stranger().with_password("wrong"), invite);
    assert_eq!(room.full(&holder)["participant_count"], 4);
}

#[test]
fn a_password_must_be_long_and_its_room_private() {
    for request in [
        json!({ "password": "eleven char" }),
        json!({ "password": PASSWORD, "config": { "visibility": "public" } }),
    ] {
        TestRoom::vacant().refuses(&stranger(), Op::CreateRoom, request, Code::InputInvalid);
    }
}

#[test]
fn no_password_opens_a_private_room_that_has_none() {
    let (mut room, [_]) = idle(json!({ "visibility": "private" }));
    assert_eq!(guess(&mut room, "a", PASSWORD), Some(Code::InvalidPassword));
}

#[test]
fn a_token_spares_the_slow_hash() {
    let (mut room, alpha) = created(json!({ "password": PASSWORD }));
    let call = alpha.with_password(PASSWORD).call(Op::Read, json!({})).unwrap();
    assert!(matches!(
        room.drive(|server, inputs| server.handle(&call, &[], inputs)),
        Ok(Reply::Json(_))
    ));
}

#[test]
fn wrong_guesses_are_throttled_for_each_client_across_a_restart() {
    let (mut room, _) = created(json!({ "password": PASSWORD }));
    for _ in 0..host().limits.password_guesses_per_hour {
        assert_eq!(guess(&mut room, "a", "wrong"), Some(Code::InvalidPassword));
        room.restart();
    }
    assert_eq!(guess(&mut room, "a", PASSWORD), Some(Code::RateLimited), "right or wrong");
    assert_eq!(guess(&mut room, "b", PASSWORD), None);
    room.pass(3_600);
    assert_eq!(guess(&mut room, "a", PASSWORD), None);
}

#[test]
fn a_guesser_with_many_addresses_is_throttled_too() {
    let (mut room, _) = created(json!({ "password": PASSWORD }));
    let answers = (0..1_000).map(|address| guess(&mut room, &address.to_string(), "wrong"));
    assert_eq!(answers.filter(|code| *code == Some(Code::InvalidPassword)).count(), 220);
}
