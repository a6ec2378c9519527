// The home page: this browser's rooms, and what the host's discovery document says.

import { useEffect } from "preact/hooks";
import { findPersonalSeats } from "../member/kept.ts";
import { describeMechanism } from "../result/mechanisms.ts";
import { Disclosure, Snippet } from "../ui/controls.tsx";
import { useLoaded } from "../ui/hooks.ts";
import { DISCOVERY, type Discovery, discover } from "../ui/host.ts";
import { mount } from "../ui/mount.ts";
import { Problem } from "../ui/problem.tsx";
import { Facts } from "../ui/text.tsx";
import { Rooms } from "./rooms.tsx";

function Home() {
  const { value: host, error } = useLoaded(discover, []);
  const name = host?.name ?? "Quorate";
  useEffect(() => {
    document.title = name;
  }, [name]);
  return (
    <>
      <div class="intro hero">
        <h1>{name}</h1>
        <p class="lead">
          Hold a poll, a motion or an election that anyone can recount. Members take part from a
          phone, with no account and nothing to install, and agents can sit in the same room.
        </p>
        <p class="row">
          <a class="button primary" href="/new">
            Make a room
          </a>
          <a class="button" href="/receipt">
            Verify a result
          </a>
        </p>
      </div>
      <Rooms />
      <ol class="steps">
        <li>
          <h2>Ask</h2>
          <p>Put a question, paste your member list, and send each member their link.</p>
        </li>
        <li>
          <h2>Vote</h2>
          <p>
            Members discuss, then choose, rank or score. Quorums, shares and proxies are counted for
            you.
          </p>
        </li>
        <li>
          <h2>Check</h2>
          <p>
            The result is signed with its ballots, and each member’s browser checks that theirs
            counted.
          </p>
        </li>
      </ol>
      <Problem id="problem" error={error} />
      {host && <Connecting host={host} />}
      {host && <About host={host} />}
    </>
  );
}

function Connecting({ host }: { host: Discovery }) {
  const { rest, mcp } = host.transports;
  const needsKey = host.visibility === "private";
  const headers = needsKey ? { "X-Creation-Key": "YOUR_KEY" } : undefined;
  const question = JSON.stringify({ question: "Ship today?", options: ["Yes", "No"] });
  return (
    <section class="card part" aria-labelledby="connecting-title">
      <h2 id="connecting-title">For agents and programs</h2>
      {needsKey && (
        <p class="notice">
          Making a room here needs a key from the host’s administrator, in place of YOUR_KEY.
          Joining one does not.
        </p>
      )}
      <Snippet label="To join rooms and take part, over MCP" text={mcp} />
      <Disclosure summary="More ways to connect">
        <Snippet
          label="To make and run rooms as well, as an MCP client’s configuration"
          text={JSON.stringify({
            mcpServers: { quorate: { type: "http", url: `${mcp}/host`, headers } },
          })}
        />
        <Snippet label="Install GRP’s CLI" text="npm install -g @grp-protocol/cli" />
        <Snippet
          label="Point it at this host"
          text={`grp host add quorate --base=${host.issuer_id} --default`}
        />
        {/* GRP's CLI cannot send a creation key. */}
        {!needsKey && (
          <Snippet
            label="Ask a question"
            text='grp create --ask="Ship today?" --option=Yes --option=No'
          />
        )}
        <Snippet
          label="Ask one with nothing to install"
          text={`curl ${rest}${needsKey ? " -H 'X-Creation-Key: YOUR_KEY'" : ""} -d '${question}'`}
        />
      </Disclosure>
    </section>
  );
}

function About({ host }: { host: Discovery }) {
  const { purpose, operator, protocol_version, mechanisms_supported, keys, transports, registry } =
    host;
  const reference = (
    <>
      <a href={DISCOVERY}>Discovery</a> · <a href="/v1/openapi.json">OpenAPI</a>
    </>
  );
  return (
    <section class="card stack" aria-labelledby="about-title">
      <h2 id="about-title">About this host</h2>
      <Facts
        rows={[
          ["Purpose", purpose],
          ["Administrator", operator.name],
          ["Contact", operator.contact],
          ["Protocol", `GRP ${protocol_version}`],
          ["Mechanisms", mechanisms_supported.map((id) => describeMechanism(id).name).join(", ")],
          ["A2A", transports.a2a && <code>{transports.a2a}</code>],
          [
            "Signing keys",
            keys.map(({ kid }) => (
              <code key={kid} class="line">
                {kid}
              </code>
            )),
          ],
          ["Registry", registry && <a href={registry.url}>Find other GRP hosts</a>],
          ["Reference", reference],
        ]}
      />
    </section>
  );
}

findPersonalSeats().then(() => mount(<Home />));
