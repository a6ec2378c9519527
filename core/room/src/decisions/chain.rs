//! Sealed decisions and their receipts, in seal order.

use std::{
    cell::{OnceCell, RefCell},
    collections::VecDeque,
    mem,
    rc::Rc,
};

use quorate_base::{
    digest::Digest,
    error::{ApiError, Result},
};
use quorate_store::{ALL_IDS, Order, Table, Transaction};

use super::pages;
use crate::stored::{Agenda, Checkpoint, Link, Respondents, Sealed};

/// How many results stay in memory.
const RECENT: usize = 5;
/// How much of the chain one step of a check reads.
const CHECKED_BYTES: usize = 256 << 10;

/// The end of the chain of receipts. The rest stays in storage.
#[derive(Default)]
pub struct Chain {
    sealed: u32,
    length: u32,
    head: Option<Digest>,
    /// Oldest first.
    recent: VecDeque<Rc<Sealed>>,
    /// That of the last decision sealed, which every read of an idle room shows.
    last_agenda: OnceCell<Rc<Agenda>>,
    /// Those of the decisions whose responses were last read, newest first.
    respondents: RefCell<VecDeque<(u32, Rc<Respondents>)>>,
}

impl Chain {
    /// How many decisions have sealed.
    pub fn sealed(&self) -> u32 {
        self.sealed
    }

    /// The last few results, oldest first.
    pub fn recent(&self) -> &VecDeque<Rc<Sealed>> {
        &self.recent
    }

    /// How many receipts there are, the conclusion included.
    pub(crate) fn length(&self) -> u32 {
        self.length
    }

    pub(crate) fn head(&self) -> Option<Digest> {
        self.head
    }

    pub(crate) fn read(&self, seq: u32, store: &Transaction) -> Result<(Rc<Agenda>, Rc<Sealed>)> {
        let sealed = match self.recent.iter().find(|sealed| sealed.seq == seq) {
            Some(recent) => recent.clone(),
            None => Rc::new(store.require(seq)?),
        };
        let is_last = self.recent.back().is_some_and(|last| last.seq == seq);
        let agenda = match self.last_agenda.get().filter(|_| is_last) {
            Some(kept) => kept.clone(),
            None => Rc::new(store.require(seq)?),
        };
        if is_last {
            self.last_agenda.get_or_init(|| agenda.clone());
        }
        Ok((agenda, sealed))
    }

    /// Whose responses stood when a decision sealed.
    pub(crate) fn respondents(&self, seq: u32, store: &Transaction) -> Result<Rc<Respondents>> {
        if let Some((_, kept)) = self.respondents.borrow().iter().find(|(of, _)| *of == seq) {
            return Ok(kept.clone());
        }
        let last: Checkpoint = store.require(Checkpoint::id(seq))?;
        Ok(self.keep_respondents(seq, last.respondents))
    }

    /// Frees memory for a count.
    pub(crate) fn forget_respondents(&self) {
        self.respondents.take();
    }

    pub(super) fn keep_respondents(&self, seq: u32, respondents: Respondents) -> Rc<Respondents> {
        let (mut kept, respondents) = (self.respondents.borrow_mut(), Rc::new(respondents));
        kept.push_front((seq, respondents.clone()));
        kept.truncate(RECENT);
        respondents
    }

    /// Hashes some receipts and pages, and returns where to go on, if anywhere. The cursor is a
    /// place in the chain, and below it how many of that receipt's steps are done.
    pub(crate) fn check(&self, from: u64, store: &Transaction) -> Result<Option<u64>> {
        let (mut bytes, mut first_step) = (0, from as u32);
        for place in (from >> 32) as u32..self.length {
            let link: Link = store.require(place)?;
            let sequence = link.decision.unwrap_or(self.length);
            let sealed = link.decision.map(|seq| store.require::<Sealed>(seq)).transpose()?;
            for step in mem::take(&mut first_step)..=sealed.map_or(0, |it| it.pages) {
                if bytes > CHECKED_BYTES {
                    return Ok(Some(u64::from(place) << 32 | u64::from(step)));
                }
                bytes += match step.checked_sub(1) {
                    None => check_receipt(sequence, link.hash, store)?,
                    Some(page) => pages::check(sequence, page, store)?,
                };
            }
        }
        Ok(None)
    }

    pub(super) fn load(store: &Transaction) -> Result<Self> {
        let (mut chain, mut recent) = (Self::default(), Vec::new());
        let links = store.scan::<Link>(ALL_IDS, Order::Descending);
        for row in links.in_pages_of(RECENT + 1).take(RECENT + 1) {
            let (position, link) = row?;
            chain.length = chain.length.max(position as u32 + 1);
            chain.head = chain.head.or(Some(link.hash));
            if let Some(seq) = link.decision.filter(|_| recent.len() < RECENT) {
                chain.sealed = chain.sealed.max(position as u32 + 1);
                recent.push(u64::from(seq));
            }
        }
        let recent = store.require_each(recent.into_iter().rev())?;
        Ok(Self { recent: recent.into_iter().map(Rc::new).collect(), ..chain })
    }

    pub(super) fn add_decision(
        &mut self,
        agenda: Rc<Agenda>,
        sealed: Sealed,
        jws: String,
        store: &mut Transaction,
    ) -> Result<()> {
        self.append(
            sealed.seq,
            jws,
            Link { decision: Some(sealed.seq), hash: sealed.hash },
            store,
        )?;
        store.put(sealed.seq, &sealed)?;
        self.sealed += 1;
        self.recent.push_back(Rc::new(sealed));
        self.recent.drain(..self.recent.len().saturating_sub(RECENT));
        self.last_agenda = agenda.into();
        Ok(())
    }

    pub(super) fn add_conclusion(
        &mut self,
        jws: String,
        hash: Digest,
        store: &mut Transaction,
    ) -> Result<()> {
        self.append(self.sealed + 1, jws, Link { decision: None, hash }, store)
    }

    /// Stores a receipt under its sequence number, and makes it the head.
    fn append(
        &mut self,
        sequence: u32,
        jws: String,
        link: Link,
        store: &mut Transaction,
    ) -> Result<()> {
        store.put_bytes(Table::Receipt, sequence.into(), jws.into_bytes());
        store.put(self.length, &link)?;
        self.length += 1;
        self.head = Some(link.hash);
        Ok(())
    }
}

/// Returns the receipt's length.
fn check_receipt(sequence: u32, hash: Digest, store: &Transaction) -> Result<usize> {
    let mut jws = Vec::new();
    for part in 0.. {
        let (more, continues) = store.part(Table::Receipt, sequence.into(), part)?;
        jws.extend(more);
        if !continues {
            break;
        }
    }
    match Digest::of(&jws) == hash {
        true => Ok(jws.len()),
        false => Err(ApiError::fault(format!("receipt {sequence} does not match its hash"))),
    }
}
