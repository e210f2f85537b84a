// The data that `ctxfold replay` and `ctxfold stats` put into the page. Bills are in uncached input
// tokens.

export interface Saving {
  inputBillSavedPct: number | null;
  wholeBillSavedPct: number | null;
  /** Of the requests whose prices are known, which `complete` says are all. */
  dollars: {
    saved: number;
    inputWith: number;
    inputWithout: number;
    output: number;
    complete: boolean;
  } | null;
}

export interface Bills extends Saving {
  inputBillWith: number;
  inputBillWithout: number;
  tokensSentWith: number;
  tokensSentWithout: number;
  wholeBillWith: number;
  wholeBillWithout: number;
  requests: number;
  estimatedRequests: number;
  extraTurns: number;
  batches: number;
}

export interface Figures extends Bills {
  cacheRewritesWith: number;
  cacheRewritesWithout: number;
  folds: number;
  tokensBefore: number;
  tokensAfter: number;
  netTokensFolded: number;
  retrievals: number;
  retrievalRatePct: number | null;
  cacheHitPct?: number | null;
}

export interface Group extends Figures {
  name: string;
}

/** A value for each request. `batches` and `retrievals` are positions. */
export interface Series {
  contextWith: number[];
  contextWithout: number[];
  billWith: number[];
  billWithout: number[];
  batches: number[];
  retrievals: number[];
}

export interface Conversation {
  name: string;
  title: string;
  /** 0 if unknown. */
  dollarsPerMillion: number;
  series: Series;
}

export interface BillPart {
  name: string;
  label: string;
  sharePct: number | null;
}

export interface ModelRow extends Bills {
  host: string;
  model: string;
  withoutLimits: Saving;
}

export interface ConversationRow extends Group {
  title: string;
  host: string;
  models: string[];
}

export interface SeenModel {
  model: string;
  host: string;
  explanation: string;
}

export interface Row {
  line: number;
  original: string;
  view: string | null;
  kept: boolean;
  leftOut: number;
}

export interface Fold {
  tool: string;
  subject: string;
  strategy: string;
  tokensBefore: number;
  tokensAfter: number;
  rows: Row[];
  moreRows: number;
}

interface Common extends Figures {
  billByPart: BillPart[];
  byTool: Group[];
  byStrategy: Group[];
  charted: Conversation[];
}

export interface Replay extends Common {
  kind: "replay";
  conversations: number;
  /** With a host and a model that let ctxfold edit history; null if these already do. */
  withoutLimits: Saving | null;
  byModel: ModelRow[];
  peakContextWith: number;
  peakContextWithout: number;
  largestFolds: Fold[];
  notes: string[];
  skipped: { file: string; reason: string }[];
}

export interface Stats extends Common {
  kind: "stats";
  since: string;
  byDay: Group[];
  byHost: Group[];
  byConversation: ConversationRow[];
  models: SeenModel[];
}

export type Report = Replay | Stats;
