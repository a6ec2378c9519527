//! A search as HTML. Everything that a host or a visitor wrote is escaped.

use html_escape::encode_quoted_attribute as escape;
use quorate_base::time::Iso;
use quorate_receipt::jose::KeySet;

use super::{Listing, PAGE_PATH, Profile, Results, Search};

impl Results {
    /// The search form, and what it found.
    pub fn to_html(&self, search: &Search, trusted: &KeySet) -> String {
        let (query, total) = (escape(&search.q), self.total);
        let checked = if search.verified { " checked" } else { "" };
        let noun = if total == 1 { "host" } else { "hosts" };
        let cards: String = self.listings.iter().map(|listing| card(listing, trusted)).collect();
        let more = self.next_query(search).map_or_else(String::new, |query| {
            format!(
                r#"<p><a class="button" href="{PAGE_PATH}?{}">More hosts</a></p>"#,
                escape(&query)
            )
        });
        format!(
            r#"<form class="card stack" action="{PAGE_PATH}" role="search">
  <div class="field">
    <label for="q">Name, purpose, operator or address</label>
    <input id="q" name="q" type="search" maxlength="200" value="{query}">
  </div>
  <div class="row">
    <button class="button primary">Search</button>
    <label><input name="verified" type="checkbox" value="true"{checked}> Verified only</label>
  </div>
</form>
<p class="hint">{total} {noun} found</p>
{cards}{more}"#
        )
    }
}

fn card(listing: &Listing, trusted: &KeySet) -> String {
    let Profile { name, purpose, operator } = &listing.profile;
    let title = if name.is_empty() { &listing.url } else { name };
    let [title, purpose, operator, contact, url] =
        [title, purpose, &operator.name, &operator.contact, &listing.url].map(escape);
    let (badge, tested) =
        match listing.conformance.as_ref().filter(|_| listing.is_verified(trusted)) {
            Some(result) => (
                r#"<span class="badge verified">Verified</span>"#,
                format!(
                    "Passed the {} profile on {}. ",
                    escape(&result.profile),
                    day(result.tested_at)
                ),
            ),
            None => (r#"<span class="badge">Self-attested</span>"#, String::new()),
        };
    let checked_on = day(listing.last_verified_at.iso());
    format!(
        r#"<article class="card stack">
  <div class="spread"><h2><bdi>{title}</bdi></h2>{badge}</div>
  <p><a href="{url}" rel="nofollow ugc">{url}</a></p>
  <p><bdi>{purpose}</bdi></p>
  <p class="hint">Operator: <bdi>{operator}</bdi> <bdi>{contact}</bdi></p>
  <p class="hint">{tested}Last reached on {checked_on}.</p>
</article>
"#
    )
}

fn day(time: Iso) -> String {
    let time = time.to_string();
    format!(r#"<time datetime="{time}">{}</time>"#, time.split('T').next().unwrap_or_default())
}
