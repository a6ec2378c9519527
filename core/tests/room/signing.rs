//! Seats that hold a key, and respond only with its signature.

use quorate_core::{
    identity::AgentKey,
    receipt::{
        ballot::{Statement, Subject, VoterKey, sign, sign_key_change},
        jose::SigningKey,
    },
    tally::Shape,
};

use crate::prelude::*;

fn key(seed: u8) -> SigningKey {
    SigningKey::from_seed([seed; 32], "voter").unwrap()
}

pub fn public(seed: u8) -> Value {
    json!(VoterKey::of(&key(seed)))
}

impl TestRoom {
    pub fn signature(
        &mut self,
        by: &Caller,
        decision: &str,
        seed: u8,
        statement: Statement,
        counter: u64,
    ) -> String {
        let view = self.ok(by, Op::Decision, json!({ "target": decision }));
        let decision = &view["decision"];
        let subject = Subject {
            room_url: text(&view["room_url"]),
            decision_id: text(&decision["id"]),
            sequence: number(&decision["seq"]) as u32,
            question: text(&decision["question"]),
            context: decision["context"].as_str(),
            salt: serde_json::from_value(view["salt"].clone()).unwrap(),
            shape: Shape::Single,
        };
        sign(&key(seed), &subject, statement, counter)
    }

    fn signed_choice(&mut self, by: &Caller, seed: u8, choice: &str, counter: u64) -> Value {
        let signature = self.signature(by, "current", seed, Statement::Choice(choice), counter);
        json!({ "choice": choice, "signature": signature })
    }
}

/// Beta, who came by this invite, holds key 1.
fn keyed(config: Value) -> (TestRoom, [Caller; 2], Value) {
    let (mut room, [alpha]) = idle(config);
    let (invite, _) = room.invite(&alpha, json!({ "label": "Beta" }));
    let beta = room.join_as(&stranger(), merged(invite.clone(), json!({ "key": public(1) })));
    room.ask(&alpha, json!({ "context": "The diff is attached." }));
    (room, [alpha, beta], invite)
}

#[test]
fn only_the_seats_key_responds_for_it() {
    let (mut room, [alpha, beta], _) = keyed(json!({}));
    let for_a = room.signed_choice(&beta, 1, "a", 1);
    for (op, arguments) in [
        (Op::Choose, json!({ "choice": "a" })),
        (Op::Abstain, json!({ "reason": "no view" })),
        (Op::Choose, room.signed_choice(&beta, 2, "a", 1)),
        (Op::Choose, merged(for_a.clone(), json!({ "choice": "b" }))),
        (Op::Abstain, json!({ "reason": "a", "signature": for_a["signature"] })),
    ] {
        assert_says(
            &room.refuses(&beta, op, arguments, Code::InputInvalid).message,
            &["signature"],
        );
    }
    room.refuses(&alpha, Op::Choose, for_a.clone(), Code::InputInvalid);
    room.ok(&beta, Op::Choose, for_a.clone());
    room.restart();
    assert_eq!(room.expire(&alpha)["votes"][0]["signature"], Value::Null, "GRP's field stays null");
    room.ask(&alpha, json!({ "context": "The diff is attached." }));
    room.refuses(&beta, Op::Choose, for_a, Code::InputInvalid);
}

#[test]
fn an_earlier_response_cannot_be_sent_again() {
    let (mut room, [alpha, beta], _) = keyed(json!({}));
    let [first, second] = [("a", 5), ("b", 6)].map(|(it, n)| room.signed_choice(&beta, 1, it, n));
    room.ok(&beta, Op::Choose, first.clone());
    room.ok(&beta, Op::Choose, second.clone());
    room.ok(&beta, Op::Choose, second);
    room.restart();
    assert_says(&room.refuses(&beta, Op::Choose, first, Code::InputInvalid).message, &["above 6"]);
    let signature = room.signature(&beta, "1", 1, Statement::Abstention("no view"), 7);
    room.ok(&beta, Op::Abstain, json!({ "reason": "no view", "signature": signature }));
    assert_eq!(items(&room.expire(&alpha)["abstentions"]).len(), 1);
}

#[test]
fn a_key_is_given_once_and_then_replaced_only_by_its_own_signature() {
    let (mut room, [alpha]) = voting(json!({}));
    let url = format!("{ORIGIN}/r/{SLUG}");
    let change = |old, new| {
        let signature = sign_key_change(&key(old), &url, Some(VoterKey::of(&key(new))));
        json!({ "key": public(new), "signature": signature })
    };
    assert_eq!(
        room.ok(&alpha, Op::SetKey, json!({ "key": public(1) }))["participant"]["key"],
        public(1)
    );
    let with_old_key = room.signed_choice(&alpha, 1, "a", 9);
    room.ok(&alpha, Op::Choose, with_old_key.clone());
    for unauthorised in [json!({ "key": public(2) }), change(2, 2)] {
        room.refuses(&alpha, Op::SetKey, unauthorised, Code::InputInvalid);
    }
    room.ok(&alpha, Op::SetKey, change(1, 2));
    room.refuses(&alpha, Op::Choose, with_old_key, Code::InputInvalid);
    let changes = room.events(&alpha, "participant.key_updated");
    assert_eq!(column(&column(&json!(changes), "data"), "replaced"), json!([false, true]));
    assert_eq!(room.expire(&alpha)["outcome"]["winning_option"], "a");
}

#[test]
fn a_recovery_replaces_the_key_in_public() {
    let (mut room, [alpha, _], invite) = keyed(json!({}));
    let beta = room.join_as(&stranger(), merged(invite, json!({ "key": public(2) })));
    let [lost, new] = [1, 2].map(|seed| room.signed_choice(&beta, seed, "a", 1));
    room.refuses(&beta, Op::Choose, lost, Code::InputInvalid);
    room.ok(&beta, Op::Choose, new);
    assert_eq!(column(&room.expire(&alpha)["recovered"], "agent_id"), json!([beta.agent_id()]));
}

#[test]
fn a_decision_can_take_only_signed_responses() {
    let (mut room, [alpha, beta], _) = keyed(json!({ "rules": { "signed": true } }));
    room.refuses(&alpha, Op::Choose, json!({ "choice": "a" }), Code::InputInvalid);
    room.refuses(&beta, Op::SetProxy, json!({ "to": "Alpha" }), Code::InputInvalid);
    room.ok(&alpha, Op::SetProxy, json!({ "to": "Beta" }));
    let signed = room.signed_choice(&beta, 1, "a", 1);
    room.refuses(
        &beta,
        Op::Choose,
        merged(signed.clone(), json!({ "for": "Alpha" })),
        Code::AuthorityDenied,
    );
    room.ok(&beta, Op::Choose, signed);
    room.pass(WINDOW);
    assert_eq!(room.result(&alpha)["signed"], true);
}

#[test]
fn a_mandate_that_names_a_key_responds_only_with_it() {
    let (mut room, [alpha]) = idle(json!({}));
    let naming = |seed| {
        let confirmation = Some(AgentKey { key: VoterKey::of(&key(seed)), voucher: None });
        Caller::under(grant("urn:agent:1")).with_grant(|it| it.confirmation = confirmation)
    };
    room.refuses(&naming(1), Op::Join, json!({ "key": public(2) }), Code::InputInvalid);
    let agent = room.join_as(&naming(1), json!({}));
    room.ask(&alpha, json!({}));
    room.refuses(&agent, Op::Choose, json!({ "choice": "a" }), Code::InputInvalid);
    let signed = room.signed_choice(&agent, 1, "a", 1);
    room.refuses(&naming(2), Op::Choose, signed.clone(), Code::InputInvalid);
    room.ok(&agent, Op::Choose, signed);
    room.ok(&agent, Op::Leave, json!({}));
    room.refuses(&naming(2), Op::Join, json!({}), Code::InputInvalid);
}

#[test]
fn no_signature_on_a_hidden_ballot_is_ever_shown() {
    let (mut room, [alpha, beta], _) = keyed(json!({ "choice_visibility": "never" }));
    let signed = room.signed_choice(&beta, 1, "a", 1);
    let secret = text(&signed["signature"]).rsplit('.').next().unwrap().to_owned();
    room.ok(&beta, Op::Choose, signed);
    let shown = [room.full(&alpha), room.expire(&alpha), room.ok(&alpha, Op::Export, json!({}))];
    assert!(!json!(shown).to_string().contains(&secret));
}

#[test]
fn only_its_own_signature_withdraws_a_key_after_which_the_seat_can_name_a_proxy() {
    let (mut room, [alpha, beta], _) = keyed(json!({ "rules": {} }));
    let ballot = room.signed_choice(&beta, 1, "a", 1);
    room.ok(&beta, Op::Choose, ballot);
    let (url, proxy) = (format!("{ORIGIN}/r/{SLUG}"), json!({ "to": "Alpha" }));
    room.refuses(&beta, Op::SetProxy, proxy.clone(), Code::InputInvalid);
    for forged in [
        sign_key_change(&key(2), &url, None),
        sign_key_change(&key(1), "https://other.example/r/x", None),
        sign_key_change(&key(1), &url, Some(VoterKey::of(&key(2)))),
    ] {
        room.refuses(&beta, Op::WithdrawKey, json!({ "signature": forged }), Code::InputInvalid);
    }
    room.ok(&beta, Op::WithdrawKey, json!({ "signature": sign_key_change(&key(1), &url, None) }));
    room.ok(&beta, Op::SetProxy, proxy);
    room.refuses(
        &alpha,
        Op::Choose,
        json!({ "choice": "b", "for": "Beta" }),
        Code::AuthorityDenied,
    );
    room.pass(WINDOW);
    assert_eq!(column(&room.receipt(&alpha)["signatures"], "agent_id"), json!([beta.agent_id()]));
}
