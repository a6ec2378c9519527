//! What GRP's command line and SDK need beyond the specification. They match some prose word for
//! word, so none of it may be reworded without running them against the host.
//!
//! Three needs are no value or test that could stand here. The command line never refreshes a
//! token, so a device's tokens come with their mandate (`signin/src/token.rs`). It cannot invite
//! without a token, so a person's mandate gets one on creating a room (`api/src/handlers/creation.rs`).
//! And it takes a decision that `include=full` omits for one that does not exist, so that lists
//! as many as fit (`api/src/present/full_state.rs`).

use crate::site::Site;

/// They refuse a longer response.
pub const MAX_RESPONSE_BYTES: usize = 2 << 20;

/// A delta's `state` when nothing is open, matched exactly. The last result therefore has a member
/// of its own.
pub const IDLE_STATE: &str = "no question open";

/// The conformance suite looks for "room closed" and "read-only" in a closed room's `brief`.
pub const CLOSED_BRIEF: &str = "Room closed; it is read-only.";

/// The command line polls again without a pause, so a wait in a closed room still blocks, and says
/// this when it ends.
pub const CLOSED_WAIT_HINT: &str = "The room is closed. Stop waiting, and read its outcome.";

/// The command line tells a ballot's shape from these words.
pub mod how_to_choose {
    pub const SINGLE: &str = "choose with a single option: its exact text or its number";
    pub const APPROVALS: &str =
        "choose with an array of every option that you approve, by text or number";
    pub const RANKING: &str =
        "choose with a ranked array of options, best first, by text or number";
    pub const SCORES: &str =
        "choose with a map of options to scores from 0 to 5, at least one above 0";
    pub const CREDITS: &str = "choose with a map of options to whole credits, 9 at most in all; \
        each counts as its square root";
}

/// The command line asks for these two OAuth scopes, which name no action.
pub const READ_SCOPE: &str = "decision:read";
pub const WRITE_SCOPE: &str = "decision:write";

/// Whether a device's poll may be by this client. The command line does not repeat its `client_id`.
pub fn may_be_client(given: Option<&str>, client_id: &str) -> bool {
    given.is_none_or(|given| given == client_id)
}

/// The name that they know a room's MCP server by.
pub const MCP_SERVER_NAME: &str = "grp-room";

/// A receipt's `agreement`. The command line rejects an agreement that has no options, and with it
/// the room's chain.
pub fn agreement_marker(is_agreement: bool, options: usize) -> Option<bool> {
    (is_agreement && options > 0).then_some(true)
}

/// `your_status`, for a member who owes a choice on these of the `open` decisions.
pub fn your_status(owed: &[String], open: usize) -> Option<String> {
    let decisions = match (owed, open) {
        ([], _) => return None,
        (_, 1) => return Some("you have not chosen on the open decision".to_owned()),
        ([one], _) => format!("decision {one}"),
        (several, _) => format!("decisions {}", several.join(" and ")),
    };
    Some(format!("you have not chosen on {decisions} (target each with decision: <seq>)"))
}

/// Where a list of events starts that was given no cursor. The command line sends no parameters at
/// all to learn the newest seq, so such a list must end at the head.
pub fn default_event_cursor(has_limit: bool, head: u64, page: u32) -> u64 {
    if has_limit { 0 } else { head.saturating_sub(page.into()) }
}

/// The command line that joins with an invite.
pub fn join_command(room_url: &str, invite_token: &str, needs_mandate: bool) -> String {
    let mandate = if needs_mandate { " --mandate=YOUR_MANDATE" } else { "" };
    format!("grp join {room_url} --invite {invite_token}{mandate}")
}

pub fn login_command(site: &Site) -> String {
    format!("grp login --base={}", site.origin)
}

pub const INSTALL_COMMAND: &str = "npm install -g @grp-protocol/cli";
