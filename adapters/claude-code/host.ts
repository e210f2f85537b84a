// The part of Claude Code's plugin interface that the adapter uses. The host publishes its types
// only from inside a session, so they cannot be imported.
import type { Block } from "../content.js";

export interface ContentBlock extends Block {
  id?: string;
  name?: string;
  input?: unknown;
  thinking?: string;
  source?: { media_type?: string; data?: string };
  tool_use_id?: string;
  content?: string | Block[];
  is_error?: boolean;
}

export interface ApiMessage {
  role?: "user" | "assistant";
  content: ContentBlock[];
}

/** `agentId` names a subagent, and is absent in the main conversation. */
export interface InThread {
  agentId?: string;
}

export interface Usage {
  input_tokens: number;
  output_tokens: number;
  cache_read_input_tokens: number;
  cache_creation_input_tokens: number;
  ephemeral_1h_input_tokens?: number;
}

/** A prompt, a result or one block of a reply. A `handle` stands for it and all that is attached. */
export interface Row {
  role: "user" | "assistant";
  text: string;
  toolUses: { tool_use_id: string }[];
  toolResults?: { tool_use_id: string; text: string }[];
  handle?: string;
}

export interface Compacted {
  messages?: Row[];
  skip?: string;
}

/** `rule`, `hook`, `plugin` and `ceiling` say who decided, where someone did. */
export interface Verdict {
  decision: "allow" | "ask" | "deny";
  reason?: string;
  rule?: string;
  hook?: string;
  plugin?: string;
  ceiling?: string;
}

export interface Edited {
  filePath: string;
  originalFile?: string | null;
  structuredPatch?: { newStart: number; lines: string[] }[];
  contentNotInModelContext?: boolean;
}

type Piece =
  | { stream: "stdout" | "stderr"; text: string }
  | { exit: { code: number | null; signal: string | null } };

export interface Child {
  token: unknown;
}

type StateName = { plugin: "ctxfold"; key: "sessions" } | { plugin: "engine"; key: "plugins" };

/**
 * The host reads a plugin's source to see what it uses. So this may be passed only to top-level
 * functions, and names of variables and state must be literals.
 */
export interface Host {
  plugin: { root: string };
  env: {
    get(name: string): Promise<string | undefined>;
    set(name: string, value: string | undefined): Promise<unknown>;
  };
  fs: { exists(path: string): Promise<boolean>; read(path: string): Promise<string> };
  agent: { call(call: InThread & { tool: string; input: object }): Promise<{ deny?: string }> };
  process: {
    run(argv: string[]): Promise<{ stdout: string }>;
    open(request: { argv: string[] }): Promise<Child>;
    send(request: Child & { text: string }): Promise<void>;
    read(child: Child): Promise<Piece>;
    end(child: Child): Promise<void>;
    close(child: Child): Promise<void>;
  };
  session: {
    id(): Promise<string>;
    info(): Promise<{ transcriptPath: string }>;
    model(): Promise<string>;
    root(): Promise<string>;
    messages(request: InThread & { as: "api" }): Promise<ApiMessage[] | { deny: string }>;
    messages(request: InThread): Promise<Row[] | { deny: string }>;
  };
  state: {
    get(name: StateName): Promise<{ value?: unknown }>;
    set(name: StateName, value: unknown, options: { lasts: "transcript" }): Promise<unknown>;
  };
  tool: {
    register(tool: object): Promise<{ tool: string }>;
    list(): Promise<{ name: string }[]>;
    check(call: { tool: string; input: unknown }): Promise<Verdict>;
  };
  command: {
    register(command: object): Promise<unknown>;
    run(command: { command: string }): Promise<unknown>;
  };
  clock: { after(ms: number, run: () => void): { cancel(): void } };
  model: {
    complete(request: {
      from: InThread;
      prompt: string;
      maxTokens: number;
    }): Promise<{ usage: Usage }>;
  };
  ui: {
    invalidate(event: "ui.render"): void;
    status(text: string): void;
    log(text: string, options?: { to: "debug" }): void;
  };
}

export type Call = InThread & { tool: string; tool_use_id: string; file_path?: string };

export interface Outcome {
  result?: string | (Edited & { stdout?: string; persistedOutputPath?: string });
  text?: string;
  isError?: boolean;
}

/** Each event's input, and what the rest of its chain answers. */
interface Events {
  "session.start": [{ isInteractive?: boolean }, unknown];
  "session.end": [{ reason: string }, unknown];
  "session.append": [InThread & { door: string; message: ApiMessage }, unknown];
  "session.compact": [InThread & { trigger: string; messages: Row[] }, Compacted];
  "classic.SessionStart": [
    { prompt_cache_likely_expired?: boolean; seconds_since_last_response?: number },
    unknown,
  ];
  "ui.render": [{ props: { text: string | null; isExpanded?: boolean } }, unknown];
  "turn.start": [InThread, unknown];
  "tool.offer": [InThread, { isOffered: boolean }];
  "turn.complete": [InThread, unknown];
  "tool.call": [Call, Outcome];
  "tool.check": [InThread & { tool: string; input: unknown; tool_use_id?: string }, Verdict];
  "tool.run": [Call, Outcome];
  "command.run": [{ args: string }, { text: string; isTextDisplayOnly: boolean }];
}

type Hook<Name extends keyof Events> = (
  $: Host,
  event: Events[Name][0],
  next: (event: Events[Name][0]) => Promise<Events[Name][1]>,
) => Promise<Events[Name][1]>;

type Step = InThread & { model: string };
type Response = AsyncGenerator<unknown, { usage: Usage | null; toolUses?: unknown[] }>;

export interface On {
  <Name extends keyof Events>(name: Name, hook: Hook<Name>): void;
  <Name extends keyof Events>(name: Name, matcher: object, hook: Hook<Name>): void;
  (
    name: "turn.step",
    hook: ($: Host, step: Step, next: (step: Step) => Response) => Response,
  ): void;
}
