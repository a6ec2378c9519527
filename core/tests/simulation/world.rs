//! One room among unreliable surroundings, and the checks that are made at every step.

use std::collections::BTreeMap;

use quorate_core::{
    api::{Delivery, Op},
    error::{Code, Result},
    room::Attempt,
    store::{MemoryStorage, Table},
    time::DAY_SECONDS,
};
use serde_json::{Value, json};

use crate::{
    Census,
    acts::{self, Act},
    model::Model,
    secrecy,
    support::{Caller, Dice, Fault, START, TestRoom, items, number, table_of, text},
};

const FAULTS: [Fault; 2] = [Fault::Lost, Fault::StoredButReportedFailed];

pub struct World {
    pub room: TestRoom,
    pub dice: Dice,
    pub model: Model,
    pub census: Census,
    /// Whether every alarm fires on time. If not, requests must move time themselves.
    pub has_punctual_alarm: bool,
    receivers_are_flaky: bool,
}

fn rows_except(room: &mut TestRoom, table: Option<Table>) -> BTreeMap<u64, Vec<u8>> {
    let mut rows = room.rows();
    rows.retain(|key, _| table.is_none_or(|it| table_of(*key) != it as u64));
    rows
}

/// A reply or a refusal, as the caller sees it.
fn seen(result: &Result<Value>) -> Value {
    result.clone().unwrap_or_else(|refusal| json!(refusal.envelope("")))
}

/// Every kind of read that the room offers.
pub fn survey(room: &mut TestRoom, reader: &Caller, since: usize) -> Vec<Value> {
    let reads = [
        (Op::NextAction, json!({ "wait": 0 })),
        (Op::NextAction, json!({ "wait": 0, "for": "activity", "since_seq": since })),
        (Op::Read, json!({})),
        (Op::Read, json!({ "include": "full" })),
        (Op::Read, json!({ "since": since })),
        (Op::Events, json!({ "since_seq": since })),
        (Op::StreamEvents, json!({ "since_seq": since })),
        (Op::Outcome, json!({})),
        (Op::Decisions, json!({})),
        (Op::Decision, json!({ "target": "current" })),
        (Op::Receipt, json!({ "target": "current" })),
        (Op::Embed, json!({})),
        (Op::Overview, json!({})),
        (Op::ListMembers, json!({})),
        (Op::ListResponses, json!({ "target": "current" })),
        (Op::ListWebhooks, json!({})),
    ];
    reads.into_iter().map(|(op, arguments)| seen(&room.call(reader, op, arguments))).collect()
}

impl World {
    pub fn new(seed: u64, census: Census) -> Self {
        let mut dice = Dice(seed);
        let mut room = TestRoom::over(MemoryStorage::default(), START, dice.fork());
        let created = room.ok(&Caller::default(), Op::CreateRoom, acts::creation(&mut dice));
        let (has_punctual_alarm, model) = (dice.percent(50), Model::new(&created));
        Self { room, dice, model, census, has_punctual_alarm, receivers_are_flaky: true }
    }

    pub fn step(&mut self) {
        let seconds = match self.dice.below(100) {
            0..78 => 0,
            78..98 => self.dice.pick(&[1, 1, 5, 20, 45]),
            _ => self.dice.pick(&[100, 600, 3_600, DAY_SECONDS]),
        };
        let alarm_fires = self.has_punctual_alarm || self.dice.percent(20);
        self.pass(seconds, alarm_fires);
        if self.dice.percent(5) {
            self.room.restart();
        }
        let mut act = self.random_act();
        if self.dice.percent(3) {
            act = act.with_new_key(&mut self.dice);
        }
        self.census.count("acts");
        let result = match self.dice.below(100) {
            0..8 => self.attempt_with_fault(&mut act),
            8..11 => self.attempt_beside_a_reload(&act),
            _ => self.attempt(&act),
        };
        self.learn(&act, &result);
        if self.dice.percent(5) {
            self.compare_hidden_choices();
        }
        self.check_turnout();
    }

    fn learn(&mut self, act: &Act, result: &Result<Value>) {
        if let Ok(reply) = result {
            self.census.count(format!("accepted {:?}", act.op));
            if act.arguments["signature"].is_string() {
                self.census.count("accepted a signed response");
            }
            if reply["settling"].is_object() {
                self.census.count("settling");
            }
            if reply["participant"]["pending_role"].is_string() {
                self.census.count("deferred a demotion");
            }
            self.model.acknowledge(act, reply);
        }
        self.follow_events();
        match result {
            Ok(reply) => self.model.acknowledge_webhook(act, reply),
            Err(refusal) => self.model.check_refusal(act, refusal),
        }
        match result {
            Ok(seat) if act.op == Op::ReadSeat => secrecy::inspect_own(seat, &self.model),
            _ => secrecy::inspect(&seen(result), &self.model),
        }
    }

    /// Each open decision holds exactly the responses that their own voters have left standing.
    fn check_turnout(&mut self) {
        let view = self.room.reloaded().ok(&self.model.organiser(), Op::Read, json!({}));
        let several = view["decisions_open"].as_array().into_iter().flatten();
        for shown in several.chain([&view["decision"]]).filter(|shown| !shown.is_null()) {
            let standing = self.model.decisions[&number(&shown["seq"])].responses.len();
            assert_eq!(shown["choices_cast"], standing, "rights: a response has come or gone");
        }
    }

    fn follow_events(&mut self) {
        let since = json!({ "since_seq": self.model.events.len() });
        let page = self.room.ok(&self.model.organiser(), Op::Events, since);
        items(&page["events"]).iter().for_each(|event| self.model.follow(event));
        assert_eq!(
            page["head_seq"],
            self.model.events.len(),
            "no gap: the newest event is missing"
        );
        secrecy::inspect(&page, &self.model);
    }

    /// A refused act must leave storage as a mere look at the same moment would.
    fn attempt(&mut self, act: &Act) -> Result<Value> {
        let mut untouched = self.room.reloaded();
        let result = self.room.call(&act.caller, act.op, act.arguments.clone());
        let Err(refusal) = &result else { return result };
        assert_ne!(
            refusal.code,
            Code::Internal,
            "no fault: {:?} {}: {refusal:?}",
            act.op,
            act.arguments
        );
        self.census.count("refused");
        if refusal.code == Code::Stale {
            self.census.count("refused a stale response");
        }
        if refusal.message.contains("was recovered after") {
            self.census.count("kept a hidden ballot from its seat's new holder");
        }
        if self.room.rows() != untouched.rows() {
            untouched.ok(&Caller::default(), Op::Embed, json!({}));
            let counted = (refusal.code == Code::InvalidPassword).then_some(Table::Guesses);
            let [actual, expected] =
                [&mut self.room, &mut untouched].map(|it| rows_except(it, counted));
            assert!(
                actual == expected,
                "refusal: {:?} was refused and changed storage: {refusal}",
                act.op
            );
            self.census.count(if counted.is_some() {
                "refused a guess"
            } else {
                "refused after sealing"
            });
        }
        result
    }

    /// The caller is not told which way a write failed, and repeats the call under its key.
    fn attempt_with_fault(&mut self, act: &mut Act) -> Result<Value> {
        *act = act.with_new_key(&mut self.dice);
        let fault = self.dice.pick(&FAULTS);
        self.room.disk().fault = Some((fault, self.dice.pick(&[0, 0, 1])));
        let result = self.room.call(&act.caller, act.op, act.arguments.clone());
        if self.room.disk().fault.take().is_some() {
            return result;
        }
        self.census.count(format!("write {fault:?}"));
        let code = result.as_ref().err().map(|it| it.code);
        assert_eq!(code, Some(Code::Internal), "durability: a failed write was not reported");
        if fault == Fault::Lost && self.dice.percent(50) { result } else { self.attempt(act) }
    }

    fn attempt_beside_a_reload(&mut self, act: &Act) -> Result<Value> {
        self.census.count("compared with a reload");
        let mut reloaded = self.room.reloaded();
        let result = self.attempt(act);
        let expected = reloaded.call(&act.caller, act.op, act.arguments.clone());
        assert_eq!(seen(&result), seen(&expected), "reload: {:?} {}", act.op, act.arguments);

        let (reader, since) =
            (self.dice.pick(&self.model.members), self.model.events.len().saturating_sub(8));
        let [live, loaded] = [&mut self.room, &mut reloaded].map(|it| survey(it, &reader, since));
        live.iter()
            .zip(&loaded)
            .for_each(|(live, loaded)| assert_eq!(live, loaded, "reload: a read differs"));
        // A webhook's cursor passes unwanted events in memory only.
        let [live, loaded] =
            [&mut self.room, &mut reloaded].map(|it| rows_except(it, Some(Table::Webhook)));
        assert!(live == loaded, "reload: {:?} stored something else", act.op);
        result
    }

    fn pass(&mut self, seconds: u32, alarm_fires: bool) {
        let end = self.room.now.plus_seconds(seconds);
        while alarm_fires && self.room.reach_alarm(end) {
            self.handle_alarm();
        }
        self.room.now = end;
        if alarm_fires && seconds > 0 {
            let written = self.room.disk().rows_written;
            self.follow_events();
            assert_eq!(self.room.disk().rows_written, written, "alarm: a reader had to move time");
        }
    }

    /// The platform repeats an alarm whose handler failed.
    fn handle_alarm(&mut self) {
        self.room.disk().fault =
            self.dice.percent(10).then(|| (self.dice.pick(&FAULTS), self.dice.below(4)));
        let mut bodies = Vec::new();
        let Self { room, dice, model, census, receivers_are_flaky, .. } = self;
        let mut post = |_, delivery: &Delivery| {
            bodies.push(serde_json::from_str::<Value>(&delivery.body).unwrap());
            if *receivers_are_flaky && dice.percent(10) {
                return Attempt::Failed("timeout".into());
            }
            let webhook: usize = delivery.url.rsplit('/').next().unwrap().parse().unwrap();
            model.webhooks[webhook].received.push(delivery.seq);
            census.count("delivered");
            Attempt::Delivered
        };
        if let Err(error) = room.handle_alarm(&mut post) {
            let was_injected = FAULTS.iter().any(|it| error.cause == Some(format!("{it:?}")));
            assert!(was_injected, "no fault: the alarm failed: {error:?}");
            room.handle_alarm(&mut post).unwrap();
        }
        room.disk().fault = None;
        if !bodies.is_empty() {
            self.follow_events();
            secrecy::inspect(&json!(bodies), &self.model);
        }
    }

    /// Leaves the room to its alarm until nothing is pending, then audits its record.
    pub fn finish(&mut self) {
        self.receivers_are_flaky = false;
        self.pass(5 * DAY_SECONDS, true);
        if self.dice.percent(50) {
            let mut close =
                Act { caller: self.model.organiser(), op: Op::Close, arguments: json!({}) };
            let result = self.attempt_with_fault(&mut close);
            self.learn(&close, &result);
            (0..5).for_each(|_| self.step());
            self.pass(5 * DAY_SECONDS, true);
        }
        assert_eq!(self.room.disk().memory.alarm, None, "alarm: an idle room keeps waking");
        let export = self.room.ok(&self.model.organiser(), Op::Export, json!({}));
        secrecy::inspect(&export, &self.model);
        self.audit(&export);
        assert_eq!(
            text(&export["status"]) == "concluded",
            self.model.acknowledged.contains_key("room.concluded"),
            "durability: the conclusion"
        );
    }
}

impl Act {
    fn with_new_key(&self, dice: &mut Dice) -> Self {
        let caller = self.caller.with_key(&format!("{:032x}", dice.fork().0));
        Self { caller, op: self.op, arguments: self.arguments.clone() }
    }
}
