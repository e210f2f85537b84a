// The way to the provider, as Codex would have taken it: by the user's proxy, with their authorities.
import { readFileSync } from "node:fs";
import http, { type ClientRequest, type IncomingHttpHeaders, type RequestOptions } from "node:http";
import https from "node:https";
import { BlockList, isIP } from "node:net";
import type { Duplex } from "node:stream";
import tls from "node:tls";
import { urlToHttpOptions } from "node:url";

export const FOR_A_KEY = new URL("https://api.openai.com/v1");
export const FOR_A_LOGIN = new URL("https://chatgpt.com/backend-api/codex");

/** The request itself says, since the user may log in or out while Codex runs. */
export function usualUpstream(headers: IncomingHttpHeaders): URL {
  const isLogin =
    "chatgpt-account-id" in headers || /^Bearer eyJ/.test(headers.authorization ?? "");
  return isLogin ? FOR_A_LOGIN : FOR_A_KEY;
}

export function variable(name: string): string | undefined {
  return process.env[name] || process.env[name.toLowerCase()] || undefined;
}

function isExcepted(host: string, entry: string): boolean {
  const [network = "", bits] = entry.split("/");
  if (!bits) return entry === "*" || `.${host}`.endsWith(entry.replace(/^\.?/, "."));
  if (!isIP(host) || isIP(host) !== isIP(network)) return false;
  const family = isIP(host) === 6 ? "ipv6" : "ipv4";
  const range = new BlockList();
  range.addSubnet(network, Number(bits), family);
  return range.check(host, family);
}

/** Throws for a kind of proxy that the relay cannot use. */
export function proxyFor(target: URL): URL | undefined {
  const named =
    variable(target.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY") ?? variable("ALL_PROXY");
  const exceptions =
    variable("NO_PROXY")
      ?.toLowerCase()
      .split(/\s*,\s*/) ?? [];
  const host = urlToHttpOptions(target).hostname!;
  if (!named || exceptions.some((entry) => entry && isExcepted(host, entry))) return undefined;
  const url = named.includes("://") ? named : `http://${named}`;
  // The address is left out of the message, since it may hold a password.
  if (!/^https?:/.test(url)) throw new Error("it can use only an HTTP or HTTPS proxy");
  return new URL(url);
}

function authorities(): string[] {
  const { CODEX_CA_CERTIFICATE, SSL_CERT_FILE, NODE_EXTRA_CA_CERTS } = process.env;
  const named = [CODEX_CA_CERTIFICATE || SSL_CERT_FILE, NODE_EXTRA_CA_CERTS];
  const files = named.flatMap((file) => (file ? readFileSync(file, "utf8") : []));
  // Node has offered the system's since 22.15.
  const system = (tls as { getCACertificates?: (kind: string) => string[] }).getCACertificates;
  return [...tls.rootCertificates, ...(system?.("system") ?? []), ...files];
}

let context: tls.SecureContext | undefined;
const secure = (): { secureContext: tls.SecureContext } => ({
  secureContext: (context ??= tls.createSecureContext({ ca: authorities() })),
});

function askProxy(proxy: URL, { headers, ...options }: RequestOptions): ClientRequest {
  const { auth, ...address } = urlToHttpOptions(proxy);
  const login = auth && { "proxy-authorization": `Basic ${Buffer.from(auth).toString("base64")}` };
  const all = { ...address, ...options, headers: { ...headers, ...login } };
  if (proxy.protocol === "http:") return http.request(all);
  const servername = isIP(proxy.hostname) ? "" : proxy.hostname;
  return https.request({ ...all, ...secure(), servername });
}

/** Reaches each host through a tunnel, so that the proxy sees no credential. */
class Tunnels extends https.Agent {
  constructor(readonly proxy: URL) {
    super({ keepAlive: true });
  }

  override createConnection(
    options: RequestOptions,
    done?: (error: Error | null, socket: Duplex) => void,
  ): undefined {
    const path = `${isIP(options.host!) === 6 ? `[${options.host}]` : options.host}:${options.port}`;
    const fail = done as (error: Error) => void;
    askProxy(this.proxy, { method: "CONNECT", path, headers: { host: path } })
      .on("connect", ({ statusCode }, socket) => {
        const tunnel = { ...(options as tls.ConnectionOptions), path: undefined, socket };
        if (statusCode === 200) return done!(null, tls.connect(tunnel));
        socket.destroy();
        fail(new Error(`the proxy answered ${statusCode}`));
      })
      .on("error", fail)
      .end();
  }
}

const agents = new Map<string | undefined, https.Agent>();

export function send(target: URL, method: string, given: IncomingHttpHeaders): ClientRequest {
  const proxy = proxyFor(target);
  const options = { method, headers: { ...given, host: target.host } };
  if (target.protocol === "http:")
    return proxy
      ? askProxy(proxy, { ...options, path: target.href })
      : http.request(target, options);
  if (!agents.has(proxy?.href))
    agents.set(proxy?.href, proxy ? new Tunnels(proxy) : new https.Agent({ keepAlive: true }));
  return https.request(target, { ...options, ...secure(), agent: agents.get(proxy?.href) });
}
