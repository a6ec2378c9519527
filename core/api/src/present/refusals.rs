//! A room's refusals in words that let the caller correct itself.

use quorate_base::{
    error::{ApiError, Code, invalid},
    text::quote,
};
use quorate_room::{
    MAX_LISTED, MAX_REPRESENTED, MAX_SEATS, Power, Visibility,
    refusal::{
        AccessRefusal, DecisionRefusal, Ineligible, InviteDefect, LimitRefusal, MailRefusal,
        MembershipRefusal, Mention, Refusal, ResponseDefect, ResponseRefusal,
    },
};
use quorate_tally::{BallotError, Slate};
use serde_json::json;

use super::{custody, hints::Hints, rules};
use crate::operations::Op;

const CLOSED_TO_NEWCOMERS: &str = "nobody can join a closed room; ask a member for its receipts";

pub fn room_not_found() -> ApiError {
    Code::RoomNotFound
        .because("there is no such room")
        .hint("check the slug: it is the last part of the room's /r/<slug> link")
}

pub fn explain(refusal: Refusal, hints: Hints) -> ApiError {
    match refusal {
        Refusal::Other(error) => error,
        Refusal::Access(refusal) => access(refusal, hints),
        Refusal::Membership(refusal) => membership(refusal),
        Refusal::Decision(refusal) => decision(refusal),
        Refusal::Response(refusal) => response(refusal),
        Refusal::Limit(refusal) => limit(refusal),
        Refusal::Rules(refusal) => rules::rules_refusal(refusal),
        Refusal::Proxy(refusal) => rules::proxy_refusal(refusal),
        Refusal::Custody(refusal) => custody::refusal(refusal),
        Refusal::Key(refusal) => rules::key_refusal(refusal, hints),
        Refusal::Mail(refusal) => mail(refusal),
    }
}

fn mail(refusal: MailRefusal) -> ApiError {
    match refusal {
        MailRefusal::NoServer => invalid("email: this host has no mail server")
            .hint("the organiser can hand out personal links instead"),
        MailRefusal::NotAllowed => Code::AuthorityDenied.because("this room may not send mail").hint(
            "a room may if it was created with a mail key from the host's administrator, or by a person whom they list",
        ),
        MailRefusal::NotOrganiser => Code::AuthorityDenied.because("only an organiser may invite by mail"),
        MailRefusal::TooManyRecipients => Code::AtCapacity
            .because(format!("a room can send mail to {MAX_LISTED} invitees"))
            .hint("invite the rest without email, and send their links yourself"),
        MailRefusal::TooManyAtOneAddress { name, most } => invalid(format!(
            "email: one address can have {most} invites in a room, and that of {} would have more", quote(&name)
        )),
    }
}

fn setting(power: Power) -> &'static str {
    match power {
        Power::Inviting => "invite_authority",
        Power::Proposing => "option_proposal_authority",
        Power::Opening => "decision_opening_authority",
        Power::Concluding => "conclusion_authority",
    }
}

fn mention(Mention { seq, question }: &Mention) -> String {
    format!("decision {seq} {}", quote(question))
}

fn listing(open: &[Mention]) -> String {
    if open.is_empty() {
        "none".into()
    } else {
        open.iter().map(mention).collect::<Vec<_>>().join(", ")
    }
}

fn access(refusal: AccessRefusal, hints: Hints) -> ApiError {
    use AccessRefusal::*;
    let how_to_join = |is_closed| match is_closed {
        true => CLOSED_TO_NEWCOMERS.to_owned(),
        false => format!(
            "{}, then call again with your mandate or the token that it returns",
            hints.call(Op::Join, "")
        ),
    };
    match refusal {
        NoRoom => room_not_found(),
        SlugOfDeletedRoom => Code::IdempotencyConflict
            .because("the room that this idempotency key created has been deleted")
            .hint("use a new key"),
        KeyReused => Code::IdempotencyConflict
            .because("this idempotency key was used for a different request")
            .hint("use a new key for each new request"),
        NoCredential => Code::AuthRequired
            .because("this call needs a participant token or a mandate")
            .hint("join the room, then send the token as Authorization: Bearer <token>, or in MCP as `token`"),
        TokenSuperseded => Code::TokenSuperseded
            .because("this token was replaced when its seat was recovered")
            .hint("use the newer token, or join with the invite to take the seat back"),
        TokenUnknown { is_closed } => Code::InvalidToken
            .because("the token is not a seat's in this room")
            .hint(how_to_join(is_closed)),
        MandateHoldsNoSeat { is_closed } => Code::JoinRequired
            .because("this mandate holds no seat in the room")
            .hint(how_to_join(is_closed)),
        SeatLost => Code::JoinRequired.because("you no longer hold a seat in this room"),
        NotAReader { visibility, has_password, is_closed } => {
            let kind = if visibility == Visibility::Private { "a private" } else { "an unlisted" };
            Code::JoinRequired
                .because(format!("this is {kind} room: join it before reading"))
                .hint(how_to_join(is_closed))
                .details(json!({
                    "slug": hints.slug,
                    "visibility": visibility,
                    "join_required": true,
                    "password_supported": has_password,
                }))
        }
        WrongPassword => Code::InvalidPassword.because("that is not the room's password"),
        Closed { is_member } => Code::Concluded
            .because("the room is closed, and read-only for good")
            .hint(if is_member { "read its outcome" } else { CLOSED_TO_NEWCOMERS }),
        Observer => Code::AuthorityDenied.because("an observer can only read and watch"),
        NotOrganiser => Code::AuthorityDenied.because("only the room's organiser may do this"),
        LacksPower { power, holders } => Code::AuthorityDenied.because(format!(
            "the room's {} is \"{holders}\", which does not include you",
            setting(power)
        )),
        TokensOnly => Code::MandateNotAccepted.because("this room takes participant tokens only"),
        MandatesOnly => Code::MandateRequired
            .because("this room requires a mandate")
            .hint("send it as X-Mandate, or in MCP as _meta.mandate; or sign in, as with `grp login`")
            .until_signed_in(),
        SeatHeldUnderMandate => Code::MandateRequired
            .because("this seat is held under a mandate, and responds only under one"),
        DiscussionDisabled => {
            Code::AuthorityDenied.because("discussion is disabled in this room (deliberation_mode)")
        }
        TokenOnlyRoomUnderMandate => {
            Code::MandateNotAccepted.because("a token_only room cannot be created under a mandate")
        }
    }
}

fn membership(refusal: MembershipRefusal) -> ApiError {
    use MembershipRefusal::*;
    match refusal {
        InviteRequired { has_password } => {
            let or_password = if has_password { ", or the room's `password`" } else { "" };
            Code::InviteRequired
                .because(format!("this room is private: join with an `invite`{or_password}"))
        }
        Invite(defect) => {
            let error = Code::InviteInvalid.because(format!("this invite {}", match defect {
                InviteDefect::Unknown => "is not one of this room's; send the whole it_… token",
                InviteDefect::UnknownLink => "link is incomplete, or a newer one has replaced it",
                InviteDefect::NotALink => "has a token and not a personal link, so it cannot be renewed",
                InviteDefect::Revoked => "has been revoked",
                InviteDefect::Expired => "has expired",
                InviteDefect::UsedUp => "works only once, and has been used",
                InviteDefect::BoundToPrincipal => "is bound to a principal, and needs a mandate from that issuer",
                InviteDefect::BoundToPerson => "is for one person, who must sign in to use it; a guest cannot",
                InviteDefect::BoundToAnotherPerson => "is for someone else, or for an address that the provider has not verified as yours",
                InviteDefect::MemberHasLeft => "was used by a member who has left",
                InviteDefect::OtherIdentity => "was used under another identity, which keeps the seat",
            }));
            if matches!(defect, InviteDefect::BoundToPerson) { error.until_signed_in() } else { error }
        }
        InviteForSecondSeat => Code::InviteInvalid
            .because("this mandate already holds a seat, and an invite is for a new one"),
        TwoPlacesOnRoll { seq } => Code::InviteInvalid
            .because(format!("your earlier seat and this invite are both on the roll of decision {seq}, and one member cannot hold two places"))
            .hint("join without the invite, or once that decision has sealed"),
        NoInviteWithCode(code) => {
            Code::InviteInvalid.because(format!("no invite has the code {}", quote(&code)))
        }
        SeatHasNoInvite => Code::InviteInvalid
            .because("your seat was not given by an invite, so nobody can recover it"),
        ExpiryHasPassed { now } => invalid(format!("expires_at: must be later than now, {}", now.iso())),
        NoSuchMember(member) => {
            Code::NotFound.because(format!("no member has the id or name {}", quote(&member)))
        }
        OrganiserCannotLeave => Code::AuthorityDenied
            .because("the organiser cannot leave")
            .hint("hand the role over first, or close or delete the room"),
        OrganiserKeepsRole => Code::AuthorityDenied.because("the organiser's own role cannot be changed"),
        LeavingWithdrawsLockedResponse { seq } => Code::AuthorityDenied
            .because(format!(
                "this seat was recovered after its hidden ballot on decision {seq} was cast, and leaving would withdraw that ballot"
            ))
            .hint("leave once the decision has sealed"),
        BadDesignation { power, id } => invalid(format!(
            "{}: {} is repeated, or is no member's participant id",
            setting(power),
            quote(&id)
        ))
        .hint("designate members in the settings once they have joined"),
        NeedsRules(what) => invalid(format!("{what} needs a room that was created with config.rules")),
        OnlyOrganiserWeighs => Code::AuthorityDenied.because("only the organiser may give a weight"),
        NameRepeated { name, first, second } => invalid(format!(
            "members[{second}].name: {} reads the same as members[{first}].name",
            quote(&name)
        )),
        NoParcel => Code::NotFound
            .because("this link to a seat has been used, or has expired")
            .hint("make another on the device that has the seat"),
        NoSuchWebhook(id) => {
            Code::NotFound.because(format!("you have no webhook with the id {}", quote(&id)))
        }
    }
}

fn decision(refusal: DecisionRefusal) -> ApiError {
    use DecisionRefusal::*;
    match refusal {
        NoneOpen => Code::DecisionNotOpen
            .because("no decision is open")
            .hint("read the room for the last result, or ask a question"),
        Resolved { seq, open } => Code::DecisionNotOpen
            .because(format!("decision {seq} has been resolved; open: {}", listing(&open))),
        Unknown { seq, open } => Code::DecisionNotFound
            .because(format!("there is no decision {seq}; open: {}", listing(&open))),
        UnknownId { open } => Code::DecisionNotOpen
            .because(format!("no open decision has that id; open: {}", listing(&open))),
        TooManyOpen { open } => Code::DecisionAlreadyOpen
            .because(format!("the room is at its limit of open decisions: {}", listing(&open)))
            .hint("choose on one of them, or wait for one to seal"),
        StillOpen { open } => Code::DecisionNotOpen
            .because(format!("the room cannot close while a decision is open: {}", listing(&open)))
            .hint("wait for it to seal, or cancel it"),
        AgreementUnder(mechanism) => invalid(format!(
            "agreement: needs simple_majority or supermajority, and this room uses {mechanism}"
        )),
        TooFewOptions => {
            invalid("options: at least 2 are needed, because nobody may propose more in this room")
        }
        TooManyOptions { most } => invalid(format!(
            "a decision in this room has at most {most} options (max_options, which goes up to 500)"
        )),
        BadSlate(error) => invalid(format!("options: {error}")),
        BadProposal(error) => invalid(format!("option: {error}")),
        SlateFrozen { seq } => {
            invalid(format!("the options of decision {seq} were frozen when choosing started"))
                .hint("choose among them, or ask another question once it has sealed")
        }
        SlateEmpty { seq } => {
            invalid(format!("decision {seq} has no options to choose from")).hint("propose one first")
        }
        MotionIsComplete { seq } => {
            invalid(format!("decision {seq} is a motion, and already has its two options"))
        }
        CannotBeEligible { given, why } => invalid(format!("eligible: {} {}", quote(&given), match why {
            Ineligible::NotAMember => "is not a member of this room; only those who have joined can be named",
            Ineligible::NonVotingOrganiser => "is the creator, who does not vote here",
            Ineligible::Observer => "is an observer",
        })),
        NobodyEligible => invalid("eligible: names nobody; leave it out to let every participant choose"),
        QuorumOutOfReach { seq, voters, quorum } => invalid(format!(
            "decision {seq} would have {voters} eligible voters, and could never reach the quorum of {quorum}"
        ))
        .hint("name more voters, or lower the room's quorum"),
    }
}

fn response(ResponseRefusal { seq, why, others }: ResponseRefusal) -> ApiError {
    use ResponseDefect::*;
    let refusal = match why {
        StillProposing { until } => Code::DecisionProposing
            .because(format!("decision {seq} is still collecting options; choices open by {}", until.iso()))
            .hint("propose or discuss, then start choosing or wait"),
        NotAVoter { roll_is_fixed: true } => Code::NotEligible
            .because(format!("you are not on the roll of decision {seq}, which was fixed when its choices opened"))
            .hint("you can still read and discuss"),
        TrackerIsNeedless => invalid(format!("tracker: the choices on decision {seq} are not anonymous")),
        TrackerIsTaken => invalid("tracker: another ballot has it; use a random one, or leave it out"),
        SignedByProxy => invalid("signature: a proxy's response takes none"),
        NotAVoter { .. } => Code::NotEligible
            .because(format!("you are not among the voters on decision {seq}"))
            .hint("you can still read and discuss"),
        AbstentionFromAgreement => {
            invalid("an agreement decision takes no abstentions, because it needs everyone's acceptance")
                .hint("accept an option, propose another, or say in the discussion why you will not")
        }
        BadBallot(error) => invalid(format!("choice: {error}")),
        NotAnOption { name, slate, option_of, may_propose } => {
            not_an_option(seq, name, &slate, option_of, may_propose)
        }
        MeantForEarlier { earlier, present } => {
            // Two questions can differ only in their last words, so neither is clipped.
            let [earlier, present] =
                [earlier, present].map(|it| format!("decision {} {}", it.seq, json!(it.question)));
            Code::Stale
                .because(format!(
                    "nothing was recorded: {earlier} ended before you responded, and the open question is now {present}"
                ))
                .hint(format!("if you mean the open one, pass decision: {seq}"))
        }
        LockedByRecovery => Code::AuthorityDenied
            .because(format!(
                "this seat was recovered after its hidden ballot on decision {seq} was cast, so that ballot stands and cannot be replaced"
            ))
            .hint("if it is not the ballot that you cast, ask the organiser to cancel the decision"),
    };
    match others.as_slice() {
        [] => refusal,
        open => refusal.hint(format!("several are open, so pass `decision`: {}", listing(open))),
    }
}

fn not_an_option(
    seq: u32,
    name: String,
    slate: &Slate,
    option_of: Option<u32>,
    may_propose: bool,
) -> ApiError {
    let listing = if slate.is_empty() { "none yet".to_owned() } else { slate.listing() };
    let advice = match (option_of, slate.resembling(&name)) {
        (Some(other), _) => format!(" It is an option of decision {other}."),
        (_, Some(likely)) => format!(" Did you mean {}?", quote(likely)),
        _ if may_propose => " To add it, propose it first.".to_owned(),
        _ => String::new(),
    };
    let error = BallotError::UnknownOption(name);
    Code::InvalidOption
        .because(format!("{error} of decision {seq}. Its options are {listing}.{advice}"))
        .hint("name an option by its exact text or its number")
}

fn limit(refusal: LimitRefusal) -> ApiError {
    use LimitRefusal::*;
    match refusal {
        Guesses { retry_after } => Code::RateLimited
            .because("too many wrong passwords for this room")
            .hint("wait, or join with an invite")
            .retry_after(retry_after),
        Acts { per_minute, retry_after } => Code::RateLimited
            .because(format!(
                "this host allows each member {per_minute} acts a minute, and a large one counts as several"
            ))
            .retry_after(retry_after),
        Storage { megabytes } => Code::AtCapacity
            .because(format!("the room has used the {megabytes} MB of storage that this host allows one"))
            .hint("its open decisions still take responses and seal; carry on in a new room"),
        Seats { capacity, some_are_held } => {
            let held = if some_are_held { ", with those held for invitees" } else { "" };
            Code::AtCapacity.because(format!("the room is full: it has {capacity} seats{held}"))
        }
        Invites => Code::AtCapacity.because(format!("a room can issue {MAX_SEATS} invites")),
        ExpiringInvites => Code::AtCapacity
            .because(format!("a room can have {MAX_LISTED} pending invites that expire"))
            .hint("leave out expires_at"),
        Eligible => invalid(format!("eligible: a question can name {MAX_LISTED} voters"))
            .hint("leave it out to let every participant choose"),
        Represented => Code::AtCapacity.because(format!("one proxy can represent {MAX_REPRESENTED} members")),
        Removals { most } => Code::AtCapacity
            .because(format!("the open decisions' receipts already list {most} removals"))
            .hint("do this once they have sealed; until then a member can abstain"),
        Recoveries { most } => Code::AtCapacity
            .because(format!("the open decisions' receipts already list {most} recovered seats"))
            .hint("do this once they have sealed"),
        Webhooks { per_member, per_room } => Code::AtCapacity
            .because(format!("a member can have {per_member} active webhooks, and a room {per_room}"))
            .hint("unregister one first"),
        Messages { cap, is_own, is_on_decision } => {
            let (who, setting) = match is_own {
                true => ("you have", "max_deliberation_messages_per_participant"),
                false => ("the room has", "max_total_deliberation_messages"),
            };
            let span = if is_on_decision { "on this decision" } else { "in 24 hours between decisions" };
            invalid(format!("{who} reached the cap of {cap} messages {span} ({setting})"))
        }
        SlateBytes { bytes, limit } => {
            invalid(format!("the options would take {bytes} bytes together; the limit is {limit}"))
        }
        SealBytes { part, bytes, limit, by_new_voter } => {
            if by_new_voter { Code::AtCapacity } else { Code::InputInvalid }
                .because(format!(
                    "the open decisions' {part} could take {bytes} bytes if every voter cast the \
                     largest ballot; the limit is {limit}"
                ))
                .hint("use fewer or shorter options, or fewer voters, or wait for a decision to seal")
        }
    }
}
