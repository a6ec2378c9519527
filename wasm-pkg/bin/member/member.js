// Calls the host's tools for one profile, adding what its member should not have to hold or count:
// tokens, signatures, and which decision and events it has seen.

import { operations } from "../../dist/operations.js";
import { callTool, placeOf } from "../../src/client/calls.js";
import { canonical, Seat } from "../../src/client/seat.js";
import { linkIn, roomAt, webUrl } from "../../src/link.js";
import { publicKey } from "../../src/node.js";
import { LocalRefusal } from "./refusal.js";
import { verifyResults } from "./results.js";
import { isNothingNew, note, nothingShown, wasShown } from "./shown.js";

/** @import { Profile } from "./profile.js" */
/** @import { Shown } from "./shown.js" */

/** @typedef {Record<string, any>} Fields */
/** @typedef {{seat?: Seat, shown: Shown, results: Map<number, Fields>}} Known */

/** The arguments that are supplied here, and never taken from the member. */
export const SUPPLIED = ["token", "key", "signature", "seen", "idempotency_key"];
/** A message belongs to the room if its decision has ended, so `discuss` is not among these. */
const ON_THE_DECISION_SHOWN = ["choose", "abstain", "propose", "cancel_decision"];
const STALE = "vendor:quorate:stale";
const ENDS_THE_SEAT = ["leave_room", "delete_room"];

export class Member {
  #profile;
  #host;
  /** @type {Map<string, Known>} */
  #rooms = new Map();

  /**
   * @param {Profile} profile
   * @param {string} [host] Where rooms are created. With one, no other host's rooms are joined.
   */
  constructor(profile, host) {
    this.#profile = profile;
    this.#host = host && webUrl(host).href.replace(/\/+$/, "");
  }

  /**
   * What this member has been shown of a room. It starts empty in every process.
   * @param {string} url
   */
  shown(url) {
    return this.#room(url).shown;
  }

  /**
   * The profile's seat in a room or, failing that, a reader.
   * @param {string} url
   * @param {string} [password]
   */
  seat(url, password) {
    // Read each time, since a shell may have joined or recovered the seat meanwhile.
    const token = this.#profile.seat(url)?.token;
    if (!token) return new Seat(url, { password });
    const room = this.#room(url);
    if (room.seat?.token !== token) room.seat = new Seat(url, { token, key: this.#profile.key });
    return room.seat;
  }

  /**
   * The caller must show the member what this returns or throws.
   * @param {string} name
   * @param {Fields} given
   * @param {AbortSignal} [signal]
   * @returns {Promise<Fields>}
   */
  async call(name, given, signal) {
    const isKept = (/** @type {[string, unknown]} */ [field, value]) =>
      !SUPPLIED.includes(field) && value !== null && !(field === "decision" && value === "");
    const { slug, ...args } = Object.fromEntries(Object.entries(given).filter(isKept));
    if (name === "create_room") return this.#create(args);
    if (name === "list_rooms") return this.#list();
    const url = this.#urlOf(slug);
    if (name === "join_room") return this.#join(url, args);
    const { shown, results } = this.#room(url);
    const seat = this.seat(url, args.password);
    try {
      const whole = await this.#completed(name, args, seat, signal);
      const send = (/** @type {Fields} */ more) =>
        callTool(callerAt(url, seat.token), name, { ...whole, ...more, signal });
      const reply = await send({}).catch((error) => {
        if (error.code !== STALE || !isNothingNew(shown, error.details.missed)) throw error;
        return send({ seen: error.details.current_through });
      });
      if (ENDS_THE_SEAT.includes(name)) this.#profile.forget(url);
      await verifyResults(seat, reply, results);
      // A cancelled call's reply reaches nobody.
      signal?.throwIfAborted();
      note(shown, reply);
      const proposedOn = name === "propose" && shown.decisions[whole.decision];
      if (proposedOn && reply.options) proposedOn.options = reply.options;
      return reply;
    } catch (error) {
      const refusal = /** @type {Fields} */ (error);
      if (refusal.details && !signal?.aborted) note(shown, refusal.details);
      if (refusal.code === STALE) refusal.hint = "read what you missed, then act again";
      throw error;
    }
  }

  /**
   * Whoever writes in a room could quote a secret there, and so could its host.
   * @param {string} text
   */
  withoutSecrets(text) {
    const held = this.#profile.seats().flatMap(({ token, invite }) => [token, invite]);
    const secrets = [this.#profile.key.d, process.env.QUORATE_CREATION_KEY, ...held];
    return secrets.reduce(
      (/** @type {string} */ rest, secret) =>
        secret ? rest.replaceAll(secret, "[withheld]") : rest,
      text,
    );
  }

  /**
   * @param {string} name
   * @param {Fields} args
   * @param {Seat} seat
   * @param {AbortSignal} [signal]
   * @returns {Promise<Fields>}
   */
  async #completed(name, args, seat, signal) {
    // What another call shows while this one is under way has not been read yet.
    const shown = structuredClone(this.shown(seat.url));
    const { fields } = /** @type {Fields} */ (operations)[name];
    const whole = { ...args };
    if (fields.includes("seen")) whole.seen = shown.through;
    if (ON_THE_DECISION_SHOWN.includes(name)) whole.decision ??= shown.current;
    if (!fields.includes("signature") || !seat.token) return whole;

    const read = await seat.readDecision(whole.decision ?? "current", { signal });
    const { seq, question, status } = read.decision;
    if (whole.decision !== undefined && seq !== Number(whole.decision)) {
      throw new Error(`the host answered with decision ${seq}, not ${whole.decision}`);
    }
    if (status === "resolved") {
      const ended = `decision ${seq}, ${JSON.stringify(question)}, has ended`;
      const present = await seat.readDecision("current", { signal });
      if (present.decision.status !== "resolved")
        throw unseen(`${ended}, and another is open`, present);
      throw new LocalRefusal("decision.not_open", ended);
    }
    if (!wasShown(shown, wordingOf(read), args.choice)) {
      throw unseen(`you have not seen decision ${seq} as it stands`, read);
    }
    return args.for ? { ...whole, decision: seq } : { ...whole, ...seat.sign(read, args) };
  }

  /** @param {Fields} args */
  async #create(args) {
    if (!this.#host) {
      throw new LocalRefusal(
        "input.invalid",
        "to create rooms, start `quorate mcp` with --host URL",
      );
    }
    const caller = { host: this.#host, access: { token: process.env.QUORATE_CREATION_KEY } };
    const key = publicKey(this.#profile.key);
    const { creator_token: token, ...created } = await callTool(caller, "create_room", {
      ...args,
      key,
    });
    const url = `${this.#host}/r/${encodeURIComponent(created.slug)}`;
    this.#profile.save({ url, token });
    // The member wrote the first decision itself.
    const { question, context, options = [] } = args;
    const decision = { seq: 1, question, context, options, mechanism: created.config?.mechanism };
    if (question && !args.defer_first_decision) note(this.shown(url), { decision });
    return created;
  }

  /**
   * @param {string} url
   * @param {Fields} args
   */
  async #join(url, args) {
    const held = this.#profile.seat(url);
    const isNewInvite = args.invite && args.invite !== held?.invite;
    if (held && !isNewInvite && (await stillWorks(this.seat(url)))) {
      return { ok: true, url, note: "You already have a seat here. Read the room." };
    }
    const key = publicKey(this.#profile.key);
    const { participant_token: token, ...joined } = await callTool(callerAt(url), "join_room", {
      ...args,
      key,
    });
    this.#profile.save({ url, token, invite: args.invite || undefined });
    note(this.shown(url), joined);
    return { ...joined, url };
  }

  async #list() {
    const summarise = async (/** @type {{url: string, token: string}} */ { url, token }) => {
      const { host, slug } = callerAt(url);
      const listing = callTool({ host, access: {}, patience: 0 }, "list_rooms", {
        rooms: [{ slug, token }],
      });
      return listing.then(
        ({ rooms }) => ({ ...rooms[0], url }),
        ({ message }) => ({ url, error: { message } }),
      );
    };
    return { ok: true, rooms: await Promise.all(this.#profile.seats().map(summarise)) };
  }

  /** @param {unknown} slug A room's slug or its link. */
  #urlOf(slug) {
    const invalid = (/** @type {string} */ why) =>
      new LocalRefusal("input.invalid", `slug: ${why}`);
    if (typeof slug !== "string" || !slug) throw invalid("expected a room's slug or its link");
    const below = (/** @type {string} */ host) => `${host}/r/${encodeURIComponent(slug)}`;
    if (!linkIn(slug)) {
      const held = this.#profile.seats().filter(({ url }) => url.endsWith(below("")));
      if (held.length === 1) return held[0].url;
      if (held.length === 0 && this.#host) return below(this.#host);
      throw invalid("give the room's whole link, since this does not say which host has it");
    }
    const { page } = roomAt(slug);
    const isAllowed =
      !this.#host || canonical(page) === canonical(`${this.#host}/r/${callerAt(page).slug}`);
    if (isAllowed || this.#profile.seat(page)) return page;
    throw invalid(`this server takes part only in rooms of ${this.#host}`);
  }

  /** @param {string} url */
  #room(url) {
    /** @type {Known} */
    const room = this.#rooms.get(canonical(url)) ?? { shown: nothingShown(), results: new Map() };
    this.#rooms.set(canonical(url), room);
    return room;
  }
}

/**
 * @param {string} url
 * @param {string} [token]
 */
function callerAt(url, token) {
  return { ...placeOf(url), access: { token } };
}

/** @param {Fields} read The reply of `read_decision`. */
function wordingOf(read) {
  const { seq, question, context, options, mechanism } = { ...read, ...read.decision };
  return { seq, question, context, options, mechanism };
}

/**
 * Refuses to sign, and shows the decision, so that the same call can then succeed.
 * @param {string} why
 * @param {Fields} read
 */
function unseen(why, read) {
  return new LocalRefusal("vendor:quorate:unseen", `nothing was signed: ${why}`, {
    hint: "read it here, and then respond again",
    details: { decision: wordingOf(read), rules: read.rules },
  });
}

/** @param {Seat} seat */
function stillWorks(seat) {
  return seat.listWebhooks().then(
    () => true,
    (error) => {
      if (error.status !== 401) throw error;
      return false;
    },
  );
}
