export const DISCOVERY = "/.well-known/grp.json";

/**
 * Reads from the host that served the page. A refusal is thrown, with its `status`.
 * @param {string} path
 * @param {RequestInit} [init]
 */
export async function get(path, init) {
  const response = await fetch(path, init);
  if (response.ok) return response;
  const { status } = response;
  const refusal = await response.json().catch(() => undefined);
  const message = refusal?.error?.message ?? `${path} answered ${status}`;
  throw Object.assign(new Error(message), { status });
}

/**
 * @param {string} path
 * @param {RequestInit} [init]
 */
export async function getJson(path, init) {
  return (await get(path, init)).json();
}
