// ctxfold for a program with its own agent loop. docs/api.md has an example.
import { resolve } from "node:path";
import { Client } from "./client.js";
import { compacted } from "./messages.js";
import { node } from "./node.js";
import { toJson } from "./protocol.js";
import type {
  Call,
  Facts,
  FoldResult,
  Message,
  Model,
  Output,
  ToolDefinition,
} from "./protocol.js";
import type { Report } from "./reporter.js";
import type { Scorer } from "./scorer.js";

export type { Call, FoldResult, Message, Model, Output, ToolDefinition };
export type { JsonSchema, Part, Usage } from "./protocol.js";
export type { Scorer, WordScore } from "./scorer.js";

export interface Settings {
  /** As in docs/configuration.md. They outrank the config files. */
  options?: Record<string, unknown>;
  /** The base of relative paths. By default the current folder. */
  worktree?: string;
  /** By default, warnings go to standard error and the rest nowhere. */
  report?: (level: "info" | "warn", message: string) => void;
  /** Rates words in place of the built-in rules, where `textStrategy` is "kompress". */
  scorer?: Scorer;
}

export interface Retrieved {
  found: boolean;
  /** The original, or why there is none. */
  text: string;
}

/**
 * No method rejects over a failure of the engine. New text comes back unchanged, what was planned
 * before comes back as it did then, and there is one warning.
 */
export interface Conversation {
  /** Call it once for each tool result, and keep the text in your history. */
  fold(output: Output, userRequest?: string): Promise<FoldResult>;
  /**
   * Call it before each request, with the whole history. Send what it returns, but go on with your
   * own list, which is not changed. After a compaction, it returns fewer messages than it was given.
   */
  plan(history: Message[], model?: Model): Promise<Message[]>;
  /** Makes the plan for the user's next turn compact, whatever that costs. */
  compact(): void;
  /**
   * Call it before you replace the history with a summary of your own. It stores the history, and
   * gives the text to add to the summary: its hash, and the user's words.
   */
  wayBack(history: Message[]): Promise<string | undefined>;
  /**
   * Call it before a tool runs. A reply is the reason to refuse the call, for the model: it would
   * write a gap or a marker of the last planned request into a file.
   */
  checkCall(call: Call): Promise<string | undefined>;
  /** Switches new folds off or on, and says whether that worked. What was sent stays as it is. */
  setFolding(on: boolean): Promise<boolean>;
  /** Names the conversation in `ctxfold stats`, from the next plan on. */
  setTitle(title: string): void;
  /** Keeps its originals for as long as this file or folder exists, and not only for seven days. */
  setTranscript(path: string): void;
  /** Answers the model's call of one of `Ctxfold.tools`. */
  callTool(name: string, args: unknown): Promise<string>;
  /** The whole original, unpaged. */
  retrieve(hash: string): Promise<Retrieved>;
  /** Lets this subagent or fork and its parent retrieve each other's originals. */
  link(parentId: string): Promise<void>;
  /** Erases all that is stored for this conversation alone. */
  forget(): Promise<void>;
}

export interface Ctxfold {
  /** False where ctxfold is switched off or has no engine, and so changes nothing. */
  readonly active: boolean;
  /** To offer to the model. */
  readonly tools: ToolDefinition[];
  /** The same id is the same conversation, after a restart too. */
  conversation(id: string): Conversation;
  /** Ends the engine's process. An idle one does not keep the program alive. */
  close(): Promise<void>;
}

const INACTIVE = "ctxfold is not active, so it holds no originals.";

function warnOnConsole(level: string, message: string): void {
  if (level === "warn") console.warn(message);
}

function conversationOf(client: Client | undefined, id: string): Conversation {
  if (typeof id !== "string" || id === "")
    throw new TypeError("a conversation's id must be a string that is not empty");
  const own = () => client?.conversation(id);
  const tell = (facts: Facts): void => void Object.assign(own()?.facts ?? {}, facts);
  const callTool = async (name: string, args: unknown): Promise<string> =>
    own()?.callTool(name, args) ?? INACTIVE;

  return {
    async fold(output, userRequest) {
      if (typeof output?.text !== "string" || typeof output.tool !== "string")
        throw new TypeError("an output must have a tool and a text, both strings");
      if (userRequest !== undefined) own()?.setUserRequest(userRequest);
      const folded = await own()?.fold(output);
      if (folded?.view === undefined) return { text: output.text };
      const { view, hash, strategy, tokensBefore, tokensAfter } = folded;
      return { text: view, hash, strategy, tokensBefore, tokensAfter };
    },

    async plan(history, model) {
      if (model) tell({ model });
      const messages = [...history];
      const planned = await own()?.plan(messages, { compaction: "eachRequest" });
      for (const { message, part, text } of planned?.views ?? []) {
        const parts = [...messages[message]!.parts];
        parts[part] = { ...parts[part]!, text };
        messages[message] = { ...messages[message]!, parts };
      }
      if (!planned?.compaction) return messages;
      const parts = [{ type: "text" as const, text: planned.compaction.record }];
      return compacted(messages, planned.compaction, { role: "user", parts });
    },

    compact: () => tell({ compactNow: true }),
    wayBack: async (history) => own()?.wayBack(history),
    callTool,
    checkCall: async (call) => own()?.checkCall(call),
    setFolding: async (on) => Boolean(await own()?.ask("folding", { on })),
    setTitle: (title) => tell({ title }),
    setTranscript: (path) => tell({ transcript: resolve(path) }),

    async retrieve(hash) {
      const reply = await callTool("original", { hash });
      return reply.startsWith("{")
        ? (JSON.parse(reply) as Retrieved)
        : { found: false, text: reply };
    },

    link: async (parentId) => client?.link(id, parentId),
    forget: async () => client?.forget(id),
  };
}

/** Rejects for invalid configuration, with the key and the allowed values. */
export async function open(settings: Settings = {}): Promise<Ctxfold> {
  const { options = {}, worktree = ".", report = warnOnConsole, scorer } = settings;
  const setup = { host: "api", worktree: resolve(worktree), options: toJson(options) };
  const tell: Report = (level, message) => report(level === "warn" ? level : "info", message);
  const client = await Client.open({ ...setup, replayIfInvalid: false }, tell, node, scorer);
  return {
    active: client !== undefined,
    tools: client?.description.tools ?? [],
    conversation: (id) => conversationOf(client, id),
    close: async () => client?.close(),
  };
}
