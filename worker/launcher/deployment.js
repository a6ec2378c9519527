// Reads wrangler.toml, so that a host on workerd is the same deployment as one on Cloudflare.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parse, TomlError } from "smol-toml";
import { UserError } from "./errors.js";

/**
 * @typedef {object} Deployment
 * @property {string} folder Where the modules are.
 * @property {string[]} modules File names of JavaScript and wasm modules, the entry first.
 * @property {string} compatibilityDate
 * @property {string[]} compatibilityFlags
 * @property {{name: string, className: string}[]} durableObjects All are backed by SQLite.
 * @property {Record<string, string>} vars
 */

/**
 * @typedef {object} WranglerConfig
 * @property {string} [main]
 * @property {string} [compatibility_date]
 * @property {string[]} [compatibility_flags]
 * @property {{bindings?: {name: string, class_name: string}[]}} [durable_objects]
 * @property {{new_sqlite_classes?: string[]}[]} [migrations]
 * @property {Record<string, unknown>} [vars]
 */

const WRANGLER_TOML = fileURLToPath(new URL("../../wrangler.toml", import.meta.url));

const APPLIED_KEYS = [
  "main",
  "compatibility_date",
  "compatibility_flags",
  "durable_objects",
  "migrations",
  "vars",
];

/** These mean nothing off Cloudflare. Any other key is refused, since ignoring it would be drift. */
const CLOUDFLARE_KEYS = [
  "$schema",
  "account_id",
  "build",
  "dev",
  "env",
  "keep_vars",
  "limits",
  "logpush",
  "name",
  "observability",
  "placement",
  "preview_urls",
  "route",
  "routes",
  "secrets",
  "send_metrics",
  "upload_source_maps",
  "workers_dev",
];

/**
 * @param {string} [file]
 * @returns {Deployment}
 */
export function readDeployment(file = WRANGLER_TOML) {
  const refusal = (/** @type {string} */ problem) => new UserError(`${file}: ${problem}`);
  /** @type {WranglerConfig} */
  let config;
  try {
    config = parse(readFileSync(file, "utf8"));
  } catch (error) {
    throw error instanceof TomlError ? refusal(error.message) : error;
  }

  for (const key of Object.keys(config)) {
    if (!APPLIED_KEYS.includes(key) && !CLOUDFLARE_KEYS.includes(key)) {
      throw refusal(`quorate-host cannot provide "${key}" on workerd.`);
    }
  }
  if (typeof config.main !== "string" || typeof config.compatibility_date !== "string") {
    throw refusal("main and compatibility_date must both be set, as strings.");
  }

  const sqliteClasses = (config.migrations ?? []).flatMap((step) => step.new_sqlite_classes ?? []);
  const durableObjects = (config.durable_objects?.bindings ?? []).map(({ name, class_name }) => {
    if (sqliteClasses.includes(class_name)) return { name, className: class_name };
    throw refusal(`no migration lists ${class_name} in new_sqlite_classes.`);
  });

  const vars = Object.entries(config.vars ?? {}).map(([name, value]) => {
    if (typeof value === "string") return [name, value];
    throw refusal(`the value of ${name} must be a string, in quotes.`);
  });

  const main = resolve(dirname(file), config.main);
  if (!existsSync(main)) throw refusal(`${config.main} does not exist. Run \`npm run build\`.`);
  const folder = dirname(main);
  return {
    folder,
    modules: [basename(main), ...readdirSync(folder).filter((name) => name.endsWith(".wasm"))],
    compatibilityDate: config.compatibility_date,
    compatibilityFlags: config.compatibility_flags ?? [],
    durableObjects,
    vars: Object.fromEntries(vars),
  };
}
