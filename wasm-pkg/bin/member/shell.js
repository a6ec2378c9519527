// Taking part from a shell. Each command is a new process, so what was printed is kept with the seat.

import { existsSync } from "node:fs";
import { parseJson } from "../../src/files.js";
import { roomAt } from "../../src/link.js";
import { publicKey, publishKey } from "../../src/node.js";
import { writeDocument } from "../issuer.js";
import { print, printJson, readJson, UsageError } from "../terminal.js";
import { Member } from "./member.js";
import { Profile } from "./profile.js";
import { note } from "./shown.js";

/** @typedef {Record<string, any>} Fields */

const WORTH_READING = ["vendor:quorate:unseen", "vendor:quorate:stale"];

/** @param {Fields} flags */
export function key({ profile: name, document }) {
  const { key, name: owner } = new Profile(name);
  if (document === undefined) return printJson({ ...publicKey(key), kid: key.kid });
  writeDocument(
    document,
    publishKey(key, existsSync(document) ? readJson(document) : { keys: [] }),
  );
  print([`${document} lists the public key of ${owner}.`]);
}

/**
 * @param {Fields} flags
 * @param {string} link
 */
export function join(flags, link) {
  return inRoom(flags, link, async (member, slug) => {
    const joined = await member.call("join_room", {
      slug,
      display_name: flags.name,
      invite: flags.invite ?? process.env.QUORATE_INVITE,
      password: flags.password ?? process.env.QUORATE_PASSWORD,
    });
    const room = await member.call("read_room", { slug });
    const lines = [
      ...(joined.display_name ? [`Joined as ${joined.display_name}.`] : []),
      room.brief,
      ...(room.discussion ?? []).map((/** @type {Fields} */ it) => `${it.who}: ${it.said}`),
      ...describe(room),
    ];
    return { reply: room, lines };
  });
}

/**
 * @param {Fields} flags
 * @param {string} link
 */
export function choose(flags, link) {
  const { option, ballot, abstain, question, rationale } = flags;
  if ([option, ballot, abstain].filter((it) => it !== undefined).length !== 1) {
    throw new UsageError("choose needs one of --option, --ballot and --abstain");
  }
  if (flags.decision !== undefined && !/^\d+$/.test(flags.decision)) {
    throw new UsageError("--decision: expected a decision's number");
  }
  const response =
    abstain === undefined
      ? { choice: option ?? parseJson(ballot, "--ballot"), rationale }
      : { reason: abstain };
  return inRoom(flags, link, async (member, slug) => {
    if (!member.seat(slug).token) throw new UsageError(`first run quorate join ${slug}`);
    let decision = flags.decision && Number(flags.decision);
    if (question !== undefined) decision = await findAsked(member, slug, question, decision);
    const tool = abstain === undefined ? "choose" : "abstain";
    const reply = await member.call(tool, { slug, decision, ...response });
    const asked = member.shown(slug).decisions[reply.decision].question;
    const what = abstain === undefined ? JSON.stringify(reply.cast_choice) : "an abstention";
    const lines = [`Signed ${what} on decision ${reply.decision}: ${asked}`];
    if (reply.status === "resolved") {
      const check = reply.verified ? "verified" : `not verified: ${reply.not_verified_because}`;
      lines.push(`Sealed: ${reply.resolved_winner ?? reply.resolved_outcome} (${check})`);
    }
    return { reply, lines };
  });
}

/**
 * A script that spells the question out has seen all that it means to.
 * @param {Member} member
 * @param {string} url
 * @param {string} question
 * @param {number} [number]
 */
async function findAsked(member, url, question, number) {
  const seat = member.seat(url);
  const { decision, decisions_open } = /** @type {Fields} */ (await seat.readRoom());
  const open = decisions_open ?? (decision ? [decision] : []);
  const seqs = number === undefined ? open.map((/** @type {Fields} */ it) => it.seq) : [number];
  for (const seq of seqs.toReversed()) {
    const read = await seat.readDecision(seq);
    if (read.decision.question !== question) continue;
    // This also moves the cursor past the discussion, which a script cannot weigh.
    note(member.shown(url), read);
    return seq;
  }
  throw new Error(`no open decision asks ${JSON.stringify(question)}`);
}

/**
 * @param {Fields} flags
 * @param {string} link
 * @param {(member: Member, url: string) => Promise<{reply: Fields, lines: string[]}>} act
 */
async function inRoom(flags, link, act) {
  const url = roomAt(link).page;
  const profile = new Profile(flags.profile);
  const member = new Member(profile);
  const shown = Object.assign(member.shown(url), profile.seat(url)?.shown);
  const { reply, lines } = await act(member, url).catch((error) => {
    const { code, message, hint, details } = error;
    if (!WORTH_READING.includes(code)) throw error;
    process.exitCode = 1;
    const what = code.endsWith("unseen")
      ? describe(details)
      : JSON.stringify(details, null, 2).split("\n");
    return {
      reply: { error: { code, message, hint, details } },
      lines: [`Refused: ${message}`, ...what],
    };
  });
  if (flags.json) printJson(JSON.parse(member.withoutSecrets(JSON.stringify(reply))));
  else print(lines.map((line) => member.withoutSecrets(line)));
  const held = profile.seat(url);
  if (held) profile.save({ ...held, shown });
}

/** @param {Fields} view */
function describe({ decision, rules }) {
  if (!decision) return [];
  const { seq, question, context, options, mechanism } = decision;
  return [
    `Decision ${seq}${mechanism ? ` (${mechanism})` : ""}: ${question}`,
    ...(context ? context.split("\n").map((/** @type {string} */ line) => `  | ${line}`) : []),
    ...options.map(
      (/** @type {string} */ option, /** @type {number} */ at) => `  ${at + 1}. ${option}`,
    ),
    ...(rules?.how_to_choose ? [rules.how_to_choose] : []),
  ];
}
