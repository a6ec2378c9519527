// Cargo refuses a cycle between crates, but rustc allows one between a crate's modules.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { temporaryFolder } from "../support/host.js";
import { cyclesOf, moduleGraph } from "./rust-modules.js";

const metadata = execFileSync("cargo", ["metadata", "--no-deps", "--format-version=1"], {
  cwd: new URL("../..", import.meta.url),
});

for (const { name, targets } of JSON.parse(metadata).packages) {
  test(`the modules of ${name} form no cycle`, () => {
    const roots = targets.filter(({ kind }) => !kind.includes("test"));
    const cycles = roots.flatMap((target) => cyclesOf(moduleGraph(target.src_path)));
    assert.deepEqual(cycles, []);
  });
}

test("a cycle is found however its imports are written", () => {
  const cyclesWith = (b) => {
    const folder = temporaryFolder();
    const files = {
      "lib.rs": "mod a; mod b; pub use a::*;",
      "a/mod.rs": "mod inner; mod other; pub use inner::A;",
      "a/inner.rs": "use crate::b::B; pub struct A(B);",
      "a/other.rs": "pub fn other() {}",
      "b.rs": `pub struct B; ${b}`,
    };
    for (const [path, code] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), code);
    }
    return cyclesOf(moduleGraph(join(folder, "lib.rs")));
  };
  for (const b of [
    "use crate::a::inner::A;",
    "use super::{a::{self, A as Other}};",
    "use crate::A;",
    "fn f() -> crate::a::A {}",
  ]) {
    assert.ok(cyclesWith(b).includes("crate::a::inner → crate::b → crate::a::inner"), b);
  }
  assert.deepEqual(cyclesWith("use crate::a::other::other;"), [
    "crate::a::* → crate::b::* → crate::a::*",
  ]);
  assert.deepEqual(cyclesWith('const S: &str = "crate::a::A"; // use crate::A;'), []);
});
