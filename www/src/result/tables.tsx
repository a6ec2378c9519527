// A runoff's rounds, STV's stages and the pairwise table. With 500 options each has a quarter of a
// million cells, so each shows the part that decided the result.

import type { ComponentChildren } from "preact";
import type { ReceiptContent } from "quorate";
import { number } from "../ui/format.ts";
import { labeller } from "./wording.ts";

const OPTIONS_SHOWN = 20;
const ROUNDS_SHOWN = 20;
const STAGES_SHOWN = 40;

interface Row {
  option: number;
  cells: ComponentChildren;
}

export function Rounds({ content }: { content: ReceiptContent }) {
  const all = content.trace?.rounds;
  if (!all?.length) return null;
  const rounds = all.slice(-ROUNDS_SHOWN);
  const skipped = all.length - rounds.length;
  const standing = longestStanding(content, rounds);
  const options = standing.slice(0, OPTIONS_SHOWN);
  const cellsOf = (option: number) =>
    rounds.map(({ votes, eliminated }, place) => (
      <td key={place} class={eliminated === option ? "lost" : undefined}>
        {eliminated === option && <small>out </small>}
        {typeof votes[option] === "number" && number(votes[option])}
      </td>
    ));
  const exhausted = rounds.map((round) => number(round.exhausted));
  return (
    <Table
      content={content}
      title="Runoff rounds"
      columns={rounds.map((_, place) => `Round ${skipped + place + 1}`)}
      rows={options.map((option) => ({ option, cells: cellsOf(option) }))}
      rest={rounds.some((it) => it.exhausted > 0) ? ["No choice left", exhausted] : undefined}
      note={
        skipped > 0 || standing.length > options.length
          ? `The last ${rounds.length} of ${all.length} rounds, for the ${options.length} options that did best. The receipt holds them all.`
          : "The ballots that each option held in each round."
      }
    />
  );
}

export function Stages({ content }: { content: ReceiptContent }) {
  const { stages: all = [], quota } = content.trace ?? {};
  const stages = all.slice(-STAGES_SHOWN);
  const skipped = all.length - stages.length;
  const standing = longestStanding(content, stages);
  const options = standing.slice(0, STAGES_SHOWN);
  const label = labeller(content, 30);
  const cellsOf = (option: number) =>
    stages.map(({ votes, elected, excluded }, place) => {
      const [isIn, isOut] = [elected.includes(option), excluded === option];
      return (
        <td key={place} class={isIn ? "beat" : isOut ? "lost" : undefined}>
          {(isIn || isOut) && <small>{isIn ? "elected " : "excluded"}</small>}
          {votes[option]}
        </td>
      );
    });
  const columns = stages.map(({ surplus_of, excluded }, place) => {
    const moved = surplus_of ?? excluded;
    const cause = surplus_of === null ? "Votes of " : "Surplus of ";
    return (
      <span key={place}>
        Stage {skipped + place + 1}
        <br />
        <small>
          {moved === null ? "First choices" : cause}
          {moved !== null && <bdi>{label(moved)}</bdi>}
        </small>
      </span>
    );
  });
  const isCut = skipped > 0 || standing.length > options.length;
  return (
    <Table
      content={content}
      title="Stages of the count"
      columns={columns}
      rows={options.map((option) => ({ option, cells: cellsOf(option) }))}
      rest={["Not transferable", stages.map((stage) => stage.non_transferable)]}
      note={`An option is elected on reaching the quota of ${quota}, or when no rival is left.${isCut ? " The receipt holds the other stages and options." : ""}`}
    />
  );
}

export function Pairwise({ content }: { content: ReceiptContent }) {
  const matrix = content.trace?.pairwise;
  if (!matrix?.length) return null;
  const options = byScore(content, [...matrix.keys()]).slice(0, OPTIONS_SHOWN);
  const label = labeller(content, 24);
  const cellsOf = (option: number) =>
    options.map((rival) => {
      if (rival === option) return <td key={rival} class="self" />;
      const [won, lost] = [matrix[option][rival], matrix[rival][option]];
      return (
        <td key={rival} class={won > lost ? "beat" : won < lost ? "lost" : undefined}>
          {`${number(won)}–${number(lost)}`}
        </td>
      );
    });
  const cut =
    matrix.length > options.length
      ? ` These are the ${options.length} leading options of ${matrix.length}; the receipt holds them all.`
      : "";
  return (
    <Table
      content={content}
      title="Head to head"
      columns={options.map((option) => `vs \u2068${label(option)}\u2069`)}
      rows={options.map((option) => ({ option, cells: cellsOf(option) }))}
      note={`Ballots that prefer the row’s option, then those that prefer the column’s.${cut}`}
    />
  );
}

/** The options in the first of these steps, with those that lasted longest first. */
function longestStanding(content: ReceiptContent, steps: { votes: unknown[] }[]) {
  const lasted = (option: number) => steps.filter(({ votes }) => votes[option] !== null).length;
  const standing = steps[0].votes.flatMap((held, option) => (held === null ? [] : [option]));
  const ordered = content.trace?.stages ? standing : byScore(content, standing);
  return ordered.sort((a, b) => lasted(b) - lasted(a));
}

/** Best first. */
function byScore({ tallies, winner, parameters }: ReceiptContent, options: number[]) {
  const scores = new Map(Object.entries(tallies));
  const score = (option: number) => {
    const text = parameters.options?.[option] ?? "";
    return text === winner ? Number.MAX_VALUE : (scores.get(text) ?? 0);
  };
  return options.toSorted((a, b) => score(b) - score(a));
}

function Table(props: {
  content: ReceiptContent;
  title: string;
  columns: ComponentChildren[];
  rows: Row[];
  /** A last row, for what no option holds. */
  rest?: [string, string[]];
  note: string;
}) {
  const { content, title, rest } = props;
  const label = labeller(content, 60);
  const hasWon = (option: number) =>
    content.winners.includes(content.parameters.options?.[option] ?? "");
  return (
    <div class="part">
      <h4>{title}</h4>
      {/* biome-ignore lint: the keyboard must be able to scroll it */}
      <div class="scroller" tabIndex={0} role="group" aria-label={title}>
        <table>
          <thead>
            <tr>
              {["Option", ...props.columns].map((heading, place) => (
                <th key={place} scope="col">
                  {heading}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {props.rows.map(({ option, cells }) => (
              <tr key={option} class={hasWon(option) ? "won" : undefined}>
                <th scope="row">
                  <bdi>{label(option)}</bdi>
                </th>
                {cells}
              </tr>
            ))}
            {rest && (
              <tr class="hint">
                <th scope="row">{rest[0]}</th>
                {rest[1].map((cell, place) => (
                  <td key={place}>{cell}</td>
                ))}
              </tr>
            )}
          </tbody>
        </table>
      </div>
      <p class="hint">{props.note}</p>
    </div>
  );
}
