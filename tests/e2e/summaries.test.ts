// What a summary stands in for can always be found, and what is gone never shows through one.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { add, apart, converge, exported, found, json, neighbours, oldDecisions, pair, rewrite } from "./devices.ts";
import { deviceWithModel, deviceWithoutModel, importInto, type Json } from "./serving.ts";
import { type Device, scratchFolder } from "./support.ts";

/** Which of the first five decisions a search shows, by itself or in a summary. */
function findable(device: Device): number[] {
  return [0, 1, 2, 3, 4].filter((number) => found(device, `q${number}x`).join().includes(`q${number}x`));
}

function summaries(device: Device, ...flags: string[]): Json[] {
  return json(device, "list", "--type", "summary", ...flags).memories;
}

const changes: Record<string, (device: Device, key: string) => unknown> = {
  erases: (device, key) => device.run("erase", key, "--yes"),
  deletes: (device, key) => device.run("delete", key),
  rewrites: (device, key) => rewrite(device, key, "We thought better of it."),
};
for (const [verb, change] of Object.entries(changes)) {
  test(`one device ${verb} a decision while another summarises it, and just the others are found`, async (t) => {
    const [a, b] = await pair(t);
    const [first = ""] = oldDecisions(a, 5);
    converge(a, b);
    apart([a, b], () => [change(a, first), b.run("consolidate", "retain")]);
    for (const device of [a, b]) {
      assert.deepEqual(findable(device), [1, 2, 3, 4]);
      assert.ok(!JSON.stringify(summaries(device)).includes("q0x"));
    }
  });
}

test("a deletion that arrives by import leaves the summary", () => {
  const [source, target] = [deviceWithoutModel(), deviceWithoutModel()];
  const file = join(scratchFolder(), "export.jsonl");
  const [first = ""] = oldDecisions(source, 5);
  oldDecisions(target, 5);
  target.run("consolidate", "retain");
  source.run("delete", first);
  source.run("export", file);
  target.run("import", file);
  assert.deepEqual([findable(target), summaries(target).length], [[1, 2, 3, 4], 1]);
});

test("deleting a summary brings its decisions back, and the next run leaves them", () => {
  const device = deviceWithoutModel();
  const [first = ""] = oldDecisions(device, 5);
  device.run("consolidate", "retain");
  const [{ content_hash: summary }] = summaries(device);
  device.run("delete", summary);
  assert.deepEqual([findable(device), json(device, "show", first).state], [[0, 1, 2, 3, 4], "live"]);
  assert.equal(json(device, "consolidate", "retain").run, null);
  device.run("restore", summary);
  assert.equal(json(device, "show", first).state, "archived");
});

test("deleting summarised decisions one by one makes no new record, and no work for the next run", () => {
  const device = deviceWithoutModel();
  const keys = oldDecisions(device, 30);
  device.run("consolidate", "retain");
  for (const key of keys.slice(0, 4)) device.run("delete", key);
  assert.deepEqual([exported(device, "link").length, summaries(device, "--trash")], [30, []]);
  assert.match(summaries(device)[0].content, /\(26 decisions\)/);
  assert.deepEqual([findable(device), json(device, "consolidate", "retain").run], [[4], null]);
});

test("a project finds its reflexions, although their summary is for all projects", () => {
  const device = deviceWithoutModel();
  const row = { memory_type: "reflexion", created_at: "2024-03-05", metadata: { project: "harbor" } };
  const rows = ["Test before deploying.", "Ask for the log sooner."].map((content) => ({ ...row, content }));
  importInto(device, rows);
  assert.equal(json(device, "consolidate", "retain").totals.reflexions, 2);
  assert.deepEqual(found(device, "deploying", "--project", "harbor"), ["Test before deploying."]);
});

test("a cluster's summary that was deleted stays deleted", () => {
  const device = deviceWithModel();
  for (const how of ["with backoff", "five times", "with jitter", "with a key", "for a minute", "at most once"]) {
    add(device, `Retry failed payment API calls ${how}`);
  }
  assert.equal(json(device, "consolidate", "run").totals.clusters, 1);
  device.run("delete", summaries(device)[0].content_hash);
  add(device, "Retry failed payment API calls in the background");
  device.run("consolidate", "run");
  assert.deepEqual(summaries(device), []);
});

test("the summary that follows an erasure keeps the user's tags and links", () => {
  const device = deviceWithoutModel();
  const [first = ""] = oldDecisions(device, 5);
  device.run("edit", first, "--add-tag", "quokka");
  device.run("consolidate", "retain");
  const [[{ content_hash: summary }], other] = [summaries(device), add(device, "See the minutes")];
  device.run("link", summary, other);
  device.run("edit", summary, "--add-tag", "pinned");
  device.run("erase", first, "--yes");
  const [{ tags, content }] = summaries(device);
  assert.deepEqual([tags, neighbours(device, other), findable(device)], [["pinned"], [content], [1, 2, 3, 4]]);
});
