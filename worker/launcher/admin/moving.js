// Moving rooms to another host, or to their own host's new address.

import { UserError } from "../errors.js";
import { Refusal, retrying } from "./client.js";
import { AUDIT_LOG, forEach, loadObject, ROOM, readObject, sha256 } from "./transfer.js";

/** @import { AdminClient } from "./client.js" */

/** @typedef {{client: AdminClient, url: string, keys: object[]}} Destination */

/**
 * @param {AdminClient} client
 * @returns {Promise<Destination>}
 */
export async function destinationAt(client) {
  const { url, keys } = await client.describe();
  return { client, url, keys };
}

/**
 * Each step is safe to repeat, so a move that was cut short is finished by running it again.
 * @param {AdminClient} source
 * @param {Destination} destination
 * @param {string} slug
 * @returns {Promise<string>} The room's new URL.
 */
export async function moveRoom(source, { client: target, url, keys }, slug) {
  const room = await source.room(slug);
  if (!room) throw new UserError(`${source.origin} has no room ${slug}.`);
  if (room.status === "moved") return room.url;
  if (room.status === "damaged") throw new UserError(`The room is damaged: ${room.problem}.`);
  const other = room.status === "moving" ? undefined : await target.room(slug);
  if (other && other.status !== "moved") {
    throw new UserError(`${url} already holds a room ${slug}. Delete that one first.`);
  }

  const [path, object] = [`/rooms/${slug}`, { class: ROOM, name: slug }];
  const { departure_jws } = await source.call("POST", `${path}/depart`, { to: url, keys });
  const unfinished = (/** @type {unknown} */ error) => {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(`${error.message}\nThe room takes no calls until the move is run again.`);
  };
  // After an earlier try the room may have lived on there, and this copy would be a second history.
  const terms = { copy: sha256(departure_jws), revives: room.status !== "moving" };
  const load = () => loadObject(target, object, readObject(source, object), terms);
  if (!(await retrying(load).catch(unfinished))) {
    const kept = await target.room(slug).catch(unfinished);
    if (!kept || kept.status === "moved") {
      throw new UserError(
        `${url} has had this room, and has deleted it or passed it on. Here, run delete-room to ` +
          "drop the old copy, or resume-room to bring it back, marked as restored.",
      );
    }
  }
  try {
    const { arrival_jws } = await target.call("POST", `${path}/arrive`, { departure_jws });
    return (await source.call("POST", `${path}/forward`, { arrival_jws })).url;
  } catch (error) {
    return unfinished(error);
  }
}

/**
 * Gives a room its host's present address.
 * @param {AdminClient} client
 * @param {string} slug
 * @returns {Promise<string[]>} Why that could not be done, if so.
 */
export async function readdress(client, slug) {
  try {
    await client.call("POST", `/rooms/${slug}/readdress`);
    return [];
  } catch (error) {
    if (!(error instanceof Refusal) || error.status === 401) throw error;
    return error.status === 404 || error.status === 410 ? [] : [`${slug}: ${error.message}`];
  }
}

/**
 * Moves every room to `destination` or, with none, to the host's own present address.
 * @param {AdminClient} client
 * @param {Destination} [destination]
 */
export async function moveHost(client, destination) {
  const host = await client.describe();
  const keptServices = destination ? await copyServices(client, host, destination.client) : [];
  const summary = { moved: 0, unmoved: /** @type {string[]} */ ([]) };
  await forEach(host, client.rooms({}), async ({ id, slug, url, problem }) => {
    if (!destination && url === `${host.url}/r/${slug}`) return;
    const failures = !slug
      ? [`${id}: ${problem}`]
      : await (destination ? tryToMove(client, destination, slug) : readdress(client, slug));
    summary.unmoved.push(...failures);
    if (failures.length === 0) summary.moved++;
  });
  return { ...summary, keptServices, url: destination?.url ?? host.url };
}

/**
 * People own seats, and those who stopped mail must stay stopped. Each host has a log of its own.
 * @param {AdminClient} source
 * @param {Record<string, any>} host
 * @param {AdminClient} target
 * @returns {Promise<string[]>} The names of those in which the target has records already.
 */
async function copyServices(source, host, target) {
  const kept = [];
  for (const service of host.services) {
    if (service.class === AUDIT_LOG) continue;
    const segments = await retrying(async () => {
      const all = [];
      for await (const segment of readObject(source, service)) all.push(segment);
      return all;
    });
    if (segments.every((it) => it.rows?.length === 0)) continue;
    const terms = { copy: sha256(`${segments.map((it) => it.digest)}`), revives: false };
    if (!(await loadObject(target, service, segments, terms))) kept.push(service.name);
  }
  return kept;
}

/**
 * A failure after a departure ends the run, so that no more than a few rooms are left standing.
 * @param {AdminClient} client
 * @param {Destination} destination
 * @param {string} slug
 */
async function tryToMove(client, destination, slug) {
  try {
    await moveRoom(client, destination, slug);
    return [];
  } catch (error) {
    if (!(error instanceof UserError) || (await client.room(slug))?.status === "moving")
      throw error;
    return [`${slug}: ${error.message}`];
  }
}
