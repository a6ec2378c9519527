//! The voters' own signatures, for each response that a receipt shows.

use base64::Engine;

use super::Voter;
use crate::{ballot::Voucher, claims::SignedResponse, jose::BASE64URL};

impl<'a> Voter<'a> {
    pub(super) fn signed_response(&self) -> Option<SignedResponse<'a>> {
        let signature = self.signature?;
        // The seat may have changed its key since, and then holds a voucher for the new one.
        let names_key =
            |jws: &&str| Voucher::from_jws(jws).is_ok_and(|it| it.cnf.jwk == signature.key);
        Some(SignedResponse {
            agent_id: self.agent_id.into(),
            counter: signature.counter,
            key: signature.key.x(),
            signature: BASE64URL.encode(signature.bytes),
            voucher: self.voucher.filter(names_key).map(Into::into),
        })
    }
}
