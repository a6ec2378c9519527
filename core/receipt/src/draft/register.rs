//! Taking a decision's voters one at a time, and keeping only what the count needs.

use base64::Engine;
use quorate_base::{digest::Digest, error::Result, text::json_len};
use quorate_tally::{
    Arithmetic, Ballot, Count, Election, Method, Parameters, RuledElection, Rules, Weight,
};

use super::{Counting, Decision, Disclosure, Ending, Response, Sealed, Voter, iso, lists::Lists};
use crate::{
    ballot::Voucher,
    claims::Grp,
    commitment::NamesCommitment,
    form::{EXACT_TIE_BREAK, Feature, RULED_KIND},
    jose::{BASE64URL, SigningKey},
    outcome::{Diagnostics, SignedOutcome, Status},
    pages::{Entry, Sink},
};

/// A decision whose voters are being listed: call [`Self::add`] for each, and then [`Self::sign`].
///
/// Either call may hand pages to its sink, which it does only if the receipt will need them. The
/// same decision and voters always give the same pages.
pub struct Register<'a> {
    decision: Decision<'a>,
    names: NamesCommitment,
    lists: Lists,
    everyone: Headcount,
    responded: Headcount,
    ballots: Vec<(Ballot, Weight)>,
    /// The tag of each ballot, if they are anonymous.
    tags: Vec<Option<Digest>>,
}

#[derive(Default)]
struct Headcount {
    voters: u32,
    weight: u64,
}

impl Headcount {
    fn add(&mut self, weight: Weight) {
        self.voters += 1;
        self.weight += u64::from(weight);
    }
}

impl<'a> Register<'a> {
    pub fn new(decision: Decision<'a>) -> Self {
        Self {
            names: decision.salt.commit_to_names(),
            decision,
            lists: Lists::new(),
            everyone: Headcount::default(),
            responded: Headcount::default(),
            ballots: Vec::new(),
            tags: Vec::new(),
        }
    }

    /// Makes room for this many ballots at once. Growing by doubling would take twice the memory.
    pub fn reserve(&mut self, ballots: usize) {
        self.ballots.reserve_exact(ballots);
        if self.decision.disclosure == Disclosure::Anonymous {
            self.tags.reserve_exact(ballots);
        }
    }

    /// Takes everyone who could respond, in order of joining. Under rules that is the fixed roll,
    /// which may hold an invitee who never joined, or a member who left.
    pub fn add(&mut self, voter: Voter, sink: Sink) -> Result<()> {
        self.names.add(voter.display_name);
        self.everyone.add(voter.weight);
        if voter.response.is_some() {
            self.responded.add(voter.weight);
        }
        if let (Some(Response::Choice { ballot, tracker, .. }), Ending::Counted) =
            (&voter.response, &self.decision.ending)
        {
            self.ballots.push(((*ballot).clone(), voter.weight));
            if self.decision.disclosure == Disclosure::Anonymous {
                self.tags.push(*tracker);
            }
        }
        let (entry, ballot) = self.disclosed(&voter);
        self.lists.add(entry, ballot, self.decision.slate, sink)
    }

    pub fn sign(mut self, key: &SigningKey, sink: Sink) -> Result<Sealed> {
        let mut grp = self.decision.claims(&mut self.names)?;
        let count = match (&self.decision.ending, self.decision.counting) {
            (Ending::Counted, Counting::Grp { method, quorum }) => {
                Some(self.count(method, quorum, &mut grp))
            }
            (Ending::Counted, Counting::Ruled(rules)) => {
                Some(self.count_by_rules(rules, &mut grp, sink)?)
            }
            (&Ending::Canceled { by, authority, reason }, _) => {
                let Decision { question, slate, .. } = self.decision;
                grp.mechanism.parameters = Parameters::uncounted(question, slate);
                grp.outcome = SignedOutcome::uncounted(Status::Canceled, self.eligible_voters());
                grp.canceled_by = Some(by.into());
                grp.authority = Some(authority.into());
                grp.reason = Some(reason.into());
                None
            }
        };
        // Even a canceled decision had its rules.
        if let Counting::Ruled(rules) = self.decision.counting {
            grp.requires.push(Feature::Rules.name().into());
            grp.mechanism.kind = RULED_KIND.into();
            grp.mechanism.parameters.rules = Some(rules);
        }
        drop(self.ballots);
        // The lists were measured as they grew, and measuring takes nearly as long as writing.
        let bytes = json_len(&grp) + self.lists.inline_bytes();
        let pages = self.lists.finish(&mut grp, sink)?;
        let (status, turnout) = (grp.outcome.status, grp.outcome.diagnostics);
        Ok(Sealed {
            receipt: self.decision.heading.sign(grp, bytes, key)?,
            status,
            turnout,
            count,
            pages,
        })
    }

    /// What the receipt may say of a voter, and their ballot if that is part of it.
    fn disclosed<'v>(&self, voter: &Voter<'v>) -> (Entry<'v>, Option<&'v Ballot>) {
        let Decision { counting, disclosure, ending, .. } = &self.decision;
        let mut entry = Entry { agent_id: Some(voter.agent_id.into()), ..Entry::default() };
        if let Counting::Ruled(_) = counting {
            entry.cast_by = voter.response.as_ref().and(voter.cast_by).map(Into::into);
            (entry.responded, entry.weight) = (Some(voter.response.is_some()), Some(voter.weight));
        }
        let shows_votes = matches!((ending, disclosure), (Ending::Counted, Disclosure::Attributed));
        let (at, ballot) = match voter.response {
            Some(Response::Choice { at, ballot, mandate, .. }) if shows_votes => {
                entry.mandate_ref = mandate.map(|it| it.id.into());
                entry.principal = mandate.and_then(|it| it.principal).map(Into::into);
                (at, Some(ballot))
            }
            Some(Response::Abstention { at, reason }) => {
                entry.reason = Some(reason.into());
                (at, None)
            }
            Some(Response::Choice { .. }) | None => return (entry, None),
        };
        entry.at = Some(iso(at).into());
        if let Some(signature) = voter.signature {
            // The seat may have changed its key since, and then holds a voucher for the new one.
            let names_key =
                |jws: &&str| Voucher::from_jws(jws).is_ok_and(|it| it.cnf.jwk == signature.key);
            entry.counter = Some(signature.counter);
            entry.key = Some(signature.key.x().into());
            entry.signature = Some(BASE64URL.encode(signature.bytes).into());
            entry.voucher = voter.voucher.filter(names_key).map(Into::into);
        }
        (entry, ballot)
    }

    /// GRP states a quorum as a share of this number, so it is never less than the quorum.
    fn eligible_voters(&self) -> u32 {
        match self.decision.counting {
            Counting::Grp { quorum: Some(quorum), .. } => quorum.max(self.everyone.voters),
            _ => self.everyone.voters,
        }
    }

    fn count(&self, method: Method, quorum: Option<u32>, grp: &mut Grp) -> Count {
        let ballots: Vec<_> = self.ballots.iter().map(|(ballot, _)| ballot).collect();
        let everyone = self.eligible_voters().max(1);
        let needed = if method.is_agreement() { everyone } else { quorum.unwrap_or(1) };
        let election = Election {
            method,
            slate: self.decision.slate,
            ballots: &ballots,
            eligible_voters: self.eligible_voters(),
            participating_voters: self.responded.voters,
            quorum: f64::from(needed) / f64::from(everyone),
            seed: self.decision.heading.decision_id,
            arithmetic: Arithmetic::Exact,
        };
        let count = election.count();
        grp.mechanism.parameters = Parameters::effective(self.decision.question, &election);
        grp.outcome = SignedOutcome::of(&election, count.clone());
        match self.decision.disclosure {
            Disclosure::Anonymous | Disclosure::Hidden => grp.outcome.hide_steps(),
            // Only a recount from ballots could come out otherwise, so only they need the mark.
            Disclosure::Attributed if count.rounding_corrected => {
                grp.requires.push(Feature::ExactTies.name().into());
                grp.mechanism.parameters.tie_break = Some(EXACT_TIE_BREAK.into());
            }
            Disclosure::Attributed => {}
        }
        count
    }

    fn count_by_rules(&mut self, rules: Rules, grp: &mut Grp, sink: Sink) -> Result<Count> {
        let Decision { slate, question, disclosure, .. } = self.decision;
        let ballots: Vec<_> = self.ballots.iter().map(|(it, weight)| (it, *weight)).collect();
        let election = RuledElection {
            rules,
            slate,
            ballots: &ballots,
            roll: self.everyone.weight,
            responded: self.responded.weight,
            seed: self.decision.heading.decision_id,
        };
        let turnout = Diagnostics {
            cast_votes: ballots.len() as u32,
            eligible_voters: self.everyone.voters,
            participating_voters: Some(self.responded.voters),
        };
        let count = election.count();
        grp.mechanism.parameters = Parameters::ruled(question, &election);
        grp.outcome = SignedOutcome::ruled(slate, turnout, count.clone());

        // Anonymous ballots carry no weights, so only equal ones can be recounted from them.
        let weigh_alike = ballots.is_sorted_by(|(_, a), (_, b)| a == b);
        match disclosure {
            Disclosure::Attributed => {}
            Disclosure::Anonymous if weigh_alike => {
                let tagged = self.tags.iter().zip(ballots.iter().map(|(ballot, _)| *ballot));
                self.lists.add_anonymous(tagged.collect(), slate, sink)?;
            }
            Disclosure::Anonymous | Disclosure::Hidden => grp.outcome.hide_steps(),
        }
        Ok(count)
    }
}
