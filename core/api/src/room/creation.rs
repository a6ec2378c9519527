//! Creating a room.

use quorate_base::{
    digest::Digest,
    error::{Code, Result, invalid},
    time::DAY_SECONDS,
};
use quorate_identity::{Action, Grant};

use super::{
    AuthMode, Head, Room, RoomConfig, Turn, Visibility, config::RoomKind, json,
    membership::display_name, roster::OPERATOR,
};
use crate::{
    Call,
    replies::RoomCreated,
    requests::{Ask, CreateRoom},
};

impl Room {
    /// `password` is the stretched form of the request's.
    pub(super) fn create(
        request: CreateRoom,
        call: &Call,
        password: Option<Digest>,
        turn: &mut Turn,
    ) -> Result<(Self, String)> {
        let CreateRoom {
            about,
            question,
            context,
            options,
            defer_first_decision,
            display_name: name,
            config,
            password: given_password,
        } = request;
        let grant = call.pass.grant();
        let (framing, question) =
            if defer_first_decision == Some(true) { (question, None) } else { (None, question) };
        if question.is_none()
            && (context.is_some() || options.as_ref().is_some_and(|it| !it.is_empty()))
        {
            return Err(invalid(
                "options and context belong to a first decision, which needs a question and no defer_first_decision",
            ));
        }

        if given_password.is_some_and(|it| it.trim() != &*it || it.contains(char::is_control)) {
            return Err(invalid(
                "password: must not start or end with a space, or hold control characters, which a header cannot carry",
            ));
        }

        let patch = config.unwrap_or_default();
        let only_mandates_vote = patch.get("auth").is_some_and(|auth| auth == "mandate_required");
        let defaults = RoomConfig {
            kind: if question.is_some() { RoomKind::Ephemeral } else { RoomKind::Persistent },
            visibility: if password.is_some() { Visibility::Private } else { Visibility::Unlisted },
            // A creator who could not cast a ballot must not be waited for.
            creator_votes: grant.is_some() || !only_mandates_vote,
            ..RoomConfig::default()
        };
        let config = defaults.patched(patch, "config")?;
        if password.is_some() && config.visibility != Visibility::Private {
            return Err(invalid(
                "password: only a private room can have one; leave out config.visibility, or the password",
            ));
        }
        if let Some(grant) = grant {
            check_may_create(grant, &config, turn)?;
        }

        let mut room = Self::new(Head {
            slug: call.slug.clone(),
            url: call.site.url(&format!("/r/{}", call.slug)),
            about: about
                .map(String::from)
                .filter(|about| !about.is_empty())
                .or(framing.map(String::from)),
            created_at: turn.now,
            config,
            password,
            conclusion: None,
            sweep_at: None,
            slug_recurs_until: call.replay.map(|_| turn.now.plus_seconds(DAY_SECONDS)),
        });
        room.check_designations(&room.head.config)?;
        turn.ledger.stamp_format();
        room.save_head(turn)?;
        turn.metered = grant.is_some();
        let name =
            name.as_ref().map_or(Ok("creator"), |name| display_name(name, "display_name"))?;
        let identity = grant.map(|grant| &grant.identity);
        let (_, token) = room.admit(name.to_owned(), None, identity, turn)?;
        if let Some(question) = question {
            let (voting_window, proposal_window, agreement) = (None, None, None);
            let (eligible, eligible_participant_ids) = (None, None);
            let ask = Ask {
                question,
                context,
                options,
                voting_window,
                proposal_window,
                eligible,
                eligible_participant_ids,
                agreement,
            };
            room.ask(ask, OPERATOR, turn)?;
        }

        let reply = json(&RoomCreated {
            slug: &room.head.slug,
            url: &room.head.url,
            creator_token: token.unwrap_or_default(),
            participant_id: room.roster.id(OPERATOR),
            about: room.head.about.as_deref(),
            voting_ends_at: room.open.first().map(|decision| decision.ends_at().iso()),
            owner_principal_id: identity.map(|identity| identity.issuer.as_str()),
            config: &room.head.config,
        })?;
        Ok((room, reply))
    }
}

fn check_may_create(grant: &Grant, config: &RoomConfig, turn: &Turn) -> Result<()> {
    grant.check_validity(turn.now)?;
    grant.check_any_room()?;
    grant.check_action(Action::Ask)?;
    grant.check_rate(std::iter::empty(), turn.now)?;
    grant.check_revocation()?;
    match config.auth {
        AuthMode::TokenOnly => {
            Err(Code::MandateNotAccepted
                .because("a token_only room cannot be created under a mandate"))
        }
        _ => Ok(()),
    }
}
