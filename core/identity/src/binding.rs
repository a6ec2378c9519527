//! The identity to which an invite can be tied.

use serde::{Deserialize, Serialize};

use crate::{Grant, PEOPLE_PATH, Person};

/// Who alone may use an invite, besides holding its token.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Binding {
    /// As [`email_address`](crate::email_address) spells it.
    Email(String),
    /// The `sub` by which the host's provider knows a person.
    SsoSubject(String),
    /// A person's id on this host.
    Account(String),
    /// The issuer of a mandate.
    #[serde(untagged)]
    Principal(String),
}

impl Binding {
    /// A guest meets none, not even one that names their own issuer URL.
    pub fn is_met_by(&self, grant: &Grant) -> bool {
        let issuer = &grant.identity.issuer;
        match (self, &grant.person) {
            (_, Some(Person::Guest)) => false,
            (Self::Principal(principal), _) => principal == issuer,
            (_, None) => false,
            (Self::Email(email), Some(Person::SignedIn(it))) => it.email.as_ref() == Some(email),
            (Self::SsoSubject(subject), Some(Person::SignedIn(it))) => it.subject == *subject,
            (Self::Account(id), Some(Person::SignedIn(_))) => {
                issuer.rsplit_once(PEOPLE_PATH).is_some_and(|(_, own)| own == id)
            }
        }
    }

    /// Whether only someone who has signed in on this host can meet it.
    pub fn needs_sign_in(&self) -> bool {
        !matches!(self, Self::Principal(_))
    }
}
