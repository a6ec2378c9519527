//! The rooms in which a person may have a seat, latest first.
//!
//! A room is noted before it is joined, so that no failure can lose it. Only the room knows whether
//! the seat exists, so whoever lists them asks each, and has the others forgotten.

use quorate_base::{
    error::Result,
    site::Site,
    time::{DAY_SECONDS, Instant},
};
use quorate_identity::{Grant, person_id};
use serde::{Deserialize, Serialize};

use crate::{
    person::{APPROVAL_DAYS, IDLE_SECONDS},
    records::{Kept, Records},
};

const MAX_ROOMS: usize = 1_000;
/// A join that was noted this recently may still be under way.
const JOINING_SECONDS: u32 = 120;

#[derive(Default, Serialize, Deserialize)]
struct Rooms {
    noted: Vec<(String, Instant)>,
    expires_at: Option<Instant>,
}

impl Kept for Rooms {
    const KIND: &str = "rooms";

    fn expires_at(&self) -> Option<Instant> {
        self.expires_at
    }
}

/// The rooms of the person who gave a grant.
pub struct RoomsOf<'a> {
    id: &'a str,
    is_guest: bool,
}

impl<'a> RoomsOf<'a> {
    /// `None` unless a person on this host gave it.
    pub fn person(grant: &'a Grant, site: &Site) -> Option<Self> {
        let id = person_id(&grant.identity.issuer, site)?;
        Some(Self { id, is_guest: grant.account().is_none() })
    }

    pub async fn list(&self, records: &impl Records) -> Result<Vec<String>> {
        let rooms = Rooms::get(records, self.id).await?.unwrap_or_default();
        Ok(rooms.noted.into_iter().map(|(slug, _)| slug).collect())
    }

    pub async fn note(&self, records: &impl Records, slug: &str, now: Instant) -> Result<()> {
        Rooms::update(records, self.id, |rooms| {
            let rooms = rooms.get_or_insert_default();
            rooms.noted.retain(|(other, _)| other != slug);
            rooms.noted.insert(0, (slug.to_owned(), now));
            rooms.noted.truncate(MAX_ROOMS);
            let outlasts_guest = now.plus_seconds(IDLE_SECONDS + APPROVAL_DAYS * DAY_SECONDS);
            rooms.expires_at = self.is_guest.then_some(outlasts_guest);
            Ok(())
        })
        .await
    }

    pub async fn forget(
        &self,
        records: &impl Records,
        slugs: &[String],
        now: Instant,
    ) -> Result<()> {
        let joining_since = now.minus_seconds(JOINING_SECONDS);
        Rooms::update(records, self.id, |rooms| {
            if let Some(rooms) = rooms {
                rooms.noted.retain(|(slug, at)| *at > joining_since || !slugs.contains(slug));
            }
            Ok(())
        })
        .await
    }
}
