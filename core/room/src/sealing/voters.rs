//! A decision's voters, and what befell them, as the receipt's builder takes them.

use std::collections::BTreeMap;

use quorate_base::error::Result;
use quorate_receipt::draft;
use quorate_tally::Weight;

use crate::{
    decisions::OpenDecision,
    room::Room,
    stored::{Removed, Response, ResponseKind, RevokedInvite},
    vocabulary::{InviteIx, SeatIx},
};

pub struct Voters<'a> {
    room: &'a Room,
    decision: &'a OpenDecision,
    /// The `agent_id` of each invitee on the roll who has not joined.
    invitees: BTreeMap<InviteIx, String>,
}

impl<'a> Voters<'a> {
    pub fn of(room: &'a Room, decision: &'a OpenDecision) -> Result<Self> {
        let named = decision.invitees().map(|ix| Ok((ix, room.invites.get(ix)?.agent_id())));
        Ok(Self { room, decision, invitees: named.collect::<Result<_>>()? })
    }

    /// In order of joining, and then of invitation.
    pub fn all(&self) -> Result<Vec<draft::Voter<'_>>> {
        let Some(roll) = self.decision.roll() else {
            let (responses, awaited) = (self.decision.responses(), self.decision.awaited());
            let mut seats: Vec<_> = responses.keys().chain(awaited).copied().collect();
            seats.sort_unstable();
            let seated = |ix| self.seated(ix, self.room.roster.seat(ix)?.weight);
            return seats.into_iter().map(seated).collect();
        };
        let seated = roll.seats().map(|(ix, weight)| self.seated(ix, weight));
        let invited = roll.invitees().map(|(ix, weight)| {
            let (agent_id, display_name) = self.invitee(ix)?;
            Ok(draft::Voter {
                agent_id,
                display_name,
                weight,
                response: None,
                cast_by: None,
                signature: None,
                voucher: None,
            })
        });
        seated.chain(invited).collect()
    }

    pub fn removals(&self) -> Result<Vec<draft::Removal<'_>>> {
        let (roster, progress) = (&self.room.roster, self.decision.progress());
        let members = progress.removed.iter().map(|&Removed { seat, by, at, had_responded }| {
            let (seat, by) = (roster.seat(seat)?, &roster.seat(by)?.agent_id);
            let (agent_id, display_name) = (&seat.agent_id, &seat.name);
            Ok(draft::Removal { agent_id, display_name, by, at, had_responded })
        });
        let invitees = progress.revoked.iter().map(|&RevokedInvite { invite, by, at }| {
            let ((agent_id, display_name), by) =
                (self.invitee(invite)?, &roster.seat(by)?.agent_id);
            Ok(draft::Removal { agent_id, display_name, by, at, had_responded: false })
        });
        members.chain(invitees).collect()
    }

    pub fn recoveries(&self) -> Vec<draft::Recovery<'_>> {
        let recovered = self.decision.progress().recovered.iter();
        let seats = recovered.filter_map(|ix| self.room.roster.seat(*ix).ok());
        seats
            .filter_map(|it| {
                Some(draft::Recovery { agent_id: &it.agent_id, at: it.recovery.as_ref()?.at })
            })
            .collect()
    }

    fn invitee(&self, ix: InviteIx) -> Result<(&str, &str)> {
        Ok((self.invitees.get(&ix).map_or("", String::as_str), &self.room.invites.get(ix)?.label))
    }

    fn seated(&self, ix: SeatIx, weight: Weight) -> Result<draft::Voter<'a>> {
        let (roster, response) = (&self.room.roster, self.decision.responses().get(&ix));
        let seat = roster.seat(ix)?;
        let proxy = response.and_then(|it| it.cast_by).map(|it| roster.seat(it)).transpose()?;
        let principal = proxy.unwrap_or(seat).identity.as_ref().map(|it| it.issuer.as_str());
        Ok(draft::Voter {
            agent_id: &seat.agent_id,
            display_name: &seat.name,
            weight,
            response: response.map(|response| drafted(response, principal)),
            cast_by: proxy.map(|proxy| proxy.agent_id.as_str()),
            signature: response.and_then(|response| response.signature.as_deref()),
            voucher: seat.key.as_ref().and_then(|key| key.voucher.as_deref()),
        })
    }
}

fn drafted<'a>(response: &'a Response, principal: Option<&'a str>) -> draft::Response<'a> {
    match &response.kind {
        ResponseKind::Choice { ballot, mandate, .. } => draft::Response::Choice {
            at: response.at,
            ballot,
            mandate: mandate.as_deref().map(|id| draft::Mandate { id, principal }),
            tracker: response.tracker(),
        },
        ResponseKind::Abstention { reason } => {
            draft::Response::Abstention { at: response.at, reason }
        }
    }
}
