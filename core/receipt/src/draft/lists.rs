//! The lists of voters and responses: inside the receipt while they fit, and in pages otherwise.

use std::borrow::Cow;

use quorate_base::{digest::Digest, error::Result, text::json_len};
use quorate_tally::{Ballot, Slate};
use serde::Serialize;

use crate::{
    anonymous::AnonymousBallot,
    claims::{Abstention, Grp, RollEntry, SignedResponse, Vote},
    form::Feature,
    log::root_of,
    pages::{Entry, INLINE_BYTES, Index, SignedPages, Sink, Writer, write_marks},
};

/// Both forms are made from the same entries, so they cannot differ in what they disclose.
pub(super) struct Lists {
    /// `None` once they have outgrown the receipt.
    inline: Option<Inline>,
    pages: Writer,
    voters: u32,
    votes: u32,
    ballots: Option<u32>,
}

#[derive(Default)]
struct Inline {
    bytes: usize,
    roll: Vec<RollEntry<'static>>,
    votes: Vec<Vote<'static>>,
    abstentions: Vec<Abstention<'static>>,
    signatures: Vec<SignedResponse<'static>>,
    ballots: Vec<AnonymousBallot<'static>>,
}

impl Lists {
    pub fn new() -> Self {
        let (inline, pages) = (Some(Inline::default()), Writer::default());
        Self { inline, pages, voters: 0, votes: 0, ballots: None }
    }

    /// `ballot` is the entry's choice, if that is shown.
    pub fn add(
        &mut self,
        mut entry: Entry,
        ballot: Option<&Ballot>,
        slate: &Slate,
        sink: Sink,
    ) -> Result<()> {
        if entry.agent_id.is_some() {
            self.voters += 1;
            self.votes += u32::from(ballot.is_some());
        }
        entry.choice = ballot.map(|it| write_marks(&it.marks())).transpose()?;
        self.pages.add(&entry)?;
        if let Some(inline) = &mut self.inline {
            inline.add(entry, ballot.map(|it| it.on(slate).to_signed()).transpose()?);
        }
        self.inline.take_if(|inline| inline.bytes > INLINE_BYTES);
        match self.inline {
            Some(_) => Ok(()),
            None => self.pages.hand_over(sink),
        }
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
        self.inline.as_ref().map_or(0, |inline| inline.bytes)
    }

    /// Puts the lists or their root among the claims, once the other required features are known.
    pub fn finish(self, grp: &mut Grp, sink: Sink) -> Result<Option<Index>> {
        let Self { inline, pages, voters, votes, ballots } = self;
        let Some(inline) = inline else {
            let index = pages.finish(sink)?;
            let (count, root) = (index.roots.len() as u32, root_of(&index.roots));
            grp.pages = Some(SignedPages { ballots, count, root, voters, votes });
            grp.requires.push(Feature::Pages.name().into());
            return Ok(Some(index));
        };
        match grp.requires.is_empty() {
            true => grp.electorate = Some(inline.roll.into_iter().map(|it| it.agent_id).collect()),
            false => grp.roll = Some(inline.roll),
        }
        (grp.votes, grp.abstentions) = (inline.votes, inline.abstentions);
        (grp.signatures, grp.ballots) = (inline.signatures, ballots.map(|_| inline.ballots));
        Ok(None)
    }
}

impl Inline {
    /// `choice` is the entry's, with its options spelled out.
    fn add(&mut self, entry: Entry, choice: Option<String>) {
        let owned = |text: Cow<str>| Cow::<str>::Owned(text.into_owned());
        let bytes = &mut self.bytes;
        let Some(agent_id) = entry.agent_id.map(owned) else {
            let choice = choice.unwrap_or_default().into();
            return push(&mut self.ballots, AnonymousBallot { choice, tag: entry.tag }, bytes);
        };
        let at = entry.at.unwrap_or_default().into_owned();
        if let Some(choice) = choice {
            let vote = Vote {
                agent_id: agent_id.clone(),
                cast_at: at.into(),
                choice: choice.into(),
                mandate_ref: entry.mandate_ref.map(owned),
                principal: entry.principal.map(owned),
                signature: None,
                weight: entry.weight.unwrap_or_default().get(),
            };
            push(&mut self.votes, vote, bytes);
        } else if let Some(reason) = entry.reason.map(owned) {
            let abstention = Abstention { agent_id: agent_id.clone(), declared_at: at, reason };
            push(&mut self.abstentions, abstention, bytes);
        }
        if let (Some(counter), Some(key), Some(signature)) =
            (entry.counter, entry.key, entry.signature)
        {
            let signed = SignedResponse {
                agent_id: agent_id.clone(),
                counter,
                key: key.into(),
                signature: signature.into(),
                voucher: entry.voucher.map(Into::into),
            };
            push(&mut self.signatures, signed, bytes);
        }
        let (cast_by, responded, weight) =
            (entry.cast_by.map(owned), entry.responded, entry.weight);
        let voter = RollEntry { agent_id, cast_by, responded, weight };
        // Without rules, a voter is listed by their id alone.
        *bytes += 1 + if weight.is_some() { json_len(&voter) } else { json_len(&voter.agent_id) };
        self.roll.push(voter);
    }
}

fn push<T: Serialize>(list: &mut Vec<T>, item: T, bytes: &mut usize) {
    *bytes += 1 + json_len(&item);
    list.push(item);
}
