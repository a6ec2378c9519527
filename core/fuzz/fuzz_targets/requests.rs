//! REST and MCP requests against a live room. The first byte picks the mechanism. Each further
//! line is a request, with tabs between caller, method, path, body and any headers.
#![no_main]

use std::sync::LazyLock;

use quorate_core::{
    api::{
        Call, Catalog, Dialect, Draft, Header, HttpRequest, Op,
        mcp::{self, ToolCall},
        rest,
    },
    error::{Code, Result},
    store::MemoryStorage,
    tally::Mechanism,
};
use quorate_fuzz::*;
use serde_json::{Value, json};

struct Scene {
    memory: MemoryStorage,
    /// The organiser, a participant, an agent under a mandate, and a stranger.
    callers: [Caller; 4],
    /// Names for what an input cannot guess.
    placeholders: [(&'static str, Value); 4],
}

static SCENES: LazyLock<[Scene; 8]> = LazyLock::new(|| Mechanism::ALL.map(scene));

fn scene(mechanism: Mechanism) -> Scene {
    let (mut room, organiser) = voting_room(mechanism);
    let [member, agent] = [Caller::default(), Caller::under(grant("urn:agent:1"))]
        .map(|caller| caller.seated(&room.ok(&caller, Op::Join, json!({}))));
    let invite = room.ok(&organiser, Op::CreateInvite, json!({ "label": "Guest" }));
    let hook = room.ok(&member, Op::RegisterWebhook, json!({ "url": "https://receiver.example" }));
    let placeholders = [
        ("$member", json!(member.id)),
        ("$invite", invite["invite_token"].clone()),
        ("$code", invite["invite"]["code"].clone()),
        ("$webhook", hook["webhook_id"].clone()),
    ];
    Scene {
        memory: room.disk().memory.clone(),
        callers: [organiser, member, agent, Caller::default()],
        placeholders,
    }
}

fn assert_json(body: &str) {
    assert!(serde_json::from_str::<Value>(body).is_ok(), "not JSON: {body}");
}

fn read(request: &HttpRequest) -> (Dialect, Result<Vec<Draft>>) {
    let catalog = match request.path {
        "/mcp" => Catalog::Participant,
        "/mcp/host" => Catalog::Host,
        _ => return (Dialect::Rest, rest::route(request).map(|draft| vec![draft])),
    };
    let work = match mcp::receive(request, mcp::Endpoint { catalog, tools: "[]" }) {
        mcp::Received::One(work) => vec![work],
        mcp::Received::Batch(all) => all,
    };
    let (mut dialect, mut drafts) = (Dialect::Rest, Vec::new());
    for work in work {
        match work {
            mcp::Work::Call(responder, ToolCall::Refused(error)) => {
                return (Dialect::Mcp(responder), Err(error));
            }
            mcp::Work::Call(responder, call) => {
                dialect = Dialect::Mcp(responder);
                drafts.extend_from_slice(call.drafts());
            }
            mcp::Work::Answered(response) => {
                assert!(response.status < 500);
                if response.status != 202 {
                    assert_json(&response.body);
                }
            }
        }
    }
    (dialect, Ok(drafts))
}

fn perform(room: &mut TestRoom, caller: &Caller, mut draft: Draft) -> Result<String> {
    draft.credentials.bearer = draft.credentials.bearer.or(caller.credentials.bearer.clone());
    draft.slug = SLUG.into();
    let call = Call::decode(&draft.into_call(caller.grant.clone(), site())?.encode()?)?;
    if call.op == Op::CreateRoom {
        let mut created = TestRoom::vacant();
        let reply = created.send(&call)?;
        let organiser = caller.seated(&serde_json::from_str(&reply).unwrap());
        seal_and_verify(&mut created, &organiser);
        return Ok(reply);
    }
    let written = room.disk().rows_written;
    room.send(&call)
        .inspect_err(|refusal| assert_eq!(room.disk().rows_written, written, "{refusal}"))
}

fn serve(room: &mut TestRoom, scene: &Scene, line: &str) {
    let fields: Vec<_> = line.split('\t').collect();
    let [caller, method, target, body, headers @ ..] = &fields[..] else {
        return room.pass(line.parse::<u16>().unwrap_or(0).into());
    };
    let caller = &scene.callers[caller.bytes().map(usize::from).sum::<usize>() % 4];
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let header = |header: Header| {
        let value = |line: &&str| {
            Some(line.strip_prefix(Header::NAMES[header as usize])?.strip_prefix(':')?.to_owned())
        };
        headers
            .iter()
            .find_map(value)
            .or((header == Header::ContentType).then(|| "application/json".into()))
    };
    let (dialect, drafts) = read(&HttpRequest { method, path, query, body, headers: &header });
    let results = match drafts {
        Ok(drafts) => drafts.into_iter().map(|draft| perform(room, caller, draft)).collect(),
        Err(refusal) => vec![Err(refusal)],
    };
    for result in results {
        assert_json(&match result {
            Ok(reply) => dialect.success(reply).body,
            Err(refusal) => {
                assert_ne!(refusal.code, Code::Internal, "{refusal:?}");
                dialect.failure(&refusal, "", Some(&site())).body
            }
        });
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((first, script)) = input.split_first() else { return };
    let scene = &SCENES[usize::from(first % 8)];
    let script = String::from_utf8_lossy(script).into_owned();
    let script = scene
        .placeholders
        .iter()
        .fold(script, |script, (name, value)| script.replace(name, text(value)));
    let mut room = TestRoom::over(scene.memory.clone(), START, Dice(2));
    script.lines().for_each(|line| serve(&mut room, scene, line));
    // Instrumented signatures cost more than all the rest, so only some inputs go on to a seal.
    if input.len().is_multiple_of(8) && room.disk().rows_written > 0 && !room.rows().is_empty() {
        seal_and_verify(&mut room, &scene.callers[0]);
    }
});
