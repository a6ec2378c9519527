// `quorate mcp`, `join`, `choose` and `key`. Each loads the client only when it runs.

/** @import { Command } from "./terminal.js" */

const TEXT = /** @type {const} */ ({ type: "string" });
const FLAG = /** @type {const} */ ({ type: "boolean" });
const shell = () => import("./member/shell.js");

/** @type {Command} */
export const mcp = {
  usage: `quorate mcp [--profile NAME] [--host URL] [--participant]
  Serves the host's tools to one agent over stdio. It keeps the agent's key and tokens,
  signs its ballots, and verifies the results.
  --profile NAME  whose key and seats; or set QUORATE_PROFILE. Give each agent its own
  --host URL      create rooms there, and join no other host's
  --participant   list only the tools for taking part`,
  options: { profile: TEXT, host: TEXT, participant: FLAG },
  async run({ profile, host, participant }) {
    const [{ Member }, { Profile }, { serve }] = await Promise.all([
      import("./member/member.js"),
      import("./member/profile.js"),
      import("./member/server.js"),
    ]);
    serve(new Member(new Profile(profile), host), participant ? "participant" : "host");
  },
};

/** @type {Command} */
export const join = {
  usage: `quorate join <room URL> [--profile NAME] [--name TEXT] [--json]
  Takes a seat with the profile's key, unless it has one, and shows the room.
  --invite TOKEN   or set QUORATE_INVITE
  --password TEXT  or set QUORATE_PASSWORD`,
  operand: "one room URL",
  options: { profile: TEXT, name: TEXT, invite: TEXT, password: TEXT, json: FLAG },
  run: async (flags, url) => (await shell()).join(flags, url),
};

/** @type {Command} */
export const choose = {
  usage: `quorate choose <room URL> --option TEXT [--question TEXT] [--profile NAME] [--json]
  Signs a ballot on the decision that was last shown. If you have not seen that as it
  stands, shows it instead, and exits 1.
  --question TEXT   respond to the open decision with exactly this question, seen or not
  --decision N      respond to this one of several
  --ballot JSON     in place of --option: an array or a map
  --abstain REASON  in place of --option
  --rationale TEXT`,
  operand: "one room URL, and the choice as --option",
  options: {
    profile: TEXT,
    option: TEXT,
    ballot: TEXT,
    abstain: TEXT,
    rationale: TEXT,
    question: TEXT,
    decision: TEXT,
    json: FLAG,
  },
  run: async (flags, url) => (await shell()).choose(flags, url),
};

/** @type {Command} */
export const key = {
  usage: `quorate key [--profile NAME] [--document FILE]
  Prints the profile's public key, or adds it to a JWKS such as the gate's --signers.`,
  options: { profile: TEXT, document: TEXT },
  run: async (flags) => (await shell()).key(flags),
};
