//! Copying an object while it changes, and loading the copy.
#![cfg(test)]

mod support;

use std::collections::BTreeMap;

use quorate_core::{
    digest::Digest,
    error::Code,
    store::{
        Copiers, Load, Loaded, MemoryStorage, PART_BYTES, Record, Segment, Storage, Table,
        Transaction, migrate,
    },
};
use serde::{Deserialize, Serialize};
use support::{Dice, Disk, Fault, START, table_of};

#[derive(Serialize, Deserialize)]
struct Note(String);

impl Record for Note {
    const TABLE: Table = Table::Reply;
}

#[derive(Default)]
struct Object {
    storage: MemoryStorage,
    copiers: Copiers,
}

impl Object {
    fn with_notes(count: u64) -> Self {
        let mut object = Self::default();
        object.write(|store| {
            store.stamp_format();
            (0..count).for_each(|id| store.put(id, &Note(format!("note {id}"))).unwrap());
        });
        object
    }

    fn write(&mut self, work: impl FnOnce(&mut Transaction)) {
        let mut store = Transaction::new(&self.storage);
        work(&mut store);
        let commit = store.into_commit();
        self.copiers.note(&commit);
        self.storage.commit(&commit).unwrap();
    }

    /// `meanwhile` runs between every two steps.
    fn copy(&mut self, mut meanwhile: impl FnMut(&mut Self)) -> Vec<Segment> {
        let (mut copier, mut segments) = (self.copiers.start(&self.storage).unwrap(), Vec::new());
        loop {
            segments.extend(copier.read(&self.storage).unwrap());
            if copier.is_done() {
                return segments;
            }
            meanwhile(self);
        }
    }
}

fn steps(segments: Vec<Segment>, name: &str) -> Vec<Load> {
    let last = segments.len() as u32 - 1;
    let step = |(position, segment)| Load {
        copy: Digest::of(name),
        position,
        segment: Some(segment),
        is_last: position == last,
        copied_at: Some(START.iso()),
        revives: false,
    };
    (0..).zip(segments).map(step).collect()
}

/// Without the record of the restore.
fn copied_rows(storage: &MemoryStorage) -> BTreeMap<u64, Vec<u8>> {
    let mut rows = storage.rows.clone();
    rows.retain(|key, _| table_of(*key) != Table::Restorations as u64);
    rows
}

#[test]
fn a_copy_is_the_object_as_it_stood_at_the_end_whatever_was_written_meanwhile() {
    for seed in 0..20 {
        let (mut object, mut dice, mut commits) = (Object::with_notes(3_000), Dice(seed), 0);
        let segments = object.copy(|object| {
            commits += 1;
            object.write(|store| {
                for _ in 0..dice.below(30) {
                    let id = dice.below(3_500) as u64;
                    // Some records take several rows, and one exactly fills its first.
                    let long = dice.pick(&[PART_BYTES - 2, 2 * PART_BYTES + 5]);
                    let length = if commits < 4 && dice.percent(5) { long } else { 9 };
                    match dice.percent(30) {
                        true => store.delete::<Note>(id).unwrap(),
                        false => {
                            store.put(id, &Note(dice.pick(&["x", "y"]).repeat(length))).unwrap()
                        }
                    }
                }
            });
        });
        assert!(commits > 5);
        let mut restored = MemoryStorage::default();
        for step in steps(segments, "copy") {
            step.apply(&mut restored, START).unwrap();
        }
        assert!(copied_rows(&restored) == object.storage.rows, "seed {seed}");
    }
}

#[test]
fn a_small_change_to_a_large_object_changes_few_segments() {
    let mut object = Object::with_notes(50_000);
    let before: Vec<_> = object.copy(|_| {}).iter().map(|it| it.digest).collect();
    object.write(|store| {
        store.delete::<Note>(7_u32).unwrap();
        store.put(25_000_u32, &Note("changed".into())).unwrap();
        store.put(50_000_u32, &Note("new".into())).unwrap();
    });
    let after = object.copy(|_| {});
    assert!(before.len() > 100);
    assert_eq!(after.iter().filter(|it| !before.contains(&it.digest)).count(), 3);
}

#[test]
fn a_copy_fails_on_a_row_that_is_damaged_or_missing_and_on_an_erasure() {
    let failure = |object: &Object, erases: bool| {
        let mut copier = object.copiers.start(&object.storage).unwrap();
        erases.then(|| object.copiers.note_erasure());
        loop {
            match copier.read(&object.storage) {
                Err(error) => return error.cause.clone().unwrap_or(error.message.clone()),
                Ok(_) => assert!(!copier.is_done(), "the copy succeeded"),
            }
        }
    };
    let mut object = Object::with_notes(10);
    assert!(failure(&object, true).contains("erased"));
    object.write(|store| {
        [1, 2, 4].iter().for_each(|id| store.put_bytes(Table::Event, *id, "{}".into()))
    });
    assert!(failure(&object, false).contains("is missing"));
    object.write(|store| store.put_bytes(Table::Event, 3, "{\"at\":\0\0\0".into()));
    assert!(failure(&object, false).contains("is not a record"));
}

#[test]
fn a_load_that_fails_at_any_commit_opens_nothing_and_can_be_run_again() {
    let mut object = Object::with_notes(1_000);
    let steps = steps(object.copy(|_| {}), "copy");
    for fault in [Fault::Lost, Fault::StoredButReportedFailed] {
        for spared in 0..=steps.len() {
            let mut disk = Disk { fault: Some((fault, spared)), ..Disk::default() };
            assert!(steps.iter().try_for_each(|it| it.apply(&mut disk, START).map(drop)).is_err());
            let is_whole = !Transaction::new(&disk).restorations().unwrap().is_empty();
            assert_eq!(migrate(&mut disk).is_ok(), is_whole || disk.memory.rows.is_empty());

            let loaded: Vec<_> =
                steps.iter().map(|it| it.apply(&mut disk, START).unwrap()).collect();
            assert_eq!(loaded.last(), Some(if is_whole { &Loaded::Kept } else { &Loaded::Whole }));
            assert_eq!(copied_rows(&disk.memory), object.storage.rows);
            assert_eq!(Transaction::new(&disk).restorations().unwrap().len(), 1);
        }
    }
}

#[test]
fn a_load_overwrites_nothing_and_mixes_no_two_copies() {
    let [mut own, mut other] = [1, 1_000].map(Object::with_notes);
    let [first, second] = ["first", "second"].map(|name| steps(other.copy(|_| {}), name));
    let before = own.storage.clone();
    assert_eq!(first[0].apply(&mut own.storage, START).unwrap(), Loaded::Kept);
    assert_eq!(own.storage, before);

    let mut storage = MemoryStorage::default();
    first[0].apply(&mut storage, START).unwrap();
    for wrong in [&second[1], &first[2]] {
        assert_eq!(wrong.apply(&mut storage, START).unwrap_err().code, Code::InputInvalid);
    }
    let mut altered = steps(other.copy(|_| {}), "first").remove(1);
    altered.segment.as_mut().unwrap().digest = Digest::of("other rows");
    assert_eq!(altered.apply(&mut storage, START).unwrap_err().code, Code::InputInvalid);
}

#[test]
fn a_copy_in_a_newer_format_is_refused_untouched() {
    let mut object = Object::default();
    object.write(|store| store.put_bytes(Table::Format, 0, "99".into()));
    let mut storage = MemoryStorage::default();
    let refusal = steps(object.copy(|_| {}), "copy")[0].apply(&mut storage, START).unwrap_err();
    assert!(refusal.message.contains("format 99"));
    assert_eq!(storage, MemoryStorage::default());
}
