// The commands that work on a running host, wherever it runs.

import { UserError } from "../errors.js";
import { parseOptions } from "../options.js";
import { backUpHost } from "./backup.js";
import { AdminClient } from "./client.js";
import { deploy } from "./cloudflare.js";
import { examine } from "./doctor.js";
import { destinationAt, moveHost, moveRoom } from "./moving.js";
import { restoreHost } from "./restore.js";
import { counted, listed, printable, size } from "./wording.js";

export const ADMIN_USAGE = `For a running host, give --url URL, and its key in QUORATE_ADMIN_KEY:

  doctor       Check the host, and say how to mend what is wrong.

  rooms        List its rooms, the most recently active first.
    --search TEXT  --status STATUS  --sort activity|created|size|members

  suspend-room   --room SLUG [--reason TEXT]
  resume-room    --room SLUG
  delete-room    --room SLUG
  reissue-token  --room SLUG [--member NAME]   Print a new token for its organiser.

  backup       --to DIR   Copy the host while it runs, or bring an earlier copy up to date.
  restore      --from DIR [--room SLUG]   Load that copy. It overwrites nothing.

  move-room    --room SLUG --to URL   The other host's key is in QUORATE_TARGET_ADMIN_KEY.
  move-host    [--to URL]   Move every room there, or to this host's own new public URL.`;

const TARGET_KEY = "QUORATE_TARGET_ADMIN_KEY";

/**
 * The options, and a client for the host at `--url`.
 * @param {string[]} args
 * @param {string[]} required
 * @param {string[]} [optional]
 */
function connect(args, required, optional = []) {
  const options = parseOptions(args, ["url", ...required, ...optional]);
  const missing = ["url", ...required].find((name) => options[name] === undefined);
  if (missing) throw new UserError(`This needs --${missing}. Run \`quorate-host --help\`.`);
  if (options.room) options.room = slugIn(options.room);
  const given = /** @type {Record<string, string>} */ (options);
  return { options: given, client: new AdminClient(given.url) };
}

/** @param {string} room A slug, a room's link, or the id of a damaged room. */
function slugIn(room) {
  const slug = room.match(/(?:^|\/)([0-9a-z]+)\/?(?:[?#].*)?$/)?.[1];
  if (!slug) throw new UserError(`--room "${room}" is neither a slug nor a room's link.`);
  return slug;
}

/**
 * @param {string[]} args
 * @param {string} method
 * @param {string} path Below the room's.
 * @param {string[]} [fields] The options that make up the body.
 */
async function actOnRoom(args, method, path, fields = []) {
  const { client, options } = connect(args, ["room"], fields);
  await client.describe();
  const body = Object.fromEntries(fields.map((name) => [name, options[name]]));
  return client.callOnce(method, `/rooms/${options.room}${path}`, body);
}

/** @param {string[]} services */
function reportKept(services) {
  if (services.length === 0) return;
  console.log(`These already held records, and were left as they are: ${services.join(", ")}.`);
}

/** @param {string[]} unmoved */
function failIfUnmoved(unmoved) {
  if (unmoved.length === 0) return;
  throw new UserError(`These keep their old address:\n${listed(unmoved)}\nRun move-host later.`);
}

/** @type {Record<string, (args: string[]) => Promise<void>>} */
export const ADMIN_COMMANDS = {
  async deploy(args) {
    const options = parseOptions(args, ["domain", "public-url", "secrets", "wait"]);
    const { domain, secrets: secretsFile = "quorate-secrets.json", wait = "180" } = options;
    if (!/^\d+$/.test(wait)) throw new UserError("--wait must be a number of seconds.");
    await deploy({ domain, publicUrl: options["public-url"], secretsFile, waitSeconds: +wait });
  },

  async doctor(args) {
    const { url } = parseOptions(args, ["url"]);
    if (url === undefined) throw new UserError("doctor needs --url, as the host's members use it.");
    for await (const { level, finding, remedy } of examine(url)) {
      console.log(`${(level === "problem" ? "PROBLEM" : level).padEnd(8)} ${printable(finding)}`);
      if (remedy) console.log(`${" ".repeat(8)} ${printable(remedy)}`);
      if (level === "problem") process.exitCode = 1;
    }
  },

  async rooms(args) {
    const { client, options } = connect(args, [], ["search", "status", "sort"]);
    const { search: q, status, sort = "activity" } = options;
    await client.describe();
    const print = (/** @type {string[]} */ ...[slug, state, members, bytes, at, title]) =>
      console.log(
        [slug.padEnd(18), state.padEnd(9), members.padStart(7), bytes.padStart(9), at.padEnd(20)]
          .concat(printable(title))
          .join("  "),
      );
    print("ROOM", "STATUS", "MEMBERS", "SIZE", "LAST ACTIVITY", "TITLE");
    for await (const room of client.rooms({ q, status, sort })) {
      const { slug, id, members = "", bytes, last_activity_at: at = "" } = room;
      const title = room.title ?? room.problem ?? room.url ?? "";
      const figures = [`${members}`, bytes ? size(bytes) : "", at.replace(/\.\d+/, "")];
      print(slug ?? id, room.status, ...figures, title);
    }
  },

  async "suspend-room"(args) {
    console.log(`Suspended ${(await actOnRoom(args, "POST", "/suspend", ["reason"])).slug}.`);
  },

  async "resume-room"(args) {
    console.log(`Resumed ${(await actOnRoom(args, "POST", "/resume")).slug}.`);
  },

  async "delete-room"(args) {
    const { slug, id } = await actOnRoom(args, "DELETE", "");
    console.log(`Deleted ${slug ?? id}.`);
  },

  async "reissue-token"(args) {
    const { organiser, token } = await actOnRoom(args, "POST", "/token", ["member"]);
    const name = printable(organiser.display_name);
    console.error(`The old token of ${name} no longer works, and every member can see that.`);
    console.log(token);
  },

  async backup(args) {
    const { client, options } = connect(args, ["to"]);
    const { rooms, changed, bytes } = await backUpHost(client, options.to);
    console.log(
      `Backed up ${counted(rooms, "room")} to ${options.to}: ${changed} new or changed, ${size(bytes)} fetched.`,
    );
  },

  async restore(args) {
    const { client, options } = connect(args, ["from"], ["room"]);
    const done = await restoreHost(client, options.from, options.room);
    console.log(`Restored ${counted(done.restored, "room")} from the backup of ${done.began_at}.`);
    if (done.kept > 0) {
      console.log(`Left ${counted(done.kept, "room")} that this host already has, or has deleted.`);
    }
    reportKept(done.keptServices);
    if (done.keptServices.length > 0)
      console.log("Keep this backup, and make later ones in a new folder.");
    for (const kid of done.newKeys)
      console.log(`This host now also publishes the backup's key ${kid}.`);
    if (done.isLogForeign) {
      console.log("This host keeps its own audit log, whose checkpoints now tell of the restore.");
    }
    if (done.from !== done.to) console.log(`The rooms have moved from ${done.from} to ${done.to}.`);
    failIfUnmoved(done.unmoved);
  },

  async "move-room"(args) {
    const { client, options } = connect(args, ["room", "to"]);
    await client.describe();
    const destination = await destinationAt(new AdminClient(options.to, TARGET_KEY));
    console.log(`The room is now at ${await moveRoom(client, destination, options.room)}`);
  },

  async "move-host"(args) {
    const { client, options } = connect(args, [], ["to"]);
    const target = options.to && new AdminClient(options.to, TARGET_KEY);
    const done = await moveHost(client, target ? await destinationAt(target) : undefined);
    console.log(`Moved ${counted(done.moved, "room")} to ${done.url}.`);
    reportKept(done.keptServices);
    failIfUnmoved(done.unmoved);
  },
};
