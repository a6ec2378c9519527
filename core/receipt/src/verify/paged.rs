//! Checking the pages of a large receipt, one at a time.
//!
//! Each page is hashed, and its signatures are checked, as it arrives. What the count needs of it is
//! put into lists like those of any other receipt, which the same rules then judge.

use std::{borrow::Cow, mem};

use quorate_base::digest::Digest;
use quorate_tally::Slate;

use super::{
    check::{Check, Doubt, counted, failed, unavailable},
    payload::Payload,
    recount::recount,
    voters::Signers,
};
use crate::{
    anonymous::AnonymousBallot,
    claims::{Abstention, Grp, RollEntry, SignedResponse, Vote},
    jose::Jws,
    log::root_of,
    pages::{self, Entry, SignedPages},
};

/// In base64url. An honest page is a fifth of this.
const LONGEST_PAGE: usize = 2 << 20;
/// How much of the voters' signed text is spelled out at a time. Options can be very long.
const SPELLED_BYTES: usize = 2 << 20;

/// What the pages of some receipts showed.
///
/// For each receipt whose report has `content.pages`, call [`Self::begin`], [`Self::add`] with every
/// page in order, and [`Self::end`]. Then verify again through this value. A receipt is looked up
/// here only once its signature holds.
#[derive(Default)]
pub struct Recounts {
    gated_question: Option<String>,
    reading: Option<Reading>,
    by_hash: Vec<(String, Recount)>,
}

pub(super) struct Recount {
    /// The replay, and the voters' signatures.
    pub checks: [Check; 2],
    /// `None` unless the pages are all those that the receipt signs.
    pub voters: Option<Vec<Cow<'static, str>>>,
    /// For a gate: each ballot as its page has it, with the key that signed it.
    pub ballots: Vec<(Cow<'static, str>, Option<String>)>,
}

impl Recounts {
    /// For a [`Gate`](super::Gate), which needs the ballots of decisions that ask its question.
    pub fn for_gate(question: String) -> Self {
        Self { gated_question: Some(question), ..Self::default() }
    }

    pub fn begin(&mut self, jws: &str) {
        self.reading = Reading::of(jws.trim_ascii());
    }

    /// Takes a page in base64url, and says whether there is any use in giving another.
    pub fn add(&mut self, page: &str) -> bool {
        self.reading.as_mut().filter(|it| it.doubt.is_none()).is_some_and(|reading| {
            reading.doubt = reading.add(page).err();
            reading.doubt.is_none()
        })
    }

    pub fn end(&mut self) {
        if let Some(mut reading) = self.reading.take() {
            let recount = reading.end(self.gated_question.as_deref());
            self.by_hash.push((reading.hash, recount.unwrap_or_else(Recount::prevented_by)));
        }
    }

    pub(super) fn of(&self, receipt_hash: &str) -> Option<&Recount> {
        self.by_hash.iter().rfind(|(hash, _)| hash == receipt_hash).map(|(_, recount)| recount)
    }
}

impl Recount {
    fn prevented_by(doubt: Doubt) -> Self {
        let checks = [Err(doubt), unavailable("its voters cannot be examined without its pages")];
        Self { checks, voters: None, ballots: Vec::new() }
    }

    pub fn without_pages(signed: &SignedPages) -> Self {
        Self::prevented_by(too_few(0, signed))
    }
}

fn too_few(given: usize, signed: &SignedPages) -> Doubt {
    let pages = counted(signed.count as usize, "page");
    Doubt::Unavailable(format!("it lists its voters in {pages}, of which the record has {given}"))
}

struct Reading {
    hash: String,
    /// The claims borrow from this, so they are parsed again where they are needed.
    payload: Vec<u8>,
    signed: SignedPages,
    roots: Vec<Digest>,
    /// Why no more pages are read.
    doubt: Option<Doubt>,
    lists: Lists,
    /// The key that signed each vote.
    keys: Vec<Option<String>>,
    signers: Result<Signers, Doubt>,
}

/// Choices stay as their pages have them. Times, mandates and reasons are not kept.
#[derive(Default)]
struct Lists {
    roll: Vec<RollEntry<'static>>,
    votes: Vec<Vote<'static>>,
    abstentions: Vec<Abstention<'static>>,
    ballots: Vec<AnonymousBallot<'static>>,
}

impl Reading {
    fn of(jws: &str) -> Option<Self> {
        let payload = Jws::parse(jws).ok()?.payload().ok()?;
        let signed = Payload::read(&payload).ok()?.claims.grp.pages?;
        Some(Self {
            hash: Digest::of(jws).prefixed(),
            payload,
            signed,
            roots: Vec::new(),
            doubt: None,
            lists: Lists::default(),
            keys: Vec::new(),
            signers: Ok(Signers::default()),
        })
    }

    fn add(&mut self, page: &str) -> Result<(), Doubt> {
        let number = self.roots.len();
        if number >= self.signed.count as usize {
            return failed(format!("it signs {}, but there are more", counted(number, "page")));
        }
        let damaged = || Doubt::Failed(format!("its page {number} cannot be read"));
        let page = Some(page).filter(|it| it.len() <= LONGEST_PAGE).and_then(pages::decode);
        let page = page.and_then(|it| String::from_utf8(it).ok()).ok_or_else(damaged)?;
        self.roots.push(pages::page_root(page.as_bytes()));
        let mut entries = Vec::new();
        for entry in page.split('\n') {
            entries.push(quorate_base::from_json::<Entry>(entry).map_err(|_| damaged())?);
        }
        let mut claims = read(&self.payload)?.claims;
        if let Ok(signers) = &mut self.signers
            && let Err(doubt) = check_signatures(&entries, &mut claims.grp, signers)
        {
            self.signers = Err(doubt);
        }
        entries.into_iter().for_each(|entry| self.keep(entry));

        // This bounds memory by what was signed, although the root is not yet known to match.
        let SignedPages { voters, ballots, .. } = self.signed;
        let Lists { roll, ballots: anonymous, .. } = &self.lists;
        match roll.len() > voters as usize || anonymous.len() > ballots.unwrap_or(0) as usize {
            true => failed("its pages list more than it signs"),
            false => Ok(()),
        }
    }

    fn keep(&mut self, entry: Entry<'static>) {
        let Entry { agent_id, cast_by, responded, weight, tag, .. } = entry;
        let choice = entry.choice.map(|it| Cow::Owned(it.get().into()));
        let Some(agent_id) = agent_id else {
            let choice = choice.unwrap_or_default();
            return self.lists.ballots.push(AnonymousBallot { choice, tag });
        };
        if let Some(choice) = choice {
            self.lists.votes.push(vote(agent_id.clone(), choice, weight.unwrap_or_default().get()));
            self.keys.push(entry.key.map(Cow::into_owned));
        }
        if entry.reason.is_some() {
            self.lists.abstentions.push(abstention(agent_id.clone(), "".into()));
        }
        self.lists.roll.push(RollEntry { agent_id, cast_by, responded, weight });
    }

    fn end(&mut self, gated_question: Option<&str>) -> Result<Recount, Doubt> {
        self.doubt.take().map_or(Ok(()), Err)?;
        if self.roots.len() < self.signed.count as usize {
            return Err(too_few(self.roots.len(), &self.signed));
        }
        if root_of(&self.roots) != self.signed.root {
            return failed("its pages are not those that it signs: one was altered or misplaced");
        }
        let Lists { roll, votes, abstentions, ballots } = mem::take(&mut self.lists);
        let SignedPages { voters, votes: shown, ballots: anonymous, .. } = self.signed;
        let listed = [roll.len(), votes.len(), ballots.len()].map(|it| it as u32);
        if listed != [voters, shown, anonymous.unwrap_or(0)] {
            return failed("its pages do not list as many voters and ballots as it signs");
        }
        let mut payload = read(&self.payload)?;
        let grp = &mut payload.claims.grp;
        let responses = grp.votes.len() + grp.abstentions.len() + grp.signatures.len();
        if responses > 0 || grp.ballots.is_some() || grp.voters().is_some() {
            return failed("it has pages, and also lists of its own");
        }
        (grp.roll, grp.votes, grp.abstentions) = (Some(roll), votes, abstentions);
        grp.ballots = anonymous.map(|_| ballots);
        let signers = self.signers.as_ref().map_err(Doubt::clone);
        let checks = [
            recount(&payload, pages::read_ballot),
            signers.and_then(|it| it.verdict(&payload.claims.grp)),
        ];

        let grp = payload.claims.grp;
        let owned = |text: Cow<str>| Cow::Owned(text.into_owned());
        let voters = grp.roll.into_iter().flatten().map(|it| owned(it.agent_id)).collect();
        let mut ballots = Vec::new();
        if gated_question == Some(&grp.mechanism.parameters.question) {
            let attributed = grp.votes.into_iter().map(|it| owned(it.choice));
            ballots.extend(attributed.zip(mem::take(&mut self.keys)));
            ballots.extend(grp.ballots.into_iter().flatten().map(|it| (owned(it.choice), None)));
        }
        Ok(Recount { checks, voters: Some(voters), ballots })
    }
}

fn read(payload: &[u8]) -> Result<Payload<'_>, Doubt> {
    Payload::read(payload).or_else(|error| failed(error.to_string()))
}

/// Lends `grp` the page's responses as a receipt would list them, a batch at a time.
fn check_signatures<'a>(
    entries: &'a [Entry],
    grp: &mut Grp<'a>,
    signers: &mut Signers,
) -> Result<(), Doubt> {
    let slate = Slate::try_from(grp.mechanism.parameters.options.clone()).ok();
    let mechanism = grp.ballots_as();
    // A ballot that cannot be read is left empty, and no signature then covers it.
    let spelled = |choice: &str| {
        let (slate, mechanism) = (slate.as_ref()?, mechanism?);
        pages::read_ballot(choice, mechanism, slate).ok()?.on(slate).to_signed().ok()
    };
    let mut entries = entries.iter().peekable();
    while entries.peek().is_some() {
        (grp.votes, grp.abstentions, grp.signatures) = Default::default();
        let mut bytes = 0;
        while let Some(entry) = entries.next_if(|_| bytes < SPELLED_BYTES) {
            let Some(agent_id) = entry.agent_id.as_deref() else { continue };
            let text = |field: &Option<Cow<str>>| field.as_deref().unwrap_or_default().to_owned();
            let is_signed = entry.key.is_some() || entry.signature.is_some();
            if let Some(choice) = &entry.choice {
                let choice = is_signed.then(|| spelled(choice.get())).flatten().unwrap_or_default();
                bytes += choice.len();
                grp.votes.push(vote(agent_id.into(), choice.into(), 1));
            }
            if let Some(reason) = entry.reason.as_deref() {
                grp.abstentions.push(abstention(agent_id.into(), reason.into()));
            }
            if is_signed {
                grp.signatures.push(SignedResponse {
                    agent_id: agent_id.into(),
                    counter: entry.counter.unwrap_or_default(),
                    key: text(&entry.key),
                    signature: text(&entry.signature),
                    voucher: entry.voucher.as_deref().map(Into::into),
                });
            }
        }
        signers.add(grp)?;
    }
    Ok(())
}

fn vote<'a>(agent_id: Cow<'a, str>, choice: Cow<'a, str>, weight: u32) -> Vote<'a> {
    let (mandate_ref, principal, signature) = (None, None, None);
    Vote { agent_id, cast_at: "".into(), choice, mandate_ref, principal, signature, weight }
}

fn abstention<'a>(agent_id: Cow<'a, str>, reason: Cow<'a, str>) -> Abstention<'a> {
    Abstention { agent_id, declared_at: String::new(), reason }
}
