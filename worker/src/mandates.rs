//! Fetching what the mandate verifier asks for. A request's own mandate is checked in the Worker,
//! before the room is called, so a slow issuer holds up nobody else.

use quorate_core::{
    api::Pass,
    error::{Code, Result},
    host::Site,
    mandate::{Grant, Lookup, MAX_DOCUMENT_BYTES, Presented, Verifier},
    time::Instant,
};

use crate::{deployment::Deployment, outbound, platform};

impl Deployment {
    pub async fn verify(&self, presented: Presented<'_>, site: &Site) -> Result<Grant> {
        self.look_up(|verifier, now| verifier.verify(presented, &self.host, site, now)).await
    }

    /// Brings a pass's standing up to date, before something is delivered to its holder.
    pub async fn refresh(&self, pass: &mut Pass, site: &Site) -> Result<()> {
        if let Pass::Mandate(grant) = pass {
            **grant = self
                .look_up(|verifier, now| verifier.refresh((**grant).clone(), &self.host, site, now))
                .await?;
        }
        Ok(())
    }

    async fn look_up(
        &self,
        ask: impl Fn(&mut Verifier, Instant) -> Result<Lookup>,
    ) -> Result<Grant> {
        let mut now = platform::now();
        // One fetch settles the question, so the second round only reads its result.
        for _ in 0..2 {
            let lookup = ask(&mut self.verifier.borrow_mut(), now)?;
            let (issuer, url) = match lookup {
                Lookup::Found(grant) => return Ok(grant),
                Lookup::Fetch { issuer, url } => (issuer, url),
            };
            let fetched = outbound::get_document(&self.host, &url, MAX_DOCUMENT_BYTES).await;
            now = platform::now();
            self.verifier.borrow_mut().learn(issuer, fetched, now);
        }
        Err(Code::IssuerUnavailable
            .because("the issuer's document could not be had")
            .retry_after(1))
    }
}
