// The part of OpenCode v2's plugin API that ctxfold uses, as in @opencode/plugin 2.3. That package
// brings 175 MB of dependencies, so the shapes are restated here.
import type { Tokens } from "../opencode.js";
import type { JsonSchema } from "../protocol.js";

export type Block = { type: "text"; text: string } | { type: "file" };

export interface ToolResult {
  readonly content?: string | readonly Block[];
  readonly metadata?: Readonly<Record<string, unknown>>;
}

/** The calls that a script makes have the ids of the `execute` call that runs it. */
export interface ToolCall {
  readonly tool: string;
  readonly sessionID: string;
  readonly messageID: string;
  readonly id: string;
  readonly input: unknown;
}

export type ToolOutcome = ToolCall &
  ({ status: "completed"; result: ToolResult } | { status: "error"; error: { message: string } });

export interface Tool {
  name: string;
  description: string;
  input: JsonSchema;
  options: { codemode: false };
  execute(input: unknown, context: { sessionID: string }): Promise<ToolResult>;
}

export interface ResultPart {
  type: "tool-result";
  id: string;
  name: string;
  result:
    | { type: "text" | "json" | "error"; value: unknown }
    | { type: "content"; value: readonly Block[] };
}

export type RequestPart =
  | { type: "text"; text: string }
  | { type: "reasoning"; text: string; encrypted?: string; providerMetadata?: unknown }
  | { type: "tool-call"; id: string; input: unknown }
  | ResultPart
  | { type: "media" | "effort" | "compaction" };

export interface RequestMessage {
  id?: string;
  role: "system" | "user" | "assistant" | "tool";
  content: readonly RequestPart[];
}

export interface ModelRef {
  id: string;
  providerID: string;
}

export interface Request {
  readonly sessionID: string;
  readonly model: ModelRef;
  readonly tools?: Record<string, unknown>;
  messages: RequestMessage[];
}

export interface StoredMessage {
  id: string;
  type: string;
  /** Of a compaction. */
  summary?: string;
  /** The user's own words, and what the user attached, in base64. */
  text?: string;
  files?: { mime: string; data: string }[];
  model?: ModelRef;
  time: { created: number; completed?: number };
  tokens?: Tokens;
}

export interface ModelInfo extends ModelRef {
  /** In the provider's own spelling. */
  modelID?: string;
  package?: string;
  settings?: { cache?: { ttl?: string; warming?: boolean | { duration?: string } } };
  cost: (Tokens & { tier?: object })[];
  limit: { context: number; input?: number };
}

interface Prompt {
  sessionID: string;
  prompt: { text: string };
}

export interface Agents {
  get(id: string): unknown;
  update(id: string, edit: (agent: { permissions: Record<string, string>[] }) => void): void;
}

type Hook<Name, Event> = (name: Name, run: (event: Event) => Promise<void>) => Promise<unknown>;
type Transform<Editor> = (edit: (editor: Editor) => void) => Promise<unknown>;

export interface Context {
  options: unknown;
  location: { directory: string; project: { directory: string } };
  tool: {
    hook: Hook<"execute.before", ToolCall> & Hook<"execute.after", ToolOutcome>;
    transform: Transform<{ add(tool: Tool): void }>;
  };
  session: {
    hook: Hook<"prompt", Prompt> & Hook<"context" | "compaction" | "generate", Request>;
    get(input: { sessionID: string }): Promise<{
      title?: string;
      parentID?: string;
      fork?: { sessionID: string };
      metadata?: Record<string, string>;
    }>;
    update(input: { sessionID: string; metadata: object }): Promise<unknown>;
    context(input: { sessionID: string }): Promise<StoredMessage[]>;
  };
  agent?: { transform: Transform<Agents> };
  command?: { transform: Transform<{ add(command: { execute(input: Prompt): unknown }): void }> };
  model: { list(): Promise<{ data: ModelInfo[] }> };
  event: {
    subscribe(options: { signal: AbortSignal }): AsyncIterable<{ type: string; data?: unknown }>;
  };
}
