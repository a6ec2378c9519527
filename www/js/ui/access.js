import { el, fill } from "./dom.js";

/** @typedef {{token?: string, password?: string}} Access */

/**
 * Draws the fields for a restricted room's token or password. The secret's field has no name, so
 * no form could put it in a URL.
 * @param {HTMLElement} container
 */
export function accessFields(container) {
  const radio = (checked = false) => el("input", { type: "radio", name: "credential", checked });
  const [token, password] = [radio(true), radio()];
  const secret = el("input", { id: "secret", type: "password", autocomplete: "off" });
  const kinds = el(
    "fieldset",
    { class: "row" },
    el("legend", {}, "I have"),
    el("label", {}, token, "a member’s token"),
    el("label", {}, password, "the room’s password"),
  );
  const label = el("label", { for: "secret" }, "Token or password");
  fill(
    container,
    el("div", { class: "stack" }, kinds, el("div", { class: "field" }, label, secret)),
  );
  return {
    secret,
    /** @returns {Access} */
    read() {
      const value = secret.value.trim();
      return token.checked ? { token: value } : { password: value };
    },
  };
}

/**
 * Whether a host refused a read for want of a working credential.
 * @param {unknown} error
 */
export function needsAccess(error) {
  return [401, 403].includes(statusOf(error));
}

/**
 * The HTTP status behind an error, or 0.
 * @param {unknown} error
 */
export function statusOf(error) {
  return /** @type {{status?: number}} */ (error).status ?? 0;
}
