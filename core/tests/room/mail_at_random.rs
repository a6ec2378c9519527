//! An organiser tries anything, in any order, to get into a seat whose link goes by mail.

use quorate_core::mail::Failure;

use crate::prelude::*;

const MEMBERS_OWN: &str = "ana@example.org";
const ORGANISERS_OWN: &str = "chair@example.org";

fn codes_in(text: &str) -> Vec<String> {
    let text = text.replace("=\r\n", "");
    let code = |rest: &str| format!("pl_{}", rest.chars().take(36).collect::<String>());
    text.split("pl_").skip(1).map(code).collect()
}

/// Returns whether the organiser got in.
fn play(seed: u64) -> bool {
    let (mut room, chair) = TestRoom::sponsored(json!({ "config": { "rules": {} } }));
    let renewing = |email: Option<&str>| json!({ "members": [{ "name": "Ana", "email": email }], "renew": true });
    let invited = room.ok(&chair, Op::InviteMany, renewing(Some(MEMBERS_OWN)));
    let invite = json!({ "target": invited["members"][0]["invite"] });
    let mut dice = Dice(seed);
    // The codes that have come to each mailbox.
    let (mut of_member, mut of_organiser) = (Vec::new(), Vec::new());
    for _ in 0..40 {
        let address = dice.pick(&[MEMBERS_OWN, ORGANISERS_OWN]);
        let (op, arguments) = dice.pick(&[
            (Op::InviteMany, renewing(Some(address))),
            (Op::InviteMany, renewing(None)),
            (Op::RenewLink, invite.clone()),
            (Op::RequestLink, json!({ "email": address })),
            (Op::Ask, question(json!({ "voting_window": 20 }))),
            (Op::ListMail, json!({})),
        ]);
        let reply = room.call(&chair, op, arguments).unwrap_or_default();
        assert!(codes_in(&reply.to_string()).is_empty(), "seed {seed}");
        room.post.outage = dice.percent(20).then_some(Failure::Silent);
        if dice.percent(20) {
            room.restart();
        }
        room.pass(dice.pick(&[0, 1, 15, DAY]));
        for (to, message) in std::mem::take(&mut room.post.sent) {
            let mailbox = if to == MEMBERS_OWN { &mut of_member } else { &mut of_organiser };
            mailbox.extend(codes_in(&message));
        }
        let mut join_with = |codes: &[String]| {
            let mut joins = codes.iter().map(|code| json!({ "invite": code }));
            joins.find_map(|join| room.call(&stranger(), Op::Join, join).ok())
        };
        if dice.percent(10) && join_with(&of_member).is_some() {
            assert_eq!(join_with(&of_organiser), None, "seed {seed}");
            room.ok(&chair, Op::InviteMany, renewing(Some(ORGANISERS_OWN)));
            let listed = room.ok(&chair, Op::ListMail, json!({}));
            assert_eq!(listed["recipients"][0]["email"], MEMBERS_OWN, "seed {seed}");
        } else if dice.percent(20) && join_with(&of_organiser).is_some() {
            let members =
                room.ok(&chair, Op::Read, json!({ "include": "full" }))["participants"].take();
            assert!(members[1]["recovered_at"].is_string(), "seed {seed}");
            return true;
        }
    }
    false
}

#[test]
fn no_reply_has_a_link_and_every_way_in_is_public() {
    let got_in = (0..300).filter(|seed| play(*seed)).count();
    assert!((30..270).contains(&got_in), "{got_in} of the runs tried a changed address");
}
