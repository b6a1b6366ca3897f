// Real processes for the end-to-end tests.
import assert from "node:assert/strict";
import { type ChildProcess, type ChildProcessWithoutNullStreams, execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

export const programs = process.env.WAYBOOK_PROGRAMS ?? fileURLToPath(new URL("../../target/debug", import.meta.url));
export const waybook = resolve(programs, "waybook");

const HANG_MS = 180_000;

/** Whatever cleans up when it ends, such as a test. */
export interface Ending {
  after(cleanUp: () => unknown): void;
}

const scratch = mkdtempSync(join(tmpdir(), "waybook-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

export function variable(name: string): string {
  const value = process.env[name];
  assert.ok(value, `${name} is not set; use tests/run or tests/compat`);
  return value;
}

/** A folder that is removed when the tests end. */
export function scratchFolder(): string {
  return mkdtempSync(join(scratch, "folder-"));
}

/** Starts a program, and waits for it to print something that matches. */
export async function launch(
  program: string,
  args: string[],
  env: NodeJS.ProcessEnv,
  ready: RegExp,
): Promise<[ChildProcess, RegExpExecArray]> {
  const child = spawn(resolve(programs, program), args, { env, stdio: ["ignore", "pipe", "pipe"] });
  let printed = "";
  return new Promise((resolve, reject) => {
    const read = (chunk: Buffer): void => {
      const match = ready.exec((printed += chunk.toString()));
      if (match) resolve([child, match]);
    };
    child.stdout.on("data", read);
    child.stderr.on("data", read);
    child.on("error", reject).on("exit", () => reject(new Error(`${program} ended: ${printed}`)));
  });
}

export async function stop(child: ChildProcess): Promise<void> {
  if (child.kill()) await once(child, "exit");
}

/** Waits for a condition. The limit is there to end a test that would hang. */
export async function eventually(what: string, condition: () => Promise<boolean> | boolean): Promise<void> {
  const deadline = Date.now() + HANG_MS;
  while (!(await condition())) {
    assert.ok(Date.now() < deadline, `it never happened that ${what}`);
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
}

/** Calls a tool that must succeed, and returns its text. */
export async function call(client: Client, name: string, args: Record<string, unknown>): Promise<string> {
  const result = await client.callTool({ name, arguments: args });
  const text = (result.content as { text: string }[])[0]?.text ?? "";
  assert.ok(!result.isError, text);
  return text;
}

/** One machine, with a home of its own. */
export class Device {
  readonly home = scratchFolder();
  readonly env = { ...process.env, WAYBOOK_HOME: this.home } as Record<string, string>;
  /** Where commands run, and agents start. */
  folder = this.home;

  /** Changing the program is an upgrade. */
  constructor(public program = waybook) {}

  run(...args: string[]): string {
    return execFileSync(this.program, args, { env: this.env, cwd: this.folder, encoding: "utf8", stdio: "pipe" });
  }

  /** Like `run`, while the test goes on. The limit is there to end a test that would hang. */
  async runAside(...args: string[]): Promise<string> {
    const options = { env: this.env, cwd: this.folder, timeout: HANG_MS, killSignal: "SIGKILL" } as const;
    return (await promisify(execFile)(this.program, args, options)).stdout;
  }

  /** A process that the test may stop, and that ends with it. */
  start(t: Ending, ...args: string[]): ChildProcessWithoutNullStreams {
    const child = spawn(this.program, args, { env: this.env, cwd: this.folder });
    t.after(() => child.kill("SIGKILL"));
    return child;
  }

  in(folder: string): this {
    this.folder = folder;
    return this;
  }

  /** Changes the address of its log without a round of sync, as a change of networks would. */
  moveTo(url: string): void {
    const file = join(this.home, "sync.json");
    const settings = JSON.parse(readFileSync(file, "utf8"));
    writeFileSync(file, JSON.stringify({ ...settings, remote: { ...settings.remote, url } }));
  }

  /** Whether any file of its home holds this text. */
  holds(text: string): boolean {
    const entries = readdirSync(this.home, { recursive: true, withFileTypes: true }).filter((it) => it.isFile());
    return entries.some((it) => readFileSync(join(it.parentPath, it.name)).includes(text));
  }

  /** An agent's connection, through the official SDK. */
  async connect(...flags: string[]): Promise<Client> {
    const client = new Client({ name: "tests", version: "1" });
    const server = { command: this.program, args: ["mcp", ...flags], env: this.env, cwd: this.folder };
    await client.connect(new StdioClientTransport(server));
    return client;
  }
}
