//! What the host's administrator asks of one room, and what a room says of itself. None of it
//! holds a ballot.

use quorate_base::{
    error::Result,
    text::clip,
    time::{Instant, Iso},
};
use quorate_receipt::jose::Jwk;
use quorate_room::{
    Inputs, Room, Stage, Turn, Visibility,
    acts::{administering, moving},
    refusal::Refusal,
    sending,
    stored::{IndexMark, Tombstone},
};
use quorate_store::Storage;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::server::RoomServer;

const TITLE_CHARS: usize = 200;

/// Each `url` is the room's `/r/{slug}` at its new address.
#[derive(Debug, Serialize, Deserialize)]
pub enum AdminCall {
    Describe,
    Suspend {
        reason: Option<String>,
    },
    Resume,
    ReissueToken {
        member: Option<String>,
    },
    Readdress {
        url: String,
    },
    Depart {
        url: String,
        old_keys: Vec<Jwk>,
        new_keys: Vec<Jwk>,
    },
    Arrive {
        url: String,
        departure_jws: String,
    },
    /// Erases a room that has arrived elsewhere, and leaves its new address.
    Forward {
        arrival_jws: String,
    },
    Erase,
    /// Erases the room if the host's retention has run out for it.
    Expire,
}

/// How the room stands after the call, and whatever else the call yields.
#[derive(Debug, Serialize, Deserialize)]
pub struct AdminReply {
    pub notice: Notice,
    /// An object, or null.
    pub details: Value,
}

/// A room as the administrator's index lists it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Notice {
    /// `None` for an object that could not say.
    pub slug: Option<String>,
    pub as_of: Iso,
    #[serde(flatten)]
    pub standing: Standing,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Standing {
    Active(Summary),
    Suspended(Summary),
    Moving(Summary),
    Moved {
        url: String,
    },
    Deleted,
    Damaged {
        problem: String,
    },
    /// The object holds nothing.
    Vacant,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summary {
    pub url: String,
    /// The start of its `about`, or else of its present question. SQLite keeps traces of what is
    /// overwritten, so a host with no administrator's key leaves it out.
    pub title: Option<String>,
    pub visibility: Visibility,
    pub stage: Stage,
    pub members: u64,
    pub bytes: u64,
    pub open_decisions: u64,
    pub sealed_decisions: u64,
    /// Events that webhooks have yet to be sent.
    pub webhook_backlog: u64,
    /// Receipts that the audit log lacks.
    pub audit_backlog: u64,
    pub created_at: Iso,
    pub last_activity_at: Iso,
    /// Whether a retention applies to it as it stands.
    pub can_expire: bool,
}

impl Standing {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Active(_) => "active",
            Self::Suspended(_) => "suspended",
            Self::Moving(_) => "moving",
            Self::Moved { .. } => "moved",
            Self::Deleted => "deleted",
            Self::Damaged { .. } => "damaged",
            Self::Vacant => "vacant",
        }
    }

    pub fn summary(&self) -> Option<&Summary> {
        match self {
            Self::Active(it) | Self::Suspended(it) | Self::Moving(it) => Some(it),
            _ => None,
        }
    }
}

impl Notice {
    pub fn new(slug: Option<&str>, standing: Standing, as_of: Instant) -> Self {
        Self { slug: slug.map(Into::into), as_of: as_of.iso(), standing }
    }
}

impl<S: Storage + 'static> RoomServer<S> {
    /// Hand on the room's unpublished receipts before a call that may erase it.
    pub fn administer(&mut self, call: AdminCall, inputs: &mut Inputs) -> Result<AdminReply> {
        let details = self.perform(call, inputs)?;
        Ok(AdminReply { notice: self.notice(inputs)?.0, details })
    }

    /// Whether there is neither a room nor a trace of one.
    pub fn is_vacant(&mut self, inputs: &Inputs) -> Result<bool> {
        Ok(!self.engine.exists(inputs)? && self.engine.tombstone()?.is_none())
    }

    /// What to tell the index, and the mark to confirm once it has been told.
    pub fn notice(&mut self, inputs: &mut Inputs) -> Result<(Notice, IndexMark)> {
        if self.engine.exists(inputs)? {
            return self.run_even_if_held(inputs, |room, turn| {
                Ok((notice(room, turn)?, sending::index_mark(room, turn.host().audit_log)))
            });
        }
        let (slug, standing) = match self.engine.tombstone()? {
            Some(Tombstone { slug, moved_to: Some(url), .. }) => (slug, Standing::Moved { url }),
            Some(Tombstone { slug, .. }) => (slug, Standing::Deleted),
            None => (None, Standing::Vacant),
        };
        Ok((Notice::new(slug.as_deref(), standing, inputs.now), IndexMark::default()))
    }

    pub fn confirm_notice(&mut self, mark: IndexMark, inputs: &mut Inputs) -> Result<()> {
        let confirmed = self.engine.confirm_indexed(mark, inputs);
        self.explained(confirmed, crate::dialect::Wording::Paths)
    }

    /// Checks some stored receipts against their hashes, and returns where to go on, if anywhere.
    pub fn check_receipts(&mut self, from: u64, inputs: &mut Inputs) -> Result<Option<u64>> {
        if !self.engine.exists(inputs)? {
            return Ok(None);
        }
        self.run_even_if_held(inputs, |room, turn| Ok(room.check_receipts(from, turn)?))
    }

    fn perform(&mut self, call: AdminCall, inputs: &mut Inputs) -> Result<Value> {
        let now = inputs.now;
        match call {
            // A room that cannot be read can still be erased.
            AdminCall::Erase => {
                if !matches!(self.engine.exists(inputs), Ok(false)) {
                    self.engine.erase(None, now)?;
                } else if self.engine.tombstone()?.is_some_and(|it| it.moved_to.is_some()) {
                    self.engine.storage().erase()?;
                }
            }
            AdminCall::Describe | AdminCall::Expire | AdminCall::Forward { .. }
                if !self.engine.exists(inputs)? => {}
            AdminCall::Expire => {
                let check =
                    |room: &mut _, turn: &mut Turn| Ok(administering::has_expired(room, turn));
                if self.run_even_if_held(inputs, check)? {
                    self.engine.erase(None, now)?;
                }
            }
            AdminCall::Forward { arrival_jws } => {
                let url = self
                    .run_even_if_held(inputs, |room, _| moving::destination(room, &arrival_jws))?;
                self.engine.erase(Some(url), now)?;
            }
            call => return self.run_even_if_held(inputs, |room, turn| act(call, room, turn)),
        }
        Ok(Value::Null)
    }
}

fn act(call: AdminCall, room: &mut Room, turn: &mut Turn) -> Result<Value, Refusal> {
    let member = |room: &Room, seat| json!({ "id": room.roster().id(seat), "display_name": room.roster().name(seat) });
    match call {
        AdminCall::Suspend { reason } => administering::suspend(room, reason)?.apply(room, turn)?,
        AdminCall::Resume => administering::resume(room).apply(room, turn)?,
        AdminCall::Readdress { url } => moving::readdress(room, url, turn)?.apply(room, turn)?,
        AdminCall::ReissueToken { member: named } => {
            let (seat, token) =
                administering::reissue_token(room, named.as_deref())?.apply(room, turn)?;
            return Ok(json!({ "organiser": member(room, seat), "token": token }));
        }
        AdminCall::Depart { url, old_keys, new_keys } => {
            let jws = moving::depart(room, url, old_keys, new_keys, turn)?.apply(room, turn)?;
            return Ok(json!({ "departure_jws": jws }));
        }
        AdminCall::Arrive { url, departure_jws } => {
            let jws = moving::arrive(room, &url, &departure_jws)?.apply(room, turn)?;
            return Ok(json!({ "arrival_jws": jws }));
        }
        AdminCall::Describe | AdminCall::Forward { .. } | AdminCall::Erase | AdminCall::Expire => {}
    }
    let custody = &room.head().custody;
    Ok(json!({
        "organisers": custody.organisers.iter().map(|it| member(room, *it)).collect::<Vec<_>>(),
        "suspension_reason": custody.suspension.as_ref().and_then(|it| it.reason.as_ref()),
        "moving_to": custody.departure.as_ref().map(|it| &it.to),
        "earlier_keys": custody.earlier_keys().collect::<Vec<_>>(),
    }))
}

fn notice(room: &Room, turn: &Turn) -> Result<Notice> {
    let (head, decisions) = (room.head(), room.decisions());
    let open = decisions.open().first().map(|it| &it.agenda().question);
    let question = open.or(decisions.chain().recent().back().map(|it| &it.question));
    let title = head.about.as_ref().or(question).map_or("", String::as_str);
    let mark = sending::index_mark(room, turn.host().audit_log);
    let summary = Summary {
        url: head.url.clone(),
        title: turn.host().admin_keys.first().map(|_| clip(title, TITLE_CHARS).into_owned()),
        visibility: head.settings.visibility,
        stage: room.stage(),
        members: room.roster().headcount() as u64,
        bytes: turn.stored_bytes()?,
        open_decisions: decisions.open().len() as u64,
        sealed_decisions: decisions.chain().sealed().into(),
        webhook_backlog: mark.webhook_backlog,
        audit_backlog: mark.audit_backlog.into(),
        created_at: head.created_at.iso(),
        last_activity_at: room.last_event_at().iso(),
        can_expire: administering::can_expire(room),
    };
    let standing = match (&head.custody.departure, &head.custody.suspension) {
        (Some(_), _) => Standing::Moving(summary),
        (_, Some(_)) => Standing::Suspended(summary),
        _ => Standing::Active(summary),
    };
    Ok(Notice::new(Some(&head.slug), standing, turn.clock()))
}
