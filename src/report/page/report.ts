// The data that `ctxfold replay` and `ctxfold stats` put into the page. Bills are in uncached input
// tokens.

export interface Figures {
  inputBillSavedPct: number | null;
  inputBillWith: number;
  inputBillWithout: number;
  tokensSentWith: number;
  tokensSentWithout: number;
  requests: number;
  extraTurns: number;
  batches: number;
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
  series: Series;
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
  byTool: Group[];
  byStrategy: Group[];
  charted: Conversation[];
}

export interface Replay extends Common {
  kind: "replay";
  conversations: number;
  dollarsPerMillion: number;
  wholeBillWith: number;
  wholeBillWithout: number;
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
}

export type Report = Replay | Stats;
