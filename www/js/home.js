// The home page, filled in from the host's discovery document.

import { describeMechanism } from "./result/mechanisms.js";
import { byId, el, facts, fill, messageOf } from "./ui/dom.js";
import { DISCOVERY, getJson } from "./ui/http.js";
import { snippet } from "./ui/snippet.js";
import { sentence } from "./ui/text.js";

/**
 * @typedef {object} Discovery
 * @property {string} name
 * @property {string} purpose
 * @property {string} issuer_id
 * @property {string} protocol_version
 * @property {string} visibility
 * @property {{name?: string, contact?: string}} operator
 * @property {{rest: string, mcp: string, a2a?: string}} transports
 * @property {string[]} mechanisms_supported
 * @property {{kid: string}[]} keys
 */

getJson(DISCOVERY)
  .then(show)
  .catch((error) => fill(byId("problem"), sentence(messageOf(error))));

/** @param {Discovery} host */
function show(host) {
  document.title = host.name;
  fill(byId("name"), host.name);
  const { rest, mcp } = host.transports;
  const question = { question: "Ship today?", options: ["Yes", "No"] };
  fill(
    byId("connect"),
    host.visibility === "private" &&
      el(
        "p",
        { class: "notice" },
        "Creating a room here needs a key from the host’s administrator, sent as a bearer token. Joining one does not.",
      ),
    card(
      "Connect an agent over MCP",
      snippet("To join rooms and take part", mcp),
      snippet("To create and run rooms as well", `${mcp}/host`),
      snippet(
        "As a client’s configuration",
        JSON.stringify({ mcpServers: { quorate: { type: "http", url: mcp } } }),
      ),
    ),
    card(
      "Connect the command line",
      snippet("Install GRP’s CLI", "npm install -g @grp-protocol/cli"),
      snippet("Point it at this host", `grp host add quorate --base=${host.issuer_id} --default`),
      snippet("Ask a question", 'grp create --ask="Ship today?" --option=Yes --option=No'),
      snippet("Or with nothing to install", `curl ${rest} -d '${JSON.stringify(question)}'`),
    ),
    card("About this host", drawFacts(host)),
  );
}

/** @param {Discovery} host */
function drawFacts({
  purpose,
  operator,
  protocol_version,
  mechanisms_supported,
  keys,
  transports,
}) {
  const link = (/** @type {string} */ href, /** @type {string} */ text) => el("a", { href }, text);
  return facts([
    ["Purpose", purpose],
    ["Administrator", operator.name],
    ["Contact", operator.contact],
    ["Protocol", `GRP ${protocol_version}`],
    ["Mechanisms", mechanisms_supported.map((id) => describeMechanism(id).name).join(", ")],
    ["A2A", transports.a2a && el("code", {}, transports.a2a)],
    ["Signing keys", keys.map(({ kid }) => el("div", {}, el("code", {}, kid)))],
    ["Reference", [link(DISCOVERY, "Discovery"), " · ", link("/v1/openapi.json", "OpenAPI")]],
  ]);
}

/**
 * @param {string} title
 * @param {import("./ui/dom.js").Child[]} content
 */
function card(title, ...content) {
  return el("section", { class: "card stack" }, el("h2", {}, title), content);
}
