// What derives from the operation table: the documents that the Worker embeds, and the npm
// package's `quorate/operations`.

import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { progress, root, run } from "../shell.js";
import { declareMethods, signatureOf } from "./client.js";
import { unlessFresh, writeIfChanged } from "./steps.js";

/**
 * @typedef {object} Operation
 * @property {string} name
 * @property {string} description
 * @property {string} verb
 * @property {string | null} path
 * @property {string | null} target
 * @property {{properties: object, required?: string[]}} request
 * @property {object} reply
 */

/** @typedef {{operations: Operation[], $defs: object}} Table */

const HEADER = "// Generated from the operation table in core/api. Do not edit.\n";

const DECLARATIONS = `
export type OperationName = keyof Operations;
/** An operation's JSON body or, for a GET, its query. */
export type RequestOf<Name extends OperationName> = Operations[Name]["request"];
export type ReplyOf<Name extends OperationName> = Operations[Name]["reply"];
`;

export async function buildSchemas() {
  progress("Generating schemas");
  const command = ["run", "--package", "quorate-schemas", "--profile", "tool"];
  const { documents, table } = JSON.parse(await run("cargo", command, { stdout: "pipe" }));
  for (const [name, document] of Object.entries(documents)) {
    writeIfChanged(join(root, "worker", "generated", `${name}.json`), JSON.stringify(document));
  }
  // What `quorate mcp` lists, before it has reached any host.
  const tools = { host: documents["host-tools"], participant: documents["participant-tools"] };
  writeIfChanged(join(root, "wasm-pkg", "dist", "tools.json"), JSON.stringify(tools));
  const [code, types] = ["js", "d.ts"].map((it) => join(root, `wasm-pkg/dist/operations.${it}`));
  const step = {
    name: "operations",
    inputs: [import.meta.url, import.meta.resolve("./client.js")].map((it) => fileURLToPath(it)),
    outputs: [code, types],
    settings: table,
  };
  await unlessFresh(step, async () => {
    const routes = JSON.stringify(routesOf(table), null, 2);
    const declared = `${declareMethods(table.operations)}\nexport declare const operations: ${routes};\n`;
    writeIfChanged(code, `${HEADER}\nexport const operations = ${routes};\n`);
    writeIfChanged(types, `${await typesOf(table)}${DECLARATIONS}\n${declared}`);
  });
}

/** @param {Table} table */
function routesOf({ operations }) {
  return Object.fromEntries(
    operations.map((operation) => {
      const { name, verb, path, target } = operation;
      return [name, { name, verb, path, target, ...signatureOf(operation) }];
    }),
  );
}

/** @param {Table} table */
async function typesOf({ operations, $defs }) {
  // Imported late, because this file is loaded before any package is installed.
  const { compile } = await import("json-schema-to-typescript");
  /** @param {Record<string, unknown>} properties */
  const record = (properties) => ({ properties, required: Object.keys(properties) });
  const entries = operations.map(({ name, description, request, reply }) => [
    name,
    { description, ...record({ request, reply }) },
  ]);
  // A reference with a description of its own would be declared again, under a numbered name.
  const schema = JSON.parse(
    JSON.stringify({ type: "object", ...record(Object.fromEntries(entries)), $defs }),
    (_, value) => (value?.$ref && !value.properties ? { $ref: value.$ref } : value),
  );
  return compile(schema, "Operations", {
    additionalProperties: false,
    bannerComment: HEADER,
    ignoreMinAndMaxItems: true,
    unreachableDefinitions: true,
  });
}
