// What OpenCode v1 and v2 have in common.
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { Client } from "./client.js";
import { node } from "./node.js";
import { toJson, type Message, type Model } from "./protocol.js";
import type { Report } from "./reporter.js";

/** Counts of tokens and their prices have this shape. */
export interface Tokens {
  input: number;
  output: number;
  cache?: { read: number; write: number };
}

export function dataFolder(): string {
  return join(process.env.XDG_DATA_HOME || join(homedir(), ".local", "share"), "opencode");
}

export function openClient(
  host: string,
  { directory, worktree }: { directory: string; worktree?: string },
  options: unknown,
  report: Report,
): Promise<Client | undefined> {
  // The host's sessions are in the database that the user names, or else in one in its folder.
  const { OPENCODE_DB: named = "" } = process.env;
  const setup = {
    host,
    // Outside a git repository the host's worktree is "/", which must not become a trusted root.
    worktree: worktree && worktree !== "/" ? worktree : directory,
    options: toJson(options ?? {}),
    ...(named === ":memory:" ? { unsaved: true } : { transcript: resolve(dataFolder(), named) }),
  };
  return Client.open(setup, report, node);
}

export function exitCodeOf(metadata: { exit?: unknown } | undefined): number | undefined {
  return typeof metadata?.exit === "number" ? metadata.exit : undefined;
}

export function usageOf({ input, output, cache }: Tokens): Message["usage"] {
  return { input, cacheRead: cache?.read, cacheWrite: cache?.write, output };
}

export function termsOf(cost?: Tokens, limit?: { context: number; input?: number }): Model {
  return {
    inputPrice: cost?.input,
    outputPrice: cost?.output,
    cacheReadPrice: cost?.cache?.read,
    cacheWritePrice: cost?.cache?.write,
    // Some models take less input than their context holds.
    contextLimit: limit?.input || limit?.context,
  };
}

/** What the host has said of its models. The user's configuration can give one any id. */
export class Models {
  /** By provider, and then by the host's id. */
  readonly #known = new Map<string | undefined, Map<string, Model>>();

  constructor(private readonly list: () => Promise<[id: string, Model][]>) {}

  /** Reads the host's list for each model that is new, since providers can be added at any time. */
  async load(provider: string, id: string): Promise<Model> {
    const known = this.#known.get(provider)?.get(id);
    if (known) return known;
    for (const entry of await this.list()) this.learn(...entry);
    return this.learn(id, this.find(provider, id));
  }

  learn(id: string, model: Model): Model {
    const models = this.#known.get(model.provider) ?? new Map<string, Model>();
    this.#known.set(model.provider, models.set(id, model));
    return model;
  }

  /** One that is not known has only its name. */
  find(provider: string, id: string): Model {
    return this.#known.get(provider)?.get(id) ?? { provider, id };
  }
}
