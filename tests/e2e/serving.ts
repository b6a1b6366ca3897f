// `waybook serve` as a real process, and a plain client for it.
import assert from "node:assert/strict";
import type { ChildProcess } from "node:child_process";
import { writeFileSync } from "node:fs";
import { type IncomingHttpHeaders, request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { TestContext } from "node:test";

import { Device, launch, scratchFolder, stop } from "./support.ts";

export type Json = ReturnType<typeof JSON.parse>;

export interface Reply {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
}

export class Served {
  readonly url: string;
  readonly key: string;

  private constructor(
    readonly process: ChildProcess,
    /** The address that it printed. */
    readonly page: string,
  ) {
    const address = new URL(page);
    [this.url, this.key] = [address.origin, address.hash.replace("#key=", "")];
  }

  /** It is stopped when the test ends. */
  static async start(t: Pick<TestContext, "after">, device: Device, ...flags: string[]): Promise<Served> {
    const listen = flags.includes("--listen") ? [] : ["--listen", "127.0.0.1:0"];
    const args = ["serve", ...listen, ...flags];
    const [child, [, page = ""]] = await launch(device.program, args, device.env, /Open (\S+)\n/);
    t.after(() => stop(child));
    return new Served(child, page);
  }

  /** Sends just these headers. Unlike `fetch`, it can set any. */
  send(method: string, path: string, headers: Record<string, string> = {}, body?: string | Buffer): Promise<Reply> {
    return new Promise((resolve, reject) => {
      const sent = request(this.url + path, { method, headers }, (reply) => {
        text(reply).then((text) => resolve({ status: reply.statusCode ?? 0, headers: reply.headers, text }), reject);
      });
      sent.on("error", reject).end(body);
    });
  }

  /** Makes a call with the key, which must be answered with this status. */
  async call(method: string, path: string, body?: unknown, status = 200): Promise<Json> {
    const reply = await this.send(method, path, { "X-API-Key": this.key }, JSON.stringify(body));
    assert.equal(reply.status, status, `${method} ${path}: ${reply.text}`);
    return JSON.parse(reply.text);
  }

  async store(content: string, fields: object = {}): Promise<string> {
    return (await this.call("POST", "/api/memories", { content, ...fields })).content_hash;
  }
}

export function deviceWithModel(): Device {
  const device = new Device();
  device.run("model", "pull");
  return device;
}

/** It is quicker where meaning does not matter. */
export function deviceWithoutModel(program?: string): Device {
  const device = new Device(program);
  device.env.WAYBOOK_MODEL = scratchFolder();
  return device;
}

/** Imports memories in mcp-memory-service's shape. */
export function importInto(device: Device, memories: object[]): void {
  const file = join(scratchFolder(), "memories.json");
  writeFileSync(file, JSON.stringify(memories));
  device.run("import", file);
}

/** Starts a sync server, and has the device sync through it. */
export async function syncServerFor(t: Pick<TestContext, "after">, device: Device): Promise<ChildProcess> {
  const token = "a-token-for-the-tests-0123456789";
  const flags = ["serve", "--listen", "127.0.0.1:0", "--data", scratchFolder()];
  const ready = /listening on (http:\/\/[\d.]+:\d+)\D/;
  const [server, [, url = ""]] = await launch("waybook-server", flags, { WAYBOOK_SERVER_TOKEN: token }, ready);
  t.after(() => stop(server));
  device.run("sync", "init", url, "--token", token);
  return server;
}
