// The part of DeepSeek Harness that ctxfold uses, from @deepseek-ai/dsh 0.1.0-rc.8 to 0.2. The
// plugin imports none of its packages, which do not resolve from a linked folder.
import type { ToolDefinition } from "../protocol.js";

export type Block =
  | { type: "text" | "reasoning"; text: string }
  | { type: "tool-call"; id: string; name: string; arguments: string }
  | ResultBlock
  | { type: "image"; attachment: { mediaType: string } };

export interface ResultBlock {
  type: "tool-result";
  toolCallId: string;
  content: Block[];
  isError?: boolean;
}

export interface HostMessage {
  content: Block[];
  source?: {
    kind: string;
    plugin?: string;
    /** Marks the instruction files that the host gives at the start. */
    baseline?: boolean;
    provider?: string;
    model?: string;
    replayState?: { response?: { api?: string }; blocks?: unknown[] };
  };
}

export type Usage = Partial<
  Record<`${"input" | "output" | "cacheRead" | "cacheWrite"}Tokens`, number>
>;

interface EventOf<Type, Data> {
  type: Type;
  seq: number;
  time: number;
  data: Data;
  surfaceOp?: "append" | { op: "replace"; start?: number; startSeq?: number };
  sourceEventSeqs?: number[];
}

export type ResultMessage =
  ({ role: "tool" } & Omit<ResultBlock, "type">) | { role?: "user"; content: [ResultBlock] };

export type ResultEvent = EventOf<"tool/result", { message: ResultMessage }>;

export type AnswerEvent = EventOf<
  "assistant/message",
  { message: HostMessage; usage?: Usage; stream?: { time?: number; time0?: number }[] }
>;

/** The events that the model sees. The log holds other kinds too. */
export type SurfaceEvent =
  | EventOf<"user/message", HostMessage>
  | EventOf<
      "system/message" | "developer/message",
      Partial<HostMessage> & { message?: HostMessage }
    >
  | AnswerEvent
  | ResultEvent;

export interface Route {
  provider?: string;
  model?: string;
}

export interface Session {
  /** `version` is the log's format. */
  header: { id: string; version?: number; cwd?: string; parentSession?: string };
  /** The whole log, indexed by `seq`, until `eventAt` took its place. */
  events?: readonly { time: number }[];
  eventAt?(seq: number): { time: number } | undefined;
  deriveEventMessage?(event: SurfaceEvent): object | null;
  /** The `seq` of each event that the next request holds. */
  surface: { nodes: readonly number[]; replaceGeneration: number };
  /** Of the last request. */
  requestContext(): (Route & { contextWindow?: number }) | undefined;
  append(type: string, data: object, placement?: object): unknown;
}

export interface Agent {
  session: Session;
  options: Route;
  status?: string;
}

export interface Execution {
  name: string;
  arguments: unknown;
  callId: string;
  rootCallId: string;
  agent?: Agent;
  /** Set for a call that a script makes. */
  parent?: unknown;
}

export interface Result {
  isError: boolean;
  content: Block[];
  value?: unknown;
}

export interface Decision {
  kind: "accept" | "block";
  content?: Block[];
  value?: unknown;
}

export interface Step {
  agent: Agent;
  /** They enter the log after the hook. */
  messages: HostMessage[];
  modelSelection?: Route;
}

export interface Tool extends ToolDefinition {
  output: { schema: { type: "string" }; render(args: unknown, value: string): Block[] };
  execute(args: unknown, execution: Execution): Promise<string>;
}

interface Command {
  input: { hint: string };
  handler(invocation: { agent: Agent; rawInput: string }): Promise<{ kind: string; text: string }>;
}

type Permission = { kind: "allow" | "ask" } | { kind: "deny"; reason: string };

export interface Services {
  /** A profile that saves no sessions has none. */
  sessionPersistence: { locate?(header: Session["header"]): { path: string } | undefined };
  attachments: { readImage(attachment: object): Promise<{ data: Uint8Array }> };
  tokenMeter: { estimateMessage(message: object): number };
  sessionTitle: { get?(session: Session): { title: string } | undefined };
}

/** Each is given the rest of its chain, and answers as that does. */
type Hook<Given extends unknown[], Answer> = (
  ...given: [...Given, () => Promise<Answer>]
) => Promise<Answer>;

interface Hooks {
  "tools/pre-execute": Hook<[Execution], Permission>;
  "tools/post-execute": Hook<[Execution, Result], Decision>;
  "agent/pre-step": Hook<[Step], unknown>;
}

export interface Context {
  tools: { register(tool: Tool): unknown; get(name: string, seenBy: Agent): Tool | undefined };
  logger: { info(message: string): void };
  get<Name extends keyof Services>(service: Name): Services[Name] | undefined;
  /** Runs `use` if and when the host has these services. */
  inject?(
    services: ["commands"],
    use: (context: { commands: { register(command: Command): unknown } }) => void,
  ): unknown;
  effect(start: () => () => Promise<void>): unknown;
  on<Name extends keyof Hooks>(event: Name, run: Hooks[Name], options?: { prepend: true }): unknown;
}
