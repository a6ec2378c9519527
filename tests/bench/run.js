// npm run bench [-- --grp FOLDER] [--released FOLDER] [--droop FOLDER [--blt FILE]...] [FILE[:PART]...]
//
// The first two folders have GRP's engine and SDK, and quorate-host 0.1.0, in their node_modules. The
// third is a checkout of Droop, which is timed on the BLT files. The last FILE is one of those below,
// and a PART is a function in it, as in host:waking.

import { cpus, totalmem } from "node:os";
import { parseArgs } from "node:util";

const FILES = [
  "host",
  "fairness",
  "largest",
  "capacity",
  "package",
  "pages",
  "taking-part",
  "audit-log",
  "agents",
  "services",
  "backup",
];

const { values, positionals: parts } = parseArgs({
  options: {
    grp: { type: "string" },
    released: { type: "string" },
    droop: { type: "string" },
    blt: { type: "string", multiple: true },
  },
  allowPositionals: true,
});
const number = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });
const amount = (value, unit) =>
  value === undefined ? "" : `${number(value)}${unit === "/s" ? "" : " "}${unit}`;

// Printed at the end, because the hosts log their refusals to the same output.
const table = [
  `\n${cpus().length} × ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}\n`,
  "| Work | Quorate | Against | Theirs | Ratio | Target | |",
  "|---|--:|---|--:|--:|---|---|",
];
for (const [file, only] of (parts.length > 0 ? parts : FILES).map((part) => part.split(":"))) {
  const { rows } = await import(`./${file}.js`);
  const found = await rows({
    grpPath: values.grp,
    releasedPath: values.released,
    droopPath: values.droop,
    bltPaths: values.blt,
    wanted: (part) => !only || part === only,
  });
  for await (const { work, against = "", ours, theirs, unit, ratio, target, met } of found) {
    const goal = typeof target === "number" ? `${target}× faster` : (target ?? "");
    const times = ratio === undefined ? "" : `${number(ratio)}×`;
    const cells = [
      work,
      amount(ours, unit),
      against,
      amount(theirs, unit),
      times,
      goal,
      goal && (met ? "met" : "**missed**"),
    ];
    table.push(`| ${cells.join(" | ")} |`);
    console.error(`measured: ${work}`);
  }
}
console.log(table.join("\n"));
