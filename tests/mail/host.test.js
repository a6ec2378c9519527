// Mail beside the host's other parts: people who sign in, and the administrator's commands.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { connect, login } from "../sign-in/flows.js";
import { signIn, startHostWithProvider } from "../sign-in/provider.js";
import { command, seatAt, startAdministered, succeeds } from "../support/admin.js";
import { eventually } from "../support/async.js";
import { temporaryFolder } from "../support/host.js";
import { ok, refused, send } from "../support/http.js";
import { admit, createRoom, reopen } from "../support/seats.js";
import { MAIL_KEY, refusal, startSmtp } from "../support/smtp.js";

let smtp;
before(async () => {
  smtp = await startSmtp();
});
after(() => smtp.stop());

test("a listed person's room sends mail, and an unlisted, unverified or guest's does not", async (t) => {
  const env = { ...smtp.env, QUORATE_MAIL_KEYS: "", QUORATE_MAIL_SENDERS: "coop.example" };
  const { host, provider } = await startHostWithProvider(env);
  t.after(() => host.stop().finally(provider.stop));
  const inviteAs = async (user) => {
    const { mandate } = await login(host, user && (await signIn(host, user)));
    const room = await createRoom(host, { mandate });
    return room.inviteMany([{ name: "Ana", email: "ana@example.org" }]);
  };
  for (const user of ["bo@club.example", "?chair@coop.example", undefined]) {
    await refused(inviteAs(user), 403, "authority.denied", /may not send mail/);
  }
  await inviteAs("chair@coop.example");
  await smtp.nth(1, "ana@example.org");

  // A room that takes only tokens gives an agent its creator's, which no scope narrows.
  const inviteWith = async (...actions) => {
    const agent = await connect(host, await signIn(host, "chair@coop.example"), { actions });
    const request = { body: { config: { auth: "token_only" } }, token: agent.access_token };
    const created = await ok(send(`${host.url}/api/rooms`, request));
    const room = reopen(created, { token: created.creator_token });
    return room.inviteMany([{ name: "Bo", email: "bo@example.org" }]);
  };
  await refused(inviteWith("ask"), 403, "authority.denied", /may not send mail/);
  await inviteWith("ask", "close");
  await smtp.nth(1, "bo@example.org");
  const reader = await connect(host, await signIn(host, "chair@coop.example"), { actions: [] });
  const request = { body: { config: { auth: "token_only" } }, token: reader.access_token };
  await refused(send(`${host.url}/api/rooms`, request), 403, "mandate.action");
});

test("a restored host sends what was waiting, and knows who has stopped mail", async (t) => {
  const [host, fresh] = await Promise.all(
    [1, 2].map(() => startAdministered(t, { env: smtp.env })),
  );
  smtp.onAddress = (to) => to === "late@example.org" && Promise.reject(refusal(451));
  const room = await createRoom(host, { creation_key: MAIL_KEY });
  const { members } = await room.inviteMany(
    ["late", "quiet"].map((name) => ({ name, email: `${name}@example.org` })),
  );
  const { stopToken: token } = await smtp.nth(1, "quiet@example.org");
  await ok(send(`${host.url}/mail/stop`, { method: "POST", token }));
  const backup = join(temporaryFolder(), "backup");
  await succeeds(command(host, ["backup", "--to", backup]));
  await host.stop();
  smtp.onAddress = undefined;

  await succeeds(command(fresh, ["restore", "--from", backup]));
  const copy = seatAt(fresh, room);
  await admit(copy, { invite: (await smtp.nth(1, "late@example.org")).code });
  assert.deepEqual(await ok(send(`${fresh.url}/mail/status`, { token })), { stopped: true });
  await copy.renewLink(members[1].invite);
  const lastError = async () => (await copy.listMail()).recipients[1].messages.at(-1).error;
  assert.match(await eventually(lastError), /has stopped mail/);
});
