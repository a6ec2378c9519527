// Elections with the names and ids that people and agents have, and receipts of signed ballots.

import { createHash, generateKeyPairSync, sign } from "node:crypto";
import { claimsFor, election } from "../../support/elections.js";

const GIVEN = "Maria James Wei Fatima Olga José Aisha John Anna Ravi Chloé Sam".split(" ");
const FAMILY = "Smith García Wang Khan Müller Okafor Singh Brown Rossi Kim Nowak".split(" ");
const DOMAINS = ["mail.example", "post.example.org", "city.example.net"];
const PLANS = ["Yes", "Rebuild the library", "Defer until June", "Café on the quay", "Ship v2"];

const hash = (text) => createHash("sha256").update(`${text}`).digest();
const pick = (list, text) => list[hash(text).readUInt32BE() % list.length];
const person = (n) => [pick(GIVEN, `given ${n}`), pick(FAMILY, `family ${n}`)];
const login = (n) => person(n).join(".").toLowerCase().normalize("NFD").replace(/\p{M}/gu, "") + n;
const uuid = (n) =>
  hash(n)
    .toString("hex", 0, 16)
    .replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");

const KINDS = {
  "a host's ids": (n) => `participant:${uuid(n)}`,
  "e-mail addresses": (n) => `${login(n)}@${pick(DOMAINS, n)}`,
  DIDs: (n) => `did:web:agents.example.org:${login(n)}:assistant`,
};

/** Each gives the id of the voter with a number. */
export const IDS = { ...KINDS, "mixed ids": (n) => pick(Object.values(KINDS), `kind ${n}`)(n) };

/** An argument for `tally`, whose options are of uneven length and not all ASCII. */
export function namedElection({ idOf = IDS["mixed ids"], ...settings }) {
  const plain = election(settings);
  const name = (n) => PLANS[n] ?? `${person(n).join(" ")} (list ${n})`;
  const names = new Map(plain.options.map((option, n) => [option, name(n)]));
  const renamed = (choice) => {
    if (typeof choice === "string") return names.get(choice);
    if (Array.isArray(choice)) return choice.map(renamed);
    return Object.fromEntries(Object.entries(choice).map(([it, n]) => [renamed(it), n]));
  };
  const votes = plain.votes.map((it, n) => ({ voter_id: idOf(n), choice: renamed(it.choice) }));
  return JSON.parse(JSON.stringify({ ...plain, options: [...names.values()], votes }));
}

/**
 * The claims of a receipt for an election of single choices, each signed by a key of its own, and
 * each voter's `{jwk, jws}`.
 */
export function signedBallots(input, heading) {
  const claims = claimsFor(input, heading);
  const { grp } = claims;
  const commitments = { context: hash("context").toString("hex"), names: hash("").toString("hex") };
  const segment = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
  const header = segment({ alg: "EdDSA", typ: "quorate-ballot+jwt" });
  const ballots = [];
  const signatures = grp.votes.map(({ agent_id, choice }, n) => {
    const { privateKey, publicKey } = generateKeyPairSync("ed25519");
    const [jwk, counter] = [publicKey.export({ format: "jwk" }), 1_900_000_000_000 + n];
    const signed = `${header}.${segment({
      aud: grp.room_id,
      ballot: "single",
      choice,
      context: commitments.context,
      counter,
      decision_id: grp.decision_id,
      question: grp.mechanism.parameters.question,
      sequence: grp.sequence,
    })}`;
    const signature = sign(null, Buffer.from(signed), privateKey).toString("base64url");
    ballots.push({ jwk, jws: `${signed}.${signature}` });
    return { agent_id, counter, key: jwk.x, signature };
  });
  Object.assign(grp, { form: 2, commitments, signatures });
  return { claims, ballots };
}

/** The rankings of an election as a BLT file, with a line for each. */
export function blt({ options, votes }, seats) {
  const line = ({ choice }) => `1 ${choice.map((it) => options.indexOf(it) + 1).join(" ")} 0`;
  const names = [...options, "Title"].map((name) => `"${name}"`);
  return [`${options.length} ${seats}`, ...votes.map(line), "0", ...names, ""].join("\n");
}

/** Moves the voters of `signedBallots` into pages, as a host does with more than 4 MiB of them. */
export function paged({ grp: { electorate: _, votes, signatures, ...grp }, ...claims }) {
  const pages = [[]];
  let bytes = 0;
  for (const [n, { agent_id, cast_at: at, choice }] of votes.entries()) {
    if (bytes >= 256 << 10) {
      pages.push([]);
      bytes = 0;
    }
    const index = grp.mechanism.parameters.options.indexOf(choice);
    const entry = JSON.stringify({ agent_id, at, choice: index, ...signatures[n] });
    pages.at(-1).push(entry);
    bytes += entry.length + 1;
  }
  const root = treeHead(pages.map((entries) => treeHead(entries.map(hash)))).toString("hex");
  const [count, voters] = [pages.length, votes.length];
  const signed = { ballots: null, count, root, voters, votes: voters };
  return {
    claims: { ...claims, grp: { ...grp, votes: [], requires: ["pages"], pages: signed } },
    pages: pages.map((entries) => Buffer.from(entries.join("\n")).toString("base64url")),
  };
}

/** As RFC 6962 defines it. */
function treeHead(leaves) {
  const of = (...parts) => createHash("sha256").update(Buffer.concat(parts)).digest();
  if (leaves.length === 1) return of(Buffer.of(0), leaves[0]);
  const half = 2 ** (31 - Math.clz32(leaves.length - 1));
  return of(Buffer.of(1), treeHead(leaves.slice(0, half)), treeHead(leaves.slice(half)));
}
