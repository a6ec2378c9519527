// How a member list was read, and the means to correct that.

import { useMemo } from "preact/hooks";
import { Disclosure, PagedList } from "../../ui/controls.tsx";
import { CheckField, SelectField } from "../../ui/fields.tsx";
import { clip, counted, number } from "../../ui/format.ts";
import { Inline } from "../../ui/text.tsx";
import { doubtsOf } from "./doubts.ts";
import type { Holds } from "./headings.ts";
import { type List, membersOf } from "./list.ts";
import { type Member, type Row, rowsOf } from "./members.ts";
import { AMBIGUOUS } from "./weights.ts";

const HOLDS: [Holds, string][] = [
  ["ignored", "Leave out"],
  ["name", "Name"],
  ["first", "First name"],
  ["last", "Last name"],
  ["unit", "Flat or unit"],
  ["email", "Email"],
  ["weight", "Votes"],
  ["role", "Role"],
];
const COLUMNS_SHOWN = 60;

interface Props {
  list: List;
  set(list: List): void;
  takesWeights: boolean;
}

export function Preview(props: Props) {
  const { list, set } = props;
  const rows = useMemo(() => rowsOf(list.table, list.layout), [list.table, list.layout]);
  const doubts = useMemo(() => doubtsOf(list.table, list.layout), [list.table, list.layout]);
  const members = membersOf(list);
  // Rows that are left out come first.
  const flagged = [
    ...rows.filter((it) => it.problem),
    ...rows.filter((it) => it.remark && !it.problem),
  ];
  const [leftOut, votes] = [
    rows.length - members.length,
    members.reduce((sum, it) => sum + (it.weight ?? 0), 0),
  ];
  const drawFlagged = ({ number, text, member, problem, remark }: Row) => {
    const others = list.admitted.filter((it) => it !== number);
    return (
      <li key={number}>
        <p>
          <b>Row {number}</b> {problem ?? remark}.
        </p>
        <p class="hint">
          <Inline text={text} />
        </p>
        {problem && member && (
          <CheckField
            label={`Invite as \u2068${member.name}\u2069 all the same`}
            value={list.admitted.includes(number)}
            set={(isIn) => set({ ...list, admitted: isIn ? [...others, number] : others })}
          />
        )}
      </li>
    );
  };
  const drawMember = ({ name, email, weight, role }: Member) => (
    <li key={name} class="byline">
      <Inline text={name} />
      <span class="hint">
        {[email, weight && counted(weight, "vote"), role].filter(Boolean).join(" · ")}
      </span>
    </li>
  );
  return (
    <div class="stack preview">
      <p class={leftOut > 0 ? "notice unavailable" : "notice verified"} role="status">
        <b>{counted(members.length, "member")}</b>
        {votes > 0 ? `, with ${number(votes)} votes in all.` : ", with one vote each."}
        {leftOut > 0 && ` ${counted(leftOut, "row is", "rows are")} left out.`}
      </p>
      {doubts.map((doubt) => (
        <p key={doubt} class="notice unavailable doubt">
          {doubt}
        </p>
      ))}
      <PagedList kind="entries flagged" items={flagged} draw={drawFlagged} page={10} />
      <PagedList kind="entries listed" items={members} draw={drawMember} page={10} />
      <Columns {...props} />
    </div>
  );
}

function Columns({ list, set, takesWeights }: Props) {
  const { table, layout } = list;
  const body = table.slice(layout.headings + 1);
  const change = (next: Partial<List["layout"]>) =>
    set({ ...list, layout: { ...layout, ...next }, admitted: [] });
  const firstFilled = table.findIndex((row) => row.some(Boolean));
  const weights = layout.columns.indexOf("weight");
  const ambiguous = body.find((row) => AMBIGUOUS.test(row[weights] ?? ""))?.[weights];
  const unread = layout.columns.filter(
    (it, column) => it === "ignored" && body.some((row) => row[column]),
  ).length;
  return (
    <>
      {ambiguous && (
        <CheckField
          label={`Read ${ambiguous} votes as ${ambiguous.replace(/\D/g, "")}`}
          value={layout.hasThousands}
          set={(hasThousands) => change({ hasThousands })}
        />
      )}
      <Disclosure
        summary={`Change how it is read${unread > 0 ? ` (${counted(unread, "column is", "columns are")} not used)` : ""}`}
      >
        <CheckField
          label={`Row ${(layout.headings < 0 ? firstFilled : layout.headings) + 1} has headings, and the members are below it`}
          value={layout.headings >= 0}
          set={(hasThem) => change({ headings: hasThem ? firstFilled : -1 })}
        />
        <div class="pair">
          {layout.columns.slice(0, COLUMNS_SHOWN).map((holds, column) => (
            <SelectField
              key={column}
              label={clip(table[layout.headings]?.[column] || `Column ${column + 1}`, 40)}
              hint={clip(body.find((row) => row[column])?.[column] ?? "", 40)}
              value={holds}
              set={(next) => change({ columns: layout.columns.with(column, next) })}
              choices={HOLDS.filter(([it]) => it !== "weight" || takesWeights)}
            />
          ))}
        </div>
      </Disclosure>
    </>
  );
}
