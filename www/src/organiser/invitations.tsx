// Inviting members, and getting their links to them.

import { useEffect, useMemo, useState } from "preact/hooks";
import type { LinkStatus, PersonalLink } from "quorate/operations";
import { useKept } from "../member/kept.ts";
import { useSeat } from "../member/seat.ts";
import { titleOf } from "../room/heading.tsx";
import { usePart } from "../room/live-room.ts";
import { present } from "../room/roster.tsx";
import {
  Button,
  Confirm,
  CopyButton,
  Disclosure,
  DownloadButton,
  PagedList,
  Snippet,
} from "../ui/controls.tsx";
import { csvOf } from "../ui/csv.ts";
import { clip, counted, listed } from "../ui/format.ts";
import { useAction } from "../ui/hooks.ts";
import { Problem } from "../ui/problem.tsx";
import { Inline } from "../ui/text.tsx";
import { type Link, listOf } from "./drafts.ts";
import { checkedMembers, invite, linkFinder } from "./inviting.ts";
import { addressesIn, MailChoice } from "./mail-choice.tsx";
import { ListField, QrCode } from "./on-demand.ts";
import type { Mail } from "./outbox.ts";

const NOT_INVITED: Partial<Record<LinkStatus, string>> = {
  already_invited: "Already invited, and left as they were",
  already_joined: "Someone has already joined under the name",
  left: "The name is that of a member who has left",
};

export function Invitations({ mail }: { mail: Mail }) {
  const { room, overview, kept } = useSeat();
  // No event says that a link was replaced, here or on another device.
  const reread = () => void room.roster.reload();
  useEffect(reread, []);
  const { config, counts } = overview;
  const isPrivate = config.visibility === "private";
  const address = `${location.origin}/room/${kept.slug}`;
  const forAgents = `Join the GRP room ${location.origin}/r/${kept.slug} with the MCP server ${location.origin}/mcp, and take part.`;
  return (
    <section class="card stack" aria-labelledby="inviting-title">
      <h2 id="inviting-title">Invite people</h2>
      {!isPrivate && (
        <>
          <Snippet label="Anyone with this link can join" text={address} />
          <Disclosure summary="Show it as a QR code">
            <QrCode text={address} label="The room’s link, to scan" />
          </Disclosure>
          <Disclosure
            summary="Invite an agent"
            startsOpen={config.decision_opening_authority?.kind === "any_participant"}
          >
            <Snippet label="Give an agent this line" text={forAgents} />
          </Disclosure>
        </>
      )}
      <Links mail={mail} onChange={reread} />
      <Disclosure
        summary={isPrivate ? "Add members from a list" : "Give people links of their own"}
        startsOpen={!!listOf(kept).get() || (isPrivate && counts.members + counts.invited === 1)}
      >
        <Adding mail={mail} onChange={reread} />
      </Disclosure>
    </section>
  );
}

interface Props {
  mail: Mail;
  onChange(): void;
}

function Adding({ mail, onChange }: Props) {
  const { room, overview, kept } = useSeat();
  const [list, setList] = useKept(listOf(kept), () => undefined);
  const [results, setResults] = useState<PersonalLink[]>([]);
  const [wantsMail, setWantsMail] = useState(true);
  const mayMail = !!mail.outbox?.may_send;
  const mails = mayMail && wantsMail && addressesIn(list) > 0;
  const { submit, error, isBusy } = useAction();
  const send = submit(async () => {
    setResults(await invite(room.client, kept, checkedMembers(list), { mails }).finally(onChange));
    setList(undefined);
    await room.refresh();
  });
  const isRollFixed = overview.open.some((it) => it.decision.roll);
  return (
    <form class="stack" onSubmit={send}>
      <ListField list={list} set={setList} takesWeights={!!overview.config.rules} />
      {mayMail && <MailChoice list={list} value={wantsMail} set={setWantsMail} />}
      {list && isRollFixed && (
        <p class="notice unavailable">
          They will vote from the next question: an open one’s roll is fixed.
        </p>
      )}
      <Problem error={error} />
      {list && (
        <button type="submit" class="button primary" aria-busy={isBusy}>
          {mails ? "Invite them" : "Make their links"}
        </button>
      )}
      <div class="part" role="status">
        {results.length > 0 && (
          <p class="notice verified">
            Invited {counted(results.filter((it) => it.status === "invited").length, "member")}.
          </p>
        )}
        {Object.entries(NOT_INVITED).map(([status, words]) => {
          const names = results.filter((it) => it.status === status).map((it) => it.name);
          return (
            names.length > 0 && (
              <p
                key={status}
                class="notice unavailable"
              >{`${words}: ${clip(listed(names), 500)}.`}</p>
            )
          );
        })}
      </div>
    </form>
  );
}

/** The links of those who have yet to join, unless the host mails them. */
function Links({ mail, onChange }: Props) {
  const { room, overview, kept } = useSeat();
  const { value: people } = usePart(room.roster);
  const [showsCards, setCards] = useState(false);
  const held = useMemo(() => {
    const all = [...(people?.values() ?? [])].filter((it) => it.link_tag);
    return new Map(all.map(linkFinder(kept)).map((it) => [it?.name, it]));
  }, [people]);
  const mailed = new Set(mail.outbox?.recipients.map((it) => it.invite));
  const waiting = present(people ?? new Map(), room.now()).filter(
    (it) => it.presence === "invited" && it.has_link && !mailed.has(it.invite ?? ""),
  );
  if (waiting.length === 0 || !(mail.outbox || mail.error)) return null;
  const links = waiting.flatMap((it) => held.get(it.name) ?? []);
  const missing = waiting.filter((it) => !held.has(it.name)).map(({ name }) => ({ name }));
  const merge = async () =>
    new Blob([
      csvOf([["name", "email", "link"], ...links.map((it) => [it.name, it.email, it.link])]),
    ]);
  const draw = ({ name, link }: Link) => (
    <li key={name}>
      <Inline text={name} />
      <CopyButton text={link} what={`the link of ${name}`} />
      <code class="hint">{link}</code>
    </li>
  );
  return (
    <div class="stack">
      <p>
        <b>{counted(waiting.length, "member has", "members have")} yet to join.</b> Send each their
        own link. It works once, and whoever opens it gets that seat.
      </p>
      {links.length > 0 && (
        <div class="row">
          <DownloadButton label="File for mail merge" name="links.csv" make={merge} />
          <Button kind="small" onClick={() => setCards(!showsCards)}>
            {showsCards ? "Show as a list" : "QR codes to print"}
          </Button>
        </div>
      )}
      {showsCards ? (
        <Cards links={links} title={titleOf(overview)} />
      ) : (
        <PagedList kind="entries links" items={links} draw={draw} page={5} />
      )}
      {missing.length > 0 && !room.roster.isOutdated.value && (
        <Confirm
          label={`Make ${counted(missing.length, "new link")}`}
          confirm="Replace them"
          act={() => invite(room.client, kept, missing, { renew: true }).finally(onChange)}
        >
          <p>
            This browser does not have their links. New ones will stop any that were sent from
            working.
          </p>
        </Confirm>
      )}
    </div>
  );
}

function Cards({ links, title }: { links: Link[]; title: string }) {
  return (
    <>
      <Button kind="primary" onClick={() => print()}>
        Print
      </Button>
      <ul class="cards">
        {links.map(({ name, link }) => (
          <li key={name}>
            <QrCode text={link} label={`The link of ${name}`} />
            <b>
              <Inline text={name} />
            </b>
            <Inline text={title} />
            <span>Scan to join, and keep it to yourself.</span>
            <small>{link}</small>
          </li>
        ))}
      </ul>
    </>
  );
}
