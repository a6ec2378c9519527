//! A room's record as it is shown: the body of `/outcome`, or an export. None of it is signed.

use std::{collections::BTreeMap, fmt, marker::PhantomData};

use quorate_tally::{Tallies, TieBreak};
use serde::{
    Deserialize, Deserializer,
    de::{Error, IgnoredAny, SeqAccess, Visitor},
};

/// A nullable field, or `None` where the record leaves it out and so claims nothing.
pub(super) type Shown<T> = Option<Option<T>>;

/// The members that no check reads, with `None` for those that are null.
pub(super) type Others = BTreeMap<String, Option<IgnoredAny>>;

/// The body of a room's `/outcome`, or its export.
#[derive(Deserialize)]
pub struct OutcomeRecord {
    #[serde(deserialize_with = "list")]
    pub(super) decisions: Vec<Row>,
    pub(super) conclusion: Option<Row>,
    #[serde(default)]
    pub(super) moves: Vec<ShownMove>,
    pub(super) after: Option<IgnoredAny>,
    pub(super) next_after: Option<IgnoredAny>,
    pub(super) slug: Option<String>,
    pub(super) status: Option<String>,
    pub(super) question: Option<String>,
    #[serde(default, deserialize_with = "shown")]
    pub(super) context: Shown<String>,
    pub(super) options: Option<Vec<String>>,
    pub(super) resolved_at: Option<String>,
    pub(super) resolved_outcome: Option<String>,
    #[serde(default, deserialize_with = "shown")]
    pub(super) resolved_winner: Shown<String>,
    pub(super) resolution_payload: Option<Counted>,
    /// Empty too where the host does not list them.
    #[serde(default, deserialize_with = "list")]
    pub(super) decisions_open: Vec<Row>,
    /// An export lists every decision again, without its receipt.
    #[serde(default, deserialize_with = "list")]
    pub(super) agenda: Vec<Row>,
    #[serde(default, deserialize_with = "optional_list")]
    pub(super) participants: Option<Vec<Member>>,
    #[serde(default, deserialize_with = "optional_list")]
    pub(super) former_participants: Option<Vec<Member>>,
    /// A roll names those who had not joined by their invites.
    #[serde(default, deserialize_with = "optional_list")]
    pub(super) invites: Option<Vec<Member>>,
    #[serde(default, deserialize_with = "optional_list")]
    pub(super) timeline: Option<Vec<TimelineEntry>>,
    #[serde(flatten)]
    pub(super) others: Others,
}

#[derive(Deserialize)]
pub(super) struct ShownMove {
    pub from: String,
    pub to: String,
    pub departure_jws: String,
    pub arrival_jws: String,
}

#[derive(Deserialize)]
pub(super) struct Counted {
    pub outcome: Option<String>,
    pub winner: Option<String>,
    pub per_option_score: Option<Tallies>,
    pub cast_votes: Option<u32>,
    pub eligible_voters: Option<u32>,
    pub quorum_met: Option<bool>,
    pub tie_break: Option<TieBreak>,
    pub rules: Option<String>,
    pub signed: Option<bool>,
    pub roll: Option<Tallies>,
    pub winners: Option<Vec<String>>,
    pub carried: Option<bool>,
    #[serde(flatten)]
    pub others: Others,
}

/// What is shown of one decision, or of the conclusion.
#[derive(Deserialize)]
pub struct Row {
    pub(super) receipt_jws: Option<String>,
    pub(super) seq: Option<u32>,
    pub(super) question: Option<String>,
    #[serde(default, deserialize_with = "shown")]
    pub(super) context: Shown<String>,
    pub(super) salt: Option<String>,
    pub(super) options: Option<Vec<String>>,
    pub(super) agreement: Option<bool>,
    pub(super) status: Option<String>,
    pub(super) resolved_at: Option<String>,
    pub(super) tie_break: Option<TieBreak>,
    pub(super) resolved_outcome: Option<String>,
    #[serde(default, deserialize_with = "shown")]
    pub(super) resolved_winner: Shown<String>,
    pub(super) tallies: Option<Tallies>,
    #[serde(default, deserialize_with = "shown")]
    pub(super) cancel_reason: Shown<String>,
    #[serde(default, deserialize_with = "shown")]
    pub(super) closing_statement: Shown<String>,
    #[serde(default, deserialize_with = "shown")]
    pub(super) prev_hash: Shown<String>,
    pub(super) receipt_hash: Option<String>,
    pub(super) receipt_pages: Option<u32>,
    /// They go to [`Recounts`](super::Recounts), one at a time.
    pub(super) pages: Option<IgnoredAny>,
    pub(super) rules: Option<String>,
    pub(super) signed: Option<bool>,
    pub(super) roll: Option<Tallies>,
    pub(super) winners: Option<Vec<String>>,
    pub(super) carried: Option<bool>,
    #[serde(flatten)]
    pub(super) others: Others,
}

#[derive(Deserialize)]
pub(super) struct Member {
    pub agent_id: Option<String>,
    #[serde(alias = "label")]
    pub display_name: Option<String>,
}

/// An entry of an export's timeline. Only those that state a result are kept.
#[derive(Deserialize)]
pub(super) struct TimelineEntry {
    #[serde(rename = "type", default)]
    pub kind: String,
    pub decision_seq: Option<u32>,
    pub question: Option<String>,
    #[serde(default, deserialize_with = "shown")]
    pub winner: Shown<String>,
    pub outcome: Option<String>,
    #[serde(default, deserialize_with = "shown")]
    pub cancel_reason: Shown<String>,
    #[serde(default, deserialize_with = "shown")]
    pub closing_statement: Shown<String>,
}

pub(super) fn is_undecided(status: &str) -> bool {
    matches!(status, "open" | "proposing" | "voting" | "expired")
}

impl OutcomeRecord {
    pub(super) fn rows(&self) -> impl Iterator<Item = &Row> {
        self.decisions.iter().chain(&self.conclusion)
    }

    pub(super) fn shows_result(&self) -> bool {
        self.resolved_at.is_some()
            || self.resolved_outcome.is_some()
            || matches!(self.resolved_winner, Some(Some(_)))
            || self.resolution_payload.is_some()
    }

    /// Otherwise its top-level question is that of a decision that is still open.
    pub(super) fn summarises_a_sealed_decision(&self) -> bool {
        self.shows_result()
            || self.conclusion.is_some()
            || self.status.as_deref() == Some("resolved")
    }
}

impl Row {
    pub(super) fn shows_result(&self) -> bool {
        !self.status.as_deref().is_none_or(is_undecided)
            || self.receipt_hash.is_some()
            || self.resolved_at.is_some()
            || self.resolved_outcome.is_some()
            || matches!(self.resolved_winner, Some(Some(_)))
            || self.tallies.as_ref().is_some_and(|tallies| !tallies.is_empty())
            || self.tie_break.is_some()
            || self.winners.is_some()
            || self.carried.is_some()
    }
}

impl TimelineEntry {
    pub fn is_conclusion(&self) -> bool {
        self.kind == "room_concluded"
    }
}

/// An item of one of a record's lists, which are filtered and bounded as they are read so that a
/// small file cannot take much memory.
trait Item {
    /// The most items of one list that are kept.
    const MAX: usize = 100_000;

    fn is_kept(&self) -> bool;
}

impl Item for Row {
    fn is_kept(&self) -> bool {
        self.receipt_jws.is_some()
            || self.seq.is_some()
            || self.question.is_some()
            || !self.others.is_empty()
            || self.shows_result()
    }
}

impl Item for Member {
    const MAX: usize = 1_000_000;

    fn is_kept(&self) -> bool {
        self.agent_id.is_some()
    }
}

impl Item for TimelineEntry {
    fn is_kept(&self) -> bool {
        self.kind == "decision_resolved" || self.is_conclusion()
    }
}

fn list<'de, D: Deserializer<'de>, T: Item + Deserialize<'de>>(
    field: D,
) -> Result<Vec<T>, D::Error> {
    struct List<T>(PhantomData<T>);

    impl<'de, T: Item + Deserialize<'de>> Visitor<'de> for List<T> {
        type Value = Vec<T>;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("an array")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Vec<T>, A::Error> {
            let mut kept = Vec::new();
            while let Some(item) = items.next_element::<T>()? {
                kept.extend(item.is_kept().then_some(item));
                if kept.len() > T::MAX {
                    return Err(A::Error::custom(format!("the limit is {} entries", T::MAX)));
                }
            }
            Ok(kept)
        }
    }

    field.deserialize_seq(List(PhantomData))
}

fn optional_list<'de, D: Deserializer<'de>, T: Item + Deserialize<'de>>(
    field: D,
) -> Result<Option<Vec<T>>, D::Error> {
    list(field).map(Some)
}

fn shown<'de, D: Deserializer<'de>, T: Deserialize<'de>>(field: D) -> Result<Shown<T>, D::Error> {
    Option::deserialize(field).map(Some)
}
