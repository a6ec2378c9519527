//! Receipts that list their voters in pages.

use std::mem;

use quorate_core::{
    digest::Digest,
    receipt::{
        Salt,
        ballot::{self, Signature, Statement, Subject},
        draft::{Counting, Decision, Disclosure, Ending, Heading, Register, Response, Voter},
        jose::Jws,
        log::root_of,
        pages::{
            self, EntryProof, INLINE_BYTES, INLINE_ENTRIES, Index, PAGE_BYTES, SignedPages, Sought,
        },
        tracker_tag,
        verify::{Gate, Recounts, Verdict},
    },
    tally::{RuleSet, Weight},
    time::Instant,
};

use super::*;

const NOW: Instant = Instant(1_896_080_400_000);
const SALT: Salt = Salt([9; 32]);
const DECISION: &str = "decision-1";
/// They never respond, and their ids make the lists long.
const SILENT: usize = 14;

/// Three ballots, an abstention and the silent voters.
#[derive(Clone)]
struct Case {
    mechanism: Mechanism,
    choices: Value,
    has_rules: bool,
    disclosure: Disclosure,
    is_canceled: bool,
    is_signed: bool,
    silent: usize,
    /// The tracker of each ballot.
    trackers: [&'static str; 3],
}

struct Drafted {
    jws: String,
    pages: Vec<String>,
    index: Option<Index>,
}

fn voter_key(voter: usize) -> SigningKey {
    SigningKey::from_seed([voter as u8 + 20; 32], "").unwrap()
}

fn public(key: &SigningKey) -> ballot::VoterKey {
    serde_json::from_value(json!(key.public())).unwrap()
}

impl Case {
    fn of(mechanism: Mechanism) -> Self {
        Self {
            mechanism,
            choices: choices(mechanism),
            has_rules: false,
            disclosure: Disclosure::Attributed,
            is_canceled: false,
            is_signed: false,
            silent: SILENT,
            trackers: ["one", "two", "three"],
        }
    }

    fn anonymous(mechanism: Mechanism) -> Self {
        Self { has_rules: true, disclosure: Disclosure::Anonymous, ..Self::of(mechanism) }
    }

    fn inline(&self) -> Drafted {
        self.draft(0)
    }

    fn paged(&self) -> Drafted {
        self.draft(INLINE_BYTES / SILENT)
    }

    fn draft(&self, padding: usize) -> Drafted {
        let slate: Slate = serde_json::from_value(json!(["a", "b", "c"])).unwrap();
        let mut register = Register::new(self.decision(&slate));
        let mut pages = Vec::new();
        let mut sink = |number, page| {
            assert_eq!(number as usize, pages.len());
            pages.push(String::from_utf8(page).unwrap());
            Ok(())
        };
        for place in 0..4 + self.silent {
            // Text keeps a map's keys in the voter's order.
            let json = self.choices.get(place).map(|it| match it.as_str() {
                Some(text) if text.starts_with('{') => text.to_owned(),
                _ => it.to_string(),
            });
            let ballot = json
                .map(|it| Ballot::from_json(&it, self.mechanism, &slate, Naming::Text).unwrap());
            let response = match &ballot {
                Some(ballot) => {
                    let tracker = Some(tracker_tag(DECISION, self.trackers[place]));
                    Some(Response::Choice { at: NOW, ballot, mandate: None, tracker })
                }
                None => (place == 3).then_some(Response::Abstention { at: NOW, reason: "a\nway" }),
            };
            let signature = (self.is_signed && place < 4).then(|| {
                self.signature(place, ballot.as_ref().map(|it| it.on(&slate).to_signed().unwrap()))
            });
            let is_heavy = place == 0 && self.disclosure != Disclosure::Anonymous;
            let voter = Voter {
                agent_id: &format!("id:{place}{}", "x".repeat(if place < 4 { 0 } else { padding })),
                display_name: &format!("Voter \"{place}\""),
                weight: Weight::try_from(if is_heavy { 3.0 } else { 1.0 }).unwrap(),
                response,
                cast_by: (place == 1).then_some("id:0"),
                signature: signature.as_ref(),
                voucher: None,
            };
            register.add(voter, &mut sink).unwrap();
        }
        let sealed = register.sign(&key(), &mut sink).unwrap();
        Drafted { jws: sealed.receipt.jws, pages, index: sealed.pages }
    }

    fn decision<'a>(&self, slate: &'a Slate) -> Decision<'a> {
        let rules = RuleSet::default().check(self.mechanism, Some(3), None).unwrap();
        Decision {
            heading: Heading {
                restored_from: None,
                room_url: ROOM,
                receipt_id: "1",
                decision_id: DECISION,
                sequence: 1,
                prev_hash: None,
                ended_at: NOW,
                signed_at: NOW,
            },
            is_ephemeral: false,
            opened_at: NOW,
            choices_opened_at: NOW,
            question: "Where?",
            context: None,
            slate,
            only_signed: self.is_signed,
            counting: match self.has_rules {
                true => Counting::Ruled(rules),
                false => Counting::Grp { method: self.mechanism.into(), quorum: None },
            },
            removals: Vec::new(),
            recoveries: Vec::new(),
            disclosure: self.disclosure,
            message_leaves: Vec::new(),
            ending: match self.is_canceled {
                true => Ending::Canceled { by: "id:0", authority: "operator", reason: "Late" },
                false => Ending::Counted,
            },
            salt: SALT,
        }
    }

    fn signature(&self, voter: usize, choice: Option<String>) -> Signature {
        let subject = Subject {
            room_url: ROOM,
            decision_id: DECISION,
            sequence: 1,
            question: "Where?",
            context: None,
            salt: SALT,
            shape: self.mechanism.shape(),
        };
        let said = choice.as_deref().map_or(Statement::Abstention("a\nway"), Statement::Choice);
        let key = voter_key(voter);
        Signature::check(&ballot::sign(&key, &subject, said, 1), &public(&key), &subject, said)
            .unwrap()
    }
}

impl Drafted {
    fn claims(&self) -> Value {
        serde_json::from_slice(&Jws::parse(&self.jws).unwrap().payload().unwrap()).unwrap()
    }

    fn read_into(&self, mut recounts: Recounts) -> Recounts {
        recounts.begin(&self.jws);
        for page in &self.pages {
            recounts.add(&pages::encode(page.as_bytes()));
        }
        recounts.end();
        recounts
    }

    fn verify(&self) -> ReceiptReport {
        self.read_into(Recounts::default()).verify_receipt(&self.jws, &keys())
    }

    fn with_pages(&self, edit: impl Fn(&mut Vec<String>)) -> Self {
        let mut pages = self.pages.clone();
        edit(&mut pages);
        Self { jws: self.jws.clone(), pages, index: None }
    }

    fn replacing(&self, old: &str, new: &str) -> Self {
        self.with_pages(|pages| {
            let page = pages.iter_mut().find(|page| page.contains(old)).expect(old);
            *page = page.replacen(old, new, 1);
        })
    }

    /// As a dishonest host would sign these pages.
    fn signed_again(self, edit: impl Fn(Value) -> Value) -> Self {
        let roots: Vec<_> = self.pages.iter().map(|it| pages::page_root(it.as_bytes())).collect();
        let claims = with(self.claims(), "/grp/pages/root", json!(root_of(&roots)));
        Self { jws: sign(&edit(claims)), ..self }
    }

    fn prove(&self, sought: Sought) -> Option<EntryProof> {
        let Index { roots, lookup } = self.index.as_ref().unwrap();
        sought.pages_in(&lookup[sought.table()]).find_map(|number| {
            let page = self.pages[number as usize].as_bytes();
            EntryProof::from_page(sought, (number, page), roots).unwrap()
        })
    }

    fn signed_pages(&self) -> SignedPages {
        serde_json::from_value(self.claims()["grp"]["pages"].take()).unwrap()
    }
}

fn assert_alike(case: &Case) {
    let (inline, paged) = (case.inline(), case.paged());
    assert!(inline.pages.is_empty() && inline.index.is_none() && paged.pages.len() > 1);
    let [small, mut large] = [&inline, &paged].map(Drafted::verify);
    assert!(small.ok, "{:?}", small.reasons);
    large.receipt_hash.clone_from(&small.receipt_hash);
    assert!(large.content.as_mut().unwrap().pages.take().is_some());
    assert_eq!(json!(large), json!(small));

    let signers = (0..2).map(|voter| public(&voter_key(voter))).collect();
    for signers in [None, Some(signers)] {
        let gate =
            Gate { question: "Where?".into(), winner: "a".into(), at_least: Some(2), signers };
        let [small, large] = [&inline, &paged].map(|it| {
            let recounts = it.read_into(Recounts::for_gate("Where?".into()));
            let report = gate.check_receipt(&it.jws, &keys(), None, &recounts);
            (report.passed, report.ballots_for)
        });
        assert_eq!(large, small);
    }
}

#[test]
fn pages_give_the_same_report_and_gate_as_lists_under_every_mechanism() {
    for mechanism in Mechanism::ALL {
        assert_alike(&Case { is_signed: true, ..Case::of(mechanism) });
        assert_alike(&Case::anonymous(mechanism));
    }
    let signed = Case { is_signed: true, ..Case::of(Mechanism::ScoreVote) }.paged().verify();
    assert_eq!([signed.replay, signed.voters], [Verdict::Verified; 2]);
}

#[test]
fn pages_give_the_same_report_as_lists_with_weights_secrecy_and_cancellation() {
    for has_rules in [false, true] {
        let case = Case { has_rules, is_signed: true, ..Case::of(Mechanism::Approval) };
        assert_alike(&Case { disclosure: Disclosure::Hidden, ..case.clone() });
        assert_alike(&Case { is_canceled: true, ..case.clone() });
        assert_alike(&case);
    }
    let rounded = json!([{ "a": 0.1, "b": 0.3 }, { "a": 0.2 }, { "c": 0.1 }]);
    let tied = Case { choices: rounded, ..Case::of(Mechanism::ScoreVote) };
    assert_eq!(tied.paged().claims()["grp"]["requires"], json!(["exact_ties", "pages"]));
    assert_alike(&tied);
}

#[test]
fn many_voters_go_into_pages_however_little_each_takes() {
    let with = |silent, case| Case { silent, ..case }.draft(0);
    for (case, others) in
        [(Case::of(Mechanism::Plurality), 4), (Case::anonymous(Mechanism::Plurality), 7)]
    {
        let most = with(INLINE_ENTRIES - others, case.clone());
        assert!(most.pages.is_empty() && most.verify().ok);
        let more = with(INLINE_ENTRIES - others + 1, case);
        assert!(!more.pages.is_empty() && more.verify().ok);
    }
}

/// Version 0.1.0 of the verifier fails what it cannot recount only in a receipt with `electorate`.
#[test]
fn a_paged_receipt_is_canonical_and_lists_nobody() {
    let paged = Case::of(Mechanism::RankedChoice).paged();
    let (claims, payload) = (paged.claims(), Jws::parse(&paged.jws).unwrap().payload().unwrap());
    assert_eq!(payload, serde_json_canonicalizer::to_vec(&claims).unwrap());
    let grp = &claims["grp"];
    assert_eq!((&grp["requires"], &grp["votes"]), (&json!(["pages"]), &json!([])));
    assert_eq!((grp.get("electorate"), grp.get("roll")), (None, None));
    assert_eq!((&grp["pages"]["voters"], &grp["pages"]["votes"]), (&json!(18), &json!(3)));
}

#[test]
fn pages_tell_nothing_that_the_lists_would_not() {
    let other = json!([{ "c": 1 }, { "b": 2 }, { "a": 1, "c": 5 }]);
    let plain = Case { is_signed: true, has_rules: true, ..Case::of(Mechanism::ScoreVote) };
    let differs = |case: Case| {
        Case { choices: other.clone(), ..case.clone() }.paged().pages != case.paged().pages
    };
    assert!(differs(plain.clone()));
    assert!(!differs(Case { disclosure: Disclosure::Hidden, ..plain.clone() }));
    assert!(!differs(Case { is_canceled: true, ..plain }));
    assert!(!differs(Case { is_canceled: true, ..Case::anonymous(Mechanism::ScoreVote) }));

    // The same anonymous ballots, from other voters, who spelled them otherwise.
    let first = Case {
        choices: json!([r#"{"a":1,"b":0}"#, { "b": 2 }, { "c": 3 }]),
        ..Case::anonymous(Mechanism::ScoreVote)
    };
    let choices = json!([{ "c": 3 }, r#"{"b":-0.0,"a":1}"#, { "b": 2 }]);
    let second = Case { choices, trackers: ["three", "one", "two"], ..first.clone() };
    assert!(first.paged().pages == second.paged().pages);
}

#[test]
fn without_exactly_its_pages_a_receipt_does_not_verify() {
    let honest = Case::of(Mechanism::Plurality).paged();
    let bare = verify_receipt(&honest.jws, &keys());
    assert_eq!((bare.ok, bare.signature), (false, Verdict::Verified));
    assert_eq!([bare.replay, bare.voters], [Verdict::Unavailable; 2]);
    let gate =
        Gate { question: "Where?".into(), winner: "a".into(), at_least: None, signers: None };
    let refusal = gate.check_receipt(&honest.jws, &keys(), None, &Recounts::default()).failure;
    assert_says(&refusal.unwrap().reason, "14 pages, of which the record has 0");

    let joined = |pages: &mut Vec<String>| {
        let (head, rest) = pages[0].split_once('\n').map(|(a, b)| (a.into(), b.into())).unwrap();
        let second = mem::take(&mut pages[1]);
        (pages[0], pages[1]) = (head, [rest, second].join("\n"));
    };
    let cases = [
        (honest.with_pages(|it| drop(it.pop())), Verdict::Unavailable, "has 13"),
        (honest.with_pages(|it| drop(it.remove(0))), Verdict::Unavailable, "has 13"),
        (honest.with_pages(|it| it.swap(2, 3)), Verdict::Failed, "not those"),
        (honest.with_pages(|it| it[3] = it[2].clone()), Verdict::Failed, "not those"),
        (honest.with_pages(joined), Verdict::Failed, "not those"),
        (honest.with_pages(|it| it.push(it[0].clone())), Verdict::Failed, "there are more"),
        (honest.with_pages(|it| it[1].clear()), Verdict::Failed, "page 1 cannot be read"),
        (honest.with_pages(|it| it[1] = it[1].repeat(8)), Verdict::Failed, "cannot be read"),
        (honest.replacing("2030-", "2031-"), Verdict::Failed, "not those"),
        (honest.replacing("{", "{ "), Verdict::Failed, "not those"),
    ];
    for (altered, verdict, words) in cases {
        let report = altered.verify();
        assert_eq!((report.ok, report.replay), (false, verdict), "{words}");
        assert_says(&report.reasons.replay, words);
    }
}

#[test]
fn a_host_that_signs_false_pages_fails_by_the_same_rules() {
    let plain = Case::of(Mechanism::Plurality).paged();
    let ruled = Case { has_rules: true, ..Case::of(Mechanism::Plurality) }.paged();
    let anonymous = Case::anonymous(Mechanism::Plurality).paged();
    let [one, two] = ["one", "two"].map(|it| tracker_tag(DECISION, it).to_string());
    let lies = [
        (plain.replacing(r#""choice":0"#, r#""choice":1"#), "the signed winner"),
        (plain.replacing(r#""choice":0"#, r#""choice":7"#), "does not count"),
        (plain.replacing(r#""choice":0"#, r#""choice":[0]"#), "does not count"),
        (plain.replacing(r#""choice":0"#, r#""choice":0,"weight":9"#), "weighted"),
        (plain.replacing(r#""choice":0"#, r#""choice":0,"reason":"""#), "accounts for"),
        (plain.replacing(r#","choice":0"#, ""), "as many voters and ballots"),
        (plain.replacing("id:1", "id:0"), "responds more than once"),
        (plain.replacing("\n", "\n{\"agent_id\":\"id:99\"}\n"), "more than it signs"),
        (ruled.replacing(r#""weight":3"#, r#""weight":4"#), "its roll weighs"),
        (ruled.replacing(r#""cast_by":"id:0""#, r#""cast_by":"id:1""#), "names a proxy"),
        (anonymous.replacing(&one, &two), "repeat a tag"),
    ];
    for (lie, words) in lies {
        let report = lie.signed_again(|claims| claims).verify();
        assert_eq!((report.ok, report.replay), (false, Verdict::Failed), "{words}");
        assert_says(&report.reasons.replay, words);
    }
    let vote = json!([{ "agent_id": "id:0", "choice": "b", "cast_at": AT }]);
    let both = plain.signed_again(|claims| with(claims, "/grp/votes", vote.clone()));
    assert_says(&both.verify().reasons.replay, "lists of its own");

    let signed = Case { is_signed: true, ..Case::of(Mechanism::RankedChoice) }.paged();
    let key = format!(r#""key":"{}""#, public(&voter_key(0)).x());
    let lies = [
        (signed.replacing("[1,2,0]", "[1,0,2]"), "is not of this response"),
        (signed.replacing(r"a\nway", "gone"), "is not of this response"),
        (signed.replacing(&key, r#""other":0"#), "cannot be read"),
        (signed.replacing(&key, r#""a":0"#).replacing("\"signature", "\"b"), "takes only signed"),
    ];
    for (lie, words) in lies {
        let report = lie.signed_again(|claims| claims).verify();
        assert_eq!((report.ok, report.voters), (false, Verdict::Failed), "{words}");
        assert_says(&report.reasons.voters, words);
    }
}

#[test]
fn an_export_is_held_to_the_names_of_the_voters_in_its_pages() {
    let paged = Case::of(Mechanism::Plurality).paged();
    let entries = paged.pages.iter().flat_map(|page| page.lines());
    let members = entries.enumerate().map(|(place, entry)| {
        let agent_id = serde_json::from_str::<Value>(entry).unwrap()["agent_id"].take();
        json!({ "agent_id": agent_id, "display_name": format!("Voter \"{place}\"") })
    });
    let row = json!({ "salt": SALT, "receipt_jws": paged.jws, "receipt_pages": 14 });
    let export = json!({ "decisions": [row], "participants": members.collect::<Value>() });
    let check = |export: &Value, recounts: &Recounts| {
        recounts.verify_outcome(&serde_json::from_value(export.clone()).unwrap(), &keys(), None)
    };
    let recounts = paged.read_into(Recounts::default());
    assert!(check(&export, &recounts).ok);
    assert_eq!(check(&export, &Recounts::default()).chain, Verdict::Unavailable);
    for (pointer, lie, words) in [
        ("/participants/2/display_name", json!("Eve"), "names are not those"),
        ("/decisions/0/receipt_pages", json!(13), "shows receipt_pages"),
    ] {
        assert_says(&check(&with(export.clone(), pointer, lie), &recounts).reasons.chain, words);
    }
}

#[test]
fn a_proof_shows_one_entry_and_no_other() {
    let paged = Case::anonymous(Mechanism::Plurality).paged();
    let (signed, tag) = (paged.signed_pages(), |tracker| tracker_tag(DECISION, tracker));
    let everything = [0, 1, 2].map(|place| Sought::Ballot(tag(["one", "two", "three"][place])));
    let everything = [&everything[..], &["id:0", "id:1", "id:3"].map(Sought::Voter)].concat();
    for (place, sought) in everything.iter().enumerate() {
        let proof = paged.prove(*sought).unwrap();
        for (other, asked) in everything.iter().enumerate() {
            assert_eq!(proof.proves(*asked, &signed), place == other);
        }
    }
    assert!(paged.prove(Sought::Voter("id:77")).is_none());
    assert!(paged.prove(Sought::Ballot(tag("four"))).is_none());
    let own = br#"{"agent_id":"id:0","responded":true,"weight":1}"#;
    assert_eq!(paged.prove(Sought::Voter("id:0")).unwrap().entry, pages::encode(own));

    let sought = Sought::Ballot(tag("one"));
    let honest = json!(paged.prove(sought));
    let changed = json!({ "choice": 1, "tag": tag("one") }).to_string();
    for (pointer, lie) in [
        ("/entry", json!(pages::encode(changed.as_bytes()))),
        ("/page_root", json!(Digest::of("other"))),
        ("/in_page/hashes/0", json!(Digest::of("other"))),
        ("/in_receipt/hashes", json!([])),
        ("/in_receipt/index", json!(0)),
        ("/in_receipt/size", json!(u64::MAX)),
        ("/in_page/size", json!(u64::MAX)),
        ("/in_page/size", json!(0)),
    ] {
        let proof: EntryProof = serde_json::from_value(with(honest.clone(), pointer, lie)).unwrap();
        assert!(!proof.proves(sought, &signed), "{pointer}");
    }
}

#[test]
fn pages_are_handed_over_as_they_fill_and_a_proof_stays_short() {
    let slate: Slate = serde_json::from_value(json!(["a", "b", "c"])).unwrap();
    let mut register = Register::new(Case::of(Mechanism::Plurality).decision(&slate));
    let (reason, mut pages) = ("x".repeat(1_000), Vec::new());
    for voter in 0..6_000 {
        let voter = Voter {
            agent_id: &format!("id:{voter}"),
            display_name: "Voter",
            weight: Weight::default(),
            response: Some(Response::Abstention { at: NOW, reason: &reason }),
            cast_by: None,
            signature: None,
            voucher: None,
        };
        let mut sink = |_, page| {
            pages.push(String::from_utf8(page).unwrap());
            Ok(())
        };
        register.add(voter, &mut sink).unwrap();
    }
    assert!(pages.iter().all(|page| (PAGE_BYTES..PAGE_BYTES + 1_100).contains(&page.len())));
    let mut last = Vec::new();
    let mut sink = |_, page| {
        last.push(String::from_utf8(page).unwrap());
        Ok(())
    };
    let sealed = register.sign(&key(), &mut sink).unwrap();
    assert_eq!(last.len(), 1);
    let pages = [pages, last].concat();
    let paged = Drafted { jws: sealed.receipt.jws, pages, index: sealed.pages };
    assert!(paged.verify().ok);
    let proof = paged.prove(Sought::Voter("id:3000")).unwrap();
    assert!(proof.proves(Sought::Voter("id:3000"), &paged.signed_pages()));
    assert_eq!(proof.in_page.hashes.len() + proof.in_receipt.hashes.len(), 13);
}
