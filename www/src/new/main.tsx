// The page that makes a room.

import { useState } from "preact/hooks";
import { Kept, useKept } from "../member/kept.ts";
import { SignedIn } from "../member/signing-in.tsx";
import { findVisitor } from "../member/visitor.ts";
import { forecast } from "../organiser/forecast.ts";
import { MailChoice } from "../organiser/mail-choice.tsx";
import { ListField } from "../organiser/on-demand.ts";
import { blankQuestion, startedAs } from "../organiser/question.ts";
import { QuestionFields, StartingPoints } from "../organiser/question-form.tsx";
import { CheckField, TextField } from "../ui/fields.tsx";
import { useAction, useLoaded } from "../ui/hooks.ts";
import { type Discovery, discover, sendsMail } from "../ui/host.ts";
import { mount } from "../ui/mount.ts";
import { Problem } from "../ui/problem.tsx";
import {
  asksAtOnce,
  mailsLinks,
  makeRoom,
  organiserOnList,
  type RoomDraft,
  scopeOf,
} from "./making.ts";

const STARTS: [RoomDraft["start"], string, string][] = [
  ["poll", "A quick poll", "One link that anyone can answer"],
  ["motion", "A motion", "With a quorum, shares and proxies"],
  ["election", "An election", "A secret ballot, for one seat or more"],
  ["agents", "A room for agents", "They decide, and you follow along"],
];

function NewRoom() {
  const [draft, setDraft] = useKept<RoomDraft>(new Kept("new"), () => ({
    start: "poll",
    title: "",
    name: "",
    organiserVotes: true,
    question: blankQuestion(),
  }));
  const [creationKey, setCreationKey] = useState("");
  const { value: host } = useLoaded(discover, []);
  const signIn = host?.quorate?.sign_in;
  const whoever = async () => (signIn?.provider ? findVisitor() : undefined);
  const { value: visitor } = useLoaded(whoever, [signIn]);
  const { submit, error, isBusy } = useAction();
  const scope = scopeOf(draft);
  const keyField = keyFieldFor(draft, host);
  const change = (next: Partial<RoomDraft>) => setDraft({ ...draft, ...next });
  const startFrom = (start: RoomDraft["start"]) => {
    const question = startedAs(start === "agents" ? "poll" : start, draft.question);
    const forAgents = { ...question, duration: "600" };
    change({
      start,
      organiserVotes: start === "poll",
      question: start === "agents" ? forAgents : question,
    });
  };
  const create = submit(async () => {
    const address = await makeRoom(draft, creationKey.trim(), await whoever());
    new Kept("new").setIfPossible(undefined);
    location.assign(address);
    // The form stays busy until the next page has come, so that it cannot make a second room.
    await new Promise((resolve) => addEventListener("pageshow", resolve, { once: true }));
  });
  return (
    <form class="stack" onSubmit={create}>
      <SignedIn
        host={host}
        visitor={visitor}
        why={
          signIn?.creators_sign_in
            ? "Only some people can make rooms here."
            : "If you do, the room is yours on every device."
        }
      />
      <StartingPoints
        legend="What do you need?"
        points={STARTS}
        value={draft.start}
        set={startFrom}
      />
      <section class="card stack" aria-label="The question">
        <QuestionFields
          draft={draft.question}
          set={(question) => change({ question })}
          scope={scope}
          hint={draft.start === "poll" ? undefined : "Leave it empty to ask later."}
        />
      </section>
      <section class="card stack" aria-labelledby="who-title">
        <h2 id="who-title">The room</h2>
        <div class="pair">
          <TextField
            label="Its name (optional)"
            placeholder={scope.hasRules ? "Annual meeting" : undefined}
            value={draft.title}
            set={(title) => change({ title })}
          />
          <TextField
            label="Your name"
            autocomplete="name"
            placeholder="Organiser"
            value={draft.name}
            set={(name) => change({ name })}
          />
        </div>
        {scope.hasRules && (
          <ListField list={draft.list} set={(list) => change({ list })} takesWeights />
        )}
        {scope.hasRules && sendsMail(host) && (
          <MailChoice
            list={draft.list}
            value={!!draft.wantsMail}
            set={(wantsMail) => change({ wantsMail })}
          />
        )}
        {organiserOnList(draft) ? (
          <p>Your name is on the list, so that seat is yours.</p>
        ) : (
          <CheckField
            label="I vote too"
            value={draft.organiserVotes}
            set={(organiserVotes) => change({ organiserVotes })}
          />
        )}
        {keyField && (
          <TextField type="password" {...keyField} value={creationKey} set={setCreationKey} />
        )}
      </section>
      <p class="notice forecast">{whatHappens(draft)}</p>
      <Problem error={error} />
      <button type="submit" class="button primary wide" aria-busy={isBusy}>
        {isBusy ? "Making the room…" : "Make the room"}
      </button>
    </form>
  );
}

/** A mail key is a creation key too, so one field takes either. */
function keyFieldFor(draft: RoomDraft, host: Discovery | undefined) {
  const whose = "This host’s administrator gives one to those who may";
  const unless = host?.quorate?.sign_in?.provider
    ? " If they have listed you, sign in instead."
    : "";
  if (mailsLinks(draft)) return { label: "Mail key", hint: `${whose} send mail.${unless}` };
  if (host?.quorate?.sign_in?.creators_sign_in)
    return { label: "Creation key (optional)", hint: "It stands in for signing in." };
  if (host?.visibility === "private")
    return { label: "Creation key", hint: `${whose} make rooms.` };
  const mayMailLater = sendsMail(host) && scopeOf(draft).hasRules;
  return (
    mayMailLater && {
      label: "Mail key (optional)",
      hint: "With one, this room can email its members later.",
    }
  );
}

function whatHappens(draft: RoomDraft) {
  const scope = scopeOf(draft);
  const entry =
    scope.hasRules && draft.list
      ? `${mailsLinks(draft) ? "Each member gets a personal link" : "You get a personal link for each member"}, and nobody else can join.`
      : `You get ${draft.start === "agents" ? "a line to give your agents, each of which can ask questions" : "one link to share"}.`;
  const waits =
    scope.hasRules && !asksAtOnce(draft) ? " You ask the question when you are ready." : "";
  return `${entry}${waits} ${forecast(draft.question, scope)}`;
}

mount(<NewRoom />);
