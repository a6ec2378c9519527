//! Random rooms and acts. Most acts are plausible, and some are meant to be refused.

use quorate_core::{
    api::Op,
    identity::RateCaps,
    tally::{Mechanism, Shape},
};
use serde_json::{Value, json};

use crate::{
    rules::{key_withdrawal, public_key},
    support::{Caller, Dice, grant, merged},
    world::World,
};

const PASSWORD: &str = "correct horse battery";
const NAMES: [&str; 6] = ["Alpha", "alpha", "Beta", "Gamma", "Di", "É\"d"];
const OPTIONS: [&str; 8] = ["a", "b", "A", "2", "10", "__proto__", "\"😀\"\n", "\u{ffff}"];

const WEIGHTED_OPS: &[(usize, Op)] = &[
    (140, Op::Choose),
    (14, Op::Ask),
    (22, Op::Join),
    (14, Op::Discuss),
    (12, Op::Abstain),
    (12, Op::Propose),
    (9, Op::UpdateSettings),
    (8, Op::SetRole),
    (6, Op::StartChoosing),
    (10, Op::CreateInvite),
    (4, Op::InviteMany),
    (6, Op::RenewLink),
    (2, Op::LeaveParcel),
    (2, Op::CollectParcel),
    (1, Op::WithdrawKey),
    (4, Op::RevokeInvite),
    (3, Op::Leave),
    (2, Op::EndRecovery),
    (8, Op::SetProxy),
    (1, Op::SetKey),
    (3, Op::Cancel),
    (3, Op::RegisterWebhook),
    (1, Op::UnregisterWebhook),
];

pub struct Act {
    pub caller: Caller,
    pub op: Op,
    pub arguments: Value,
}

/// Each of the settings that can change, with the given chance.
fn settings(dice: &mut Dice, chance: usize) -> Value {
    let authorities = json!([{ "kind": "any_participant" }, { "kind": "operator" }]);
    let ranges = json!({
        "quorum": [null, null, null, 1, 2, 2, 4],
        "early_close": [true, true, false],
        "settle_window": [0, 0, 5, 45, 600],
        "voting_window": [60, 300, 3_600],
        "creator_votes": [true, true, false],
        "choice_visibility": ["live", "after_decided", "never"],
        "max_open_decisions": [1, 2, 3, 5],
        "max_participants": [null, null, 4, 6],
        "max_options": [4, 100],
        "max_deliberation_messages_per_participant": [2, 200],
        "max_total_deliberation_messages": [4, 500],
        "deliberation_mode": ["optional", "optional", "optional", "disabled"],
        "auth": ["either", "either", "either", "either", "either", "token_only", "mandate_required"],
        "read_receipts": [true, false],
        "invite_authority": authorities,
        "option_proposal_authority": authorities,
        "decision_opening_authority": authorities,
        "conclusion_authority": authorities,
    });
    let mut chosen = json!({});
    for (name, range) in ranges.as_object().unwrap() {
        if dice.percent(chance) {
            chosen[name] = dice.pick(range.as_array().unwrap());
        }
    }
    chosen
}

pub fn creation(dice: &mut Dice) -> Value {
    let visibility = dice.pick(&["public", "unlisted", "private"]);
    // Agreement decisions need this one.
    let mechanism =
        if dice.percent(20) { Mechanism::SimpleMajority } else { dice.pick(&Mechanism::ALL) };
    let rules = dice.percent(40).then(|| json!({ "quorum": dice.percent(30).then_some("1/3") }));
    let fixed = json!({ "visibility": visibility, "mechanism": mechanism, "rules": rules });
    let config = merged(settings(dice, 80), fixed);
    json!({ "config": config, "password": (visibility == "private").then_some(PASSWORD) })
}

/// A ballot that leans toward the first options, so that decisions lock, and now and then is void.
pub fn ballot(dice: &mut Dice, mechanism: Mechanism) -> Value {
    let first = dice.pick(&[1, 1, 1, 1, 2, 2, 3, 9]);
    let second = dice.percent(60).then_some(first % 2 + 1);
    let options = [first].into_iter().chain(second).map(|number| format!("#{number}"));
    match mechanism.shape() {
        Shape::Single => json!(format!("#{first}")),
        Shape::Approvals | Shape::Ranking => options.collect(),
        Shape::Scores => {
            options.map(|it| (it, dice.pick(&[0.0, 0.1, 0.2, 2.5, 5.0, 5.0]))).collect()
        }
        Shape::Credits => options.map(|it| (it, dice.pick(&[0, 1, 2, 4, 4, 9]))).collect(),
    }
}

impl World {
    pub fn random_act(&mut self) -> Act {
        let op = self.random_op();
        let caller = self.random_caller(op);
        let mut act = Act { caller, op, arguments: self.random_arguments(op) };
        self.add_rules(&mut act);
        self.add_signature(&mut act);
        act
    }

    fn random_op(&mut self) -> Op {
        if self.dice.percent(12) {
            let reads: Vec<_> = Op::ALL.iter().copied().filter(|op| !op.mutates()).collect();
            return self.dice.pick(&reads);
        }
        if self.model.open().is_empty() && self.dice.percent(70) {
            return self.dice.pick(&[Op::Ask, Op::Ask, Op::Ask, Op::Join]);
        }
        let ops = WEIGHTED_OPS.iter().flat_map(|(weight, op)| std::iter::repeat_n(*op, *weight));
        self.dice.pick(&ops.collect::<Vec<_>>())
    }

    fn random_caller(&mut self, op: Op) -> Caller {
        let dice = &mut self.dice;
        let administers = matches!(
            op,
            Op::UpdateSettings
                | Op::SetRole
                | Op::CreateInvite
                | Op::InviteMany
                | Op::RenewLink
                | Op::RevokeInvite
                | Op::Ask
        );
        match dice.below(100) {
            0..3 => dice.pick(&self.model.former_members),
            3..5 => Caller::default().with_password(dice.pick(&[PASSWORD, "wrong"])),
            5..30 if op == Op::Join => {
                let mut grant = grant(&format!("urn:agent:{}", dice.below(3)));
                grant.identity.issuer =
                    dice.pick(&["https://one.example", "https://two.example"]).into();
                grant.rate_caps =
                    dice.percent(50).then_some(RateCaps { limit: 3, window_seconds: 100 });
                Caller::under(grant).with_password(PASSWORD)
            }
            _ if op == Op::Join => Caller::default().with_password(PASSWORD),
            5..80 if administers => self.model.organiser(),
            // Whoever has just joined or recovered a seat is the likeliest to respond.
            5..30 => self.model.members.last().unwrap().clone(),
            _ => dice.pick(&self.model.members),
        }
    }

    fn random_arguments(&mut self, op: Op) -> Value {
        let Self { dice, model, room, .. } = self;
        let open = model.open();
        let seq = if open.is_empty() || dice.percent(4) {
            dice.below(9) as u64
        } else {
            dice.pick(&open)
        };
        let decision = dice.percent(70).then_some(seq);
        let member = dice.pick(&model.members).id;
        let newest = model.invites.last().filter(|_| dice.percent(60)).cloned();
        let invite =
            newest.or_else(|| (!model.invites.is_empty()).then(|| dice.pick(&model.invites)));
        match op {
            // Only a choice that names its decision can say in its rationale which that is.
            Op::Choose if dice.percent(15) => {
                json!({ "choice": ballot(dice, model.mechanism_of(open.first().copied().unwrap_or(0))) })
            }
            Op::Choose => json!({
                "choice": ballot(dice, model.mechanism_of(seq)),
                "rationale": crate::secrecy::rationale(seq),
                "decision": seq,
            }),
            Op::Ask => {
                let (first, count) = (dice.below(5), dice.pick(&[0, 2, 2, 3, 3, 3, 3, 3, 4]));
                let eligible = [member, dice.pick(&model.members).id];
                json!({
                    "question": "Which one?",
                    "options": OPTIONS[first..first + count],
                    "voting_window": dice.pick(&[None, None, None, None, Some(1), Some(100)]),
                    "proposal_window": dice.percent(20).then(|| dice.pick(&[1, 10, 60])),
                    "eligible_participant_ids": dice.percent(15).then_some(eligible),
                    "agreement": dice.percent(if model.mechanism().shape() == Shape::Single { 30 } else { 3 }),
                })
            }
            Op::Join => json!({
                "display_name": dice.pick(&NAMES),
                "invite": invite.filter(|_| dice.percent(80)).map(|it| it.token),
            }),
            Op::Discuss => json!({ "body": dice.pick(&OPTIONS), "decision": decision }),
            Op::Abstain | Op::Cancel => {
                json!({ "reason": dice.pick(&OPTIONS), "decision": decision })
            }
            Op::Propose => json!({ "option": dice.pick(&OPTIONS), "decision": decision }),
            Op::StartChoosing => json!({ "decision": decision }),
            Op::UpdateSettings => json!({ "settings": settings(dice, 12) }),
            Op::SetRole => {
                json!({ "target": member, "role": dice.pick(&["participant", "participant", "observer"]) })
            }
            Op::SetProxy => json!({ "to": dice.percent(85).then_some(member) }),
            Op::SetKey => json!({ "key": public_key() }),
            Op::CreateInvite => json!({
                "label": dice.pick(&NAMES),
                "role": dice.pick(&["participant", "participant", "observer"]),
                "expected": dice.percent(80),
                "single_use": dice.percent(15),
                "expires_at": dice.pick(&[None, Some(5), Some(20), Some(200)]).map(|it| room.now.plus_seconds(it).iso()),
            }),
            Op::InviteMany => json!({
                "members": [{ "name": dice.pick(&NAMES) }, { "name": format!("Guest {}", dice.below(9)) }],
                "renew": dice.percent(30),
            }),
            Op::LeaveParcel => json!({ "claim": PASSWORD, "sealed": "secrets" }),
            Op::CollectParcel => json!({ "claim": PASSWORD, "participant_id": member }),
            Op::WithdrawKey => json!({ "signature": key_withdrawal() }),
            Op::ReadInvitation => {
                json!({ "target": invite.map(|it| it.token).unwrap_or_default() })
            }
            Op::Watch => json!({ "target": "websocket" }),
            Op::RevokeInvite | Op::RenewLink => {
                json!({ "target": invite.map(|it| it.code).unwrap_or_default() })
            }
            Op::RegisterWebhook => json!({
                "url": format!("https://receiver.example/{}", model.webhooks.len()),
                "event_types": dice.percent(40).then_some(["vote.cast", "decision.completed"]),
            }),
            Op::UnregisterWebhook => {
                json!({ "target": model.webhooks.last().map_or("", |it| &it.id) })
            }
            Op::Decision | Op::Receipt | Op::ListResponses => {
                json!({ "target": dice.pick(&[seq, 1]).to_string() })
            }
            Op::Read => dice.pick(&[
                json!({}),
                json!({ "include": "full" }),
                json!({ "since": model.events.len() / 2 }),
            ]),
            _ => json!({}),
        }
    }
}
