// Real Chromium, and what every page must satisfy in it.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import axe from "axe-core";
import { chromium } from "playwright-core";

export const PHONE = { width: 320, height: 640 };
export const DESKTOP = { width: 1200, height: 900 };

/** WCAG 2.2's rule for the size of targets is off by default. */
const AXE = { preload: false, rules: { "target-size": { enabled: true } } };

export function launch() {
  assert.ok(process.env.CHROMIUM, "Set CHROMIUM to the browser's path, or run this through npm.");
  return chromium.launch({ executablePath: process.env.CHROMIUM });
}

/**
 * Opens a page for one test, which fails if the page throws or breaks its security policy.
 * `page.requests` lists what it asked for.
 */
export async function visit(t, browser, url, options = {}) {
  const context = await browser.newContext({ viewport: DESKTOP, ...options });
  context.setDefaultTimeout(60_000);
  const page = Object.assign(await context.newPage(), { requests: [] });
  const faults = [];
  context.on("request", (request) => page.requests.push(request));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => {
    if (/Content.Security.Policy/i.test(message.text())) faults.push(message.text());
  });
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

/** Checks the page with axe in both colour schemes, and that it fits a phone and a finger. */
export async function assertAccessible(page) {
  const usual = page.viewportSize();
  if (await page.evaluate("!globalThis.axe")) await page.evaluate(axe.source);
  for (const [colorScheme, viewport] of Object.entries({ dark: PHONE, light: DESKTOP })) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(viewport);
    // axe takes whatever has scrolled half under the tabs to be too small.
    await page.evaluate("scrollTo(0, 0)");
    const { violations } = await page.evaluate(`axe.run(${JSON.stringify(AXE)})`);
    const found = violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
    assert.deepEqual(found, [], colorScheme);
    assert.equal(await page.evaluate("document.documentElement.scrollWidth"), viewport.width);
    if (viewport === PHONE) assert.deepEqual(await page.evaluate(smallTargets), []);
  }
  await page.setViewportSize(usual);
}

/** Runs in the page. A link within a sentence is exempt, as WCAG allows. */
function smallTargets() {
  const targets =
    "button:not(.link), .button, summary, select, nav a, label:has(input), .field input";
  return [...document.querySelectorAll(targets)]
    .filter((it) => it.checkVisibility() && it.getBoundingClientRect().height < 43.5)
    .map((it) => it.outerHTML);
}

/** Presses Verify, and resolves to what the verifier then says. */
export async function verify(page, { source, keys }) {
  if (source !== undefined) {
    const text = typeof source === "string" ? source : JSON.stringify(source);
    await page.getByLabel("Room URL, receipt or record").fill(text);
  }
  if (keys !== undefined) await supplyKeys(page, keys);
  await page.getByRole("button", { name: "Verify" }).click();
  return reportOf(page);
}

export async function supplyKeys(page, keys) {
  const field = page.getByLabel("Public keys");
  if (!(await field.isVisible())) await page.getByText("Use keys that I already have").click();
  await field.fill(typeof keys === "string" ? keys : JSON.stringify(keys));
}

export async function chooseFile(page, content) {
  const file = { name: "record.json", mimeType: "text/plain", buffer: Buffer.from(content) };
  await page.getByLabel("Choose a file").setInputFiles(file);
  return reportOf(page);
}

/**
 * `{problem}`, or `{headline, verdicts, signature, chain, replay, voters}` with each check's words.
 * `verdicts` are those of the checks that need no voter to hold a key.
 */
export async function reportOf(page) {
  await page.locator("#report:visible, #problem:visible").waitFor();
  const problem = await page.locator("#problem").textContent();
  if (problem) return { problem };
  const checks = await page
    .locator("[data-check]")
    .evaluateAll((rows) => rows.map((row) => ({ ...row.dataset, words: row.textContent })));
  return {
    headline: await page.locator(".verdict h2").textContent(),
    verdicts: checks.filter(({ check }) => check !== "voters").map(({ verdict }) => verdict),
    ...Object.fromEntries(checks.map(({ check, words }) => [check, words])),
  };
}

/** The text of the file that a button saves. */
export async function download(page, name) {
  const [saved] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name }).click(),
  ]);
  return readFile(await saved.path(), "utf8");
}

/** The text of each match, with its white space collapsed, once there is one. */
export async function texts(page, selector) {
  await page.locator(selector).first().waitFor();
  const all = await page.locator(selector).allInnerTexts();
  return all.map((text) =>
    text
      .replace(/[\u2068\u2069]/g, "")
      .replace(/\s+/g, " ")
      .trim(),
  );
}
