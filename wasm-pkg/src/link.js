// Links as people pass them on. Apart from the WebAssembly module, so that a page's main thread can
// import it.

// After a label such as "URL: ", and inside any angle brackets.
const LINK = /^(?:[a-z][a-z ]{0,19}:\s*)?<?(https?:\/\/[^\s<>]*)>?$/i;
const ROOM_PATH = /^(.*?)\/(?:r|api\/rooms)\/([^/]+)(?:\/outcome)?\/?$/;
const NAMES_A_CREDENTIAL = /token|password|mandate|invite|secret|auth/i;

/**
 * The link that some text consists of, if it is one.
 * @param {string} text
 * @returns {string | undefined}
 */
export function linkIn(text) {
  return String(text).trim().match(LINK)?.[1];
}

/** @param {string} text */
export function webUrl(text) {
  const link = linkIn(text) ?? text;
  if (!/^https?:\/\//i.test(link) || !URL.canParse(link)) {
    throw new Error("url: expected an http or https URL");
  }
  return new URL(link);
}

/**
 * Where a room's link points. Its query, such as a tracking parameter, plays no part.
 * @param {string} link
 */
export function roomAt(link) {
  const { origin, pathname, searchParams, username } = webUrl(link);
  const [, base, slug] = pathname.match(ROOM_PATH) ?? [];
  if (!slug) throw new Error("url: expected a room's URL, like https://host.example/r/slug");
  if (username || [...searchParams.keys()].some((name) => NAMES_A_CREDENTIAL.test(name))) {
    throw new Error("url: give it without a query or user name; credentials never go in a URL");
  }
  return { page: `${origin}${base}/r/${slug}`, api: `${origin}${base}/api/rooms/${slug}` };
}
