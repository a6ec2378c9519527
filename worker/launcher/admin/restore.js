// Loading a live backup into a running host.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../errors.js";
import { Archive } from "./archive.js";
import { logHead } from "./backup.js";
import { readdress } from "./moving.js";
import { AUDIT_LOG, forEach, loadObject, pathOf, ROOM, sha256 } from "./transfer.js";
import { listed } from "./wording.js";

/** @import { Copy, Manifest } from "./archive.js" */
/** @import { AdminClient } from "./client.js" */

/**
 * Loads each object that the host lacks, and leaves the rest. So it can be run again at any point.
 * @param {AdminClient} client
 * @param {string} source
 * @param {string} [only] A room's slug. That room comes back even if it was deleted on this host.
 */
export async function restoreHost(client, source, only) {
  const archive = new Archive(source);
  const backup = manifestOf(archive);
  const isWanted = (/** @type {Copy} */ it) =>
    only === undefined ? !it.deleted : it.name === only;
  const rooms = backup.objects.filter((it) => it.class === ROOM && isWanted(it));
  const services = only ? [] : backup.objects.filter((it) => it.class !== ROOM);
  if (only && rooms.length === 0) throw new UserError(`The backup holds no room ${only}.`);
  checkSegments(archive, [...services, ...rooms]);
  const host = await client.describe();
  checkCanHold(host, backup, services);

  const present = only && (await client.room(only).catch(() => undefined));
  if (present?.status === "moved") {
    throw new UserError(
      `That room has moved to ${present.url}. To have it here as well, run delete-room here first.`,
    );
  }

  /** @param {Copy} object */
  const load = (object) => {
    const copy = sha256(JSON.stringify([backup.began_at, object]));
    const terms = {
      copy,
      copied_at: object.deleted?.copied_at ?? backup.began_at,
      revives: only !== undefined,
    };
    return loadObject(client, object, segmentsOf(archive, object.segments), terms);
  };
  /** @type {{adopted: {kid: string}[]}} */
  const { adopted } = await client.call("POST", "/keys", { keys: backup.keys });
  const published = new Set(host.keys.map((/** @type {{kid: string}} */ it) => it.kid));
  let isLogForeign = false;
  const keptServices = [];
  // The log goes in before any room can add to it.
  for (const service of services.toReversed()) {
    if (service.segments.length === 0 && service.class !== AUDIT_LOG) continue;
    if (await load(service)) continue;
    if (service.class !== AUDIT_LOG) {
      keptServices.push(service.name);
      continue;
    }
    isLogForeign = !(await continuesLog(client.origin, backup));
    if (isLogForeign) await client.call("POST", "/restorations", { began_at: backup.began_at });
  }
  const summary = { restored: 0, kept: 0, unmoved: /** @type {string[]} */ ([]) };
  await forEach(host, rooms, async (room) => {
    summary[(await load(room)) ? "restored" : "kept"]++;
    if (host.url !== backup.url) summary.unmoved.push(...(await readdress(client, room.name)));
  });
  return {
    ...summary,
    isLogForeign,
    keptServices,
    newKeys: adopted.map((it) => it.kid).filter((kid) => !published.has(kid)),
    began_at: (only && rooms[0].deleted?.copied_at) || backup.began_at,
    from: backup.url,
    to: host.url,
  };
}

/** @param {Archive} archive */
function manifestOf(archive) {
  const backup = archive.readManifest();
  if (backup) return backup;
  throw new UserError(
    existsSync(join(archive.path, "layout.json"))
      ? `${archive.path} is a data folder. Serve it with --data; restore takes a live backup.`
      : `${archive.path} holds no complete backup.`,
  );
}

/**
 * @param {Archive} archive
 * @param {Copy[]} objects
 */
function checkSegments(archive, objects) {
  const damaged = objects.flatMap(({ name, segments }) =>
    segments
      .filter((digest) => archive.readSegment(digest) === undefined)
      .map((digest) => `${archive.fileOf(digest)}, of ${name}`),
  );
  if (damaged.length === 0) return;
  throw new UserError(
    `Nothing was restored, because these files are missing or do not match their checksums:\n` +
      `${listed(damaged)}\nOther rooms can still be restored one by one, with --room.`,
  );
}

/**
 * @param {Record<string, any>} host
 * @param {Manifest} backup
 * @param {Copy[]} services
 */
function checkCanHold(host, backup, services) {
  const known = new Set(host.services.map(pathOf));
  if (
    backup.storage_format > host.storage_format ||
    !services.every((it) => known.has(pathOf(it)))
  ) {
    throw new UserError("A newer release made this backup. Upgrade the host, and restore again.");
  }
}

/**
 * @param {Archive} archive
 * @param {string[]} digests
 */
function* segmentsOf(archive, digests) {
  for (const digest of digests) {
    const text = archive.readSegment(digest);
    if (text === undefined) throw new UserError(`${archive.fileOf(digest)} changed while in use.`);
    yield { digest, rows: JSON.parse(text) };
  }
}

/**
 * Whether the host's own log is the backup's, grown further.
 * @param {string} origin
 * @param {Manifest} backup
 */
async function continuesLog(origin, { log }) {
  return Boolean(log?.size) && (await logHead(origin, log?.size))?.root === log?.root;
}
