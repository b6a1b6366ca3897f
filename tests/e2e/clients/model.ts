// A model that follows a script, behind the four APIs that the clients speak.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

import type { Json } from "../serving.ts";
import type { Ending } from "../support.ts";

/** A call of one of Waybook's tools. */
export interface Call {
  tool: string;
  args: Record<string, unknown>;
}

export interface Api {
  path: RegExp;
  /** What the client calls one of Waybook's tools. */
  nameOf(tool: string): string;
  /** The tools that the model may call without looking them up first. */
  offered(request: Json): string[];
  /** The server-sent events of one reply. */
  reply(step: Call | string): string[];
}

const data = (value: Json): string => `data: ${JSON.stringify(value)}`;
const event = (type: string, value: Json = {}): string => `event: ${type}\n${data({ type, ...value })}`;

export const messages: Api = {
  path: /^\/v1\/messages(\?|$)/,
  nameOf: (tool) => `mcp__waybook__${tool}`,
  offered: (request) => request.tools.filter((it: Json) => !it.defer_loading).map((it: Json) => it.name),
  reply(step) {
    const [content_block, delta, stop_reason] =
      typeof step === "string"
        ? [{ type: "text", text: "" }, { type: "text_delta", text: step }, "end_turn"]
        : [
            { type: "tool_use", id: "toolu_1", name: this.nameOf(step.tool), input: {} },
            { type: "input_json_delta", partial_json: JSON.stringify(step.args) },
            "tool_use",
          ];
    const usage = { input_tokens: 1, output_tokens: 1 };
    const message = { id: `msg_${stop_reason}`, type: "message", role: "assistant", model: "mock", content: [], usage };
    return [
      event("message_start", { message }),
      event("content_block_start", { index: 0, content_block }),
      event("content_block_delta", { index: 0, delta }),
      event("content_block_stop", { index: 0 }),
      event("message_delta", { delta: { stop_reason }, usage }),
      event("message_stop"),
    ];
  },
};

export const responses: Api = {
  path: /^\/v1\/responses$/,
  nameOf: (tool) => `mcp__waybook.${tool}`,
  offered: (request) =>
    request.tools.flatMap((it: Json) => it.tools?.map((tool: Json) => `${it.name}.${tool.name}`) ?? []),
  reply(step) {
    const call = { type: "function_call", call_id: "call_1", namespace: "mcp__waybook" };
    const item =
      typeof step === "string"
        ? { type: "message", role: "assistant", content: [{ type: "output_text", text: step }] }
        : { ...call, name: step.tool, arguments: JSON.stringify(step.args) };
    const response = { id: "resp_1" };
    return [
      event("response.created", { response }),
      event("response.output_item.done", { item }),
      event("response.completed", { response }),
    ];
  },
};

export const generateContent: Api = {
  path: /:streamGenerateContent/,
  nameOf: (tool) => `mcp_waybook_${tool}`,
  offered: (request) => request.tools.flatMap((it: Json) => it.functionDeclarations ?? []).map((it: Json) => it.name),
  reply(step) {
    // Gemini CLI adds `wait_for_previous` to every tool's schema, and passes it on to the server.
    const part =
      typeof step === "string"
        ? { text: step }
        : { functionCall: { name: this.nameOf(step.tool), args: { ...step.args, wait_for_previous: true } } };
    return [data({ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] })];
  },
};

export const chatCompletions: Api = {
  path: /^\/v1\/chat\/completions$/,
  nameOf: (tool) => `waybook_${tool}`,
  offered: (request) => request.tools.map((it: Json) => it.function.name),
  reply(step) {
    const call = (it: Call): Json => ({ name: this.nameOf(it.tool), arguments: JSON.stringify(it.args) });
    const [delta, finish_reason] =
      typeof step === "string"
        ? [{ content: step }, "stop"]
        : [{ tool_calls: [{ index: 0, id: "call_1", type: "function", function: call(step) }] }, "tool_calls"];
    return [data({ choices: [{ index: 0, delta, finish_reason }] }), "data: [DONE]"];
  },
};

export class Model {
  url = "";
  /** What it will reply, in order: calls and texts. */
  script: (Call | string)[] = [];
  /** The requests that it answered from the script. */
  requests: Json[] = [];
  /** Runs at each of those, while the client waits. */
  onRequest?: () => void;

  static async start(t: Ending, api: Api): Promise<Model> {
    const model = new Model();
    const server = createServer(async (request, response) => {
      if (!api.path.test(request.url ?? "")) return void response.writeHead(404).end();
      const events = api.reply(model.next(await json(request)));
      response.writeHead(200, { "content-type": "text/event-stream" }).end(`${events.join("\n\n")}\n\n`);
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    t.after(() => server.close());
    model.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    return model;
  }

  private next(request: Json): Call | string {
    // A request without tools is the client's own, such as for the chat's title.
    if (!request.tools?.length) return "A chat";
    this.requests.push(request);
    this.onRequest?.();
    return this.script.shift() ?? "The script has ended.";
  }
}
