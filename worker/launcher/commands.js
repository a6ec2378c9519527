import { readFileSync } from "node:fs";
import { ADMIN_COMMANDS, ADMIN_USAGE } from "./admin/commands.js";
import { backUp } from "./backup.js";
import { openDataFolder } from "./data-folder.js";
import { reportFailure, UserError } from "./errors.js";
import { generateKey, rotateKey } from "./keys.js";
import { parseOptions } from "./options.js";
import { deleteRoom } from "./room-files.js";
import { serve } from "./serve.js";

const USAGE = `Usage: quorate-host COMMAND [OPTIONS]

  serve        Run the host on this machine.
    --port N             Port to listen on; 0 picks a free one (default 3001)
    --host ADDR          Address to listen on (default 127.0.0.1)
    --data DIR           Folder for rooms and keys (default ./data)
    --public-url URL     Where clients reach the host; needed beyond loopback
    --inspector-port N   Open V8's inspector on 127.0.0.1, for profiling

  deploy       Deploy the wrangler project in this folder to Cloudflare, with its keys and URL.
    --domain NAME        Serve it at this domain of yours (default: its workers.dev address)
    --public-url URL     Where clients reach it, if you route to it yourself
    --secrets FILE       Where new keys are saved (default ./quorate-secrets.json)
    --wait SECONDS       How long to wait for it to be ready; 0 does not look (default 180)

  keygen       Print a new private key, for the secret QUORATE_SIGNING_KEY.

  rotate-key   Sign with a new key and keep the old one published. Stop the host first.
    --data DIR

  backup       Copy the rooms and keys to a new folder. Stop the host first.
    --data DIR --to DIR

  delete-room  Erase one room, even a damaged one. Stop the host first.
    --data DIR --room SLUG   Or the id of its file, from the log

${ADMIN_USAGE}

Other settings are QUORATE_* environment variables: see docs/settings.md.`;

const DEFAULT_DATA = "data";

/** @type {Record<string, (args: string[]) => Promise<void>>} */
const COMMANDS = {
  ...ADMIN_COMMANDS,

  async serve(args) {
    const options = parseOptions(args, ["port", "host", "data", "public-url", "inspector-port"]);
    await serve({
      port: parsePort(options, "port") ?? 3001,
      host: options.host ?? "127.0.0.1",
      data: options.data ?? DEFAULT_DATA,
      publicUrl: options["public-url"],
      inspectorPort: parsePort(options, "inspector-port"),
    });
  },

  async keygen(args) {
    parseOptions(args, []);
    console.log(JSON.stringify(generateKey()));
  },

  async "rotate-key"(args) {
    const { data = DEFAULT_DATA } = parseOptions(args, ["data"]);
    if (process.env.QUORATE_SIGNING_KEY !== undefined) {
      throw new UserError(
        "QUORATE_SIGNING_KEY is set, so the host does not sign with the data folder's key. " +
          "Replace that variable instead: see docs/deploy.md.",
      );
    }
    const folder = await openDataFolder(data);
    try {
      const { retired, current } = rotateKey(folder);
      console.log(
        `Key ${retired} is retired and stays published. The next start uses ${current}, unless it is given QUORATE_SIGNING_KEY.`,
      );
    } finally {
      folder.lock.release();
    }
  },

  async backup(args) {
    if (namesUrl(args)) return ADMIN_COMMANDS.backup(args);
    const { data = DEFAULT_DATA, to } = parseOptions(args, ["data", "to"]);
    if (to === undefined) throw new UserError("backup needs --to DIR, a new folder for the copy.");
    const folder = await openDataFolder(data);
    try {
      console.log(`Copied ${backUp(folder, to)} files from ${folder.path} to ${to}.`);
    } finally {
      folder.lock.release();
    }
  },

  async "delete-room"(args) {
    if (namesUrl(args)) return ADMIN_COMMANDS["delete-room"](args);
    const { data = DEFAULT_DATA, room } = parseOptions(args, ["data", "room"]);
    if (room === undefined) throw new UserError("delete-room needs --room, a slug or a file's id.");
    const folder = await openDataFolder(data);
    try {
      console.log(`Deleted ${deleteRoom(folder.objects, room)}.`);
    } finally {
      folder.lock.release();
    }
  },
};

/**
 * Runs one command line. A failure is printed and sets the exit code.
 * @param {string[]} argv
 */
export async function main(argv) {
  const [command, ...args] = argv;
  try {
    if (command === "help" || argv.includes("--help") || argv.includes("-h")) {
      console.log(USAGE);
    } else if (command === "--version") {
      const manifest = readFileSync(new URL("../../package.json", import.meta.url), "utf8");
      console.log(JSON.parse(manifest).version);
    } else if (Object.hasOwn(COMMANDS, command)) {
      await COMMANDS[command](args);
    } else {
      const problem = command ? `There is no command "${command}".` : "Name a command.";
      throw new UserError(`${problem}\n\n${USAGE}`);
    }
  } catch (error) {
    reportFailure("quorate-host", error);
  }
}

/**
 * Two commands work either on a running host or on a stopped one's folder.
 * @param {string[]} args
 */
function namesUrl(args) {
  return args.some((arg) => /^--url(=|$)/.test(arg));
}

/**
 * @param {Record<string, string | undefined>} options
 * @param {string} name
 */
function parsePort(options, name) {
  const text = options[name];
  if (text === undefined) return undefined;
  if (!/^\d+$/.test(text) || Number(text) > 65535) {
    throw new UserError(`--${name} must be a number from 0 to 65535, not "${text}".`);
  }
  return Number(text);
}
