// What reaches the model in each real client, after `waybook setup`.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, readlinkSync, realpathSync } from "node:fs";
import { test } from "node:test";

import type { Json } from "../serving.ts";
import { eventually } from "../support.ts";
import { type ClientName, clients, User } from "./clients.ts";

const FACT = "Our beagle gets sick in cars, so give him a ginger tablet before a long drive";
const QUESTION = "What should I give our beagle before a long drive?";

const holds = (request: Json, text: string): boolean => JSON.stringify(request).includes(text);
const lastTurn = (request: Json): string =>
  JSON.stringify((request.messages ?? request.input ?? request.contents).at(-1));
const memories = (user: User, ...flags: string[]): string[] =>
  JSON.parse(user.run("list", "--json", ...flags)).memories.map((it: Json) => it.content);
const talk = (user: User): string[][] =>
  JSON.parse(user.run("chats", "list", "--json"))
    .chats.flatMap((chat: Json) => JSON.parse(user.run("chats", "show", chat.id, "--json")).exchanges)
    .map((it: Json) => [it.client, it.project, it.request, ...it.answers]);

/** The variables of each process that runs this program. */
function environmentsOf(program: string): string[][] {
  return readdirSync("/proc").flatMap((id) => {
    try {
      if (readlinkSync(`/proc/${id}/exe`) !== realpathSync(program)) return [];
      return [readFileSync(`/proc/${id}/environ`, "utf8").split("\0")];
    } catch {
      return []; // It is no process, or another user's, or it has ended.
    }
  });
}

for (const name of Object.keys(clients) as ClientName[]) {
  test(`${name} offers the tools at once, stores in one chat and recalls in the next`, async (t) => {
    const user = await User.of(t, name);
    const { api } = user.client;
    user.setUp();

    const store = { tool: "memory_store", args: { content: FACT } };
    const [first, stored] = await user.chat("Remember this", store, "Noted.");
    const offered = api.offered(first);
    for (const tool of ["memory_store", "memory_search"]) {
      assert.ok(offered.includes(api.nameOf(tool)), `${tool} is not among ${offered.join(", ")}`);
    }
    assert.deepEqual(memories(user), [FACT], `it was not stored: ${lastTurn(stored)}`);

    const search = { tool: "memory_search", args: { query: "which pet has travel nausea?" } };
    const [before, after] = await user.chat("Look it up", search, "The beagle.");
    assert.ok(!holds(before, FACT), "the model knew before it searched");
    assert.ok(holds(after, FACT), `it was not found: ${lastTurn(after)}`);
  });

  test(`${name} keeps a history from which only the talk is imported`, async (t) => {
    const user = await User.of(t, name);
    user.run("add", FACT, "--global");
    user.setUp(...(name === "opencode" ? [] : ["--hooks", "--recall"]));
    await user.chat(QUESTION, { tool: "memory_search", args: { query: "beagle" } }, "Ginger.");

    const report = JSON.parse(user.run("chats", "import", "--json"));
    assert.deepEqual([report.unknown_rows, report.warnings], [0, []]);
    // OpenCode's command line puts an argument with spaces in quotes.
    const asked = name === "opencode" ? `"${QUESTION}"` : QUESTION;
    assert.deepEqual(talk(user), [[name, "tidepool", asked, "Ginger."]]);
  });
}

for (const name of ["claude-code", "codex", "gemini"] as const) {
  for (const folder of ["bin", "Zoë van Dijk"]) {
    test(`${name} gives the model the brief and a fitting memory, with the program in "${folder}"`, async (t) => {
      const user = await User.of(t, name);
      const [decision, aside] = ["We chose Postgres for row-level security", "Invoices are due on Friday"];
      user.installIn(folder);
      user.run("add", decision, "--type", "decision");
      user.run("add", aside, "--global");
      const key = user.run("add", FACT, "--global").slice(0, 12);
      assert.match(key, /^[0-9a-f]{12}$/);
      assert.ok(!user.run("hook", "start").includes(FACT), "the brief must leave this memory to the prompt's hook");
      user.setUp("--hooks", "--recall");

      const [request] = await user.chat(QUESTION, "Ginger.");
      for (const text of [decision, FACT, key]) assert.ok(holds(request, text), `the model did not get "${text}"`);
      assert.ok(!holds(request, aside), "the model got a memory that does not fit");
    });
  }

  test(`${name} leaves a note that quotes the request and the answer`, async (t) => {
    const user = await User.of(t, name);
    const request = "Find out why the nightly export of invoices fails";
    const answer = "The export fails because the staging database closes idle connections after a minute.";
    user.setUp("--hooks", "--notes");
    await user.chat(request, answer);

    // Not every client waits for its last hook.
    const notes = (): string[] => memories(user, "--type", "session_summary");
    await eventually("a note was stored", () => notes().length > 0);
    const [note = "", ...others] = notes();
    for (const text of [request, answer]) assert.ok(note.includes(text), `no "${text}" in: ${note}`);
    assert.deepEqual(others, []);
  });

  test(`${name} has its chat imported when that ends`, async (t) => {
    const user = await User.of(t, name);
    user.setUp("--hooks", "--chats");
    await user.chat(QUESTION, "Ginger.");
    await eventually("the chat was imported", () => talk(user).length > 0);
    assert.deepEqual(talk(user), [[name, "tidepool", QUESTION, "Ginger."]]);
  });
}

for (const name of ["codex", "gemini"] as const) {
  test(`${name} passes a mirror, a proxy and a token on to the server, as they are when it runs`, async (t) => {
    const user = await User.of(t, name);
    // Left to itself, Codex withholds all three, and Gemini the token.
    const variables = (url: string, token: string) => ({ HF_ENDPOINT: url, HTTPS_PROXY: url, HF_TOKEN: token });
    // No other process runs this copy.
    user.installIn("bin");
    Object.assign(user.env, variables("http://127.0.0.1:1", "old-dummy"), { NO_PROXY: "127.0.0.1" });
    user.setUp();

    const current = variables(user.model.url, "new-dummy");
    Object.assign(user.env, current);
    let seen: string[] = [];
    user.model.onRequest = () => (seen = environmentsOf(user.program).flat());
    await user.chat("Look it up", { tool: "memory_search", args: { query: "beagle" } }, "Nothing.");
    for (const setting of Object.entries(current).map((it) => it.join("="))) {
      assert.ok(seen.includes(setting), `no ${setting} among ${seen.join(" ")}`);
    }
  });
}
