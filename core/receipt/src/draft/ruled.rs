//! What a receipt adds for a decision that is counted under a group's own rules.
//!
//! The most that each part adds to the payload, in bytes before base64:
//!
//! | Part | Bytes |
//! |---|---|
//! | a roll entry | 54 and its `agent_id`; 12 more and the proxy's id where a proxy responded |
//! | a vote | 9 more than in any other receipt, for its weight |
//! | an anonymous ballot | 87 and its `choice`, escaped as in a vote |
//! | an STV stage | 107, and 24 for each option; its draw, if any, 60 and 4 for each option |
//! | a winner | 3 and its text |
//!
//! An STV count has at most as many stages as options.

use quorate_tally::{Count, Parameters, RuledElection, Rules};

use super::{Decision, Disclosure, Response, Voter};
use crate::{
    anonymous::AnonymousBallot,
    claims::{Grp, RollEntry},
    form::{Feature, RULED_KIND},
    outcome::{Diagnostics, SignedOutcome},
};

impl<'a> Decision<'a> {
    /// Signs the rules and the roll, which even a canceled decision had.
    pub(super) fn state_rules(&self, rules: Rules, grp: &mut Grp<'a>) {
        grp.requires.push(Feature::Rules.name().into());
        grp.mechanism.kind = RULED_KIND.into();
        grp.mechanism.parameters.rules = Some(rules);
        let entry = |voter: &Voter<'a>| RollEntry {
            agent_id: voter.agent_id.into(),
            cast_by: voter.response.as_ref().and(voter.cast_by).map(Into::into),
            responded: Some(voter.response.is_some()),
            weight: Some(voter.weight),
        };
        grp.roll = Some(self.voters.iter().map(entry).collect());
    }

    pub(super) fn count_by_rules(&self, rules: Rules, grp: &mut Grp) -> serde_json::Result<Count> {
        let responded = self.voters.iter().filter(|voter| voter.response.is_some());
        let weighed = |voter: &Voter<'a>| Some((voter.response.as_ref()?.ballot()?, voter.weight));
        let ballots: Vec<_> = self.voters.iter().filter_map(weighed).collect();
        let election = RuledElection {
            rules,
            slate: self.slate,
            ballots: &ballots,
            roll: self.voters.iter().map(|voter| u64::from(voter.weight)).sum(),
            responded: responded.clone().map(|voter| u64::from(voter.weight)).sum(),
            seed: self.heading.decision_id,
        };
        let turnout = Diagnostics {
            cast_votes: ballots.len() as u32,
            eligible_voters: self.voters.len() as u32,
            participating_voters: Some(responded.count() as u32),
        };
        let count = election.count();
        grp.mechanism.parameters = Parameters::ruled(self.question, &election);
        grp.outcome = SignedOutcome::ruled(self.slate, turnout, count.clone());

        // Anonymous ballots carry no weights, so only equal ones can be recounted from them.
        let weigh_alike = ballots.is_sorted_by(|(_, a), (_, b)| a == b);
        match self.disclosure {
            Disclosure::Attributed => {}
            Disclosure::Anonymous if weigh_alike => grp.ballots = Some(self.anonymous_ballots()?),
            Disclosure::Anonymous | Disclosure::Hidden => grp.outcome.hide_steps(),
        }
        Ok(count)
    }

    fn anonymous_ballots(&self) -> serde_json::Result<Vec<AnonymousBallot<'static>>> {
        let mut ballots = Vec::new();
        for voter in &self.voters {
            if let Some(Response::Choice { ballot, tracker, .. }) = voter.response {
                let choice = ballot.on(self.slate).to_signed()?.into();
                ballots.push(AnonymousBallot { choice, tag: tracker });
            }
        }
        ballots.sort_unstable_by(|a, b| a.place().cmp(&b.place()));
        Ok(ballots)
    }
}
