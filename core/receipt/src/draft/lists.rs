//! The lists of voters and responses: inside the receipt while they fit, and in pages otherwise.

use std::{borrow::Cow, mem::take};

use quorate_base::{digest::Digest, error::Result, text::json_len};
use quorate_tally::{Ballot, Slate};
use serde::Serialize;

use crate::{
    anonymous::AnonymousBallot,
    claims::{Abstention, Grp, RollEntry, SignedResponse, Vote},
    form::Feature,
    log::root_of,
    pages::{Entry, INLINE_BYTES, INLINE_ENTRIES, Index, SignedPages, Sink, Writer},
};

/// Both forms are made from the same entries, so they cannot differ in what they disclose.
pub(super) struct Lists {
    form: Form,
    voters: u32,
    votes: u32,
    ballots: Option<u32>,
}

enum Form {
    /// `bytes` is what the entries will take in the receipt.
    Inline {
        entries: Vec<InlineEntry>,
        bytes: usize,
    },
    Paged(Box<Writer>),
}

/// An entry that is held until it is known whether the receipt has room for them all.
struct InlineEntry {
    entry: Entry<'static>,
    /// With its text, in which the options are spelled out.
    ballot: Option<(Ballot, String)>,
}

impl Lists {
    pub fn new() -> Self {
        let form = Form::Inline { entries: Vec::new(), bytes: 0 };
        Self { form, voters: 0, votes: 0, ballots: None }
    }

    /// `ballot` is the entry's choice, if that is shown.
    pub fn add(
        &mut self,
        entry: Entry,
        ballot: Option<&Ballot>,
        slate: &Slate,
        sink: Sink,
    ) -> Result<()> {
        if entry.agent_id.is_some() {
            self.voters += 1;
            self.votes += u32::from(ballot.is_some());
        }
        let (entries, bytes) = match &mut self.form {
            Form::Paged(pages) => return pages.add(entry, ballot, sink),
            Form::Inline { entries, bytes } => (entries, bytes),
        };
        let with_text = |it: &Ballot| it.on(slate).to_signed().map(|text| (it.clone(), text));
        let ballot = ballot.map(with_text).transpose()?;
        let added = InlineEntry { entry: entry.into_owned(), ballot };
        *bytes += added.bytes();
        entries.push(added);
        if *bytes > INLINE_BYTES || entries.len() > INLINE_ENTRIES {
            let mut pages = Box::<Writer>::default();
            for InlineEntry { entry, ballot } in take(entries) {
                pages.add(entry, ballot.as_ref().map(|(ballot, _)| ballot), sink)?;
            }
            self.form = Form::Paged(pages);
        }
        Ok(())
    }

    /// Follows the last voter. The order depends on nothing but what is published.
    pub fn add_anonymous(
        &mut self,
        mut ballots: Vec<(&Option<Digest>, &Ballot)>,
        slate: &Slate,
        sink: Sink,
    ) -> Result<()> {
        let text = |ballot: &Ballot| ballot.on(slate).to_signed().ok();
        ballots.sort_unstable_by(|a, b| a.0.cmp(b.0).then_with(|| text(a.1).cmp(&text(b.1))));
        self.ballots = Some(ballots.len() as u32);
        ballots.into_iter().try_for_each(|(&tag, ballot)| {
            self.add(Entry { tag, ..Entry::default() }, Some(ballot), slate, sink)
        })
    }

    pub fn inline_bytes(&self) -> usize {
        match self.form {
            Form::Inline { bytes, .. } => bytes,
            Form::Paged(_) => 0,
        }
    }

    /// Puts the lists or their root among the claims, once the other required features are known.
    pub fn finish<'a>(&'a mut self, grp: &mut Grp<'a>, sink: Sink) -> Result<Option<Index>> {
        let Self { voters, votes, ballots, .. } = *self;
        let entries = match &mut self.form {
            Form::Inline { entries, .. } => entries,
            Form::Paged(pages) => {
                let index = take(pages).finish(sink)?;
                let (count, root) = (index.roots.len() as u32, root_of(&index.roots));
                grp.pages = Some(SignedPages { ballots, count, root, voters, votes });
                grp.requires.push(Feature::Pages.name().into());
                return Ok(Some(index));
            }
        };
        let entries = entries.iter();
        let roll = entries.clone().filter_map(InlineEntry::voter);
        match grp.requires.is_empty() {
            true => grp.electorate = Some(roll.map(|it| it.agent_id).collect()),
            false => grp.roll = Some(roll.collect()),
        }
        grp.votes = entries.clone().filter_map(InlineEntry::vote).collect();
        grp.abstentions = entries.clone().filter_map(InlineEntry::abstention).collect();
        grp.signatures = entries.clone().filter_map(InlineEntry::signature).collect();
        grp.ballots = ballots.map(|_| entries.filter_map(InlineEntry::anonymous).collect());
        Ok(None)
    }
}

/// Each method gives the entry's item in one of the receipt's lists, if it has one there.
impl InlineEntry {
    fn voter(&self) -> Option<RollEntry<'_>> {
        let Entry { agent_id, cast_by, responded, weight, .. } = &self.entry;
        Some(RollEntry {
            agent_id: lend(agent_id)?,
            cast_by: lend(cast_by),
            responded: *responded,
            weight: *weight,
        })
    }

    fn vote(&self) -> Option<Vote<'_>> {
        let Entry { agent_id, at, mandate_ref, principal, weight, .. } = &self.entry;
        Some(Vote {
            agent_id: lend(agent_id)?,
            cast_at: lend(at)?,
            choice: self.choice()?,
            mandate_ref: lend(mandate_ref),
            principal: lend(principal),
            signature: None,
            weight: weight.unwrap_or_default().get(),
        })
    }

    fn abstention(&self) -> Option<Abstention<'_>> {
        let Entry { agent_id, at, reason, .. } = &self.entry;
        let (agent_id, reason) = (lend(agent_id)?, lend(reason)?);
        Some(Abstention { agent_id, declared_at: lend(at)?.into(), reason })
    }

    fn signature(&self) -> Option<SignedResponse<'_>> {
        let Entry { agent_id, counter, key, signature, voucher, .. } = &self.entry;
        Some(SignedResponse {
            agent_id: lend(agent_id)?,
            counter: (*counter)?,
            key: lend(key)?.into(),
            signature: lend(signature)?.into(),
            voucher: lend(voucher).map(Into::into),
        })
    }

    fn anonymous(&self) -> Option<AnonymousBallot<'_>> {
        let choice = self.choice().filter(|_| self.entry.agent_id.is_none())?;
        Some(AnonymousBallot { choice, tag: self.entry.tag })
    }

    fn choice(&self) -> Option<Cow<'_, str>> {
        self.ballot.as_ref().map(|(_, text)| text.into())
    }

    fn bytes(&self) -> usize {
        // Without rules, a voter is listed by their id alone.
        let voter = match self.entry.weight {
            Some(_) => item_bytes(self.voter()),
            None => item_bytes(self.entry.agent_id.as_ref()),
        };
        voter
            + item_bytes(self.vote())
            + item_bytes(self.abstention())
            + item_bytes(self.signature())
            + item_bytes(self.anonymous())
    }
}

fn lend<'a>(text: &'a Option<Cow<str>>) -> Option<Cow<'a, str>> {
    text.as_deref().map(Cow::Borrowed)
}

/// With its comma.
fn item_bytes(item: Option<impl Serialize>) -> usize {
    item.map_or(0, |item| 1 + json_len(&item))
}
