use quorate_core::receipt::verify::{Verdict, read_receipt};

use super::*;

#[track_caller]
fn assert_replay(claims: &Value, verdict: Verdict, words: &str) {
    let report = verify(claims);
    assert_eq!(report.signature, Verdict::Verified, "{}", report.reasons.signature);
    assert_says(&report.reasons.replay, words);
    assert_eq!((report.replay, report.ok), (verdict, verdict != Verdict::Failed));
}

#[test]
fn a_true_receipt_replays_and_reads_back_under_every_mechanism() {
    for mechanism in Mechanism::ALL {
        assert_replay(&claims(mechanism), Verdict::Verified, "recounting 3 ballots");
        let receipt = json!(read_receipt(&sign(&claims(mechanism))).unwrap());
        let read = receipt["votes"].as_array().unwrap().iter().map(|vote| vote["choice"].clone());
        assert_eq!(read.collect::<Value>(), choices(mechanism));
        assert_eq!(receipt["winner"], "a");
        assert_eq!(receipt["abstentions"][0]["reason"], "away");
    }
}

#[test]
fn a_signed_lie_fails_under_every_mechanism() {
    let lies = [
        ("/grp/outcome/winning_option", json!("b"), r#"signed winner is "b""#),
        ("/grp/outcome/tallies/a", json!(9), r#"tally for "a" is 9"#),
        ("/grp/outcome/tallies", json!({}), r#"tally for "a" is null"#),
        ("/grp/outcome/status", json!("rejected"), "signed status"),
        ("/grp/outcome/quorum_met", json!(false), "quorum_met"),
        ("/grp/outcome/mechanism_outcome", json!("no_pass"), "mechanism_outcome"),
        ("/grp/outcome/trace/leaders", json!([1]), "not those of the recount"),
        ("/grp/outcome/diagnostics/cast_votes", json!(4), "lists 3 votes but counts 4"),
        ("/grp/outcome/diagnostics/participating_voters", json!(5), "accounts for 4"),
        ("/grp/outcome/diagnostics/eligible_voters", json!(3), "4 responses from 3 voters"),
        ("/grp/outcome/diagnostics/eligible_voters", json!(4), "4 eligible voters but lists 5"),
        ("/grp/outcome/diagnostics/eligible_voters", json!(6), "6 eligible voters but lists 5"),
        ("/grp/mechanism/parameters/quorum", json!(0.9), "recounting gives null"),
        ("/grp/mechanism/parameters/options/2", json!("a"), "listed twice"),
        ("/grp/votes/1/agent_id", json!("participant:0"), "responds more than once"),
        ("/grp/abstentions/0/agent_id", json!("participant:0"), "responds more than once"),
        ("/grp/votes/1/agent_id", json!("stranger"), "not in the electorate"),
        ("/grp/electorate/4", json!("participant:0"), "in the electorate twice"),
        ("/grp/votes/1/choice", json!("[]"), "does not count"),
        ("/grp/outcome/status", json!("canceled"), "has no winner"),
    ];
    for mechanism in Mechanism::ALL {
        for (pointer, lie, words) in &lies {
            assert_replay(&with(claims(mechanism), pointer, lie.clone()), Verdict::Failed, words);
        }
    }
}

#[test]
fn the_tie_break_that_is_signed_is_the_one_that_the_seed_gives() {
    for mechanism in [Mechanism::RankedChoice, Mechanism::RankedPairwise] {
        let tie = claims_for(mechanism.into(), &["A", "B"], &json!([["A", "B"], ["B", "A"]]));
        assert_replay(&tie, Verdict::Verified, "2 ballots");
        let loser = if tie["grp"]["outcome"]["winning_option"] == "A" { "B" } else { "A" };
        let swapped = with(tie, "/grp/outcome/winning_option", json!(loser));
        assert_replay(&swapped, Verdict::Failed, "signed winner");
    }
}

#[test]
fn level_leaders_may_be_called_tied_or_rejected() {
    let tie = claims_for(Mechanism::SimpleMajority.into(), &["a", "b"], &json!(["a", "b"]));
    for status in ["tied", "rejected"] {
        let worded = with(tie.clone(), "/grp/outcome/status", json!(status));
        assert_replay(&worded, Verdict::Verified, "2 ballots");
    }
}

#[test]
fn a_spoiled_input_fails_in_quorates_own_form() {
    let claims = claims(Mechanism::Plurality);
    let lacking = without(claims.clone(), "/grp/mechanism/parameters/quorum");
    assert_replay(&lacking, Verdict::Failed, "does not sign the quorum");
    for (pointer, value, words) in [
        ("/grp/votes/0/cast_at", json!(5), "unknown form"),
        ("/grp/electorate", json!(5), "unknown form"),
        ("/grp/votes/0/weight", json!(2), "weighted"),
        ("/grp/mechanism/kind", json!("lottery"), "not one of"),
        ("/grp/mechanism/parameters/pass_threshold", json!(0.3), "only the preset"),
    ] {
        assert_replay(&with(claims.clone(), pointer, value), Verdict::Failed, words);
    }
}

#[test]
fn a_winner_must_lead_even_where_nothing_can_be_recounted() {
    for (pointer, value) in [("/grp/votes/0/cast_at", 5), ("/grp/votes/0/weight", 2)] {
        let spoiled = with(from_another_host(claims(Mechanism::Plurality)), pointer, json!(value));
        let lie = with(spoiled, "/grp/outcome/winning_option", json!("b"));
        assert_replay(&lie, Verdict::Failed, "leads its own tallies");
    }
}

fn hidden(claims: Value) -> Value {
    with(claims, "/grp/votes", json!([]))
}

#[test]
fn hidden_ballots_are_unavailable_unless_the_receipt_contradicts_itself() {
    let lies = [
        ("/grp/outcome/winning_option", json!("c"), "signed winner"),
        ("/grp/outcome/winning_option", json!("cake"), "signed winner"),
        ("/grp/outcome/winning_option", Value::Null, "signed winner"),
        ("/grp/outcome/status", json!("rejected"), "signed status"),
        ("/grp/outcome/tallies", json!({}), "nor tallies"),
        ("/grp/outcome/trace/leaders", json!([1]), "not those of the recount"),
        ("/grp/mechanism/parameters/quorum", json!(0.9), "signed winner"),
    ];
    for mechanism in Mechanism::ALL {
        let mut claims = hidden(claims(mechanism));
        assert_replay(&claims, Verdict::Unavailable, "hides its ballots");
        for (pointer, lie, words) in &lies {
            assert_replay(&with(claims.clone(), pointer, lie.clone()), Verdict::Failed, words);
        }
        claims["grp"]["outcome"]["tallies"]["cake"] = json!(0);
        assert_replay(&claims, Verdict::Failed, r#"tally for "cake""#);
    }
}

#[test]
fn hidden_single_choices_must_add_up_and_give_the_result() {
    let tie = |mechanism: Mechanism| {
        hidden(claims_for(mechanism.into(), &["a", "b"], &json!(["a", "b"])))
    };
    assert_replay(&tie(Mechanism::Plurality), Verdict::Unavailable, "hides its ballots");
    let tie = tie(Mechanism::SimpleMajority);
    assert_replay(&tie, Verdict::Unavailable, "hides its ballots");
    let won = with(tie.clone(), "/grp/outcome/winning_option", json!("a"));
    assert_replay(&won, Verdict::Failed, "signed winner");
    for (a, b) in [(2.0, 2.0), (1.0, 0.0), (1.5, 0.5), (3.0, -1.0)] {
        let odd = with(tie.clone(), "/grp/outcome/tallies", json!({ "a": a, "b": b }));
        assert_replay(&odd, Verdict::Failed, "2 ballots cannot give");
    }
}

#[test]
fn a_cancellation_and_a_conclusion_have_nothing_to_recount() {
    let uncounted = with(claims(Mechanism::Plurality), "/grp/outcome/winning_option", Value::Null);
    let canceled = with(uncounted.clone(), "/grp/outcome/status", json!("canceled"));
    assert_replay(&canceled, Verdict::Unavailable, "canceled decision");
    let conclusion = with(uncounted, "/grp/decision_kind", json!("conclusion"));
    assert_replay(&conclusion, Verdict::Unavailable, "a conclusion");
}

/// Leaves out all that GRP does not require.
fn from_another_host(claims: Value) -> Value {
    let extras = [
        "/grp/electorate",
        "/grp/abstentions",
        "/grp/outcome/trace",
        "/grp/outcome/quorum_met",
        "/grp/outcome/mechanism_outcome",
        "/grp/outcome/diagnostics/participating_voters",
    ];
    extras.into_iter().fold(claims, without)
}

#[test]
fn another_hosts_receipt_replays_only_with_every_input() {
    let foreign = from_another_host(claims(Mechanism::Approval));
    assert_replay(&foreign, Verdict::Unavailable, "signs no abstentions");
    let foreign = with(foreign, "/grp/mechanism/parameters/quorum", json!(0.5));
    assert_replay(&foreign, Verdict::Verified, "3 ballots");

    let gaps = [
        ("/grp/mechanism/kind", json!("generic_vote"), "not one of GRP's eight"),
        ("/grp/mechanism/parameters", json!({ "options": ["a"] }), "does not sign the quorum"),
        ("/grp/mechanism/parameters/quorum", json!(3), "not a share"),
        ("/grp/mechanism/parameters/tie_break", json!("first_listed"), "only the preset"),
        ("/grp/mechanism/parameters/pass_threshold", json!(0.3), "only the preset"),
        ("/grp/outcome/diagnostics", json!({}), "unknown form"),
        ("/grp/votes/0/weight", json!(2), "weighted"),
        ("/grp/votes/0/weight", json!(0.5), "unknown form"),
        ("/grp/votes/0/choice", json!(["a", "b"]), "unknown form"),
        ("/grp/votes/0/choice", json!("a, b"), "cannot be read"),
    ];
    for (pointer, value, words) in gaps {
        let lacking = with(foreign.clone(), pointer, value);
        assert_replay(&lacking, Verdict::Unavailable, words);
        assert_eq!(verify(&lacking).content.unwrap().winner.as_deref(), Some("a"));
    }
}

#[test]
fn an_agreement_needs_everyone() {
    let method = Method::agreement(Mechanism::SimpleMajority).unwrap();
    let agreement = |choices| from_another_host(claims_for(method, &["a", "b"], &choices));
    let unanimous = agreement(json!(["a", "a", "a"]));
    assert_replay(&unanimous, Verdict::Verified, "3 ballots");

    let partial = with(unanimous, "/grp/outcome/diagnostics/eligible_voters", json!(4));
    assert_replay(&partial, Verdict::Failed, "signed winner");
    let lowered = with(partial, "/grp/mechanism/parameters/quorum", json!(0.5));
    assert_replay(&lowered, Verdict::Failed, "needs everyone");

    let split = agreement(json!(["a", "a", "b"]));
    assert_replay(&split, Verdict::Verified, "3 ballots");
    let passed = with(split, "/grp/outcome/winning_option", json!("a"));
    assert_replay(&passed, Verdict::Failed, "signed winner");
}

fn pointers(value: &Value, here: String, found: &mut Vec<String>) {
    match value {
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(i, it)| pointers(it, format!("{here}/{i}"), found));
        }
        Value::Object(members) => {
            members.iter().for_each(|(name, it)| pointers(it, format!("{here}/{name}"), found));
        }
        _ => {}
    }
    found.push(here);
}

#[test]
fn no_value_in_any_claim_panics_or_verifies_another_winner() {
    let oddities = json!([null, true, -1, 0, 0.5, 4_294_967_295_u32, 1e308, "", "c", [], [[]], {}]);
    for mechanism in Mechanism::ALL {
        let claims = claims(mechanism);
        let mut places = Vec::new();
        pointers(&claims, String::new(), &mut places);
        for place in &places {
            for oddity in oddities.as_array().unwrap() {
                let jws = sign(&with(claims.clone(), place, oddity.clone()));
                let report = verify_receipt(&jws, &keys());
                if report.replay == Verdict::Verified {
                    let winner = read_receipt(&jws).unwrap().content.winner;
                    assert_eq!(winner.as_deref(), Some("a"), "{place} = {oddity}");
                }
            }
        }
    }
}
