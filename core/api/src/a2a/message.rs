//! From a message to the operations that it asks for.

use std::iter;

use quorate_base::{digest::Digest, text::quote};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{
    Progress, RpcError, Session, Step, TaskId,
    error::{Kind, no_push_notifications},
    params::{Metadata, Role, parse},
    wire::Edition,
};
use crate::{Header, HttpRequest, Op, mcp};

pub(super) const VOTE_TYPE: &str = "application/vnd.grp.vote+json";
/// Each is a subrequest, of which the free plan allows 50.
const MAX_PARTS: usize = 6;

#[derive(Deserialize)]
pub(super) struct SendParams {
    /// In the draft, the client names the task.
    id: Option<String>,
    message: Message,
    #[serde(default)]
    metadata: Map<String, Value>,
    #[serde(default)]
    configuration: Configuration,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Configuration {
    return_immediately: bool,
    task_push_notification_config: Option<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message {
    message_id: String,
    context_id: String,
    task_id: String,
    role: String,
    parts: Vec<Part>,
    metadata: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Part {
    text: Option<String>,
    data: Option<Map<String, Value>>,
    #[serde(alias = "mimeType")]
    media_type: Option<String>,
}

/// The calls that one message asks for, in order.
pub struct Plan {
    pub steps: Vec<Step>,
    /// The message does more than join, and continues a task, which must therefore still be open.
    pub must_check_task: bool,
    /// The reply waits until the task ends or needs the caller.
    pub blocks: bool,
}

impl Plan {
    /// Takes off the last step, if the room can write the response as it answers that. It also says
    /// whether the room is to check that the task is open, which is then no longer the caller's job.
    pub fn take_last_call(&mut self, progress: &Progress) -> Option<(Step, bool)> {
        if self.blocks || !self.steps.iter().all(Step::concerns_decision) {
            return None;
        }
        let room_checks = self.must_check_task
            && progress.seq().is_some()
            && matches!(self.steps.as_slice(), [only] if only.needs_open_task());
        let last = self.steps.pop()?;
        self.must_check_task &= !room_checks;
        Some((last, room_checks))
    }

    /// A step that tells whether this message was sent before: once the task has ended, the room
    /// accepts the step only if it already holds a reply under its idempotency key.
    pub fn proof_of_resending(&self) -> Option<Step> {
        self.steps.iter().find(|step| step.needs_open_task()).cloned()
    }
}

impl SendParams {
    pub(super) fn plan(
        self,
        request: &HttpRequest,
        edition: Edition,
    ) -> Result<(Session, Plan), RpcError> {
        let Self { id, mut message, mut metadata, configuration } = self;
        if configuration.task_push_notification_config.is_some() {
            return Err(no_push_notifications());
        }
        message.check(edition)?;
        metadata.append(&mut message.metadata);
        let metadata: Metadata = parse(&Value::from(metadata).to_string())?;

        let task = message.task(&metadata)?;
        let session = Session::new(request, &metadata, task, edition.alias(id));
        // In the draft, only the role `agent` speaks to the room; other text is a greeting.
        let discusses = edition == Edition::Current || message.role == "agent";
        let mut steps = Vec::new();
        for part in message.parts.into_iter().filter(|part| discusses || part.text.is_none()) {
            steps.push(part.step(&metadata)?);
        }
        metadata.add_entrance(&mut steps, &session)?;
        check_order(&steps, &session)?;
        assign_keys(&mut steps, request.header(Header::IdempotencyKey), &message.message_id);

        // Any other reply holds something that its caller is waiting for, such as a token.
        let only_acts = steps.iter().all(Step::concerns_decision);
        let must_check_task = !message.task_id.is_empty() && !steps.iter().all(Step::gives_seat);
        let plan = Plan {
            steps,
            must_check_task,
            blocks: edition == Edition::Current && only_acts && !configuration.return_immediately,
        };
        Ok((session, plan))
    }
}

fn invalid(why: impl Into<String>) -> RpcError {
    Kind::InvalidParams.because(why)
}

impl Message {
    fn check(&self, edition: Edition) -> Result<(), RpcError> {
        if edition == Edition::Current && self.message_id.is_empty() {
            return Err(invalid("message.messageId: must be given"));
        }
        match self.parts.len() {
            1..=MAX_PARTS => Ok(()),
            _ => Err(invalid(format!("message.parts: must hold 1 to {MAX_PARTS} parts"))),
        }
    }

    /// A task can be named in several places, which must agree.
    fn task(&self, metadata: &Metadata) -> Result<Option<TaskId>, RpcError> {
        let in_parts = self.parts.iter().flat_map(Part::names);
        let names = [&self.task_id, &self.context_id].into_iter().chain(&metadata.decision_id);
        let mut names = names.map(String::as_str).chain(in_parts).filter(|name| !name.is_empty());
        names.try_fold(None, |known: Option<TaskId>, name| {
            let named = TaskId::parse(mcp::slug_in(name))?;
            let agreed = known.map_or(Some(named.clone()), |known| known.narrowed_by(&named));
            agreed
                .map(Some)
                .ok_or_else(|| invalid("the message names two different tasks or rooms"))
        })
    }
}

impl Metadata {
    /// Puts first the creation or join that the metadata asks for, unless a part is there already,
    /// and fills in the arguments that it lacks.
    fn add_entrance(&self, steps: &mut Vec<Step>, session: &Session) -> Result<(), RpcError> {
        let creates = self.role == Some(Role::Creator) || self.decision_config.is_some();
        let joins =
            (self.display_name.is_some() || self.invite.is_some()) && !session.holds_token();
        match steps.first().map(|step| step.op) {
            Some(Op::CreateRoom) => {}
            _ if creates && self.decision_config.is_none() => {
                return Err(invalid("grp:decision_config: a creator must give the new room's"));
            }
            _ if creates => steps.insert(0, Step::new(Op::CreateRoom, Value::Null)),
            Some(Op::Join) => {}
            _ if joins => steps.insert(0, Step::new(Op::Join, Value::Null)),
            _ => {}
        }
        let Some(step) = steps.first_mut().filter(|step| step.gives_seat()) else { return Ok(()) };
        let invite = self.invite.as_ref().filter(|_| step.op == Op::Join);
        let named = json!({ "display_name": self.display_name, "invite": invite, "password": self.password });
        for given in [json!(self.decision_config), named] {
            for (name, value) in Step::new(step.op, given).arguments {
                step.arguments.entry(name).or_insert(value);
            }
        }
        Ok(())
    }
}

impl Part {
    fn is_vote(&self) -> bool {
        self.media_type.as_deref() == Some(VOTE_TYPE)
    }

    /// The room or task that it names for itself.
    fn names(&self) -> impl Iterator<Item = &str> {
        let members = iter::once("slug").chain(self.is_vote().then_some("decision_id"));
        members.filter_map(|member| self.data.as_ref()?.get(member)?.as_str())
    }

    fn step(self, metadata: &Metadata) -> Result<Step, RpcError> {
        let is_vote = self.is_vote();
        match (self.text, self.data) {
            (Some(body), None) => {
                Ok(Step::new(Op::Discuss, json!({ "body": body, "stance": metadata.stance })))
            }
            (None, Some(vote)) if is_vote => Ok(response(vote)),
            (None, Some(arguments)) => operation(arguments),
            _ => Err(Kind::ContentType.because("a part must hold either text or data")),
        }
    }
}

fn response(mut vote: Map<String, Value>) -> Step {
    let abstains = vote.remove("abstain") == Some(true.into());
    // The task is already known, the room keeps its own time, and an abstention has no weight.
    vote.retain(|name, _| {
        !(matches!(name.as_str(), "decision_id" | "cast_at") || abstains && name == "weight")
    });
    Step::new(if abstains { Op::Abstain } else { Op::Choose }, vote.into())
}

fn operation(mut arguments: Map<String, Value>) -> Result<Step, RpcError> {
    let Some(Value::String(name)) = arguments.remove("operation") else {
        let why = format!("a data part must name its `operation`, or have the type {VOTE_TYPE}");
        return Err(invalid(why));
    };
    let op = Op::ALL.iter().find(|op| op.spec().catalog.is_some() && op.spec().name == name);
    let unknown = || invalid(format!("unknown operation {}; the card lists them", quote(&name)));
    Ok(Step::new(*op.ok_or_else(unknown)?, arguments.into()))
}

fn check_order(steps: &[Step], session: &Session) -> Result<(), RpcError> {
    if steps.iter().skip(1).any(Step::gives_seat) {
        return Err(invalid("a message can create or join a room only once, before anything else"));
    }
    match (steps.first().is_some_and(|step| step.op == Op::CreateRoom), &session.progress.task) {
        (true, Some(_)) => Err(invalid("a message that creates a room cannot name one")),
        (false, None) => Err(invalid(
            r#"name the room's slug as contextId, or send the data part {"operation":"create_room"}"#,
        )),
        _ => Ok(()),
    }
}

/// Derives idempotency keys, so that a message that is sent again acts once. A step that returns
/// a token takes only the header's key, because anyone may know a message's id.
fn assign_keys(steps: &mut [Step], header: Option<String>, message_id: &str) {
    let base = header.as_deref().or(Some(message_id)).filter(|base| !base.is_empty());
    for (n, step) in steps.iter_mut().enumerate() {
        step.idempotency_key = match step.gives_seat() {
            true => header.clone(),
            false => base.map(|base| Digest::keyed(base, format!("step {n}")).to_string()),
        };
    }
}
