//! Who is calling, and whether they may.

use std::collections::BTreeMap;

use quorate_base::{
    error::{ApiError, Code, Result},
    time::Instant,
};
use quorate_identity::Grant;
use quorate_tally::Shape;
use serde_json::json;

use super::{
    AuthMode, Authority, Power, Role, Room, Turn, Visibility,
    roster::{OPERATOR, SeatIx},
};
use crate::{Access, Call, Op, Pass, Request};

const CLOSED_TO_NEWCOMERS: &str = "nobody can join a closed room; ask a member for its receipts";

/// A caller who has passed the operation's access check.
pub struct Caller<'a> {
    pub seat: Option<SeatIx>,
    pub grant: Option<&'a Grant>,
    pub knows_password: bool,
}

impl Caller<'_> {
    /// For operations whose access check requires a seat.
    pub fn member(&self) -> Result<SeatIx> {
        self.seat.ok_or_else(|| ApiError::fault("a member's operation ran without a seat"))
    }
}

impl Pass {
    pub fn grant(&self) -> Option<&Grant> {
        match self {
            Self::Mandate(grant) => Some(grant),
            _ => None,
        }
    }
}

impl Room {
    /// `request` is absent when it did not parse, which is reported only to those who may call.
    pub(super) fn authorize<'a>(
        &mut self,
        call: &'a Call,
        request: Option<&Request>,
        knows_password: bool,
        turn: &Turn,
    ) -> Result<Caller<'a>> {
        let caller =
            Caller { seat: self.seat_of(&call.pass)?, grant: call.pass.grant(), knows_password };
        if let Some(grant) = caller.grant {
            self.check_scope(grant, call, request, caller.seat, turn)?;
        }
        match (call.op.spec().access, caller.seat) {
            (Access::Anyone, _) => {}
            (Access::Reader, seat) => self.check_visibility(seat, knows_password)?,
            (_, None) if caller.grant.is_some() => {
                return Err(Code::JoinRequired
                    .because("this mandate holds no seat in the room")
                    .hint(self.how_to_join()));
            }
            (_, None) => {
                return Err(Code::AuthRequired
                    .because("this call needs a participant token or a mandate")
                    .hint("join the room, then send the token as Authorization: Bearer <token>, or in MCP as `token`"));
            }
            (access, Some(seat)) => self.check_standing(access, seat)?,
        }
        if call.op.mutates() {
            if self.head.conclusion.is_some()
                && !matches!(call.op, Op::DeleteRoom | Op::UnregisterWebhook)
            {
                return Err(Code::Concluded
                    .because("the room is closed, and read-only for good")
                    .hint(if caller.seat.is_some() {
                        "read its outcome"
                    } else {
                        CLOSED_TO_NEWCOMERS
                    }));
            }
            self.check_auth_mode(call.op, &caller)?;
        }
        Ok(caller)
    }

    /// Checks that a credential which was admitted earlier still lets its holder read.
    pub(super) fn readmit(&self, pass: &Pass, now: Instant) -> Result<Option<SeatIx>> {
        if let Some(grant) = pass.grant() {
            grant.check_validity(now)?;
            grant.check_revocation()?;
        }
        let seat = self.seat_of(pass)?;
        self.check_visibility(seat, *pass == Pass::Password)?;
        Ok(seat)
    }

    pub(super) fn seat_of(&self, pass: &Pass) -> Result<Option<SeatIx>> {
        let token = match pass {
            Pass::Anonymous | Pass::Password => return Ok(None),
            Pass::Mandate(grant) => {
                return Ok(self
                    .roster
                    .with_identity(&grant.identity)
                    .filter(|it| self.roster.is_present(it)));
            }
            Pass::Token(token) => token,
        };
        match self.roster.with_token(token) {
            Some(seat) if self.roster.seat(seat)?.token == Some(*token) => Ok(Some(seat)),
            Some(_) => Err(Code::TokenSuperseded
                .because("this token was replaced when its seat's invite was used again")
                .hint("use the newer token, or join with the invite to take the seat back")),
            None => Err(Code::InvalidToken
                .because("the token is not a seat's in this room")
                .hint(self.how_to_join())),
        }
    }

    /// The mandate checks after the signature, in the protocol's order.
    fn check_scope(
        &mut self,
        grant: &Grant,
        call: &Call,
        request: Option<&Request>,
        seat: Option<SeatIx>,
        turn: &Turn,
    ) -> Result<()> {
        let first_origin = self.head.url.rsplit_once("/r/").map_or("", |(origin, _)| origin);
        grant.check_validity(turn.now)?;
        grant.check_room(&self.head.slug, [&call.site.origin, first_origin])?;
        call.op.spec().action.map(|action| grant.check_action(action)).transpose()?;
        if let Some(Request::Choose(choose)) = request {
            let credits = || {
                serde_json::from_str::<BTreeMap<String, f64>>(choose.choice.get())
                    .unwrap_or_default()
            };
            let is_quadratic = self.head.config.mechanism.shape() == Shape::Credits;
            grant.check_weight(if is_quadratic { credits().values().sum() } else { 1.0 })?;
        }
        // A seat that was given up keeps its count.
        let holder = seat.or_else(|| self.roster.with_identity(&grant.identity));
        let is_act =
            call.op.mutates() && !matches!(call.op, Op::RegisterWebhook | Op::UnregisterWebhook);
        if let (Some(caps), true) = (grant.rate_caps, is_act) {
            let since = turn.now.minus_seconds(caps.window_seconds);
            let acts = holder
                .map(|seat| self.journal.metered_acts(seat, since, &turn.ledger))
                .transpose()?;
            grant.check_rate(acts.into_iter().flatten(), turn.now)?;
        }
        grant.check_revocation()
    }

    fn check_visibility(&self, seat: Option<SeatIx>, knows_password: bool) -> Result<()> {
        let visibility = self.head.config.visibility;
        if seat.is_some() || knows_password || visibility == Visibility::Public {
            return Ok(());
        }
        let kind = if visibility == Visibility::Private { "a private" } else { "an unlisted" };
        Err(Code::JoinRequired
            .because(format!("this is {kind} room: join it before reading"))
            .hint(self.how_to_join())
            .details(json!({
                "slug": self.head.slug,
                "visibility": visibility,
                "join_required": true,
                "password_supported": self.head.password.is_some(),
            })))
    }

    fn check_standing(&self, access: Access, seat: SeatIx) -> Result<()> {
        let denial = match access {
            Access::Anyone | Access::Reader | Access::Member => return Ok(()),
            _ if self.roster.seat(seat)?.role == Role::Observer => {
                "an observer can only read and watch".to_owned()
            }
            Access::Operator if seat != OPERATOR => {
                "only the room's operator may do this".to_owned()
            }
            Access::Holder(power) if !self.holds(seat, power) => {
                let kind = self.head.config.authority(power).kind();
                format!("the room's {} is \"{kind}\", which does not include you", power.setting())
            }
            _ => return Ok(()),
        };
        Err(Code::AuthorityDenied.because(denial))
    }

    fn check_auth_mode(&self, op: Op, caller: &Caller) -> Result<()> {
        let responds = matches!(op, Op::Choose | Op::Abstain);
        let administers = caller.seat == Some(OPERATOR) && !responds;
        let seat = caller.seat.map(|seat| self.roster.seat(seat)).transpose()?;
        match (self.head.config.auth, caller.grant) {
            // Whatever the mode has become, members can leave and manage their webhooks.
            _ if op.spec().access == Access::Member => Ok(()),
            (AuthMode::TokenOnly, Some(_)) => {
                Err(Code::MandateNotAccepted.because("this room takes participant tokens only"))
            }
            (AuthMode::MandateRequired, None) if !administers => Err(Code::MandateRequired
                .because("this room requires a mandate")
                .hint("send it as X-Mandate, or in MCP as _meta.mandate")),
            // A creator's token must not let an agent vote beyond its mandate, or after it.
            (_, None) if responds && seat.is_some_and(|it| it.identity.is_some()) => {
                Err(Code::MandateRequired
                    .because("this seat is held under a mandate, and responds only under one"))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn holds(&self, ix: SeatIx, power: Power) -> bool {
        self.roster.seat(ix).is_ok_and(|seat| {
            seat.participates()
                && match self.head.config.authority(power) {
                    Authority::None {} => false,
                    Authority::Operator {} => ix == OPERATOR,
                    Authority::AnyParticipant {} => true,
                    Authority::Designated { participant_ids } => participant_ids.contains(&seat.id),
                }
        })
    }

    fn how_to_join(&self) -> String {
        if self.head.conclusion.is_some() {
            return CLOSED_TO_NEWCOMERS.to_owned();
        }
        let join = self.api_path("/join");
        format!(
            "POST {join} (in MCP, join_room), then call again with your mandate or the token that it returns"
        )
    }
}
