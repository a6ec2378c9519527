//! Refusals that have to do with who holds a room, and where.

use quorate_base::{
    error::{ApiError, Code, invalid},
    text::quote,
};
use quorate_receipt::moves::MAX_MOVES;
use quorate_room::refusal::CustodyRefusal;
use serde_json::json;

use super::brief::names;

pub fn refusal(refusal: CustodyRefusal) -> ApiError {
    use CustodyRefusal::*;
    match refusal {
        Suspended { reason } => Code::Suspended
            .because(
                "the host's administrator has suspended this room, and its clocks have stopped",
            )
            .hint("the administrator's contact is in /.well-known/grp.json")
            .details(json!({ "reason": reason })),
        Moving => Code::Unavailable
            .because("this room is moving to another host, so the call had no effect")
            .retry_after(2),
        Moved { url } => Code::Moved
            .because(format!("this room has moved to {url}"))
            .hint("call it there; your token stays the same")
            .details(json!({ "url": url })),
        LastOrganiser => Code::AuthorityDenied
            .because("a room needs an organiser")
            .hint("make another member an organiser first"),
        OrganiserMustParticipate(name) => invalid(format!(
            "organiser: {} is an observer, or is to become one; make them a participant first",
            quote(&name)
        )),
        WhichOrganiser(all) => invalid(format!(
            "member: name one of the room's organisers, who are {}",
            names(all.iter().map(String::as_str))
        )),
        LeavingFor(url) => Code::Conflict
            .because(format!("the room is already moving to {url}"))
            .hint("finish that move, or resume the room to call it off"),
        HasSignedResponses { seq } => Code::Conflict
            .because(format!("decision {seq} has responses that are signed for the room's address"))
            .hint("move the room once that decision has sealed"),
        KeyIdTaken(kid) => Code::Conflict
            .because(format!("the two hosts have different keys with the id {}", quote(&kid)))
            .hint("give the new host's key another kid"),
        TooManyMoves => Code::Conflict.because(format!("a room can move {MAX_MOVES} times")),
        NotThisDeparture => Code::Conflict
            .because("this host holds another copy of the room than the one that is moving here")
            .hint("delete that copy, and move the room again"),
        HasNotArrived => Code::Conflict.because("the room's new host has not signed for it"),
    }
}
