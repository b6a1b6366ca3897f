// Times sync on bad links, and the server and a request's memory under strain, for each build.
// Usage: npm run bench:links -- FOLDER_OF_PROGRAMS… [--only WORD]
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";

import { addBacklog, agentOn, countOf, finds, keepWriting, share } from "../e2e/devices.ts";
import { Link } from "../e2e/link.ts";
import { administer, ownServer, token, tursoServer } from "../e2e/logs.ts";
import { deviceWithoutModel } from "../e2e/serving.ts";
import { call, type Device, type Ending, eventually, scratchFolder } from "../e2e/support.ts";

type Client = Awaited<ReturnType<typeof agentOn>>;

const NOTES = 5;

class Run implements Ending {
  private readonly cleanUps: (() => unknown)[] = [];

  constructor(readonly programs: string) {}

  after(cleanUp: () => unknown): void {
    this.cleanUps.unshift(cleanUp);
  }

  async end(): Promise<void> {
    for (const cleanUp of this.cleanUps.splice(0)) await cleanUp();
  }

  device(): Device {
    return deviceWithoutModel(resolve(this.programs, "waybook"));
  }

  /** The first is behind the link. */
  async pair(url?: string): Promise<[Link, Device, Device]> {
    const [far, near, target] = [this.device(), this.device(), url ?? (await ownServer(this, this.programs))];
    share(target, far, near);
    const link = await Link.to(this, target);
    far.moveTo(link.url);
    return [link, far, near];
  }
}

async function secondsUntil(condition: () => Promise<boolean>): Promise<number> {
  const started = performance.now();
  return eventually("it ends", condition).then(() => (performance.now() - started) / 1000, () => Infinity);
}

function shown(seconds: number): string {
  return seconds === Infinity ? "not in 180 s" : `${seconds.toFixed(1)} s`;
}

async function slowestNote(from: Client, to: Client, everyMs: number): Promise<number> {
  const note = async (_: unknown, number: number): Promise<number> => {
    const content = `Note ${randomUUID()}`;
    await sleep((number + 1) * everyMs);
    await call(from, "memory_store", { content });
    return secondsUntil(() => finds(to, content));
  };
  return Math.max(...(await Promise.all(Array.from({ length: NOTES }, note))));
}

async function slowLink(run: Run, isUp: boolean): Promise<string> {
  const [link, far, near] = await run.pair();
  addBacklog(isUp ? far : near, 700, 4000);
  await near.runAside("sync");
  link.quality = { roundTripMs: 100, kilobits: 256 };
  const [there, here] = [await agentOn(run, near), await agentOn(run, far)];
  const all = secondsUntil(async () => (await countOf(isUp ? there : here)) === 700 + 2 * NOTES);
  const notes = await Promise.all([slowestNote(here, there, 13_000), slowestNote(there, here, 13_000)]);
  const [taken, bytes] = [await all, (isUp ? link.up : link.down).bytes];
  return `${shown(taken)} for ${(bytes / 1e6).toFixed(2)} MB; notes out ${notes.map(shown).join(", in ")}`;
}

async function backlog(run: Run): Promise<string> {
  const [link, far, near] = await run.pair();
  addBacklog(far, 600, 4000);
  link.quality = { roundTripMs: 300, kilobits: 5000 };
  keepWriting(run, await agentOn(run, near), 1000);
  const started = performance.now();
  const outcome = await far.runAside("sync").then(() => "ends", () => "gives up");
  const seconds = ((performance.now() - started) / 1000).toFixed(1);
  return `${outcome} after ${seconds} s and ${(link.up.bytes / 2.4e6).toFixed(2)} times the text`;
}

async function busyTurso(run: Run): Promise<string> {
  const [link, far, near] = await run.pair(await tursoServer(run));
  link.quality = { roundTripMs: 600 };
  const [there, here] = [await agentOn(run, near), await agentOn(run, far)];
  keepWriting(run, there, 100);
  return shown(await slowestNote(here, there, 3100));
}

async function sixteenDevices(run: Run): Promise<string> {
  const link = await Link.to(run, await ownServer(run, run.programs));
  const [first, ...others] = [run.device(), ...Array.from({ length: 15 }, () => run.device())];
  share(link.target, first, ...others);
  link.quality = { roundTripMs: 50 };
  for (const device of [first, ...others]) device.moveTo(link.url);
  const agents = await Promise.all([first, ...others].map((device) => agentOn(run, device)));
  const write = async (agent: Client, index: number): Promise<void> => {
    await sleep(index * 31);
    for (let number = 0; number < 60; number++) {
      await Promise.all([call(agent, "memory_store", { content: `Note ${number} of ${index}` }), sleep(500)]);
    }
  };
  await Promise.all(agents.map(write));
  const taken = await secondsUntil(async () => (await Promise.all(agents.map(countOf))).every((it) => it === 960));
  return `${link.refusals} of ${link.appends} refused; converged ${shown(taken)} after the last write`;
}

async function compaction(run: Run): Promise<string> {
  const [data, large] = [scratchFolder(), run.device()];
  const url = await ownServer(run, run.programs, data);
  addBacklog(large, 400, 500_000);
  await large.runAside("sync", "init", url, "--token", token);
  const small = run.device();
  await small.runAside("sync", "init", url, "--token", administer(data, "token", "create", "--space", "small"));
  // Every start brings on a rewrite.
  await run.end();
  small.moveTo(await ownServer(run, run.programs, data));
  let longest = 0;
  for (const end = Date.now() + 20_000; Date.now() < end; ) {
    const started = performance.now();
    await small.runAside("sync");
    longest = Math.max(longest, performance.now() - started);
  }
  return `${longest.toFixed(0)} ms`;
}

async function largeRequests(run: Run): Promise<string> {
  const many = (item: string): string => Array(Math.floor(8e6 / (item.length + 1))).fill(item).join(",");
  const peaks = [];
  for (const args of [`"metadata":{"a":[${many('{"a":1}')}]}`, `"tags":[${many('"a"')}]`, `"tags":"${many("a")}"`]) {
    const server = run.device().start(run, "mcp");
    const replies = createInterface(server.stdout);
    const peakAfter = async (method: string, params: string): Promise<number> => {
      server.stdin.write(`{"jsonrpc":"2.0","id":1,"method":"${method}","params":${params}}\n`);
      await once(replies, "line");
      await sleep(300);
      return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, "utf8"))?.[1]) * 1024;
    };
    const hello = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "bench", version: "1" } };
    const before = await peakAfter("initialize", JSON.stringify(hello));
    const after = await peakAfter("tools/call", `{"name":"memory_store","arguments":{"content":"x",${args}}}`);
    peaks.push(((after - before) / 8e6).toFixed(1));
  }
  return `${peaks.join(", ")} times its size`;
}

const cases: Record<string, (run: Run) => Promise<string>> = {
  "Pushing 3 MB at 256 kbit/s": (run) => slowLink(run, true),
  "Pulling 3 MB at 256 kbit/s": (run) => slowLink(run, false),
  "A backlog at 150 ms each way and 5 Mbit/s, against a write a second": backlog,
  "One note to Turso at 300 ms each way, against ten writes a second": busyTurso,
  "Appends of 16 devices that each write twice a second": sixteenDevices,
  "The longest sync of one space while the server rewrites 200 MB of another": compaction,
  "Memory for 8 MB of small objects, of tags in an array, and of tags in a text": largeRequests,
};

const { positionals, values } = parseArgs({ allowPositionals: true, options: { only: { type: "string", default: "" } } });
console.log(`| | ${positionals.join(" | ")} |\n|---${"|---".repeat(positionals.length)}|`);
for (const [name, measure] of Object.entries(cases).filter(([name]) => name.includes(values.only))) {
  const cells = [];
  for (const run of positionals.map((programs) => new Run(resolve(process.env.INIT_CWD ?? "", programs)))) {
    cells.push(await measure(run).finally(() => run.end()));
  }
  console.log(`| ${name} | ${cells.join(" | ")} |`);
}
