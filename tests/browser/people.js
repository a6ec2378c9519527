// People who use the pages, on phones. They know only what a screen shows.

import assert from "node:assert/strict";
import { download, PHONE, texts, visit } from "./browser.js";

const exact = true;

export class Member {
  /** A browser of their own, showing `url`. */
  static async visiting(t, browser, url, options) {
    return new this(await visit(t, browser, url, { viewport: PHONE, ...options }));
  }

  /** Opens a personal link, or a room's address under `name`, and takes the seat. */
  static async joining(t, browser, url, name) {
    const member = await Member.visiting(t, browser, url);
    await member.join(name);
    return member;
  }

  /** `within` limits them to one part of the page. */
  constructor(page, within = page) {
    Object.assign(this, { page, within });
  }

  /** The open question or the result that has this text. */
  on(question) {
    const cards = this.page.locator("article, .receipts > li");
    return new Member(this.page, cards.filter({ hasText: question }));
  }

  /** The ballot that they fill in as someone's proxy. */
  for(name) {
    return new Member(this.page, this.within.getByRole("region", { name: `For ${name},` }));
  }

  button(name) {
    return this.within.getByRole("button", { name, exact }).first();
  }

  press(name) {
    return this.button(name).click();
  }

  /** Presses a button that asks first, and then the one that confirms. */
  async confirm(name, confirmation, fields = {}) {
    await this.press(name);
    await this.fill(fields);
    await this.press(confirmation);
  }

  unfold(summary) {
    return this.within.locator("summary", { hasText: summary }).first().click();
  }

  sees(text) {
    return this.within.getByText(text).first().waitFor();
  }

  texts(selector) {
    return texts(this.within, selector);
  }

  openTab(name) {
    return this.page.getByRole("navigation", { name: "Room" }).getByRole("link", { name }).click();
  }

  field(label) {
    return this.within.getByLabel(label, { exact }).first();
  }

  /** Sets each field by its label: text, a menu's words, or whether a box is ticked. */
  async fill(fields) {
    for (const [label, value] of Object.entries(fields)) {
      const field = this.field(label);
      if (typeof value === "boolean") await this.within.getByLabel(label).first().setChecked(value);
      else if (await field.evaluate((it) => it.matches("select"))) await field.selectOption(value);
      else await field.fill(value);
    }
  }

  async join(name) {
    if (name) await this.fill({ "Your name": name });
    await this.press("Join");
    await this.page.getByRole("navigation", { name: "Room" }).waitFor();
  }

  /** Taps these options, in order. */
  async mark(...options) {
    for (const option of options) {
      await this.within.locator(".pick").getByText(option, { exact }).first().click();
    }
  }

  async send() {
    await this.press("Review ballot");
    await this.press("Send ballot");
    await this.sees(/ballot.* is in/);
  }

  async vote(...options) {
    await this.mark(...options);
    await this.send();
  }

  async abstain(reason) {
    await this.confirm("Abstain", "Send abstention", { "Reason (optional)": reason });
    await this.sees("Your abstention is in");
  }

  async nameProxy(name) {
    await this.openTab("My seat");
    await this.unfold("Name a proxy");
    await this.confirm(name, "Make them my proxy");
    await this.sees("can respond for you. If you respond yourself");
  }

  /** The text of the line or link that is offered under this label. */
  snippet(label) {
    return this.within.locator("figure", { hasText: label }).locator("code").textContent();
  }
}

export class Organiser extends Member {
  async makeRoom() {
    await this.press("Make the room");
    await this.sees("Invite people");
  }

  /** `start` is a starting point, and `rules` are the fields under "More rules". */
  async ask(start, fields, rules) {
    await this.openTab("Organise");
    await this.fill({ [start]: true, ...fields });
    if (rules) await this.unfold("More rules").then(() => this.fill(rules));
    await this.press("Ask");
    await this.on(Object.values(fields)[0]).sees("Closes in");
  }

  /** Each member's link by their name, from the file for mail merge. */
  async links(save = download) {
    const [heading, ...rows] = (await save(this.page, "File for mail merge")).trim().split("\r\n");
    assert.equal(heading, '"name","email","link"');
    return new Map(rows.map((row) => row.match(/^"(.*?)",.*,"(.*)"$/).slice(1)));
  }
}
