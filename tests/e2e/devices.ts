// What a user does on several devices, through the command line.
import { execFileSync } from "node:child_process";
import { randomBytes, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { TestContext } from "node:test";

import type { Client } from "@modelcontextprotocol/sdk/client/index.js";

import { ownServer, token } from "./logs.ts";
import { deviceWithoutModel, importInto, type Json } from "./serving.ts";
import { call, type Device, type Ending, scratchFolder } from "./support.ts";

/** Two devices that share a log. */
export async function pair(t: TestContext): Promise<[Device, Device]> {
  const [a, b] = [deviceWithoutModel(), deviceWithoutModel()];
  share(await ownServer(t), a, b);
  return [a, b];
}

export function share(url: string, first: Device, ...others: Device[]): void {
  first.run("sync", "init", url, "--token", token);
  for (const other of others) other.run("sync", "join", first.run("sync", "invite").trim());
}

/** Imports memories of about this many bytes each, which are not pushed. */
export function addBacklog(device: Device, count: number, bytes: number): void {
  const text = (): string => randomBytes(bytes / 2).toString("hex");
  const settings = join(device.home, "sync.json");
  const isSetUp = existsSync(settings);
  if (isSetUp) renameSync(settings, `${settings}.aside`);
  importInto(device, Array.from({ length: count }, () => ({ content: text() })));
  if (isSetUp) renameSync(`${settings}.aside`, settings);
}

/** Has an agent store a note every so often, until the test ends. */
export function keepWriting(t: Ending, agent: Client, everyMs: number): void {
  const store = (): Promise<unknown> => call(agent, "memory_store", { content: `Busy ${randomUUID()}` });
  const timer = setInterval(() => void store().catch(() => clearInterval(timer)), everyMs);
  t.after(() => clearInterval(timer));
}

/** An agent whose server syncs in the background. */
export async function agentOn(t: Ending, device: Device): Promise<Client> {
  const agent = await device.connect();
  t.after(() => agent.close());
  return agent;
}

export async function finds(agent: Client, word: string): Promise<boolean> {
  return (await call(agent, "memory_search", { query: word, mode: "exact" })).includes("Hash:");
}

export async function countOf(agent: Client): Promise<number> {
  return JSON.parse(await call(agent, "memory_list", { page_size: 1 })).total;
}

/** Runs what the devices do while none of them can reach the log, and then syncs them. */
export function apart(devices: Device[], work: () => void): void {
  for (const device of devices) device.env.WAYBOOK_TOKEN = "not-the-token";
  work();
  for (const device of devices) delete device.env.WAYBOOK_TOKEN;
  converge(...devices);
}

export function converge(...devices: Device[]): void {
  for (const device of [...devices, ...devices, ...devices.slice(0, -1)]) device.run("sync");
}

export function json(device: Device, ...args: string[]): Json {
  return JSON.parse(device.run(...args, "--json"));
}

export function add(device: Device, ...args: string[]): string {
  return device.run("add", ...args).trim();
}

export function found(device: Device, query: string, ...flags: string[]): string[] {
  return json(device, "search", query, ...flags).hits.map((hit: Json) => hit.memory.content).sort();
}

export function rewrite(device: Device, key: string, text: string): string {
  return device.run("edit", key, "--content", text).trim();
}

/** The texts of a memory's neighbours, one for each link that holds. */
export function neighbours(device: Device, key: string): string[] {
  const { nodes, links } = json(device, "graph", key);
  const [start] = nodes.map((node: Json) => node.memory.content_hash);
  const own = links.filter((link: Json) => [link.from, link.to].includes(start));
  const text = (key: string): string => nodes.find((node: Json) => node.memory.content_hash === key).memory.content;
  return own.map((link: Json) => text(link.from === start ? link.to : link.from)).sort();
}

export function exported(device: Device, kind: "memory" | "link"): Json[] {
  const lines = device.run("export").trimEnd().split("\n");
  return lines.map((line) => JSON.parse(line)).filter((line) => line.kind === kind);
}

/** Imports decisions that are old enough for retention. Each has a word of its own: q0x, q1x… */
export function oldDecisions(device: Device, count: number): string[] {
  const keys = Array.from({ length: count }, (_, number) => `decision-${number}`);
  const content = (number: number): string => `We settled question q${number}x for good.`;
  const row = { memory_type: "decision", created_at: "2024-03-05" };
  const rows = keys.map((content_hash, number) => ({ ...row, content_hash, content: content(number) }));
  importInto(device, rows);
  return keys;
}

/** A git checkout, whose folder's name is its project's. */
export function checkout(name: string, branch = "main"): string {
  const folder = join(scratchFolder(), name);
  mkdirSync(join(folder, ".git"), { recursive: true });
  writeFileSync(join(folder, ".git", "HEAD"), `ref: refs/heads/${branch}\n`);
  return folder;
}

export function git(folder: string, ...args: string[]): void {
  execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], { cwd: folder, stdio: "pipe" });
}

export function repository(remote?: string, folder = join(scratchFolder(), "app")): string {
  mkdirSync(folder);
  git(folder, "init");
  if (remote) git(folder, "remote", "add", "origin", remote);
  return folder;
}

/** Those outside the trash, sorted. */
export function texts(device: Device): string[] {
  return json(device, "list").memories.map((it: Json) => it.content).sort();
}
