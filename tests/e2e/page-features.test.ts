// Versions, names, selections, links, documents, chats, books, keys and the review, in the page.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import type { Page } from "playwright-core";

import { buttonOf, drop, field, goTo, hasRows, inBrowsers, pane, press, rows, sees } from "./browser.ts";
import { add, exported, found, json, neighbours, oldDecisions, rewrite, texts } from "./devices.ts";
import { ownServer, token } from "./logs.ts";
import { deviceWithModel, deviceWithoutModel, importInto, type Json, Served, syncServerFor } from "./serving.ts";
import { type Device, eventually, scratchFolder } from "./support.ts";

const chat = fileURLToPath(new URL("../fixtures/chats/codex.jsonl", import.meta.url));
const filing = (device: Device): unknown[] =>
  exported(device, "memory").map((it: Json) => [it.content, it.tags, it.memory_type, it.metadata, it.trashed_at, it.superseded_by]);

async function undo(page: Page): Promise<void> {
  await press(page.getByRole("status").last(), "Undo");
  await sees(page, "Undone");
}

function ingestNotes(device: Device): void {
  const file = join(scratchFolder(), "herons.md");
  writeFileSync(file, `# Nests\n\n${"They nest by the mill. ".repeat(30)}\n\n# Food\n\n${"They eat eels at dawn. ".repeat(30)}`);
  device.run("ingest", file);
}

inBrowsers("versions show their differences and origins, and one is reverted to", async (t, open) => {
  const device = deviceWithoutModel();
  rewrite(device, add(device, "The gate is blue"), "The gate is red");
  const page = await open((await Served.start(t, device)).page);
  await rows(page).click();
  const earlier = pane(page).getByRole("article");
  await sees(earlier, "through cli");
  assert.deepEqual(await earlier.locator("del, ins").allTextContents(), ["blue", "red"]);
  await press(page, "Revert to this");
  await sees(rows(page), "blue");
  await undo(page);
  assert.deepEqual(found(device, "gate"), ["The gate is red"]);
});

inBrowsers("projects and tags are renamed, and merged only knowingly", async (t, open) => {
  const device = deviceWithoutModel();
  add(device, "One", "--tag", "pet", "--project", "shop");
  add(device, "Two", "--tag", "pets");
  const page = await open((await Served.start(t, device)).page);
  await goTo(page, "Projects");
  await press(page, "Rename shop");
  await field(page, "New name").fill("store");
  await press(page, "Rename");
  await sees(page, "also known as shop");
  await goTo(page, "Tags");
  await press(page, "Rename pet");
  await field(page, "New name").fill("Pets");
  await sees(page, "cannot be undone");
  await press(page, "Merge");
  await sees(page.getByRole("listitem"), "2 memories");
  await page.getByRole("link", { name: "pets" }).click();
  await hasRows(page, 2);
});

inBrowsers("many memories are changed at once, and put back as each was", async (t, open) => {
  const device = deviceWithoutModel();
  oldDecisions(device, 60);
  add(device, "Tagged already", "--tag", "old", "--tag", "gone", "--project", "shop");
  const [before, page] = [filing(device), await open((await Served.start(t, device)).page)];
  await press(page, "Select");
  await press(page, "Select all");
  await sees(page, "61 selected");
  await press(page, "Change…");
  const typed = { "Add tags": "Old", "Remove tags": "gone", "Set the type": "fact", "Move to the project": "attic" };
  for (const [label, text] of Object.entries(typed)) await field(page, label).fill(text);
  await press(page, "Change");
  await sees(page, "Changed: 61 memories");
  assert.equal(json(device, "list", "--tag", "old", "--type", "fact", "--project", "attic").total, 61);
  await undo(page);
  assert.deepEqual(filing(device), before);

  await sees(page, "0 selected");
  for (const at of [0, 1]) await page.getByRole("checkbox").nth(at).check();
  rewrite(device, json(device, "list").memories[0].content_hash, "Rewritten unseen");
  await press(page, "Delete");
  await sees(page, "1 other had changed meanwhile");
  assert.equal(json(device, "list", "--trash").total, 1);
});

inBrowsers("what is unarchived and put back still belongs to its run", async (t, open) => {
  const device = deviceWithoutModel();
  oldDecisions(device, 3);
  device.run("consolidate", "retain");
  const page = await open((await Served.start(t, device)).page);
  for (const step of ["With archived", "Select", "Select all", "Unarchive"]) await press(page, step);
  await sees(page, "Back in search: 3 memories");
  await undo(page);
  assert.equal(json(device, "consolidate", "undo").unarchived, 3);
});

inBrowsers("links are made and ended, the graph keeps its time, and a summary lists all its sources", async (t, open) => {
  const device = deviceWithoutModel();
  oldDecisions(device, 12);
  device.run("consolidate", "retain");
  const [app] = [add(device, "The app"), add(device, "Postgres")];
  const page = await open((await Served.start(t, device)).page);
  await rows(page).getByText("The app").click();
  await press(page, "Link to…");
  await field(page, "Find it").fill("postgres");
  await page.getByRole("radio", { name: "Postgres" }).check();
  await press(page, "Link");
  await press(page, "End the link to Postgres");
  await sees(page, "The link has ended");
  assert.deepEqual(neighbours(device, app), []);
  await page.getByRole("link", { name: "Show the graph" }).click();
  for (const key of ["Home", "ArrowRight"]) await page.getByRole("slider").press(key);
  await page.getByRole("link", { name: "Postgres" }).click();
  await sees(page.locator(".centre"), "Postgres");
  await page.reload();
  await page.getByRole("link", { name: "The app" }).waitFor();

  await goTo(page, "Memories");
  await rows(page).last().click();
  await press(page, "Show 4 more");
  await pane(page).getByRole("link", { name: "derived_from" }).nth(11).waitFor();
});

inBrowsers("a document is read in order, deleted and brought back", async (t, open) => {
  const device = deviceWithoutModel();
  ingestNotes(device);
  const [before, page] = [filing(device), await open((await Served.start(t, device)).page)];
  await goTo(page, "Documents");
  await rows(page).getByText("herons.md").click();
  await sees(pane(page).getByRole("article").last(), "eels");
  await press(page, "Delete");
  await hasRows(page, 0);
  assert.deepEqual(texts(device), []);
  await undo(page);
  assert.deepEqual(filing(device), before);
});

inBrowsers("a chat is read as a conversation from its hit, and forgotten", async (t, open) => {
  const device = deviceWithModel();
  device.run("chats", "import", chat);
  const page = await open((await Served.start(t, device)).page);
  await page.getByRole("searchbox").fill("why did the tide table show yesterday's heights?");
  await rows(page).getByText("lacked the date").click();
  await sees(pane(page).locator("[aria-current]"), "lacked the date");
  await sees(pane(page).getByRole("article").last(), "over midnight");
  await goTo(page, "Chats");
  await rows(page).getByText("Stale tide table").click();
  await press(page, "Forget this chat…");
  await press(page, "Forget");
  await sees(page, "No chats yet");
  assert.ok(!device.holds("over midnight"));
});

inBrowsers("a team's book is joined, shared with, searched and edited", async (t, open) => {
  const [ada, ben] = [deviceWithoutModel(), deviceWithoutModel()];
  ada.run("books", "create", "team", "--shared");
  ada.run("--book", "team", "sync", "init", await ownServer(t), "--token", token);
  ada.run("--book", "team", "add", "Reviews need two approvals");
  add(ben, "The wifi password is hunter2");
  const page = await open((await Served.start(t, ben)).page);
  await goTo(page, "Books");
  await field(page, "Its invite").fill(ada.run("--book", "team", "sync", "invite").trim());
  await press(page, "Join");
  await sees(page, "You have joined team");

  await goTo(page, "Memories");
  await rows(page).click();
  await press(page, "Share…");
  await press(page, "Share");
  await sees(page.getByRole("dialog"), "seems to hold a password");
  assert.equal(json(ben, "--book", "team", "list").total, 1);
  await press(page, "Share anyway");
  await sees(page, "Shared 1 memory");
  await page.getByRole("searchbox").fill("approvals");
  await rows(page).getByText("approvals").click();
  await sees(pane(page), "approvals");
  await press(page, "Edit");
  await sees(page, "All members of team will see it");
  await field(page, "Text").fill("Reviews need three approvals");
  await press(page, "Save");
  await sees(pane(page), /^Earlier/);
  await field(page, "Book").selectOption("team");
  await hasRows(page, 2);
  await drop(page, { "mine.md": "Not for the team" });
  await sees(page, "Add 1 file in team?");
  await press(page, "Cancel");
  await eventually("Ada has both", () => ada.run("sync") !== "" && found(ada, "three hunter2").length === 2);
  assert.deepEqual([texts(ben), json(ben, "--book", "team", "list").total], [["The wifi password is hunter2"], 3]);
});

inBrowsers("a key is made and revoked, and one that reads is offered no change", async (t, open) => {
  const served = await Served.start(t, deviceWithoutModel());
  await served.store("The ferry leaves at six");
  const page = await open(served.page);
  await goTo(page, "Keys");
  await press(page, "New key…");
  await field(page, "Name").fill("dashboard");
  await press(page, "Create");
  const reader = await open(`${served.url}/#key=${await page.locator("dialog code").innerText()}`);
  await sees(reader, "Read only");
  await rows(reader).click();
  await sees(pane(reader), "ferry");
  assert.equal(await buttonOf(reader, "Delete").count(), 0);
  await goTo(reader, "Keys");
  await sees(reader, "key may not do that");

  await page.bringToFront();
  await press(page, "Close");
  await press(page, "Revoke dashboard");
  await press(page, "Revoke");
  await reader.bringToFront();
  await sees(reader, "This page needs its key");
});

function addDoubts(device: Device): void {
  importInto(device, [{ content: "We deploy the shop with Jenkins", tags: ["ci"], created_at: "2024-01-01" }]);
  add(device, "We now deploy the shop with GitHub Actions instead of Jenkins", "--tag", "ci");
  for (const text of ["Our beagle gets sick in cars", "Our beagle gets sick in the car"]) add(device, text);
  add(device, "The staging password is hunter2");
}

inBrowsers("each doubt is settled in one step, which can be undone", async (t, open) => {
  const device = deviceWithModel();
  addDoubts(device);
  const served = await Served.start(t, device);
  const [before, page] = [filing(device), await open(served.page)];
  const doubts = async (): Promise<number> => (await served.call("GET", "/api/review")).doubts.length;
  await goTo(page, "Review");
  for (const [title, choices] of Object.entries({
    "may have replaced": ["Keep this one", "Both still hold"],
    "nearly the same": ["Keep this one", "Keep both"],
    "a password": ["Delete it", "It is harmless"],
  })) {
    const card = page.getByRole("article").filter({ hasText: title });
    for (const choice of choices) {
      await press(card, choice);
      await buttonOf(card, "Undo").waitFor();
      assert.equal(await doubts(), 2, choice);
      await press(card, "Undo");
      await buttonOf(card, choice).waitFor();
      assert.deepEqual([await doubts(), filing(device)], [3, before], choice);
    }
  }
  await press(page.locator(".rival", { hasText: "Actions" }), "Keep this one");
  await sees(page, "its earlier version");
  assert.ok(!found(device, "Jenkins").includes("We deploy the shop with Jenkins"));
});

const axe = readFileSync(new URL("node_modules/axe-core/axe.min.js", import.meta.url), "utf8");

inBrowsers("axe finds nothing in any view, light or dark, and none is wider than a phone", async (t, open) => {
  const device = deviceWithModel();
  await syncServerFor(t, device);
  addDoubts(device);
  ingestNotes(device);
  oldDecisions(device, 3);
  const original = add(device, "Do not deploy", "--project", "example.com/a-very-long-name-of-a-team/and-its-repository");
  const [key = "", rival = ""] = ["Do deploy", "Do not deploy today"].map((text) => rewrite(device, original, text));
  const trashed = add(device, "Scratch");
  for (const command of [["link", key, rival], ["delete", trashed], ["chats", "import", chat], ["books", "create", "team", "--shared"]]) device.run(...command);
  device.run("keys", "create", "dashboard", "--scope", "read");
  const served = await Served.start(t, device);
  const [[{ name }], [{ id }]] = [(await served.call("GET", "/api/documents")).documents, json(device, "chats", "list").chats];
  const places = {
    "memories?select=1": "selected",
    "memories?q=deploy": "matches",
    "memories?book=team": "Nothing is shared",
    [`memories/${key}`]: "Show the graph",
    [`memories?edit=${key}`]: "Edit memory",
    [`graph/${key}`]: "related",
    review: "a password",
    chats: "Stale tide",
    [`chats?chat=${id}`]: "over midnight",
    documents: "herons.md",
    [`documents?document=${encodeURIComponent(name)}`]: "eels",
    trash: "Scratch",
    [`trash/${trashed}`]: "In the trash",
    projects: "a-very-long",
    tags: "untagged",
    ingest: "Drop files",
    "consolidate?plan=retain&preview=1": "Run it",
    sync: "Last success",
    books: "Shared,",
    keys: "dashboard",
  };
  for (const [colorScheme, width] of [["light", 1280], ["dark", 1280], ["dark", 340]] as const) {
    const page = await open(served.page, { colorScheme, viewport: { width, height: 800 } });
    assert.equal(await page.evaluate(() => matchMedia("(prefers-color-scheme: dark)").matches), colorScheme === "dark");
    await page.evaluate(`${axe}; undefined`);
    for (const [place, text] of Object.entries(places)) {
      await page.evaluate((hash) => void (location.hash = hash), `#/${place}`);
      await sees(page, text);
      const violations = await page.evaluate("axe.run().then((it) => it.violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`))");
      const isTooWide = await page.locator("html, main, aside").evaluateAll((all) => all.some((it) => it.scrollWidth > it.clientWidth));
      assert.deepEqual({ place, colorScheme, width, violations, isTooWide }, { place, colorScheme, width, violations: [], isTooWide: false });
    }
  }
});
