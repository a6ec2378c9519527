//! The unsigned fields of `/outcome`, and whether they agree with the receipts beside them.

use quorate_tally::{Outcome, Tallies, TieBreak};
use serde::{Deserialize, Deserializer, Serialize, de::IgnoredAny};

use super::{Doubt, ReceiptContent, chain::Link, failed, room_url::slug, show};
use crate::Status;

/// A nullable field, or `None` where the record leaves it out and so claims nothing.
type Shown<T> = Option<Option<T>>;

fn shown<'de, D: Deserializer<'de>, T: Deserialize<'de>>(field: D) -> Result<Shown<T>, D::Error> {
    Option::deserialize(field).map(Some)
}

/// The body of a room's `/outcome`.
#[derive(Deserialize)]
pub struct OutcomeRecord {
    pub(super) decisions: Vec<Row>,
    pub(super) conclusion: Option<Row>,
    pub(super) after: Option<IgnoredAny>,
    pub(super) next_after: Option<IgnoredAny>,
    /// An export lists every decision again, without its receipt.
    #[serde(default)]
    agenda: Vec<Row>,
    slug: Option<String>,
    status: Option<String>,
    question: Option<String>,
    options: Option<Vec<String>>,
    resolved_at: Option<String>,
    resolved_outcome: Option<String>,
    #[serde(default, deserialize_with = "shown")]
    resolved_winner: Shown<String>,
    resolution_payload: Option<Counted>,
}

#[derive(Deserialize)]
struct Counted {
    outcome: Option<String>,
    winner: Option<String>,
    per_option_score: Option<Tallies>,
    cast_votes: Option<u32>,
    eligible_voters: Option<u32>,
    quorum_met: Option<bool>,
    tie_break: Option<TieBreak>,
}

/// A decision, or the conclusion.
#[derive(Deserialize)]
pub(super) struct Row {
    pub receipt_jws: Option<String>,
    seq: Option<u32>,
    question: Option<String>,
    options: Option<Vec<String>>,
    agreement: Option<bool>,
    status: Option<String>,
    resolved_at: Option<String>,
    tie_break: Option<TieBreak>,
    resolved_outcome: Option<String>,
    #[serde(default, deserialize_with = "shown")]
    resolved_winner: Shown<String>,
    tallies: Option<Tallies>,
    #[serde(default, deserialize_with = "shown")]
    cancel_reason: Shown<String>,
    #[serde(default, deserialize_with = "shown")]
    closing_statement: Shown<String>,
    #[serde(default, deserialize_with = "shown")]
    prev_hash: Shown<String>,
    receipt_hash: Option<String>,
}

fn is_undecided(status: &str) -> bool {
    matches!(status, "open" | "proposing" | "voting" | "expired")
}

/// Compares what a record shows at one place with what is signed for it.
struct Beside<'a> {
    place: String,
    signed: &'a ReceiptContent,
}

impl Beside<'_> {
    fn same<T: PartialEq + Serialize>(
        &self,
        field: &str,
        shown: Option<&T>,
        signed: &T,
    ) -> Result<(), Doubt> {
        match shown.filter(|shown| *shown != signed) {
            Some(shown) => self.differs(field, show(shown), show(signed)),
            None => Ok(()),
        }
    }

    fn differs(&self, field: &str, shown: String, signed: String) -> Result<(), Doubt> {
        failed(format!("{} shows {field} {shown}, but its receipt signs {signed}", self.place))
    }

    fn result(
        &self,
        question: Option<&String>,
        winner: &Shown<String>,
        outcome: Option<&str>,
    ) -> Result<(), Doubt> {
        // Another host may sign no question, and then there is none to contradict.
        let signed_question = &self.signed.parameters.question;
        self.same("question", question.filter(|_| !signed_question.is_empty()), signed_question)?;
        self.same("resolved_winner", winner.as_ref(), &self.signed.winner)?;
        match outcome.filter(|outcome| !self.allows_outcome(outcome)) {
            Some(outcome) => {
                let signed = self.signed.mechanism_outcome.map(|outcome| show(&outcome));
                let signed = signed.unwrap_or_else(|| show(&self.signed.status));
                self.differs("resolved_outcome", show(&outcome), signed)
            }
            None => Ok(()),
        }
    }

    fn options(&self, shown: Option<&Vec<String>>) -> Result<(), Doubt> {
        let signed = &self.signed.parameters.options;
        let is_known = self.signed.has_electorate || !signed.is_empty();
        self.same("options", shown.filter(|_| is_known), signed)
    }

    /// Only a receipt with a trace is known to sign its draws, and the time of its seal.
    fn traced(&self, at: Option<&String>, draw: Option<&TieBreak>) -> Result<(), Doubt> {
        let Some(trace) = &self.signed.trace else { return Ok(()) };
        self.same("resolved_at", at, &self.signed.windows.voting_ended_at)?;
        match draw.filter(|draw| !trace.tie_breaks.contains(draw)) {
            Some(draw) => self.differs("tie_break", show(draw), "no such draw".into()),
            None => Ok(()),
        }
    }

    fn counted(&self, shown: &Counted) -> Result<(), Doubt> {
        let signed = self.signed;
        self.result(None, &shown.winner.clone().map(Some), shown.outcome.as_deref())?;
        self.same("per_option_score", shown.per_option_score.as_ref(), &signed.tallies)?;
        self.same("quorum_met", shown.quorum_met.as_ref(), &(signed.status != Status::NoQuorum))?;
        if let Some(turnout) = signed.turnout {
            self.same("cast_votes", shown.cast_votes.as_ref(), &turnout.cast_votes)?;
            self.same("eligible_voters", shown.eligible_voters.as_ref(), &turnout.eligible_voters)?;
        }
        self.traced(None, shown.tie_break.as_ref())
    }

    fn allows_outcome(&self, shown: &str) -> bool {
        let signed = self.signed.mechanism_outcome;
        match (self.signed.status, shown) {
            (Status::Completed, "pass") => signed.is_none_or(|it| it == Outcome::Pass),
            (Status::Completed, "plurality_pass") => {
                signed.is_none_or(|it| it == Outcome::PluralityPass)
            }
            (Status::Rejected, "tied") => signed.is_none(),
            (Status::Rejected | Status::Tied | Status::NoQuorum, "no_pass")
            | (Status::Tied, "tied")
            | (Status::Canceled, "canceled") => true,
            _ => false,
        }
    }
}

impl Row {
    /// A row without a receipt is an open decision, and may show no result.
    pub fn is_open(&self) -> Result<(), Doubt> {
        let shows_result = !self.status.as_deref().is_none_or(is_undecided)
            || self.receipt_hash.is_some()
            || self.resolved_at.is_some()
            || self.resolved_outcome.is_some()
            || matches!(self.resolved_winner, Some(Some(_)))
            || self.tallies.as_ref().is_some_and(|tallies| !tallies.is_empty())
            || self.tie_break.is_some();
        if !shows_result {
            return Ok(());
        }
        let name = self.seq.map_or("an entry".into(), |seq| format!("decision {seq}"));
        failed(format!("{name} shows a result but has no receipt"))
    }

    pub fn agrees_with(&self, link: Link) -> Result<(), Doubt> {
        let signed = link.content;
        let row = Beside { place: link.name(), signed };
        row.same("seq", self.seq.as_ref(), &signed.sequence)?;
        row.same("receipt_hash", self.receipt_hash.as_ref(), &link.hash.to_owned())?;
        row.same("prev_hash", self.prev_hash.as_ref(), &signed.prev_hash)?;
        row.result(
            self.question.as_ref(),
            &self.resolved_winner,
            self.resolved_outcome.as_deref(),
        )?;
        row.options(self.options.as_ref())?;
        row.traced(self.resolved_at.as_ref(), self.tie_break.as_ref())?;
        row.same("tallies", self.tallies.as_ref(), &signed.tallies)?;
        row.same("cancel_reason", self.cancel_reason.as_ref(), &signed.cancel_reason)?;
        row.same("closing_statement", self.closing_statement.as_ref(), &signed.closing_statement)?;
        // Neither a cancellation nor an empty slate is marked as an agreement.
        if signed.status != Status::Canceled && !signed.parameters.options.is_empty() {
            let marked = signed.parameters.agreement == Some(true);
            row.same("agreement", self.agreement.as_ref(), &marked)?;
        }
        // Other hosts call every sealed decision "resolved".
        match self.status.as_ref().filter(|status| *status != "resolved").map(show) {
            Some(status) if status != show(&signed.status) => {
                row.differs("status", status, show(&signed.status))
            }
            _ => Ok(()),
        }
    }
}

impl OutcomeRecord {
    /// Checks the top-level fields against the whole chain. `last_listed` is the last decision in
    /// the record's own order, which another host may describe instead of the last one sealed.
    pub(super) fn agrees_with(
        &self,
        chain: &[Link],
        last_listed: Option<Link>,
    ) -> Result<(), Doubt> {
        let Some(end) = chain.last() else { return Ok(()) };
        self.agenda_agrees_with(chain)?;
        let record = Beside { place: "the record".into(), signed: end.content };
        record.same("slug", self.slug.as_ref(), &slug(&end.content.room).to_owned())?;
        match self.status.as_deref() {
            Some("concluded") if !end.is_conclusion() => {
                return failed("the record says that the room concluded, but has no conclusion");
            }
            Some(status) if status != "concluded" && end.is_conclusion() => {
                return record.differs("status", show(&status), "a conclusion".into());
            }
            Some(status)
                if !is_undecided(status) && !matches!(status, "resolved" | "concluded") =>
            {
                return record.differs("status", show(&status), show(&end.content.status));
            }
            _ => {}
        }

        let shows_result = self.resolved_at.is_some()
            || self.resolved_outcome.is_some()
            || matches!(self.resolved_winner, Some(Some(_)))
            || self.resolution_payload.is_some();
        let nothing_is_open = end.is_conclusion() || self.status.as_deref() == Some("resolved");
        match chain.iter().rfind(|link| !link.is_conclusion()) {
            Some(last) if shows_result || nothing_is_open => self
                .describes(*last)
                .or_else(|doubt| last_listed.and_then(|it| self.describes(it).ok()).ok_or(doubt)),
            None if shows_result => failed("the record shows a result that nobody signed"),
            _ => Ok(()),
        }
    }

    fn agenda_agrees_with(&self, chain: &[Link]) -> Result<(), Doubt> {
        let decisions = || chain.iter().filter(|link| !link.is_conclusion());
        self.agenda.iter().try_for_each(|row| {
            match decisions().find(|link| Some(link.content.sequence) == row.seq) {
                Some(link) => row.agrees_with(*link),
                None => row.is_open(),
            }
        })
    }

    fn describes(&self, link: Link) -> Result<(), Doubt> {
        let place = format!("the record's summary of {}", link.name());
        let summary = Beside { place, signed: link.content };
        let outcome = self.resolved_outcome.as_deref();
        summary.result(self.question.as_ref(), &self.resolved_winner, outcome)?;
        summary.traced(self.resolved_at.as_ref(), None)?;
        self.resolution_payload.iter().try_for_each(|counted| summary.counted(counted))?;
        summary.options(self.options.as_ref())
    }
}
