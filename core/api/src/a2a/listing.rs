//! `ListTasks`: a page of one room's tasks, the most recently updated first.

use quorate_base::{fields::Bounded, text::quote, time::Iso};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{RpcError, State, Step, TaskId, error::Kind, wire::Edition};
use crate::{
    Op,
    requests::{ListTasks, Place},
};

/// A2A's states that no task of a room is ever in.
const UNUSED_STATES: [&str; 4] = [
    "TASK_STATE_SUBMITTED",
    "TASK_STATE_FAILED",
    "TASK_STATE_REJECTED",
    "TASK_STATE_AUTH_REQUIRED",
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ListParams {
    #[serde(default)]
    context_id: String,
    page_size: Option<Bounded<1, 100>>,
    #[serde(default)]
    page_token: String,
    status: Option<String>,
    status_timestamp_after: Option<Iso>,
    #[serde(default)]
    include_artifacts: bool,
}

pub struct Listing {
    request: ListTasks,
    /// There is no index across rooms, so nothing matches a listing that names none.
    can_match: bool,
}

impl ListParams {
    pub(super) fn read(self) -> Result<(Option<TaskId>, Listing), RpcError> {
        let given = |text: String| Some(text).filter(|text| !text.is_empty());
        let room = given(self.context_id).map(|id| TaskId::parse(&id)).transpose()?;
        let status = self.status.filter(|status| status != "TASK_STATE_UNSPECIFIED");
        let is_unused = status.as_deref().is_some_and(|status| UNUSED_STATES.contains(&status));
        let request = ListTasks {
            limit: self.page_size,
            before: given(self.page_token).map(|token| place_in(&token)).transpose()?,
            since: self.status_timestamp_after,
            state: status.filter(|_| !is_unused).map(|name| state_named(&name)).transpose()?,
            receipts: self.include_artifacts,
        };
        let can_match = room.is_some() && !is_unused;
        Ok((room, Listing { request, can_match }))
    }
}

fn state_named(name: &str) -> Result<State, RpcError> {
    let all = [State::Working, State::InputRequired, State::Completed, State::Canceled];
    let unknown = || Kind::InvalidParams.because(format!("status: {} is no state", quote(name)));
    all.into_iter().find(|state| Edition::Current.state(*state) == name).ok_or_else(unknown)
}

fn place_in(token: &str) -> Result<Place, RpcError> {
    let read = |(time, rank): (&str, &str)| time.parse().ok().zip(rank.parse().ok());
    let place = token.split_once('.').and_then(read);
    place.ok_or_else(|| Kind::InvalidParams.because("pageToken: not one from this host"))
}

impl Listing {
    /// `None` if the page is empty whatever any room holds.
    pub fn request(&self) -> Option<Step> {
        self.can_match.then(|| Step::new(Op::ListTasks, json!(self.request)))
    }

    pub fn empty_page(&self) -> Value {
        let page_size = self.request.page_size();
        json!({ "tasks": [], "nextPageToken": "", "pageSize": page_size, "totalSize": 0 })
    }
}
