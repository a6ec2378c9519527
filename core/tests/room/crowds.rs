//! Rooms whose seats, invites and responses are too many to stay in memory.

use quorate_core::store::Table;

use crate::prelude::*;

/// Enough for two stored blocks, and some left over.
const CROWD: usize = 600;

fn crowd(room: &mut TestRoom, size: usize) -> Vec<Caller> {
    (0..size).map(|n| room.join(&format!("Voter {n}"))).collect()
}

#[test]
fn seats_are_found_in_every_way_after_a_restart() {
    let (mut room, [alpha]) = idle(json!({ "rules": {} }));
    let (invite, _) = room.invite(&alpha, json!({ "label": "Zoë" }));
    let first_holder = room.join_as(&stranger(), invite.clone());
    let agent = room.join_as(&Caller::under(grant("urn:agent:1")), json!({}));
    let voters = crowd(&mut room, CROWD);
    room.restart();
    let second_holder = room.join_as(&stranger(), invite);
    room.ok(&voters[3], Op::Leave, json!({}));
    room.ok(&voters[4], Op::SetProxy, json!({ "to": "ZOE\u{308}" }));
    room.weigh(&alpha, &voters[4], 7);
    room.set_role(&alpha, &voters[5], "observer");
    room.restart();

    room.refuses(&first_holder, Op::Read, json!({}), Code::TokenSuperseded);
    assert!(room.call(&voters[3], Op::Read, json!({})).is_err());
    assert_eq!(room.view(&second_holder)["proxy_for"], json!(["Voter 4"]));
    assert_eq!(room.join_as(&agent, json!({})).id, agent.id);
    let twin = Caller::under(grant("urn:agent:1"))
        .with_grant(|it| it.identity.issuer = "https://other.example".into());
    let twin = room.join_as(&twin, json!({ "display_name": "voter 3" }));
    assert_eq!(room.full(&alpha)["participants"][CROWD + 2]["display_name"], "voter 3 2");

    room.ask(&alpha, json!({}));
    room.ok(&second_holder, Op::Choose, json!({ "choice": "b", "for": voters[4].id }));
    room.choose(&twin, "a");
    let receipt = room.expire(&alpha);
    assert_eq!(items(&receipt["roll"]).len(), CROWD + 2);
    assert_eq!(receipt["outcome"]["tallies"], json!({ "a": 1, "b": 7, "c": 0 }));
    assert_eq!(receipt["votes"][1]["agent_id"], format!("participant:{}", twin.id));
}

#[test]
fn invites_are_found_in_every_way_after_a_restart() {
    let (mut room, [alpha]) = idle(json!({ "rules": {} }));
    let (expiring, _) = room.invite(&alpha, json!({ "label": "Late", "expires_at": at(10) }));
    let invite = |n| room.invite(&alpha, json!({ "label": format!("Guest {n}"), "weight": 2 }));
    let invites: Vec<_> = (0..CROWD).map(invite).collect();
    room.restart();
    room.pass(10);
    room.ok(&alpha, Op::RevokeInvite, invites[1].1.clone());
    room.ask(&alpha, json!({}));
    room.restart();
    let guest = room.join_as(&stranger(), invites[2].0.clone());
    room.restart();

    for ended in [&expiring, &invites[1].0] {
        assert!(room.call(&stranger(), Op::Join, ended.clone()).is_err());
    }
    let mut name_given = |name| {
        room.ok(&stranger(), Op::Join, json!({ "display_name": name }))["display_name"].take()
    };
    assert_eq!(
        ["Late", "Guest 1", "Guest 3"].map(&mut name_given),
        ["Late", "Guest 1", "Guest 3 2"]
    );
    room.choose(&guest, "a");
    let receipt = room.expire(&alpha);
    assert_eq!(items(&receipt["roll"]).len(), CROWD);
    assert_eq!(receipt["outcome"]["tallies"]["a"], 2);
}

#[test]
fn a_restart_between_any_two_acts_changes_nothing() {
    let run = |restarts: bool| {
        let (mut room, [alpha]) = idle(json!({ "early_close": true, "settle_window": 60 }));
        let (voters, mut dice, mut seen) = (crowd(&mut room, 300), Dice(5), Vec::new());
        room.ask(&alpha, json!({}));
        for turn in 0..900 {
            if restarts {
                room.restart();
            }
            let (op, arguments) = match dice.below(20) {
                0 if turn < 200 => (Op::Leave, json!({})),
                1 => (Op::Abstain, json!({ "reason": "unsure" })),
                2..6 => (Op::Choose, json!({ "choice": "b" })),
                _ => (Op::Choose, json!({ "choice": "a" })),
            };
            seen.push(room.call(&voters[dice.below(voters.len())], op, arguments).ok());
            seen.push(Some(room.view(&alpha)));
        }
        assert!(room.view(&alpha)["decision"]["settling"].is_object());
        (seen, room.expire(&alpha))
    };
    assert!(run(true) == run(false));
}

#[test]
fn a_record_that_cannot_be_read_fails_the_call_and_is_not_taken_for_absent() {
    let (mut room, [_]) = idle(json!({}));
    crowd(&mut room, CROWD);
    let is_seat = |key: &u64| table_of(*key) == Table::Seat as u64;
    let key = room.rows().into_keys().filter(is_seat).nth(101).unwrap();
    room.disk().memory.rows.remove(&key);
    room.restart();
    room.refuses(&stranger(), Op::Join, json!({ "display_name": "Voter 100" }), Code::Internal);
}

#[test]
fn a_seal_that_is_killed_at_any_write_is_done_again() {
    let (mut room, [alpha]) = voting(json!({}));
    for voter in crowd(&mut room, 2_200) {
        room.ok(&voter, Op::Abstain, json!({ "reason": "😀".repeat(500) }));
    }
    room.skip(WINDOW);
    let pages = |room: &mut TestRoom| {
        let mut rows = room.rows();
        rows.retain(|key, _| table_of(*key) == Table::Page as u64);
        rows
    };
    let mut unharmed = room.reloaded();
    unharmed.view(&alpha);
    let mut writes = 0;
    for fault in [Fault::Lost, Fault::StoredButReportedFailed] {
        for spared in 0.. {
            let mut room = room.reloaded();
            room.disk().fault = Some((fault, spared));
            let is_killed = room.call(&alpha, Op::Read, json!({})).is_err();
            room.disk().fault = None;
            room.restart();
            assert_eq!(room.status(&alpha), "resolved");
            assert!(pages(&mut room) == pages(&mut unharmed));
            if !is_killed {
                break;
            }
            writes = spared;
        }
    }
    assert!(writes > 10, "the seal took only {writes} writes");
}

#[test]
fn a_large_count_keeps_the_change_that_brought_it_about() {
    let (mut room, [alpha]) = idle(json!({ "early_close": true, "creator_votes": false }));
    let voters = crowd(&mut room, 10_001);
    let (leaver, others) = voters.split_first().unwrap();
    room.ask(&alpha, json!({}));
    for (voter, choice) in others.iter().zip(["a", "b"].into_iter().cycle()) {
        room.choose(voter, choice);
    }
    assert_eq!(room.status(&alpha), "voting");
    room.ok(leaver, Op::Leave, json!({}));
    assert_eq!(room.status(&others[0]), "resolved");
    assert!(room.call(leaver, Op::ReadSeat, json!({})).is_err());
}

#[test]
fn seventy_thousand_members_rank_twenty_options() {
    let (mut room, [alpha]) = idle(
        json!({ "mechanism": "ranked_choice", "creator_votes": false, "visibility": "public" }),
    );
    let options: Vec<_> = (0..20).map(|option| format!("{option:o>20}")).collect();
    room.ask(&alpha, json!({ "options": options }));
    let mut last = alpha.clone();
    for voter in 0..70_000 {
        last = room.join(&format!("Voter {voter}"));
        // Those past the 65,536th seat decide it.
        let first = if voter < 66_000 { voter % 2 } else { 1 };
        room.choose(&last, (0..20).map(|rank| (first + rank) % 20 + 1).collect::<Vec<_>>());
    }
    room.restart();
    room.disk().rows_read.set(0);
    assert!(room.view(&last).to_string().len() < 16 << 10, "the view does not grow with the room");
    assert!(room.disk().rows_read.get() < 1_500, "nor does waking read each seat");
    let embed = room.ok(&stranger(), Op::Embed, json!({}));
    assert_eq!(
        (items(&embed["participants"]).len(), &embed["participant_count"]),
        (100, &json!(70_001))
    );
    room.pass(WINDOW);
    let row = room.ok(&alpha, Op::Receipt, json!({ "target": "1" }));
    let claims: Value = serde_json::from_slice(&payload_of(text(&row["receipt_jws"]))).unwrap();
    let outcome = &claims["grp"]["outcome"];
    assert_eq!(outcome["diagnostics"]["cast_votes"], 70_000);
    assert_eq!(outcome["tallies"][&options[1]], 37_000);
}

#[test]
fn naming_a_scattered_few_reads_only_their_seats() {
    let (mut room, [alpha]) = idle(json!({}));
    let voters = crowd(&mut room, 2_047);
    let few = voters.iter().skip(101).step_by(64).chain([&voters[100]]).map(|it| &it.id);
    room.ask(&alpha, json!({ "eligible_participant_ids": few.collect::<Vec<_>>() }));
    room.restart();
    room.disk().rows_read.set(0);
    room.ok(&alpha, Op::Decision, json!({ "target": "1" }));
    let read = room.disk().rows_read.get();
    assert!(read < 200, "{read}");
}

#[test]
fn a_proxy_represents_five_hundred_at_most() {
    let (mut room, [_]) = idle(json!({ "rules": {} }));
    let (voters, naming) = (crowd(&mut room, 501), json!({ "to": "Alpha" }));
    for voter in voters[..500].iter().chain([&voters[0]]) {
        room.ok(voter, Op::SetProxy, naming.clone());
    }
    room.refuses(&voters[500], Op::SetProxy, naming, Code::AtCapacity);
}
