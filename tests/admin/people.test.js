// What the host keeps of people, besides rooms, after a restore or a move to another address.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { login } from "../sign-in/flows.js";
import { signIn, startHostWithProvider } from "../sign-in/provider.js";
import {
  ADMIN_KEY,
  command,
  LUNCH,
  seatAt,
  startAdministered,
  succeeds,
  verifies,
} from "../support/admin.js";
import { temporaryFolder } from "../support/host.js";
import { ok, send } from "../support/http.js";
import { admit, createRoom } from "../support/seats.js";
import { MAIL_KEY, startSmtp } from "../support/smtp.js";

const WAYS = {
  async restore(old, fresh) {
    const backup = join(temporaryFolder(), "backup");
    await succeeds(command(old, ["backup", "--to", backup]));
    return succeeds(command(fresh, ["restore", "--from", backup]));
  },
  move: (old, fresh) => succeeds(command(old, ["move-host", "--to", fresh.url])),
};

for (const [way, carry] of Object.entries(WAYS)) {
  test(`after a ${way}, a person has their seat, and stopped mail stays stopped`, async (t) => {
    const smtp = await startSmtp();
    const env = { ...smtp.env, QUORATE_ADMIN_KEYS: ADMIN_KEY };
    // Such a client may be redirected to any port of loopback, and so to either host.
    const client = { application_type: "native" };
    const { host: old, provider } = await startHostWithProvider(env, { client });
    t.after(() => old.stop().finally(provider.stop).finally(smtp.stop));
    const fresh = await startAdministered(t, { env: { ...env, ...provider.settings } });
    const config = { early_close: true, quorum: 2 };
    const room = await createRoom(old, { ...LUNCH, config });
    await (await admit(room, await asAna(old))).choose("Salad");
    const other = await createRoom(old, { creation_key: MAIL_KEY });
    await other.inviteMany([{ name: "Bo", email: "bo@example.org" }]);
    const { stopToken: token } = await smtp.nth(1, "bo@example.org");
    await ok(send(`${old.url}/mail/stop`, { method: "POST", token }));

    assert.doesNotMatch(await carry(old, fresh), /already held records/);
    assert.deepEqual(await ok(send(`${fresh.url}/mail/status`, { token })), { stopped: true });
    const there = seatAt(fresh, room);
    await (await admit(there, await asAna(fresh))).choose("Soup", { decision: 1 });
    assert.equal((await there.listMembers()).members.length, 2);
    await there.choose("Soup", { decision: 1 });
    const { receipts } = await verifies(there);
    assert.deepEqual(receipts[0].content.tallies, { Soup: 2, Salad: 0 });
  });
}

async function asAna(host) {
  return { mandate: (await login(host, await signIn(host, "ana@club.example"))).mandate };
}
