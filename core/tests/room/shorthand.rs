//! The steps that most tests take.

use quorate_core::error::ApiError;

use crate::prelude::*;

/// The default voting window.
pub const WINDOW: u32 = 3_600;
pub const DAY: u32 = 86_400;
pub const PASSWORD: &str = "correct horse battery";
const NAMES: [&str; 6] = ["Alpha", "Beta", "Gamma", "Di", "Ed", "Flo"];

pub fn stranger() -> Caller {
    Caller::default()
}

/// The time so many seconds after the start, as the wire writes it.
pub fn at(seconds: u32) -> String {
    START.plus_seconds(seconds).iso().to_string()
}

pub fn created(request: Value) -> (TestRoom, Caller) {
    let mut room = TestRoom::vacant();
    let reply = room.ok(&stranger(), Op::CreateRoom, request);
    (room, stranger().seated(&reply))
}

/// A room with no decision yet. Its first member, Alpha, is the organiser.
pub fn idle<const N: usize>(config: Value) -> (TestRoom, [Caller; N]) {
    let (mut room, organiser) = created(json!({ "display_name": NAMES[0], "config": config }));
    let members =
        std::array::from_fn(|n| if n == 0 { organiser.clone() } else { room.join(NAMES[n]) });
    (room, members)
}

/// A room in which the organiser has asked a question with the options a, b and c.
pub fn voting<const N: usize>(config: Value) -> (TestRoom, [Caller; N]) {
    let (mut room, members) = idle(config);
    room.ask(&members[0], json!({}));
    (room, members)
}

pub fn question(extra: Value) -> Value {
    merged(json!({ "question": "Which one?", "options": ["a", "b", "c"] }), extra)
}

/// A question with the options "for" and "against", under these rules.
pub fn motion(rules: Value) -> Value {
    json!({ "options": ["for", "against"], "rules": rules })
}

#[track_caller]
pub fn assert_says(message: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}

impl TestRoom {
    /// Asserts that a call is refused with this code, and writes nothing.
    #[track_caller]
    pub fn refuses(&mut self, caller: &Caller, op: Op, arguments: Value, code: Code) -> ApiError {
        let written = self.disk().rows_written;
        let refusal = self.call(caller, op, arguments).unwrap_err();
        assert_eq!(refusal.code, code, "{refusal}");
        assert_eq!(self.disk().rows_written, written, "a refusal wrote rows");
        refusal
    }

    /// A wrong guess is counted, so unlike other refusals it writes a row.
    #[track_caller]
    pub fn refuses_password(&mut self, password: &str) {
        let refusal = self.call(&stranger().with_password(password), Op::Read, json!({}));
        assert_eq!(refusal.unwrap_err().code, Code::InvalidPassword);
    }

    #[track_caller]
    pub fn join_as(&mut self, caller: &Caller, request: Value) -> Caller {
        caller.seated(&self.ok(caller, Op::Join, request))
    }

    #[track_caller]
    pub fn join(&mut self, name: &str) -> Caller {
        self.join_as(&stranger(), json!({ "display_name": name }))
    }

    /// Returns the arguments that join with the invite, and those that revoke it.
    #[track_caller]
    pub fn invite(&mut self, by: &Caller, request: Value) -> (Value, Value) {
        let reply = self.ok(by, Op::CreateInvite, request);
        (json!({ "invite": reply["invite_token"] }), json!({ "target": reply["invite"]["code"] }))
    }

    #[track_caller]
    pub fn ask(&mut self, by: &Caller, extra: Value) -> Value {
        self.ok(by, Op::Ask, question(extra))["decision"].take()
    }

    #[track_caller]
    pub fn choose(&mut self, by: &Caller, choice: impl serde::Serialize) -> Value {
        self.ok(by, Op::Choose, json!({ "choice": choice }))
    }

    #[track_caller]
    pub fn abstain(&mut self, by: &Caller) -> Value {
        self.ok(by, Op::Abstain, json!({ "reason": "no view" }))
    }

    #[track_caller]
    pub fn propose(&mut self, by: &Caller, option: &str) -> Value {
        self.ok(by, Op::Propose, json!({ "option": option }))
    }

    #[track_caller]
    pub fn say(&mut self, by: &Caller, body: &str) -> Value {
        self.ok(by, Op::Discuss, json!({ "body": body }))
    }

    #[track_caller]
    pub fn cancel(&mut self, by: &Caller) -> Value {
        self.ok(by, Op::Cancel, json!({ "reason": "asked in error" }))
    }

    #[track_caller]
    pub fn set(&mut self, by: &Caller, settings: Value) -> Value {
        self.ok(by, Op::UpdateSettings, json!({ "settings": settings }))
    }

    #[track_caller]
    pub fn set_role(&mut self, by: &Caller, member: &Caller, role: &str) -> Value {
        self.ok(by, Op::SetRole, json!({ "target": member.id, "role": role }))
    }

    #[track_caller]
    pub fn weigh(&mut self, by: &Caller, member: &Caller, weight: u32) -> Value {
        self.ok(by, Op::SetRole, json!({ "target": member.id, "weight": weight }))
    }

    /// `/outcome`, with the pages of any large receipt.
    #[track_caller]
    fn record(&mut self, by: &Caller) -> Value {
        let mut outcome = self.ok(by, Op::Outcome, json!({}));
        for row in outcome["decisions"].as_array_mut().unwrap() {
            let Some(count) = row["receipt_pages"].as_u64() else { continue };
            let target = row["seq"].to_string();
            let read =
                |page| self.ok(by, Op::ReceiptPage, json!({ "target": target, "page": page }));
            row["pages"] = (0..count).map(read).map(|mut reply| reply["page"].take()).collect();
        }
        outcome
    }

    /// The latest row of `/outcome`, once its record has verified.
    #[track_caller]
    pub fn result(&mut self, by: &Caller) -> Value {
        let outcome = self.record(by);
        verified_chain(&outcome);
        items(&outcome["decisions"]).last().expect("nothing has sealed").clone()
    }

    #[track_caller]
    pub fn view(&mut self, by: &Caller) -> Value {
        self.ok(by, Op::Read, json!({}))
    }

    #[track_caller]
    pub fn status(&mut self, by: &Caller) -> Value {
        self.view(by)["status"].take()
    }

    #[track_caller]
    pub fn full(&mut self, by: &Caller) -> Value {
        self.ok(by, Op::Read, json!({ "include": "full" }))
    }

    /// The room's events of one type.
    #[track_caller]
    pub fn events(&mut self, by: &Caller, event_type: &str) -> Vec<Value> {
        let reply = self.ok(by, Op::Events, json!({}));
        items(&reply["events"])
            .iter()
            .filter(|it| it["event_type"] == event_type)
            .cloned()
            .collect()
    }

    /// What a wait for a choice would answer, without blocking.
    #[track_caller]
    pub fn owed(&mut self, by: &Caller) -> Value {
        self.ok(by, Op::NextAction, json!({ "wait": 0 }))
    }

    /// The claims of every receipt, verified.
    #[track_caller]
    pub fn chain(&mut self, by: &Caller) -> Vec<Value> {
        verified_chain(&self.record(by))
    }

    /// The `grp` claims of the latest receipt.
    #[track_caller]
    pub fn receipt(&mut self, by: &Caller) -> Value {
        self.chain(by).pop().expect("nothing has sealed")["grp"].take()
    }

    /// The latest receipt, once the default window has passed.
    #[track_caller]
    pub fn expire(&mut self, by: &Caller) -> Value {
        self.pass(WINDOW);
        self.receipt(by)
    }
}
