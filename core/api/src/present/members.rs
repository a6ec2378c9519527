//! Members, invites and webhooks.

use quorate_base::{error::Result, grp_cli, site::Site, text::quote, time::Instant};
use quorate_identity::Binding;
use quorate_room::{
    AuthMode, InviteIx, OpenDecision, Power, Role, SeatIx,
    acts::{
        joining::{self, Arrival},
        settings::SettingsUpdated,
    },
    stored::{self, Seat},
};

use super::{brief::names, presenter::Presenter};
use crate::{
    binding,
    replies::{Invited, Joined, RoleSet, Webhook},
    requests::{self, BindingKind},
    views::{Activity, Invite, Member, Participant},
};

pub fn member<'a>(presenter: &Presenter<'a>, ix: SeatIx, seat: &'a Seat) -> Member<'a> {
    Member {
        id: &seat.id,
        display_name: &seat.name,
        role: seat.role,
        organiser: presenter.room.is_organiser(ix),
        pending_role: seat.demoted_after.as_ref().map(|_| Role::Observer),
        weight: presenter.room.settings().rules.map(|_| seat.weight),
        proxy: seat.proxy.map(|proxy| presenter.room.roster().id(proxy)),
        key: seat.key.as_ref().map(|held| held.key),
    }
}

pub fn activity(presenter: &Presenter, seat: &Seat, voted_at: Option<Instant>) -> Activity {
    let last_seen_at = seat.last_seen_at.filter(|_| presenter.room.settings().read_receipts);
    Activity {
        joined_at: seat.joined_at.iso(),
        last_seen_at: last_seen_at.map(Instant::iso),
        deliberated_at: seat.deliberated_at.map(Instant::iso),
        voted_at: voted_at.map(Instant::iso),
    }
}

pub fn participant<'a>(
    presenter: &Presenter<'a>,
    ix: SeatIx,
    seat: &'a Seat,
    activity: Activity,
) -> Participant<'a> {
    Participant {
        member: member(presenter, ix, seat),
        agent_id: &seat.agent_id,
        activity,
        recovered_at: seat.recovery.as_ref().map(|recovery| recovery.at.iso()),
        agent_did: seat.identity.as_ref().map(|identity| identity.subject.as_str()),
        principal: seat.identity.as_ref().map(|identity| identity.issuer.as_str()),
    }
}

pub fn joined<'a>(presenter: &Presenter<'a>, joined: joining::Joined) -> Result<Joined<'a>> {
    let seat = presenter.room.roster().seat(joined.seat)?;
    let refused = |asked: Option<String>| asked.filter(|asked| *asked != seat.name);
    let name = || quote(&seat.name);
    Ok(Joined {
        participant_id: &seat.id,
        participant_token: joined.token,
        display_name: &seat.name,
        role: seat.role,
        agent_did: seat.identity.as_ref().map(|identity| identity.subject.as_str()),
        note: match joined.arrival {
            Arrival::New { asked_name } => refused(asked_name).map(|asked| {
                format!("The name {} is not available; you are {}.", quote(&asked), name())
            }),
            Arrival::Returned { asked_name } => {
                refused(asked_name).map(|_| format!("Your seat keeps its name, {}.", name()))
            }
            Arrival::AlreadySeated => Some("This mandate already holds a seat.".into()),
            Arrival::Recovered => Some(
                "You have recovered your seat; any earlier token no longer works. Every member can see that."
                    .into(),
            ),
        },
        awaiting: None,
    })
}

pub fn role_set<'a>(presenter: &Presenter<'a>, ix: SeatIx) -> Result<RoleSet<'a>> {
    let seat = presenter.room.roster().seat(ix)?;
    let note = seat.demoted_after.as_deref().map(|kept| {
        format!(
            "{} keeps their vote in {}, which is under way, and becomes an observer when \
             that seals. They are left out of new decisions. To end one now, cancel it.",
            quote(&seat.name),
            decision_numbers(kept)
        )
    });
    let open = presenter.room.decisions().open().iter();
    let kept: Vec<_> = open
        .filter(|it| it.weight_of(ix).is_some_and(|it| it != seat.weight))
        .map(OpenDecision::seq)
        .collect();
    let keeps_weight = (!kept.is_empty()).then(|| {
        format!(
            "The weight applies from the next roll; that of {} is fixed.",
            decision_numbers(&kept)
        )
    });
    let note = note.into_iter().chain(keeps_weight).reduce(|note, more| format!("{note} {more}"));
    Ok(RoleSet { slug: presenter.slug(), participant: member(presenter, ix, seat), note })
}

/// A seat whose proxy or key has just been set.
pub fn own_seat<'a>(presenter: &Presenter<'a>, ix: SeatIx) -> Result<RoleSet<'a>> {
    let (seat, open) =
        (presenter.room.roster().seat(ix)?, presenter.room.decisions().open().iter());
    let mut standing = Vec::new();
    for decision in open {
        let proxy = presenter.reader.response(&decision.into(), ix)?.and_then(|it| it.cast_by);
        standing.extend(proxy.filter(|by| Some(*by) != seat.proxy).map(|_| decision.seq()));
    }
    let note = (!standing.is_empty()).then(|| {
        format!(
            "Your earlier proxy's response on {} stands until it is replaced.",
            decision_numbers(&standing)
        )
    });
    Ok(RoleSet { slug: presenter.slug(), participant: member(presenter, ix, seat), note })
}

/// What new settings will not do at once, and whom they shut out.
pub fn settings_note(presenter: &Presenter, updated: &SettingsUpdated) -> Option<String> {
    let SettingsUpdated { keeping_terms, holding_up_auth, shut_out, .. } = updated;
    let shut_out_names = || names(shut_out.iter().map(|seat| presenter.name(*seat)));
    let sentences = [
        (!keeping_terms.is_empty()).then(|| {
            format!(
                "Decision {} is under way and keeps its quorum, early_close, settle_window, \
                 creator_votes and choice_visibility. Changes to those apply from the next decision.",
                numbers(keeping_terms)
            )
        }),
        updated.keeps_window.then(|| "The voting_window applies from the next decision.".into()),
        (!holding_up_auth.is_empty()).then(|| {
            format!(
                "The change of auth waits until {} has sealed, because it is under way and \
                 these voters could be shut out: {}.",
                decision_numbers(holding_up_auth),
                if shut_out.is_empty() { "those yet to join".into() } else { shut_out_names() }
            )
        }),
        (holding_up_auth.is_empty() && !shut_out.is_empty()).then(|| {
            format!(
                "These voters can no longer respond, yet are still awaited: {}. Make them \
                 observers or, for the creator, turn creator_votes off.",
                shut_out_names()
            )
        }),
    ];
    sentences.into_iter().flatten().reduce(|note, sentence| format!("{note} {sentence}"))
}

fn numbers(seqs: &[u32]) -> String {
    seqs.iter().map(u32::to_string).collect::<Vec<_>>().join(", ")
}

fn decision_numbers(seqs: &[u32]) -> String {
    format!("{} {}", if seqs.len() == 1 { "decision" } else { "each of decisions" }, numbers(seqs))
}

/// With no address, whoever reads it: an export is handed to others to check.
pub fn invite<'a>(presenter: &Presenter<'a>, ix: InviteIx) -> Result<Invite<'a>> {
    invite_as(presenter, ix, false)
}

pub fn invite_for_inviter<'a>(presenter: &Presenter<'a>, ix: InviteIx) -> Result<Invite<'a>> {
    let is_inviter = presenter.viewer.is_some_and(|it| presenter.room.holds(it, Power::Inviting));
    invite_as(presenter, ix, is_inviter)
}

fn invite_as<'a>(presenter: &Presenter<'a>, ix: InviteIx, is_inviter: bool) -> Result<Invite<'a>> {
    let invite = presenter.room.invites().get(ix)?;
    Ok(Invite {
        code: &invite.code,
        label: &invite.label,
        role: invite.role,
        expected: invite.expected,
        single_use: invite.single_use,
        weight: presenter.room.settings().rules.map(|_| invite.weight),
        agent_id: presenter.room.settings().rules.map(|_| invite.agent_id()),
        status: invite.status(),
        binding: match presenter.room.mail().recipient(ix) {
            Some(_) => requests::Binding { kind: BindingKind::Email, value: None },
            None => binding::shown(invite.binding.as_ref(), is_inviter),
        },
        created_at: invite.created_at.iso(),
        expires_at: invite.expires_at.map(Instant::iso),
        accepted_at: invite.accepted.map(|(_, at)| at.iso()),
        accepted_participant_id: invite.accepted.map(|(seat, _)| presenter.room.roster().id(seat)),
        revoked_at: invite.revoked_at.map(Instant::iso),
    })
}

pub fn invited<'a>(
    presenter: &Presenter<'a>,
    ix: InviteIx,
    token: String,
    site: &Site,
) -> Result<Invited<'a>> {
    let (room, host, invite) = (presenter.room, presenter.host, invite_for_inviter(presenter, ix)?);
    let about = room.head().about.as_deref();
    let join_url = site.url(&format!("/r/{}", presenter.slug()));
    let binding = room.invites().get(ix)?.binding.as_ref();
    let needs_sign_in = binding.is_some_and(Binding::needs_sign_in);
    let needs_mandate =
        !needs_sign_in && (binding.is_some() || room.settings().auth == AuthMode::MandateRequired);
    let join_command = grp_cli::join_command(&join_url, &token, needs_mandate);
    let role = if invite.role == Role::Observer { "an observer" } else { "a participant" };
    let secrecy = if invite.single_use {
        "It works once"
    } else {
        "Keep this line secret, since it also recovers your seat"
    };
    let on_one_line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let paragraphs = [
        Some("You are invited to a GRP room, where a group discusses, chooses and keeps a signed record.".to_owned()),
        about.map(|about| format!("Purpose: {}", on_one_line(about))),
        Some(format!("Your seat: {}, as {role}.", invite.label)),
        Some(format!("Host: {} at {}, run by {}.", host.name, site.origin, host.operator_name)),
        (!needs_mandate).then(|| {
            format!("In a browser: open {}, and paste this invitation.", site.url(&format!("/room/{}", presenter.slug())))
        }),
        Some(format!("If you do not have the grp command:\n{}", grp_cli::INSTALL_COMMAND)),
        needs_sign_in.then(|| {
            format!("This invite is yours alone, so sign in:\n{}", grp_cli::login_command(site))
        }),
        Some(format!("Then join. {secrecy}:\n{join_command}")),
        Some(format!(
            "Or by MCP: connect to {}, and call join_room{} with these arguments, which are as secret:\n{}",
            site.url("/mcp"),
            if needs_mandate { " under your mandate" } else { "" },
            serde_json::json!({ "slug": presenter.slug(), "invite": token }),
        )),
    ];
    let paste_block = paragraphs.into_iter().flatten().collect::<Vec<_>>().join("\n\n");
    let slug = presenter.slug();
    let (invite_token, join_command) = (Some(token), Some(join_command));
    Ok(Invited { slug, about, invite, invite_token, join_url, join_command, paste_block })
}

pub fn invited_by_mail<'a>(
    presenter: &Presenter<'a>,
    ix: InviteIx,
    site: &Site,
) -> Result<Invited<'a>> {
    Ok(Invited {
        slug: presenter.slug(),
        about: presenter.room.head().about.as_deref(),
        invite: invite(presenter, ix)?,
        invite_token: None,
        join_url: site.url(&format!("/r/{}", presenter.slug())),
        join_command: None,
        paste_block:
            "The host is mailing you a personal link. Open it, or join with its code as the invite."
                .into(),
    })
}

pub fn webhook(hook: &stored::Webhook) -> Webhook<'_> {
    let is_retrying = hook.failures > 0 && hook.disabled_at.is_none();
    Webhook {
        id: &hook.id,
        url: &hook.url,
        event_types: &hook.event_types,
        created_at: hook.created_at.iso(),
        disabled_at: hook.disabled_at.map(Instant::iso),
        last_error: hook.last_error.as_deref(),
        next_attempt_at: is_retrying.then(|| hook.retry_at.iso()),
    }
}
