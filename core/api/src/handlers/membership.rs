//! Members, invites, settings and webhooks.

use quorate_base::{
    error::{ApiError, invalid},
    text::quote,
};
use quorate_room::{
    InviteIx, Role,
    acts::{
        inviting::{self, Invitation},
        joining, keys, mailed, proxies,
        roles::{self, MemberUpdate},
        settings,
        subscribing::{self, Subscription},
    },
    stored::EventKind,
};

use super::context::{Context, Handled};
use crate::{
    binding,
    config::{FIXED_AT_CREATION, RoomConfig},
    dialect::Wording,
    json_stream::Deferred,
    operations::{Handle, Operation, op},
    present::{agent_view, members, source::Source},
    replies::{Done, InviteRevoked, Invites, Joined, SettingsUpdated, WebhookRegistered, Webhooks},
    reply::Reply,
    requests::{
        CreateInvite, Join, Nothing, RegisterWebhook, SetKey, SetProxy, SetRole, UpdateSettings,
        WithdrawKey, display_name,
    },
};

impl Handle<op::Join, Reply> for Context<'_, '_> {
    fn handle(&mut self, request: Join) -> Handled<op::Join> {
        let name = request.display_name.as_ref().map(|it| display_name(it, "display_name"));
        let invite = request.invite.as_deref();
        let change = joining::join(
            self.room,
            self.caller,
            name.transpose()?,
            invite,
            request.key,
            self.turn,
        )?;
        let joined = self.apply(change)?;
        let (presenter, seat) = (self.presenter(), joined.seat);
        let reply = members::joined(&presenter, joined)?;
        if self.call.wording() == Wording::Paths {
            return self.reply(&reply);
        }
        let current = presenter.reader.current()?;
        let awaiting = current.as_ref().and_then(|it| agent_view::awaiting(&presenter, it, seat));
        self.reply(&Joined { awaiting, ..reply })
    }
}

impl Handle<op::Leave, Reply> for Context<'_, '_> {
    fn handle(&mut self, _: Nothing) -> Handled<op::Leave> {
        self.apply(joining::leave(self.room, self.seat()?)?)?;
        self.reply(&Done {})
    }
}

impl Handle<op::SetRole, Reply> for Context<'_, '_> {
    fn handle(&mut self, request: SetRole) -> Handled<op::SetRole> {
        let SetRole { role, weight, organiser } = request;
        if role.is_none() && weight.is_none() && organiser.is_none() {
            Err(invalid("give a role, a weight or organiser"))?;
        }
        let update = MemberUpdate { role, weight, organiser };
        let seat =
            self.apply(roles::update_member(self.room, self.seat()?, self.target(), update)?)?;
        self.reply(&members::role_set(&self.presenter(), seat)?)
    }
}

impl Handle<op::SetProxy, Reply> for Context<'_, '_> {
    fn handle(&mut self, SetProxy { to }: SetProxy) -> Handled<op::SetProxy> {
        self.apply(proxies::set_proxy(self.room, self.seat()?, to.as_deref())?)?;
        self.reply(&members::own_seat(&self.presenter(), self.seat()?)?)
    }
}

impl Handle<op::SetKey, Reply> for Context<'_, '_> {
    fn handle(&mut self, SetKey { key, signature }: SetKey) -> Handled<op::SetKey> {
        let caller = (self.seat()?, self.caller.grant);
        self.apply(keys::set_key(self.room, caller, key, signature.as_deref())?)?;
        self.reply(&members::own_seat(&self.presenter(), self.seat()?)?)
    }
}

impl Handle<op::WithdrawKey, Reply> for Context<'_, '_> {
    fn handle(&mut self, WithdrawKey { signature }: WithdrawKey) -> Handled<op::WithdrawKey> {
        self.apply(keys::withdraw_key(self.room, (self.seat()?, self.caller.grant), &signature)?)?;
        self.reply(&members::own_seat(&self.presenter(), self.seat()?)?)
    }
}

impl Handle<op::CreateInvite, Reply> for Context<'_, '_> {
    fn handle(&mut self, request: CreateInvite) -> Handled<op::CreateInvite> {
        let address = binding::to_mail(request.binding.as_ref(), self.turn.host())?;
        let given = request.binding.filter(|_| address.is_none());
        let invitation = Invitation {
            label: display_name(&request.label, "label")?,
            role: request.role.unwrap_or(Role::Participant),
            expected: request.expected.unwrap_or(true),
            single_use: request.single_use.unwrap_or(false),
            weight: request.weight,
            binding: binding::read(given, self.turn.host(), &self.call.site)?,
            expires_at: request.expires_at.map(|at| at.0),
        };
        if let Some(address) = address {
            let change = mailed::invite(self.room, self.seat()?, invitation, address, self.turn)?;
            let invite = self.apply(change)?;
            return self.reply(&members::invited_by_mail(
                &self.presenter(),
                invite,
                &self.call.site,
            )?);
        }
        let change = inviting::invite(self.room, self.seat()?, invitation, self.turn)?;
        let (invite, token) = self.apply(change)?;
        self.reply(&members::invited(&self.presenter(), invite, token, &self.call.site)?)
    }
}

impl Handle<op::ListInvites, Reply> for Context<'_, '_> {
    fn handle(&mut self, _: Nothing) -> Handled<op::ListInvites> {
        let all = 0..self.room.invites().issued();
        let invites = Deferred::list(&Source::InvitesForInviter(all))?;
        self.stream(&Invites { slug: &self.room.head().slug, invites })
    }
}

impl Context<'_, '_> {
    fn reply_with_invite<O>(&self, invite: InviteIx) -> Handled<O>
    where
        O: for<'a> Operation<Reply<'a> = InviteRevoked<'a>>,
    {
        let presenter = self.presenter();
        self.reply(&InviteRevoked {
            slug: presenter.slug(),
            invite: members::invite_for_inviter(&presenter, invite)?,
        })
    }
}

impl Handle<op::RevokeInvite, Reply> for Context<'_, '_> {
    fn handle(&mut self, _: Nothing) -> Handled<op::RevokeInvite> {
        let invite = self.apply(inviting::revoke(self.room, self.seat()?, self.target())?)?;
        self.reply_with_invite(invite)
    }
}

impl Handle<op::EndRecovery, Reply> for Context<'_, '_> {
    fn handle(&mut self, _: Nothing) -> Handled<op::EndRecovery> {
        let invite = self.apply(inviting::end_recovery(self.room, self.seat()?)?)?;
        self.reply_with_invite(invite)
    }
}

impl Handle<op::UpdateSettings, Reply> for Context<'_, '_> {
    fn handle(
        &mut self,
        UpdateSettings { settings: patch }: UpdateSettings,
    ) -> Handled<op::UpdateSettings> {
        let old = RoomConfig::from(self.room.settings());
        let mut changeable = old.to_map()?;
        changeable.retain(|key, _| !FIXED_AT_CREATION.contains(&key.as_str()));
        if let Some(key) = patch.keys().find(|key| !changeable.contains_key(*key)) {
            let available = changeable.keys().cloned().collect::<Vec<_>>().join(", ");
            Err(invalid(format!(
                "settings: {} cannot be changed; these can: {available}",
                quote(key)
            )))?;
        }
        let sets_auth = patch.contains_key("auth");
        let new = old.patched(patch, "settings")?;
        let auth = sets_auth.then_some(new.auth);
        let updated =
            self.apply(settings::update_settings(self.room, self.seat()?, new.into(), auth)?)?;
        let presenter = self.presenter();
        self.reply(&SettingsUpdated {
            slug: presenter.slug(),
            config: self.room.settings().into(),
            note: members::settings_note(&presenter, &updated),
            changed: updated.changed,
        })
    }
}

impl Handle<op::RegisterWebhook, Reply> for Context<'_, '_> {
    fn handle(&mut self, request: RegisterWebhook) -> Handled<op::RegisterWebhook> {
        let url = self.turn.host().outbound.check(&request.url);
        let url = url.map_err(|why| invalid(format!("url: {why}")))?.into();
        let mut event_types = request.event_types.unwrap_or_default();
        if let Some(unknown) =
            event_types.iter().find(|it| !EventKind::TYPES.contains(&it.as_str()))
        {
            let known = EventKind::TYPES.join(", ");
            Err(invalid(format!(
                "event_types: there is no {}; the types are {known}",
                quote(unknown)
            )))?;
        }
        event_types.sort();
        event_types.dedup();
        let (credential, site) = (self.call.credential.clone(), self.call.site.clone());
        let subscription = Subscription { url, event_types, credential, site };
        let ix = self.apply(subscribing::register(self.room, self.seat()?, subscription)?)?;
        let hook =
            self.room.webhooks().get(ix).ok_or_else(|| ApiError::fault("a webhook is missing"))?;
        self.reply(&WebhookRegistered {
            webhook_id: &hook.id,
            signing_secret: &hook.secret,
            url: &hook.url,
            event_types: &hook.event_types,
        })
    }
}

impl Handle<op::ListWebhooks, Reply> for Context<'_, '_> {
    fn handle(&mut self, _: Nothing) -> Handled<op::ListWebhooks> {
        let own = self.room.webhooks().of(self.seat()?).map(|(_, hook)| members::webhook(hook));
        self.reply(&Webhooks { slug: &self.room.head().slug, webhooks: own.collect() })
    }
}

impl Handle<op::UnregisterWebhook, Reply> for Context<'_, '_> {
    fn handle(&mut self, _: Nothing) -> Handled<op::UnregisterWebhook> {
        self.apply(subscribing::unregister(self.room, self.seat()?, self.target())?)?;
        self.reply(&Done {})
    }
}
