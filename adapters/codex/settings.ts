// What the user's arguments and Codex's configuration come to. Codex itself is asked, since only it
// knows all the layers, an organization's among them.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFile, mkdtemp, rm } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { parseArgs } from "node:util";
import { CHECK, HOOK, SERVER } from "./tools.js";
import { FOR_A_LOGIN } from "./upstream.js";

const PATIENCE_MS = 20_000;
/** These ask no model, or start a server that would outlive the relay. */
const OTHER_COMMANDS =
  `agents login logout mcp plugin app-server remote-control completion update doctor sandbox debug
  queue archive delete unarchive migrate-rollouts migrate-nfs-db exec-server features help`.split(
    /\s+/,
  );
const OTHER_BACKENDS = ["oss", "local-provider", "remote", "cloud"];

/** The options that take a value, which is then no command. */
const OPTIONS = Object.fromEntries(
  `config:c profile:p cd:C model:m image:i sandbox:s ask-for-approval:a enable disable add-dir env
  remote remote-auth-token-env local-provider`
    .split(/\s+/)
    .map((entry) => entry.split(":"))
    .map(([name, short]) => [name!, { type: "string" as const, ...(short && { short }) }]),
);

interface Config {
  model_provider?: string | null;
  openai_base_url?: string | null;
  model_context_window?: number | null;
  features?: { hooks?: boolean } | null;
}

/** Each question's result. One that failed adds nothing. */
interface Answers {
  config: Config;
  data?: { hooks: { server?: string; tool?: string; enabled: boolean; trustStatus: string }[] }[];
  account?: { type: string } | null;
  workspaceRouting?: { backendOrigin: string; accountRoutingOverride: string } | null;
}

export interface Settings {
  /** The user's own, less one that would lead past the relay. */
  args: string[];
  home: string;
  worktree: string;
  upstream?: URL;
  isLogin: boolean;
  contextLimit?: number;
  /** The user has trusted the hook that checks writes. */
  isGuarded: boolean;
  isEphemeral: boolean;
}

async function ask(flags: string[], cwd: string, env = process.env): Promise<Answers> {
  const child = spawn("codex", [...flags, "app-server"], {
    env,
    stdio: ["pipe", "pipe", "ignore"],
    timeout: PATIENCE_MS,
  });
  await once(child, "spawn");
  const ended = once(child, "close");
  const questions = [
    ["initialize", { clientInfo: { name: "ctxfold", version: "0" } }],
    ["config/read", { cwd }],
    ["hooks/list", { cwds: [cwd] }],
    ["account/read", { refreshToken: false }],
  ] as const;
  child.stdin.on("error", () => undefined); // the missing answers say more
  for (const [id, [method, params]] of questions.entries())
    child.stdin.write(`${JSON.stringify({ id, method, params })}\n`);
  const answers = new Map<number, object | undefined>();
  for await (const line of createInterface({ input: child.stdout })) {
    const { id, result } = JSON.parse(line) as { id?: number; result?: object };
    if (id !== undefined && answers.set(id, result).size === questions.length) child.stdin.end();
  }
  await ended;
  const all = Object.assign({}, ...answers.values()) as Answers;
  if (!all.config) throw new Error("Codex did not say how it is configured");
  return all;
}

/** Codex's server takes no profile, but reads any file as the configuration of an empty home. */
async function askApart(flags: string[], cwd: string, file?: string): Promise<Answers> {
  const home = await mkdtemp(join(tmpdir(), "ctxfold-codex-"));
  try {
    if (file) await copyFile(file, join(home, "config.toml"));
    const quiet = ["analytics.enabled=false", "features.plugins=false", "features.apps=false"];
    const env = { ...process.env, CODEX_HOME: home };
    return await ask([...flags, ...quiet.map((key) => `--config=${key}`)], cwd, env);
  } finally {
    await rm(home, { recursive: true, force: true });
  }
}

/** Codex leaves out a workspace's routing for any other server, which could take data out of its region. */
function checkRouting({ account, workspaceRouting: routing }: Answers): void {
  if (account === undefined) throw new Error("Codex did not say which account it uses");
  if (!routing) return;
  if (
    routing.accountRoutingOverride !== "NO_CONSTRAINT" ||
    routing.backendOrigin !== FOR_A_LOGIN.origin
  )
    throw new Error("your workspace is bound to a region");
}

/** Undefined for a command that needs no relay. Throws the reason why there can be none. */
export async function readSettings(given: string[]): Promise<Settings | undefined> {
  const parsed = parseArgs({ args: given, options: OPTIONS, strict: false, tokens: true });
  const { values, positionals, tokens } = parsed;
  if (OTHER_COMMANDS.includes(positionals[0] ?? "")) return undefined;
  if (["help", "h", "version", "V"].some((name) => name in values)) return undefined;
  const backend = OTHER_BACKENDS.find((name) => name in values);
  if (backend) throw new Error(`it does not know the provider behind --${backend}`);

  const flags = [`--config=${HOOK}`];
  const args: (string | undefined)[] = [...given];
  for (const token of tokens) {
    if (token.kind !== "option" || !["config", "enable", "disable"].includes(token.name)) continue;
    flags.push(`--${token.name}=${token.value}`);
    if (/^\s*openai_base_url\s*=/.test(token.value ?? ""))
      args.fill(undefined, token.index, token.index + (token.inlineValue ? 1 : 2));
  }
  const home = resolve(process.env.CODEX_HOME || join(homedir(), ".codex"));
  const worktree = resolve(String(values.cd ?? "."));
  const [own, bare, profile] = await Promise.all([
    ask(flags, worktree),
    values["ignore-user-config"] ? askApart(flags, worktree) : undefined,
    values.profile
      ? askApart(flags, worktree, join(home, `${values.profile}.config.toml`))
      : undefined,
  ]);
  const { config, data } = bare ?? own;
  const chosen = profile?.config ?? {};
  const provider = chosen.model_provider ?? config.model_provider ?? "openai";
  if (provider !== "openai") throw new Error(`it does not know the provider "${provider}"`);
  const upstream = chosen.openai_base_url ?? config.openai_base_url;
  if (!upstream) checkRouting(own);
  const hook = data?.[0]?.hooks.find(({ server, tool }) => server === SERVER && tool === CHECK);
  return {
    args: args.filter((arg) => arg !== undefined),
    home,
    worktree,
    upstream: upstream ? new URL(upstream) : undefined,
    isLogin: own.account?.type === "chatgpt" && !process.env.CODEX_API_KEY,
    contextLimit: chosen.model_context_window ?? config.model_context_window ?? undefined,
    isGuarded:
      hook?.enabled === true &&
      chosen.features?.hooks !== false &&
      (hook.trustStatus === "trusted" || "dangerously-bypass-hook-trust" in values),
    isEphemeral: "ephemeral" in values,
  };
}
