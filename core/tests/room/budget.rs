//! Whatever was accepted can be sealed.

use quorate_core::tally::Mechanism;

use crate::prelude::*;

/// Text that grows the most when escaped, once or twice, and sorts differently in UTF-16.
fn awkward(index: usize, length: usize) -> String {
    let filler = ["\u{1}", "\"", "\\", "😀", "\u{ffff}"][index % 5];
    format!("{}x{index}", filler.repeat(length))
}

/// An agent whose subject, issuer and mandate id are as long as they can be.
fn long_named_agent(index: usize) -> Caller {
    Caller::under(grant(&format!("{index:x>254}"))).with_grant(|grant| {
        grant.jti = "\"".repeat(127);
        grant.identity.issuer = format!("did:key:{}", "z".repeat(246));
    })
}

fn largest_ballot(mechanism: Mechanism, options: usize, voter: usize) -> Value {
    let numbers = (0..options).map(|option| format!("#{}", (option + voter) % options + 1));
    match mechanism {
        Mechanism::Approval | Mechanism::RankedChoice | Mechanism::RankedPairwise => {
            numbers.collect()
        }
        Mechanism::ScoreVote => numbers.map(|number| (number, 1.2345678901234567e-6)).collect(),
        Mechanism::QuadraticVote => {
            numbers.zip(0..).map(|(number, n)| (number, u8::from(n < 9))).collect()
        }
        _ => json!(1),
    }
}

#[test]
fn the_worst_text_is_signed_in_canonical_form() {
    for mechanism in Mechanism::ALL {
        for (options, length, voters) in [(5, 2_000, 20), (500, 1, 3), (2, 1, 150)] {
            let (mut room, [alpha]) = idle(json!({ "mechanism": mechanism, "max_options": 500 }));
            let slate: Vec<_> = (0..options).map(|option| awkward(option, length)).collect();
            room.ask(&alpha, json!({ "question": "\u{1}".repeat(500), "options": slate }));
            for voter in 0..voters {
                let agent = room.join_as(&long_named_agent(voter), json!({}));
                match (options, voter % 10) {
                    (2, 0) => room.ok(&agent, Op::Leave, json!({})),
                    (2, _) => room.ok(&agent, Op::Abstain, json!({ "reason": "😀".repeat(500) })),
                    _ => room.choose(&agent, largest_ballot(mechanism, options, voter)),
                };
            }
            assert_eq!(room.expire(&alpha)["outcome"]["quorum_met"], true);
        }
    }
}

#[test]
fn the_worst_roll_is_signed() {
    for visibility in ["live", "anonymous"] {
        let rules = json!({ "mechanism": "stv", "seats": 99, "choice_visibility": visibility });
        let (mut room, [alpha]) = idle(json!({ "rules": rules }));
        let agents: Vec<_> =
            (0..150).map(|n| room.join_as(&long_named_agent(n), json!({}))).collect();
        for agent in &agents[1..] {
            room.ok(agent, Op::SetProxy, json!({ "to": agents[0].id }));
        }
        let slate: Vec<_> = (0..100).map(|option| awkward(option, 1)).collect();
        for ranks in [true, false] {
            room.ask(&alpha, json!({ "options": slate }));
            for (voter, agent) in agents.iter().enumerate() {
                let (op, response) = match ranks {
                    true => (
                        Op::Choose,
                        json!({ "choice": largest_ballot(Mechanism::RankedChoice, 100, voter) }),
                    ),
                    false => (Op::Abstain, json!({ "reason": "😀".repeat(500) })),
                };
                room.ok(&agents[0], op, merged(response, json!({ "for": agent.id })));
                room.pass(1);
            }
            assert_eq!(room.expire(&alpha)["outcome"]["quorum_met"], true);
        }
    }
}

#[test]
fn a_full_budget_refuses_growth_and_never_a_ballot_or_the_seal() {
    let config = json!({ "mechanism": "score_vote", "max_open_decisions": 5, "max_options": 500 });
    let (mut room, [alpha, beta]) = idle(config);
    room.set_role(&alpha, &beta, "observer");
    let options = json!({ "options": (0..497).map(|n| format!("o{n}")).collect::<Vec<_>>() });
    for _ in 0..4 {
        room.ask(&alpha, options.clone());
    }
    let mut voters = vec![alpha.clone()];
    while let Ok(reply) = room.call(&stranger(), Op::Join, json!({})) {
        voters.push(stranger().seated(&reply));
    }
    assert_eq!(voters.len(), 1_157);
    room.restart();
    let refusal = room.refuses(&stranger(), Op::Join, json!({}), Code::AtCapacity);
    assert_says(&refusal.message, &["counts", "37000000"]);
    let promotion = json!({ "target": "Beta", "role": "participant" });
    room.refuses(&alpha, Op::SetRole, promotion, Code::AtCapacity);
    room.refuses(&alpha, Op::Propose, json!({ "option": "another" }), Code::InputInvalid);
    room.refuses(&alpha, Op::Ask, question(options), Code::InputInvalid);
    for voter in &voters {
        room.choose(voter, json!({ "o1": 5 }));
    }
    room.pass(WINDOW);
    assert_eq!(room.chain(&alpha)[0]["grp"]["outcome"]["diagnostics"]["cast_votes"], 1_157);
}

#[test]
fn long_slates_are_refused_before_their_receipts_could_outgrow_a_commit() {
    let config =
        json!({ "mechanism": "ranked_choice", "max_open_decisions": 5, "max_options": 500 });
    let (mut room, [alpha]) = idle(config);
    let options = json!({ "options": (0..500).map(|n| format!("{n:x>1900}")).collect::<Vec<_>>() });
    for _ in 0..3 {
        room.ask(&alpha, options.clone());
    }
    let refusal = room.refuses(&alpha, Op::Ask, question(options), Code::InputInvalid);
    assert_says(&refusal.message, &["receipts", "25165824"]);
}

#[test]
fn removals_past_what_receipts_can_list_wait_for_a_seal() {
    let (mut room, [alpha, beta]) = idle(json!({ "max_open_decisions": 5 }));
    let (invite, _) = room.invite(&alpha, json!({ "label": "Guest" }));
    room.join_as(&stranger(), invite.clone());
    let leavers: Vec<_> = (0..2_000).map(|n| room.join(&format!("Leaver {n}"))).collect();
    for _ in 0..5 {
        room.ask(&alpha, json!({}));
    }
    for leaver in &leavers {
        room.ok(leaver, Op::Leave, json!({}));
    }
    room.refuses(&beta, Op::Leave, json!({}), Code::AtCapacity);
    let guest = room.join_as(&stranger(), invite);
    room.set_role(&alpha, &guest, "observer");
    room.cancel(&alpha);
    room.ok(&beta, Op::Leave, json!({}));
}

#[test]
fn a_question_cannot_name_more_voters_than_fit_in_memory() {
    let (mut room, [alpha]) = idle(json!({}));
    let naming = |times| question(json!({ "eligible": vec!["Alpha"; times] }));
    let refusal = room.refuses(&alpha, Op::Ask, naming(20_001), Code::InputInvalid);
    assert_says(&refusal.message, &["20000"]);
    room.ok(&alpha, Op::Ask, naming(20_000));
}
