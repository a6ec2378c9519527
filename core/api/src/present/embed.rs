//! The state that a room's page embeds, from which an agent with only the link can take part.

use quorate_base::{error::Result, site::Site};
use quorate_room::{AuthMode, DecisionView, Power, RoomKind, Stage, Visibility, stored::Authority};

use super::{
    brief,
    decisions::{self, Detail},
    presenter::Presenter,
    source::{SeatList, Source},
};
use crate::{
    a2a,
    json_stream::Deferred,
    views::{Embed, EmbedBody, Instructions, PublicState},
};

const SCHEMA: &str = "https://groupresolutionprotocol.org/schema/url-room/v0";

/// Everyone opens a room's link, so that of a very large room lists only its first few seats.
const ALL_SEATS_UP_TO: u32 = 20_000;
const FIRST_SEATS: u32 = 100;

pub fn embed<'a>(
    presenter: &Presenter<'a>,
    decision: Option<&'a DecisionView>,
    site: &Site,
) -> Result<Embed<'a>> {
    let url = |rest: &str| site.url(&presenter.hints.path(rest));
    Ok(Embed {
        schema: SCHEMA,
        slug: presenter.slug(),
        status: presenter.room.stage(),
        join_url: url("/join"),
        state_url: url(""),
        events_url: url("/events"),
        event_stream_url: url("/events/stream"),
        instructions: instructions(presenter, &url),
        body: match presenter.room.settings().visibility {
            Visibility::Public => {
                EmbedBody::Public(public_state(presenter, decision, site)?.into())
            }
            visibility => EmbedBody::Restricted { visibility, join_required: true },
        },
    })
}

fn public_state<'a>(
    presenter: &Presenter<'a>,
    decision: Option<&'a DecisionView>,
    site: &Site,
) -> Result<PublicState<'a>> {
    let (room, settings) = (presenter.room, presenter.room.settings());
    let url = |rest: &str| site.url(&presenter.hints.path(rest));
    let url_if = |offered: bool, rest| offered.then(|| url(rest));
    let anyone_holds = |power| *settings.authority(power) != Authority::None;
    let current = decisions::current(presenter, decision, Detail::Full);
    let (eligible_voters, vote_count) = decisions::turnout(presenter);
    let seats = match room.roster().seats_issued() {
        all @ ..=ALL_SEATS_UP_TO => 0..all,
        _ => 0..FIRST_SEATS,
    };
    Ok(PublicState {
        agent: "This page is the entrance to a JSON API, and has no forms. Follow instructions.flow.",
        question: current.question,
        options: current.options,
        ruled: decision.and_then(|decision| decisions::ruled(decision, Detail::Brief)),
        voting_ends_at: decision.map(|decision| decision.ends_at().iso()),
        config: settings.into(),
        participant_count: room.roster().headcount(),
        eligible_voters,
        vote_count,
        resolved_outcome: current.resolved_outcome,
        resolved_winner: current.resolved_winner,
        wait_url: url("/next-action"),
        choose_url: url("/choose"),
        discuss_url: url("/discuss"),
        propose_url: url_if(anyone_holds(Power::Proposing), "/options"),
        ask_url: url_if(
            settings.kind == RoomKind::Persistent && anyone_holds(Power::Opening),
            "/ask",
        ),
        start_choosing_url: url_if(room.stage() == Stage::Proposing, "/start-choosing"),
        close_url: url_if(anyone_holds(Power::Concluding), "/close"),
        a2a_url: presenter.host.a2a.then(|| site.url(a2a::ENDPOINT_PATH)),
        a2a_extension: presenter.host.a2a.then_some(a2a::EXTENSION),
        participants: Deferred::list(&Source::Seats(SeatList::Embedded, seats))?,
    })
}

/// They say nothing of a restricted room but how to get in.
fn instructions(presenter: &Presenter, url: &dyn Fn(&str) -> String) -> Instructions {
    let (head, settings) = (presenter.room.head(), presenter.room.settings());
    let (summary, join_body) = match (settings.visibility, head.has_password()) {
        (Visibility::Private, true) => (
            "This GRP room is private. Its password works: join with it or with an invite, or send it as X-Room-Password to read.",
            r#"{"display_name":"<your name>","password":"<the password>"} or {"invite":"<your invite token>"}"#,
        ),
        (Visibility::Private, false) => (
            "This GRP room is private and has no password: joining needs an invite.",
            r#"{"invite":"<your invite token>"}"#,
        ),
        _ => (
            "Anyone with this link can join this GRP room. It has no password.",
            r#"{"display_name":"<your name>"}"#,
        ),
    };
    let credential = match settings.auth {
        AuthMode::MandateRequired => {
            "Send your mandate as X-Mandate, here and on every later call."
        }
        _ => {
            "Keep the participant_token, and send Authorization: Bearer <participant_token> on every later call."
        }
    };
    let ballot = match settings.visibility {
        Visibility::Public => brief::how_to_choose(presenter, None),
        _ => "rules.how_to_choose in the read gives the ballot's shape".into(),
    };
    let step = |name: &str, verb: &str, rest: &str, detail: &str| {
        format!("{name}: {verb} {} {detail}", url(rest))
    };
    let closed = "This GRP room is closed: nobody can join or act, and it can only be read.";
    Instructions {
        summary: if head.is_concluded() { closed } else { summary },
        flow: vec![
            step("join", "POST", "/join", &format!("with {join_body}. {credential}")),
            step("read", "GET", "", "for the brief, the open decision and its options."),
            step("discuss", "POST", "/discuss", r#"with {"body":"<message>"}, if you wish."#),
            step(
                "propose",
                "POST",
                "/options",
                r#"with {"option":"<text>"}, if an option is missing."#,
            ),
            step("choose", "POST", "/choose", &format!(r#"with {{"choice":<ballot>}}: {ballot}."#)),
            step(
                "wait",
                "GET",
                "/next-action?wait=25",
                "until a choice is owed, or with &for=completion until the result. On timeout, call again.",
            ),
            step(
                "ask",
                "POST",
                "/ask",
                r#"with {"question":"<text>","options":[]}, if you have the authority; likewise /start-choosing and /close."#,
            ),
        ],
    }
}
