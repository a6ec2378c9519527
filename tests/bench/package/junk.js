// What it costs `quorate verify` to refuse a large file that is no record.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { temporaryFolder } from "../../support/host.js";
import { median } from "./timing.js";

const CLI = fileURLToPath(new URL("../../../wasm-pkg/bin/quorate.js", import.meta.url));
/** Not `maxRSS`, which starts from that of the parent. */
const REPORTS_MEMORY = `--import=data:text/javascript,import{readFileSync}from'node:fs';process.on('exit',()=>console.log(readFileSync('/proc/self/status','utf8')))`;

const record = (row, count) => `{"decisions":[${Array(count).fill(row).join()}]}`;

/** Each has its text, and the refusal that it must get. */
const JUNK = {
  "3 MB of empty rows": [() => record("{}", 1_000_000), /no signed receipt/],
  "23 MB of bad rows": [() => record('{"receipt_jws":"a.b.c"}', 960_000), /the limit is 100000/],
  "300 KB of backticks": [
    () => `${"`".repeat(150_000)}x${"`".repeat(149_999)}y`,
    /not a GRP record/,
  ],
};

export function* junkRows() {
  const file = join(temporaryFolder(), "junk");
  for (const [name, [text, refusal]] of Object.entries(JUNK)) {
    writeFileSync(file, text());
    const runs = Array.from({ length: 3 }, () => refuse(file, refusal));
    const work = `\`quorate verify\` on ${name}`;
    yield { work: `${work}: the whole command`, ours: median(runs.map((it) => it.ms)), unit: "ms" };
    yield { work: `${work}: peak memory`, ours: median(runs.map((it) => it.mb)), unit: "MB" };
  }
}

function refuse(file, refusal) {
  const start = performance.now();
  const { stdout, stderr } = spawnSync(process.execPath, [REPORTS_MEMORY, CLI, "verify", file], {
    encoding: "utf8",
  });
  const ms = performance.now() - start;
  assert.match(stdout + stderr, refusal);
  return { ms, mb: (stdout.match(/VmHWM:\s+(\d+)/)[1] * 1024) / 1e6 };
}
