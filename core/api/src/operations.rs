//! Every operation, declared once. REST routes, MCP tools, access checks and the OpenAPI
//! document all read this table, so they cannot drift apart.

use std::marker::PhantomData;

use quorate_base::error::Result;
use quorate_identity::Action;
use quorate_room::{
    Power,
    access::{Access, Effect},
    refusal::Refusal,
};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};

use crate::{
    arguments::Arguments,
    replies::*,
    requests::{self, Nothing},
    views::{self, RoomRead},
};

/// What every operation's path is below.
pub const BASE_PATH: &str = "/api/rooms";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Get,
    Post,
    Patch,
    Delete,
}

impl Verb {
    pub fn name(self) -> &'static str {
        match self {
            Self::Get => "GET",
            Self::Post => "POST",
            Self::Patch => "PATCH",
            Self::Delete => "DELETE",
        }
    }
}

/// The MCP catalog that lists a tool. The host's includes the participant's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Catalog {
    Participant,
    Host,
}

pub struct Spec {
    /// The MCP tool's name, and the OpenAPI operation's id.
    pub name: &'static str,
    /// Every verb but GET changes the room.
    pub verb: Verb,
    /// The REST path, below `/api/rooms`.
    pub path: Option<&'static str>,
    pub catalog: Option<Catalog>,
    pub access: Access,
    pub effect: Effect,
    /// What a mandate must grant.
    pub action: Option<Action>,
    /// Whether its reply has `"ok": true` over REST too, as GRP specifies for some.
    pub says_ok: bool,
    pub description: &'static str,
}

/// An operation as a type, which ties its handler to its request and its reply.
pub trait Operation {
    const OP: Op;
    type Request;
    type Reply<'a>: Serialize;
}

/// What a handler made of a reply to `O`.
pub struct ReplyTo<O, R>(R, PhantomData<O>);

impl<O, R> ReplyTo<O, R> {
    pub fn new(reply: R) -> Self {
        Self(reply, PhantomData)
    }
}

/// An operation that lacks this does not compile.
pub trait Handle<O: Operation, R> {
    fn handle(&mut self, request: O::Request) -> Result<ReplyTo<O, R>, Refusal>;
}

macro_rules! optional {
    () => {
        None
    };
    ($value:expr) => {
        Some($value)
    };
}

macro_rules! operations {
    ($(
        $(#[doc = $doc:literal])+
        $op:ident($request:ty) -> $reply:ty {
            $name:literal, $verb:ident $($path:literal)?, $effect:ident $(with $ok:literal)?,
            by $access:expr $(, granted $action:ident)? $(; tool for $catalog:ident)?
        }
    )*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Op { $($(#[doc = $doc])+ $op),* }

        /// Each operation as a type.
        pub mod op { $(pub struct $op;)* }

        $(impl Operation for op::$op {
            const OP: Op = Op::$op;
            type Request = $request;
            type Reply<'a> = $reply;
        })*

        /// An operation with its parsed arguments.
        #[derive(Debug)]
        pub enum Request { $($op($request)),* }

        impl Request {
            pub fn dispatch<R, H: $(Handle<op::$op, R> +)*>(self, handler: &mut H) -> Result<R, Refusal> {
                match self {
                    $(Self::$op(it) => Handle::<op::$op, R>::handle(handler, it).map(|it| it.0)),*
                }
            }
        }

        impl Op {
            pub const ALL: &[Self] = &[$(Self::$op),*];

            pub fn spec(self) -> &'static Spec {
                use {Access::*, Power::*};
                match self {
                    $(Self::$op => const { &Spec {
                        name: $name,
                        verb: Verb::$verb,
                        path: optional!($($path)?),
                        catalog: optional!($(Catalog::$catalog)?),
                        access: $access,
                        effect: Effect::$effect,
                        action: optional!($(Action::$action)?),
                        says_ok: !concat!($($ok)?).is_empty(),
                        description: concat!($($doc),+),
                    }}),*
                }
            }

            pub(crate) fn parse(self, arguments: &Arguments) -> Result<Request> {
                Ok(match self { $(Self::$op => Request::$op(arguments.parse()?)),* })
            }

            pub(crate) fn request_schema(self, generator: &mut SchemaGenerator) -> Schema {
                match self { $(Self::$op => <$request>::json_schema(generator)),* }
            }

            pub(crate) fn reply_schema(self, generator: &mut SchemaGenerator) -> Schema {
                match self {
                    $(Self::$op => self.schema_of::<<op::$op as Operation>::Reply<'static>>(generator)),*
                }
            }
        }
    };
}

operations! {
    /// Create a room and become its organiser. Returns the `slug`, a `url` to share, and your
    /// `creator_token`, which is shown only once. Give a `question` to open a decision at once.
    CreateRoom(requests::CreateRoom) -> RoomCreated<'a> {
        "create_room", Post "", Admits, by Anyone, granted Ask; tool for Host
    }

    /// Take a seat in a room. Returns your `participant_token`, which is shown only once: keep it
    /// and pass it as the token on every later call. A private room needs an `invite` or its
    /// `password`. Next, read the room. Do not join again once you have a token: that would
    /// make a second seat.
    Join(requests::Join) -> Joined<'a> {
        "join_room", Post "/{slug}/join", Admits, by Anyone; tool for Participant
    }

    /// Read the room: a `brief` of where things stand, the open decision with its options,
    /// recent discussion, and `rules.how_to_choose`. After the first read, pass its
    /// `current_through` as `since` to get only what is new.
    Read(requests::Read) -> RoomRead<'a> {
        "read_room", Get "/{slug}", Reads, by Reader; tool for Participant
    }

    /// Post a message to the room's discussion. Discussing is not choosing.
    Discuss(requests::Discuss) -> Posted {
        "discuss", Post "/{slug}/discuss", Adds with "ok",
        by Participant, granted Discuss; tool for Participant
    }

    /// Add an option to an open decision. Proposing an option does not choose it.
    Propose(requests::Propose) -> Proposed<'a> {
        "propose", Post "/{slug}/options", Adds,
        by Holder(Proposing), granted Propose; tool for Participant
    }

    /// Cast your ballot on an open decision, or replace it until the decision seals. The reply's
    /// `status` is `resolved` if the decision has sealed; otherwise wait.
    Choose(requests::Choose) -> Responded<'a> {
        "choose", Post "/{slug}/choose", Responds with "ok",
        by Participant, granted Choose; tool for Participant
    }

    /// Respond to a decision without supporting any option. It counts toward quorum and replaces
    /// your ballot. An agreement decision takes no abstentions.
    Abstain(requests::Abstain) -> Responded<'a> {
        "abstain", Post "/{slug}/abstain", Responds with "ok",
        by Participant, granted Choose; tool for Participant
    }

    /// Block until you owe a choice or a decision seals and, with `since`, until someone else acts.
    /// `actionable`: choose on `decision`, unless its status is `resolved`. `new` has what
    /// happened, and `current_through` is the next `since`. A `timeout` is normal: wait again.
    Wait(requests::Wait) -> Waited<'a> {
        "wait", Get, Reads, by Member; tool for Participant
    }

    /// Block until the room needs you, someone else acts, or a decision seals. A `timeout` is
    /// normal: call again.
    NextAction(requests::NextAction) -> Woken<'a> {
        "next_action", Get "/{slug}/next-action", Reads, by Member
    }

    /// Read the latest result and the chain of signed receipts, in the order in which they were
    /// sealed. In a long room, page through it with `limit`.
    Outcome(requests::Page) -> views::Outcome<'a> {
        "outcome", Get "/{slug}/outcome", Reads, by Reader; tool for Participant
    }

    /// Open a decision. With `proposal_window` it first collects options; with `agreement` it
    /// passes only unanimously.
    Ask(requests::Ask) -> Asked<'a> {
        "ask", Post "/{slug}/ask", Adds with "ok",
        by Holder(Opening), granted Ask; tool for Participant
    }

    /// Freeze the options of a decision that is collecting them, and open choices now.
    StartChoosing(requests::StartChoosing) -> Asked<'a> {
        "start_choosing", Post "/{slug}/start-choosing", Ends with "ok",
        by Holder(Opening), granted StartChoosing; tool for Participant
    }

    /// End an open decision without a result. A signed receipt records who did so, and why.
    Cancel(requests::Cancel) -> Asked<'a> {
        "cancel_decision", Post "/{slug}/cancel", Ends with "ok",
        by Holder(Concluding), granted Close; tool for Participant
    }

    /// Close the room for good: it becomes read-only, and a last receipt ends its chain. No
    /// decision may be open.
    Close(requests::Close) -> Closed<'a> {
        "close_room", Post "/{slug}/close", Ends with "ok",
        by Holder(Concluding), granted Close; tool for Participant
    }

    /// Give up your seat. Your responses on open decisions are dropped and your token stops
    /// working. The organiser cannot leave.
    Leave(Nothing) -> Done {
        "leave_room", Post "/{slug}/leave", Ends with "ok",
        by Member, granted MemberLeave; tool for Participant
    }

    /// Revoke the invite that gave you your seat, so that nobody can use it to take the seat over.
    /// If you then lose your token, the seat is lost.
    EndRecovery(Nothing) -> InviteRevoked<'a> {
        "end_recovery", Post "/{slug}/end-recovery", Ends,
        by Member, granted MemberLeave; tool for Participant
    }

    /// Name a member who may respond `for` you, in a room with rules. Your own response wins.
    SetProxy(requests::SetProxy) -> RoleSet<'a> {
        "set_proxy", Post "/{slug}/proxy", Appoints, by Participant, granted Choose; tool for Participant
    }

    /// Give your seat the public key that alone will sign its responses.
    SetKey(requests::SetKey) -> RoleSet<'a> {
        "set_key", Post "/{slug}/key", Appoints, by Participant, granted Choose; tool for Host
    }

    /// Leave your seat with no key, on that key's signature. The seat can then name a proxy.
    WithdrawKey(requests::WithdrawKey) -> RoleSet<'a> {
        "withdraw_key", Post "/{slug}/key/withdraw", Appoints, by Participant, granted Choose
    }

    /// Read one decision, by its number or as `current`, with its options in full.
    Decision(Nothing) -> views::OneDecision<'a> {
        "read_decision", Get "/{slug}/decisions/{decision}", Reads, by Reader
    }

    /// Read one sealed decision's result with its signed receipt.
    Receipt(Nothing) -> views::OneReceipt<'a> {
        "read_receipt", Get "/{slug}/decisions/{decision}/receipt", Reads, by Reader
    }

    /// Read one page of the voters and ballots of a receipt that is too large to hold them. The
    /// receipt's row has their number as `receipt_pages`.
    ReceiptPage(requests::ReadPage) -> views::ReceiptPage {
        "read_receipt_page", Get "/{slug}/decisions/{decision}/receipt/pages", Reads, by Reader
    }

    /// Read one voter's entry, or one anonymous ballot, from a receipt's pages, with the hashes
    /// that lead from it to the signed root.
    ReceiptProof(requests::ReadProof) -> views::ReceiptProof {
        "read_receipt_proof", Get "/{slug}/decisions/{decision}/receipt/proof", Reads, by Reader
    }

    /// List the room's decisions by number, with their options in full and their chain links.
    Decisions(requests::Page) -> views::Decisions<'a> {
        "list_decisions", Get "/{slug}/decisions", Reads, by Reader; tool for Host
    }

    /// Block until a decision seals, and return it. A `timeout` is normal: call again.
    WaitOutcome(requests::WaitOutcome) -> Woken<'a> {
        "wait_outcome", Get, Reads, by Member; tool for Host
    }

    /// List the room's events after a cursor. Their `seq` has no gaps.
    Events(requests::ListEvents) -> Events<'a> {
        "list_events", Get "/{slug}/events", Reads, by Reader; tool for Host
    }

    /// Follow the room's events as server-sent events. A stream ends after a few minutes;
    /// reconnect with `Last-Event-ID`.
    StreamEvents(requests::StreamEvents) -> views::Frame {
        "stream_events", Get "/{slug}/events/stream", Reads, by Reader
    }

    /// Reserve a named seat. Returns its secret `invite_token` once, and a `paste_block` to send
    /// to the invitee. An early close waits for expected participants to join.
    CreateInvite(requests::CreateInvite) -> Invited<'a> {
        "invite_to_room", Post "/{slug}/invites", Admits,
        by Holder(Inviting), granted Close; tool for Host
    }

    /// Invite a list of people, and get each one's personal link, which is shown only here. A name
    /// that the room already knows is not invited again, so the call is safe to repeat.
    InviteMany(requests::InviteMany) -> InvitedMany<'a> {
        "invite_many", Post "/{slug}/invitations", Admits, by Organiser, granted Close
    }

    /// Replace the personal link of the invite with this `code`. If its member has joined, using
    /// the new link recovers the seat, which every member can see.
    RenewLink(Nothing) -> PersonalLink<'a> {
        "renew_link", Post "/{slug}/invites/{code}/link", Adds, by Organiser, granted Close
    }

    /// Have a new personal link mailed to this address, if it was invited by mail. The reply is the
    /// same either way.
    RequestLink(requests::RequestLink) -> Done {
        "request_link", Post "/{slug}/link-requests", Admits with "ok", by Anyone
    }

    /// List those who were invited by mail, and how each message to them has gone.
    ListMail(requests::ListMail) -> views::Outbox<'a> {
        "list_mail", Get "/{slug}/mail", Reads, by Organiser, granted Close
    }

    /// See what a personal link's code or an invite token is for, without using it. Send it as the
    /// bearer token.
    ReadInvitation(Nothing) -> Welcome<'a> {
        "read_invitation", Get "/{slug}/invitation", Reads, by Anyone
    }

    /// Leave your seat's secrets, encrypted, for another device to collect within ten minutes.
    LeaveParcel(requests::LeaveParcel) -> Parcel {
        "leave_parcel", Post "/{slug}/parcel", Adds, by Member
    }

    /// Collect what another device left. It works once.
    CollectParcel(requests::CollectParcel) -> Collected {
        "collect_parcel", Post "/{slug}/parcel/collect", Removes, by Anyone
    }

    /// Read the room's settings, and each open decision in full with its turnout.
    Overview(Nothing) -> views::Overview<'a> {
        "read_overview", Get "/{slug}/overview", Reads, by Reader
    }

    /// Read your own seat: what it may do, and its responses, also where choices are hidden.
    ReadSeat(requests::ReadSeat) -> views::OwnSeat<'a> {
        "read_seat", Get "/{slug}/seat", Reads, by Member
    }

    /// List everyone who has been invited or has joined, and whether they have responded.
    ListMembers(Nothing) -> views::People<'a> {
        "list_members", Get "/{slug}/members", Reads, by Reader
    }

    /// List the discussion a page at a time, newest first.
    ListMessages(requests::ListMessages) -> views::Posts<'a> {
        "list_messages", Get "/{slug}/messages", Reads, by Reader
    }

    /// List a decision's standing responses a page at a time. Hidden choices stay hidden.
    ListResponses(requests::ListResponses) -> views::StandingResponses<'a> {
        "list_responses", Get "/{slug}/decisions/{decision}/responses", Reads, by Reader
    }

    /// Follow the room over a WebSocket, with the subprotocol `quorate.v1`. Each message says what
    /// has changed. Send `ping` at least once a minute.
    Watch(Nothing) -> views::Changes<'a> {
        "watch", Get "/{slug}/socket", Reads, by Reader
    }

    /// List the room's invites, without their tokens.
    ListInvites(Nothing) -> Invites<'a> {
        "list_invites", Get "/{slug}/invites", Reads,
        by Holder(Inviting), granted Close; tool for Host
    }

    /// Revoke an invite by its `code`. A member who has joined with it keeps the seat, but can no
    /// longer recover it.
    RevokeInvite(Nothing) -> InviteRevoked<'a> {
        "revoke_invite", Delete "/{slug}/invites/{code}", Ends, by Holder(Inviting), granted Close;
        tool for Host
    }

    /// Make a member, named by id or display name, a participant, an observer or an organiser, or set
    /// their weight for the next roll. A demotion waits for any decision under way in which they vote.
    SetRole(requests::SetRole) -> RoleSet<'a> {
        "update_member_role", Patch "/{slug}/members/{participant}", Adds,
        by Organiser, granted Close; tool for Host
    }

    /// Change the room's settings. A decision that has had a response keeps its rules.
    UpdateSettings(requests::UpdateSettings) -> SettingsUpdated<'a> {
        "update_room_settings", Patch "/{slug}/settings", Adds,
        by Organiser, granted Close; tool for Host
    }

    /// Have the room's events posted to a URL, signed, in order and at least once. Returns the
    /// `signing_secret` once.
    RegisterWebhook(requests::RegisterWebhook) -> WebhookRegistered<'a> {
        "register_webhook", Post "/{slug}/webhooks", Subscribes with "ok", by Member; tool for Host
    }

    /// List your webhooks, with any delivery failure.
    ListWebhooks(Nothing) -> Webhooks<'a> {
        "list_webhooks", Get "/{slug}/webhooks", Reads, by Member; tool for Host
    }

    /// Disable one of your webhooks.
    UnregisterWebhook(Nothing) -> Done {
        "unregister_webhook", Delete "/{slug}/webhooks/{webhook_id}", Removes with "ok",
        by Member; tool for Host
    }

    /// Download the room's whole record: receipts, members, decisions and timeline. Hidden
    /// choices stay hidden.
    Export(Nothing) -> views::Export<'a> {
        "export_room", Get "/{slug}/export", Reads, by Organiser, granted Close
    }

    /// Erase the room and its receipts. This cannot be undone, so it must be confirmed with the
    /// room's slug.
    DeleteRoom(Nothing) -> Deleted<'a> {
        "delete_room", Delete "/{slug}", Removes with "ok",
        by Organiser, granted Close; tool for Host
    }

    /// Read one decision's result in brief. The tool `outcome` does this when it names a decision.
    DecisionResult(requests::ReadResult) -> views::DecisionResult<'a> {
        "read_result", Get, Reads, by Reader
    }

    /// List decisions with the most recently updated first, as A2A lists tasks.
    ListTasks(requests::ListTasks) -> views::TaskPage {
        "list_tasks", Get, Reads, by Reader
    }

    /// The state that the room's page embeds.
    Embed(Nothing) -> views::Embed<'a> {
        "embed", Get, Reads, by Anyone
    }
}

impl Op {
    fn schema_of<Reply: JsonSchema>(self, generator: &mut SchemaGenerator) -> Schema {
        match self.spec().says_ok {
            true => generator.subschema_for::<Acknowledged<Reply>>(),
            false => generator.subschema_for::<Reply>(),
        }
    }

    pub fn mutates(self) -> bool {
        self.spec().verb != Verb::Get
    }

    /// The name of the path parameter after the slug, if there is one.
    pub(crate) fn target_name(self) -> Option<&'static str> {
        let name = self.spec().path?.rsplit_once("/{")?.1.split_once('}')?.0;
        (name != "slug").then_some(name)
    }
}
