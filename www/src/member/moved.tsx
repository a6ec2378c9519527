// Taking a seat to its room's new address, where this browser has kept nothing yet.

import { useAction } from "../ui/hooks.ts";
import { Problem } from "../ui/problem.tsx";
import { adopt } from "./entering.ts";
import type { KeptSeat } from "./kept.ts";

/** A fragment is not sent to any server. A person finds their seat by signing in again. */
export function movingFragment({ token, secret, hasAgent, person }: KeptSeat) {
  if (person) return "";
  return `#moved=${[token, secret, ...(hasAgent ? ["agent"] : [])].join(".")}`;
}

export function MovedSeat(props: { slug: string; secrets: string; enter(seat: KeptSeat): void }) {
  const { submit, error, isBusy } = useAction();
  const [token, secret, agent] = props.secrets.split(".");
  const keep = submit(async () => {
    if (!/^[0-9a-f]{64}$/.test(secret)) throw new Error("this address is not complete");
    props.enter(await adopt(props.slug, { token, secret, hasAgent: Boolean(agent) }));
  });
  return (
    <form class="card stack welcome" onSubmit={keep}>
      <h1>This is the room’s new address</h1>
      <p class="lead">Your seat has come with it.</p>
      <Problem error={error} />
      <button type="submit" class="button primary wide" aria-busy={isBusy}>
        Keep my seat here
      </button>
    </form>
  );
}
