// A chat-completions server on loopback, whose replies a test writes as it goes.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const CHARS_PER_TOKEN = 4;
// OpenCode v2 refuses a summary without its template's headings.
const SUMMARY = "## Objective\n- Go on.";

export function textOf({ content }) {
  return Array.isArray(content) ? content.map(({ text }) => text).join("") : (content ?? "");
}

/** The text of each tool result in a request, by call id. */
export function resultsOf(request) {
  const results = request.messages.filter(({ role }) => role === "tool");
  return new Map(results.map((message) => [message.tool_call_id, textOf(message)]));
}

/** How many leading messages of `before` are in `after`, byte for byte. */
export function sharedMessages(before, after) {
  const differs = (message, i) => JSON.stringify(message) !== JSON.stringify(after.messages[i]);
  const first = before.messages.findIndex(differs);
  return first < 0 ? before.messages.length : first;
}

/** The model's side of one conversation. The host is always waiting for its next reply. */
class Agent {
  /** The bodies of this conversation's requests, in order. */
  requests = [];
  #model;
  #response;

  constructor(model, { request, response }) {
    this.#model = model;
    this.requests.push(request);
    this.#response = response;
  }

  /** Calls a tool, and returns its result as the next request holds it. */
  async call(name, args = {}) {
    return (await this.callAll([[name, args]]))[0];
  }

  /** Makes several calls, each a [name, arguments] pair, in one step. */
  async callAll(calls) {
    const tool_calls = calls.map(([name, args], index) => ({
      index,
      id: this.#model.newCallId(),
      type: "function",
      function: { name, arguments: JSON.stringify(args) },
    }));
    const answered = this.#model.requestWithResult(tool_calls[0].id);
    reply(this.#response, { tool_calls }, this.#usage());
    const { request, response } = await answered;
    this.requests.push(request);
    this.#response = response;
    return tool_calls.map(({ id }) => resultsOf(request).get(id));
  }

  finish(content = "Done.") {
    if (!this.#response.writableEnded) reply(this.#response, { content }, this.#usage());
  }

  /** As a provider that caches the longest common prefix would count. */
  #usage() {
    const [request, previous] = this.requests.toReversed();
    const tokens = (messages) => Math.ceil(JSON.stringify(messages).length / CHARS_PER_TOKEN);
    const cached = request.messages.slice(0, previous ? sharedMessages(previous, request) : 0);
    return {
      prompt_tokens: tokens(request.messages),
      completion_tokens: 20,
      prompt_tokens_details: { cached_tokens: tokens(cached) },
    };
  }
}

function reply(response, delta, usage = { prompt_tokens: 1, completion_tokens: 1 }) {
  const finish_reason = delta.tool_calls ? "tool_calls" : "stop";
  const chunks = [
    { choices: [{ index: 0, delta: { role: "assistant", ...delta } }] },
    { choices: [{ index: 0, delta: {}, finish_reason }], usage },
  ];
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const chunk of chunks) response.write(`data: ${JSON.stringify({ id: "c", ...chunk })}\n\n`);
  response.end("data: [DONE]\n\n");
}

/** OpenCode v2 and dsh leave the tools in a request for a summary, to keep the cache. */
function isSideRequest({ tools, messages }) {
  return !tools?.length || /<template>|acting as a compaction engine/.test(textOf(messages.at(-1)));
}

export class ScriptedModel {
  /** Requests for a title or a summary. They are answered without the script. */
  sideRequests = [];
  #server = createServer((incoming, response) => {
    json(incoming).then(
      (request) => this.#route({ request, response }),
      () => response.writeHead(400).end(),
    );
  });
  #calls = 0;
  #awaitedResults = new Map();
  #awaitedAgents = [];

  static async start() {
    const model = new ScriptedModel();
    await once(model.#server.listen(0, "127.0.0.1"), "listening");
    return model;
  }

  get url() {
    return `http://127.0.0.1:${this.#server.address().port}/v1`;
  }

  /** The next conversation to open, such as a subagent's. Ask before the host starts it. */
  async nextAgent() {
    return new Agent(this, await new Promise((resolve) => this.#awaitedAgents.push(resolve)));
  }

  newCallId() {
    return `call_${++this.#calls}`;
  }

  requestWithResult(callId) {
    return new Promise((resolve) => this.#awaitedResults.set(callId, resolve));
  }

  close() {
    this.#server.close().closeAllConnections();
  }

  #route(exchange) {
    const { request, response } = exchange;
    const awaited = this.#awaitedResults;
    const callId = [...resultsOf(request).keys()].find((id) => awaited.has(id));
    // A summary may have taken the place of the result that a conversation is waiting for.
    const key = callId ?? (this.#awaitedAgents.length === 0 && [...awaited.keys()].at(-1));
    const resolve = awaited.get(key) ?? this.#awaitedAgents[0];
    if (isSideRequest(request) || !resolve) {
      this.sideRequests.push(request);
      return reply(response, { content: SUMMARY });
    }
    if (!awaited.delete(key)) this.#awaitedAgents.shift();
    resolve(exchange);
  }
}
