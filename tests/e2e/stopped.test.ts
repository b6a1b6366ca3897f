// Processes that are stopped or paused, and a clock that was wrong.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";

import { add, addBacklog, agentOn, finds, json, pair } from "./devices.ts";
import { deviceWithoutModel, type Json } from "./serving.ts";
import { call, type Device, eventually, scratchFolder } from "./support.ts";

async function health(device: Device): Promise<Json> {
  return JSON.parse(await device.runAside("health", "--json"));
}

async function waits(device: Device): Promise<Json[]> {
  return (await health(device)).waits ?? [];
}

describe("beside a process that stands still", { concurrency: true }, () => {
  test("health names a stopped leader, and another takes over", async (t) => {
    const [a, b] = await pair(t);
    const [leader, there] = [a.start(t, "mcp"), await agentOn(t, b)];
    await call(there, "memory_store", { content: "First: puffin" });
    await eventually("the leader syncs", () => a.run("list").includes("puffin"));
    await eventually("it is stopped outside a write", async () => {
      leader.kill("SIGSTOP");
      const isWriting = (await waits(a)).some((it) => it.what === "writing");
      return !(isWriting && leader.kill("SIGCONT"));
    });
    await eventually("health names it", async () => (await waits(a)).length > 0);
    assert.deepEqual(await waits(a), [{ what: "sync", process: leader.pid }]);

    const here = await agentOn(t, a);
    await call(here, "memory_store", { content: "Second: walrus" });
    await eventually("the other takes over", () => finds(there, "walrus"));
    leader.kill("SIGCONT");
    await call(there, "memory_store", { content: "Third: otter" });
    await eventually("sync goes on", () => finds(here, "otter"));
    assert.notEqual((await health(a)).sync.process, leader.pid);
    await a.runAside("sync", "verify");
  });

  test("readers go on, and a writer gives up and names a stopped import", async (t) => {
    const [device, file] = [deviceWithoutModel(), join(scratchFolder(), "many.jsonl")];
    const key = add(device, "The ferry leaves at six");
    const line = (_: unknown, number: number): string => JSON.stringify({ kind: "memory", content: `Row ${number}` });
    writeFileSync(file, Array.from({ length: 50_000 }, line).join("\n"));
    const importing = device.start(t, "import", file);
    await eventually("it has begun", async () => (await health(device)).counts.memories > 1);
    await eventually("it is stopped within a write", async () => {
      importing.kill("SIGSTOP");
      return (await waits(device)).length > 0 || !importing.kill("SIGCONT");
    });
    assert.deepEqual(await waits(device), [{ what: "writing", process: importing.pid }]);

    const copy = join(scratchFolder(), "copy");
    for (const reader of [["list"], ["search", "ferry"], ["show", key], ["export", copy], ["backup", copy]]) {
      assert.notEqual(await device.runAside(...reader), "");
    }
    const agent = await agentOn(t, device);
    const named = new RegExp(`held by process ${importing.pid}\\b`);
    const writers = [device.runAside("add", "One"), call(agent, "memory_store", { content: "Two" })];
    await Promise.all(writers.map((writer) => assert.rejects(writer, named)));
    assert.ok(await finds(agent, "ferry"));
    importing.kill("SIGCONT");
    await call(agent, "memory_store", { content: "Two" });
  });

  test("an erasure stalls no writer, and finishes when a paused export ends", async (t) => {
    const [device] = await pair(t);
    addBacklog(device, 100, 4000);
    const key = add(device, "The vault code is zebrafish");
    const agent = await agentOn(t, device);
    const exporting = device.start(t, "export");
    await once(exporting.stdout, "readable");

    assert.equal(JSON.parse(await device.runAside("erase", key, "--yes", "--json")).awaits_reader, true);
    await call(agent, "memory_store", { content: "Meanwhile" });
    await device.runAside("sync");
    assert.deepEqual(await waits(device), [{ what: "an erasure", process: exporting.pid }]);
    await once(exporting.stdout.resume(), "end");
    await eventually("the text has left the files", () => !device.holds("zebrafish"));
  });

  test("consolidation goes on after a run by a clock that was years ahead", async (t) => {
    const device = deviceWithoutModel();
    add(device, "The ferry leaves at six");
    execFileSync("faketime", ["+5 years", device.program, "consolidate", "run", "yearly"], { env: device.env, stdio: "pipe" });
    const daysToWait = (): number =>
      (Date.parse(json(device, "consolidate", "status").jobs[0].next_run) - Date.now()) / 86_400_000;
    assert.ok(daysToWait() < 0.01);
    await agentOn(t, device);
    await eventually("the scheduler has run", () => Math.round(daysToWait()) === 1);
  });
});
