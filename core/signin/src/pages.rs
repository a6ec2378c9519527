//! The pages, which have no script. The templates escape whatever a client or a provider wrote.

use askama::Template;
use quorate_api::{HttpResponse, MediaType};
use quorate_base::{error::ApiError, time::Instant};
use quorate_identity::{Account, Action};
use url::Url;

use crate::{
    browser::Visitor,
    form,
    paths::{self, SIGN_IN_PATH},
    person::{APPROVAL_DAYS, Agent, Approval},
    platform::{OAuthResult, Platform, Visit},
};

/// There is no `form-action`, because browsers hold every redirect after a form to it, the client's
/// own included.
const POLICY: &str =
    "default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'; frame-ancestors 'none'";

/// What every page says of the host and of its visitor.
pub struct Frame<'a> {
    host_name: &'a str,
    visitor: Option<&'a Visitor>,
    /// The provider's domain, and the link that signs in there and comes back.
    sign_in: Option<(String, String)>,
    guests_count: bool,
}

impl Frame<'_> {
    fn visitor_id(&self) -> &str {
        self.visitor.map_or("", |visitor| &visitor.id)
    }

    fn account(&self) -> Option<&Account> {
        self.visitor?.person.account()
    }

    fn describe(&self, action: &Action) -> &'static str {
        match action {
            Action::Choose => "Vote and abstain",
            Action::Propose => "Propose options",
            Action::Discuss => "Post messages",
            Action::Ask => "Ask questions and create rooms",
            Action::StartChoosing => "Open the voting",
            Action::Close => "Invite, change settings, cancel, close and delete, where you may",
            Action::MemberLeave => "Leave rooms",
        }
    }

    fn day(&self, time: &Instant) -> String {
        time.iso().to_string().chars().take_while(|character| *character != 'T').collect()
    }
}

#[derive(Template)]
#[template(path = "consent.html")]
pub struct ConsentPage<'a> {
    pub frame: Frame<'a>,
    pub agent: &'a Agent,
    pub actions: &'a [Action],
    /// The domain that publishes the client's description.
    pub publisher: Option<String>,
    pub returns_to_own_machine: bool,
    pub user_code: Option<&'a str>,
}

#[derive(Template)]
#[template(path = "user_code.html")]
pub struct UserCodePage<'a> {
    pub frame: Frame<'a>,
    pub was_wrong: bool,
}

#[derive(Template)]
#[template(path = "account.html")]
pub struct AccountPage<'a> {
    pub frame: Frame<'a>,
}

impl AccountPage<'_> {
    fn approvals(&self) -> &[Approval] {
        self.frame.visitor.map_or(&[], |visitor| &visitor.record.approvals)
    }
}

#[derive(Template)]
#[template(path = "message.html")]
pub struct MessagePage<'a> {
    pub frame: Frame<'a>,
    pub title: &'a str,
    pub text: &'a str,
    pub is_error: bool,
    /// Its words, and where it leads.
    pub link: Option<(String, String)>,
}

impl MessagePage<'_> {
    /// A refusal is worded as a clause, which may begin with a parameter's name.
    fn sentence(&self) -> String {
        let mut rest = self.text.chars();
        let is_name = self.text.split(' ').next().is_some_and(|word| word.contains('_'));
        let first = rest.next().map(|it| if is_name { it } else { it.to_ascii_uppercase() });
        first.into_iter().chain(rest).chain(['.']).collect()
    }
}

impl<'a, P: Platform> Visit<'a, P> {
    pub(crate) fn frame(&self, visitor: Option<&'a Visitor>) -> Frame<'a> {
        let sign_in = self.host.provider.as_ref().map(|provider| {
            let here = [self.request.path, "?", self.request.query].concat();
            let next = form::encode([("next", here.trim_end_matches('?'))]);
            (domain_of(&provider.issuer).unwrap_or_default(), format!("{SIGN_IN_PATH}?{next}"))
        });
        let guests_count = self.host.issuers.is_none();
        Frame { host_name: &self.host.name, visitor, sign_in, guests_count }
    }
}

/// With its port. A name in another script comes out as Punycode, so it cannot pass for another.
pub fn domain_of(url: &str) -> Option<String> {
    Some(Url::parse(url).ok().filter(Url::has_host)?.authority().to_owned())
}

pub fn render(status: u16, page: &impl Template) -> OAuthResult {
    let html = page.render().map_err(ApiError::fault)?;
    Ok(HttpResponse::new(status, MediaType::Other("text/html; charset=utf-8"), html)
        .with_header("content-security-policy", POLICY)
        .with_header("x-frame-options", "DENY")
        .with_header("x-content-type-options", "nosniff")
        // Under `no-referrer`, a form would be sent with the origin `null`.
        .with_header("referrer-policy", "same-origin")
        .with_header("x-robots-tag", "noindex"))
}

/// A 303, after which no browser sends the form again.
pub fn redirect(location: impl Into<String>) -> HttpResponse {
    HttpResponse::new(303, MediaType::Json, "")
        .with_header("location", location)
        .with_header("referrer-policy", "no-referrer")
}
