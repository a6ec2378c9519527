// What a member can do with their seat.

import { useState } from "preact/hooks";
import { ActionButton, Confirm, Snippet } from "../ui/controls.tsx";
import { counted } from "../ui/format.ts";
import { QrCode } from "../ui/qr.tsx";
import { Facts, Inline, Time } from "../ui/text.tsx";
import { linkToSeat } from "./carrying.ts";
import { withdrawKey } from "./casting.ts";
import { amendSeat, forgetSeat, type KeptSeat, ofSeat } from "./kept.ts";
import { ProxyCard } from "./proxy.tsx";
import { useSeat } from "./seat.ts";
import { SharedSeat } from "./signing-in.tsx";

export function OwnSeat() {
  const { overview, seat, kept } = useSeat();
  const [isOpen, takesPart] = [overview.status !== "concluded", seat.role === "participant"];
  return (
    <>
      <section class="card stack" aria-labelledby="seat-title">
        <h2 id="seat-title">Your seat</h2>
        <Facts
          rows={[
            ["Name", <Inline key="name" text={seat.name} />],
            ["Role", seat.is_organiser ? "Organiser" : takesPart ? "Member" : "Observer"],
            ["Weight", seat.weight > 1 && counted(seat.weight, "vote")],
            ["Signing key", seat.key && <code>{seat.key.x}</code>],
          ]}
        />
        {!kept.person && (
          <p class="hint">
            There is no account: this browser holds the seat.{" "}
            {seat.has_link
              ? "If you lose it, the organiser can give you a new link."
              : "Nobody can replace it, so keep it on a second device too."}
          </p>
        )}
      </section>
      {isOpen && takesPart && overview.config.rules && <ProxyCard />}
      {isOpen && (kept.person ? <SharedSeat /> : <SecondDevice />)}
      {isOpen && takesPart && !kept.person && <Agent />}
      <Leaving />
    </>
  );
}

function SecondDevice() {
  const { room, kept } = useSeat();
  const [offer, setOffer] = useState<{ link: string; expiresAt: string }>();
  const make = async () =>
    setOffer(await linkToSeat(room.client, ofSeat<KeptSeat>(kept).get() ?? kept));
  return (
    <section class="card stack" aria-labelledby="device-title">
      <h2 id="device-title">Another device</h2>
      <p>Use this seat on a second phone or computer as well.</p>
      {offer && (
        <>
          <QrCode text={offer.link} label="The link below, to scan" />
          <Snippet label="Or open this link there" text={offer.link} />
          <p class="hint">
            It works once, until <Time at={offer.expiresAt} />. Whoever opens it can act as you.
          </p>
        </>
      )}
      <ActionButton kind="small" act={make}>
        {offer ? "Make another code" : "Show a code to scan"}
      </ActionButton>
    </section>
  );
}

function Agent() {
  const seated = useSeat();
  const { room, kept } = seated;
  const [isShown, setShown] = useState(false);
  const line =
    `Act for me in a GRP room. Connect to the MCP server ${location.origin}/mcp, and call read_room with ` +
    `${JSON.stringify({ slug: kept.slug, token: kept.token })}. Do not join again, and keep the token secret.`;
  async function handOver() {
    await withdrawKey(seated);
    amendSeat(kept, { hasAgent: true });
    setShown(true);
    await room.refresh();
  }
  return (
    <section class="card stack" aria-labelledby="agent-title">
      <h2 id="agent-title">An agent</h2>
      <p>An AI agent can read, discuss and vote from your seat, while you follow along here.</p>
      {isShown ? (
        <Snippet label="Give your agent this line" text={line} />
      ) : (
        <Confirm
          label="Hand my seat’s work to an agent"
          confirm="Show the line to copy"
          act={handOver}
        >
          <p>
            The line holds your seat’s token. Whoever has it can do all that you can, and you cannot
            take it back. This browser stops signing your ballots, so that the agent can respond.
          </p>
        </Confirm>
      )}
    </section>
  );
}

function Leaving() {
  const { room, overview, seat, kept } = useSeat();
  const isOpen = overview.status !== "concluded";
  const forget = () => {
    forgetSeat(kept);
    location.replace("/");
  };
  return (
    <section class="card stack" aria-labelledby="leaving-title">
      <h2 id="leaving-title">Security and leaving</h2>
      <div class="row">
        <Confirm label="Forget this seat here" confirm="Forget it" act={forget}>
          <p>
            For a shared device: this browser drops the seat, with its drafts and any members’
            links. Your responses stand.{" "}
            {kept.person
              ? "The room’s address leads you back to it."
              : seat.has_link
                ? "To come back, you need another device that has it, or a new link."
                : "Unless another device has it, nobody can use it again."}
          </p>
        </Confirm>
        {isOpen && seat.invite && !kept.person && (
          <Confirm
            label="Lock my seat"
            confirm="Lock it"
            act={() => room.client.endRecovery().then(() => room.refresh())}
          >
            <p>
              Nobody, the organiser included, can then make a new link to your seat. If you lose
              your devices, the seat is lost with them.
            </p>
          </Confirm>
        )}
        {isOpen && !seat.is_organiser && (
          <Confirm
            label="Leave the room"
            confirm="Leave for good"
            act={() => room.client.leaveRoom().then(forget)}
          >
            <p>You give up your seat, and your responses to open questions are withdrawn.</p>
          </Confirm>
        )}
      </div>
    </section>
  );
}
