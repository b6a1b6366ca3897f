// Requests that cannot be read, and text that could do harm on its way out.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { add } from "./devices.ts";
import { deviceWithoutModel, type Json, Served } from "./serving.ts";
import { scratchFolder } from "./support.ts";

const hello = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "tests", version: "1" } };

/** The replies after the handshake, in the order of their ids. */
function replies(...lines: (string | Buffer)[]): Json[] {
  const { program, env } = deviceWithoutModel();
  const start = JSON.stringify({ jsonrpc: "2.0", id: 0, method: "initialize", params: hello });
  const input = Buffer.concat([start, ...lines].flatMap((line) => [Buffer.from(line), Buffer.from("\n")]));
  const printed = execFileSync(program, ["mcp"], { env, input, encoding: "utf8", stdio: "pipe" });
  const all = printed.trimEnd().split("\n").map((line) => JSON.parse(line));
  return all.filter((it) => it.id !== 0).sort((a, b) => a.id - b.id);
}

/** As the official SDK writes it, with the id last. */
function store(id: number, args: string): string {
  return `{"method":"tools/call","params":{"name":"memory_store","arguments":{${args}}},"jsonrpc":"2.0","id":${id}}`;
}

const said = (reply: Json): string => reply.error?.message ?? reply.result.content[0].text;

test("every request on stdio gets an answer with its id, and the reason", () => {
  const cases: [(id: number) => string | Buffer, RegExp][] = [
    [(id) => store(id, '"content":"half \\ud83d"'), /half a character/],
    [(id) => store(id, '"content":"other half \\ude00"'), /half a character/],
    [(id) => store(id, '"content":"x","metadata":{"n":1e999}'), /number out of range/],
    [(id) => store(id, `"content":"${"x".repeat(9 << 20)}"`), /8 MiB/],
    [(id) => store(id, `"content":"x","metadata":${"[".repeat(500)}${"]".repeat(500)}`), /recursion limit/],
    [(id) => Buffer.from(store(id, '"content":"caf\xe9"'), "latin1"), /unicode/],
    [(id) => `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":{"n":NaN}}`, /not JSON/],
    [(id) => `{"id":${id},"method":"ping"}`, /JSON-RPC/],
    [(id) => store(id, `"after":"${"a ".repeat(1e6)}"`).replace("store", "search"), /after is too large/],
    [(id) => `[${store(id, '"content":"In a batch"')}]`, /stored/],
    [(id) => `[${store(id, `"content":"${"x".repeat(9 << 20)}"`)}]`, /8 MiB/],
    [(id) => store(id, '"content":"Still there"'), /stored/],
  ];
  const answers = replies(...cases.map(([line], index) => line(index + 1)), "a stray line", '{"method":"\\ud83d"}');
  assert.deepEqual(answers.map((it) => it.id), cases.map((_, index) => index + 1));
  cases.forEach(([, reason], index) => assert.match(said(answers[index]), reason));
  for (const id of [1.5, null]) assert.equal(replies(`{"jsonrpc":"2.0","id":${id},"method":"ping"}`)[0].id, id);
});

test("a request of very many small parts is refused before it is parsed", async (t) => {
  const many = (item: string): string => Array(Math.floor(7e6 / (item.length + 1))).fill(item).join(",");
  const cases = [`"metadata":{"a":[${many('{"a":1}')}]}`, `"tags":[${many('"a"')}]`, `"tags":"${many("a")}"`, `"tags":"[${many("1")}]"`];
  const answers = replies(...cases.map((args, index) => store(index + 1, `"content":"x",${args}`)));
  const served = await Served.start(t, deviceWithoutModel());
  for (const [index, args] of cases.entries()) {
    const reply = await served.send("POST", "/api/memories", { "X-API-Key": served.key }, `{"content":"x",${args}}`);
    for (const text of [said(answers[index]), reply.text]) assert.match(text, /the limit is \d+ (objects|values)/);
  }
});

test("an export steers no terminal, and a pipe gets the text as it is", () => {
  const [device, text] = [deviceWithoutModel(), "Title \x1b]0;owned\x07 \x9b2J \u202e"];
  add(device, text, "--meta", `note=${text}`);
  for (const format of ["markdown", "jsonl", "mcp-memory-service"]) {
    const command = `"${device.program}" export --format ${format}`;
    const shown = execFileSync("script", ["-qec", command, "/dev/null"], { env: device.env, encoding: "utf8", stdio: "pipe" });
    assert.ok(shown.includes("owned") && ![..."\x1b\x07\x9b\u202e"].some((it) => shown.includes(it)), format);
  }
  assert.ok(device.run("export", "--format", "markdown").includes(text));
});

test("a tilde means the home folder wherever a path is given", () => {
  const [device, home] = [deviceWithoutModel(), scratchFolder()];
  device.in(scratchFolder()).env.HOME = home;
  add(device, "The ferry leaves at six");
  writeFileSync(join(home, "notes.md"), "Tides turn at noon");
  for (const command of ["export", "backup"]) device.run(command, `~/${command}.copy`);
  device.run("import", "~/export.copy");
  device.run("ingest", "~/notes.md");
  device.run("hook", "start", "--home", "~/other");
  assert.ok(["export.copy", "backup.copy", "other"].every((name) => existsSync(join(home, name))));
  assert.deepEqual(readdirSync(device.folder), []);

  delete device.env.WAYBOOK_MODEL;
  writeFileSync(join(device.home, "config.toml"), 'model = "~/no-model"');
  assert.equal(JSON.parse(device.run("health", "--json")).model, join(home, "no-model"));
});

test("calls whose bodies never end keep no other from its turn", async (t) => {
  const served = await Served.start(t, deviceWithoutModel());
  const headers = { "X-API-Key": served.key, "Content-Length": "100" };
  for (let count = 0; count < 4 * availableParallelism(); count += 1) {
    const stalled = request(`${served.url}/api/search`, { method: "POST", headers }).on("error", () => undefined);
    t.after(() => stalled.destroy());
    await new Promise((sent) => stalled.write("{", sent));
  }
  assert.match(await served.store("The ferry leaves at six"), /^\w{64}$/);
});
