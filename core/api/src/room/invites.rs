//! Durable invites, which reserve a name and later recover the seat.

use std::collections::{BTreeSet, HashMap, HashSet};

use quorate_base::{
    digest::Digest,
    error::{ApiError, Code, Result, invalid},
    site::Site,
    text::{fold, quote},
    time::Instant,
};
use quorate_identity::{Identity, Issuer};
use quorate_store::{ALL_IDS, Ledger, Order, Record, Table};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    AuthMode, Role, Room, Turn,
    journal::Fact,
    json,
    membership::display_name,
    roster::{MAX_SEATS, SeatIx},
};
use crate::{
    replies::{self, InviteRevoked, Invited},
    requests::{Binding, BindingKind, CreateInvite},
};

pub type InviteIx = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum InviteStatus {
    Pending,
    Accepted,
    Revoked,
    Expired,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Invite {
    pub code: String,
    token: Digest,
    pub label: String,
    pub role: Role,
    pub expected: bool,
    /// The only issuer whose agents may use it.
    principal: Option<String>,
    created_at: Instant,
    expires_at: Option<Instant>,
    accepted: Option<(SeatIx, Instant)>,
    revoked_at: Option<Instant>,
    /// Set when the expiry's deadline fires on a pending invite.
    lapsed: bool,
}

impl Record for Invite {
    const TABLE: Table = Table::Invite;
}

impl Invite {
    pub fn status(&self) -> InviteStatus {
        match (self.revoked_at, self.accepted, self.lapsed) {
            (Some(_), ..) => InviteStatus::Revoked,
            (_, Some(_), _) => InviteStatus::Accepted,
            (.., true) => InviteStatus::Expired,
            _ => InviteStatus::Pending,
        }
    }
}

#[derive(Default)]
pub struct Invites {
    all: Vec<Invite>,
    by_token: HashMap<Digest, InviteIx>,
    // The rest index pending invites only.
    reserved_names: HashSet<String>,
    expiries: BTreeSet<(Instant, InviteIx)>,
    expected_participants: BTreeSet<InviteIx>,
}

#[derive(Clone, Copy)]
pub enum Redemption {
    First(InviteIx),
    Recovery(InviteIx, SeatIx),
}

impl Invites {
    pub fn load(ledger: &Ledger) -> Result<Self> {
        let mut invites = Self::default();
        for row in ledger.scan(ALL_IDS, Order::Ascending) {
            invites.remember(row?.1);
        }
        Ok(invites)
    }

    fn remember(&mut self, invite: Invite) {
        let ix = self.all.len() as InviteIx;
        self.by_token.insert(invite.token, ix);
        if invite.status() == InviteStatus::Pending {
            self.reserved_names.insert(fold(&invite.label));
            self.expiries.extend(invite.expires_at.map(|at| (at, ix)));
            self.expected_participants
                .extend((invite.expected && invite.role == Role::Participant).then_some(ix));
        }
        self.all.push(invite);
    }

    /// Applies a change after which the invite is no longer pending.
    fn settle(
        &mut self,
        ix: InviteIx,
        ledger: &mut Ledger,
        change: impl FnOnce(&mut Invite),
    ) -> Result<()> {
        let invite = self.all.get_mut(ix as usize).ok_or_else(|| no_invite(ix))?;
        if invite.status() == InviteStatus::Pending {
            self.reserved_names.remove(&fold(&invite.label));
            self.expiries.remove(&(invite.expires_at.unwrap_or_default(), ix));
            self.expected_participants.remove(&ix);
        }
        change(invite);
        ledger.put(ix, invite)
    }

    pub fn get(&self, ix: InviteIx) -> Result<&Invite> {
        self.all.get(ix as usize).ok_or_else(|| no_invite(ix))
    }

    pub fn all(&self) -> &[Invite] {
        &self.all
    }

    /// The seats of expected participants, unless the newcomer's invite is one of theirs.
    pub fn seats_held_against(&self, newcomer: Option<InviteIx>) -> usize {
        let is_expected = newcomer.is_some_and(|ix| self.expected_participants.contains(&ix));
        if is_expected { 0 } else { self.expected_participants.len() }
    }

    pub fn reserves(&self, name: &str) -> bool {
        self.reserved_names.contains(&fold(name))
    }

    /// The labels of the participants whom an early close waits for.
    pub fn awaited(&self) -> impl ExactSizeIterator<Item = &str> {
        self.expected_participants.iter().map(|ix| self.get(*ix).map_or("", |invite| &invite.label))
    }

    pub fn next_expiry(&self) -> Option<(Instant, InviteIx)> {
        self.expiries.first().copied()
    }

    pub fn lapse(&mut self, ix: InviteIx, ledger: &mut Ledger) -> Result<()> {
        self.settle(ix, ledger, |invite| invite.lapsed = true)
    }
}

fn no_invite(ix: InviteIx) -> ApiError {
    ApiError::fault(format!("invite {ix} is missing"))
}

fn bound_principal(binding: Option<Binding>) -> Result<Option<String>> {
    match binding {
        None | Some(Binding { kind: BindingKind::Token, value: None }) => Ok(None),
        Some(Binding { kind: BindingKind::Token, .. }) => {
            Err(invalid("binding.value: a token binding takes none"))
        }
        Some(Binding { kind: BindingKind::Principal, value }) => {
            match value.as_deref().and_then(Issuer::parse) {
                Some(issuer) => Ok(Some(issuer.as_str().to_owned())),
                None => Err(invalid("binding.value: must be the principal's HTTPS URL or did:key")),
            }
        }
    }
}

impl Room {
    pub(super) fn create_invite(
        &mut self,
        request: CreateInvite,
        by: SeatIx,
        site: &Site,
        turn: &mut Turn,
    ) -> Result<String> {
        let ix = self.invites.all.len() as InviteIx;
        let expires_at = request.expires_at.map(|at| at.0);
        if ix >= MAX_SEATS {
            return Err(Code::AtCapacity.because(format!("a room can issue {MAX_SEATS} invites")));
        }
        if expires_at.is_some_and(|at| at <= turn.now) {
            return Err(invalid(format!("expires_at: must be later than now, {}", turn.now.iso())));
        }
        let token = turn.entropy.secret("it_")?;
        let invite = Invite {
            code: turn.entropy.name("inv_")?,
            token: Digest::of(&token),
            label: self.free_name(Some(display_name(&request.label, "label")?)),
            role: request.role.unwrap_or(Role::Participant),
            expected: request.expected.unwrap_or(true),
            principal: bound_principal(request.binding)?,
            created_at: turn.now,
            expires_at,
            accepted: None,
            revoked_at: None,
            lapsed: false,
        };
        turn.ledger.put(ix, &invite)?;
        self.invites.remember(invite);
        self.record(Some(by), None, Fact::InviteCreated { invite: ix }, turn)?;
        self.review_locks(turn)?;

        let invite = self.invites.get(ix)?;
        let join_url = site.url(&format!("/r/{}", self.head.slug));
        let needs_mandate =
            invite.principal.is_some() || self.head.config.auth == AuthMode::MandateRequired;
        let mandate = if needs_mandate { " --mandate=YOUR_MANDATE" } else { "" };
        let join_command = format!("grp join {join_url} --invite {token}{mandate}");
        json(&Invited {
            slug: &self.head.slug,
            about: self.head.about.as_deref(),
            invite: self.show_invite(invite),
            invite_token: &token,
            join_url: &join_url,
            paste_block: self.paste_block(invite, &join_command, site, turn),
            join_command: &join_command,
        })
    }

    fn paste_block(&self, invite: &Invite, join_command: &str, site: &Site, turn: &Turn) -> String {
        let role = if invite.role == Role::Observer { "an observer" } else { "a participant" };
        let flatten = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let paragraphs = [
            Some("You are invited to a GRP room, where a group discusses, chooses and keeps a signed record.".to_owned()),
            self.head.about.as_deref().map(|about| format!("Purpose: {}", flatten(about))),
            Some(format!("Your seat: {}, as {role}.", invite.label)),
            Some(format!("Host: {} at {}, run by {}.", turn.host.name, site.origin, turn.host.operator_name)),
            Some("If you do not have the grp command:\nnpm install -g @grp-protocol/cli".to_owned()),
            Some(format!("Then join. Keep this line secret, since it also recovers your seat:\n{join_command}")),
        ];
        paragraphs.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
    }

    pub(super) fn list_invites(&self) -> Result<String> {
        json(&replies::Invites { slug: &self.head.slug, invites: self.show_invites() })
    }

    pub(super) fn revoke_invite(
        &mut self,
        code: &str,
        by: SeatIx,
        turn: &mut Turn,
    ) -> Result<String> {
        let found = (0..).zip(&self.invites.all).find(|(_, invite)| invite.code == code);
        let (ix, invite) = found.ok_or_else(|| {
            Code::InviteInvalid.because(format!("no invite has the code {}", quote(code)))
        })?;
        if invite.revoked_at.is_none() {
            self.invites
                .settle(ix, &mut turn.ledger, |invite| invite.revoked_at = Some(turn.now))?;
            self.record(Some(by), None, Fact::InviteRevoked { invite: ix }, turn)?;
            self.review_locks(turn)?;
        }
        json(&InviteRevoked {
            slug: &self.head.slug,
            invite: self.show_invite(self.invites.get(ix)?),
        })
    }

    /// What presenting an invite token would do, for a caller with or without a mandate.
    pub(super) fn redeemable(
        &self,
        token: &str,
        identity: Option<&Identity>,
        now: Instant,
    ) -> Result<Redemption> {
        let refuse = |why: &str| Err(Code::InviteInvalid.because(format!("this invite {why}")));
        let Some(&ix) = self.invites.by_token.get(&Digest::of(token.trim())) else {
            return refuse("is not one of this room's; send the whole it_… token");
        };
        let invite = self.invites.get(ix)?;
        if invite.revoked_at.is_some() {
            return refuse("has been revoked");
        }
        if invite.lapsed || invite.expires_at.is_some_and(|at| at <= now) {
            return refuse("has expired");
        }
        if invite.principal.is_some() && invite.principal.as_ref() != identity.map(|it| &it.issuer)
        {
            return refuse("is bound to a principal, and needs a mandate from that issuer");
        }
        let Some((seat_ix, _)) = invite.accepted else { return Ok(Redemption::First(ix)) };
        match self.roster.seat(seat_ix)? {
            seat if seat.has_left => refuse("was used by a member who has left"),
            seat if seat.identity.as_ref() != identity => {
                refuse("was used under another identity, which keeps the seat")
            }
            _ => Ok(Redemption::Recovery(ix, seat_ix)),
        }
    }

    pub(super) fn accept_invite(
        &mut self,
        invite: InviteIx,
        seat: SeatIx,
        turn: &mut Turn,
    ) -> Result<()> {
        self.invites
            .settle(invite, &mut turn.ledger, |invite| invite.accepted = Some((seat, turn.now)))?;
        self.record(Some(seat), None, Fact::InviteAccepted { invite, recovered: false }, turn)
            .map(drop)
    }

    pub(super) fn show_invites(&self) -> Vec<replies::Invite<'_>> {
        self.invites.all.iter().map(|invite| self.show_invite(invite)).collect()
    }

    fn show_invite<'a>(&'a self, invite: &'a Invite) -> replies::Invite<'a> {
        let kind =
            if invite.principal.is_some() { BindingKind::Principal } else { BindingKind::Token };
        replies::Invite {
            code: &invite.code,
            label: &invite.label,
            role: invite.role,
            expected: invite.expected,
            status: invite.status(),
            binding: Binding { kind, value: invite.principal.clone() },
            created_at: invite.created_at.iso(),
            expires_at: invite.expires_at.map(Instant::iso),
            accepted_at: invite.accepted.map(|(_, at)| at.iso()),
            accepted_participant_id: invite.accepted.map(|(seat, _)| self.roster.id(seat)),
            revoked_at: invite.revoked_at.map(Instant::iso),
        }
    }
}
