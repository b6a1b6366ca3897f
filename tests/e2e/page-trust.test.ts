// The page loses nothing, and acts only on what it has shown.
import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { back, blindfold, buttonOf, drop, field, goTo, hasFocus, hasRows, inBrowsers, pane, press, rows, sees } from "./browser.ts";
import { add, json, oldDecisions, pair, rewrite, texts } from "./devices.ts";
import { deviceWithModel, deviceWithoutModel, importInto, type Json, Served, syncServerFor } from "./serving.ts";
import { type Device, eventually, scratchFolder, stop } from "./support.ts";

const current = (device: Device): string[] =>
  json(device, "list").memories.filter((it: Json) => it.superseded_by.length === 0).map((it: Json) => it.content).sort();

inBrowsers("a draft outlives Escape, a reload, the printed address, a lost server and a new key", async (t, open) => {
  const device = deviceWithoutModel();
  const served = await Served.start(t, device);
  const [page, draft] = [await open(served.page), "The ferry leaves at six"];
  const isKept = (): Promise<void> => eventually("the draft shows", async () => (await field(page, "Text").inputValue()) === draft);
  await press(page, "New memory");
  await field(page, "Text").fill(draft);
  await page.keyboard.press("Escape");
  await page.getByRole("link", { name: `Draft: ${draft}` }).click();
  await page.reload();
  await isKept();
  await page.evaluate((address) => void (location.href = address), served.page);
  await eventually("the key has left the address", async () => (await page.evaluate(() => location.hash)).includes("edit=new"));
  await isKept();

  await stop(served.process);
  await press(page, "Save");
  await sees(page.getByRole("dialog"), "Start it again with waybook serve");
  rmSync(join(device.home, "api-key"));
  const again = await Served.start(t, device, "--listen", new URL(served.url).host);
  await page.getByLabel("API key").fill(again.page);
  await press(page, "Open");
  await press(page, "Save");
  await sees(pane(page), draft);
  assert.deepEqual([texts(device), await page.getByText("Draft:").count()], [[draft], 0]);
});

inBrowsers("each tab has its own draft, and an erasure takes the one that quotes its text", async (t, open) => {
  const device = deviceWithoutModel();
  const key = add(device, "The password is hunter2");
  const served = await Served.start(t, device);
  const page = await open(served.page);
  await rows(page).click();
  for (const [opening, text] of Object.entries({ Edit: "The password is hunter3", "New memory": "Mine" })) {
    await press(page, opening);
    await field(page, "Text").fill(text);
    await press(page, "Cancel");
  }
  await page.evaluate(() => sessionStorage.clear());
  await press(page, "New memory");
  assert.equal(await field(page, "Text").inputValue(), "");
  await press(page, "Cancel");
  device.run("delete", key);
  await goTo(page, "Trash");
  for (const step of ["Empty the trash…", "Erase"]) await press(page, step);
  await sees(page, /^Erased$/);
  assert.deepEqual(await page.getByText("Draft:").allTextContents(), ["Draft: Mine"]);
  assert.doesNotMatch(await page.evaluate(() => JSON.stringify(localStorage)), /hunter/);
});

inBrowsers("a frozen server and a failing sync are told in plain words, and a sync can be stopped", async (t, open) => {
  const device = deviceWithoutModel();
  const log = await syncServerFor(t, device);
  const served = await Served.start(t, device);
  const page = await open(served.page);
  await goTo(page, "Sync");
  await sees(page, "Up to date");
  served.process.kill("SIGSTOP");
  await sees(page, "The server does not answer").finally(() => served.process.kill("SIGCONT"));
  await page.getByText("The server does not answer").waitFor({ state: "hidden" });

  log.kill("SIGSTOP");
  await press(page, "Sync now");
  await press(page, "Stop").finally(() => log.kill("SIGCONT"));
  await sees(page, "what was done so far is kept");
  await stop(log);
  await press(page, "Sync now");
  await sees(page, "Sync is failing");
  assert.doesNotMatch(await page.locator("body").innerText(), /`|os error|X-API/);
});

inBrowsers("a conflict shows every difference, and a double click settles just that one", async (t, open) => {
  const device = deviceWithoutModel();
  const served = await Served.start(t, device);
  const filler = "All is as it was. ".repeat(200);
  for (const [original = "", ...rivals] of [
    ["東京で会議があります", "大阪で会議があります", "東京で会議がありません"],
    [`${filler}Do not deploy`, `${filler}Do deploy`, `${filler}Do not deploy today`],
  ]) {
    const key = add(device, original, "--tag", "plans");
    for (const rival of rivals) rewrite(device, key, rival);
  }
  const page = await open(served.page);
  await goTo(page, "Review");
  const [first, second] = [page.getByRole("article").first(), page.getByRole("article").last()];
  await sees(first.locator("del"), "not");
  await sees(first, /through cli/);
  await sees(first, "plans");
  assert.ok((await second.locator("ins").allTextContents()).includes("大阪"));

  await buttonOf(first, "Keep this one").dblclick();
  await sees(first, "Kept one");
  assert.equal((await served.call("GET", "/api/conflicts")).conflicts.length, 1);
  await press(first, "Undo");
  await buttonOf(first, "Keep this one").waitFor();

  await blindfold(page);
  const [{ original }] = (await served.call("GET", "/api/conflicts")).conflicts;
  rewrite(device, original.content_hash, "A third way, which the page has not shown");
  await press(first, "Keep this one");
  await sees(page, "has changed meanwhile");
  assert.equal((await served.call("GET", "/api/overview")).counts.trashed, 0);
});

inBrowsers("a run does what its preview shows, and any device's can be undone", async (t, open) => {
  const [laptop, desktop] = await pair(t);
  const [first = ""] = oldDecisions(laptop, 12);
  const served = await Served.start(t, laptop);
  const page = await open(served.page);
  await goTo(page, "Consolidate");
  await page.getByLabel("Plan").selectOption("retain");
  await press(page, "Preview");
  await sees(page, "12 decisions");
  await page.getByLabel("Plan").selectOption("yearly");
  await buttonOf(page, "Run it").waitFor({ state: "hidden" });
  await page.getByLabel("Plan").selectOption("retain");
  await press(page, "Preview");
  laptop.run("delete", first);
  await sees(page, "11 decisions");

  desktop.run("sync");
  desktop.run("consolidate", "retain");
  await sees(page, "on another device");
  await sees(page, "There is nothing to do");
  await press(page, "Undo this run");
  await sees(page, "11 decisions");
  await blindfold(page);
  laptop.run("restore", first);
  await press(page, "Run it");
  await sees(page, "The plan has changed meanwhile");
  assert.equal((await served.call("GET", "/api/overview")).counts.archived, 0);
});

inBrowsers("an edit keeps a retyped tag, and never lands on an outdated version", async (t, open) => {
  const device = deviceWithoutModel();
  const key = add(device, "Standup is at nine", "--tag", "pets");
  const page = await open((await Served.start(t, device)).page);
  await rows(page).click();
  await press(page, "Edit");
  await field(page, "Tags").fill("Pets, work");
  await field(page, "Title").fill("Meetings");
  await field(page, "Text").fill("Standup is at ten");
  await blindfold(page);
  device.run("edit", key, "--content", "Standup is at eleven", "--add-tag", "theirs");
  await press(page, "Save");
  await sees(page.getByRole("dialog"), "rewritten meanwhile");
  await press(page, "Apply my changes to that version");
  await press(page, "Save");
  await sees(rows(page), "Meetings");
  await hasFocus(pane(page));
  const [saved] = json(device, "list").memories;
  assert.deepEqual([current(device), saved.tags], [["Standup is at ten"], ["pets", "theirs", "work"]]);

  await back(page);
  await sees(pane(page), "This version has been replaced");
  assert.equal(await buttonOf(page, "Edit").count(), 0);
});

inBrowsers("a dropped file replaces the same one and no other, and that can be undone", async (t, open) => {
  const [device, file] = [deviceWithoutModel(), join(scratchFolder(), "notes.md")];
  const notes = (day: number): string => `# Herons\n\nThey nest by the old mill each spring.\n\n# Launch\n\nIt is on ${day} June.`;
  writeFileSync(file, notes(9));
  device.run("ingest", file, "--project", "birds");
  const [before, page] = [texts(device), await open((await Served.start(t, device)).page)];
  await hasRows(page, before.length);
  await drop(page, { "notes.md": notes(16) });
  await sees(page, "It replaced");
  assert.deepEqual(texts(device), before.map((text) => text.replace("9", "16")));
  assert.equal(json(device, "list", "--project", "birds").total, before.length);
  await press(page, "Undo");
  await sees(page, "Undone");
  assert.deepEqual(texts(device), before);

  for (const [count, text] of ["Buy flour and eggs", "The boiler is serviced in May"].entries()) {
    await drop(page, { "notes.md": text });
    await page.getByText("Added as").nth(count).waitFor();
  }
  assert.equal(texts(device).length, before.length + 2);
  writeFileSync(file, notes(23));
  device.run("ingest", file);
  assert.equal(texts(device).filter((text) => text.includes("June")).length, 1);
});

inBrowsers("counts, months and matches are true", async (t, open) => {
  const device = deviceWithModel();
  const entries = ["Invoices are due on Friday", "The gate is blue", "Our beagle gets sick in cars", "Coffee is at ten"];
  importInto(device, entries.map((content) => ({ content, tags: ["home"], created_at: "2024-01-31T20:00:00Z" })));
  rewrite(device, json(device, "search", "gate").hits[0].memory.content_hash, "The gate is red");
  const page = await open((await Served.start(t, device)).page, { timezoneId: "Asia/Tokyo" });
  await page.getByRole("link", { name: "Memories 4" }).waitFor();
  await page.getByRole("option", { name: "home (4)" }).waitFor({ state: "attached" });
  await page.getByLabel("February 2024: 3 memories").click();
  await hasRows(page, 3);
  await sees(page, "Thursday, February 1, 2024");
  await page.getByRole("searchbox").fill("qzxv wrbl frobnicate");
  await sees(page, "No match");
  await hasRows(page, 0);
});

inBrowsers("the trash is searched and ordered, and is emptied only as it was shown", async (t, open) => {
  const device = deviceWithoutModel();
  const [old = "", young = "", kept = ""] = ["Élan is old", "Young", "Kept"].map((text) => add(device, text));
  for (const key of [young, old]) device.run("delete", key);
  const page = await open((await Served.start(t, device)).page);
  await goTo(page, "Trash");
  await sees(rows(page).first(), /Élan/);
  await sees(rows(page).first(), /Deleted .*\d:\d\d/);
  await page.getByLabel("Order").selectOption("newest");
  await sees(rows(page).first(), "Young");
  await page.getByRole("searchbox").fill("élan");
  await hasRows(page, 1);

  await press(page, "Empty the trash…");
  await sees(page, "Erase 2 memories for good?");
  device.run("restore", old);
  device.run("delete", kept);
  await press(page, "Erase");
  await sees(page, "has changed meanwhile");
  assert.match(device.run("export"), /Kept/);
});

inBrowsers("the address holds search, filters and page, and a new query starts at the top", async (t, open) => {
  const device = deviceWithoutModel();
  importInto(device, Array.from({ length: 250 }, (_, at) => ({ content: `Entry ${at}`, tags: ["all", `tag-${1000 + at}`] })));
  const page = await open((await Served.start(t, device)).page);
  const main = page.getByRole("main");
  const isAt = (top: number): Promise<void> => eventually(`it is at ${top}`, async () => (await main.evaluate((it) => it.scrollTop)) === top);
  await page.getByLabel("Filter by tag").selectOption("all");
  await press(page, "Older");
  await sees(page, "51–100 of 250");
  await isAt(0);
  await main.evaluate((it) => it.scrollTo(0, 900));
  await eventually("that is noted", () => page.evaluate(() => history.state?.top === 900));
  await page.getByRole("searchbox").fill("entry");
  await hasRows(page, 30);
  await isAt(0);
  await page.reload();
  await hasRows(page, 30);
  assert.deepEqual([await page.getByRole("searchbox").inputValue(), await page.getByLabel("Filter by tag").inputValue()], ["entry", "all"]);
  await back(page);
  await sees(page, "51–100 of 250");
  await isAt(900);
  await page.getByLabel("Filter by tag").selectOption("tag-1249");
  await hasRows(page, 1);
});

inBrowsers("the keyboard keeps its place", async (t, open) => {
  const device = deviceWithoutModel();
  for (const text of ["Third", "Second", "First"]) add(device, text);
  const page = await open((await Served.start(t, device)).page);
  const type = async (...keys: string[]): Promise<void> => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await hasRows(page, 3);
  await type("j", "Enter");
  await hasFocus(pane(page));
  await sees(pane(page), "First");
  await type("Tab");
  await hasFocus(buttonOf(page, "Edit"));
  await type("j");
  await sees(pane(page), "Second");
  await type("Delete");
  await hasRows(page, 2);
  await hasFocus(rows(page).filter({ hasText: "Third" }));
  await type("Enter");
  await sees(pane(page), "Third");
  await type("e");
  await hasFocus(field(page, "Text"));
  await type("Escape");
  await hasFocus(pane(page));
  await type("Escape");
  await hasFocus(rows(page).filter({ hasText: "Third" }));
});
