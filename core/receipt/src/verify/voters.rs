//! Whether a receipt's responses were signed by their voters.

use foldhash::{HashMap, HashSet};
use quorate_base::text::quote;

use super::check::{Check, Doubt, counted, failed, unavailable};
use crate::{
    ballot::{ResponseClaims, Signature, Voucher},
    claims::{Grp, SignedResponse},
    jose::{SignedMessage, first_unverified},
};

pub(super) const NOTHING_SIGNED_BY_VOTERS: &str =
    "no response is signed by its voter, so who responded rests on the host's word";

/// That a key signed shows that the host did not make the response up only to a reader who knows
/// whose key it is.
pub(super) fn check_voters(grp: &Grp) -> Check {
    let mut signers = Signers::default();
    signers.add(grp)?;
    signers.verdict(grp)
}

/// The signatures that have held so far, of a receipt or of its pages.
#[derive(Default)]
pub(super) struct Signers {
    signed: usize,
    keys: HashSet<String>,
}

impl Signers {
    /// Checks the responses that `grp` lists, which may be only some of the decision's.
    pub fn add(&mut self, grp: &Grp) -> Result<(), Doubt> {
        if grp.signatures.is_empty() && !grp.signed_only {
            return Ok(());
        }
        let choices = grp.votes.iter().map(|it| (&*it.agent_id, (Some(&*it.choice), None)));
        let abstentions =
            grp.abstentions.iter().map(|it| (&*it.agent_id, (None, Some(&*it.reason))));
        let mut unsigned: HashMap<_, _> = choices.chain(abstentions).collect();
        let mut responses = Vec::with_capacity(grp.signatures.len());
        for signed in &grp.signatures {
            let Some((choice, abstain)) = unsigned.remove(&*signed.agent_id) else {
                return failed(format!("{} has a signature too many", quote(&signed.agent_id)));
            };
            responses.push(Response { signed, choice, abstain });
            self.keys.insert(signed.key.clone());
        }
        check_signatures(grp, &responses)?;
        self.signed += grp.signatures.len();
        match unsigned.keys().min().filter(|_| grp.signed_only) {
            Some(voter) => failed(format!(
                "it takes only signed responses, but that of {} is not",
                quote(voter)
            )),
            None => Ok(()),
        }
    }

    /// `grp` lists all the responses.
    pub fn verdict(&self, grp: &Grp) -> Check {
        let (signed, keys) = (self.signed, self.keys.len());
        let responses = grp.abstentions.len() + grp.outcome.diagnostics.cast_votes as usize;
        if signed == 0 && !grp.signed_only {
            return unavailable(NOTHING_SIGNED_BY_VOTERS);
        }
        match responses {
            0 => unavailable("it shows no response"),
            _ if signed < responses => unavailable(format!(
                "it shows a voter's signature for {signed} of {}; the rest are the host's word",
                counted(responses, "response")
            )),
            _ if keys < signed => unavailable(format!(
                "{signed} responses are signed, but by only {}",
                counted(keys, "key")
            )),
            _ => Ok(format!("{} signed by the voters' own keys", counted(signed, "response"))),
        }
    }
}

/// A signature, with the choice or the reason for abstaining that it should cover.
struct Response<'a> {
    signed: &'a SignedResponse<'a>,
    choice: Option<&'a str>,
    abstain: Option<&'a str>,
}

/// The more signatures are checked in one call, the less each costs.
fn check_signatures(grp: &Grp, responses: &[Response]) -> Result<(), Doubt> {
    let refuse = |response: &Response, why| {
        failed(format!("the signature of {} {why}", quote(&response.signed.agent_id)))
    };
    let unverified = first_unverified(responses.len(), &|at| responses.get(at)?.message(grp));
    if let Some(response) = unverified.and_then(|at| responses.get(at)) {
        return match response.message(grp) {
            Some(_) => refuse(response, "is not of this response to this decision"),
            None => refuse(response, "cannot be read"),
        };
    }
    match responses.iter().find(|response| response.has_bad_voucher()) {
        Some(response) => refuse(response, "has a voucher that does not hold"),
        None => Ok(()),
    }
}

impl Response<'_> {
    fn message(&self, grp: &Grp) -> Option<SignedMessage> {
        let SignedResponse { key, counter, signature, .. } = self.signed;
        Some(Signature::decode(key, *counter, signature)?.over(ResponseClaims {
            abstain: self.abstain,
            aud: &grp.room_id,
            ballot: grp.shape()?,
            choice: self.choice,
            context: &grp.commitments.as_ref()?.context,
            counter: *counter,
            decision_id: &grp.decision_id,
            question: &grp.mechanism.parameters.question,
            sequence: grp.sequence,
        }))
    }

    fn has_bad_voucher(&self) -> bool {
        let names_key = |voucher: Voucher| voucher.cnf.jwk.x() == self.signed.key;
        self.signed.voucher.as_ref().is_some_and(|jws| !Voucher::from_jws(jws).is_ok_and(names_key))
    }
}
