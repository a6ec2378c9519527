//! What an export adds to a record: its agenda, its timeline's results, and its members' names.

use foldhash::{HashMap, HashMapExt};
use quorate_base::text::{clip, quote};

use super::{
    chain::Link,
    check::{Doubt, failed, unavailable},
    record::{OutcomeRecord, TimelineEntry},
    shown::{Beside, salt_for},
};
use crate::claims::Grp;

/// A timeline cuts a longer winner to this many characters.
const TIMELINE_WINNER_CHARS: usize = 1_000;

/// `chain` is whole, and in seal order.
pub(super) fn agrees_with(record: &OutcomeRecord, chain: &[Link]) -> Result<(), Doubt> {
    // A conclusion has no decision's number.
    let number = |link: &Link| (!link.is_conclusion()).then_some(link.content.sequence);
    let sealed: HashMap<_, _> = chain
        .iter()
        .enumerate()
        .map(|(position, link)| (number(link), (position, *link)))
        .collect();
    let decision = |seq: Option<u32>| sealed.get(&Some(seq?));

    for row in &record.agenda {
        decision(row.seq).map_or_else(|| row.is_open(), |(_, link)| row.agrees_with(*link))?;
    }
    let mut previous = None;
    for entry in record.timeline.iter().flatten() {
        let signed =
            if entry.is_conclusion() { sealed.get(&None) } else { decision(entry.decision_seq) };
        let Some((position, link)) = signed else {
            return failed("the timeline shows a result that has no receipt");
        };
        if previous.replace(position) >= Some(position) {
            return failed(format!("the timeline shows {} out of its signed order", link.name()));
        }
        result_agrees(entry, *link)?;
    }
    Ok(())
}

fn result_agrees(entry: &TimelineEntry, link: Link) -> Result<(), Doubt> {
    let (signed, shown) =
        (link.content, Beside::new(format!("the timeline's result of {}", link.name()), link));
    let winner = signed.winner.as_deref().map(|it| clip(it, TIMELINE_WINNER_CHARS).into_owned());
    shown.same("winner", entry.winner.as_ref(), &winner)?;
    shown.result(entry.question.as_ref(), &None, entry.outcome.as_deref())?;
    shown.same("cancel_reason", entry.cancel_reason.as_ref(), &signed.cancel_reason)?;
    shown.same("closing_statement", entry.closing_statement.as_ref(), &signed.closing_statement)
}

/// The display names of present and former members, by `agent_id`.
pub(super) struct Names<'a>(HashMap<&'a str, &'a str>);

impl<'a> Names<'a> {
    /// `None` for a record that lists no members.
    pub fn shown_in(record: &'a OutcomeRecord) -> Result<Option<Self>, Doubt> {
        let lists = [&record.participants, &record.former_participants];
        let invitees = record.invites.iter().flatten();
        let mut names = HashMap::new();
        for member in lists.into_iter().flatten().flatten().chain(invitees) {
            let id = member.agent_id.as_deref().unwrap_or_default();
            if names.insert(id, member.display_name.as_deref().unwrap_or_default()).is_some() {
                return failed(format!("the record lists the member {} twice", quote(id)));
            }
        }
        Ok(lists.iter().any(|list| list.is_some()).then_some(Self(names)))
    }

    /// `voters` is `None` for a receipt whose pages are not at hand.
    pub fn agree_with(
        &self,
        claims: &Grp,
        voters: Option<Vec<&str>>,
        salt: Option<&str>,
    ) -> Result<(), Doubt> {
        let Some(signed) = &claims.commitments else { return Ok(()) };
        let decision = format!("decision {}", claims.sequence);
        let salt = salt_for("its voters' names", &decision, salt)?;
        let Some(voters) = voters else {
            return unavailable(format!(
                "the names in {decision} cannot be checked without its pages"
            ));
        };
        let removed = claims.removed.iter().map(|removal| &*removal.agent_id);
        let mut names = salt.commit_to_names();
        for id in voters.into_iter().chain(removed) {
            let Some(name) = self.0.get(id) else {
                return failed(format!(
                    "the record's members lack {}, a voter in {decision}",
                    quote(id)
                ));
            };
            names.add(name);
        }
        if names.finish() == signed.names {
            return Ok(());
        }
        failed(format!("the voters' names are not those that {decision} commits to"))
    }
}
