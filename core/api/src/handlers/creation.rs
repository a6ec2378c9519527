//! Creating a room, and deleting one.

use quorate_base::{
    digest::Digest,
    error::{ApiError, Result, invalid},
};
use quorate_identity::{Action, Grant, oauth};
use quorate_mail::Sponsor;
use quorate_room::{
    ORGANISER, Room, RoomKind, Turn, Visibility,
    acts::{asking::Question, creating::NewRoom},
    sending,
};

use super::context::{Context, Handled};
use crate::{
    call::Call,
    config::RoomConfig,
    operations::{Handle, Operation, ReplyTo, op},
    replies::{Deleted, RoomCreated},
    reply::Reply,
    requests::{CreateRoom, Nothing, display_name},
    rules_config::RulesConfig,
};

/// `password` is the stretched form of the request's.
pub fn new_room<'a>(
    request: &'a CreateRoom,
    call: &'a Call,
    password: Option<Digest>,
) -> Result<NewRoom<'a>> {
    let is_deferred = request.defer_first_decision == Some(true);
    let question = request.question.as_deref();
    let (framing, question) = if is_deferred { (question, None) } else { (None, question) };
    let options: Vec<_> = request.options.iter().flatten().map(|it| it.to_string()).collect();
    if question.is_none() && (request.context.is_some() || !options.is_empty()) {
        return Err(invalid(
            "options and context belong to a first decision, which needs a question and no defer_first_decision",
        ));
    }
    if request
        .password
        .as_deref()
        .is_some_and(|it| it.trim() != it || it.contains(char::is_control))
    {
        return Err(invalid(
            "password: must not start or end with a space, or hold control characters, which a header cannot carry",
        ));
    }
    let (grant, patch) = (call.credential.grant(), request.config.clone().unwrap_or_default());
    let takes_only_tokens = patch.get("auth").is_some_and(|auth| auth == "token_only");
    // The creator's token can invite by mail, which the agent's person may not have allowed it.
    let exceeds_grant =
        takes_only_tokens && grant.is_some_and(|it| !it.actions.contains(&Action::Close));
    let sponsor = call.sponsor.clone().filter(|it| matches!(it, Sponsor::Key(_)) || !exceeds_grant);
    let grant = grant.filter(|_| !(takes_only_tokens && call.enters_as_person()));
    let only_mandates_vote = patch.get("auth").is_some_and(|auth| auth == "mandate_required");
    let defaults = RoomConfig {
        kind: if question.is_some() { RoomKind::Ephemeral } else { RoomKind::Persistent },
        visibility: if password.is_some() { Visibility::Private } else { Visibility::Unlisted },
        // An organiser who could not cast a ballot must not be waited for.
        creator_votes: grant.is_some() || !only_mandates_vote,
        ..RoomConfig::default()
    };
    let config = defaults.patched(patch, "config")?;
    config.rules.iter().try_for_each(RulesConfig::check_as_default)?;
    if password.is_some() && config.visibility != Visibility::Private {
        return Err(invalid(
            "password: only a private room can have one; leave out config.visibility, or the password",
        ));
    }
    let name = request.display_name.as_ref().map(|name| display_name(name, "display_name"));
    Ok(NewRoom {
        slug: call.slug.clone(),
        url: call.site.url(&format!("/r/{}", call.slug)),
        about: request.about.as_deref().filter(|it| !it.is_empty()).or(framing).map(Into::into),
        settings: config.into(),
        password,
        organiser_name: name.transpose()?.unwrap_or("creator"),
        grant,
        key: request.key,
        sponsor,
        first_question: question.map(|text| Question {
            text: text.to_owned(),
            context: request.context.as_deref().map(Into::into),
            options,
            ..Question::default()
        }),
        slug_recurs: call.idempotency.is_some(),
    })
}

pub fn created<'a>(
    room: &'a Room,
    token: String,
    call: &Call,
    turn: &Turn,
) -> Result<<op::CreateRoom as Operation>::Reply<'a>> {
    let (head, organiser) = (room.head(), room.roster().seat(ORGANISER)?);
    let grant =
        call.credential.grant().filter(|it| it.person.is_some() && organiser.identity.is_some());
    let creator_token = match grant {
        None => Some(token),
        // The seat's token would let a person's agent run the room after they had revoked it.
        Some(grant) if grant.exchanged => None,
        // GRP's command line cannot invite without a token, so it gets one that ends with its mandate.
        Some(grant) => {
            let (policy, site) = (turn.host().issuer_policy(), &call.site);
            let grant = Grant { rooms: vec![head.slug.clone()], ..grant.clone() };
            Some(oauth::lasting_token(grant, policy, site, turn.now())?)
        }
    };
    Ok(RoomCreated {
        slug: &head.slug,
        url: &head.url,
        creator_token,
        participant_id: &organiser.id,
        about: head.about.as_deref(),
        voting_ends_at: room.decisions().open().first().map(|decision| decision.ends_at().iso()),
        owner_principal_id: organiser.identity.as_ref().map(|identity| identity.issuer.as_str()),
        config: room.settings().into(),
    })
}

/// A creation gets here only if it found a room, and no reply under its idempotency key.
impl Handle<op::CreateRoom, Reply> for Context<'_, '_> {
    fn handle(&mut self, _: CreateRoom) -> Handled<op::CreateRoom> {
        Err(ApiError::fault("a new room's slug is taken").into())
    }
}

/// The server erases the room once this has replied.
impl Handle<op::DeleteRoom, Reply> for Context<'_, '_> {
    fn handle(&mut self, _: Nothing) -> Handled<op::DeleteRoom> {
        let slug = &self.room.head().slug;
        if self.target() != slug {
            return Err(invalid("deleting a room cannot be undone, so it must be confirmed")
                .hint("send the room's slug as X-Confirm-Delete, or in MCP as `confirm`")
                .into());
        }
        match sending::has_unpublished_receipts(self.room, self.turn) {
            true => Ok(ReplyTo::new(Reply::Publish)),
            false => self.reply(&Deleted { deleted_room_slug: slug }),
        }
    }
}
