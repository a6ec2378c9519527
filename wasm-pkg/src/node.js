import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { initSync, useNativeSha2 } from "../dist/quorate.js";

initSync({ module: readFileSync(new URL("../dist/quorate_bg.wasm", import.meta.url)) });
useNativeSha2({ createHash });

export * from "./api.js";
