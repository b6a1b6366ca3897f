// All that a program can be written against, as the programs themselves describe it.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import type { TestContext } from "node:test";

import { deviceWithoutModel, type Json, Served } from "./serving.ts";

/** The released surface, one item on each line. */
export function frozenSurface(): string[] {
  return readFileSync(new URL("../fixtures/released-surface.txt", import.meta.url), "utf8").trimEnd().split("\n");
}

/** The commands, flags, tools, arguments and routes of the programs in a folder. */
export async function surfaceOf(t: TestContext, folder: string): Promise<string[]> {
  const device = deviceWithoutModel(resolve(folder, "waybook"));
  const items = [...commands(folder, ["waybook"]), ...commands(folder, ["waybook-server"])];

  for (const profile of ["core", "extended", "admin"]) {
    const client = await device.connect("--profile", profile);
    for (const { name, inputSchema } of (await client.listTools()).tools) {
      items.push(`tool ${name} in ${profile}`, ...fields(`tool ${name}`, inputSchema));
    }
    await client.close();
  }

  const { paths } = await (await Served.start(t, device)).call("GET", "/openapi.json");
  for (const [path, operations] of Object.entries<Json>(paths)) {
    for (const [method, { parameters, requestBody }] of Object.entries<Json>(operations)) {
      const route = `route ${method.toUpperCase()} ${path}`;
      items.push(route, ...fields(route, requestBody?.content["application/json"]?.schema));
      for (const { name, schema, required } of parameters ?? []) {
        items.push(...fields(route, { properties: { [name]: schema }, required: required ? [name] : [] }));
      }
    }
  }
  return [...new Set(items)].sort();
}

function commands(folder: string, path: string[]): string[] {
  const [program = "", ...words] = path;
  const help = execFileSync(resolve(folder, program), [...words, "-h"], { encoding: "utf8" });
  const command = `command ${path.join(" ")}`;
  const own = words.length > 0 ? help.replace(/^Global options:\n(.+\n)+/m, "") : help;
  const flags = [...own.matchAll(/^ {2}(?:(-\w), | {4})(--[\w-]+)/gm)].flatMap((match) => match.slice(1));
  const listed = /^Commands:\n((?:.+\n)+)/m.exec(help)?.[1] ?? "";
  const names = [...listed.matchAll(/^ {2}([\w-]+)/gm)].map(([, name = ""]) => name);
  return [
    command,
    ...flags.filter((flag) => flag && !["-h", "--help"].includes(flag)).map((flag) => `${command} ${flag}`),
    ...names.filter((name) => name !== "help").flatMap((name) => commands(folder, [...path, name])),
  ];
}

function fields(owner: string, schema: Json): string[] {
  return Object.entries<Json>(schema?.properties ?? {}).flatMap(([name, field]) => [
    `${owner} ${name}: ${field.type}`,
    ...(schema.required?.includes(name) ? [`${owner} requires ${name}`] : []),
    ...(field.enum ?? []).map((choice: string) => `${owner} ${name} = ${choice}`),
    ...fields(`${owner} ${name}`, field),
  ]);
}
