// What the pages add for people who sign in.

import { Client } from "../room/client.ts";
import { ActionButton, Pending } from "../ui/controls.tsx";
import { useLoaded } from "../ui/hooks.ts";
import { type Discovery, discover } from "../ui/host.ts";
import { join, keepNewSeat } from "./entering.ts";
import type { KeptSeat } from "./kept.ts";
import { findVisitor, type Visitor } from "./visitor.ts";

const AWAITED_INVITE = `quorate/invite${location.pathname}`;

/** The invite with which this tab went to sign in. It is a secret, and so was not in the address. */
export function takeAwaitedInvite() {
  try {
    const invite = sessionStorage.getItem(AWAITED_INVITE) ?? undefined;
    sessionStorage.removeItem(AWAITED_INVITE);
    return invite;
  } catch {
    return undefined;
  }
}

interface Standing {
  host: Discovery | undefined;
  visitor: Visitor | undefined;
}

/** Says who is signed in, or leads to the provider and back. Nothing, on a host that has none. */
export function SignedIn({
  host,
  visitor,
  why,
  invite,
}: Standing & { why: string; invite?: string }) {
  const provider = host?.quorate?.sign_in?.provider;
  if (!provider) return null;
  if (visitor?.signed_in) {
    return (
      <p class="hint">
        You are signed in
        {visitor.email && (
          <>
            {" "}
            as <bdi>{visitor.email}</bdi>
          </>
        )}
        . <a href="/account">Your account</a>
      </p>
    );
  }
  const href = `/account/sign-in?${new URLSearchParams({ next: location.pathname })}`;
  const keepInvite = () => invite && sessionStorage.setItem(AWAITED_INVITE, invite);
  return (
    <p class="row">
      <a class={invite ? "button primary" : "button"} href={href} onClick={keepInvite}>
        Sign in at {new URL(provider).host}
      </a>
      <span class="hint">{why}</span>
    </p>
  );
}

interface Entrance {
  slug: string;
  enter(seat: KeptSeat): void;
}

/** For an invite that is bound to one person. */
export function NamedInvitation({ slug, enter, invite }: Entrance & { invite: string }) {
  const { value, error, retry } = useLoaded(() => Promise.all([discover(), findVisitor()]), []);
  if (!value) return <Pending error={error} retry={retry} />;
  const [host, visitor] = value;
  return (
    <div class="card stack welcome">
      <div class="intro">
        <p class="eyebrow">You are invited</p>
        <h1>This invitation is in your name</h1>
      </div>
      <SignedIn host={host} visitor={visitor} invite={invite} why="That shows that it is you." />
      {visitor?.signed_in && (
        <ActionButton kind="primary" act={async () => enter(await join(slug, { invite }, visitor))}>
          Join
        </ActionButton>
      )}
    </div>
  );
}

async function standingIn(slug: string) {
  const [host, visitor] = await Promise.all([discover(), findVisitor()]);
  const client = visitor && new Client(slug, { token: visitor.access_token });
  return { host, visitor, seat: await client?.readSeat().catch(() => undefined) };
}

/** Offers the seat that the person took on another device, or that their agent took. */
export function OwnWayIn({ slug, enter }: Entrance) {
  const { value } = useLoaded(() => standingIn(slug), [slug]);
  if (!value) return null;
  const { host, visitor, seat } = value;
  if (!visitor || !seat) {
    return (
      <SignedIn host={host} visitor={visitor} why="That finds a seat that you already have." />
    );
  }
  const own = { slug, id: seat.id ?? "", name: seat.name, token: "" };
  return (
    <ActionButton kind="primary" act={async () => enter(keepNewSeat(own, visitor))}>
      Go on as <bdi>{seat.name}</bdi>
    </ActionButton>
  );
}

/** In place of the ways to hand a seat's token on. */
export function SharedSeat() {
  return (
    <section class="card stack" aria-labelledby="shared-title">
      <h2 id="shared-title">Agents and other devices</h2>
      <p>
        This seat is yours in any browser in which you are signed in. An agent can use it once you
        have connected it to <code>{location.origin}/mcp/host?sign_in</code> and approved it.
      </p>
      <a class="button" href="/account">
        See or revoke your agents
      </a>
    </section>
  );
}
