// The real clients, and a person who uses one.
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { constants, copyFileSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";

import type { Json } from "../serving.ts";
import { type Ending, scratchFolder, variable, waybook } from "../support.ts";
import { type Api, type Call, chatCompletions, generateContent, messages, Model, responses } from "./model.ts";

assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "the clients must have no network; use tests/clients");

const HANG_MS = 120_000;

interface Client {
  api: Api;
  /** One chat without a terminal. The prompt follows. */
  command: [string, ...string[]];
  /** The variables, and the files in the home, that lead it to the model at this address. */
  settings(url: string): { env: Record<string, string>; files?: Record<string, string> };
  /** Flags in place of what its user would confirm, before tools or hooks may run. */
  consent: { tools?: string[]; hooks?: string[] };
}

export const clients = {
  "claude-code": {
    api: messages,
    command: ["claude", "-p"],
    // The tool search is turned on, so that a tool which it would defer is noticed.
    settings: (url) => ({ env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: "dummy", ENABLE_TOOL_SEARCH: "true" } }),
    consent: { tools: ["--allowedTools", "mcp__waybook"] },
  },
  codex: {
    api: responses,
    command: ["codex", "exec"],
    settings: (url) => ({
      env: { MOCK_KEY: "dummy" },
      files: {
        ".codex/config.toml": `model = "mock"
model_provider = "mock"

[model_providers.mock]
name = "mock"
base_url = "${url}/v1"
wire_api = "responses"
env_key = "MOCK_KEY"
`,
      },
    }),
    consent: { hooks: ["--dangerously-bypass-hook-trust"] },
  },
  gemini: {
    api: generateContent,
    command: ["gemini", "-m", "gemini-2.5-flash", "-p"],
    settings: (url) => ({
      env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: "dummy", GEMINI_CLI_TRUST_WORKSPACE: "true" },
      files: { ".gemini/settings.json": JSON.stringify({ security: { auth: { selectedType: "gemini-api-key" } } }) },
    }),
    consent: { tools: ["--allowed-mcp-server-names", "waybook"] },
  },
  opencode: {
    api: chatCompletions,
    command: ["opencode", "run", "-m", "mock/m"],
    settings(url) {
      const options = { baseURL: `${url}/v1`, apiKey: "dummy" };
      const provider = { mock: { npm: "@ai-sdk/openai-compatible", options, models: { m: {} } } };
      const files = { ".config/opencode/opencode.json": JSON.stringify({ provider }) };
      return { env: { OPENCODE_DISABLE_MODELS_FETCH: "1" }, files };
    },
    consent: {},
  },
} satisfies Record<string, Client>;

export type ClientName = keyof typeof clients;

/** Has a new home, one client, and a git checkout to work in. */
export class User {
  readonly home = scratchFolder();
  readonly checkout = join(scratchFolder(), "tidepool");
  readonly env: Record<string, string>;
  readonly client: Client;
  program = waybook;
  private flags: string[] = [];

  static async of(t: Ending, name: ClientName): Promise<User> {
    return new User(name, await Model.start(t, clients[name].api));
  }

  private constructor(
    readonly name: ClientName,
    readonly model: Model,
  ) {
    this.client = clients[name];
    const { env, files = {} } = this.client.settings(model.url);
    this.env = { HOME: this.home, TMPDIR: scratchFolder(), PATH: `${dirname(process.execPath)}:/usr/bin:/bin`, ...env };
    for (const [file, text] of Object.entries(files)) writeFileSync(withParent(join(this.home, file)), text);
    symlinkSync(resolve(variable("WAYBOOK_CACHE")), withParent(join(this.home, ".cache/waybook")));
    execFileSync("git", ["init", "--quiet", this.checkout], { env: this.env });
  }

  /** Goes on with a copy of Waybook in this folder of the home. */
  installIn(folder: string): void {
    this.program = withParent(join(this.home, folder, "waybook"));
    copyFileSync(waybook, this.program, constants.COPYFILE_FICLONE);
  }

  run(...args: string[]): string {
    return execFileSync(this.program, args, { env: this.env, cwd: this.checkout, encoding: "utf8", stdio: "pipe" });
  }

  setUp(...flags: string[]): void {
    this.run("setup", this.name, ...flags);
    const { tools = [], hooks = [] } = this.client.consent;
    this.flags = flags.includes("--hooks") ? [...tools, ...hooks] : tools;
  }

  /** Has a new chat in which the model follows this script, and returns the model's requests. */
  async chat(prompt: string, ...script: (Call | string)[]): Promise<Json[]> {
    Object.assign(this.model, { script: [...script], requests: [] });
    const [program, ...args] = this.client.command;
    const options = { env: this.env, cwd: this.checkout, timeout: HANG_MS };
    const path = join(variable("CLIENT_PROGRAMS"), program);
    const chat = promisify(execFile)(path, [...args, prompt, ...this.flags], options);
    chat.child.stdin?.end();
    const { stdout, stderr } = await chat;
    assert.equal(this.model.requests.length, script.length, `the chat left its script: ${stdout}${stderr}`);
    return this.model.requests;
  }
}

function withParent(file: string): string {
  mkdirSync(dirname(file), { recursive: true });
  return file;
}
