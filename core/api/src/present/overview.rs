//! A room in parts, for a screen that keeps them up to date.

use quorate_base::{error::Result, time::Instant};
use quorate_receipt::Salt;
use quorate_room::{
    DecisionView, InviteIx, InviteStatus, OpenDecision, Power, SeatIx, ShownResponse,
    ShownResponseKind, acts::links, stored::Invite,
};
use quorate_tally::Marks;

use super::{
    decisions::{self, Detail},
    presenter::Presenter,
};
use crate::views::{
    AskedQuestion, Counts, OpenTurnout, Overview, OwnSeat, Post, Posts, Presence, ResponseContent,
    RollWeight, RosterEntry, StandingResponse, StandingResponses,
};

const MESSAGES_PER_PAGE: usize = 20;
const RESPONSES_PER_PAGE: usize = 50;

pub fn open_decisions(presenter: &Presenter) -> Vec<DecisionView> {
    presenter.room.decisions().open().iter().map(DecisionView::from).collect()
}

/// `open` is the room's [`open_decisions`].
pub fn overview<'a>(
    presenter: &Presenter<'a>,
    open: &'a [DecisionView],
    pass: Option<String>,
) -> Overview<'a> {
    let (room, head) = (presenter.room, presenter.room.head());
    let question = |decision: &'a DecisionView| {
        let rules = decision.agenda.rules.map(|rules| rules.counting);
        AskedQuestion {
            decision: decisions::summary(presenter, decision, Detail::Full),
            mechanism: rules.map_or(room.settings().mechanism.into(), |rules| rules.system()),
            salt: decision.agenda.salt.map(Salt::to_hex),
            is_motion: rules.is_some_and(|rules| rules.motion().is_some()),
            max_choices: rules.and_then(|rules| rules.max_choices()),
        }
    };
    Overview {
        slug: presenter.slug(),
        room_url: &head.url,
        status: room.stage(),
        about: head.about.as_deref(),
        config: room.settings().into(),
        closing_statement: head.conclusion.as_ref().and_then(|it| it.statement.as_deref()),
        asked: room.decisions().count(),
        open: open.iter().map(question).collect(),
        counts: counts(presenter, open),
        current_through: room.last_seq(),
        pass,
    }
}

pub fn counts<'a>(presenter: &Presenter<'a>, open: &'a [DecisionView]) -> Counts<'a> {
    let room = presenter.room;
    let turnout = |(decision, view): (&OpenDecision, &'a DecisionView)| {
        let ruled = view.agenda.rules.and_then(|rules| Some((rules.counting, rules.roll?)));
        let quorum = ruled
            .map_or(decision.needed().into(), |(rules, roll)| rules.responses_needed(roll.weight));
        OpenTurnout {
            decision: view.seq,
            voters: ruled.map_or(decision.seated_voters(), |(_, roll)| roll.voters),
            responded: decision.responded(),
            responded_weight: decision.responded_weight(),
            quorum: (quorum > 1).then_some(quorum),
            settles_at: decision.settles_at().map(Instant::iso),
            presumptive: decisions::settling(presenter, view).and_then(|it| it.presumptive),
        }
    };
    Counts {
        now: presenter.now.iso(),
        members: room.roster().headcount(),
        invited: room.invites().yet_to_join().len(),
        turnout: room.decisions().open().iter().zip(open).map(turnout).collect(),
    }
}

fn open_where(presenter: &Presenter, fits: impl Fn(&OpenDecision) -> bool) -> Vec<u32> {
    presenter.room.decisions().open().iter().filter(|it| fits(it)).map(OpenDecision::seq).collect()
}

pub fn member<'a>(presenter: &Presenter<'a>, ix: SeatIx) -> Result<RosterEntry<'a>> {
    let (room, seat) = (presenter.room, presenter.room.roster().seat(ix)?);
    let invite = room.invites().of_seat(ix).map(|it| room.invites().get(it)).transpose()?;
    let invite = invite.filter(|invite| invite.revoked_at.is_none());
    Ok(RosterEntry {
        name: &seat.name,
        presence: if seat.has_left { Presence::Left } else { Presence::Joined },
        id: Some(&seat.id),
        agent_id: seat.agent_id.as_str().into(),
        role: seat.role,
        is_organiser: presenter.room.is_organiser(ix),
        pending_role: super::members::member(presenter, ix, seat).pending_role,
        weight: seat.weight,
        proxy: seat.proxy.map(|proxy| presenter.name(proxy)),
        responded: open_where(presenter, |it| it.has_voter(ix) && !it.awaited().contains(&ix)),
        awaited: open_where(presenter, |it| it.awaited().contains(&ix)),
        recovered_at: seat.recovery.as_ref().map(|recovery| recovery.at.iso()),
        invite: invite.map(|invite| invite.code.as_str()),
        has_link: invite.is_some_and(|invite| has_link(presenter, invite)),
        link_tag: None,
        expires_at: None,
    })
}

/// Whoever an invite was for: its member, once they have joined.
pub fn invitee<'a>(presenter: &Presenter<'a>, ix: InviteIx) -> Result<RosterEntry<'a>> {
    let invite = presenter.room.invites().get(ix)?;
    if let Some((seat, _)) = invite.accepted {
        return member(presenter, seat);
    }
    let is_pending = invite.status() == InviteStatus::Pending;
    Ok(RosterEntry {
        name: &invite.label,
        presence: if is_pending { Presence::Invited } else { Presence::Uninvited },
        id: None,
        agent_id: invite.agent_id().into(),
        role: invite.role,
        is_organiser: false,
        pending_role: None,
        weight: invite.weight,
        proxy: None,
        responded: Vec::new(),
        awaited: open_where(presenter, |it| is_pending && it.expects(ix)),
        recovered_at: None,
        invite: is_pending.then_some(&invite.code),
        has_link: has_link(presenter, invite),
        link_tag: invite.link_tag().filter(|_| is_pending),
        expires_at: invite.expires_at.map(Instant::iso),
    })
}

fn has_link(presenter: &Presenter, invite: &Invite) -> bool {
    links::check_renewable(presenter.room, invite).is_ok()
}

/// The messages that came before the one with this number, counted from zero.
pub fn posts<'a>(presenter: &Presenter<'a>, before: Option<u64>) -> Result<Posts<'a>> {
    let end = presenter.room.discussion().count().min(before.unwrap_or(u64::MAX));
    let start = end.saturating_sub(MESSAGES_PER_PAGE as u64);
    let post = |it: quorate_room::Post| Post {
        seq: it.event,
        who: presenter.name(it.seat),
        said: it.body.into(),
        stance: it.stance,
        at: it.at.iso(),
        decision: it.decision,
    };
    let messages = presenter.reader.posts_newest_first(start..end).map(|it| it.map(post));
    Ok(Posts {
        messages: messages.collect::<Result<_>>()?,
        next_before: (start > 0).then_some(start),
    })
}

pub fn responses<'a>(
    presenter: &Presenter<'a>,
    decision: &DecisionView,
    from: SeatIx,
) -> Result<StandingResponses<'a>> {
    let mut page = presenter.reader.responses(decision, from, RESPONSES_PER_PAGE + 1)?;
    let next_from = page.get(RESPONSES_PER_PAGE).map(|next| next.seat);
    page.truncate(RESPONSES_PER_PAGE);
    let responses = page.into_iter().map(|it| public_response(presenter, decision.seq, it));
    Ok(StandingResponses { responses: responses.collect::<Result<_>>()?, next_from })
}

pub fn public_response<'a>(
    presenter: &Presenter<'a>,
    decision: u32,
    shown: ShownResponse,
) -> Result<StandingResponse<'a>> {
    let rationale = match shown.kind {
        ShownResponseKind::Choice { rationale_in: Some(event), .. } => {
            presenter.reader.rationale(event)?
        }
        _ => None,
    };
    Ok(response(presenter, decision, shown, rationale))
}

fn response<'a>(
    presenter: &Presenter<'a>,
    decision: u32,
    ShownResponse { seat, at, cast_by, kind }: ShownResponse,
    rationale: Option<String>,
) -> StandingResponse<'a> {
    let content = match kind {
        ShownResponseKind::Choice { ballot, .. } => {
            let (options, amounts) = match ballot.marks() {
                Marks::Amounts(amounts) => {
                    let (options, amounts) = amounts.iter().copied().unzip();
                    (options, Some(amounts))
                }
                _ => (ballot.listed().to_vec(), None),
            };
            let options = options.into_iter().map(|option| u32::from(option) + 1).collect();
            ResponseContent::Choice { options, amounts, rationale }
        }
        ShownResponseKind::HiddenChoice => ResponseContent::Hidden,
        ShownResponseKind::Abstention { reason } => ResponseContent::Abstention { reason },
    };
    let cast_by = cast_by.map(|proxy| presenter.name(proxy));
    StandingResponse { decision, who: presenter.name(seat), cast_by, at: at.iso(), content }
}

/// With the seat's responses to `decisions`.
pub fn own_seat<'a>(
    presenter: &Presenter<'a>,
    ix: SeatIx,
    decisions: &[DecisionView],
) -> Result<OwnSeat<'a>> {
    let roster = presenter.room.roster();
    let (mut responses, mut weights) = (Vec::new(), Vec::new());
    for decision in decisions {
        let open = presenter.room.decisions().find_open(decision.seq);
        for voter in [ix].into_iter().chain(roster.represented_by(ix)) {
            let own = presenter.reader.own_response(decision, voter, ix)?;
            responses.extend(own.map(|(it, why)| response(presenter, decision.seq, it, why)));
            let weight = open.and_then(|open| open.weight_of(voter));
            let who = presenter.name(voter);
            weights.extend(weight.map(|weight| RollWeight { decision: decision.seq, who, weight }));
        }
    }
    let represented = roster.represented_by(ix).map(|seat| member(presenter, seat));
    Ok(OwnSeat {
        entry: member(presenter, ix)?,
        key: roster.seat(ix)?.key.as_ref().map(|held| held.key),
        may_ask: presenter.may(Power::Opening),
        may_propose: presenter.may(Power::Proposing),
        may_conclude: presenter.may(Power::Concluding),
        proxy_for: represented.collect::<Result<_>>()?,
        weights,
        responses,
    })
}
