//! What a room makes of a mandate whose signature has been verified.

use quorate_core::identity::{Action, Grant, RateCaps};

use crate::prelude::*;

const SUBJECT: &str = "urn:grp:agent:1";

fn agent() -> Caller {
    Caller::under(grant(SUBJECT))
}

#[test]
fn the_checks_run_in_order_and_the_error_names_the_one_that_failed() {
    let (mut room, [_]) = voting(json!({}));
    let mut agent = room.join_as(&agent(), json!({}));
    type Spoil = fn(&mut Grant);
    let last_first: [(Spoil, Code, &str); 6] = [
        (|it| it.revoked = true, Code::MandateRevocation, "revocation check"),
        (
            |it| it.rate_caps = Some(RateCaps { limit: 1, window_seconds: 60 }),
            Code::MandateRate,
            "rate check",
        ),
        (|it| it.weight_cap = 0.5, Code::MandateWeight, "weight check"),
        (|it| it.actions = vec![Action::Discuss], Code::MandateAction, "action check"),
        (|it| it.rooms = vec!["another".into()], Code::MandateRoom, "room check"),
        (|it| it.exp = 0, Code::MandateValidity, "validity check"),
    ];
    for (spoil, code, name) in last_first {
        agent = agent.with_grant(spoil);
        assert_says(
            &room.refuses(&agent, Op::Choose, json!({ "choice": "a" }), code).message,
            &[name],
        );
    }
}

#[test]
fn validity_includes_both_its_ends() {
    let (mut room, [_]) = idle(json!({ "visibility": "public" }));
    let second = START.unix_seconds() + 1;
    let agent = agent().with_grant(|it| (it.nbf, it.exp) = (second, second));
    for is_valid in [false, true, false] {
        assert_eq!(room.call(&agent, Op::Read, json!({})).is_ok(), is_valid);
        room.pass(1);
    }
}

#[test]
fn a_room_is_named_by_its_slug_urn_or_url_on_this_host() {
    let (mut room, [_]) = idle(json!({ "visibility": "public" }));
    let naming = |prefix: &str| agent().with_grant(|it| it.rooms = vec![format!("{prefix}{SLUG}")]);
    for prefix in
        ["", "urn:grp:room:", "https://rooms.example/r/", "https://rooms.example/api/rooms/"]
    {
        room.view(&naming(prefix));
    }
    for prefix in ["x", "https://other.example/r/", "https://rooms.example.other.example/r/"] {
        room.refuses(&naming(prefix), Op::Read, json!({}), Code::MandateRoom);
    }
}

#[test]
fn each_operation_needs_its_own_action_and_no_other() {
    let mut room = TestRoom::vacant();
    let narrow = agent().with_grant(|it| it.rooms = vec![SLUG.into()]);
    room.refuses(&narrow, Op::CreateRoom, json!({}), Code::MandateRoom);
    room.refuses(
        &agent().with_grant(|it| it.actions.clear()),
        Op::CreateRoom,
        json!({}),
        Code::MandateAction,
    );
    room.ok(&agent(), Op::CreateRoom, json!({}));

    use Op::*;
    let administration = [
        Cancel,
        Close,
        CreateInvite,
        InviteMany,
        RenewLink,
        ListMail,
        ListInvites,
        RevokeInvite,
        SetRole,
        UpdateSettings,
        Export,
        DeleteRoom,
    ];
    for (action, guarded) in [
        (Action::Choose, &[Choose, Abstain, SetProxy, SetKey, WithdrawKey][..]),
        (Action::Propose, &[Propose]),
        (Action::Discuss, &[Discuss]),
        (Action::Ask, &[Ask]),
        (Action::StartChoosing, &[StartChoosing]),
        (Action::MemberLeave, &[Leave, EndRecovery]),
        (Action::Close, &administration),
    ] {
        let lacking = agent().with_grant(|it| it.actions.retain(|other| *other != action));
        let is_refused = |op: &Op| {
            room.reloaded()
                .call(&lacking, *op, json!({}))
                .is_err_and(|it| it.code == Code::MandateAction)
        };
        let refused: Vec<_> =
            Op::ALL.iter().copied().filter(|op| *op != CreateRoom).filter(is_refused).collect();
        assert_eq!(refused, guarded);
    }
}

#[test]
fn quadratic_credits_count_against_the_weight_cap() {
    let (mut room, [_]) = voting(json!({ "mechanism": "quadratic_vote" }));
    let agent = room.join_as(&agent().with_grant(|it| it.weight_cap = 4.0), json!({}));
    room.refuses(&agent, Op::Choose, json!({ "choice": { "a": 4, "b": 1 } }), Code::MandateWeight);
    room.choose(&agent, json!({ "a": 3, "b": 1 }));
}

#[test]
fn a_rate_cap_counts_accepted_acts_across_a_restart_and_a_return() {
    let (mut room, [_]) = voting(json!({}));
    let capped =
        agent().with_grant(|it| it.rate_caps = Some(RateCaps { limit: 3, window_seconds: 60 }));
    room.join_as(&capped, json!({}));
    room.pass(10);
    room.refuses(&capped, Op::Choose, json!({ "choice": "z" }), Code::InvalidOption);
    room.view(&capped);
    room.choose(&capped, "a");
    room.ok(&capped, Op::Leave, json!({}));
    for _ in 0..2 {
        assert_eq!(
            room.refuses(&capped, Op::Join, json!({}), Code::MandateRate).retry_after,
            Some(50)
        );
        room.restart();
    }
    room.pass(50);
    room.join_as(&capped, json!({}));
    room.refuses(&capped, Op::Discuss, json!({ "body": "back" }), Code::MandateRate);
    room.view(&capped);
}

#[test]
fn a_seat_belongs_to_its_issuer_and_subject_and_the_receipt_names_both() {
    let (mut room, [alpha]) = voting(json!({}));
    let first = room.join_as(&agent(), json!({}));
    let namesake = agent().with_grant(|it| it.identity.issuer = "https://other.example".into());
    room.refuses(&namesake, Op::Choose, json!({ "choice": "b" }), Code::JoinRequired);
    let second = room.join_as(&namesake, json!({}));
    assert_eq!(room.join_as(&agent(), json!({})).id, first.id);
    room.choose(&first.with_grant(|it| it.jti = "renewed".into()), "a");
    room.choose(&second, "b");
    let votes = &room.expire(&alpha)["votes"];
    assert_eq!(column(votes, "agent_id"), json!([SUBJECT, second.agent_id()]));
    assert_eq!(column(votes, "principal"), json!([ISSUER, "https://other.example"]));
    assert_eq!(votes[0]["mandate_ref"], "renewed");
}

#[test]
fn a_mandate_admits_nobody_to_a_private_room_and_undoes_no_demotion() {
    let (mut room, alpha) = created(json!({ "password": PASSWORD }));
    room.refuses(&agent(), Op::Read, json!({}), Code::JoinRequired);
    room.refuses(&agent(), Op::Join, json!({}), Code::InviteRequired);
    let seated = room.join_as(&agent(), json!({ "password": PASSWORD }));
    room.set_role(&alpha, &seated, "observer");
    room.ok(&seated, Op::Leave, json!({}));
    room.refuses(&agent(), Op::Join, json!({}), Code::InviteRequired);
    assert_eq!(room.ok(&agent(), Op::Join, json!({ "password": PASSWORD }))["role"], "observer");
}

#[test]
fn a_token_only_room_takes_no_mandate() {
    let (mut room, [_]) = idle(json!({ "auth": "token_only" }));
    room.refuses(&agent(), Op::Join, json!({}), Code::MandateNotAccepted);
}

#[test]
fn the_creator_token_administers_a_mandate_room_but_cannot_choose_in_it() {
    let (mut room, [alpha]) = voting(json!({ "auth": "mandate_required", "early_close": true }));
    room.refuses(&stranger(), Op::Join, json!({}), Code::MandateRequired);
    room.refuses(&alpha, Op::Choose, json!({ "choice": "a" }), Code::MandateRequired);
    let agent = room.join_as(&agent(), json!({}));
    assert_eq!(room.choose(&agent, "a")["status"], "resolved", "the creator is not awaited");
    room.ok(&alpha, Op::Close, json!({}));
    room.ok(&alpha, Op::DeleteRoom, json!({ "target": SLUG }));
}

#[test]
fn a_revoked_or_expired_mandate_gets_no_stored_reply() {
    let (mut room, [_]) = idle(json!({}));
    let agent = room.join_as(&agent(), json!({})).with_key("k");
    room.say(&agent, "hello");
    let body = json!({ "body": "hello" });
    room.refuses(
        &agent.with_grant(|it| it.revoked = true),
        Op::Discuss,
        body.clone(),
        Code::MandateRevocation,
    );
    room.refuses(&agent.with_grant(|it| it.exp = 0), Op::Discuss, body, Code::MandateValidity);
}

#[test]
fn no_auth_mode_lets_a_creator_token_respond_for_a_mandated_seat() {
    for auth in ["either", "token_only", "mandate_required"] {
        let mut room = TestRoom::vacant();
        let created = room.ok(&agent(), Op::CreateRoom, question(json!({})));
        let token = Caller::holding(text(&created["creator_token"]));
        room.set(&token, json!({ "auth": auth }));
        room.refuses(&token, Op::Choose, json!({ "choice": "a" }), Code::MandateRequired);
        room.refuses(&token, Op::Abstain, json!({ "reason": "none" }), Code::MandateRequired);
    }
}

#[test]
fn a_refusal_tells_an_access_token_from_its_mandate() {
    let (mut room, [_]) = voting(json!({}));
    let token = room.join_as(&agent(), json!({})).with_grant(|it| {
        (it.exchanged, it.actions) = (true, vec![Action::Discuss]);
    });
    let refusal = room.refuses(&token, Op::Choose, json!({ "choice": "a" }), Code::MandateAction);
    assert_says(&refusal.message, &["the access token does not grant"]);
    assert_says(&refusal.hint.clone().unwrap(), &["/oauth/token"]);
}

#[test]
fn a_mandate_that_returns_is_told_that_its_seat_keeps_its_name() {
    let (mut room, [_]) = idle(json!({}));
    room.join_as(&agent(), json!({ "display_name": "First" }));
    room.ok(&agent(), Op::Leave, json!({}));
    let joined = room.ok(&agent(), Op::Join, json!({ "display_name": "Second" }));
    assert_eq!(joined["note"], r#"Your seat keeps its name, "First"."#);
}
