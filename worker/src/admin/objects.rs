//! Copying an object out of the host, and loading a copy into it.

use std::collections::BTreeSet;

use quorate_core::{
    api::{HttpResponse, MediaType, admin::Standing},
    digest::Digest,
    error::{Code, Result, invalid},
    fields::parse_json,
    ids, signin,
    store::{Load, Loaded},
};
use serde::Deserialize;
use serde_json::{Value, json};
use wasm_bindgen::JsValue;
use web_sys::Response;

use crate::{
    copying::Copying,
    deployment::Deployment,
    gateway::Gateway,
    mail,
    platform::{
        management::{self, Address},
        objects::Namespace,
    },
    room_calls::RoomRequest,
};

/// The objects besides rooms that a backup holds. The audit log is last, so that its copy has
/// everything that the rooms' copies had handed to it.
pub fn services(deployment: &Deployment) -> Vec<(&Namespace, String)> {
    let people = signin::shard_names().map(|name| (&deployment.sign_in, name));
    let others = [
        (&deployment.mail, mail::NAME),
        (&deployment.registry, "registry"),
        (&deployment.audit_log, "log"),
    ];
    people.chain(others.map(|(namespace, name)| (namespace, name.into()))).collect()
}

pub async fn copy(
    gateway: &Gateway<'_>,
    class: &str,
    name: &str,
) -> Result<(HttpResponse, JsValue)> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        #[serde(default)]
        known: BTreeSet<Digest>,
    }
    let (deployment, Body { known }) = (gateway.deployment, parse_json(gateway.request.body)?);
    let head = HttpResponse::new(200, MediaType::Other("application/x-ndjson"), "");
    if namespace(deployment, class, name)?.is_absent_for_administrator(Address::Name(name)).await? {
        // A log whose file has gone must not pass for one that is empty.
        if class == deployment.audit_log.class() {
            deployment.check_log().await?;
        }
        return Ok((head, format!("{}\n", json!({ "end": true })).into()));
    }
    let response = send(deployment, class, name, Copying::Read { known }).await?;
    Ok((head, response.body().into()))
}

pub async fn load(gateway: &Gateway<'_>, class: &str, name: &str) -> Result<Value> {
    let deployment = gateway.deployment;
    // A segment's digest is of its exact text, which this parser keeps.
    let load: Load = serde_json::from_str(gateway.request.body)
        .map_err(|error| invalid(format!("the body is not a step of a copy: {error}")))?;
    let id = namespace(deployment, class, name)?.id_of(Address::Name(name))?;
    let (begins_room, revives) =
        (class == deployment.rooms.class() && load.position == 0, load.revives);
    if begins_room
        && !revives
        && matches!(deployment.standing_in_index(&id).await?, Standing::Deleted)
    {
        return Ok(json!({ "loaded": Loaded::Kept }));
    }
    let response = send(deployment, class, name, Copying::Load(load)).await?;
    if begins_room && revives {
        deployment.rooms.unmark_deleted(&id).await?;
    }
    management::json_of(&response).await
}

async fn send(
    deployment: &Deployment,
    class: &str,
    name: &str,
    copying: Copying,
) -> Result<Response> {
    let (namespace, address) = (namespace(deployment, class, name)?, Address::Name(name));
    match class == deployment.rooms.class() {
        true => namespace.manage(address, &RoomRequest::Copy(copying)).await,
        false => namespace.manage(address, &copying).await,
    }
}

fn namespace<'a>(deployment: &'a Deployment, class: &str, name: &str) -> Result<&'a Namespace> {
    let room = ids::is_slug(name).then(|| (&deployment.rooms, name.to_owned()));
    let mut known = room.into_iter().chain(services(deployment));
    let found = known.find(|(namespace, own)| namespace.class() == class && own == name);
    let unknown = || Code::NotFound.because("this release keeps no object of that class and name");
    Ok(found.ok_or_else(unknown)?.0)
}
