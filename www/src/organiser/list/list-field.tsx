// Pasting or dropping a member list.

import { useState } from "preact/hooks";
import { Button } from "../../ui/controls.tsx";
import { useDrop } from "../../ui/drop.ts";
import { FileButton, SelectField, TextField } from "../../ui/fields.tsx";
import { useAction } from "../../ui/hooks.ts";
import { Problem } from "../../ui/problem.tsx";
import { type Opened, openList } from "./file.ts";
import { guessLayout } from "./layout.ts";
import type { List } from "./list.ts";
import { Preview } from "./preview.tsx";
import { type Table, tableOf } from "./table.ts";

const ENCODINGS: [string, string][] = [
  ["windows-1252", "Western European"],
  ["macintosh", "Western European, from a Mac"],
  ["windows-1250", "Central European"],
  ["windows-1257", "Baltic"],
  ["windows-1254", "Turkish"],
  ["windows-1253", "Greek"],
  ["windows-1251", "Cyrillic"],
];

interface Props {
  list: List | undefined;
  set(list: List | undefined): void;
  /** Whether the room can give members different numbers of votes. */
  takesWeights: boolean;
}

export function ListField({ list, set, takesWeights }: Props) {
  const [opened, setOpened] = useState<Opened & { file: File; sheet: number }>();
  const { run, error, isBusy } = useAction();
  const show = (table: Table, source: Pick<List, "text" | "fileName">) => {
    const layout = guessLayout(table);
    const columns = layout.columns.map((it) => (it === "weight" && !takesWeights ? "ignored" : it));
    set({ ...source, table, layout: { ...layout, columns }, admitted: [] });
  };
  const showSheet = (next: NonNullable<typeof opened>) => {
    setOpened(next);
    show(next.sheets[next.sheet].table, { text: "", fileName: next.file.name });
  };
  const take = (file: File, encoding?: string) =>
    run(async () => {
      const read = await openList(file, encoding);
      const sheet = read.sheets.findIndex((it) => guessLayout(it.table).headings >= 0);
      showSheet({ ...read, file, sheet: Math.max(0, sheet) });
    });
  const paste = (text: string) => {
    setOpened(undefined);
    if (text) show(tableOf(text), { text });
    else set(undefined);
  };
  return (
    <div class={useDrop(take) ? "stack dropping" : "stack"}>
      {list?.fileName ? (
        <p class="row spread">
          <b>{list.fileName}</b>
          <Button kind="small" onClick={() => paste("")}>
            Remove the list
          </Button>
        </p>
      ) : (
        <>
          <TextField
            label="Member list"
            hint="One name on each line, or cells copied from a spreadsheet. It is read on this device."
            rows={4}
            wrap="off"
            spellcheck={false}
            value={list?.text ?? ""}
            set={paste}
          />
          <p class="row">
            <FileButton label="Choose a CSV or Excel file" take={take} />
            <span class="hint" role="status">
              {isBusy && "Reading…"}
            </span>
          </p>
        </>
      )}
      <Problem error={error} />
      {list && opened && opened.sheets.length > 1 && (
        <SelectField
          label="Sheet"
          hint="Only this one is read."
          value={String(opened.sheet)}
          set={(sheet) => showSheet({ ...opened, sheet: Number(sheet) })}
          choices={opened.sheets.map((it, place) => [String(place), it.name])}
        />
      )}
      {list && opened?.encoding && (
        <SelectField
          label="Letters"
          hint="The file does not say how its accents are written. If any look wrong below, try another."
          value={opened.encoding}
          set={(encoding) => take(opened.file, encoding)}
          choices={[...new Map([[opened.encoding, opened.encoding], ...ENCODINGS])]}
        />
      )}
      {list && <Preview list={list} set={set} takesWeights={takesWeights} />}
    </div>
  );
}
