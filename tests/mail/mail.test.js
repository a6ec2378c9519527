// Links, reminders and results, through a real mail server.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, describe, test } from "node:test";
import { createRoom as create, openRoom } from "quorate";
import { eventually } from "../support/async.js";
import { startHost } from "../support/host.js";
import { discover, ok, refused, send } from "../support/http.js";
import { connectMcp } from "../support/mcp.js";
import { admit, claimsOf, createRoom, eventsOf, reopen } from "../support/seats.js";
import { MAIL_KEY, startSmtp } from "../support/smtp.js";

const LUNCH = { options: ["Soup", "Salad"] };

let smtp;
let host;
before(async () => {
  smtp = await startSmtp();
  host = await startHost({ env: { ...smtp.env, QUORATE_NAME: "Co-op rooms" } });
});
after(() => host.stop().finally(smtp.stop));

const mailingRoom = (body) => createRoom(host, { creation_key: MAIL_KEY, ...body });
const header = (mail, key) => mail.headers.find((it) => it.key === key)?.value;
const lastMessage = async (room) => (await room.listMail()).recipients[0].messages.at(-1);

describe("with a mail server", { concurrency: true }, () => {
  test("members get a link, a reminder if they have not responded, and the result", async () => {
    const config = { rules: {}, visibility: "public", early_close: true, creator_votes: false };
    const room = await mailingRoom({ about: "Annual meeting", config });
    const members = ["ana", "bo", "cy"].map((name) => ({ name, email: `${name}@flats.example` }));
    const invited = await room.inviteMany(members);
    assert.ok(invited.members.every(({ link, mailed }) => link === null && mailed));
    const mails = await Promise.all(members.map(({ email }) => smtp.nth(1, email)));
    const [{ from, subject, secure, link, code }] = mails;
    assert.deepEqual(from, { name: "Co-op rooms", address: "rooms@host.example" });
    assert.deepEqual([subject, secure], ['Your link to "Annual meeting"', true]);
    assert.equal(link, `${host.url}/room/${room.slug}#code=${code}`);
    const [ana, bo] = [
      await admit(room, { invite: code }),
      await admit(room, { invite: mails[1].code }),
    ];
    await room.ask("Lunch?", { ...LUNCH, voting_window: 14 });
    await ana.choose("Soup");

    const [toMember, toInvitee] = [
      await smtp.nth(2, members[1].email),
      await smtp.nth(2, members[2].email),
    ];
    assert.deepEqual([toMember.subject, toMember.code], ["Reminder: Lunch?", undefined]);
    await (await admit(room, { invite: toInvitee.code })).choose("Salad");
    await bo.choose("Soup");
    const results = await Promise.all(members.map(({ email }, n) => smtp.nth(n ? 3 : 2, email)));
    const [{ receipt_hash, receipt_jws }] = (await room.outcome()).decisions;
    for (const { subject, text } of results) {
      assert.equal(subject, "Result: Lunch?");
      assert.ok(text.includes('"Soup"') && text.includes(receipt_hash), text);
    }

    const stranger = reopen(room);
    const shown = JSON.stringify([
      claimsOf(receipt_jws),
      await stranger.readRoom({ include: "full" }),
      await stranger.listMembers(),
      await eventsOf(stranger),
      await room.exportRoom(),
      (await send(room.url)).text,
      host.log(),
    ]);
    assert.doesNotMatch(shown, /flats\.example|pl_/);
    await refused(ana.listMail(), 403, "authority.denied");
  });

  test("a link works once, in its own room and for its own seat", async () => {
    const [room, other] = [await mailingRoom(), await mailingRoom()];
    await room.inviteMany([{ name: "Di", email: "di@example.org" }]);
    const { code, stopToken } = await smtp.nth(1, "di@example.org");
    const before = [await eventsOf(room), await eventsOf(other)];
    await refused(admit(other, { invite: code }), 400, "invite.invalid");
    for (const invite of [stopToken, (await room.listMail()).recipients[0].invite]) {
      await refused(admit(room, { invite }), 400, "invite.invalid");
    }
    assert.deepEqual([await eventsOf(room), await eventsOf(other)], before);
    const di = await admit(room, { invite: code, display_name: "Someone else" });
    assert.equal(di.display_name, "Di");
    await refused(admit(room, { invite: code }), 400, "invite.invalid", /has been used/);
    await di.readRoom();
  });

  test("an email invite needs no provider, and its token is never given out", async () => {
    const mcp = await connectMcp(`${host.url}/mcp/host`, undefined, {
      authorization: `Bearer ${MAIL_KEY}`,
    });
    const {
      slug,
      url,
      creator_token: token,
    } = await mcp.call("create_room", { config: { visibility: "private" } });
    const binding = { kind: "email", value: "ed@example.org" };
    const reply = await mcp.call("invite_to_room", { slug, token, label: "Ed", binding });
    await mcp.close();
    assert.deepEqual([reply.invite_token, reply.invite.binding.kind], [null, "email"]);
    assert.doesNotMatch(JSON.stringify(reply), /\b(it|pl)_/);
    const { code } = await smtp.nth(1, binding.value);
    assert.equal((await admit({ url }, { invite: code })).display_name, "Ed");
  });

  test("members' text stays text in headers and bodies", async () => {
    const hostile = "é\r\nBcc: x@example.org\r\n\r\n.\r\nRSET\u2028<b>\u202e";
    const room = await mailingRoom({
      about: hostile,
      display_name: "<i>Chair</i>",
      config: { early_close: true },
    });
    await room.inviteMany([{ name: '"Flo" <x@example.org>', email: "flo@example.org" }]);
    const flo = await admit(room, { invite: (await smtp.nth(1, "flo@example.org")).code });
    const question = "=?utf-8?Q?a=0D=0Ab?= \nIs it?";
    await room.ask(question, { options: [hostile, "No"] });
    for (const member of [room, flo]) await member.choose(1);
    const result = await smtp.nth(2, "flo@example.org");
    assert.equal(result.subject, "Result: = ?utf-8?Q?a=0D=0Ab?= Is it?");
    for (const mail of smtp.to("flo@example.org")) {
      assert.deepEqual(
        [mail.recipients, mail.to.length, mail.bcc, mail.html],
        [["flo@example.org"], 1, undefined, undefined],
      );
      assert.match(mail.text, /"é Bcc: x@example.org \. RSET <b>"/);
      assert.doesNotMatch(mail.text, /^(Bcc|RSET)|[\u2028\u202e]/m);
    }
  });

  test("a recipient stops mail from every room with one click, and can let it come again", async () => {
    const members = [{ name: "Gus", email: "gus@example.org" }];
    await (await mailingRoom()).inviteMany(members);
    const mail = await smtp.nth(1, "gus@example.org");
    const url = header(mail, "list-unsubscribe").slice(1, -1);
    const preference = (path, method, token = mail.stopToken) =>
      send(`${host.url}/mail/${path}`, { method, token });
    const visited = await fetch(url, { redirect: "manual" });
    assert.equal(new URL(visited.headers.get("location"), url).href, mail.stopLink);
    await refused(
      preference("stop", "POST", `A${mail.stopToken}`),
      404,
      "vendor:quorate:not_found",
    );
    assert.deepEqual(await ok(preference("status")), { stopped: false });
    assert.deepEqual(await ok(send(url, { body: header(mail, "list-unsubscribe-post") })), {
      stopped: true,
    });

    const room = await mailingRoom();
    const { invite } = (await room.inviteMany([{ name: "Gus", email: "GUS@example.org" }]))
      .members[0];
    await eventually(async () => (await lastMessage(room)).status === "failed");
    assert.match((await lastMessage(room)).error, /has stopped mail/);
    assert.deepEqual(await ok(preference("resume", "POST")), { stopped: false });
    await room.renewLink(invite);
    await smtp.nth(1, "GUS@example.org");
    assert.equal(smtp.to("GUS@example.org").length, 1);
  });

  test("a room that was created without a mail key sends none", async () => {
    const members = [{ name: "Hal", email: "hal@example.org" }];
    for (const creation_key of [undefined, "a key that is not the one"]) {
      const room = await createRoom(host, { creation_key });
      await refused(room.inviteMany(members), 403, "authority.denied", /may not send mail/);
      assert.deepEqual((await room.listInvites()).invites, []);
    }
  });

  test("the manual's lines invite a list, and a member who lost their device gets back in", async () => {
    const manual = readFileSync(new URL("../../docs/mail.md", import.meta.url), "utf8");
    const [inviting, asking] = [...manual.matchAll(/```js\n(.*?)```/gs)].map((it) => it[1]);
    const run = (code, scope) =>
      new (async () => {}).constructor(...Object.keys(scope), code)(...Object.values(scope));
    const room = await run(`${inviting}return room;`, {
      createRoom: create,
      hostUrl: host.url,
      mailKey: MAIL_KEY,
    });
    const lost = await admit(room, { invite: (await smtp.nth(1, "ana@example.org")).code });
    await run(asking, { openRoom, url: room.url });
    const found = await admit(room, { invite: (await smtp.nth(2, "ana@example.org")).code });
    assert.equal(found.participant_id, lost.participant_id);
    await refused(lost.readRoom(), 401, "participant.token_superseded");
  });

  test("discovery advertises mail, and a mail key also opens a host that restricts creation", async (t) => {
    assert.ok((await discover(host)).quorate.features.includes("mail"));
    const env = {
      QUORATE_CREATION_KEYS: "a key for creating rooms",
      QUORATE_PUBLIC_URL: "https://rooms.example.com",
    };
    const own = await startHost({ env });
    t.after(() => own.stop());
    assert.ok(!(await discover(own)).quorate.features.includes("mail"));
    for (const path of ["/mail", "/mail/status"])
      assert.equal((await send(own.url + path)).status, 404);

    await own.restart({ env: { ...env, ...smtp.env, QUORATE_MAIL_REQUESTS_PER_HOUR: "2" } });
    const room = await createRoom(own, { creation_key: MAIL_KEY });
    await room.inviteMany([{ name: "Ivy", email: "ivy@example.org" }]);
    assert.match(
      (await smtp.nth(1, "ivy@example.org")).link,
      /^https:\/\/rooms.example.com\/room\//,
    );
    for (const ask of [
      () => reopen(room).requestLink("x@example.org"),
      () => send(`${own.url}/mail/status`),
    ]) {
      await ask();
      await ask();
      await refused(ask(), 429, "rate_limit.exceeded");
    }
  });
});
