//! One decision's receipt, its pages, and the proof of one entry.
//!
//! None of these notes who read, so asking for a ballot leaves no trace that another member sees.

use quorate_base::{
    digest::Digest,
    error::{ApiError, Code, invalid},
};
use quorate_receipt::pages::{self, Sought};
use quorate_room::refusal::Refusal;

use super::context::{Context, Handled};
use crate::{
    operations::{Handle, op},
    present::history,
    reply::Reply,
    requests::{Nothing, ReadPage, ReadProof},
    views::{OneReceipt, ReceiptPage, ReceiptProof},
};

impl Handle<op::Receipt, Reply> for Context<'_, '_> {
    fn handle(&mut self, _: Nothing) -> Handled<op::Receipt> {
        let seq = self.named_decision()?;
        let decision = self.presenter().reader.decision(seq)?;
        self.stream(&OneReceipt {
            row: history::chain_row(&decision, false)?.ok_or_else(|| still_open(seq))?,
            verification: history::verification(self.room, &self.call.site),
        })
    }
}

impl Handle<op::ReceiptPage, Reply> for Context<'_, '_> {
    fn handle(&mut self, ReadPage { page }: ReadPage) -> Handled<op::ReceiptPage> {
        let (seq, count) = self.paged_decision()?;
        if page >= count {
            let why = format!("the pages of decision {seq} are numbered from 0 to {}", count - 1);
            return Err(Code::NotFound.because(why).into());
        }
        let page = pages::encode(&self.presenter().reader.receipt_page(seq, page)?);
        self.reply(&ReceiptPage { page })
    }
}

impl Handle<op::ReceiptProof, Reply> for Context<'_, '_> {
    fn handle(&mut self, ReadProof { voter, tag }: ReadProof) -> Handled<op::ReceiptProof> {
        let sought = match (voter.as_deref(), tag.as_deref().map(Digest::parse)) {
            (Some(agent_id), None) => Sought::Voter(agent_id),
            (None, Some(Some(tag))) => Sought::Ballot(tag),
            (None, Some(None)) => return Err(invalid("tag: must be 64 hex digits").into()),
            _ => return Err(invalid("give either voter or tag").into()),
        };
        let (seq, _) = self.paged_decision()?;
        let proof = self.presenter().reader.prove_entry(seq, sought)?;
        self.reply(&ReceiptProof { proof })
    }
}

impl Context<'_, '_> {
    /// The decision that the path names, and how many pages its receipt has, which is not zero.
    fn paged_decision(&self) -> Result<(u32, u32), Refusal> {
        let seq = self.named_decision()?;
        match self.presenter().reader.decision(seq)?.sealed().map(|sealed| sealed.pages) {
            None => Err(still_open(seq).into()),
            Some(0) => Err(Code::NotFound
                .because(format!("the receipt of decision {seq} has no pages"))
                .hint("it lists its voters itself")
                .into()),
            Some(count) => Ok((seq, count)),
        }
    }
}

fn still_open(seq: u32) -> ApiError {
    Code::NotFound
        .because(format!("decision {seq} is still open, and has no receipt yet"))
        .hint("wait for it to seal")
}
