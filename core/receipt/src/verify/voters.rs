//! Whether a receipt's responses were signed by their voters.

use foldhash::{HashMap, HashSet};
use quorate_base::text::quote;

use super::check::{Check, Doubt, counted, failed, unavailable};
use crate::{
    ballot::{ResponseClaims, Signature, VoterKey, Voucher},
    claims::{Grp, SignedResponse},
};

pub(super) const NOTHING_SIGNED_BY_VOTERS: &str =
    "no response is signed by its voter, so who responded rests on the host's word";

/// That a key signed shows that the host did not make the response up only to a reader who knows
/// whose key it is.
pub(super) fn check_voters(grp: &Grp) -> Check {
    if grp.signatures.is_empty() && !grp.signed_only {
        return unavailable(NOTHING_SIGNED_BY_VOTERS);
    }
    let choices = grp.votes.iter().map(|it| (&*it.agent_id, (Some(&*it.choice), None)));
    let abstentions = grp.abstentions.iter().map(|it| (&*it.agent_id, (None, Some(&*it.reason))));
    let mut unsigned: HashMap<_, _> = choices.chain(abstentions).collect();
    let mut keys = HashSet::default();
    for signed in &grp.signatures {
        let Some((choice, abstain)) = unsigned.remove(&*signed.agent_id) else {
            return failed(format!("{} has a signature too many", quote(&signed.agent_id)));
        };
        check_one(grp, signed, choice, abstain)?;
        keys.insert(&*signed.key);
    }

    let signed = grp.signatures.len();
    let responses = grp.abstentions.len() + grp.outcome.diagnostics.cast_votes as usize;
    match unsigned.keys().min() {
        Some(voter) if grp.signed_only => {
            failed(format!("it takes only signed responses, but that of {} is not", quote(voter)))
        }
        _ if responses == 0 => unavailable("it shows no response"),
        _ if signed < responses => unavailable(format!(
            "it shows a voter's signature for {signed} of {}; the rest are the host's word",
            counted(responses, "response")
        )),
        _ if keys.len() < signed => unavailable(format!(
            "{signed} responses are signed, but by only {}",
            counted(keys.len(), "key")
        )),
        _ => Ok(format!("{} signed by the voters' own keys", counted(signed, "response"))),
    }
}

fn check_one(
    grp: &Grp,
    signed: &SignedResponse,
    choice: Option<&str>,
    abstain: Option<&str>,
) -> Result<(), Doubt> {
    let refuse = |why| failed(format!("the signature of {} {why}", quote(&signed.agent_id)));
    let signature = Signature::decode(&signed.key, signed.counter, &signed.signature);
    let (Some(signature), Some(commitments), Some(ballot)) =
        (signature, &grp.commitments, grp.shape())
    else {
        return refuse("cannot be read");
    };
    let claims = ResponseClaims {
        abstain,
        aud: &grp.room_id,
        ballot,
        choice,
        context: &commitments.context,
        counter: signed.counter,
        decision_id: &grp.decision_id,
        question: &grp.mechanism.parameters.question,
        sequence: grp.sequence,
    };
    match &signed.voucher {
        _ if !signature.covers(claims) => refuse("is not of this response to this decision"),
        Some(voucher) if !vouches_for(voucher, signature.key) => {
            refuse("has a voucher that does not hold")
        }
        _ => Ok(()),
    }
}

fn vouches_for(jws: &str, key: VoterKey) -> bool {
    Voucher::from_jws(jws).is_ok_and(|voucher| voucher.cnf.jwk == key)
}
