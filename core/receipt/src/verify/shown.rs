//! The unsigned fields of `/outcome`, and whether they agree with the receipts beside them.

use quorate_base::digest::Digest;
use quorate_tally::{Outcome, Tallies, TieBreak};
use serde::Serialize;

use super::{
    chain::Link,
    check::{Doubt, failed, show, unavailable},
    content::ReceiptContent,
    record::{Counted, OutcomeRecord, Row, Shown, is_undecided},
    room_url::slug,
};
use crate::{commitment::Salt, outcome::Status};

/// The key to a receipt's commitments, without which `what` cannot be checked.
pub(super) fn salt_for(what: &str, place: &str, salt: Option<&str>) -> Result<Salt, Doubt> {
    match salt.and_then(Digest::parse) {
        Some(Digest(bytes)) => Ok(Salt(bytes)),
        None => unavailable(format!("{place} shows {what} without the salt needed to check it")),
    }
}

/// What is shown of a decision that has rules. Its fields are not flattened into the record's types,
/// because serde's code for that is large.
struct Ruled<'a> {
    rules: &'a Option<String>,
    signed: &'a Option<bool>,
    roll: &'a Option<Tallies>,
    winners: &'a Option<Vec<String>>,
    carried: &'a Option<bool>,
}

/// Compares what a record shows at one place with what is signed for it.
pub(super) struct Beside<'a> {
    place: String,
    signed: &'a ReceiptContent,
    salt: Option<&'a str>,
}

impl<'a> Beside<'a> {
    pub fn new(place: String, link: Link<'a>) -> Self {
        Self { place, signed: link.content, salt: link.salt }
    }

    pub fn same<T: PartialEq + Serialize>(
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

    pub fn result(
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
        let is_known = self.signed.form.is_quorate() || !signed.is_empty();
        self.same("options", shown.filter(|_| is_known), signed)
    }

    fn context(&self, shown: &Shown<String>) -> Result<(), Doubt> {
        let (Some(shown), Some(signed)) = (shown, &self.signed.commitments) else { return Ok(()) };
        let salt = salt_for("a context", &self.place, self.salt)?;
        if salt.commit_to_context(shown.as_deref()).is_ok_and(|it| it == signed.context) {
            return Ok(());
        }
        let (place, shown) = (&self.place, show(shown));
        failed(format!("{place} shows context {shown}, which is not what its receipt commits to"))
    }

    fn traced(&self, at: Option<&String>, draw: Option<&TieBreak>) -> Result<(), Doubt> {
        if !self.signed.signs_time_and_draws() {
            return Ok(());
        }
        self.same("resolved_at", at, &self.signed.windows.voting_ended_at)?;
        let draws = self.signed.trace.as_ref().map_or(&[][..], |trace| &trace.tie_breaks);
        match draw.filter(|draw| !draws.contains(draw)) {
            Some(draw) => self.differs("tie_break", show(draw), "no such draw".into()),
            None => Ok(()),
        }
    }

    fn ruled(&self, shown: Ruled) -> Result<(), Doubt> {
        let signed = self.signed;
        let (rules, carried) = (shown.rules.clone().map(Some), shown.carried.map(Some));
        self.same("rules", rules.as_ref(), &signed.rules)?;
        self.same("signed", shown.signed.as_ref(), &signed.signed_only)?;
        self.same("winners", shown.winners.as_ref(), &signed.winners)?;
        self.same("carried", carried.as_ref(), &signed.carried)?;
        let sizes = [
            ("voters", signed.voters.map(f64::from)),
            ("weight", signed.parameters.roll_weight.map(|it| it as f64)),
        ];
        sizes.into_iter().try_for_each(|(name, size)| {
            size.map_or(Ok(()), |size| {
                self.same("a roll of", shown.roll.as_ref().and_then(|it| it.get(name)), &size)
            })
        })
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
        let Counted { rules, signed, roll, winners, carried, .. } = shown;
        self.ruled(Ruled { rules, signed, roll, winners, carried })?;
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
    pub(super) fn is_open(&self) -> Result<(), Doubt> {
        if !self.shows_result() {
            return Ok(());
        }
        let name = self.seq.map_or("an entry".into(), |seq| format!("decision {seq}"));
        failed(format!("{name} shows a result but has no receipt"))
    }

    pub(super) fn agrees_with(&self, link: Link) -> Result<(), Doubt> {
        let signed = link.content;
        let row = Beside::new(link.name(), link);
        row.same("seq", self.seq.as_ref(), &signed.sequence)?;
        row.same("receipt_hash", self.receipt_hash.as_ref(), &link.hash.to_owned())?;
        let pages = signed.pages.map_or(0, |pages| pages.count);
        row.same("receipt_pages", self.receipt_pages.as_ref(), &pages)?;
        row.same("prev_hash", self.prev_hash.as_ref(), &signed.prev_hash)?;
        row.result(
            self.question.as_ref(),
            &self.resolved_winner,
            self.resolved_outcome.as_deref(),
        )?;
        row.options(self.options.as_ref())?;
        row.context(&self.context)?;
        row.traced(self.resolved_at.as_ref(), self.tie_break.as_ref())?;
        row.same("tallies", self.tallies.as_ref(), &signed.tallies)?;
        let Self { rules, signed: only_signed, roll, winners, carried, .. } = self;
        row.ruled(Ruled { rules, signed: only_signed, roll, winners, carried })?;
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
    /// Checks the top-level fields against the whole chain, which is in seal order.
    pub(super) fn agrees_with(&self, chain: &[Link]) -> Result<(), Doubt> {
        let Some(end) = chain.last() else { return Ok(()) };
        let record = Beside::new("the record".into(), *end);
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

        let decisions = chain.iter().filter(|link| !link.is_conclusion());
        match decisions.clone().next_back() {
            Some(last) if self.summarises_a_sealed_decision() => {
                self.describes(*last).or_else(|doubt| {
                    // Another host may describe its highest-numbered decision instead.
                    let highest = decisions.max_by_key(|link| link.content.sequence);
                    let foreign = highest.filter(|link| !link.content.form.is_quorate());
                    foreign.and_then(|link| self.describes(*link).ok()).ok_or(doubt)
                })
            }
            None if self.shows_result() => failed("the record shows a result that nobody signed"),
            _ => Ok(()),
        }
    }

    fn describes(&self, link: Link) -> Result<(), Doubt> {
        let place = format!("the record's summary of {}", link.name());
        let summary = Beside::new(place, link);
        let outcome = self.resolved_outcome.as_deref();
        summary.result(self.question.as_ref(), &self.resolved_winner, outcome)?;
        summary.traced(self.resolved_at.as_ref(), None)?;
        self.resolution_payload.iter().try_for_each(|counted| summary.counted(counted))?;
        summary.context(&self.context)?;
        summary.options(self.options.as_ref())
    }
}
