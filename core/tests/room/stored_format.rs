//! Data that earlier releases stored. `fixtures/format-N.json` is never rewritten: a release that
//! adds a format writes the next with `cargo test --test room write_the_fixture -- --ignored`.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Display,
    fs,
};

use quorate_core::{
    digest::Digest,
    identity::RateCaps,
    receipt::ballot::Statement,
    room::Attempt,
    store::{DERIVED_IDS, FORMAT, MemoryStorage, Table},
    time::Instant,
};
use serde::{Deserialize, Serialize};

use crate::{prelude::*, signing::public};

#[derive(Serialize, Deserialize)]
struct Fixture {
    now: Instant,
    alarm: Option<Instant>,
    /// What the room's users hold.
    operator_token: String,
    /// In a room without rules, one that a recovery has replaced.
    #[serde(alias = "superseded_token")]
    other_token: String,
    pending_invite: Value,
    /// What they had been shown.
    export: Value,
    rows: BTreeMap<u64, String>,
}

fn path(format: impl Display) -> String {
    format!("{}/tests/fixtures/format-{format}.json", env!("CARGO_MANIFEST_DIR"))
}

fn open(format: impl Display) -> (TestRoom, Fixture) {
    let fixture: Fixture = serde_json::from_slice(&fs::read(path(format)).unwrap()).unwrap();
    let rows = fixture.rows.iter().map(|(key, row)| (*key, row.clone().into_bytes())).collect();
    (TestRoom::over(MemoryStorage { rows, alarm: fixture.alarm }, fixture.now, Dice(2)), fixture)
}

fn agent() -> Caller {
    Caller::under(grant("urn:agent:1"))
        .with_grant(|it| it.rate_caps = Some(RateCaps { limit: 2, window_seconds: 20 }))
}

/// Whether everything in `old` is still in `new`, which may have gained members.
fn is_kept(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Object(old), _) => old.iter().all(|(name, value)| is_kept(value, &new[name])),
        (Value::Array(old), Value::Array(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_kept(old, new))
        }
        _ => old == new,
    }
}

#[test]
#[ignore = "writes a file"]
fn write_the_fixture() {
    let config = json!({ "mechanism": "ranked_choice", "max_open_decisions": 2, "early_close": true, "settle_window": 45, "read_receipts": true });
    let (mut room, alpha) =
        created(json!({ "display_name": "Alpha", "password": PASSWORD, "config": config }));
    let (invite, _) = room.invite(&alpha, json!({ "label": "Beta" }));
    let superseded = room.join_as(&stranger(), invite.clone());
    let beta = room.join_as(&stranger(), invite);
    let agent = room.join_as(&agent(), json!({ "password": PASSWORD }));
    let leaver = room.join_as(&stranger(), json!({ "password": PASSWORD }));
    let (_, revoke) = room.invite(&alpha, json!({ "label": "Revoked" }));
    room.ok(&alpha, Op::RevokeInvite, revoke);
    room.invite(&alpha, json!({ "label": "Late", "expires_at": at(10) }));

    room.ask(&alpha, json!({ "proposal_window": 30, "voting_window": 30 }));
    room.propose(&beta, "d");
    room.pass(30);
    room.choose(&alpha, ["a", "d"]);
    room.choose(&beta, ["d", "b"]);
    room.pass(30);
    room.ask(&beta, json!({ "eligible": ["Beta"] }));
    room.cancel(&alpha);
    room.pass(1);

    let pending = json!({ "label": "Guest", "expected": false, "expires_at": at(DAY) });
    let (pending_invite, _) = room.invite(&alpha, pending);
    room.set(&alpha, json!({ "choice_visibility": "after_decided" }));
    room.ask(&alpha, json!({}));
    room.ask(&alpha, json!({ "proposal_window": 600 }));
    room.ok(&leaver, Op::Choose, json!({ "choice": ["c"], "decision": 3 }));
    room.ok(&leaver, Op::Leave, json!({}));
    room.view(&beta);
    room.abstain(&beta);
    room.ok(&agent, Op::Choose, json!({ "choice": ["b"], "rationale": "cheapest", "decision": 3 }));
    room.choose(&alpha, ["b", "a"]);
    room.ok(&agent, Op::RegisterWebhook, json!({ "url": "https://receiver.example/" }));
    room.say(&alpha.with_key("k"), "Settling on b.");
    room.call(&stranger().with_password("wrong"), Op::Read, json!({})).unwrap_err();
    room.run_for(1, &mut |_, _| Attempt::Failed("timeout".into()));

    save(FORMAT, room, [alpha, superseded], pending_invite);
}

/// A room with rules, in which an anonymous election and a signed motion are open.
#[test]
#[ignore = "writes a file"]
fn write_the_fixture_with_rules() {
    let config = json!({ "max_open_decisions": 2, "rules": { "quorum": "1/2" } });
    let (mut room, [alpha, beta]) = idle(config);
    let (pending_invite, _) = room.invite(&alpha, json!({ "label": "Gamma" }));
    let (_, revoke) = room.invite(&alpha, json!({ "label": "Revoked" }));
    room.ok(&beta, Op::SetProxy, json!({ "to": "Alpha" }));
    let election = json!({ "mechanism": "stv", "seats": 2, "choice_visibility": "anonymous", "closes_at": at(DAY) });
    room.ask(&alpha, json!({ "rules": election }));
    room.ok(
        &alpha,
        Op::Choose,
        json!({ "choice": ["b", "a"], "for": "Beta", "tracker": "beta's secret" }),
    );
    room.ok(&alpha, Op::RevokeInvite, revoke);
    room.weigh(&alpha, &alpha, 3);
    room.ok(&alpha, Op::SetKey, json!({ "key": public(1) }));
    room.ask(&alpha, motion(json!({ "motion": { "at_least": 3 }, "signed": true })));
    let signature = room.signature(&alpha, "2", 1, Statement::Choice("for"), 1);
    room.ok(&alpha, Op::Choose, json!({ "choice": "for", "decision": 2, "signature": signature }));
    save(format!("{FORMAT}-rules"), room, [alpha, beta], pending_invite);
}

fn save(
    name: impl Display,
    mut room: TestRoom,
    [alpha, other]: [Caller; 2],
    pending_invite: Value,
) {
    let alarm = room.disk().memory.alarm;
    let fixture = Fixture {
        now: room.now,
        operator_token: alpha.credentials.bearer.clone().unwrap(),
        other_token: other.credentials.bearer.unwrap(),
        pending_invite,
        export: room.ok(&alpha, Op::Export, json!({})),
        alarm,
        rows: room
            .rows()
            .iter()
            .map(|(key, row)| (*key, String::from_utf8(row.clone()).unwrap()))
            .collect(),
    };
    serde_json::to_writer_pretty(fs::File::create_new(path(name)).unwrap(), &fixture).unwrap();
}

#[test]
fn the_current_fixture_holds_every_kind_of_record() {
    let [plain, ruled] = [open(FORMAT), open(format!("{FORMAT}-rules"))].map(|it| it.1.rows);
    let tables: BTreeSet<_> = plain.into_keys().chain(ruled.into_keys()).map(table_of).collect();
    let later =
        [Table::LastVotes, Table::Absentees, Table::Roll, Table::Indexed].map(|table| table as u64);
    assert_eq!(tables, (0..=Table::Event as u64).chain(later).collect());
}

/// A fixture that had blocks would be too long to keep.
#[test]
fn the_blocks_of_a_large_room_are_stored_as_format_2_stored_them() {
    let (mut room, [alpha]) = idle(json!({}));
    for n in 0..256 {
        let (invite, _) = room.invite(&alpha, json!({ "label": format!("Zoë\u{200b}  {n}") }));
        room.join_as(&Caller::under(grant(&format!("urn:agent:{n}"))), invite);
    }
    let mut blocks = room.rows();
    // The first two indexes of each table are of secrets and ids, which are random.
    blocks.retain(|key, _| key & DERIVED_IDS > 0 && !matches!(key >> 32 & 0xff, 1 | 2));
    assert_eq!(blocks.len(), 5);
    assert_eq!(Digest::of(json!(blocks).to_string()).leading_u64(), 11_103_909_911_678_988_380);
}

#[test]
fn a_room_in_any_earlier_format_reads_as_it_did() {
    for (format, (mut room, fixture)) in (1..=FORMAT).map(|format| (format, open(format))) {
        let mut export = room.ok(&Caller::holding(&fixture.operator_token), Op::Export, json!({}));
        if format == 1 {
            // That release stored recoveries, but left them out of the timeline.
            let timeline = export["timeline"].as_array_mut().unwrap();
            assert_eq!(timeline.extract_if(.., |it| it["type"] == "seat_recovered").count(), 1);
        }
        assert!(is_kept(&fixture.export, &export), "{export}");
    }
}

#[test]
fn a_room_in_any_earlier_format_carries_on() {
    for (mut room, fixture) in (1..=FORMAT).map(open) {
        let alpha = Caller::holding(&fixture.operator_token);
        assert_eq!(
            room.view(&stranger().with_password(PASSWORD))["decision"]["settling"]["seals_in_seconds"],
            44
        );
        room.refuses(
            &Caller::holding(&fixture.other_token),
            Op::Read,
            json!({}),
            Code::TokenSuperseded,
        );
        room.say(&alpha.with_key("k"), "Settling on b.");
        assert_eq!(room.events(&alpha, "discussion.posted").len(), 1, "the stored reply was found");
        room.say(&agent(), "Agreed.");
        room.refuses(&agent(), Op::Discuss, json!({ "body": "Again." }), Code::MandateRate);

        let mut delivered = Vec::new();
        room.run_for(44, &mut |_, delivery| {
            delivered.push(serde_json::from_str::<Value>(&delivery.body).unwrap());
            Attempt::Delivered
        });
        let types = json!(["discussion.posted", "discussion.posted", "decision.completed"]);
        assert_eq!(column(&json!(delivered), "event_type"), types);
        let settled = room.receipt(&alpha);
        assert_eq!(column(&settled["votes"], "principal"), json!([null, ISSUER]));
        assert_eq!(["abstentions", "removed"].map(|name| items(&settled[name]).len()), [1, 1]);

        let guest = room.join_as(&stranger(), fixture.pending_invite);
        room.pass(600);
        room.choose(&guest, ["c"]);
        room.pass(WINDOW);
        room.ok(&alpha, Op::Close, json!({}));
        let winners: Vec<_> = room
            .chain(&alpha)
            .iter()
            .map(|it| it["grp"]["outcome"]["winning_option"].clone())
            .collect();
        assert_eq!(json!(winners[1..]), json!([null, "b", "c", null]));
    }
}

#[test]
fn a_room_with_rules_reads_as_it_did_and_carries_on() {
    let (mut room, fixture) = open("2-rules");
    let alpha = Caller::holding(&fixture.operator_token);
    assert!(is_kept(&fixture.export, &room.ok(&alpha, Op::Export, json!({}))));
    let gamma = room.join_as(&stranger(), fixture.pending_invite);
    room.choose(&gamma, ["c"]);
    room.pass(DAY);
    let [motion, election] = [0, 1].map(|place| room.chain(&alpha)[place]["grp"].take());
    assert_eq!(
        (&motion["outcome"]["carried"], items(&motion["signatures"]).len()),
        (&json!(true), 1)
    );
    assert_eq!(election["outcome"]["winners"], json!(["b", "c"]));
    assert_eq!(election["roll"][1]["cast_by"], motion["votes"][0]["agent_id"]);
}

#[test]
fn format_1_gains_what_its_history_implies() {
    let (mut room, fixture) = open(1);
    let alpha = Caller::holding(&fixture.operator_token);
    let members = room.full(&alpha)["participants"].take();
    assert_eq!(column(&members, "recovered_at"), json!([null, at(0), null]));
    assert_eq!(members[1]["voted_at"], at(30), "Beta's ballot on the first decision");
    assert_eq!(room.rows()[&0], FORMAT.to_string().as_bytes());
}

#[test]
fn a_format_1_password_opens_in_whichever_form_it_was_set_or_is_typed() {
    let [composed, decomposed] = ["caf\u{e9} au lait noir", "cafe\u{301} au lait noir"];
    for (set, typed) in [(decomposed, composed), (composed, decomposed), (decomposed, decomposed)] {
        let (mut room, _) = open(1);
        let [old, new] = [PASSWORD, set].map(|it| Digest::keyed(SLUG, it).to_string());
        for row in room.disk().memory.rows.values_mut() {
            *row = String::from_utf8_lossy(row).replace(&old, &new).into_bytes();
        }
        room.view(&stranger().with_password(typed));
        room.refuses_password(PASSWORD);
    }
}

#[test]
fn data_from_a_newer_format_is_refused_untouched() {
    let (mut room, fixture) = open(FORMAT);
    room.disk().memory.rows.insert(0, (FORMAT + 1).to_string().into_bytes());
    let stored = room.disk().memory.clone();
    room.skip(DAY);
    for op in Op::ALL {
        let refusal = room.refuses(
            &Caller::holding(&fixture.operator_token),
            *op,
            json!({ "target": SLUG }),
            Code::Unavailable,
        );
        assert_says(&refusal.message, &[&format!("format {}", FORMAT + 1)]);
    }
    assert_eq!(
        room.drive(|server, inputs| server.handle_alarm(inputs)).unwrap_err().code,
        Code::Unavailable
    );
    assert_eq!(room.disk().memory, stored);
}
