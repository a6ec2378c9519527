//! Listing rooms, and acting on one.

use quorate_core::{
    api::{
        admin::{AdminCall, AdminReply, Notice, Standing},
        room_not_found,
    },
    error::{Code, Result, invalid},
    fields::{Text, parse_json},
    ids,
    index::{Entry, Page, Query},
    receipt::jose::Jwk,
    settings::origin,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    deployment::Deployment,
    gateway::Gateway,
    index_calls::IndexRequest,
    log,
    platform::{self, management::Address},
};

#[derive(Clone, Copy)]
pub enum Act {
    Read,
    Delete,
    Suspend,
    Resume,
    ReissueToken,
    Readdress,
    Depart,
    Arrive,
    Forward,
}

macro_rules! bodies {
    ($($body:item)*) => { $(#[derive(Deserialize)] #[serde(deny_unknown_fields)] $body)* };
}

bodies! {
    struct Nothing {}
    struct Suspend { reason: Option<Text<1, 500>> }
    struct ReissueToken { member: Option<Text<1, 200>> }
    /// The new host's public URL, and the keys that it publishes.
    struct Depart { to: String, keys: Vec<Jwk> }
    struct Arrive { departure_jws: String }
    struct Forward { arrival_jws: String }
}

#[derive(Serialize)]
struct Described {
    #[serde(flatten)]
    entry: Entry,
    #[serde(flatten)]
    details: Value,
}

pub async fn list(gateway: &Gateway<'_>) -> Result<Value> {
    let query = Query::parse(gateway.request.query)?;
    let Page { rooms, next } = gateway.deployment.ask_index(&IndexRequest::List(query)).await?;
    Ok(json!({ "rooms": rooms, "next_url": next.map(|query| query.url(gateway.site)) }))
}

/// `name` is a slug or, to read or delete a room that cannot say its slug, an id.
pub async fn perform(gateway: &Gateway<'_>, act: Act, name: &str) -> Result<Value> {
    let Gateway { deployment, site, request, .. } = *gateway;
    let is_id = name.len() == 64 && name.bytes().all(|it| matches!(it, b'0'..=b'9' | b'a'..=b'f'));
    let room = match act {
        _ if ids::is_slug(name) => Address::Name(name),
        Act::Read | Act::Delete if is_id => Address::Id(name),
        _ => return Err(room_not_found()),
    };
    let (body, url) = (request.body, site.url(&format!("/r/{name}")));
    let call = match act {
        Act::Read => return Ok(json!(describe(deployment, room).await?)),
        Act::Delete => return Ok(json!(delete(deployment, room).await?)),
        Act::Suspend => parse_json(body).map(|Suspend { reason }| AdminCall::Suspend {
            reason: reason.map(|it| it.to_string()),
        })?,
        Act::Resume => parse_json(body).map(|Nothing {}| AdminCall::Resume)?,
        Act::ReissueToken => parse_json(body).map(|ReissueToken { member }| {
            AdminCall::ReissueToken { member: member.map(|it| it.to_string()) }
        })?,
        Act::Readdress => parse_json(body).map(|Nothing {}| AdminCall::Readdress { url })?,
        Act::Depart => departure(gateway, name).await?,
        Act::Arrive => parse_json(body)
            .map(|Arrive { departure_jws }| AdminCall::Arrive { url, departure_jws })?,
        Act::Forward => {
            parse_json(body).map(|Forward { arrival_jws }| AdminCall::Forward { arrival_jws })?
        }
    };
    let AdminReply { notice, details } = deployment.administer(room, call).await?;
    if matches!(notice.standing, Standing::Vacant) {
        return Err(room_not_found());
    }
    let id = deployment.rooms.id_of(room)?;
    // The room will tell the index too, so a failure here must not lose the reply.
    if let Err(error) = deployment.note_room(id.clone(), notice.clone()).await {
        log::background_failure("index", &error, name);
    }
    Ok(json!(Described { entry: Entry { id, notice }, details }))
}

async fn departure(gateway: &Gateway<'_>, slug: &str) -> Result<AdminCall> {
    let Depart { to, keys } = parse_json(gateway.request.body)?;
    let to = origin(&to).map_err(|why| invalid(format!("to: {why}")))?;
    let keys = keys.iter().map(Jwk::completed).collect::<Result<Vec<_>, _>>();
    let new_keys = keys.map_err(|why| invalid(format!("keys: {why}")))?;
    if to == gateway.site.origin || new_keys.is_empty() {
        return Err(invalid("a room moves to another host, whose URL and keys must be given"));
    }
    let old_keys = gateway.deployment.published_keys().await?;
    Ok(AdminCall::Depart { url: format!("{to}/r/{slug}"), old_keys, new_keys })
}

/// The room's own word or, where it has nothing to say, what the index makes of that.
async fn describe(deployment: &Deployment, room: Address<'_>) -> Result<Described> {
    let id = deployment.rooms.id_of(room)?;
    let problem = match deployment.administer(room, AdminCall::Describe).await {
        Ok(AdminReply { notice: Notice { standing: Standing::Vacant, .. }, .. }) => {
            match deployment.standing_in_index(&id).await? {
                Standing::Vacant | Standing::Deleted => return Err(room_not_found()),
                _ => "the index lists it, but its stored data is gone".to_owned(),
            }
        }
        Ok(AdminReply { notice: Notice { standing: Standing::Deleted, .. }, .. }) => {
            return Err(room_not_found());
        }
        Ok(AdminReply { notice, details }) => {
            return Ok(Described { entry: Entry { id, notice }, details });
        }
        Err(error) if error.code == Code::RateLimited => return Err(error),
        Err(error) => error.message.clone(),
    };
    let notice = Notice::new(slug_in(room), Standing::Damaged { problem }, platform::now());
    Ok(Described { entry: Entry { id, notice }, details: Value::Null })
}

async fn delete(deployment: &Deployment, room: Address<'_>) -> Result<Entry> {
    let Entry { id, notice } = describe(deployment, room).await?.entry;
    let is_damaged = matches!(notice.standing, Standing::Damaged { .. });
    if let Err(error) = deployment.administer(room, AdminCall::Erase).await {
        let is_unreadable = is_damaged && error.code != Code::RateLimited;
        if !(is_unreadable && deployment.rooms.remove_files(&id).await?) {
            return Err(error);
        }
    }
    let notice = Notice::new(notice.slug.as_deref(), Standing::Deleted, platform::now());
    deployment.note_room(id.clone(), notice.clone()).await?;
    Ok(Entry { id, notice })
}

fn slug_in(room: Address<'_>) -> Option<&str> {
    match room {
        Address::Name(slug) => Some(slug),
        Address::Id(_) => None,
    }
}
