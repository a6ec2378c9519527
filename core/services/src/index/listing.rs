//! Searching, sorting and paging the index.

use std::collections::BTreeMap;

use quorate_api::admin::{Standing, Summary};
use quorate_base::{
    error::{Result, invalid},
    fields::parse_query,
    site::Site,
    text::fold,
};
use serde::{Deserialize, Serialize};

use super::entries::{Entry, Index};

const DEFAULT_LIMIT: usize = 100;
const MOST_LIMIT: usize = 1_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Query {
    /// Words of a title, part of a slug, or a room's link.
    q: Option<String>,
    /// By default, every room that this host holds.
    status: Option<Filter>,
    /// By default, an order in which a page costs the same however many rooms there are.
    sort: Option<Sort>,
    limit: Option<usize>,
    /// The place of the last room on the page before.
    after: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Filter {
    Active,
    Suspended,
    Moving,
    Damaged,
    Moved,
    Deleted,
    All,
}

/// The greatest or latest comes first.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Sort {
    Activity,
    Created,
    Size,
    Members,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Page {
    pub rooms: Vec<Entry>,
    /// `None` on the last page.
    pub next: Option<Query>,
}

/// A rank, and an id to break ties.
type Place = (u64, String);

impl Query {
    pub fn parse(query: &str) -> Result<Self> {
        let query: Self = parse_query(query)?;
        if query.limit.is_some_and(|limit| !(1..=MOST_LIMIT).contains(&limit)) {
            return Err(invalid(format!("query parameter limit: must be 1 to {MOST_LIMIT}")));
        }
        query.start().map(|_| query)
    }

    pub fn is_first_page(&self) -> bool {
        self.after.is_none()
    }

    pub fn url(&self, site: &Site) -> String {
        site.url(&format!("/admin/rooms?{}", serde_urlencoded::to_string(self).unwrap_or_default()))
    }

    fn start(&self) -> Result<Option<Place>> {
        let read = |after: &str| {
            let (rank, id) = after.split_once('.')?;
            Some((rank.parse().ok()?, id.to_owned()))
        };
        let bad = || invalid("query parameter after: take it from a page's next_url");
        self.after.as_deref().map(|after| read(after).ok_or_else(bad)).transpose()
    }

    fn admits(&self, standing: &Standing) -> bool {
        use Standing::*;
        matches!(
            (self.status, standing),
            (None | Some(Filter::Active | Filter::All), Active(_))
                | (None | Some(Filter::Suspended | Filter::All), Suspended(_))
                | (None | Some(Filter::Moving | Filter::All), Moving(_))
                | (None | Some(Filter::Damaged | Filter::All), Damaged { .. })
                | (Some(Filter::Moved | Filter::All), Moved { .. })
                | (Some(Filter::Deleted | Filter::All), Deleted)
        )
    }
}

impl Sort {
    /// A room that cannot say comes first, since it needs attention.
    fn rank(self, summary: Option<&Summary>) -> u64 {
        summary.map_or(0, |it| !match self {
            Self::Activity => it.last_activity_at.0.0 as u64,
            Self::Created => it.created_at.0.0 as u64,
            Self::Size => it.bytes,
            Self::Members => it.members,
        })
    }
}

impl Index<'_> {
    /// Holds no more than one page in memory, whatever the order.
    pub fn list(&self, query: &Query) -> Result<Page> {
        let (start, limit) = (query.start()?, query.limit.unwrap_or(DEFAULT_LIMIT));
        let words: Vec<_> = query.q.iter().flat_map(|q| q.split_whitespace()).map(fold).collect();
        let from = start.as_ref().filter(|_| query.sort.is_none()).map_or(0, |(key, _)| *key);
        let mut found = BTreeMap::new();
        self.visit(from, |key, entry| {
            let standing = &entry.notice.standing;
            let rank = query.sort.map_or(key, |sort| sort.rank(standing.summary()));
            let place = Some((rank, entry.id.clone()));
            if place > start && query.admits(standing) && has_words(&entry, &words) {
                found.insert(place, entry);
            }
            if found.len() > limit + 1 {
                found.pop_last();
            }
            query.sort.is_some() || found.len() <= limit
        })?;
        let has_more = found.len() > limit && found.pop_last().is_some();
        let last = found.keys().next_back().and_then(Option::as_ref).filter(|_| has_more);
        let after = last.map(|(rank, id)| format!("{rank}.{id}"));
        let next = after.is_some().then(|| Query { after, ..query.clone() });
        Ok(Page { rooms: found.into_values().collect(), next })
    }
}

fn has_words(Entry { id, notice }: &Entry, words: &[String]) -> bool {
    if words.is_empty() {
        return true;
    }
    let title =
        notice.standing.summary().and_then(|it| it.title.as_deref()).map(fold).unwrap_or_default();
    let names_room = |word: &String| {
        notice.slug.as_ref().is_some_and(|slug| slug.starts_with(word) || word.contains(slug))
    };
    words.iter().all(|word| title.contains(word) || names_room(word) || id == word)
}
