// One document in several clones and worktrees, on several devices.
import assert from "node:assert/strict";
import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { agentOn, converge, git, json, pair, repository, texts } from "./devices.ts";
import { deviceWithoutModel } from "./serving.ts";
import { call, scratchFolder } from "./support.ts";

function save(checkout: string, files: Record<string, string>): void {
  mkdirSync(join(checkout, "docs"), { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(checkout, "docs", name), text);
}

test("edits, renames and deletions in another device's clone leave each passage once", async (t) => {
  const [a, b] = await pair(t);
  const [here, there] = [repository("git@example.com:harbor/api.git"), repository("https://example.com/Harbor/api")];
  save(here, { "ferry.md": "At six.", "bus.md": "At seven.", "tram.md": "At eight." });
  a.in(here).run("ingest", "docs", "--tag", "times");
  converge(a, b);
  save(there, { "ferry.md": "# Winter\nAt nine.", "coach.md": "At seven." });
  const reply = await call(await agentOn(t, b.in(there)), "memory_ingest", { directory_path: there });
  assert.match(reply, /Files deleted or renamed since: 2/);
  converge(a, b);
  assert.deepEqual(texts(a), ["# Winter\nAt nine.", "At seven."]);
  assert.match(await call(await agentOn(t, a), "memory_search", { query: "ferry" }), /File: docs\/ferry\.md > Winter/);
  assert.match(a.run("search", "coach"), /At seven\..*docs\/coach\.md/);

  renameSync(join(there, "docs/coach.md"), join(there, "docs/night-bus.md"));
  assert.equal(json(b.in(scratchFolder()), "ingest", "--refresh").files_gone, 1);
  assert.match(b.run("search", "night"), /docs\/night-bus\.md/);
});

test("a worktree of a checkout without a remote has the same documents", () => {
  const [device, main] = [deviceWithoutModel(), repository()];
  save(main, { "ferry.md": "At six." });
  git(main, "add", ".");
  git(main, "commit", "-m", "First");
  device.run("ingest", main);
  git(main, "worktree", "add", "../fix");
  save(join(main, "../fix"), { "ferry.md": "Cancelled." });
  device.run("ingest", join(main, "../fix"));
  assert.deepEqual(texts(device), ["Cancelled."]);

  rmSync(join(main, "../fix"), { recursive: true });
  device.run("ingest", "--refresh");
  assert.deepEqual(texts(device), ["At six."]);
  device.run("ingest", "--forget", main);
  assert.deepEqual(texts(device), []);
});
