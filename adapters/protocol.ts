// The frames between an adapter and the engine: one JSON object a line, each way.

export const RETRIEVE = "headroom_retrieve";

export interface Setup {
  host: string;
  worktree: string;
  /** JSON, as in docs/configuration.md. */
  options?: string;
  /** The adapter cannot check calls before they run, so a file's text gets no gaps. */
  unguarded?: boolean;
  /** Invalid configuration is no Refusal: conversations go on as sent, and nothing new is folded. */
  replayIfInvalid?: boolean;
  /** Before it replies to a fold, the engine may ask `{score}` for a list of words, and wait for `{scores}`. */
  hasScorer?: boolean;
  /** Where the host keeps all its conversations, if it has no file for each. */
  transcript?: string;
  /** The host saves no transcript, so nothing goes to disk. What is there already can be read. */
  unsaved?: boolean;
  /** An organization keeps the adapter out of compactions. For `ctxfold doctor`. */
  restricted?: boolean;
}

export interface JsonSchema {
  type: string;
  description?: string;
  enum?: string[];
  items?: JsonSchema;
  properties?: Record<string, JsonSchema>;
  required?: string[];
}

export interface ToolDefinition {
  name: string;
  description: string;
  parameters: JsonSchema;
}

/** A Headroom-compatible server that compresses in the engine's place. */
export interface ProxySettings {
  url: string;
  allowRemote: boolean;
  timeoutMs: number;
  renameToolCalls: boolean;
}

export interface Description {
  version: string;
  enabled: boolean;
  /** Smaller outputs are never folded, so they need not be sent. */
  fewestBytes: number;
  /** Every gap and marker line holds one of these, so a call without them needs no check. */
  markOpenings: string[];
  excludeProviders: string[];
  tools: ToolDefinition[];
  proxy?: ProxySettings;
  /** Where to keep each conversation's last request. Absent with a store in memory. */
  sent?: { folder: string };
  /** About options that were ignored. */
  warnings?: string[];
  /** With `replayIfInvalid`: the key at fault, and its allowed values. */
  invalid?: string;
  /** There is no store on disk. */
  unused?: boolean;
}

export interface Call {
  tool: string;
  arguments?: unknown;
}

export interface Output extends Call {
  callId?: string;
  /** What the host would send. */
  text: string;
  exitCode?: number;
  /** The host's flag. The engine reads an exit code from the text, if that has one. */
  isError?: boolean;
  /** Holds the whole output, where `text` is only a part. */
  savedFile?: string;
  /** Or the pieces of the whole output, in order, where it lies in several files. */
  savedParts?: ({ file: string } | { text: string })[];
  /** Or the whole output itself, without what the host wrote around it. */
  whole?: string;
  /** The host has yet to apply its limit to `text`. */
  cutLater?: boolean;
}

export interface FoldResult {
  /** What to give the model: a view, or the output as it was. */
  text: string;
  /** Names the original. Present only for a view. */
  hash?: string;
  strategy?: string;
  tokensBefore?: number;
  tokensAfter?: number;
}

export interface Folded extends Omit<FoldResult, "text"> {
  /** All that stands in place of the text. Store it unchanged. */
  view?: string;
  trace?: unknown;
  /** No output of this tool is ever folded on arrival. */
  always?: boolean;
  /** It counts as small for `lightStep`, until the next plan or the next such output. */
  isLight?: boolean;
}

export interface Part {
  /** An "unfinishedCall" was interrupted. It has the members of a tool, and is never replaced. */
  type: "text" | "reasoning" | "tool" | "image" | "unfinishedCall";
  id?: string;
  /** For a tool, its result as the host keeps it. For an image, a data URL. */
  text: string;
  callId?: string;
  tool?: string;
  arguments?: unknown;
  exitCode?: number;
  isError?: boolean;
  /** The host sends a placeholder instead of this result. */
  cleared?: boolean;
  /** With `arrivalOnly`: the host has stored this text for good. It may be a view. */
  stored?: boolean;
  /** Text in the user's role that the host wrote. It starts no turn. */
  injected?: boolean;
  /** Reasoning that carries a signature, or is encrypted. */
  isSigned?: boolean;
  /** Or what the host keeps beside the reasoning, from which the engine tells that. */
  beside?: unknown;
}

/** A user's turn, or one step of the agent with its tool calls and their results. */
export interface Message {
  role: "user" | "assistant";
  parts: Part[];
  startedMs?: number;
  endedMs?: number;
  usage?: Usage;
  /** The id of the model that wrote it. */
  model?: string;
}

/** What the provider reported for the request that produced a message. */
export interface Usage {
  /** Uncached. */
  input?: number;
  cacheRead?: number;
  cacheWrite?: number;
  /** The part of `cacheWrite` that went to the longer-lived cache. */
  cacheWriteLong?: number;
  output?: number;
}

/** ctxfold's catalogue supplies what is left out, by `id`. Prices are US dollars a million tokens. */
export interface Model {
  /** In the provider's own spelling. */
  id?: string;
  inputPrice?: number;
  outputPrice?: number;
  cacheReadPrice?: number;
  cacheWritePrice?: number;
  contextLimit?: number;
  provider?: string;
  /** The host's name for the API or SDK that reaches the provider. */
  route?: string;
  cacheLifetimeMs?: number;
  /** The host renews the cache for this long while idle. */
  keepsWarmMs?: number;
}

/** What the host has said of a conversation. It is small, and goes to the engine with each plan. */
export interface Facts {
  /** For `ctxfold stats`. */
  title?: string;
  /** The file or folder from which the host resumes it. What is stored for it lasts as long. */
  transcript?: string;
  model?: Model;
  /** The agent at work cannot call the retrieve tool, so nothing new is hidden from it. */
  cannotRetrieve?: boolean;
  parent?: string;
  /** Makes the plan for the next turn compact, whatever that costs. */
  compactNow?: boolean;
}

export interface PlanOptions {
  /** The host keeps all messages, and the adapter applies a compaction to every request. */
  compaction?: "eachRequest";
  /** The host stores each result as it is first planned, so none can change afterwards. */
  arrivalOnly?: boolean;
}

export interface Place {
  message: number;
  part: number;
}

/** What goes out in place of a result. */
export interface View extends Place {
  text: string;
  /** Opaque. It lets an engine that has lost track take the view up again. */
  receipt?: string;
  /** It is true only while the results before it stay as they are. */
  hasPointers?: boolean;
}

/** A request as it really went out. */
export interface SentRequest {
  compaction?: Compaction;
  /** How many leading messages of the present history it held. */
  messages: number;
  replacements: View[];
}

/**
 * A user's message with the text `record` stands for the messages before `firstKept`. The kept ones
 * before `reasoningFrom` go without their reasoning.
 */
export interface Compaction {
  record: string;
  firstKept: number;
  reasoningFrom: number;
}

export interface Plan {
  /** Only where the engine was given all messages. */
  compaction?: Compaction;
  /** Only where that compaction is new. */
  tokensBefore?: number;
  /** One without a text means the host's own text again. */
  replacements: (Place & Partial<View>)[];
  /** A next step that takes less time, and whose results each have fewer bytes, changes nothing. */
  lightStep?: { ms: number; bytes: number };
  outOfSync?: boolean;
  /** The time limit has passed. "resume" goes on with the same request. */
  unfinished?: boolean;
  log?: string;
  warning?: string;
  notice?: string;
}

/** The reply to each operation. */
export interface Replies {
  open: Description;
  fold: Folded;
  plan: Plan;
  resume: Plan;
  rewrite: Plan;
  tool: { text: string; outOfSync?: boolean };
  wayBack: { text: string };
  unpoint: { text?: string };
  check: { refusal?: string; outOfSync?: boolean };
  /** For each result: a server may have it now, it must stay as it is, or it is too early to say. */
  screen: { verdicts: ("send" | "keep" | "later")[] };
  report: { text: string };
  renewals: { times: number; everyMs: number; lifetimeMs: number };
  renewed: object;
  folding: object;
  link: object;
  forget: object;
}

/** For a host that stores it with a result, and does not send it to the model. */
export function metadataOf(folded: Folded | undefined): { ctxfold: object } | undefined {
  const { hash, strategy, tokensBefore, tokensAfter, trace } = folded ?? {};
  const fold = hash && { hash, strategy, tokensBefore, tokensAfter };
  // OpenCode v2 stores only JSON values, which `undefined` is not.
  return fold || trace ? { ctxfold: { ...fold, ...(trace ? { trace } : {}) } } : undefined;
}

export function callToWire({ tool = "", arguments: args }: Partial<Call>) {
  return { tool, arguments: toJson(args ?? {}) };
}

/** JSON that the engine's parser accepts: half of a surrogate pair becomes U+FFFD. */
export function toJson(value: unknown): string {
  const json = JSON.stringify(value);
  if (!json.includes("\\ud")) return json;
  return json.replace(/\\(?:\\|ud[89a-f][0-9a-f]{2})/g, (escape) =>
    escape === "\\\\" ? escape : "\uFFFD",
  );
}
