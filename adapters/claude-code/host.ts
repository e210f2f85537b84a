// The part of Claude Code's plugin interface that the adapter uses. The host publishes its types
// only from inside a session, so they cannot be imported.
import type { Block } from "../content.js";

export interface ContentBlock extends Block {
  id?: string;
  name?: string;
  input?: unknown;
  tool_use_id?: string;
  content?: string | Block[];
  is_error?: boolean;
}

export interface ApiMessage {
  content: ContentBlock[];
}

/** `agentId` names a subagent, and is absent in the main conversation. */
export interface InThread {
  agentId?: string;
}

export interface Row extends InThread {
  door: string;
  message: ApiMessage;
}

export interface Usage {
  input_tokens: number;
  output_tokens: number;
  cache_read_input_tokens: number;
  cache_creation_input_tokens: number;
  ephemeral_1h_input_tokens?: number;
}

/** A message that a compaction keeps. One without a `handle` is built anew from its text. */
export interface KeptMessage {
  handle?: string;
  toolResults?: { tool_use_id: string; text: string }[];
}

type Piece =
  | { stream: "stdout" | "stderr"; text: string }
  | { exit: { code: number | null; signal: string | null } };

export interface Child {
  token: unknown;
}

interface StateName {
  plugin: "ctxfold";
  key: "sessions";
}

/**
 * The host reads a plugin's source to see what it uses. So this may be passed only to top-level
 * functions, and names of variables and state must be literals.
 */
export interface Host {
  plugin: { root: string };
  env: { get(name: string): Promise<string | undefined> };
  fs: { exists(path: string): Promise<boolean> };
  process: {
    open(request: { argv: string[] }): Promise<Child>;
    send(request: Child & { text: string }): Promise<void>;
    read(child: Child): Promise<Piece>;
    end(child: Child): Promise<void>;
    close(child: Child): Promise<void>;
  };
  session: {
    id(): Promise<string>;
    root(): Promise<string>;
    messages(request: InThread & { as: "api" }): Promise<ApiMessage[] | { deny: string }>;
  };
  state: {
    get(name: StateName): Promise<{ value?: unknown }>;
    set(name: StateName, value: unknown, options: { lasts: "transcript" }): Promise<unknown>;
  };
  tool: { register(tool: object): Promise<{ tool: string }> };
  command: { register(command: object): Promise<unknown> };
  ui: { status(text: string): void; log(text: string, options?: { to: "debug" }): void };
}

type Call = InThread & { tool: string; tool_use_id: string };

/** Each event's input, and what the rest of its chain answers. */
interface Events {
  "session.start": [object, unknown];
  "session.end": [{ reason: string }, unknown];
  "session.append": [Row, unknown];
  "session.compact": [InThread, { messages?: KeptMessage[] }];
  "turn.complete": [InThread, unknown];
  "tool.call": [Call, { result?: { persistedOutputPath?: string } }];
  "tool.check": [
    InThread & { tool: string; input: unknown; ceiling?: string },
    { decision: "allow" | "ask" | "deny"; reason?: string; rule?: string; hook?: string },
  ];
  "tool.run": [Call, { result: string }];
  "command.run": [{ args: string }, { text: string; isTextDisplayOnly: boolean }];
}

type Hook<Name extends keyof Events> = (
  $: Host,
  event: Events[Name][0],
  next: (event: Events[Name][0]) => Promise<Events[Name][1]>,
) => Promise<Events[Name][1]>;

type Step = InThread & { model: string };
type Response = AsyncGenerator<unknown, { answer: string; usage: Usage | null }>;

export interface On {
  <Name extends keyof Events>(name: Name, hook: Hook<Name>): void;
  <Name extends keyof Events>(name: Name, matcher: object, hook: Hook<Name>): void;
  (
    name: "turn.step",
    hook: ($: Host, step: Step, next: (step: Step) => Response) => Response,
  ): void;
}
