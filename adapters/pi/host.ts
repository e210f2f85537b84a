// The part of Pi's extension interface that the adapter uses. Importing the host's own types
// would make the host a dependency of every build.
import type { Block } from "../content.js";
import type { Usage } from "../protocol.js";

export interface StepBlock extends Block {
  thinking?: string;
  thinkingSignature?: string;
  redacted?: boolean;
  id?: string;
  name?: string;
  arguments?: unknown;
}

export interface Step {
  role: "assistant";
  content: StepBlock[];
  model: string;
  responseModel?: string;
  stopReason: string;
  usage: Usage & { cacheWrite1h?: number };
  timestamp: number;
  durationMs?: number;
}

export interface Result {
  role: "toolResult";
  toolCallId: string;
  toolName: string;
  content: Block[];
  isError: boolean;
  timestamp: number;
}

/** The host sends each of these as the user's or the system's text. */
export interface Turn {
  role: "user" | "system" | "custom" | "bashExecution" | "branchSummary" | "compactionSummary";
  content?: string | (Block & { data?: string; mimeType?: string })[];
  summary?: string;
  command?: string;
  output?: string;
  excludeFromContext?: boolean;
  timestamp: number;
}

export type HostMessage = Step | Result | Turn;

/** A row of the session's file. */
export interface Entry {
  id: string;
  customType?: string;
  data?: { compaction?: string; text?: string };
  details?: { ctxfold?: boolean };
}

export interface Call {
  toolName: string;
  toolCallId: string;
  /** Set where a script, or another tool, made the call. */
  parentToolCallId?: string;
  input: unknown;
}

export interface ResultEvent extends Call {
  content: Block[];
  details?: { fullOutputPath?: string } | null;
  structuredContent?: { output?: string; truncated?: boolean };
  isError: boolean;
}

export interface HostModel {
  id: string;
  provider: string;
  api: string;
  contextWindow: number;
  cost: { input: number; output: number; cacheRead: number; cacheWrite: number };
  compat?: { supportsMidConvoEffort?: boolean };
  /** In seconds. */
  promptCache?: { short?: number; long?: number };
}

export interface Context {
  cwd: string;
  hasUI: boolean;
  isIdle(): boolean;
  compact(options: { onComplete(): void; onError(): void }): void;
  model: HostModel | undefined;
  sessionManager: {
    getSessionId(): string;
    /** Undefined for a session that is not saved. */
    getSessionFile(): string | undefined;
    getSessionName(): string | undefined;
    /** From the latest compaction on, which comes first. */
    buildContextEntries(): Entry[];
    buildSessionProjection(): { entries: { sourceEntry: Entry; messages: HostMessage[] }[] };
    getHeader(): { parentSession?: string } | null;
  };
  ui: {
    notify(text: string, level: "info" | "warning"): void;
    setStatus(key: string, text: string): void;
  };
}

export interface Events {
  session_start: object;
  session_shutdown: object;
  input: { text: string };
  session_before_compact: { preparation: { firstKeptEntryId: string; tokensBefore: number } };
  session_compact: { compactionEntry: Entry };
  before_agent_start: { prompt: string };
  tool_call: Call;
  tool_result: ResultEvent;
  context_with_system: { messages: HostMessage[] };
}

export interface Pi {
  on<Name extends keyof Events>(
    name: Name,
    handler: (event: Events[Name], context: Context) => unknown,
  ): void;
  appendEntry(customType: string, data: Entry["data"]): void;
  registerTool(tool: object): void;
  registerCommand(name: string, command: object): void;
  getActiveTools(): string[];
  getSettings?(): { cacheWarming?: string };
}
