//! Rooms with their own rules, and seats that sign: their random acts, and the checks on their rolls.

use quorate_core::{
    api::Op,
    receipt::{
        ballot::{Statement, Subject, VoterKey, sign},
        jose::SigningKey,
    },
    tally::{Ballot, Naming, Slate, System},
};
use serde_json::{Value, json};

use crate::{
    acts::Act,
    model::Decision,
    support::{Dice, items, merged, number, text},
    world::World,
};

fn key() -> SigningKey {
    SigningKey::from_seed([7; 32], "voter").unwrap()
}

pub fn key_withdrawal() -> String {
    let room_url = format!("{}/r/{}", crate::support::ORIGIN, crate::support::SLUG);
    quorate_core::receipt::ballot::sign_key_change(&key(), &room_url, None)
}

pub fn public_key() -> Value {
    json!(VoterKey::of(&key()))
}

/// Some of these contradict each other, or cannot be met.
pub fn random_rules(dice: &mut Dice) -> Value {
    let counts = json!([
        {},
        { "motion": { "at_least": 2 } },
        { "motion": { "at_least": "3/4", "of": "ballots" } },
        { "motion": { "more_than": "1/2", "of": "roll" } },
        { "mechanism": "stv" },
        { "mechanism": "stv", "seats": 2 },
        { "mechanism": "plurality", "seats": 2 },
        { "mechanism": "approval", "seats": 2, "max_choices": 1 },
        { "mechanism": "score_vote", "seats": 2 },
        { "mechanism": "ranked_choice" },
        { "mechanism": "ranked_pairwise" },
        { "mechanism": "quadratic_vote" },
    ]);
    let terms = json!({
        "quorum": dice.pick(&[Value::Null, Value::Null, json!(2), json!("1/2")]),
        "choice_visibility": dice.pick(&[None, Some("after_decided"), Some("never"), Some("anonymous"), Some("anonymous")]),
        "signed": dice.percent(5),
    });
    merged(dice.pick(items(&counts)), terms)
}

impl World {
    /// Adds to an act what only a room with rules accepts.
    pub fn add_rules(&mut self, Act { caller, op, arguments }: &mut Act) {
        let (dice, model) = (&mut self.dice, &self.model);
        let has_rules = model.config["rules"].is_object();
        if !dice.percent(if has_rules { 80 } else { 1 }) {
            return;
        }
        match op {
            Op::Ask => {
                let mut rules = random_rules(dice);
                if rules["motion"].is_object() {
                    arguments["options"] = json!(["for", "against"]);
                }
                if arguments["voting_window"].is_null() && dice.percent(20) {
                    rules["closes_at"] = json!(self.room.now.plus_seconds(200).iso());
                }
                (arguments["rules"], arguments["agreement"]) = (rules, Value::Null);
            }
            Op::SetRole | Op::CreateInvite if dice.percent(35) => {
                arguments["weight"] = json!(dice.pick(&[1, 2, 5, 1_000_000_000]));
            }
            Op::Choose | Op::Abstain => {
                let represented = model.proxies.iter().find(|(_, proxy)| **proxy == caller.id);
                if let Some((member, _)) = represented.filter(|_| dice.percent(50)) {
                    arguments["for"] = json!(member);
                }
            }
            _ => {}
        }
    }

    /// Signs a response from a seat that has the key, as its client would.
    pub fn add_signature(&mut self, Act { caller, op, arguments }: &mut Act) {
        let is_own = matches!(op, Op::Choose | Op::Abstain) && arguments["for"].is_null();
        if !is_own || !self.model.keyed.contains(&caller.id) {
            return;
        }
        let target = json!({ "target": arguments["decision"].to_string() });
        let Ok(view) = self.room.reloaded().call(caller, Op::Decision, target) else { return };
        let decision = &view["decision"];
        let system: System = serde_json::from_value(view["mechanism"].clone()).unwrap();
        let slate: Slate = serde_json::from_value(decision["options"].clone()).unwrap();
        let choice = arguments["choice"].to_string();
        let ballot = Ballot::from_json(&choice, system.ballots_as(), &slate, Naming::TextOrNumber);
        let choice = ballot.map(|it| it.on(&slate).to_signed().unwrap()).unwrap_or_default();
        let statement =
            arguments["reason"].as_str().map_or(Statement::Choice(&choice), Statement::Abstention);
        let subject = Subject {
            room_url: text(&view["room_url"]),
            decision_id: text(&decision["id"]),
            sequence: number(&decision["seq"]) as u32,
            question: text(&decision["question"]),
            context: None,
            salt: serde_json::from_value(view["salt"].clone()).unwrap(),
            shape: system.shape(),
        };
        let counter = self.model.events.len() as u64;
        arguments["signature"] = sign(&key(), &subject, statement, counter).into();
    }

    /// The signed roll is the one announced, and says who responded and who did so for them.
    pub fn check_roll(&mut self, decision: &Decision, grp: &Value) {
        let (roll, responses) = (items(&grp["roll"]), decision.responses.values());
        if let announced @ Value::Object(_) = &decision.summary["roll"] {
            let weight: u64 = roll.iter().map(|entry| number(&entry["weight"])).sum();
            assert_eq!(
                *announced,
                json!({ "voters": roll.len(), "weight": weight }),
                "roll: it changed"
            );
        }
        let count =
            |is_so: &dyn Fn(&Value) -> bool| roll.iter().filter(|entry| is_so(entry)).count();
        assert_eq!(count(&|it| it["responded"] == true), responses.len(), "roll: who responded");
        let by_proxy = responses.filter(|it| it["by_proxy"] == true).count();
        assert_eq!(count(&|it| it["cast_by"].is_string()), by_proxy, "roll: proxies");

        let (rules, outcome) = (&grp["mechanism"]["parameters"]["rules"], &grp["outcome"]);
        for (situation, is_reached) in [
            ("sealed a proxy's response", by_proxy > 0),
            (
                "sealed unequal weights",
                count(&|it| it["weight"] != 1 && it["responded"] == true) > 0,
            ),
            (
                "sealed with an invitee on the roll",
                count(&|it| text(&it["agent_id"]).starts_with("invite:")) > 0,
            ),
            ("sealed anonymous ballots", grp["ballots"][1].is_object()),
            ("carried a motion", outcome["carried"] == true),
            ("lost a motion", outcome["carried"] == false),
            (
                "filled two seats by STV",
                rules["mechanism"] == "stv" && outcome["winners"][1].is_string(),
            ),
            ("lapsed", grp["authority"] == "rules"),
        ] {
            is_reached.then(|| self.census.count(situation));
        }
    }
}
