//! How seats and invites are found, and what is known of each without reading it.

use quorate_base::{digest::Digest, text::fold, time::Instant};
use quorate_identity::Identity;
use quorate_store::Indexable;
use quorate_tally::Weight;
use serde::{Deserialize, Serialize};

use super::member::{Invite, Seat};
use crate::vocabulary::{AuthMode, InviteStatus, Role, SeatIx};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct SeatSummary {
    pub(crate) is_present: bool,
    pub(crate) participates: bool,
    pub(crate) awaits_demotion: bool,
    has_identity: bool,
    votes: u32,
    pub(crate) proxy: Option<SeatIx>,
}

impl SeatSummary {
    pub(crate) fn weight(self) -> Weight {
        Weight::new(self.votes).unwrap_or_default()
    }

    /// Whether its credential is of a kind with which a seat can respond under `auth`.
    pub(crate) fn can_respond_under(self, auth: AuthMode) -> bool {
        match auth {
            AuthMode::Either => true,
            AuthMode::TokenOnly => !self.has_identity,
            AuthMode::MandateRequired => self.has_identity,
        }
    }
}

#[derive(Clone, Copy)]
pub enum SeatIndex {
    Token = 0,
    Id = 1,
    Name = 2,
    /// A mandate's issuer and subject, and the subject alone where that is the seat's `agent_id`.
    Identity = 3,
}

impl From<SeatIndex> for usize {
    fn from(index: SeatIndex) -> Self {
        index as Self
    }
}

impl Indexable for Seat {
    type Summary = SeatSummary;
    type Index = SeatIndex;
    const INDEXES: &[SeatIndex] =
        &[SeatIndex::Token, SeatIndex::Id, SeatIndex::Name, SeatIndex::Identity];
    /// More than can wait in one room.
    const KEPT: usize = 8_192;

    fn summary(&self) -> SeatSummary {
        SeatSummary {
            is_present: !self.has_left,
            participates: self.participates(),
            awaits_demotion: self.demoted_after.is_some(),
            has_identity: self.identity.is_some(),
            votes: self.weight.get(),
            proxy: self.proxy,
        }
    }

    fn keys(&self, index: SeatIndex) -> Vec<Digest> {
        match (index, &self.identity) {
            (SeatIndex::Token, _) => self.token.iter().chain(&self.superseded).copied().collect(),
            (SeatIndex::Id, _) => vec![Digest::of(&self.id)],
            (SeatIndex::Name, _) => vec![name_key(&self.name)],
            (SeatIndex::Identity, None) => Vec::new(),
            (SeatIndex::Identity, Some(it)) => {
                let subject = (it.subject == self.agent_id).then(|| Digest::of(&it.subject));
                subject.into_iter().chain([identity_key(it)]).collect()
            }
        }
    }
}

/// Keys are stored, so a change to [`fold`] needs a migration that writes them again.
pub(crate) fn name_key(name: &str) -> Digest {
    Digest::of(fold(name))
}

pub(crate) fn identity_key(Identity { issuer, subject }: &Identity) -> Digest {
    Digest::of_concatenated(&[issuer.as_bytes(), b"\0", subject.as_bytes()])
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct InviteSummary {
    pub(crate) is_pending: bool,
    pub(crate) is_expected: bool,
    pub(crate) participates: bool,
    votes: u32,
    pub(crate) expires_at: Option<Instant>,
    /// The seat that it gave.
    pub(crate) seat: Option<SeatIx>,
}

impl InviteSummary {
    pub(crate) fn weight(self) -> Weight {
        Weight::new(self.votes).unwrap_or_default()
    }
}

#[derive(Clone, Copy)]
pub enum InviteIndex {
    Secret = 0,
    Code = 1,
    /// Unless it has given up its name, which any number of later invites may then have.
    Label = 2,
}

impl From<InviteIndex> for usize {
    fn from(index: InviteIndex) -> Self {
        index as Self
    }
}

impl Indexable for Invite {
    type Summary = InviteSummary;
    type Index = InviteIndex;
    const INDEXES: &[InviteIndex] = &[InviteIndex::Secret, InviteIndex::Code, InviteIndex::Label];
    const KEPT: usize = 1_024;

    fn summary(&self) -> InviteSummary {
        InviteSummary {
            is_pending: self.status() == InviteStatus::Pending,
            is_expected: self.expected,
            participates: self.role == Role::Participant,
            votes: self.weight.get(),
            expires_at: self.expires_at,
            seat: self.accepted.map(|(seat, _)| seat),
        }
    }

    fn keys(&self, index: InviteIndex) -> Vec<Digest> {
        match (index, self.status()) {
            (InviteIndex::Secret, _) => [&[self.token][..], &self.further_links].concat(),
            (InviteIndex::Code, _) => vec![Digest::of(&self.code)],
            (InviteIndex::Label, InviteStatus::Revoked | InviteStatus::Expired) => Vec::new(),
            (InviteIndex::Label, _) => vec![name_key(&self.label)],
        }
    }
}
