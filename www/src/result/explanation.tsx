// Why an option won, drawn from what its receipt signs.

import type { ReceiptContent } from "quorate";
import { Bar, PagedList } from "../ui/controls.tsx";
import { counted, number, percent } from "../ui/format.ts";
import { Expandable, Time } from "../ui/text.tsx";
import { describeMechanism } from "./mechanisms.ts";
import { Options } from "./options.tsx";
import { Pairwise, Rounds, Stages } from "./tables.tsx";
import * as words from "./wording.ts";

interface Signed {
  content: ReceiptContent;
}

/** `isCredible` is false when a check contradicts the receipt. */
export function Explanation({ content, isCredible }: Signed & { isCredible: boolean }) {
  const [changes, tieBreak] = [words.changesToSeats(content), words.tieBreakSentence(content)];
  const { status, trace, turnout, tallies, parameters } = content;
  const hasScores = Object.values(tallies).some((score) => score !== 0);
  const wasCounted =
    Object.keys(tallies).length > 0 &&
    turnout?.cast_votes !== 0 &&
    (status !== "no_quorum" || hasScores);
  return (
    <>
      <Outcome content={content} isCredible={isCredible} />
      {changes && <p class="notice seats">While it was open: {changes}.</p>}
      {content.restored_from && (
        <p class="notice unavailable">
          Before this was sealed, the room went back to a backup of{" "}
          <Time at={content.restored_from} />. Anything that it had signed since is not in this
          chain.
        </p>
      )}
      {tieBreak && (
        <p class="notice tie-break">
          <b>Tie-break. </b>
          {tieBreak}
        </p>
      )}
      {trace?.stages?.length ? (
        <Stages content={content} />
      ) : wasCounted ? (
        <Tallies content={content} />
      ) : (
        <Options options={parameters.options ?? []} />
      )}
      <Rounds content={content} />
      <Pairwise content={content} />
      {status !== "canceled" && <Turnout content={content} />}
    </>
  );
}

function Outcome({ content, isCredible }: Signed & { isCredible: boolean }) {
  const { winner, winners, rules, mechanism, parameters, status } = content;
  const { rule } = describeMechanism(mechanism, parameters.agreement);
  const [motion, label] = [words.motionSentence(content), words.labeller(content, 300)];
  const named = motion || winner === null ? [] : winners.length > 1 ? winners : [winner];
  const kind = ["result", "winner", "winners"][Math.min(named.length, 2)];
  const titles: Record<string, string> = { result: "Result", winner: "Winner" };
  return (
    <div class={winner !== null && isCredible ? "outcome won" : "outcome"}>
      <p class="eyebrow">
        {isCredible ? (titles[kind] ?? "Elected, in order") : `Claimed ${kind}`}
      </p>
      <p class="headline">
        {named.length === 0 && words.resultInBrief(content)}
        {named.map((option, place) => (
          <span key={place} class="line">
            {named.length > 1 && `${place + 1}. `}
            <Expandable
              text={option}
              brief={label(option) === option ? undefined : label(option)}
            />
          </span>
        ))}
      </p>
      <p>
        {named.length === 0 && `${motion ?? words.whyNoWinner(content)} `}
        {rules ?? (status !== "canceled" && status !== "no_quorum" && rule)}
      </p>
    </div>
  );
}

function Tallies({ content }: Signed) {
  const { tallies, winner, winners, mechanism, parameters, turnout, trace } = content;
  const rows = Object.entries(tallies).sort(
    ([a, ofA], [b, ofB]) => ofB - ofA || Number(b === winner) - Number(a === winner),
  );
  const isRunoff = mechanism === "ranked_choice";
  // A runoff's majority is of the ballots that still rank an option.
  const ballots = isRunoff ? rows.reduce((sum, [, held]) => sum + held, 0) : turnout?.cast_votes;
  const [{ unit }, label] = [describeMechanism(mechanism), words.labeller(content, 160)];
  const { pass_threshold, plurality_fallthrough } = parameters;
  const whole = isRunoff || pass_threshold !== undefined ? ballots : undefined;
  const toCarry = trace?.needed;
  const lowest = Math.min(0, rows[rows.length - 1][1]);
  const span = (whole ?? Math.max(rows[0][1], toCarry ?? 0)) - lowest || 1;
  const zero = -lowest / span;
  const needed = whole && !plurality_fallthrough ? pass_threshold : undefined;
  const line = toCarry === undefined ? needed : toCarry / span;
  const draw = ([option, score]: [string, number]) => (
    <li key={option} class={winners.includes(option) ? "won" : undefined}>
      <span class="option">
        <Expandable text={option} brief={label(option) === option ? undefined : label(option)} />
      </span>
      <span class="score">
        {counted(score, unit)} {!!whole && <span class="hint">{percent(score / whole)}</span>}
      </span>
      <Bar from={zero} to={(score - lowest) / span} marker={lowest < 0 ? zero : line} />
    </li>
  );
  return (
    <div class="part">
      <h4>{isRunoff ? "Final round" : "Tally"}</h4>
      <PagedList kind="tallies" items={rows} draw={draw} page={12} />
      <p class="hint">
        {needed !== undefined && `The line marks ${percent(needed)} of the ballots.`}
        {toCarry !== undefined && `The line marks the ${counted(toCarry, "vote")} needed to carry.`}
        {isRunoff && !trace?.rounds && "This receipt does not give the earlier rounds."}
      </p>
    </div>
  );
}

function Turnout({ content }: Signed) {
  const { turnout, voters, quorum, parameters } = content;
  if (!turnout) return null;
  const [ballots, eligible] = [turnout.cast_votes, voters ?? turnout.eligible_voters];
  const responded = turnout.participating_voters ?? ballots;
  const { roll_weight: roll = eligible, responded_weight: present = responded } = parameters;
  const hasLine = quorum !== null && quorum > 1 && quorum <= roll;
  return (
    <div class="part turnout">
      <h4>Turnout</h4>
      <Bar to={present / (roll || 1)} marker={hasLine ? quorum / roll : undefined} />
      <p>
        {`${number(responded)} of ${counted(eligible, "eligible voter")} responded `}
        {`(${percent(responded / (eligible || 1))}): `}
        {`${counted(ballots, "ballot")} and ${counted(responded - ballots, "abstention")}. `}
        {roll !== eligible && `They held ${number(present)} of ${counted(roll, "vote")}. `}
        {words.quorumSentence(content)}
      </p>
    </div>
  );
}
