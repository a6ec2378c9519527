//! Fetching what the mandate authenticator asks for. A request's own mandate is checked in the Worker,
//! before the room is called, so a slow issuer holds up nobody else.

use quorate_core::{
    error::{Code, Result},
    identity::{Authenticator, Grant, Lookup, MAX_DOCUMENT_BYTES, Presented},
    room::Credential,
    signin,
    site::Site,
    time::Instant,
};

use crate::{deployment::Deployment, outbound, platform};

/// Longer than a fetch can take. A canceled request never gives its claim back.
const CLAIM_SECONDS: u32 = 6;
/// The pauses grow by this step, and together outlast a claim.
const PAUSE_STEP_MS: i64 = 10;
const ROUNDS: i64 = 40;

impl Deployment {
    pub async fn verify(&self, presented: Presented<'_>, site: &Site) -> Result<Grant> {
        self.look_up(site, |authenticator, now| {
            authenticator.verify(presented, self.host.issuer_policy(), site, now)
        })
        .await
    }

    /// Brings a pass's standing up to date, before something is delivered to its holder.
    pub async fn refresh(&self, credential: &mut Credential, site: &Site) -> Result<()> {
        if let Credential::Mandate(grant) = credential {
            **grant = self
                .look_up(site, |authenticator, now| {
                    authenticator.refresh((**grant).clone(), self.host.issuer_policy(), site, now)
                })
                .await?;
        }
        Ok(())
    }

    /// One fetch is under way per issuer, so that many calls make one request and a slow answer
    /// cannot overwrite a newer one. The others poll, since requests may share no promise.
    async fn look_up(
        &self,
        site: &Site,
        ask: impl Fn(&mut Authenticator, Instant) -> Result<Lookup>,
    ) -> Result<Grant> {
        for round in 0..ROUNDS {
            let now = platform::now();
            let lookup = ask(&mut self.authenticator.borrow_mut(), now)?;
            let (issuer, url) = match lookup {
                Lookup::Found(grant) => return Ok(grant),
                Lookup::Person(grant) => {
                    return Box::pin(signin::look_up(self, grant, &self.host, site)).await;
                }
                Lookup::Fetch { issuer, url } => (issuer, url),
            };
            if self.claim_fetch(&issuer, now) {
                let fetched = outbound::get_document(&self.host, &url, MAX_DOCUMENT_BYTES).await;
                self.fetching.borrow_mut().remove(&issuer);
                self.authenticator.borrow_mut().learn(issuer, fetched, platform::now());
            } else {
                platform::sleep(PAUSE_STEP_MS * (round + 1)).await;
            }
        }
        Err(Code::IssuerUnavailable
            .because("the issuer's document could not be had")
            .retry_after(1))
    }

    fn claim_fetch(&self, issuer: &str, now: Instant) -> bool {
        let mut fetching = self.fetching.borrow_mut();
        fetching.retain(|_, until| *until > now);
        !fetching.contains_key(issuer)
            && fetching.insert(issuer.to_owned(), now.plus_seconds(CLAIM_SECONDS)).is_none()
    }
}
