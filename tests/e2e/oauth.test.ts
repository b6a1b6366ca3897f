// OAuth as the official SDK does it, with the owner in a real browser, and all that must be refused.
import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { after, test, type TestContext } from "node:test";

import { type OAuthClientProvider, UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

import { launchChromium } from "./browser.ts";
import { json } from "./devices.ts";
import { claimPort } from "./logs.ts";
import { deviceWithoutModel, type Json, type Reply, Served } from "./serving.ts";
import { call, type Device, stop } from "./support.ts";

const browser = await launchChromium();
after(() => browser.close());

const PUBLIC = "https://memory.example.com";
const REDIRECT = "https://client.example.com/callback";
const LIST = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" });
const STORE = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "memory_store", arguments: { content: "x" } } });

/** Moves the time at which each grant's tokens were issued. */
function age(device: Device, hours: number): void {
  const file = join(device.home, "keys.json");
  const then = new Date(Date.now() - hours * 3_600_000).toISOString();
  writeFileSync(file, readFileSync(file, "utf8").replaceAll(/"issued_at": "[^"]*"/g, `"issued_at": "${then}"`));
}

test("the official SDK registers, is approved in a browser, refreshes, and is revoked", async (t) => {
  const [device, port] = [deviceWithoutModel(), await claimPort(t)];
  const served = await Served.start(t, device, "--listen", `127.0.0.1:${port}`, "--public-url", `http://localhost:${port}`);
  const callback = createServer((_, reply) => reply.end("You can close this")).listen(0, "127.0.0.1");
  t.after(() => callback.close().closeAllConnections());
  await once(callback, "listening");
  const redirectUrl = `http://127.0.0.1:${(callback.address() as AddressInfo).port}/callback`;
  const [kept, name]: [Json, string] = [{}, "Tide <b>helper</b>"];
  const authProvider: OAuthClientProvider = {
    redirectUrl,
    clientMetadata: { client_name: name, redirect_uris: [redirectUrl] },
    state: () => "a&b",
    clientInformation: () => kept.client,
    saveClientInformation: (client) => void (kept.client = client),
    tokens: () => kept.tokens,
    saveTokens: (tokens) => void (kept.tokens = tokens),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
    redirectToAuthorization: (url) => void (kept.url = url.href),
    invalidateCredentials: () => void (kept.tokens = undefined),
  };
  const transport = () => new StreamableHTTPClientTransport(new URL(`http://localhost:${port}/mcp`), { authProvider });
  const [first, client] = [transport(), new Client({ name: "tests", version: "1" })];
  await assert.rejects(client.connect(first), UnauthorizedError);

  const page = await browser.newPage();
  await page.goto(kept.url);
  assert.ok((await page.getByRole("heading").innerText()).includes(name));
  assert.ok(await page.getByLabel("Read and write").isChecked());
  await page.getByRole("button", { name: "Deny" }).click();
  await page.waitForURL(/error=access_denied/);
  await page.goto(kept.url);
  for (const key of [device.run("keys", "create", "lesser", "--scope", "write"), served.key]) {
    await page.getByLabel("key").fill(key.trim());
    await page.getByRole("button", { name: "Approve" }).click();
    await page.getByText(key === served.key ? "You can close this" : "no admin key").waitFor();
  }
  const answer = new URL(page.url()).searchParams;
  assert.deepEqual([answer.get("state"), answer.get("iss")], ["a&b", `http://localhost:${port}`]);
  await first.finishAuth(answer.get("code") ?? "");

  await client.connect(transport());
  t.after(() => client.close());
  await call(client, "memory_store", { content: "The ferry leaves at six" });
  const earlier = kept.tokens;
  age(device, 2);
  assert.match(await call(client, "memory_search", { query: "ferry" }), /leaves at six/);
  assert.notEqual(kept.tokens.refresh_token, earlier.refresh_token);
  assert.ok(!device.holds(kept.tokens.access_token) && !device.holds(kept.tokens.refresh_token));

  const grant = json(device, "keys", "list").keys.at(-1);
  assert.deepEqual([grant.client, grant.scope], [name, "write"]);
  device.run("keys", "revoke", grant.name);
  await assert.rejects(call(client, "memory_list", {}), UnauthorizedError);
});

/** A client by hand, which reaches the server as a proxy would pass it on. */
class Flow {
  readonly verifier = randomBytes(32).toString("base64url");
  id = "";

  constructor(
    public served: Served,
    readonly device: Device,
  ) {}

  static async start(t: TestContext): Promise<Flow> {
    const device = deviceWithoutModel();
    const flow = new Flow(await Served.start(t, device, "--public-url", PUBLIC), device);
    flow.id = JSON.parse((await flow.register([REDIRECT, "http://127.0.0.1/callback"])).text).client_id;
    return flow;
  }

  post(path: string, body: string, headers = {}): Promise<Reply> {
    return this.served.send("POST", path, { Host: new URL(PUBLIC).host, ...headers }, body);
  }

  register(redirect_uris: string[]): Promise<Reply> {
    return this.post("/oauth/register", JSON.stringify({ client_name: "Helper", redirect_uris }));
  }

  approve(changes = {}, form = {}): Promise<Reply> {
    const code_challenge = createHash("sha256").update(this.verifier).digest("base64url");
    const usual = { response_type: "code", client_id: this.id, redirect_uri: REDIRECT, resource: `${PUBLIC}/mcp` };
    const query = new URLSearchParams({ ...usual, code_challenge, code_challenge_method: "S256", ...changes });
    return this.post(`/oauth/authorize?${query}`, `${new URLSearchParams({ decision: "approve", key: this.served.key, ...form })}`);
  }

  async code(changes = {}, form = {}): Promise<string> {
    return new URL((await this.approve(changes, form)).headers.location ?? "").searchParams.get("code") ?? "";
  }

  async token(fields: Record<string, string>): Promise<Json> {
    return JSON.parse((await this.post("/oauth/token", `${new URLSearchParams({ client_id: this.id, ...fields })}`)).text);
  }

  redeem(code: string, changes = {}): Promise<Json> {
    return this.token({ grant_type: "authorization_code", code, code_verifier: this.verifier, redirect_uri: REDIRECT, ...changes });
  }

  refresh({ refresh_token }: Json, changes = {}): Promise<Json> {
    return this.token({ grant_type: "refresh_token", refresh_token, ...changes });
  }

  use({ access_token }: Json, body = LIST, path = "/mcp"): Promise<Reply> {
    return this.served.send("POST", path, { Authorization: `Bearer ${access_token}` }, body);
  }
}

test("a code has one try, with its own verifier, client, redirect and audience", async (t) => {
  const flow = await Flow.start(t);
  for (const change of [{ code_verifier: "a".repeat(43) }, { client_id: "another" }, { redirect_uri: `${REDIRECT}/x` }]) {
    const code = await flow.code();
    assert.equal((await flow.redeem(code, change)).error, "invalid_grant");
    assert.equal((await flow.redeem(code)).error, "invalid_grant");
  }
  const code = await flow.code();
  assert.equal((await flow.redeem(code, { resource: "https://other.example.com/mcp" })).error, "invalid_target");
  const tokens = await flow.redeem(code);
  assert.equal((await flow.use(tokens)).status, 200);
  assert.equal((await flow.redeem(code)).error, "invalid_grant");
  assert.equal((await flow.use(tokens)).status, 401);
});

test("a refresh token works once, and a grant ends by reuse, revocation or long silence", async (t) => {
  const flow = await Flow.start(t);
  const endings = [
    (old: Json) => flow.refresh(old),
    (_: Json, { refresh_token }: Json) => flow.post("/oauth/revoke", `token=${refresh_token}`),
    (_: Json, { access_token }: Json) => flow.post("/oauth/revoke", `token=${access_token}`),
    () => age(flow.device, 91 * 24),
  ];
  for (const end of endings) {
    const old = await flow.redeem(await flow.code());
    assert.equal((await flow.refresh(old, { client_id: "another" })).error, "invalid_grant");
    const renewed = await flow.refresh(old);
    assert.deepEqual([(await flow.use(old)).status, (await flow.use(renewed)).status], [401, 200]);
    assert.equal((await flow.use({ access_token: renewed.refresh_token })).status, 401);
    await end(old, renewed);
    assert.deepEqual([(await flow.use(renewed)).status, (await flow.refresh(renewed)).error], [401, "invalid_grant"]);
  }
  assert.deepEqual(json(flow.device, "keys", "list").keys, []);
});

test("a request is sent back only to an address that its client has registered", async (t) => {
  const flow = await Flow.start(t);
  const strangers = [`${REDIRECT}/`, `${REDIRECT}?a=b`, "https://client.example.com:8443/callback", "http://127.0.0.1:9/other"];
  for (const change of [{ client_id: "unknown" }, ...strangers.map((redirect_uri) => ({ redirect_uri }))]) {
    const reply = await flow.approve(change);
    assert.deepEqual([reply.status, reply.headers.location], [400, undefined]);
  }
  assert.ok(await flow.code({ redirect_uri: "http://127.0.0.1:9/callback" }));
  for (const [change, error] of [
    [{ code_challenge: "" }, "invalid_request"],
    [{ code_challenge_method: "plain" }, "invalid_request"],
    [{ response_type: "token" }, "unsupported_response_type"],
    [{ resource: "https://other.example.com/mcp" }, "invalid_target"],
  ] as const) {
    const answer = new URL((await flow.approve(change)).headers.location ?? "").searchParams;
    assert.deepEqual([answer.get("error"), answer.get("code"), answer.get("iss")], [error, null, PUBLIC]);
  }
  const unseen = await flow.served.send("GET", `/oauth/authorize?client_id=${flow.id}&redirect_uri=${REDIRECT}`);
  assert.deepEqual([unseen.status, unseen.headers.location], [400, undefined]);
  assert.equal((await flow.approve({}, { key: "" })).status, 403);
  for (const uri of ["http://client.example.com/", "javascript:alert(1)", `${REDIRECT}#a`, "https://a@client.example.com/"]) {
    assert.equal(JSON.parse((await flow.register([uri])).text).error, "invalid_redirect_uri");
  }
});

test("a token has no more scope than both sides named, and opens only its own resource", async (t) => {
  const flow = await Flow.start(t);
  const challenge = (await flow.post("/mcp", LIST)).headers["www-authenticate"];
  assert.equal(challenge, `Bearer resource_metadata="${PUBLIC}/.well-known/oauth-protected-resource/mcp", scope="read write"`);
  for (const [asked, chosen] of [["read", "write"], ["read write", "read"]]) {
    const tokens = await flow.redeem(await flow.code({ scope: asked }, { scope: chosen }));
    const refusal = await flow.use(tokens, STORE);
    assert.deepEqual([tokens.scope, refusal.status], ["read", 403]);
    assert.match(refusal.headers["www-authenticate"] ?? "", /error="insufficient_scope".*scope="read write"/);
  }
  const tokens = await flow.redeem(await flow.code({ scope: "admin" }, { scope: "admin" }));
  assert.deepEqual([tokens.scope, (await flow.use(tokens, "{}", "/api/search")).status], ["read write", 401]);
  assert.equal((await flow.approve({}, { key: tokens.access_token })).status, 403);

  for (const [flags, status] of [[[], 401], [["--public-url", "https://other.example.com"], 401], [["--public-url", PUBLIC], 200]] as const) {
    await stop(flow.served.process);
    flow.served = await Served.start(t, flow.device, ...flags);
    assert.equal((await flow.use(tokens)).status, status);
  }
  assert.throws(() => flow.device.run("serve", "--public-url", "http://memory.example.com"), /https/);
  assert.throws(() => flow.device.run("serve", "--public-url", PUBLIC, "--anonymous"), /cannot be used with/);
});

test("registration is bounded in rate, size and number, and pushes out no approved client", async (t) => {
  const flow = await Flow.start(t);
  const tokens = await flow.redeem(await flow.code());
  assert.equal((await flow.register([REDIRECT + "a".repeat(20_000)])).status, 413);
  // A restart stands in for the next minute.
  for (let minute = 0; minute < 6; minute++) {
    await stop(flow.served.process);
    flow.served = await Served.start(t, flow.device, "--public-url", PUBLIC);
    const replies = await Promise.all(Array.from({ length: 25 }, () => flow.register([REDIRECT])));
    assert.deepEqual([201, 429].map((status) => replies.filter((it) => it.status === status).length), [20, 5]);
  }
  assert.equal(JSON.parse(readFileSync(join(flow.device.home, "keys.json"), "utf8")).clients.length, 101);
  assert.ok((await flow.refresh(tokens)).access_token && (await flow.code()));
});

test("the frozen file of keys opens whole", async (t) => {
  const device = deviceWithoutModel();
  const frozen = (name: string): URL => new URL(`../fixtures/sharing/${name}`, import.meta.url);
  copyFileSync(frozen("keys.json"), join(device.home, "keys.json"));
  age(device, 0);
  const flow = new Flow(await Served.start(t, device, "--public-url", PUBLIC), device);
  const { key, client_id, ...tokens } = JSON.parse(readFileSync(frozen("secrets.json"), "utf8"));
  assert.deepEqual([(await flow.use({ access_token: key }, STORE)).status, (await flow.use(tokens, STORE)).status], [403, 200]);
  assert.ok((await flow.refresh(tokens, { client_id })).access_token);
});
