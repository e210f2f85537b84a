// The server between Codex and its provider. It changes the body of a request for a response, and
// passes on everything else as it comes.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import {
  createServer,
  type IncomingHttpHeaders,
  type IncomingMessage,
  type ServerResponse,
} from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import { causeOf } from "../reporter.js";
import type { Rewritten } from "./thread.js";
import type { Threads } from "./threads.js";
import { answerMcp } from "./tools.js";
import { send, usualUpstream } from "./upstream.js";

const OF_ONE_CONNECTION = /^(connection|keep-alive|transfer-encoding|proxy-.*)$/;

function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(
    Object.entries(headers).filter(([name]) => !OF_ONE_CONNECTION.test(name)),
  );
}

const owners = new WeakMap<Socket, Promise<boolean>>();

/** Other accounts can read the relay's address among Codex's arguments. Linux says who has called. */
function isOwnAccount(socket: Socket): Promise<boolean> {
  const hex = (port = 0): string => `0100007F:${port.toString(16).toUpperCase().padStart(4, "0")}`;
  const row = new RegExp(
    `: ${hex(socket.remotePort)} ${hex(socket.localPort)}(?: \\S+){4} +(\\d+)`,
  );
  const check = (table: string): boolean => Number(row.exec(table)?.[1]) === process.geteuid?.();
  const ask = (): Promise<boolean> => readFile("/proc/net/tcp", "utf8").then(check, () => true);
  if (!owners.has(socket)) owners.set(socket, ask());
  return owners.get(socket)!;
}

function watchUsage(reply: IncomingMessage, note: (usage: unknown) => void): void {
  const lines = createInterface({ input: reply });
  lines.on("error", () => undefined); // the pipeline passes it on
  lines.on("line", (line) => {
    if (!line.startsWith("data:") || !line.includes('"response.completed"')) return;
    try {
      const event = JSON.parse(line.slice("data:".length)) as { response?: { usage?: unknown } };
      note(event.response?.usage);
    } catch {
      // Codex judges the reply.
    }
  });
}

export class Relay {
  /** Codex gets it in its environment, and shows it to use the tools. */
  readonly toolToken = randomUUID();
  readonly #server = createServer({ requestTimeout: 0, keepAliveTimeout: 0 });
  readonly #base: string;

  /** Codex turns some features on by the `path` that its provider's address ends with. */
  constructor(
    private readonly threads: Threads,
    private readonly upstream: URL | undefined,
    path: string,
  ) {
    this.#base = `/${randomUUID()}` + path.replace(/\/$/, "");
    this.#server.on("request", (request: IncomingMessage, response: ServerResponse) => {
      this.#serve(request, response).catch((error: unknown) => {
        if (response.headersSent) return response.destroy();
        const message = `ctxfold's relay could not reach the provider: ${causeOf(error)}`;
        response.writeHead(502, { "content-type": "application/json" });
        response.end(JSON.stringify({ error: { message } }));
      });
    });
    this.#server.on("upgrade", (request: IncomingMessage, socket: Socket, head: Buffer) => {
      socket.on("error", () => socket.destroy());
      this.#upgrade(request, socket, head).catch(() => socket.destroy());
    });
  }

  async listen(): Promise<{ base: string; tools: string }> {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    const origin = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
    return { base: origin + this.#base, tools: `${origin}/mcp` };
  }

  /** Undefined for a caller that is not this user's Codex. */
  async #targetOf({ url = "", headers, socket }: IncomingMessage): Promise<URL | undefined> {
    if (!url.startsWith(`${this.#base}/`) || !(await isOwnAccount(socket))) return undefined;
    const upstream = this.upstream ?? usualUpstream(headers);
    return new URL(upstream.href.replace(/\/$/, "") + url.slice(this.#base.length));
  }

  async #serveTools(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (request.method !== "POST") return void response.writeHead(405).end();
    const answer = await answerMcp(this.threads.client, await text(request));
    response.writeHead(answer ? 200 : 202, { "content-type": "application/json" });
    response.end(answer && JSON.stringify(answer));
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (request.url === "/mcp" && request.headers.authorization === `Bearer ${this.toolToken}`)
      return this.#serveTools(request, response);
    const target = await this.#targetOf(request);
    if (!target) return void response.writeHead(403).end();
    const headers = endToEnd(request.headers);
    let rewritten: Rewritten | undefined;
    if (request.method === "POST" && target.pathname.endsWith("/responses")) {
      rewritten = await this.threads.rewrite(headers, await buffer(request));
      headers["content-length"] = String(rewritten.body.length);
    }
    if (request.socket.destroyed) return;

    const outgoing = send(target, request.method!, headers);
    response.on("close", () => response.writableFinished || outgoing.destroy());
    if (rewritten) outgoing.end(rewritten.body, () => rewritten.note?.());
    else request.pipe(outgoing);
    const [reply] = (await once(outgoing, "response")) as [IncomingMessage];
    outgoing.on("error", () => undefined); // the reply breaks off too
    response
      .writeHead(reply.statusCode!, reply.statusMessage, endToEnd(reply.headers))
      .flushHeaders();
    if (rewritten?.note) watchUsage(reply, rewritten.note);
    pipeline(reply, response, () => undefined);
  }

  /** Over a WebSocket Codex would send only the new items. Turned down, it posts them all. */
  async #upgrade(request: IncomingMessage, socket: Socket, head: Buffer): Promise<void> {
    const target = await this.#targetOf(request);
    if (!target || target.pathname.endsWith("/responses"))
      return void socket.end(
        `HTTP/1.1 ${target ? "426 Upgrade Required" : "403 Forbidden"}\r\nconnection: close\r\ncontent-length: 0\r\n\r\n`,
      );
    const answer = (reply: IncomingMessage, headers: IncomingHttpHeaders): void => {
      const lines = Object.entries(headers).map(([name, value]) => `${name}: ${String(value)}\r\n`);
      socket.write(`HTTP/1.1 ${reply.statusCode} ${reply.statusMessage}\r\n${lines.join("")}\r\n`);
    };
    send(target, request.method!, request.headers)
      .on("upgrade", (reply, upstream, early) => {
        answer(reply, reply.headers);
        socket.write(early);
        upstream.write(head);
        pipeline(socket, upstream, socket, () => upstream.destroy());
      })
      .on("response", (reply) => {
        answer(reply, endToEnd(reply.headers));
        pipeline(reply, socket, () => undefined);
      })
      .on("error", () => socket.destroy())
      .end();
  }
}
