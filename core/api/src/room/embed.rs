//! The state that a room's page embeds, from which an agent with only the link can take part.

use quorate_base::{error::Result, site::Site};
use serde_json::{Value, json};

use super::{
    AuthMode, Authority, Power, Room, Turn, Visibility, brief,
    config::RoomKind,
    lens::{Detail, Lens},
};
use crate::views::Stage;

const SCHEMA: &str = "https://groupresolutionprotocol.org/schema/url-room/v0";

impl Room {
    pub(super) fn embed(&self, site: &Site, turn: &Turn) -> Result<String> {
        let config = &self.head.config;
        let url = |rest: &str| site.url(&self.api_path(rest));
        let common = json!({
            "schema": SCHEMA,
            "slug": self.head.slug,
            "status": self.stage(),
            "join_url": url("/join"),
            "state_url": url(""),
            "events_url": url("/events"),
            "event_stream_url": url("/events/stream"),
            "instructions": self.instructions(&url),
        });
        if config.visibility != Visibility::Public {
            return merged(
                common,
                json!({ "visibility": config.visibility, "join_required": true }),
            );
        }

        let subject = Lens::new(self, &turn.ledger).current()?;
        let current = self.show_current(subject.as_ref(), Detail::Full);
        let (eligible_voters, vote_count) = self.turnout(subject.as_ref());
        let url_if = |offered: bool, rest| offered.then(|| url(rest));
        let anyone_holds = |power| !matches!(config.authority(power), Authority::None {});
        let participants = self.participants(&turn.ledger)?.into_iter().map(|it| {
            json!({
                "id": it.member.id,
                "display_name": it.member.display_name,
                "joined_at": it.joined_at,
                "last_seen_at": it.last_seen_at,
                "deliberated_at": it.deliberated_at,
                "voted_at": it.voted_at,
            })
        });
        let mut state = json!({
            "agent": "This page is the entrance to a JSON API, and has no forms. Follow instructions.flow.",
            "question": current.question,
            "options": current.options,
            "voting_ends_at": subject.as_ref().map(|subject| subject.ends_at().iso()),
            "config": config,
            "participant_count": self.roster.headcount(),
            "eligible_voters": eligible_voters,
            "vote_count": vote_count,
            "resolved_outcome": current.resolved_outcome,
            "resolved_winner": current.resolved_winner,
            "wait_url": url("/next-action"),
            "choose_url": url("/choose"),
            "discuss_url": url("/discuss"),
            "propose_url": url_if(anyone_holds(Power::Proposing), "/options"),
            "ask_url": url_if(config.kind == RoomKind::Persistent && anyone_holds(Power::Opening), "/ask"),
            "start_choosing_url": url_if(self.stage() == Stage::Proposing, "/start-choosing"),
            "close_url": url_if(anyone_holds(Power::Concluding), "/close"),
            "participants": participants.collect::<Vec<_>>(),
        });
        crate::a2a::extend_embed(&mut state, turn.host, site);
        merged(common, state)
    }

    /// Says nothing of a restricted room but how to get in.
    fn instructions(&self, url: &dyn Fn(&str) -> String) -> Value {
        let config = &self.head.config;
        let (summary, join_body) = match (config.visibility, self.head.password) {
            (Visibility::Private, Some(_)) => (
                "This GRP room is private. Its password works: join with it or with an invite, or send it as X-Room-Password to read.",
                r#"{"display_name":"<your name>","password":"<the password>"} or {"invite":"<your invite token>"}"#,
            ),
            (Visibility::Private, None) => (
                "This GRP room is private and has no password: joining needs an invite.",
                r#"{"invite":"<your invite token>"}"#,
            ),
            _ => (
                "Anyone with this link can join this GRP room. It has no password.",
                r#"{"display_name":"<your name>"}"#,
            ),
        };
        let credential = match config.auth {
            AuthMode::MandateRequired => {
                "Send your mandate as X-Mandate, here and on every later call."
            }
            _ => {
                "Keep the participant_token, and send Authorization: Bearer <participant_token> on every later call."
            }
        };
        let ballot = match config.visibility {
            Visibility::Public => brief::how_to_choose(config.mechanism),
            _ => "rules.how_to_choose in the read gives the ballot's shape",
        };
        let step = |name: &str, verb: &str, rest: &str, detail: &str| {
            format!("{name}: {verb} {} {detail}", url(rest))
        };
        let closed = "This GRP room is closed: nobody can join or act, and it can only be read.";
        json!({
            "summary": if self.head.conclusion.is_some() { closed } else { summary },
            "flow": [
                step("join", "POST", "/join", &format!("with {join_body}. {credential}")),
                step("read", "GET", "", "for the brief, the open decision and its options."),
                step("discuss", "POST", "/discuss", r#"with {"body":"<message>"}, if you wish."#),
                step("propose", "POST", "/options", r#"with {"option":"<text>"}, if an option is missing."#),
                step("choose", "POST", "/choose", &format!(r#"with {{"choice":<ballot>}}: {ballot}."#)),
                step("wait", "GET", "/next-action?wait=25", "until a choice is owed, or with &for=completion until the result. On timeout, call again."),
                step("ask", "POST", "/ask", r#"with {"question":"<text>","options":[]}, if you have the authority; likewise /start-choosing and /close."#),
            ],
        })
    }
}

fn merged(mut first: Value, second: Value) -> Result<String> {
    if let (Value::Object(first), Value::Object(second)) = (&mut first, second) {
        first.extend(second);
    }
    super::json(&first)
}
