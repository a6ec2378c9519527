//! Personal links, and carrying a seat to another device.

use quorate_base::error::{Result, invalid};
use quorate_room::{
    InviteIx, Role,
    acts::{
        carrying,
        links::{self, Invited, Invitee},
    },
};

use super::context::{Context, Handled};
use crate::{
    operations::{Handle, op},
    replies::{Collected, InvitedMany, LinkStatus, Parcel, PersonalLink, Welcome},
    reply::Reply,
    requests::{CollectParcel, InviteMany, LeaveParcel, MAX_INVITEES, Nothing, display_name},
};

impl Context<'_, '_> {
    fn personal_link(
        &self,
        ix: InviteIx,
        status: LinkStatus,
        code: &Option<String>,
    ) -> Result<PersonalLink<'_>> {
        let (invite, slug) = (self.room.invites().get(ix)?, &self.room.head().slug);
        let link =
            code.as_ref().map(|code| self.call.site.url(&format!("/room/{slug}#code={code}")));
        let mailed = self.room.mail().recipient(ix).is_some();
        Ok(PersonalLink { name: &invite.label, status, invite: Some(&invite.code), link, mailed })
    }

    fn invited(&self, invited: &Invited) -> Result<PersonalLink<'_>> {
        match invited {
            Invited::New(ix, code) => self.personal_link(*ix, LinkStatus::Invited, code),
            Invited::Renewed(ix, code) => self.personal_link(*ix, LinkStatus::Renewed, code),
            Invited::Pending(ix) => self.personal_link(*ix, LinkStatus::AlreadyInvited, &None),
            Invited::Seated(ix) => {
                let seat = self.room.roster().seat(*ix)?;
                let status =
                    if seat.has_left { LinkStatus::Left } else { LinkStatus::AlreadyJoined };
                let mailed = self
                    .room
                    .invites()
                    .of_seat(*ix)
                    .and_then(|it| self.room.mail().recipient(it))
                    .is_some();
                Ok(PersonalLink { name: &seat.name, status, invite: None, link: None, mailed })
            }
        }
    }
}

impl Handle<op::InviteMany, Reply> for Context<'_, '_> {
    fn handle(&mut self, InviteMany { members, renew }: InviteMany) -> Handled<op::InviteMany> {
        if !(1..=MAX_INVITEES).contains(&members.len()) {
            let why = format!("members: takes 1 to {MAX_INVITEES}, and has {}", members.len());
            Err(invalid(why).hint("send a longer list in parts"))?;
        }
        let invitees = members.iter().enumerate().map(|(place, member)| {
            let name = display_name(&member.name, &format!("members[{place}].name"))?;
            Ok(Invitee {
                name,
                role: member.role.unwrap_or(Role::Participant),
                weight: member.weight,
                email: member.email.as_ref(),
            })
        });
        let (invitees, renews) = (invitees.collect::<Result<Vec<_>>>()?, renew == Some(true));
        let change = links::invite_many(self.room, self.seat()?, &invitees, renews, self.turn)?;
        let invited = self.apply(change)?;
        let members = invited.iter().map(|it| self.invited(it)).collect::<Result<_>>()?;
        self.reply(&InvitedMany { members })
    }
}

impl Handle<op::RenewLink, Reply> for Context<'_, '_> {
    fn handle(&mut self, _: Nothing) -> Handled<op::RenewLink> {
        let (invite, code) = self.apply(links::renew_link(self.room, self.target(), self.turn)?)?;
        self.reply(&self.personal_link(invite, LinkStatus::Renewed, &code)?)
    }
}

impl Handle<op::ReadInvitation, Reply> for Context<'_, '_> {
    fn handle(&mut self, _: Nothing) -> Handled<op::ReadInvitation> {
        let (invite, seat) =
            links::preview(self.room, self.target(), self.caller.grant, self.turn)?;
        let (invite, head) = (self.room.invites().get(invite)?, self.room.head());
        self.reply(&Welcome {
            about: head.about.as_deref(),
            name: &invite.label,
            role: invite.role,
            recovers: seat.is_some(),
            is_closed: head.is_concluded(),
        })
    }
}

impl Handle<op::LeaveParcel, Reply> for Context<'_, '_> {
    fn handle(&mut self, LeaveParcel { claim, sealed }: LeaveParcel) -> Handled<op::LeaveParcel> {
        let change = carrying::leave_parcel(self.seat()?, &claim, sealed.into(), self.turn);
        let until = self.apply(change)?;
        self.reply(&Parcel { expires_at: until.iso() })
    }
}

impl Handle<op::CollectParcel, Reply> for Context<'_, '_> {
    fn handle(&mut self, request: CollectParcel) -> Handled<op::CollectParcel> {
        let CollectParcel { participant_id, claim } = request;
        let change = carrying::collect_parcel(self.room, &participant_id, &claim, self.turn)?;
        let sealed = self.apply(change)?;
        self.reply(&Collected { sealed })
    }
}
