//! Reading a tool's arguments, over MCP or in an A2A data part.
//!
//! They are those of the REST call, beside what REST carries in the path and the headers. Models
//! and forms fill in what they mean to leave out, so a filler is dropped wherever that is safe.

use std::collections::BTreeMap;

use quorate_base::{
    error::{Result, invalid},
    text::quote,
};
use serde_json::{
    Map, Value,
    value::{RawValue, to_raw_value},
};

use crate::{Arguments, Credentials, Draft, Op, rules_config::RULES};
use quorate_room::access::Access;

/// Each stays as it was written, so that the room reads exactly the ballot that was sent.
pub(crate) type ToolArguments<'a> = BTreeMap<String, &'a RawValue>;

/// The optional arguments for which `""` means the same as leaving them out. For any other it is
/// refused, because the default would admit more people or count votes differently than the caller
/// may have meant: a new room's `password`, `eligible`, `agreement`, an invite's `role`, `expected`,
/// `single_use`, `binding`, `weight` and `expires_at`, a `key`, `rules`, and each setting.
const DROPPED_WHEN_EMPTY: &[&str] = &[
    "about",
    "after",
    "config",
    "context",
    "decision",
    "decision_id",
    "defer_first_decision",
    "display_name",
    "event_types",
    "include",
    "invite",
    "limit",
    "options",
    "proposal_window",
    "question",
    "rationale",
    "receipt",
    "seen",
    "signature",
    "since",
    "since_event_id",
    "since_seq",
    "stance",
    "statement",
    "tracker",
    "voting_window",
    "wait",
    "weight",
];

/// The settings that a null removes, where for the others it can only be a filler.
pub(super) const REMOVABLE_SETTINGS: [&str; 2] = ["quorum", "max_participants"];

/// The name of the argument that holds [`Draft::target`], if the tool has one.
pub(super) fn target_argument(op: Op) -> Option<&'static str> {
    op.target_name().or((op == Op::DeleteRoom).then_some("confirm"))
}

/// The slug in a room's page or API URL. Any other text is returned as it is.
pub(crate) fn slug_in(text: &str) -> &str {
    let address = text.trim().split(['?', '#']).next().unwrap_or_default();
    let path = ["/r/", "/api/rooms/"].iter().find_map(|before| address.split_once(before));
    path.and_then(|(_, rest)| rest.split('/').next()).unwrap_or(text)
}

/// `credentials` are those of the request, which the tool's own arguments override.
pub(crate) fn draft(
    op: Op,
    arguments: ToolArguments,
    mut credentials: Credentials,
) -> Result<Draft> {
    let settings = settings_without_nulls(op, &arguments)?;
    let mut arguments: ToolArguments = arguments;
    arguments.extend(settings.iter().map(|(name, value)| ((*name).to_owned(), &**value)));
    arguments.retain(|name, value| value.get() != r#""""# || !is_dropped_when_empty(op, name));

    let op = if op == Op::Outcome { outcome_or_result(&mut arguments)? } else { op };

    let mut take = |name: &str| match arguments.remove(name) {
        Some(value) => serde_json::from_str::<Option<String>>(value.get())
            .map(|text| text.filter(|text| !text.is_empty()))
            .map_err(|_| invalid(format!("{name}: must be a string"))),
        None => Ok(None),
    };
    let mut require = |name| take(name)?.ok_or_else(|| invalid(format!("missing field `{name}`")));
    let slug = match op {
        Op::CreateRoom => String::new(),
        _ => slug_in(&require("slug")?).to_owned(),
    };
    let target = match target_argument(op).map(require).transpose()? {
        Some(room) if op == Op::DeleteRoom => Some(slug_in(&room).to_owned()),
        target => target,
    };
    credentials.bearer = take("token")?.or(credentials.bearer);
    credentials.idempotency_key = take("idempotency_key")?.or(credentials.idempotency_key);
    if op.spec().access == Access::Reader {
        credentials.password = take("password")?.or(credentials.password);
    }
    let arguments = Arguments::json(serde_json::to_string(&arguments)?);
    Ok(Draft { op, slug, target, arguments, credentials })
}

/// The tool `outcome` reads the chain, unless it names a decision or says whether it wants a receipt.
fn outcome_or_result(arguments: &mut ToolArguments) -> Result<Op> {
    arguments.retain(|_, value| value.get() != "null");
    let has = |name| arguments.contains_key(name);
    match (has("decision"), has("limit") || has("after"), has("receipt")) {
        (true, true, _) => Err(invalid("give either decision, or limit and after")),
        (true, ..) | (false, false, true) => Ok(Op::DecisionResult),
        (false, ..) => {
            arguments.remove("receipt");
            Ok(Op::Outcome)
        }
    }
}

fn is_dropped_when_empty(op: Op, name: &str) -> bool {
    match (op, name) {
        // To join without a password opens nothing that an empty one would not.
        (Op::Join, "password") | (Op::Wait | Op::Choose | Op::Abstain, "for") => true,
        (Op::CreateInvite | Op::SetRole, "weight") => false,
        _ => DROPPED_WHEN_EMPTY.contains(&name),
    }
}

/// The argument that holds a room's settings or a question's rules, and its value without fillers, if it has any.
fn settings_without_nulls(
    op: Op,
    arguments: &ToolArguments,
) -> Result<Option<(&'static str, Box<RawValue>)>> {
    let names: &[_] = match op {
        Op::CreateRoom => &["config"],
        Op::UpdateSettings => &["settings", "config"],
        Op::Ask => &["rules"],
        _ => &[],
    };
    let read = |name: &&'static str| {
        Some((*name, serde_json::from_str(arguments.get(*name)?.get()).ok()?))
    };
    let Some((name, given)): Option<(_, Map<_, _>)> = names.iter().find_map(read) else {
        return Ok(None);
    };
    let nulls = given.iter().filter(|(_, value)| value.is_null()).map(|(key, _)| key.as_str());
    let (removals, fillers): (Vec<_>, Vec<_>) = nulls.partition(|key| match op {
        Op::UpdateSettings => REMOVABLE_SETTINGS.contains(key),
        // Whoever sends nearly every rule is filling in a form, and does not mean to drop the room's.
        Op::Ask => given.len() < RULES.len() - 1,
        _ => false,
    });
    if let (Some(removal), Some(filler)) = (removals.first(), fillers.first()) {
        return Err(invalid(format!(
            "{name}.{removal}: null removes this setting, but {} is null too, which suggests that both were meant to stay",
            quote(filler)
        ))
        .hint("leave out the settings that are not to change"));
    }
    let mut kept = given.clone();
    kept.retain(|key, value| !value.is_null() || removals.contains(&key.as_str()));
    for inner in kept.values_mut().filter_map(Value::as_object_mut) {
        inner.retain(|_, value| !value.is_null());
    }
    Ok((kept != given).then(|| to_raw_value(&kept)).transpose()?.map(|value| (name, value)))
}
