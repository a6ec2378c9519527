//! Ending a decision without a result.

use crate::prelude::*;

#[test]
fn clause_8_2_a_cancellation_is_signed_chained_and_attributed() {
    let (mut room, [ann, bob]) = voting(json!({}));
    room.pass(WINDOW);
    room.ask(&bob, json!({ "agreement": true }));
    room.choose(&bob, "a");
    room.refuses(&bob, Op::Cancel, json!({ "reason": "mine" }), Code::AuthorityDenied);
    room.refuses(&ann, Op::Cancel, json!({}), Code::InputInvalid);
    assert_eq!(room.cancel(&ann)["decision"]["resolved_outcome"], "canceled");

    let receipt = room.receipt(&bob);
    assert!(receipt["prev_hash"].is_string());
    assert_eq!(receipt["outcome"]["status"], "canceled");
    let attribution = ["reason", "canceled_by", "authority"].map(|name| text(&receipt[name]));
    assert_eq!(attribution, ["asked in error", &ann.agent_id(), "operator"]);
    assert_eq!((&receipt["votes"], &receipt["outcome"]["tallies"]), (&json!([]), &json!({})));
    assert_eq!(receipt["mechanism"]["parameters"].get("agreement"), None);
    room.refuses(&ann, Op::Cancel, json!({ "reason": "again" }), Code::DecisionNotOpen);
}

#[test]
fn clause_3_8_a_canceled_decisions_receipt_keeps_its_abstentions() {
    let (mut room, [ann, bob]) = voting(json!({}));
    room.abstain(&bob);
    room.cancel(&ann);
    assert_eq!(column(&room.receipt(&ann)["abstentions"], "reason"), json!(["no view"]));
}

#[test]
fn a_decision_canceled_while_proposing_never_opens() {
    let (mut room, [ann]) = idle(json!({}));
    room.ask(&ann, json!({ "proposal_window": 60 }));
    room.cancel(&ann);
    room.pass(DAY);
    assert_eq!(room.chain(&ann).len(), 1);
    assert!(room.events(&ann, "decision.voting_phase_started").is_empty());
}
