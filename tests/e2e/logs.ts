// Our server and Turso's, as real processes on loopback.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { resolve } from "node:path";

import { type Ending, eventually, launch, programs, scratchFolder, stop, variable } from "./support.ts";

export const token = "a-token-for-the-tests-0123456789";

/** `folder` holds the program. */
export async function ownServer(t: Ending, folder = programs, data = scratchFolder(), ...more: string[]): Promise<string> {
  const flags = ["serve", "--listen", "127.0.0.1:0", "--data", data, ...more];
  const [program, ready] = [resolve(folder, "waybook-server"), /listening on (http:\/\/[\d.]+:\d+)\D/];
  const tokens = { WAYBOOK_SERVER_TOKEN: token, WAYBOOK_METRICS_TOKEN: token };
  const [server, [, url = ""]] = await launch(program, flags, tokens, ready);
  t.after(() => stop(server));
  return url;
}

/** Runs one of the server's other commands. */
export function administer(data: string, ...args: string[]): string {
  const options = { encoding: "utf8", stdio: "pipe" } as const;
  return execFileSync(resolve(programs, "waybook-server"), [...args, "--data", data], options).trim();
}

export async function tursoServer(t: Ending): Promise<string> {
  const port = await claimPort(t);
  const flags = ["server.db", "--sync-server", `127.0.0.1:${port}`];
  const server = spawn(variable("TURSODB"), flags, { cwd: scratchFolder(), stdio: ["ignore", "ignore", "pipe"] });
  let printed = "";
  server.stderr.on("data", (chunk: Buffer) => (printed += chunk.toString()));
  t.after(() => stop(server));
  await eventually("Turso's server listens", () => {
    assert.equal(server.exitCode, null, `Turso's server ended: ${printed}`);
    return listens(port);
  });
  return `libsql+http://127.0.0.1:${port}`;
}

/** The system hands out no port in this range by itself, and tests claim one by holding the next. */
export async function claimPort(t: Ending): Promise<number> {
  for (let port = 20_000; ; port += 2) {
    const claim = createServer().listen(port + 1, "127.0.0.1");
    t.after(() => claim.close());
    if ((await succeeds(once(claim, "listening"))) && !(await listens(port))) return port;
  }
}

function listens(port: number): Promise<boolean> {
  const socket = connect(port, "127.0.0.1");
  return succeeds(once(socket, "connect")).finally(() => socket.destroy());
}

function succeeds(attempt: Promise<unknown>): Promise<boolean> {
  return attempt.then(Boolean, () => false);
}
