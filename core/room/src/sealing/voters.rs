//! A decision's voters, and what befell them, as the receipt's builder takes them.

use quorate_base::error::{ApiError, Result};
use quorate_receipt::draft;
use quorate_store::Transaction;
use quorate_tally::Weight;

use crate::{
    decisions::{OpenDecision, responses::READ_TOGETHER},
    room::Room,
    stored::{Removed, Response, ResponseKind, Seat},
};

/// Seats and invites are read a batch at a time, since there can be too many to hold.
pub struct Voters<'a> {
    pub room: &'a Room,
    pub decision: &'a OpenDecision,
}

impl Voters<'_> {
    /// Lends out those who have a seat, in order of joining. Only a few are in memory at a time.
    pub fn each_seated(
        &self,
        store: &Transaction,
        mut take: impl FnMut(draft::Voter, Option<&Response>) -> Result<()>,
    ) -> Result<()> {
        let (roster, decision) = (&self.room.roster, self.decision);
        let seats: Vec<_> = match decision.roll() {
            Some(roll) => roll.seats().map(|(ix, _)| ix).collect(),
            None => (0..roster.seats_issued()).filter(|ix| decision.has_voter(*ix)).collect(),
        };
        let mut responses = decision.responses().all(store);
        let mut next = responses.next().transpose()?;
        for batch in seats.chunks(READ_TOGETHER) {
            for (ix, seat) in batch.iter().zip(roster.peek(batch)?) {
                let response = next.take_if(|it| it.voter == *ix);
                if response.is_some() {
                    next = responses.next().transpose()?;
                }
                let proxy = roster.peek(response.as_ref().and_then(|it| it.cast_by).as_slice())?;
                let weight = decision.weight_of(*ix).unwrap_or(seat.weight);
                let response = response.as_deref();
                take(seated(&seat, weight, response, proxy.first().map(AsRef::as_ref)), response)?;
            }
        }
        match next {
            Some(it) => {
                Err(ApiError::fault(format!("seat {} responded, but is no voter", it.voter)))
            }
            None => Ok(()),
        }
    }

    /// Lends out those on the roll who have not joined, in order of invitation.
    pub fn each_invited(&self, mut take: impl FnMut(draft::Voter) -> Result<()>) -> Result<()> {
        let Some(roll) = self.decision.roll() else { return Ok(()) };
        for batch in roll.invitees().collect::<Vec<_>>().chunks(READ_TOGETHER) {
            let (invites, weights): (Vec<_>, Vec<_>) = batch.iter().copied().unzip();
            for (invite, weight) in self.room.invites.peek(&invites)?.iter().zip(weights) {
                take(draft::Voter {
                    agent_id: &invite.agent_id(),
                    display_name: &invite.label,
                    weight,
                    response: None,
                    cast_by: None,
                    signature: None,
                    voucher: None,
                })?;
            }
        }
        Ok(())
    }

    pub fn removals(&self) -> Result<Vec<draft::Removal>> {
        let (roster, progress) = (&self.room.roster, self.decision.progress());
        let mut all = Vec::with_capacity(progress.removed.len() + progress.revoked.len());
        for batch in progress.removed.chunks(READ_TOGETHER) {
            let seats = roster.peek(&batch.iter().map(|it| it.seat).collect::<Vec<_>>())?;
            for (&Removed { seat: ix, by, at, had_responded }, seat) in batch.iter().zip(seats) {
                let Seat { agent_id, name: display_name, .. } = seat.into_owned();
                let by = if by == ix { &agent_id } else { &roster.seat(by)?.agent_id }.clone();
                all.push(draft::Removal { agent_id, display_name, by, at, had_responded });
            }
        }
        for batch in progress.revoked.chunks(READ_TOGETHER) {
            let invites: Vec<_> = batch.iter().map(|it| it.invite).collect();
            for (revoked, invite) in batch.iter().zip(self.room.invites.peek(&invites)?) {
                all.push(draft::Removal {
                    agent_id: invite.agent_id(),
                    display_name: invite.label.clone(),
                    by: roster.seat(revoked.by)?.agent_id.clone(),
                    at: revoked.at,
                    had_responded: false,
                });
            }
        }
        Ok(all)
    }

    pub fn recoveries(&self) -> Result<Vec<draft::Recovery>> {
        let recovered: Vec<_> = self.decision.progress().recovered.iter().copied().collect();
        let mut all = Vec::with_capacity(recovered.len());
        for batch in recovered.chunks(READ_TOGETHER) {
            all.extend(self.room.roster.peek(batch)?.iter().filter_map(|it| {
                Some(draft::Recovery {
                    agent_id: it.agent_id.clone(),
                    at: it.recovery.as_ref()?.at,
                })
            }));
        }
        Ok(all)
    }
}

fn seated<'a>(
    seat: &'a Seat,
    weight: Weight,
    response: Option<&'a Response>,
    proxy: Option<&'a Seat>,
) -> draft::Voter<'a> {
    let principal = proxy.unwrap_or(seat).identity.as_ref().map(|it| it.issuer.as_str());
    draft::Voter {
        agent_id: &seat.agent_id,
        display_name: &seat.name,
        weight,
        response: response.map(|response| drafted(response, principal)),
        cast_by: proxy.map(|proxy| proxy.agent_id.as_str()),
        signature: response.and_then(Response::signature),
        voucher: seat.key.as_ref().and_then(|key| key.voucher.as_deref()),
    }
}

fn drafted<'a>(response: &'a Response, principal: Option<&'a str>) -> draft::Response<'a> {
    match &response.kind {
        ResponseKind::Choice { ballot, .. } => draft::Response::Choice {
            at: response.at,
            ballot,
            mandate: response
                .evidence
                .mandate
                .as_deref()
                .map(|id| draft::Mandate { id, principal }),
            tracker: response.tracker(),
        },
        ResponseKind::Abstention { reason } => {
            draft::Response::Abstention { at: response.at, reason }
        }
    }
}
