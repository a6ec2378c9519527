//! No viewer is shown a hidden choice.

use quorate_core::api::Op;
use serde_json::{Value, json};

use crate::{
    acts::ballot,
    model::Model,
    support::{Caller, items, number, payload_of, text},
    world::{World, survey},
};

const MARK: &str = "my reasons on decision ";

/// A rationale that says, wherever it turns up, which decision it belongs to.
pub fn rationale(seq: u64) -> String {
    format!("{MARK}{seq}")
}

impl Model {
    pub fn is_anonymous(&self, seq: u64) -> bool {
        self.decisions[&seq].summary["choice_visibility"] == "anonymous"
    }

    pub fn hides(&self, seq: u64) -> bool {
        let Some(decision) = self.decisions.get(&seq) else { return false };
        let is_decided = decision.completion.as_ref().is_some_and(|it| it["status"] != "canceled");
        decision.rules.as_ref().is_some_and(|rules| match text(&rules["choice_visibility"]) {
            "live" => false,
            "after_decided" => !is_decided,
            _ => true,
        })
    }
}

/// Searches anything that the room has sent for what it says of hidden choices.
pub fn inspect(shown: &Value, model: &Model) {
    let is_hidden = |seq: &Value| seq.as_u64().is_some_and(|seq| model.hides(seq));
    let lacks = |object: &Value, names: &[&str]| {
        assert!(names.iter().all(|name| object[name].is_null()), "secrecy: {object}");
    };
    match shown {
        Value::String(string) => {
            let seq = string.strip_prefix(MARK).map(|seq| seq.parse().unwrap());
            assert!(!seq.is_some_and(|seq| model.hides(seq)), "secrecy: {string}");
        }
        Value::Array(values) => values.iter().for_each(|value| inspect(value, model)),
        Value::Object(members) => {
            if shown["event_type"] == "vote.cast" && is_hidden(&shown["data"]["seq"]) {
                lacks(&shown["data"], &["choice", "option_number"]);
            }
            if shown["type"] == "choice_submitted" && is_hidden(&shown["decision_seq"]) {
                lacks(shown, &["choice", "option"]);
            }
            if is_hidden(&shown["decision"]) || is_hidden(&shown["seq"]) {
                lacks(&shown["settling"], &["presumptive"]);
            }
            if is_hidden(&shown["decision"]) {
                lacks(shown, &["options", "presumptive"]);
            }
            if is_hidden(&shown["decision"]["seq"]) {
                lacks(shown, &["choices"]);
            }
            if shown["votes"].is_array() && shown["decisions"].is_array() {
                let last_sealed =
                    model.events.iter().rfind(|it| it["event_type"] == "decision.completed");
                let current = model
                    .open()
                    .first()
                    .map(|seq| json!(seq))
                    .or(last_sealed.map(|it| it["data"]["seq"].clone()));
                assert!(!current.is_some_and(|seq| is_hidden(&seq)), "secrecy: {}", shown["votes"]);
            }
            if shown["receipt_jws"].is_string() && is_hidden(&shown["seq"]) {
                let claims: Value =
                    serde_json::from_slice(&payload_of(text(&shown["receipt_jws"]))).unwrap();
                assert!(items(&claims["grp"]["votes"]).is_empty(), "secrecy: {claims}");
                match claims["grp"]["ballots"].as_array() {
                    None => {
                        lacks(&claims["grp"]["outcome"]["trace"], &["rounds", "pairwise", "stages"])
                    }
                    Some(ballots) => {
                        assert!(model.is_anonymous(number(&shown["seq"])), "secrecy: {claims}");
                        assert!(
                            ballots.is_sorted_by_key(|it| text(&it["tag"])),
                            "secrecy: the order tells"
                        );
                        assert!(
                            ballots.iter().all(|it| it.as_object().unwrap().len() == 2),
                            "secrecy: {claims}"
                        );
                    }
                }
            }
            members.values().for_each(|value| inspect(value, model));
        }
        _ => {}
    }
}

/// A seat is shown only the hidden ballots that its present holder has cast, or had cast for them.
pub fn inspect_own(seat: &Value, model: &Model) {
    for response in items(&seat["responses"]) {
        let is_locked =
            model.decisions[&number(&response["decision"])].locked.contains(text(&seat["id"]));
        let is_own = response["who"] == seat["name"] && !is_locked;
        if !is_own && response["cast_by"] != seat["name"] {
            inspect(response, model);
        }
    }
}

impl World {
    /// Needs no list of fields: two copies of the room that differ only in a hidden choice must wake
    /// the same waits and read alike to every member and to a stranger, before a cancellation and
    /// after it.
    pub fn compare_hidden_choices(&mut self) {
        let Some(seq) = self.model.open().into_iter().find(|seq| self.model.hides(*seq)) else {
            return;
        };
        let (voter, organiser) = (self.dice.pick(&self.model.members), self.model.organiser());
        let (since, stranger) = (self.model.events.len(), Caller::default());
        let [first, second] = ["one reason", "another"].map(|rationale| {
            let mut copy = self.room.reloaded();
            let choice = json!({ "choice": ballot(&mut self.dice, self.model.mechanism_of(seq)), "rationale": rationale, "decision": seq });
            let reply = copy.call(&voter, Op::Choose, choice).ok().filter(|it| it["status"] == "voting")?;
            let mut shown = vec![json!(copy.drive(|server, _| server.take_wakeups()).may_wake)];
            for viewer in self.model.members.iter().chain([&stranger]) {
                shown.extend(survey(&mut copy, viewer, since));
            }
            copy.ok(&organiser, Op::Cancel, json!({ "reason": "moot", "decision": seq }));
            for viewer in [&organiser, &stranger] {
                shown.extend(survey(&mut copy, viewer, since));
            }
            Some((reply["settling"]["seals_in_seconds"].clone(), shown))
        });
        // That a decision is settling, and until when, is no secret.
        if let Some(((_, first), (_, second))) = first.zip(second).filter(|(a, b)| a.0 == b.0) {
            first
                .iter()
                .zip(&second)
                .for_each(|(a, b)| assert_eq!(a, b, "secrecy: a read depends on a hidden choice"));
            self.census.count("compared hidden choices");
            if self.model.is_anonymous(seq) {
                self.census.count("compared anonymous choices");
            }
            if self.model.decisions[&seq].summary["agreement"] == true {
                self.census.count("compared a hidden agreement");
            }
        }
    }
}
