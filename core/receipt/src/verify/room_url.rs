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

/// Whether two URLs are on one host. A local host answers to every name for loopback.
pub(super) fn same_host(a: &str, b: &str) -> bool {
    origin(a) == origin(b) || loopback_port(a).is_some_and(|port| Some(port) == loopback_port(b))
}

/// The scheme, and the port with its colon.
fn loopback_port(url: &str) -> Option<(&str, &str)> {
    let (scheme, authority) = origin(url)?;
    let port =
        ["localhost", "127.0.0.1", "[::1]"].iter().find_map(|it| authority.strip_prefix(it))?;
    (port.is_empty() || port.starts_with(':')).then_some((scheme, port))
}
