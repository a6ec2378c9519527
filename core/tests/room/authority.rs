//! The four authorities, visibility, and the room's end.

use crate::prelude::*;

#[test]
fn clause_0_asking_needs_authority_and_not_a_vote() {
    let config =
        json!({ "decision_opening_authority": { "kind": "operator" }, "creator_votes": false });
    let (mut room, [alpha, beta]) = idle(config);
    room.refuses(&beta, Op::Ask, question(json!({})), Code::AuthorityDenied);
    room.ask(&alpha, json!({}));
    room.refuses(&alpha, Op::Choose, json!({ "choice": "a" }), Code::NotEligible);
    let opened = &room.events(&beta, "decision.opened")[0]["data"];
    assert_eq!(opened["opened_by"], json!({ "participant_id": alpha.id, "display_name": "Alpha" }));
    assert_eq!(opened["authority"], "operator");
}

#[test]
fn each_kind_of_authority_admits_exactly_its_holders() {
    let acts = [
        ("invite_authority", Op::CreateInvite, json!({ "label": "Guest" })),
        ("option_proposal_authority", Op::Propose, json!({ "option": "d" })),
        ("decision_opening_authority", Op::Ask, question(json!({}))),
        ("decision_opening_authority", Op::StartChoosing, json!({})),
        ("conclusion_authority", Op::Cancel, json!({ "reason": "moot" })),
    ];
    for (setting, op, arguments) in acts {
        let (mut room, members) = voting::<4>(json!({ "max_open_decisions": 2 }));
        let [alpha, beta, _, observer] = &members;
        room.set_role(alpha, observer, "observer");
        let designated = json!({ "kind": "designated", "participant_ids": [beta.id, observer.id] });
        for (authority, holders) in [
            (json!({ "kind": "none" }), [false, false, false, false]),
            (json!({ "kind": "operator" }), [true, false, false, false]),
            (designated, [false, true, false, false]),
            (json!({ "kind": "any_participant" }), [true, true, true, false]),
        ] {
            room.set(alpha, json!({ setting: authority }));
            for (member, holds) in members.iter().zip(holders) {
                let refusal = room.reloaded().call(member, op, arguments.clone()).err();
                let expected = (!holds).then_some(Code::AuthorityDenied);
                assert_eq!(refusal.map(|it| it.code), expected, "{op:?} under {authority}");
            }
        }
    }
}

#[test]
fn only_a_public_room_can_be_read_without_joining() {
    for visibility in ["public", "unlisted", "private"] {
        let (mut room, [_]) = voting(json!({ "visibility": visibility }));
        for op in [Op::Read, Op::Outcome, Op::Decisions, Op::Events, Op::StreamEvents] {
            if visibility == "public" {
                assert_says(&room.ok(&stranger(), op, json!({})).to_string(), &["Which one?"]);
            } else {
                let refusal = room.refuses(&stranger(), op, json!({}), Code::JoinRequired);
                assert_eq!(refusal.details.as_ref().unwrap()["visibility"], visibility);
            }
        }
        room.refuses(&stranger(), Op::Choose, json!({ "choice": "a" }), Code::AuthRequired);
        room.refuses(&Caller::holding("t_another"), Op::Read, json!({}), Code::InvalidToken);
    }
}

#[test]
fn a_restricted_rooms_embed_says_only_how_to_get_in() {
    for (access, password_words) in
        [(json!({}), "no password"), (json!({ "password": PASSWORD }), "password works")]
    {
        let (mut room, _) = created(question(access));
        let embed = room.ok(&stranger(), Op::Embed, json!({}));
        let fields: Vec<_> = embed.as_object().unwrap().keys().map(String::as_str).collect();
        let expected = "event_stream_url events_url instructions join_required join_url schema slug state_url status visibility";
        assert_eq!(fields.join(" "), expected);
        let steps =
            ["join: POST https://", "read: GET", "choose: POST", "wait: GET", password_words];
        assert_says(&embed["instructions"].to_string(), &steps);
        assert!(!embed.to_string().contains("Which one?"));
    }
}

#[test]
fn a_closed_room_is_read_only_for_good() {
    let (mut room, [alpha, beta]) = voting(json!({}));
    let (invite, _) = room.invite(&alpha, json!({ "label": "Guest" }));
    room.refuses(&alpha, Op::Close, json!({}), Code::DecisionNotOpen);
    room.pass(WINDOW);
    room.refuses(&beta, Op::Close, json!({}), Code::AuthorityDenied);
    room.ok(&alpha, Op::Close, json!({ "statement": "Done." }));

    let still_allowed = [Op::CreateRoom, Op::DeleteRoom, Op::UnregisterWebhook, Op::CollectParcel];
    for op in Op::ALL.iter().filter(|op| op.mutates() && !still_allowed.contains(op)) {
        room.refuses(&alpha, *op, json!({}), Code::Concluded);
    }
    room.refuses(&stranger(), Op::Join, invite, Code::Concluded);
    assert_says(&text(&room.view(&beta)["brief"]).to_lowercase(), &["room closed", "read-only"]);
    let conclusion = room.receipt(&beta);
    assert_eq!(conclusion["decision_kind"], "conclusion");
    assert_eq!(conclusion["closing_statement"], "Done.");
}

#[test]
fn deleting_needs_the_organisers_confirmation_and_leaves_nothing() {
    let (mut room, [alpha, beta]) = voting(json!({}));
    let canceled = room.cancel(&alpha);
    room.refuses(&beta, Op::DeleteRoom, json!({ "target": SLUG }), Code::AuthorityDenied);
    room.refuses(&alpha, Op::DeleteRoom, json!({ "target": "yes" }), Code::InputInvalid);
    room.ok(&alpha, Op::DeleteRoom, json!({ "target": SLUG }));
    assert_eq!(room.published[0].prefixed(), canceled["decision"]["receipt_hash"]);
    room.refuses(&alpha, Op::Read, json!({}), Code::RoomNotFound);
    room.refuses(&stranger(), Op::Join, json!({}), Code::RoomNotFound);
    room.pass(1);
    assert_eq!(room.disk().memory, Default::default());
}
