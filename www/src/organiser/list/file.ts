// From a member list's file to its tables.

import { Thread } from "../../checker/thread.ts";
import type { FileTasks } from "./file-thread.ts";
import { type Table, tableOf, tidy } from "./table.ts";

const LARGEST_MB = 5;
const ZIP = "PK\x03\x04";
/** How older Excel files, documents and pictures begin. */
const OTHER_FORMATS = ["\xd0\xcf\x11\xe0", "%PDF", "{\\rtf", "\x89PNG", "\xff\xd8\xff"];
const ADVICE = "save it as .xlsx or CSV, or copy its cells and paste them here";

const thread = new Thread<FileTasks>("./file-thread.js");

export interface Opened {
  /** Those with anything in them. */
  sheets: { name: string; table: Table }[];
  /** That of a text file, if it had to be guessed. */
  encoding?: string;
}

/** `chosenEncoding` overrides the guess. */
export async function openList(file: File, chosenEncoding?: string): Promise<Opened> {
  if (file.size > LARGEST_MB * 1e6)
    throw new Error(`a member list can take up to ${LARGEST_MB} MB`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  const head = String.fromCharCode(...bytes.subarray(0, 8));
  const unreadable = new Error(`this file is not a list that can be read here: ${ADVICE}`);
  if (OTHER_FORMATS.some((it) => head.startsWith(it))) throw unreadable;
  if (head.startsWith(ZIP)) {
    await thread.start();
    const sheets = await thread
      .ask("sheetsOf", bytes.buffer)
      .catch(() => Promise.reject(unreadable));
    return { sheets: filled(sheets.map(({ name, table }) => ({ name, table: tidy(table) }))) };
  }
  const encoding = chosenEncoding ?? (await thread.ask("encodingOf", bytes)).toLowerCase();
  const text = new TextDecoder(encoding).decode(bytes);
  if (text.includes("\0") || /^\s*<(!doctype|html|\?xml)/i.test(text)) throw unreadable;
  const sheets = filled([{ name: file.name, table: tableOf(text) }]);
  return { sheets, encoding: encoding.startsWith("utf") ? undefined : encoding };
}

function filled(sheets: Opened["sheets"]) {
  const kept = sheets.filter(({ table }) => table.some((row) => row.some(Boolean)));
  if (kept.length === 0) throw new Error("this file is empty");
  return kept;
}
