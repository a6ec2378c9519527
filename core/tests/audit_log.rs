//! The audit log, against the `tlog_tiles` and `signed_note` crates.

#![cfg(test)]

use std::{cell::Cell, ops::Range};

use quorate_core::{
    audit::{LogReply, LogRequest},
    digest::Digest,
    error::{ApiError, Result},
    receipt::{
        jose::{KeySet, SigningKey},
        log::{Checkpoint, CheckpointError, ConsistencyProof, Head, InclusionProof, verifier_key},
    },
    store::{Commit, MemoryStorage, Order, Storage},
    time::{DAY_SECONDS, Instant},
};
use signed_note::{Note, StandardSigner, StandardVerifier, VerifierList};
use tlog_tiles::{Hash, HashReader};

const ORIGIN: &str = "rooms.example.com/log";

fn receipt(n: u64) -> Digest {
    Digest::of(n.to_string())
}

fn noon(day: u32) -> Instant {
    Instant(0).plus_seconds(day * DAY_SECONDS + DAY_SECONDS / 2)
}

#[derive(Clone, Copy)]
enum Failure {
    Lost,
    StoredAllTheSame,
}

#[derive(Default)]
struct Log {
    storage: MemoryStorage,
    rows_read: Cell<usize>,
    next_failure: Option<Failure>,
}

impl Storage for Log {
    fn read(&self, keys: Range<u64>, order: Order, limit: u32) -> Result<Vec<(u64, Vec<u8>)>> {
        let rows = self.storage.read(keys, order, limit)?;
        self.rows_read.set(self.rows_read.get() + rows.len());
        Ok(rows)
    }

    fn commit(&mut self, commit: &Commit) -> Result<()> {
        match self.next_failure.take() {
            None => return self.storage.commit(commit),
            Some(Failure::StoredAllTheSame) => self.storage.commit(commit)?,
            Some(Failure::Lost) => {}
        }
        Err(ApiError::fault("the disk failed"))
    }

    fn stored_bytes(&self) -> Result<u64> {
        self.storage.stored_bytes()
    }

    fn erase(&mut self) -> Result<()> {
        panic!("a log is never erased")
    }
}

impl Log {
    fn of(entries: Range<u64>) -> Self {
        let mut log = Self::default();
        log.append(entries, noon(1)).unwrap();
        log
    }

    fn append(&mut self, entries: Range<u64>, now: Instant) -> Result<LogReply> {
        LogRequest::Append(entries.map(receipt).collect()).answer(self, now)
    }

    fn ask(&mut self, request: LogRequest) -> LogReply {
        request.answer(self, noon(1)).unwrap()
    }

    fn head(&mut self, size: impl Into<Option<u64>>) -> Head {
        let LogReply::Head(head, _) = self.ask(LogRequest::Head { size: size.into() }) else {
            panic!()
        };
        head
    }

    fn inclusion(&mut self, receipt: Digest, size: u64) -> InclusionProof {
        let request = LogRequest::Inclusion { receipt, size: Some(size) };
        let LogReply::Inclusion(proof) = self.ask(request) else { panic!() };
        proof
    }

    fn consistency(&mut self, from: u64, to: u64) -> ConsistencyProof {
        let request = LogRequest::Consistency { from, to: Some(to) };
        let LogReply::Consistency(proof) = self.ask(request) else { panic!() };
        proof
    }

    /// Each day's number, first index and size; and whether there are more.
    fn days(&mut self, before: Option<Instant>, now: Instant) -> (Vec<[u64; 3]>, bool) {
        let answer = LogRequest::DailyRoots { before }.answer(self, now).unwrap();
        let LogReply::DailyRoots { roots, has_more } = answer else { panic!() };
        let days = roots.iter().map(|day| {
            assert_eq!(day.head, self.head(day.head.size));
            let number = day.start.unix_seconds() as u64 / u64::from(DAY_SECONDS);
            [number, day.first_index, day.head.size]
        });
        (days.collect(), has_more)
    }
}

struct Reference(Vec<Hash>);

impl HashReader for Reference {
    fn read_hashes(&self, indexes: &[u64]) -> Result<Vec<Hash>, tlog_tiles::Error> {
        Ok(indexes.iter().map(|index| self.0[*index as usize]).collect())
    }
}

fn digests(hashes: Vec<Hash>) -> Vec<Digest> {
    hashes.into_iter().map(|hash| Digest(hash.0)).collect()
}

/// Every list that differs from `hashes` by one changed, dropped or added hash.
fn corruptions(hashes: &[Digest]) -> Vec<Vec<Digest>> {
    let splice = |range: Range<usize>, with: &[Digest]| {
        [&hashes[..range.start], with, &hashes[range.end..]].concat()
    };
    let stray = [Digest::of("stray")];
    let changed = (0..hashes.len()).flat_map(|n| [splice(n..n + 1, &stray), splice(n..n + 1, &[])]);
    changed.chain((0..=hashes.len()).map(|n| splice(n..n, &stray))).collect()
}

#[test]
fn every_root_and_proof_of_small_trees_equals_the_reference() {
    let (mut log, mut reference) = (Log::default(), Reference(Vec::new()));
    assert_eq!(log.head(None).root.0, tlog_tiles::tree_hash(0, &reference).unwrap().0);
    for n in 0..70 {
        log.append(n..n + 1, noon(1)).unwrap();
        let stored = tlog_tiles::stored_hashes(n, &receipt(n).0, &reference).unwrap();
        reference.0.extend(stored);
    }
    for size in 1..=70 {
        let head = log.head(size);
        assert_eq!(head.root.0, tlog_tiles::tree_hash(size, &reference).unwrap().0);
        assert!(log.consistency(0, size).proves(log.head(0), head));
        for n in 0..size {
            let proof = log.inclusion(receipt(n), size);
            assert_eq!(
                proof.hashes,
                digests(tlog_tiles::prove_record(size, n, &reference).unwrap())
            );
            assert!(proof.proves(receipt(n), head));

            let proof = log.consistency(n + 1, size);
            let expected = tlog_tiles::prove_tree(size, n + 1, &reference).unwrap();
            assert_eq!(proof.hashes, digests(expected));
            assert!(proof.proves(log.head(n + 1), head));
        }
    }
}

#[test]
fn a_proof_fails_when_any_part_of_it_is_changed() {
    let (mut log, mut rewritten) = (Log::of(0..21), Log::of(100..101));
    rewritten.append(1..21, noon(1)).unwrap();
    for (n, size) in (1..=21).flat_map(|size| (0..size).map(move |n| (n, size))) {
        let (head, proof) = (log.head(size), log.inclusion(receipt(n), size));
        assert!(!proof.proves(receipt(n + 1), head));
        assert!(!proof.proves(receipt(n), rewritten.head(size)));
        for index in (0..=size).chain([u64::MAX]).filter(|index| *index != n) {
            assert!(!InclusionProof { index, ..proof.clone() }.proves(receipt(n), head));
        }
        for hashes in corruptions(&proof.hashes) {
            assert!(!InclusionProof { hashes, ..proof }.proves(receipt(n), head));
        }

        let (earlier, proof) = (log.head(n + 1), log.consistency(n + 1, size));
        assert!(!proof.proves(rewritten.head(n + 1), head));
        assert!(!rewritten.consistency(n + 1, size).proves(earlier, rewritten.head(size)));
        for hashes in corruptions(&proof.hashes) {
            assert!(!ConsistencyProof { hashes, ..proof }.proves(earlier, head));
        }
    }
}

#[test]
fn absurd_sizes_prove_nothing() {
    let root = Digest::of("root");
    let sizes = [0, 1, 1 << 63, (1 << 63) + 1, u64::MAX];
    for (a, b) in sizes.into_iter().flat_map(|a| sizes.map(|b| (a, b))) {
        let (earlier, later) = (Head { size: a, root: receipt(0) }, Head { size: b, root });
        for hashes in [vec![], vec![root; 64]] {
            let proof = InclusionProof { index: a, size: b, hashes: hashes.clone() };
            assert!(!proof.proves(receipt(0), later));
            assert!(!ConsistencyProof { from: a, to: b, hashes }.proves(earlier, later));
        }
    }
}

#[test]
fn a_receipt_enters_once_however_its_write_fails() {
    for failure in [Failure::Lost, Failure::StoredAllTheSame] {
        let mut log = Log::of(0..3);
        log.next_failure = Some(failure);
        log.append(2..6, noon(1)).unwrap_err();
        log.append(2..6, noon(1)).unwrap();
        log.ask(LogRequest::Append(vec![receipt(6), receipt(6), receipt(0)]));
        assert_eq!(log.storage, Log::of(0..7).storage);
    }
}

#[test]
fn hashes_that_begin_alike_are_told_apart() {
    let alike = |last| Digest(std::array::from_fn(|n| if n == 31 { last } else { 0xff }));
    let mut log = Log::default();
    log.ask(LogRequest::Append(vec![alike(0), alike(1)]));
    assert_eq!([0, 1].map(|last| log.inclusion(alike(last), 2).index), [0, 1]);
    for (receipt, size) in [(alike(2), None), (alike(1), Some(1))] {
        assert!(matches!(log.ask(LogRequest::Inclusion { receipt, size }), LogReply::NotLogged));
    }
}

#[test]
fn a_day_gets_its_root_when_it_ends() {
    let mut log = Log::of(0..3);
    assert_eq!(log.days(None, noon(1)), (vec![], false));
    log.append(0..3, noon(2)).unwrap();
    log.append(3..5, noon(4)).unwrap();
    log.append(5..6, noon(3)).unwrap();
    assert_eq!(log.days(Some(noon(9)), noon(4)), (vec![[1, 0, 3]], false));
    assert_eq!(log.days(None, noon(5)), (vec![[4, 3, 6], [1, 0, 3]], false));

    for day in 6..106 {
        log.append(day..day + 1, noon(day as u32)).unwrap();
    }
    let (page, has_more) = log.days(None, noon(200));
    assert_eq!((page[0], page[99], has_more), ([105, 105, 106], [6, 6, 7], true));
    assert_eq!(log.days(Some(noon(6)), noon(200)), (vec![[4, 3, 6], [1, 0, 3]], false));
}

#[test]
fn a_proof_reads_a_logarithmic_number_of_rows() {
    const FORMAT_AND_SIZE: usize = 2;
    let mut log = Log::default();
    for bits in [4, 8, 12, 16] {
        // One short of a power of two leaves the most incomplete subtrees.
        let (held, size) = (log.head(None).size, (1 << bits) - 1);
        log.append(held..size, noon(1)).unwrap();
        for n in [0, size / 3, size - 1] {
            log.rows_read.set(0);
            log.inclusion(receipt(n), size);
            assert!(log.rows_read.take() <= 2 * bits + FORMAT_AND_SIZE);
            log.consistency(n + 1, size);
            assert!(log.rows_read.take() <= 2 * bits + FORMAT_AND_SIZE);
        }
    }
}

fn key(seed: u8) -> SigningKey {
    SigningKey::from_seed([seed; 32], "").unwrap()
}

fn published(seeds: &[u8]) -> KeySet {
    KeySet { keys: seeds.iter().map(|seed| key(*seed).public().clone()).collect() }
}

fn note_key(name: &str, seed: u8) -> String {
    verifier_key(name, &key(seed).public().public_key().unwrap())
}

fn reference_signer(name: &str, seed: u8) -> StandardSigner {
    use base64::{Engine, engine::general_purpose::STANDARD};
    let id = note_key(name, seed).split('+').nth(1).unwrap().to_owned();
    let secret = STANDARD.encode([[1].as_slice(), &[seed; 32]].concat());
    StandardSigner::new(&format!("PRIVATE+KEY+{name}+{id}+{secret}")).unwrap()
}

#[test]
fn the_reference_reads_our_checkpoint_and_we_read_its() {
    let checkpoint = Checkpoint {
        origin: ORIGIN.into(),
        head: Log::of(0..13).head(None),
        extension: String::new(),
    };
    let ours = Note::from_bytes(checkpoint.sign(&key(1)).unwrap().as_bytes()).unwrap();
    let verifier = StandardVerifier::new(&note_key(ORIGIN, 1)).unwrap();
    ours.verify(&VerifierList::new(vec![Box::new(verifier)])).unwrap();
    let read = tlog_tiles::Checkpoint::from_bytes(ours.text()).unwrap();
    assert_eq!((read.origin(), read.size(), read.hash().0), (ORIGIN, 13, checkpoint.head.root.0));

    let extended = tlog_tiles::Checkpoint::new(ORIGIN, 13, *read.hash(), "more\n").unwrap();
    let mut theirs = Note::new(&extended.to_bytes(), &[]).unwrap();
    theirs.add_sigs(&[&reference_signer("witness", 9), &reference_signer(ORIGIN, 1)]).unwrap();
    let theirs = String::from_utf8(theirs.to_bytes()).unwrap();
    let checkpoint = Checkpoint { extension: "more\n".into(), ..checkpoint };
    assert_eq!(Checkpoint::open(&theirs, &published(&[2, 1])), Ok(checkpoint));
    assert_eq!(Checkpoint::open(&theirs, &published(&[9])), Err(CheckpointError::UnknownKey));
}

#[test]
fn an_altered_checkpoint_is_refused() {
    let checkpoint = Checkpoint {
        origin: ORIGIN.into(),
        head: Log::of(0..13).head(None),
        extension: String::new(),
    };
    let (note, keys) = (checkpoint.sign(&key(1)).unwrap(), published(&[1]));
    let open = |from, to| Checkpoint::open(&note.replace(from, to), &keys);
    assert_eq!(open("\n13\n", "\n14\n"), Err(CheckpointError::Signature));
    assert_eq!(open("\n13\n", "\n013\n"), Err(CheckpointError::Malformed));
    assert_eq!(open("rooms.", "other."), Err(CheckpointError::UnknownKey));
    for (end, _) in note.trim_end().char_indices() {
        assert!(Checkpoint::open(note.split_at(end).0, &keys).is_err());
    }
}

#[test]
fn format_1_opens_and_a_newer_format_is_refused_untouched() {
    let receipts = [Digest([1; 32]), Digest([2; 32])];
    let root = "3a066e0f40c6a1981ebfa60d2411625d0517ae22c2fc8c7c1784ff8a75c78565";
    let rows = [
        (0, "1".to_owned()),
        (70_368_744_177_664, format!(r#"{{"receipt":"{}","completes":[]}}"#, receipts[0])),
        (70_368_744_177_665, format!(r#"{{"receipt":"{}","completes":["{root}"]}}"#, receipts[1])),
        (75_870_614_126_849, "[0]".into()),
        (76_974_437_564_930, "[1]".into()),
        (79_164_837_199_875, r#"{"first_index":0}"#.into()),
    ];
    let mut log = Log::default();
    log.storage.rows = rows.map(|(key, row)| (key, row.into_bytes())).into();
    LogRequest::Append(receipts.into()).answer(&mut log, noon(4)).unwrap();
    assert_eq!(log.head(None), Head { size: 2, root: Digest::parse(root).unwrap() });

    let mut newer = Log::of(0..2);
    assert!(newer.storage.rows.insert(0, "99".into()).is_some(), "a new log is stamped");
    let before = newer.storage.clone();
    assert!(newer.append(2..3, noon(1)).is_err());
    assert_eq!(newer.storage, before);
}
