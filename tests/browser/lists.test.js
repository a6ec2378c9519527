// Member lists as people keep them, read by the page that makes a room.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import writeWorkbook from "write-excel-file/node";
import { startHost } from "../support/host.js";
import { assertAccessible, launch } from "./browser.js";
import { Organiser } from "./people.js";

const [host, browser] = await Promise.all([startHost(), launch()]);
after(() => Promise.all([browser.close(), host.stop()]));

const CELLS = [
  ["Name", "Email", "Shares"],
  ["Café Zoë", "cafe@example.org", 1200],
  ["Müller, Ltd", "mill@example.org", 80],
  ["L’Atelier", "atelier@example.org", 5],
];
const READ = [
  "Café Zoë cafe@example.org · 1,200 votes",
  "Müller, Ltd mill@example.org · 80 votes",
  "L’Atelier atelier@example.org · 5 votes",
];
const joined = (delimiter, rows = CELLS) => rows.map((row) => row.join(delimiter)).join("\r\n");
const CSV = joined(",").replace("Müller, Ltd", '"$&"');

async function openForm(t) {
  const organiser = await Organiser.visiting(t, browser, `${host.url}/new`);
  await organiser.fill({ "A motion": true });
  const { page } = organiser;
  const rows = async (kind) =>
    (await page.locator(`.preview .${kind} > li`).allInnerTexts()).map((it) =>
      it.replace(/[\u2068\u2069]/g, "").replace(/\s+/g, " "),
    );
  const read = async () => {
    await page.locator(".preview, .stack > .stack > [role=alert]:not(:empty)").first().waitFor();
    return {
      members: await rows("listed"),
      flagged: [...(await page.locator(".doubt").allInnerTexts()), ...(await rows("flagged"))],
    };
  };
  const clear = async () => {
    if (await organiser.button("Remove the list").count()) await organiser.press("Remove the list");
    await organiser.fill({ "Member list": "" });
  };
  return {
    organiser,
    read,
    async paste(text) {
      await clear();
      await organiser.fill({ "Member list": text });
      return read();
    },
    async choose(content, name = "members.csv") {
      await clear();
      const file = { name, mimeType: "application/octet-stream", buffer: Buffer.from(content) };
      await organiser.field("Choose a CSV or Excel file").setInputFiles(file);
    },
  };
}

test("a file gives the same members however it was saved", async (t) => {
  const { choose, read } = await openForm(t);
  const windows1252 = (text) => Buffer.from(text.replace("’", "\x92"), "latin1");
  const sheets = [
    { sheet: "Notes", data: [["Kept by the secretary"]] },
    { sheet: "Members", data: [["Register 2030"], [], ...CELLS.map((row) => [null, ...row])] },
  ];
  for (const [how, content] of Object.entries({
    "as UTF-8": CSV,
    "with a byte-order mark": `\ufeff${CSV}\r\n`,
    "by Excel on Windows": windows1252(CSV),
    "by a German Excel": windows1252(joined(";").replace("1200", "1.200,00")),
    "as Unicode text": Buffer.from(`\ufeff${joined("\t")}`, "utf16le"),
    "by an old Mac": CSV.replaceAll("\r\n", "\r"),
    "with its accents apart": CSV.normalize("NFD"),
    "with a delimiter line": `sep=|\n${joined("|")}`,
    "with a title and empty rows": `Members 2030,,\n,,\n${CSV.replaceAll("\r\n", ",,\n,,\n")}`,
    "with grouped thousands": CSV.replace("1200", '"1,200"'),
    "with a tab inside a name": CSV.replace("Café ", "Café\t"),
    "with wide digits": CSV.replace("80", "８０"),
    "with stray spaces": joined(" ; ").replace("Café ", "Café\u00a0 "),
    "in another order": joined(
      "\t",
      CELLS.map(([a, b, c], n) => [n || "No.", c, b, a]),
    ),
    "as a workbook": await writeWorkbook(sheets).toBuffer(),
  })) {
    await choose(content);
    const { members, flagged } = await read();
    assert.deepEqual(members, READ, how);
    assert.match(
      flagged.join(),
      /title|workbook/.test(how) ? /^Row 1 stands above[^,]*$/ : /^$/,
      how,
    );
  }
});

test("what is pasted is read as its writer meant it", async (t) => {
  const { paste } = await openForm(t);
  for (const [text, ...members] of [
    ["Flat 1\n\n  Flat 2  \n", "Flat 1", "Flat 2"],
    ["Mill, North\nMill, South", "Mill, North", "Mill, South"],
    ["Type\tName of member\tShareholding\nFull\tOak\t7", "Oak 7 votes"],
    ["Oak, Ash, Elm", "Oak", "Ash", "Elm"],
    ["1. Oak\n2. Ash", "Oak", "Ash"],
    ["Members:\n- Oak\n- Ash", "Oak", "Ash"],
    ['The "Old" Mill\nAsh', 'The "Old" Mill', "Ash"],
    [
      '"Mill, North" <n@example.org>; Ash <a@example.org>',
      "Mill, North n@example.org",
      "Ash a@example.org",
    ],
    ["Surname\tFirst name\tPhone\nMill\tNorth\t0123", "North Mill"],
    ["Vorname;Nachname;Stimmen\nNord;Mühle;3", "Nord Mühle 3 votes"],
    ["Flat\tShares\n12\t3\n12A\t4", "Flat 12 3 votes", "Flat 12A 4 votes"],
    ["Oak\t0123 456\nAsh\t0987 654", "Oak", "Ash"],
    ["Name,Role\nOak,Chair\nAsh,Observer", "Oak", "Ash observer"],
  ]) {
    assert.deepEqual(await paste(text), { members, flagged: [] }, text);
  }
});

test("nobody and no vote is left out unsaid", async (t) => {
  const { paste } = await openForm(t);
  for (const [text, said, ...members] of [
    ["Committee\nOak\n\nMembers\nAsh", /Row 2 stands above the headings/, "Ash"],
    ["Old Oak\tMember\nAsh\tTreasurer", /starts with .*Member.* is not read/, "Old Oak", "Ash"],
    ["Oak, Ash, Elm\nYew, Fir, Box", /Ash.* is not read.*Elm.* is not read/, "Oak", "Yew"],
    ["Old Oak, Young Ash", /is read as one member/, "Old Oak, Young Ash"],
    ["Name\tShares\tName\tShares\nOak\t1\tAsh\t2", /Name.* is not read/, "Oak 1 vote"],
    ["Member\tName\nYes\tOak\nNo\tAsh", /Member.* is not read/, "Oak", "Ash"],
    ["Dr\tOld\tOak\nMs\tYoung\tAsh", /Dr.* is not read/, "Old Oak", "Young Ash"],
    ["Name\tVoting rights\nOak\t5", /Voting rights.* is not read as votes/, "Oak"],
    [
      "Name\tShares\nOak\t1\nAsh\t2\nEveryone\t3",
      /Row 4 looks like a total/,
      "Oak 1 vote",
      "Ash 2 votes",
    ],
  ]) {
    const read = await paste(text);
    assert.deepEqual(read.members, members, text);
    assert.match(read.flagged.join(), said);
  }
});

test("bad and repeated rows are named, and nothing ambiguous is guessed", async (t) => {
  const { organiser, paste, read } = await openForm(t);
  const rows = [
    "Oak;2",
    "OAK ;3",
    ";4",
    "Ash;",
    "Elm;1,5",
    "Yew;1.200",
    "Fir;0",
    "#REF!;1",
    "Total;9",
  ];
  const { members, flagged } = await paste(["Name;Stimmen", ...rows].join("\n"));
  assert.deepEqual(members, ["Oak 2 votes"]);
  assert.deepEqual(
    flagged.map((it) => it.match(/^.*?\.(?= )/)[0]),
    [
      "Row 3 has the same name as row 2.",
      "Row 4 has no name.",
      "Row 5 has no number of votes.",
      "Row 6 has “1,5” votes, which is not a whole number.",
      "Row 7 has 1.200 votes, which could be read in two ways.",
      "Row 8 has 0 votes, and a member needs 1 to 1,000,000,000.",
      "Row 9 has a spreadsheet’s error for a name.",
      "Row 10 looks like a total, and not a member.",
    ],
  );
  await organiser.fill({ "Read 1.200 votes as 1200": true });
  await organiser.fill({ "OAK 2": true });
  assert.deepEqual((await read()).members, ["Oak 2 votes", "OAK 2 3 votes", "Yew 1,200 votes"]);
  await organiser.unfold("Change how it is read");
  await assertAccessible(organiser.page);
  await organiser.fill({ Stimmen: "Leave out" });
  await organiser.sees("with one vote each");
});

test("a file that is no list is refused with what to do", async (t) => {
  const { organiser, choose } = await openForm(t);
  for (const [content, answer] of [
    [Buffer.from("d0cf11e0a1b11ae1", "hex"), "save it as .xlsx or CSV"],
    ["\r\n,,\r\n", "This file is empty"],
    ["PK\x03\x04 cut short", "save it as .xlsx or CSV"],
    [Buffer.alloc(5_000_001, "a"), "up to 5 MB"],
  ]) {
    await choose(content);
    await organiser.sees(answer);
  }
});
