//! The checks on a finished room's record.

use std::collections::BTreeSet;

use quorate_core::{api::Op, tally::Shape};
use serde_json::{Value, json};

use crate::{
    model::{Decision, instant},
    support::{column, items, number, receipt_rows, text, verified_chain},
    world::World,
};

/// Lets lists be compared whatever their order, and however their numbers were written.
fn sorted(entries: impl Iterator<Item = Value>) -> Vec<String> {
    let mut texts: Vec<_> =
        entries.map(|it| serde_json_canonicalizer::to_string(&it).unwrap()).collect();
    texts.sort();
    texts
}

impl World {
    pub fn audit(&mut self, export: &Value) {
        let chain = verified_chain(export);
        let sealed: Vec<_> =
            items(&export["decisions"]).iter().map(|row| number(&row["seq"])).collect();
        let asked = self.model.decisions.keys().map(|seq| json!(seq));
        assert_eq!(
            sorted(sealed.iter().map(|seq| json!(seq))),
            sorted(asked),
            "seals once: receipts and questions differ"
        );
        if !sealed.is_sorted() {
            self.census.count("sealed out of order");
        }
        for (row, claims) in items(&export["decisions"]).iter().zip(&chain) {
            let decision = &self.model.decisions[&number(&row["seq"])].clone();
            let has_rules = decision.summary["rules"].is_string();
            has_rules.then(|| self.check_roll(decision, &claims["grp"]));
            let announced = decision.completion.as_ref().map(|it| &it["receipt_hash"]);
            assert_eq!(
                announced,
                Some(&row["receipt_hash"]),
                "seals once: another receipt was announced"
            );
            self.check_responses(decision, &claims["grp"]);
            if self.check_timing(decision, claims) {
                self.census.count(if has_rules {
                    "sealed early under rules"
                } else {
                    "sealed early"
                });
            }
            self.census.count(format!("sealed {}", text(&row["status"])));
        }
        self.check_events();
        self.check_deliveries(export);
    }

    /// The receipt holds exactly the responses and messages that were acknowledged.
    fn check_responses(&self, decision: &Decision, grp: &Value) {
        let agent = |id: &String| {
            let own = format!("participant:{id}");
            let listed =
                grp.get("roll").map_or(grp["electorate"].clone(), |it| column(it, "agent_id"));
            let is_listed = items(&listed).contains(&json!(own));
            self.model.subjects.get(id).filter(|_| !is_listed).cloned().unwrap_or(own)
        };
        let acknowledged = |kind: &str| {
            let given = decision.responses.iter().filter(|(_, response)| !response[kind].is_null());
            sorted(given.map(|(id, response)| json!([agent(id), response[kind]])))
        };
        let abstentions =
            items(&grp["abstentions"]).iter().map(|it| json!([it["agent_id"], it["reason"]]));
        assert_eq!(sorted(abstentions), acknowledged("reason"), "durability: abstentions");
        assert_eq!(grp["deliberation_message_count"], decision.messages, "durability: messages");
        if grp["outcome"]["status"] == "canceled" {
            return;
        }
        let choices = acknowledged("choice");
        assert_eq!(
            grp["outcome"]["diagnostics"]["cast_votes"],
            choices.len(),
            "durability: turnout"
        );
        let seq = number(&grp["sequence"]);
        let is_single = self.model.mechanism_of(seq).shape() == Shape::Single;
        let read = |choice: &Value| {
            if is_single { choice.clone() } else { serde_json::from_str(text(choice)).unwrap() }
        };
        if self.model.is_anonymous(seq) {
            let cast = decision.responses.values().map(|it| it["choice"].clone());
            let published = items(&grp["ballots"]).iter().map(|it| read(&it["choice"]));
            assert_eq!(
                sorted(published),
                sorted(cast.filter(|it| !it.is_null())),
                "durability: ballots"
            );
        }
        if !self.model.hides(seq) {
            let votes =
                items(&grp["votes"]).iter().map(|it| json!([it["agent_id"], read(&it["choice"])]));
            assert_eq!(sorted(votes), choices, "durability: votes");
        }
    }

    /// A decision seals by its deadline, and earlier only if its rules allow. Returns whether early.
    fn check_timing(&self, decision: &Decision, claims: &Value) -> bool {
        let outcome = &claims["grp"]["outcome"];
        let ended = instant(&claims["grp"]["windows"]["voting_ended_at"]);
        assert!(ended <= decision.ends_at, "timing: sealed after the deadline");
        if self.has_punctual_alarm {
            assert_eq!(claims["iat"], ended.unix_seconds(), "alarm: signed late");
        }
        if ended == decision.ends_at || outcome["status"] == "canceled" {
            return false;
        }
        let rules = decision.rules.as_ref().expect("timing: sealed early with no response");
        let responses = decision.responses.len() as u64;
        let is_explicit = decision.summary["eligible_participant_ids"].is_array();
        let is_complete = outcome["diagnostics"]["eligible_voters"] == responses;
        assert_eq!(rules["early_close"], true, "timing: sealed early without early_close");
        if decision.summary["rules"].is_string() {
            let is_decided = outcome["status"] == "completed" || outcome["carried"] == false;
            assert_eq!(outcome["quorum_met"], true, "timing: sealed early below quorum");
            assert!(is_complete || is_decided, "timing: sealed early undecided");
            return true;
        }
        assert!(
            responses >= rules["quorum"].as_u64().unwrap_or(1),
            "timing: sealed early below quorum"
        );
        assert!(is_explicit || !decision.was_gated, "timing: sealed early with an invite pending");
        assert!(is_complete || outcome["status"] == "completed", "timing: sealed early undecided");
        if decision.summary["agreement"] == true {
            assert!(
                is_complete && outcome["status"] == "completed",
                "timing: a split agreement sealed early"
            );
        }
        true
    }

    /// History, read again from storage, is what was followed live and what was acknowledged.
    fn check_events(&mut self) {
        let page =
            self.room.reloaded().ok(&self.model.organiser(), Op::Events, json!({ "since_seq": 0 }));
        for name in ["seq", "event_type", "occurred_at", "decision_id"] {
            assert_eq!(
                column(&page["events"], name),
                column(&json!(self.model.events), name),
                "no gap: stored events differ"
            );
        }
        for (event_type, count) in &self.model.acknowledged {
            let stored = self.model.events.iter().filter(|it| it["event_type"] == *event_type);
            assert_eq!(stored.count(), *count, "durability: {event_type} was lost or doubled");
        }
    }

    /// Webhooks and receipt hashes go out at least once, and in order.
    fn check_deliveries(&mut self, export: &Value) {
        for webhook in &self.model.webhooks {
            let types = items(&webhook.event_types);
            let wanted = self.model.events[webhook.start..]
                .iter()
                .filter(|it| types.is_empty() || types.contains(&it["event_type"]));
            let wanted: Vec<_> = wanted.map(|it| number(&it["seq"])).collect();
            let mut received = webhook.received.clone();
            received.dedup();
            assert!(wanted.starts_with(&received), "delivery: {received:?} of {wanted:?}");
            let never_ended = !webhook.is_unregistered
                && self.model.former_members.iter().all(|it| it.id != webhook.owner.id);
            assert!(
                !never_ended || received == wanted,
                "delivery: only {received:?} of {wanted:?}"
            );
        }
        let published: BTreeSet<_> =
            self.room.published.iter().map(|hash| hash.prefixed()).collect();
        let signed =
            receipt_rows(export).map(|row| text(&row["receipt_hash"]).to_owned()).collect();
        assert_eq!(published, signed, "delivery: receipt hashes");
    }
}
