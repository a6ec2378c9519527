import { readFileSync } from "node:fs";
import { initSync } from "../dist/quorate.js";

initSync({ module: readFileSync(new URL("../dist/quorate_bg.wasm", import.meta.url)) });

export * from "./api.js";
