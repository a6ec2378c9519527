//! What the room has told its callers, kept from replies and events alone.

use std::collections::{BTreeMap, BTreeSet};

use quorate_core::{
    api::Op,
    error::{ApiError, Code},
    tally::{Mechanism, System},
    time::{Instant, Iso},
};
use serde_json::{Value, json};

use crate::{
    acts::Act,
    support::{Caller, merged, number, text},
};

pub fn instant(iso: &Value) -> Instant {
    serde_json::from_value::<Iso>(iso.clone()).unwrap().0
}

#[derive(Clone, Default)]
pub struct Decision {
    /// The one that its own rules name or imply.
    pub mechanism: Option<Mechanism>,
    pub summary: Value,
    pub ends_at: Instant,
    /// The room's settings at the first response or, under rules, when it was asked.
    pub rules: Option<Value>,
    /// The last acknowledged response of each seat that has not been removed, by participant id.
    pub responses: BTreeMap<String, Value>,
    /// The seats that were recovered while they had a hidden ballot here.
    pub locked: BTreeSet<String>,
    pub messages: u64,
    /// The data of `decision.completed`.
    pub completion: Option<Value>,
    /// Whether an expected participant had yet to join when it sealed.
    pub was_gated: bool,
}

#[derive(Clone)]
pub struct Invite {
    pub token: String,
    pub code: String,
    /// Until when it holds off an early close.
    gates_until: Instant,
}

pub struct Webhook {
    pub id: String,
    pub owner: Caller,
    pub event_types: Value,
    /// How many events the room had when it was registered.
    pub start: usize,
    pub is_unregistered: bool,
    /// The seq of each event that its receiver accepted.
    pub received: Vec<u64>,
}

#[derive(Default)]
pub struct Model {
    pub config: Value,
    pub members: Vec<Caller>,
    pub former_members: Vec<Caller>,
    /// The subject of each seat that a mandate has held, by participant id.
    pub subjects: BTreeMap<String, String>,
    /// The proxy of each member who has one, and the members who hold a key, by participant id.
    pub proxies: BTreeMap<String, String>,
    pub keyed: BTreeSet<String>,
    pub invites: Vec<Invite>,
    pub webhooks: Vec<Webhook>,
    pub decisions: BTreeMap<u64, Decision>,
    pub events: Vec<Value>,
    /// How many events of each type the acknowledged acts call for.
    pub acknowledged: BTreeMap<&'static str, usize>,
}

impl Model {
    pub fn new(created: &Value) -> Self {
        Self {
            config: created["config"].clone(),
            members: vec![Caller::default().seated(created)],
            former_members: vec![Caller::default()],
            ..Self::default()
        }
    }

    pub fn organiser(&self) -> Caller {
        self.members[0].clone()
    }

    pub fn mechanism(&self) -> Mechanism {
        serde_json::from_value(self.config["mechanism"].clone()).unwrap()
    }

    /// The mechanism whose ballots a decision takes.
    pub fn mechanism_of(&self, seq: u64) -> Mechanism {
        self.decisions.get(&seq).and_then(|it| it.mechanism).unwrap_or_else(|| self.mechanism())
    }

    pub fn open(&self) -> Vec<u64> {
        self.decisions
            .iter()
            .filter(|(_, it)| it.completion.is_none())
            .map(|(seq, _)| *seq)
            .collect()
    }

    fn decision(&mut self, seq: &Value) -> &mut Decision {
        self.decisions.get_mut(&number(seq)).expect("durability: nobody was told of this decision")
    }

    fn unseat(&mut self, id: &str) {
        self.former_members.extend(self.members.extract_if(.., |member| member.id == id));
    }

    /// A new seat has no responses, so this concerns only one that was recovered.
    fn lock_hidden_ballots(&mut self, id: &str) {
        let hidden: Vec<_> = self.open().into_iter().filter(|seq| self.hides(*seq)).collect();
        for seq in hidden {
            let decision = self.decision(&json!(seq));
            if decision.responses.get(id).is_some_and(|it| !it["choice"].is_null()) {
                decision.locked.insert(id.into());
            }
        }
    }

    /// Whoever has responded can revise until the seal, whatever the organiser has done since.
    pub fn check_refusal(&self, Act { caller, op, arguments }: &Act, refusal: &ApiError) {
        let named = arguments["decision"].as_u64().and_then(|seq| self.decisions.get(&seq));
        let has_responded = named.is_some_and(|it| {
            it.completion.is_none()
                && it.responses.contains_key(&caller.id)
                && !it.locked.contains(&caller.id)
        });
        let shuts_out = [
            Code::NotEligible,
            Code::AuthorityDenied,
            Code::MandateRequired,
            Code::MandateNotAccepted,
        ];
        assert!(
            !(*op == Op::Choose
                && arguments["for"].is_null()
                && has_responded
                && shuts_out.contains(&refusal.code)),
            "rights: a voter was shut out: {refusal}"
        );
    }

    pub fn acknowledge(&mut self, Act { caller, op, arguments }: &Act, reply: &Value) {
        let event_type = match op {
            Op::Choose => Some("vote.cast"),
            Op::Abstain => Some("choice.abstained"),
            Op::Discuss => Some("discussion.posted"),
            Op::Ask => Some("decision.opened"),
            Op::CreateInvite => Some("invite.created"),
            Op::Leave => Some("participant.left"),
            Op::Close => Some("room.concluded"),
            _ => None,
        };
        event_type.inspect(|name| *self.acknowledged.entry(name).or_default() += 1);
        match op {
            Op::Ask => {
                let summary = reply["decision"].clone();
                let (seq, ends_at) = (number(&summary["seq"]), instant(&summary["voting_ends_at"]));
                assert_eq!(seq as usize, self.decisions.len() + 1, "durability: decision numbers");
                let own = &arguments["rules"];
                let system = serde_json::from_value::<System>(own["mechanism"].clone()).ok();
                let implied = own["motion"].is_object().then_some(Mechanism::SimpleMajority);
                let mechanism = system.map(System::ballots_as).or(implied);
                let visibility = json!({ "choice_visibility": summary["choice_visibility"] });
                let rules =
                    summary["rules"].is_string().then(|| merged(self.config.clone(), visibility));
                let decision =
                    Decision { summary, ends_at, mechanism, rules, ..Decision::default() };
                self.decisions.insert(seq, decision);
            }
            Op::Choose | Op::Abstain => {
                let (config, voter) =
                    (self.config.clone(), arguments["for"].as_str().unwrap_or(&caller.id));
                let by_proxy = voter != caller.id;
                assert!(
                    !by_proxy || self.proxies.get(voter) == Some(&caller.id),
                    "rights: a stranger responded for a member"
                );
                assert_eq!(
                    self.keyed.contains(voter),
                    arguments["signature"].is_string(),
                    "rights: a seat's key was bypassed"
                );
                let decision = self.decision(&reply["decision"]);
                assert!(
                    decision.completion.is_none(),
                    "seals once: a response came after the seal"
                );
                assert!(
                    !decision.locked.contains(voter),
                    "rights: a hidden ballot was replaced after a recovery"
                );
                let was_own =
                    decision.responses.get(voter).is_some_and(|it| it["by_proxy"] == false);
                assert!(!(by_proxy && was_own), "rights: a proxy replaced a member's own response");
                assert_eq!(reply["question"], decision.summary["question"]);
                decision.rules.get_or_insert(config);
                let response = json!({ "choice": reply["cast_choice"], "reason": reply["reason"], "by_proxy": by_proxy });
                decision.responses.insert(voter.into(), response);
            }
            Op::Join => {
                let member = caller.seated(reply);
                if member.grant.is_none() {
                    self.lock_hidden_ballots(&member.id);
                }
                // A recovery comes with a new token, and drops the key.
                if reply["participant_token"].is_string() {
                    self.keyed.remove(&member.id);
                }
                self.unseat(&member.id);
                self.subjects.extend(
                    member
                        .grant
                        .as_ref()
                        .map(|it| (member.id.clone(), it.identity.subject.clone())),
                );
                self.members.push(member);
            }
            Op::Leave => {
                self.proxies.remove(&caller.id);
                self.unseat(&caller.id);
            }
            Op::SetProxy | Op::SetKey | Op::WithdrawKey => {
                let member = &reply["participant"];
                self.proxies.remove(&caller.id);
                self.proxies
                    .extend(member["proxy"].as_str().map(|it| (caller.id.clone(), it.into())));
                self.keyed.remove(&caller.id);
                self.keyed.extend(member["key"].is_object().then(|| caller.id.clone()));
            }
            Op::InviteMany => {
                crate::support::items(&reply["members"]).iter().for_each(|it| self.learn_link(it))
            }
            Op::RenewLink => self.learn_link(reply),
            Op::UpdateSettings => self.config = reply["config"].clone(),
            Op::CreateInvite => self.invites.push(Invite {
                token: text(&reply["invite_token"]).into(),
                code: text(&reply["invite"]["code"]).into(),
                gates_until: match &arguments["expires_at"] {
                    _ if arguments["role"] == "observer" || arguments["expected"] == false => {
                        Instant(0)
                    }
                    Value::Null => Instant(i64::MAX),
                    expiry => instant(expiry),
                },
            }),
            _ => {}
        }
    }

    fn learn_link(&mut self, invited: &Value) {
        let Some((_, token)) = invited["link"].as_str().and_then(|it| it.split_once("#code="))
        else {
            return;
        };
        let (token, code) = (token.to_owned(), text(&invited["invite"]).to_owned());
        match self.invites.iter_mut().find(|it| it.code == code) {
            Some(known) => known.token = token,
            None => {
                *self.acknowledged.entry("invite.created").or_default() += 1;
                self.invites.push(Invite { token, code, gates_until: Instant(i64::MAX) });
            }
        }
    }

    /// Webhooks start from the events that have been followed, so this comes after following.
    pub fn acknowledge_webhook(&mut self, Act { caller, op, arguments }: &Act, reply: &Value) {
        match op {
            Op::RegisterWebhook => self.webhooks.push(Webhook {
                id: text(&reply["webhook_id"]).into(),
                owner: caller.clone(),
                event_types: reply["event_types"].clone(),
                start: self.events.len(),
                is_unregistered: false,
                received: Vec::new(),
            }),
            Op::UnregisterWebhook => {
                let named = self.webhooks.iter_mut().find(|it| arguments["target"] == it.id);
                named.unwrap().is_unregistered = true;
            }
            _ => {}
        }
    }

    pub fn follow(&mut self, event: &Value) {
        assert_eq!(event["seq"], self.events.len() + 1, "no gap: an event is missing or repeated");
        let (data, at) = (&event["data"], instant(&event["occurred_at"]));
        let previous = self.events.last().map(|it| instant(&it["occurred_at"]));
        assert!(previous <= Some(at), "no gap: events run back in time");
        match (text(&event["event_type"]), data["role"].as_str()) {
            ("decision.voting_phase_started", _) => {
                self.decision(&data["seq"]).ends_at = instant(&data["voting_ends_at"])
            }
            ("discussion.posted", _) if data["seq"].is_number() => {
                self.decision(&data["seq"]).messages += 1
            }
            ("decision.completed", _) => {
                // An invite that came with the same act as this event was made after the seal.
                let announced =
                    self.events.iter().filter(|it| it["event_type"] == "invite.created").count();
                let is_gated = self.invites.iter().take(announced).any(|it| it.gates_until > at);
                let decision = self.decision(&data["seq"]);
                assert!(
                    decision.completion.replace(data.clone()).is_none(),
                    "seals once: sealed twice"
                );
                decision.was_gated = is_gated;
            }
            ("participant.left", _) => {
                let id = text(&data["participant_id"]);
                for decision in self.decisions.values_mut().filter(|it| it.completion.is_none()) {
                    assert!(
                        !decision.locked.contains(id),
                        "rights: a hidden ballot was withdrawn after a recovery"
                    );
                    decision.responses.remove(id);
                }
            }
            ("participant.role_updated", Some("observer")) => {
                let id = text(&data["participant_id"]);
                let mut open = self.decisions.values().filter(|it| it.completion.is_none());
                assert!(
                    open.all(|it| !it.responses.contains_key(id)),
                    "rights: a demotion took a response away"
                );
            }
            ("invite.accepted" | "invite.revoked", _) => {
                self.invites.iter_mut().find(|it| data["code"] == it.code).unwrap().gates_until =
                    Instant(0);
            }
            _ => {}
        }
        self.events.push(event.clone());
    }
}
