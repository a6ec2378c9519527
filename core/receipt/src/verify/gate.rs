//! The gate: whether a room has approved one exact action.

use std::collections::BTreeSet;

use quorate_base::{digest::Digest, text::quote};
use quorate_tally::{Marks, OptionIx, Shape, Tallies};
use serde::{Deserialize, Serialize};

use super::{
    check::{Verdict, counted},
    content::{CastVote, FullReceipt},
    outcome::OutcomeReport,
    paged::{Recount, Recounts},
    receipt::read_receipt,
    record::OutcomeRecord,
};
use crate::{ballot::VoterKey, jose::KeySet, outcome::Status, pages::read_marks};

/// What a script requires before it acts.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Gate {
    /// Compared byte for byte.
    pub question: String,
    pub winner: String,
    /// How many ballots must be for the winner. With `signers` the default is one.
    pub at_least: Option<u32>,
    /// Only ballots that these keys signed count, and each key counts once.
    pub signers: Option<Vec<VoterKey>>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct GateReport {
    pub passed: bool,
    /// The first part of the gate that does not hold.
    pub failure: Option<GateFailure>,
    /// Whether waiting could change that, because the question has yet to be asked or to seal.
    pub pending: bool,
    /// The number of the latest sealed decision with that question.
    pub decision: Option<u32>,
    pub ballots_for: u32,
    pub ballots_needed: u32,
    /// Empty unless the receipt itself says who chose what; its pages are counted, but not listed.
    pub ballots: Vec<GateBallot>,
    pub record: OutcomeReport,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct GateFailure {
    pub part: GatePart,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
pub enum GatePart {
    Record,
    Question,
    Winner,
    Ballots,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct GateBallot {
    #[serde(flatten)]
    pub vote: CastVote,
    /// The `x` of the key that signed it.
    pub key: Option<String>,
    /// Whether it is among `ballots_for`.
    pub counted: bool,
}

impl Gate {
    /// With `room`, a room's page or API URL, the receipts must name that room. `recounts` is from
    /// [`Recounts::for_gate`], and may be empty where no receipt has pages.
    pub fn check(
        &self,
        record: &OutcomeRecord,
        keys: &KeySet,
        room: Option<&str>,
        recounts: &Recounts,
    ) -> GateReport {
        let receipts: Vec<_> = record.rows().filter_map(|row| row.receipt_jws.as_deref()).collect();
        let report = recounts.verify_outcome(record, keys, room);
        self.judge(report, (&receipts, recounts), questions(record))
    }

    /// One receipt cannot show that no later decision asked the same.
    pub fn check_receipt(
        &self,
        jws: &str,
        keys: &KeySet,
        room: Option<&str>,
        recounts: &Recounts,
    ) -> GateReport {
        let report = recounts.verify_lone_receipt(jws, &[], keys, room);
        self.judge(report, (&[jws], recounts), Some(Vec::new()))
    }

    fn judge(
        &self,
        record: OutcomeReport,
        (receipts, recounts): (&[&str], &Recounts),
        asked: Questions,
    ) -> GateReport {
        let mut report = GateReport {
            passed: false,
            failure: None,
            pending: false,
            decision: None,
            ballots_for: 0,
            ballots_needed: self.at_least.unwrap_or(self.signers.is_some().into()),
            ballots: Vec::new(),
            record,
        };
        let latest = report.latest_receipt(receipts, asked, self);
        let verdict = latest.and_then(|(it, hash)| report.judge(it, recounts.of(&hash), self));
        report.failure = verdict.err().map(|(part, reason)| GateFailure { part, reason });
        report.passed = report.failure.is_none();
        report
    }
}

/// The questions that a record shows, by number; `None` if it may leave out the latest.
type Questions<'a> = Option<Vec<(u32, &'a String)>>;

fn questions(record: &OutcomeRecord) -> Questions<'_> {
    let is_deciding = matches!(record.status.as_deref(), Some("proposing" | "voting"))
        || (!record.summarises_a_sealed_decision()
            && record.question.as_ref().is_some_and(|it| !it.is_empty()));
    let listed = record.decisions_open.iter().chain(&record.agenda);
    let listed: Vec<_> =
        listed.map(|it| it.seq.zip(it.question.as_ref())).collect::<Option<_>>()?;
    (record.next_after.is_none() && !(is_deciding && listed.is_empty())).then_some(listed)
}

impl GateReport {
    fn judge(
        &mut self,
        receipt: FullReceipt,
        paged: Option<&Recount>,
        gate: &Gate,
    ) -> Result<(), (GatePart, String)> {
        let (content, winner) = (&receipt.content, quote(&gate.winner));
        let (seq, has_won) = (content.sequence, content.winners.contains(&gate.winner));
        let lost = match (&content.winner, content.status) {
            (Some(other), _) => format!("{} won decision {seq}, not {winner}", quote(other)),
            (None, Status::Canceled) => format!("decision {seq} was canceled"),
            (None, Status::NoQuorum) => format!("decision {seq} had no quorum"),
            (None, _) => format!("nothing won decision {seq}, so {winner} did not"),
        };
        self.decision = Some(seq);
        // Any host could claim that another's room moved to it, signed ballots and all.
        if self.record.room.as_ref() != Some(&content.room) {
            let why = format!("decision {seq} was sealed before the room moved; ask again");
            return Err((GatePart::Record, why));
        }
        self.count_ballots(receipt, paged, gate);
        if !has_won {
            return Err((GatePart::Winner, lost));
        }
        if self.ballots_for < self.ballots_needed {
            let ballots = counted(self.ballots_for as usize, "ballot");
            let whose = if gate.signers.is_some() { " signed by distinct signers" } else { "" };
            let needed = self.ballots_needed;
            return Err((
                GatePart::Ballots,
                format!(
                    "decision {seq} shows {ballots} for {winner}{whose}, and the gate needs {needed}"
                ),
            ));
        }
        Ok(())
    }

    /// With its hash.
    fn latest_receipt(
        &mut self,
        receipts: &[&str],
        asked: Questions,
        gate: &Gate,
    ) -> Result<(FullReceipt, String), (GatePart, String)> {
        let verified = &self.record;
        if !verified.ok && !verified.receipts.is_empty() {
            let reasons = &verified.reasons;
            let reason = match (verified.signature, verified.replay, verified.voters) {
                (Verdict::Failed, ..) => &reasons.signature,
                (_, Verdict::Failed, _) => &reasons.replay,
                (.., Verdict::Failed) => &reasons.voters,
                _ if verified.chain == Verdict::Failed => &reasons.chain,
                _ => match verified.receipts.iter().find(|it| !it.ok && it.content.is_some()) {
                    Some(lacks_pages) => &lacks_pages.reasons.replay,
                    None => &reasons.chain,
                },
            };
            return Err((GatePart::Record, reason.clone()));
        }
        let listed = verified.receipts.iter().zip(&verified.listed_at);
        let contents =
            listed.filter_map(|(receipt, place)| Some((receipt.content.as_ref()?, *place)));
        let decisions = contents.filter(|(content, _)| !content.is_conclusion());
        let matching = decisions.clone().filter(|(it, _)| it.parameters.question == gate.question);
        let latest = matching.map(|(content, place)| (content.sequence, place)).max();

        let sealed: BTreeSet<_> = decisions.map(|(content, _)| content.sequence).collect();
        let is_later = |seq: u32| !sealed.contains(&seq) && latest.is_none_or(|(it, _)| it < seq);
        let mut open = asked.iter().flatten();
        let question = quote(&gate.question);
        let reason = match (open.find(|(seq, it)| **it == gate.question && is_later(*seq)), latest)
        {
            (Some((seq, _)), _) => format!("decision {seq} asks {question}, and has not sealed"),
            _ if asked.is_none() => {
                format!(
                    "the record does not list every decision, and a later one may ask {question}"
                )
            }
            (None, None) => format!("no decision asks exactly {question}"),
            (None, Some((_, place))) => {
                let jws = receipts.get(place as usize).map_or("", |jws| jws.trim_ascii());
                return read_receipt(jws)
                    .map(|receipt| (receipt, Digest::of(jws).prefixed()))
                    .map_err(|it| (GatePart::Record, it.to_string()));
            }
        };
        self.pending = !verified.concluded;
        Err((GatePart::Question, reason))
    }

    fn count_ballots(&mut self, receipt: FullReceipt, paged: Option<&Recount>, gate: &Gate) {
        let FullReceipt { content, votes, signatures, ballots, .. } = receipt;
        let signers: Option<BTreeSet<_>> =
            gate.signers.as_ref().map(|keys| keys.iter().map(VoterKey::x).collect());
        let mut counted_keys = BTreeSet::new();
        let mut count = |is_for: bool, key: Option<&String>| {
            let is_trusted =
                signers.as_ref().is_none_or(|it| key.is_some_and(|key| it.contains(key)));
            let counted =
                is_trusted && is_for && key.is_none_or(|key| counted_keys.insert(key.clone()));
            self.ballots_for += u32::from(counted);
            counted
        };
        let spelled = |choice: &str| is_for(spelled_marks(choice, content.shape), &gate.winner);
        let key_of: foldhash::HashMap<_, _> =
            signatures.iter().map(|it| (&*it.agent_id, &it.key)).collect();
        for vote in votes {
            let key = key_of.get(&*vote.agent_id).copied();
            let counted = count(spelled(vote.choice.get()), key);
            self.ballots.push(GateBallot { vote, key: key.cloned(), counted });
        }
        for ballot in ballots.iter().flatten() {
            count(spelled(ballot.choice.get()), None);
        }
        let in_pages = paged.map_or(&[][..], |it| &it.ballots);
        let winner = (0..).zip(&content.parameters.options).find(|(_, it)| **it == gate.winner);
        for (choice, key) in in_pages {
            let marks = indexed_marks(choice, content.shape);
            count(winner.is_some_and(|(winner, _)| is_for(marks, &winner)), key.as_ref());
        }

        // Without ballots, a tally is a number of them only where each adds one to it.
        let is_hidden = self.ballots.is_empty() && ballots.is_none() && in_pages.is_empty();
        let roll_weight = content.parameters.roll_weight;
        let weighs_one = roll_weight.is_none() || roll_weight == content.voters.map(u64::from);
        let is_headcount = weighs_one && matches!(content.shape, Shape::Single | Shape::Approvals);
        if is_hidden && is_headcount && signers.is_none() {
            self.ballots_for = content.tallies.get(&gate.winner).map_or(0, |it| *it as u32);
        }
    }
}

/// What a ballot says, whether it names options by text or by index.
enum Marked<T> {
    /// What it chooses, approves or ranks first.
    Top(Vec<T>),
    Amounts(Vec<(T, f64)>),
}

impl<T> Marked<T> {
    fn listing(mut options: Vec<T>, shape: Shape) -> Self {
        if shape == Shape::Ranking {
            options.truncate(1);
        }
        Self::Top(options)
    }
}

fn spelled_marks(choice: &str, shape: Shape) -> Marked<String> {
    match shape {
        Shape::Single => Marked::Top(serde_json::from_str::<String>(choice).into_iter().collect()),
        Shape::Approvals | Shape::Ranking => {
            Marked::listing(serde_json::from_str(choice).unwrap_or_default(), shape)
        }
        Shape::Scores | Shape::Credits => {
            let amounts: Tallies = serde_json::from_str(choice).unwrap_or_default();
            Marked::Amounts(amounts.into_iter().collect())
        }
    }
}

fn indexed_marks(choice: &str, shape: Shape) -> Marked<OptionIx> {
    match read_marks(choice, shape) {
        Ok(Marks::One(option)) => Marked::Top(vec![option]),
        Ok(Marks::List(options)) => Marked::listing(options, shape),
        Ok(Marks::Amounts(amounts)) => Marked::Amounts(amounts),
        Err(_) => Marked::Top(Vec::new()),
    }
}

/// A ballot is for an option that it chooses, approves, ranks first, or scores above all others.
fn is_for<T: PartialEq>(marked: Marked<T>, option: &T) -> bool {
    match marked {
        Marked::Top(options) => options.contains(option),
        Marked::Amounts(amounts) => {
            let own = amounts.iter().find(|(it, _)| it == option);
            own.is_some_and(|(_, own)| {
                amounts.iter().all(|(it, other)| it == option || other < own)
            })
        }
    }
}
