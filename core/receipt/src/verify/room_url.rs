//! Comparing the URLs by which receipts name their room.

/// The scheme and authority of a URL; `None` for a URN.
pub(super) fn origin(room: &str) -> Option<(&str, &str)> {
    let (scheme, rest) = room.split_once("://")?;
    Some((scheme, rest.split('/').next()?))
}

/// The slug in `/r/{slug}`, `/api/rooms/{slug}` or `urn:grp:room:{slug}`.
pub(super) fn slug(room: &str) -> &str {
    room.trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or_default()
}
