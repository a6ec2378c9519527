import { batch, signal } from "@preact/signals";
import { createContext } from "preact";
import { useContext, useEffect } from "preact/hooks";
import type { Changes, Overview, OwnSeat, Posts, StandingResponses } from "quorate/operations";
import type { Access } from "../ui/credential.ts";
import { isRefusal, statusOf } from "../ui/problem.tsx";
import * as apply from "./changes.ts";
import { Client } from "./client.ts";
import { Part } from "./part.ts";
import { listen } from "./socket.ts";

const RETRY_MS = { first: 500, longest: 15_000, whileHidden: 120_000 };

/** A room as a page follows it. Each of its parts is a signal, so whatever reads one is redrawn. */
export class LiveRoom {
  readonly connection = signal<"connecting" | "live" | "reconnecting" | "ended">("connecting");
  /** Why the host no longer shows the room to this reader. */
  readonly refusal = signal<unknown>(undefined);
  /** How many messages have been posted since the page opened. */
  readonly posted = signal(0);
  readonly overview = new Part(() => this.#readOverview(), apply.toOverview);
  readonly seat = new Part<OwnSeat>(
    () => this.client.readSeat(),
    (seat) => seat,
  );
  readonly posts = new Part<Posts>(() => this.client.listMessages(), apply.toPosts);
  readonly roster = new Part<apply.Roster>(async () => {
    const { invitees, members } = await this.client.listMembers();
    return apply.toRoster(new Map(), { people: [...members, ...invitees] });
  }, apply.toRoster);

  readonly slug: string;
  access: Access;
  client: Client;
  #responses = new Map<number, Part<StandingResponses>>();
  /** The parts have taken in every event up to this one. */
  #through?: number;
  /** The host's clock less the reader's. */
  #skew = 0;
  #isStopped = false;
  /** Ends the present connection. */
  #hangUp = new AbortController();

  constructor(slug: string, access: Access) {
    this.slug = slug;
    this.access = access;
    this.client = new Client(slug, access);
  }

  /** Where a thread finds the room. */
  get place() {
    return { url: this.client.url, access: this.access };
  }

  /** The host's time. */
  now() {
    return Date.now() + this.#skew;
  }

  responses(seq: number) {
    const read = () => this.client.listResponses(seq);
    const part =
      this.#responses.get(seq) ??
      new Part(read, (page, changes) => apply.toResponses(seq, page, changes));
    this.#responses.set(seq, part);
    return part;
  }

  /** Shows what an act has done without waiting for the socket, which may be down. */
  async refresh() {
    const parts = this.connection.peek() === "live" ? [this.overview, this.seat] : this.#parts();
    await Promise.all(parts.filter((it) => it.isWanted).map((it) => this.#reload(it)));
  }

  /** Follows the room until it closes, the host refuses the reader, or `stop` is called. */
  async follow() {
    let pause = RETRY_MS.first;
    while (!this.#isStopped) {
      this.#hangUp = new AbortController();
      try {
        // A browser does not say why a socket was refused, so each attempt begins with a read.
        const { status, current_through } = await this.overview.reload();
        this.#catchUp(current_through);
        if (status === "concluded" || this.#isStopped) break;
        let isFirst = true;
        const take = (changes: Changes) => {
          if (isFirst) this.#catchUp(changes.through);
          isFirst = false;
          if (!this.#parts().some((it) => it.error.peek())) pause = RETRY_MS.first;
          this.#take(changes);
        };
        await listen(this.slug, this.access, take, this.#hangUp.signal);
      } catch (error) {
        // Trying a throttled password again would only be more guessing.
        const isPassing = statusOf(error) === 429 && this.#through !== undefined;
        if (isRefusal(error) && !isPassing) {
          this.refusal.value = error;
          break;
        }
      }
      if (this.#isStopped) break;
      this.connection.value = "reconnecting";
      await rest(document.hidden ? RETRY_MS.whileHidden : pause * (1 + Math.random()));
      pause = Math.min(2 * pause, RETRY_MS.longest);
    }
    this.connection.value = "ended";
  }

  stop() {
    this.#isStopped = true;
    this.#hangUp.abort();
  }

  #parts() {
    return [this.overview, this.seat, this.posts, this.roster, ...this.#responses.values()];
  }

  /** A page that could not read a change is not live. Connecting anew reads that part again. */
  async #reload(part: Pick<Part<unknown>, "reload">) {
    await part.reload().catch((error) => statusOf(error) === 404 || this.#hangUp.abort());
  }

  async #readOverview(): Promise<Overview> {
    const overview = await this.client.readOverview();
    this.#skew = Date.parse(overview.counts.now) - Date.now();
    if (overview.pass && overview.pass !== this.access.password) {
      this.access = { password: overview.pass };
      this.client = new Client(this.slug, this.access);
    }
    return overview;
  }

  /** Reads again each part that has missed an event, or could not be read. */
  #catchUp(through: number) {
    const hasMissed = through !== (this.#through ?? through);
    this.#through = through;
    for (const part of this.#parts()) {
      if (part.isWanted && (hasMissed || part.error.peek())) this.#reload(part);
    }
  }

  #take(changes: Changes) {
    this.#catchUp(Math.max(changes.after, this.#through ?? 0));
    this.#through = Math.max(changes.through, this.#through ?? 0);
    batch(() => {
      this.connection.value = "live";
      this.posted.value += changes.messages.length;
      for (const part of this.#parts()) part.apply(changes);
    });
    const seat = this.seat.value.peek();
    const isSeatOutdated = changes.overview_changed || !seat || apply.concernsSeat(seat, changes);
    if (this.seat.isWanted && isSeatOutdated) this.#reload(this.seat);
    if (!changes.overview_changed) return;
    // A closed room needs no socket.
    this.overview.reload().then(
      ({ status }) => status === "concluded" && this.stop(),
      () => this.#hangUp.abort(),
    );
  }
}

/** Ends early when the reader or the network comes back. */
function rest(milliseconds: number) {
  const listening = new AbortController();
  return new Promise((resolve) => {
    setTimeout(resolve, milliseconds);
    addEventListener("online", resolve, listening);
    document.addEventListener("visibilitychange", resolve, listening);
  }).finally(() => listening.abort());
}

export const RoomContext = createContext<LiveRoom>(undefined as never);

/** For what is drawn once the overview has been read. */
export function useRoom() {
  const room = useContext(RoomContext);
  return { room, overview: room.overview.value.value as Overview };
}

/** The part as it stands, which is read if it has not been. */
export function usePart<Value>(part: Part<Value>) {
  useEffect(() => void part.want().catch(() => undefined), [part]);
  return { value: part.value.value, error: part.error.value, retry: () => void part.reload() };
}
