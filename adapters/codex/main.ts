// `ctxfold codex`: runs the user's Codex through a relay that lasts as long as it does. All that
// Codex needs to know is among its arguments, so no file of the user's changes.
import { Client } from "../client.js";
import { node } from "../node.js";
import { causeOf, type Report } from "../reporter.js";
import { runInPlace } from "../run-in-place.js";
import { Relay } from "./relay.js";
import { readSettings, type Settings } from "./settings.js";
import { Threads } from "./threads.js";
import { HOOK, SERVER } from "./tools.js";
import { FOR_A_KEY, FOR_A_LOGIN, proxyFor, variable } from "./upstream.js";

const TOKEN_VARIABLE = "CTXFOLD_RELAY_TOKEN";
/** A page of retrieval must pass whole. */
const PAGE_TOKENS = 15_000;

interface Run {
  args: string[];
  env?: NodeJS.ProcessEnv;
  end?: () => Promise<void>;
}

/** Keeps Codex from asking the user's proxy for the relay. */
function pastProxy(relay: string): NodeJS.ProcessEnv {
  if (!proxyFor(new URL(relay))) return {};
  const exceptions = [variable("NO_PROXY") ?? [], "127.0.0.1"].flat().join(",");
  return { NO_PROXY: exceptions, no_proxy: exceptions };
}

export async function openThreads(
  settings: Settings,
  report: Report,
): Promise<Threads | undefined> {
  const { worktree, isEphemeral: unsaved, isGuarded } = settings;
  const setup = { host: "codex", worktree, unsaved, unguarded: !isGuarded };
  // Invalid configuration has been reported by then.
  const client = await Client.open(setup, report, node).catch(() => undefined);
  return client && new Threads(client, settings.home, settings.contextLimit);
}

async function throughRelay(settings: Settings): Promise<Run | undefined> {
  const { upstream } = settings;
  const expected = upstream ?? (settings.isLogin ? FOR_A_LOGIN : FOR_A_KEY);
  proxyFor(expected);
  // The terminal is Codex's while it runs.
  const said: string[] = [];
  let notice: string | undefined;
  const tell = (): void => said.splice(0).forEach((line) => console.error(line));
  const report = (level: string, line: string): unknown =>
    level === "warn" ? said.push(line) : level === "notice" && (notice = line);
  const threads = await openThreads(settings, report);
  tell();
  if (!threads) return undefined;

  const relay = new Relay(threads, upstream, expected.pathname);
  const { base, tools } = await relay.listen();
  const overrides = [
    `openai_base_url="${base}"`,
    "features.enable_request_compression=false",
    `mcp_servers.${SERVER}={url="${tools}",bearer_token_env_var="${TOKEN_VARIABLE}",required=true,` +
      `omit_tools_from=["deferred","code_mode"],tools.headroom_retrieve.output_token_limit=${PAGE_TOKENS}}`,
    HOOK,
  ];
  return {
    args: [...overrides.flatMap((override) => ["-c", override]), ...settings.args],
    env: { ...process.env, ...pastProxy(base), [TOKEN_VARIABLE]: relay.toolToken },
    async end() {
      await threads.close();
      if (notice && process.stderr.isTTY) said.push(notice);
      tell();
    },
  };
}

export async function runCodex(args: string[]): Promise<void> {
  let run: Run | undefined;
  try {
    const settings = await readSettings(args);
    run = settings && (await throughRelay(settings));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).path !== "codex")
      console.error(`ctxfold: Codex runs without ctxfold, since ${causeOf(error)}.`);
  }
  await runInPlace("codex", run?.args ?? args, run?.env, run?.end);
}
