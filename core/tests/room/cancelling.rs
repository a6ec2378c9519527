//! Ending a decision without a result.

use crate::prelude::*;

#[test]
fn clause_8_2_a_cancellation_is_signed_chained_and_attributed() {
    let (mut room, [alpha, beta]) = voting(json!({}));
    room.pass(WINDOW);
    room.ask(&beta, json!({ "agreement": true }));
    room.choose(&beta, "a");
    room.refuses(&beta, Op::Cancel, json!({ "reason": "mine" }), Code::AuthorityDenied);
    room.refuses(&alpha, Op::Cancel, json!({}), Code::InputInvalid);
    assert_eq!(room.cancel(&alpha)["decision"]["resolved_outcome"], "canceled");

    let receipt = room.receipt(&beta);
    assert!(receipt["prev_hash"].is_string());
    assert_eq!(receipt["outcome"]["status"], "canceled");
    let attribution = ["reason", "canceled_by", "authority"].map(|name| text(&receipt[name]));
    assert_eq!(attribution, ["asked in error", &alpha.agent_id(), "operator"]);
    assert_eq!((&receipt["votes"], &receipt["outcome"]["tallies"]), (&json!([]), &json!({})));
    assert_eq!(receipt["mechanism"]["parameters"].get("agreement"), None);
    room.refuses(&alpha, Op::Cancel, json!({ "reason": "again" }), Code::DecisionNotOpen);
}

#[test]
fn clause_3_8_a_canceled_decisions_receipt_keeps_its_abstentions() {
    let (mut room, [alpha, beta]) = voting(json!({}));
    room.abstain(&beta);
    room.cancel(&alpha);
    assert_eq!(column(&room.receipt(&alpha)["abstentions"], "reason"), json!(["no view"]));
}

#[test]
fn a_decision_canceled_while_proposing_never_opens() {
    let (mut room, [alpha]) = idle(json!({}));
    room.ask(&alpha, json!({ "proposal_window": 60 }));
    room.cancel(&alpha);
    room.pass(DAY);
    assert_eq!(room.chain(&alpha).len(), 1);
    assert!(room.events(&alpha, "decision.voting_phase_started").is_empty());
}

#[test]
fn reads_give_the_whole_reason() {
    let (mut room, [alpha]) = voting(json!({}));
    let reason = "r".repeat(500);
    room.ok(&alpha, Op::Cancel, json!({ "reason": reason }));
    let delta = room.ok(&alpha, Op::Read, json!({ "since": 0 }));
    assert_eq!(items(&delta["new"]).last().unwrap()["cancel_reason"], reason);
    assert_eq!(room.ok(&alpha, Op::Decisions, json!({}))["decisions"][0]["cancel_reason"], reason);
}
