// Reads a member list's file, in a thread so that a large one cannot freeze the page.

import readWorkbook from "read-excel-file/universal";
import init, { encodingOf } from "../../../../wasm-pkg/dist/files.js";
import { serve } from "../../checker/thread.ts";
import type { Table } from "./table.ts";

export type FileTasks = typeof tasks;

const tasks = {
  async encodingOf(bytes: Uint8Array) {
    await init({ module_or_path: new URL("./files_bg.wasm", import.meta.url) });
    return encodingOf(bytes);
  },

  async sheetsOf(bytes: ArrayBuffer): Promise<{ name: string; table: Table }[]> {
    const sheets = await readWorkbook(bytes);
    return sheets.map(({ sheet, data }) => ({
      name: sheet,
      table: data.map((row) => row.map(textOf)),
    }));
  },
};

function textOf(cell: unknown) {
  if (cell instanceof Date) return cell.toJSON()?.slice(0, 10) ?? "";
  if (typeof cell !== "number") return String(cell ?? "");
  // A formula leaves 119.99999999999999, and 1.125 must not read as a thousand and more.
  return String(Number(cell.toPrecision(14))).replace(/\.\d{3}$/, "$&0");
}

serve(tasks);
