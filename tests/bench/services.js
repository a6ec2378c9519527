// Signing in, inviting, mail and the administrator's calls, at a usual size and at ten times that.

import { connect, refresh, Visitor } from "../sign-in/flows.js";
import { administer, LUNCH, listRooms, startAdministered } from "../support/admin.js";
import { inParallel } from "../support/async.js";
import { ok } from "../support/http.js";
import { createRoom } from "../support/seats.js";
import { MAIL_KEY, startSmtp } from "../support/smtp.js";
import { row } from "./host/row.js";
import { cpuTime, inTurns } from "./load.js";

const USUAL = 200;

export async function* rows({ wanted }) {
  for (const part of [signingIn, inviting, mailing, administering]) {
    if (!wanted(part.name)) continue;
    const [usual, large] = [await part(USUAL), await part(USUAL * 10)];
    for (const [n, [work, time]] of Object.entries(large).entries()) {
      const times = [time, Object.values(usual)[n]];
      yield row(`CPU ${work}`, "a tenth as many", times, "ms", { atMost: 2 });
    }
  }
}

async function cpuOf(host, work) {
  const before = cpuTime(host);
  await work();
  return cpuTime(host) - before;
}

/** The median CPU time of each piece of work, by its name. The host is then stopped. */
async function costs(host, works) {
  const measurements = Object.values(works).map((work) => () => cpuOf(host, work));
  const times = await inTurns(measurements, { rounds: 15, warmUps: 5 });
  await host.stop();
  return Object.fromEntries(Object.keys(works).map((name, n) => [name, times[n]]));
}

async function signingIn(people) {
  const host = await startAdministered();
  await inParallel(people, 8, () => connect(host));
  const visitor = new Visitor();
  const tokens = await connect(host, visitor);
  return costs(host, {
    [`to register, approve and redeem, among ${people} people`]: () => connect(host),
    [`to refresh a token, among ${people} people`]: async () =>
      Object.assign(tokens, await ok(refresh(host, tokens))),
    [`of the account page, among ${people} people`]: () => visitor.agents(host),
  });
}

async function invite(room, count, details) {
  const members = Array.from({ length: count }, (_, n) => ({
    name: crypto.randomUUID(),
    ...details(n),
  }));
  while (members.length > 0) await room.inviteMany(members.splice(0, 1000));
}

async function inviting(count) {
  const host = await startAdministered();
  const time = async () => {
    const room = await createRoom(host, { config: { rules: {} } });
    return cpuOf(host, () => invite(room, count, (n) => ({ weight: 1 + (n % 90) })));
  };
  const [each] = await inTurns([time], { rounds: 3 });
  await host.stop();
  return { [`for each of ${count} personal links`]: each / count };
}

async function mailing(count) {
  const smtp = await startSmtp();
  const host = await startAdministered(undefined, {
    env: { ...smtp.env, QUORATE_MAIL_PER_DAY: "10000" },
  });
  const room = await createRoom(host, { creation_key: MAIL_KEY, config: { rules: {} } });
  const { promise: arrived, resolve } = Promise.withResolvers();
  smtp.onMessage = () => smtp.received.length + 1 === count && resolve();
  const addressed = (n) => ({ email: `member${n}@example.org` });
  const time = await cpuOf(host, () => Promise.all([invite(room, count, addressed), arrived]));
  await host.stop();
  await smtp.stop();
  return { [`for each of ${count} mailed links`]: time / count };
}

async function administering(count) {
  const host = await startAdministered();
  const about = () => `Meeting ${crypto.randomUUID()}`;
  const rooms = await inParallel(count, 8, () =>
    createRoom(host, { ...LUNCH, about: about(), patience: 600_000 }),
  );
  const { slug } = rooms[0];
  return costs(host, {
    [`to list 100 of ${count} rooms`]: () => listRooms(host, "?limit=100&sort=size"),
    [`to search ${count} rooms`]: () => listRooms(host, `?q=${slug.slice(2, 10)}`),
    [`of the metrics, with ${count} rooms`]: () => ok(administer(host, "GET", "/metrics")),
    [`to suspend and resume one of ${count} rooms`]: async () => {
      await ok(administer(host, "POST", `/rooms/${slug}/suspend`, {}));
      await ok(administer(host, "POST", `/rooms/${slug}/resume`, {}));
    },
  });
}
