// The page's everyday jobs.
import assert from "node:assert/strict";

import { drop, goTo, hasRows, inBrowsers, pane, press, rows, sees } from "./browser.ts";
import { deviceWithModel, deviceWithoutModel, importInto, Served, syncServerFor } from "./serving.ts";
import { eventually, stop } from "./support.ts";

const beagle = "Our beagle gets sick in cars";
const markup = `<img src=x onerror="document.title='ran'"><script>document.title='ran'</script><b>bold</b>`;

inBrowsers("from an empty replica: add, find, tag, rate, edit, archive, delete, undo and erase", async (t, open) => {
  const device = deviceWithModel();
  const served = await Served.start(t, device);
  const page = await open(served.page);
  await sees(page, "Nothing is remembered yet");
  assert.ok(!page.url().includes(served.key));

  await press(page, "Write the first memory");
  await page.getByLabel("Text", { exact: true }).fill(beagle);
  await page.getByLabel("Tags", { exact: true }).fill("pets");
  await press(page, "Save");
  await hasRows(page, 1);
  device.run("add", "Invoices are due on Friday", "--tag", "work");
  await hasRows(page, 2);

  await page.getByRole("searchbox").pressSequentially("which pet has travel nausea?");
  await sees(rows(page).first(), "close in meaning");
  await sees(rows(page).first(), beagle);
  await page.getByRole("searchbox").fill("");
  await page.getByLabel("Filter by tag").selectOption("work");
  await hasRows(page, 1);
  await page.getByLabel("Filter by tag").selectOption("");

  await page.getByLabel("Add a tag").fill("car");
  await page.keyboard.press("Enter");
  await press(page, "Remove the tag pets");
  await press(page, "Useful");
  await page.getByRole("button", { name: "Useful", pressed: true }).waitFor();
  await press(page, "Edit");
  await page.getByLabel("Text", { exact: true }).fill(`${beagle} and boats`);
  await press(page, "Save");
  await sees(pane(page), /^Earlier/);
  const [old] = (await served.call("GET", "/api/memories?tag=car")).memories.slice(1);
  assert.deepEqual([old.tags, old.metadata.user_rating], [["car"], 1]);

  await press(page, "Archive");
  await hasRows(page, 1);
  await press(page, "With archived");
  await hasRows(page, 2);
  await press(page, "Delete");
  await hasRows(page, 1);
  await press(page, "Undo");
  await hasRows(page, 2);

  for (const ending of ["Restore", "Erase…"]) {
    await goTo(page, "Memories");
    await rows(page).getByText("Invoices").click();
    await press(page, "Delete");
    await pane(page).waitFor({ state: "hidden" });
    await goTo(page, "Trash");
    await rows(page).getByText("Invoices").click();
    await press(page, ending);
  }
  await press(page, "Erase");
  await sees(page, "The trash is empty");
  assert.doesNotMatch(device.run("export"), /Invoices/);
});

inBrowsers("markup in any part of a memory stays text in every view", async (t, open) => {
  const device = deviceWithoutModel();
  const served = await Served.start(t, device);
  const fields = { tags: [markup], memory_type: markup, project: markup, metadata: { title: markup, [markup]: markup } };
  const first = await served.store(markup, fields);
  const versions = [await served.store(`${markup} a`, { supersedes: first }), await served.store(`${markup} b`, { supersedes: first })];
  device.run("link", ...versions, "--type", markup);
  await served.call("DELETE", `/api/memories/${await served.store(`${markup} c`, fields)}`);

  const page = await open(served.page);
  await page.getByRole("searchbox").fill("<script>");
  await page.locator("mark").first().waitFor();
  for (const place of [`memories/${versions[0]}`, `graph/${versions[0]}`, `review/${first}`, "trash", "projects", "tags"]) {
    await page.goto(`${served.url}/#/${place}`);
    await sees(page.getByRole("main"), markup);
    assert.equal(await page.locator("body script, body b, img[onerror]").count(), 0);
  }
  assert.equal(await page.title(), "Waybook");
});

inBrowsers("it works by keyboard alone, and on a narrow, dark screen", async (t, open) => {
  const served = await Served.start(t, deviceWithoutModel());
  await served.store("Invoices are due on Friday");
  const page = await open(served.page, { viewport: { width: 360, height: 700 }, colorScheme: "dark" });
  const { keyboard } = page;
  await hasRows(page, 1);
  await keyboard.press("n");
  await keyboard.type(beagle);
  await keyboard.press("Control+Enter");
  await sees(pane(page), beagle);
  await keyboard.press("Escape");
  await pane(page).waitFor({ state: "hidden" });
  await hasRows(page, 2);

  await keyboard.press("/");
  await keyboard.type("invoi");
  await hasRows(page, 1);
  await sees(rows(page), "exact text");
  await keyboard.press("ArrowDown");
  await keyboard.press("Enter");
  await sees(pane(page), "Invoices");
  await keyboard.press("Delete");
  await sees(page, "No match");
  await keyboard.press("u");
  await hasRows(page, 1);
});

inBrowsers("a long list comes in pages, and the timeline narrows it to a month", async (t, open) => {
  const device = deviceWithoutModel();
  const inMonth = (month: number, day: number): object => ({
    content: `Entry ${month}/${day}`,
    created_at: Date.UTC(2024, month, 2 + day, 12) / 1000,
  });
  importInto(device, [0, 1, 3].flatMap((month) => Array.from({ length: 20 }, (_, day) => inMonth(month, day))));
  const page = await open((await Served.start(t, device)).page);
  await press(page, "Older");
  await sees(page, "51–60 of 60");
  await page.getByLabel("February 2024: 20 memories").click();
  await hasRows(page, 20);
  await sees(rows(page).first(), "Entry 1/19");
});

inBrowsers("the graph's slider goes back to links that have ended", async (t, open) => {
  const device = deviceWithoutModel();
  const served = await Served.start(t, device);
  const [app, before, now] = [await served.store("The app"), await served.store("MySQL"), await served.store("Postgres")];
  device.run("link", app, before, "--type", "uses");
  device.run("unlink", app, before);
  device.run("link", app, now, "--type", "uses");
  const page = await open(served.page);
  await rows(page).getByText("The app").click();
  await page.getByRole("link", { name: "Show the graph" }).click();
  const shows = (...texts: string[]): Promise<void> =>
    eventually(`it shows ${texts}`, async () => `${await page.locator(".node").allTextContents()}` === `${texts}`);
  await shows("The app", "Postgres");
  await page.getByRole("slider").press("Home");
  await shows("The app");
  await page.getByRole("slider").press("ArrowRight");
  await shows("The app", "MySQL");
});

inBrowsers("another device's writes, a conflict with it, and a failing sync all show", async (t, open) => {
  const [laptop, desktop] = [deviceWithoutModel(), deviceWithoutModel()];
  const server = await syncServerFor(t, laptop);
  const served = await Served.start(t, laptop);
  const original = await served.store("Standup is at nine");
  const page = await open(served.page);
  await goTo(page, "Sync");
  await sees(page, "Up to date");
  assert.ok(!(await page.content()).includes(laptop.run("sync", "invite").trim()));
  await press(page, "Show the invite");
  const invite = await page.locator("dialog .copyable code").innerText();
  await press(page, "Close");

  desktop.run("add", "Standup is at nine");
  desktop.run("edit", original, "--content", "Standup is at eleven");
  await served.store("Standup is at ten", { supersedes: original });
  desktop.run("sync", "join", invite);
  await goTo(page, "Review");
  await press(page.locator(".rival", { hasText: "eleven" }), "Keep this one");
  await sees(page.getByRole("main"), "Kept one");
  assert.equal((await served.call("GET", "/api/memories?trash=true")).memories[0].content, "Standup is at ten");

  await stop(server);
  await served.store("Written while the log is away");
  await goTo(page, "Sync");
  await sees(page, "Sync is failing");
  await sees(page, /\d changes?, safe on this device/);
  const { remedy } = (await served.call("GET", "/api/sync")).last_error;
  await sees(page, remedy);
});

inBrowsers("consolidation is previewed, run and undone", async (t, open) => {
  const device = deviceWithoutModel();
  const decision = (topic: string): object => ({ content: `We chose ${topic}`, memory_type: "decision", created_at: 1.6e9 });
  importInto(device, ["Postgres", "Rust", "weekly releases"].map(decision));
  const served = await Served.start(t, device);
  const archived = async (): Promise<number> => (await served.call("GET", "/api/overview")).counts.archived;
  const page = await open(served.page);
  await goTo(page, "Consolidate");
  await page.getByLabel("Plan").selectOption("retain");
  await press(page, "Preview");
  await sees(page, "One summary of 3 decisions from September 2020");
  assert.equal(await archived(), 0);
  await press(page, "Run it");
  await sees(page, "Done: 1 summary, 3 memories archived");
  assert.equal(await archived(), 3);
  await press(page, "Undo this run");
  await sees(page, "The run is undone");
  assert.equal(await archived(), 0);
});

inBrowsers("a dropped file becomes memories, and one that cannot be read says why", async (t, open) => {
  const page = await open((await Served.start(t, deviceWithoutModel())).page);
  await sees(page, "Nothing is remembered yet");
  await drop(page, { "pets.md": beagle, "broken.pdf": "\0\x01\x02" });
  await sees(page, "1 passage stored");
  await sees(page, /broken\.pdf: /i);
  await goTo(page, "Memories");
  await sees(rows(page), beagle);
});

inBrowsers("without the key the page asks for it, and it outlives a restart of the server", async (t, open) => {
  const device = deviceWithoutModel();
  const served = await Served.start(t, device);
  const page = await open(served.url);
  await page.getByLabel("API key").fill("wrong");
  await press(page, "Open");
  await sees(page, "missing or wrong");
  await page.getByLabel("API key").fill(served.key);
  await press(page, "Open");
  await sees(page, "Nothing is remembered yet");

  await stop(served.process);
  await sees(page, "The server cannot be reached");
  device.run("add", beagle);
  await Served.start(t, device, "--listen", new URL(served.url).host);
  await hasRows(page, 1);
  await page.reload();
  await hasRows(page, 1);
});
