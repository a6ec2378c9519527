// Times the npm package and its command:
//
//   npm run bench -- [--grp FOLDER] [--droop FOLDER [--blt FILE]...] package[:PART]
//
// Rows against GRP's engine and SDK need a folder with them in its node_modules, and those against
// Droop a checkout of it. Droop and the command count each BLT file, or else a generated one.

import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { fileRows } from "./package/files.js";
import { growthRows } from "./package/growth.js";
import { junkRows } from "./package/junk.js";
import { receiptRows, signedRows } from "./package/receipts.js";
import { tallyRows } from "./package/tally.js";

const PARTS = {
  tally: tallyRows,
  receipts: receiptRows,
  signed: signedRows,
  files: fileRows,
  growth: growthRows,
  junk: junkRows,
};

export async function* rows({ grpPath, droopPath, bltPaths, wanted }) {
  const [engine, sdk] = grpPath ? await Promise.all(["engine", "sdk"].map(load(grpPath))) : [];
  for (const [name, part] of Object.entries(PARTS)) {
    if (wanted(name)) yield* part({ engine, sdk, droopPath, bltPaths });
  }
}

function load(folder) {
  return (name) => {
    const home = join(resolve(folder), "node_modules", "@grp-protocol", name);
    const { exports } = JSON.parse(readFileSync(join(home, "package.json"), "utf8"));
    return import(pathToFileURL(join(home, exports["."].import)).href);
  };
}
