//! Joining, leaving and changing roles.

use quorate_base::{
    digest::Digest,
    error::{Code, Result, invalid},
    ids::TOKEN_PREFIX,
    text::quote,
};
use quorate_identity::Identity;

use super::{
    Room, Turn, Visibility,
    access::Caller,
    invites::{InviteIx, Redemption},
    journal::Fact,
    json,
    roster::{MAX_SEATS, OPERATOR, Role, Seat, SeatIx},
};
use crate::{
    replies::{Done, Joined, Member, RoleSet},
    requests::{Join, Name},
};

const REMEMBERED_TOKENS: usize = 8;
const RECOVERED: &str = "You have recovered your seat; any earlier token no longer works.";

/// A name as it is shown: trimmed, and on one line.
pub fn display_name<'a>(name: &'a Name, field: &str) -> Result<&'a str> {
    match name.trim() {
        name if name.contains(char::is_control) => {
            Err(invalid(format!("{field}: must not contain control characters")))
        }
        name => Ok(name),
    }
}

impl Room {
    pub(super) fn join(
        &mut self,
        request: Join,
        caller: &Caller,
        turn: &mut Turn,
    ) -> Result<String> {
        let identity = caller.grant.map(|grant| &grant.identity);
        let asked_name = request
            .display_name
            .as_ref()
            .map(|name| display_name(name, "display_name"))
            .transpose()?;
        let invite =
            request.invite.map(|token| self.redeemable(&token, identity, turn.now)).transpose()?;

        let is_private = self.head.config.visibility == Visibility::Private;
        let is_returning = identity.is_some_and(|it| self.roster.with_identity(it).is_some());
        let (seat, token, note) = match (invite, caller.seat) {
            (Some(Redemption::Recovery(invite, seat)), _) => {
                let token =
                    identity.is_none().then(|| self.replace_token(seat, turn)).transpose()?;
                let fact = Fact::InviteAccepted { invite, recovered: true };
                self.record(Some(seat), None, fact, turn)?;
                (seat, token, Some(RECOVERED.to_owned()))
            }
            (Some(Redemption::First(_)), Some(_)) => {
                return Err(Code::InviteInvalid
                    .because("this mandate already holds a seat, and an invite is for a new one"));
            }
            (Some(Redemption::First(invite)), None) => {
                let name = self.invites.get(invite)?.label.clone();
                let (seat, token) = self.admit(name.clone(), Some(invite), identity, turn)?;
                (seat, token, self.other_name_note(Some(&name), seat, is_returning))
            }
            (None, Some(seat)) => {
                (seat, None, Some("This mandate already holds a seat.".to_owned()))
            }
            (None, None) if is_private && !caller.knows_password => {
                let or_password = self.head.password.map_or("", |_| ", or the room's `password`");
                return Err(Code::InviteRequired
                    .because(format!("this room is private: join with an `invite`{or_password}")));
            }
            (None, None) => {
                let (seat, token) = self.admit(self.free_name(asked_name), None, identity, turn)?;
                (seat, token, self.other_name_note(asked_name, seat, is_returning))
            }
        };
        if let Some(Redemption::First(invite)) = invite {
            self.accept_invite(invite, seat, turn)?;
        }
        self.review_locks(turn)?;

        let seat = self.roster.seat(seat)?;
        json(&Joined {
            participant_id: &seat.id,
            participant_token: token,
            display_name: &seat.name,
            role: seat.role,
            agent_did: identity.map(|identity| identity.subject.as_str()),
            note,
        })
    }

    fn other_name_note(
        &self,
        asked: Option<&str>,
        ix: SeatIx,
        is_returning: bool,
    ) -> Option<String> {
        let name = self.roster.name(ix);
        let (asked, name) = (quote(asked.filter(|asked| *asked != name)?), quote(name));
        Some(match is_returning {
            true => format!("Your seat keeps its name, {name}."),
            false => format!("The name {asked} is not available; you are {name}."),
        })
    }

    /// Seats someone, and returns their token unless a mandate is their credential.
    pub(super) fn admit(
        &mut self,
        name: String,
        invite: Option<InviteIx>,
        identity: Option<&Identity>,
        turn: &mut Turn,
    ) -> Result<(SeatIx, Option<String>)> {
        let returning = identity.and_then(|identity| self.roster.with_identity(identity));
        let ix = returning.unwrap_or(self.roster.seats_issued());
        let capacity = self.head.config.max_participants.map_or(MAX_SEATS, |most| most.get());
        let held = self.invites.seats_held_against(invite);
        if self.roster.headcount() + held >= capacity as usize || ix >= MAX_SEATS {
            let held = if held > 0 { ", with those held for invitees" } else { "" };
            return Err(Code::AtCapacity
                .because(format!("the room is full: it has {capacity} seats{held}")));
        }
        let token = (identity.is_none() || ix == OPERATOR)
            .then(|| turn.entropy.secret(TOKEN_PREFIX))
            .transpose()?;
        let invited_as = invite.map(|ix| self.invites.get(ix)).transpose()?.map(|it| it.role);
        let seat = match returning {
            // Leaving and coming back uninvited must not undo a demotion.
            Some(ix) => {
                let old = self.roster.seat(ix)?.clone();
                Seat { has_left: false, role: invited_as.unwrap_or(old.role), ..old }
            }
            None => {
                let id = turn.entropy.uuid()?;
                let subject =
                    identity.map(|it| it.subject.clone()).filter(|it| !self.roster.has_subject(it));
                Seat {
                    agent_id: subject.unwrap_or_else(|| format!("participant:{id}")),
                    id,
                    name,
                    role: invited_as.unwrap_or(Role::Participant),
                    joined_at: turn.now,
                    has_left: false,
                    token: token.as_ref().map(Digest::of),
                    superseded: Vec::new(),
                    identity: identity.cloned(),
                    last_seen_at: None,
                    deliberated_at: None,
                    unseen_results: Vec::new(),
                }
            }
        };
        let role = seat.role;
        self.enrol(ix, &seat)?;
        match returning {
            Some(ix) => self.roster.update(ix, &mut turn.ledger, |old| *old = seat)?,
            None => drop(self.roster.add(seat, &mut turn.ledger)?),
        }
        self.record(Some(ix), None, Fact::Joined { role }, turn)?;
        Ok((ix, token))
    }

    /// The name, with a number appended if a member or a pending invite has it.
    pub(super) fn free_name(&self, asked: Option<&str>) -> String {
        let name = asked.map_or_else(
            || format!("participant-{}", self.roster.seats_issued() + 1),
            str::to_owned,
        );
        let numbered = |n: u32| if n == 1 { name.clone() } else { format!("{name} {n}") };
        let is_taken = |n| {
            self.roster.with_name(&numbered(n)).is_some() || self.invites.reserves(&numbered(n))
        };
        // Double, then bisect: thousands of agents may all ask for the same name.
        let (mut taken, mut free) = (0, 1);
        while is_taken(free) {
            (taken, free) = (free, free * 2);
        }
        while free - taken > 1 {
            let middle = taken.midpoint(free);
            *(if is_taken(middle) { &mut taken } else { &mut free }) = middle;
        }
        numbered(free)
    }

    fn replace_token(&mut self, seat: SeatIx, turn: &mut Turn) -> Result<String> {
        let token = turn.entropy.secret(TOKEN_PREFIX)?;
        self.roster.update(seat, &mut turn.ledger, |seat| {
            seat.superseded.splice(..0, seat.token.replace(Digest::of(&token)));
            seat.superseded.truncate(REMEMBERED_TOKENS);
        })?;
        Ok(token)
    }

    pub(super) fn leave(&mut self, seat: SeatIx, turn: &mut Turn) -> Result<String> {
        if seat == OPERATOR {
            return Err(Code::AuthorityDenied
                .because("the operator cannot leave")
                .hint("close or delete the room instead"));
        }
        self.roster.update(seat, &mut turn.ledger, |seat| {
            seat.has_left = true;
            seat.token = None;
            seat.superseded.clear();
        })?;
        self.record(Some(seat), None, Fact::Left, turn)?;
        self.strike(seat, seat, turn)?;
        self.review_locks(turn)?;
        json(&Done { ok: true })
    }

    pub(super) fn set_role(&mut self, member: &str, role: Role, turn: &mut Turn) -> Result<String> {
        let found = self.roster.with_id(member).or_else(|| self.roster.with_name(member));
        let ix = found.filter(|ix| self.roster.is_present(ix)).ok_or_else(|| {
            Code::NotFound.because(format!("no member has the id or name {}", quote(member)))
        })?;
        if ix == OPERATOR {
            return Err(Code::AuthorityDenied.because("the operator's own role cannot be changed"));
        }
        if self.roster.seat(ix)?.role != role {
            match role {
                Role::Participant => {
                    self.enrol(ix, &Seat { role, ..self.roster.seat(ix)?.clone() })?
                }
                Role::Observer => self.strike(ix, OPERATOR, turn)?,
            }
            self.roster.update(ix, &mut turn.ledger, |seat| seat.role = role)?;
            self.record(Some(OPERATOR), None, Fact::RoleChanged { seat: ix, role }, turn)?;
            self.review_locks(turn)?;
        }
        json(&RoleSet { slug: &self.head.slug, participant: member_of(self.roster.seat(ix)?) })
    }

    /// Adds a seat to each open electorate that takes it, if the receipts have room.
    fn enrol(&mut self, ix: SeatIx, seat: &Seat) -> Result<()> {
        let loads = self
            .open
            .iter()
            .map(|it| if it.admits(ix, seat) { it.load.with_voter(seat) } else { it.load });
        super::budget::check(loads, Code::AtCapacity)?;
        self.open.iter_mut().filter(|it| it.admits(ix, seat)).for_each(|it| it.enrol(ix, seat));
        Ok(())
    }

    /// Takes a seat and its responses out of every open decision.
    fn strike(&mut self, ix: SeatIx, by: SeatIx, turn: &mut Turn) -> Result<()> {
        let seat = self.roster.seat(ix)?;
        self.open.iter_mut().try_for_each(|decision| decision.strike(ix, seat, by, turn))
    }
}

pub fn member_of(seat: &Seat) -> Member<'_> {
    Member { id: &seat.id, display_name: &seat.name, role: seat.role }
}
