//! A person's answer on the consent page, which both flows share.

use quorate_api::HttpResponse;
use quorate_base::time::Instant;
use quorate_identity::{Action, Person};

use crate::{
    browser::{Jar, Visitor},
    form::{Form, bad_request},
    person::{Agent, Approval, PersonRecord, Proof, Session},
    platform::{OAuthResult, Platform, Visit},
    records::Kept,
};

/// What a client waits to be granted.
pub struct Wish<'a> {
    pub agent: &'a Agent,
    pub actions: &'a [Action],
    pub proof: Proof,
    /// By when the client must come for its tokens.
    pub expires_at: Instant,
}

/// An approval that has been stored.
pub struct Approved {
    pub person_id: String,
    guest_cookie: Option<String>,
}

impl<P: Platform> Visit<'_, P> {
    /// Stores the approval, unless the person said no. A browser that is nobody yet becomes a guest.
    pub(crate) async fn take_answer(&self, wish: Wish<'_>) -> OAuthResult<Option<Approved>> {
        let form = Form::parse(self.request.body)?;
        if form.require("answer")? != "approve" {
            return Ok(None);
        }
        self.throttle("approvals").await?;
        let visitor = self.visitor().await?;
        if form.get("as") != visitor.as_ref().map(|visitor| visitor.id.as_str()) {
            let why = "you have signed in or out since that page was shown; go back and reload it";
            return Err(bad_request(why));
        }
        let (person_id, guest) = self.renewed(visitor)?;
        let is_ticked = |action: &Action| form.all("action").any(|it| it == action.to_string());
        let approval = Approval {
            jti: self.new_jti()?,
            agent: wish.agent.clone(),
            actions: wish.actions.iter().copied().filter(is_ticked).collect(),
            approved_at: self.now(),
            expires_at: wish.expires_at,
            proof: wish.proof,
        };
        PersonRecord::update(self.platform, &person_id, |record| {
            let record = record.get_or_insert_default();
            record.drop_expired(self.now());
            guest.iter().for_each(|(session, _)| record.add_session(session.clone()));
            record.approve(approval.clone())
        })
        .await?;
        self.keep_registration(&wish.agent.client_id).await?;
        Ok(Some(Approved { person_id, guest_cookie: guest.map(|(_, cookie)| cookie) }))
    }

    /// The person's id and, for a guest, a session and cookie that last from now.
    fn renewed(
        &self,
        visitor: Option<Visitor>,
    ) -> OAuthResult<(String, Option<(Session, String)>)> {
        Ok(match visitor {
            Some(Visitor { id, person: Person::SignedIn(_), .. }) => (id, None),
            Some(Visitor { id, session, .. }) => {
                let expires_at = self.now().plus_seconds(Jar::Guest.seconds());
                (id, Some(Session { expires_at, ..session }).zip(self.cookie(Jar::Guest)))
            }
            None => {
                let id = self.new_id()?;
                let guest = self.new_session(&id, Jar::Guest)?;
                (id, Some(guest))
            }
        })
    }

    pub(crate) fn after_approval(
        &self,
        response: HttpResponse,
        approved: &Approved,
    ) -> HttpResponse {
        match &approved.guest_cookie {
            Some(cookie) => self.with_cookie(response, Jar::Guest, Some(cookie)),
            None => response,
        }
    }
}
