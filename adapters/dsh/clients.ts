import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { Client } from "../client.js";
import type { Conversation } from "../conversation.js";
import { node } from "../node.js";
import { toJson } from "../protocol.js";
import type { Report } from "../reporter.js";
import type { Context, Session } from "./host.js";
import { unknownInterface } from "./log.js";

/** One host serves sessions in many folders, each with its own project file and relative paths. */
export class Clients {
  readonly #byFolder = new Map<string, Promise<Client | undefined>>();
  readonly #warned = new Set<string>();

  constructor(
    private readonly context: Context,
    private readonly config: unknown,
  ) {}

  /** The host's logger has no output by default, so a warning goes to the terminal. */
  readonly #report: Report = (level, message) => {
    if (level !== "warn") return this.context.logger.info(message);
    if (!this.#warned.has(message)) console.error(message);
    this.#warned.add(message);
  };

  /** Never rejects: invalid configuration has been reported, and must not stop the host. */
  inFolder(worktree = process.cwd(), unsaved = false): Promise<Client | undefined> {
    const key = `${unsaved} ${worktree}`;
    if (!this.#byFolder.has(key)) {
      const setup = { host: "dsh", worktree, options: toJson(this.config ?? {}), unsaved };
      const client = Client.open(setup, this.#report, node).catch(() => undefined);
      this.#byFolder.set(key, client);
    }
    return this.#byFolder.get(key)!;
  }

  /** Undefined, with a warning, for a session of a host that has changed beyond what is known. */
  async conversationOf(session: Session | undefined): Promise<Conversation | undefined> {
    const unknown = unknownInterface(session);
    if (!session || unknown) {
      const advice = "Everything stays unchanged; look for a newer ctxfold.";
      this.#report("warn", `ctxfold: this version of dsh is unknown: ${unknown}. ${advice}`);
      return undefined;
    }
    const { id, cwd, parentSession } = session.header;
    const persistence = this.context.get("sessionPersistence");
    const conversation = (await this.inFolder(cwd, !persistence))?.conversation(id);
    if (!conversation) return undefined;
    const { facts, client } = conversation;
    // Each session has a folder, in which a new format renames the log.
    const log = persistence?.locate?.(session.header)?.path;
    facts.transcript = log ? dirname(log) : process.env.DSH_HOME || join(homedir(), ".dsh");
    if (parentSession && !facts.parent) await client.link(id, parentSession);
    return conversation;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#byFolder.values()].map(async (client) => (await client)?.close()));
  }
}
