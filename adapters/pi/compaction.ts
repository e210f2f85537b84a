// Pi keeps a record as one of its own compactions, so the session goes on without ctxfold too.
import type { Conversation } from "../conversation.js";
import { History } from "./history.js";
import type { Context, Events, HostMessage, Pi } from "./host.js";

const WAY_BACK = "ctxfold-way-back";

/** Changes what the host sends of its latest compaction. `messages` must be the hook's copy. */
export function amendCompaction(messages: HostMessage[], { sessionManager }: Context): void {
  const summary = messages.find(({ role }) => role === "compactionSummary");
  if (summary?.role !== "compactionSummary") return;
  const [compaction, ...later] = sessionManager.buildContextEntries();
  const wayBack = later.find(
    ({ customType, data }) => customType === WAY_BACK && data?.compaction === compaction?.id,
  );
  if (wayBack) summary.summary += `\n\n${wayBack.data?.text}`;
  if (!compaction?.details?.ctxfold) return;
  for (const kept of messages) {
    if (kept.role === "assistant" && kept.timestamp < summary.timestamp)
      kept.content = kept.content.filter(({ type }) => type !== "thinking");
  }
}

/** What the next request would hold, or the part before the entry `end`, and each message's entry. */
function readSession(context: Context, end?: string): { history: History; entryIds: string[] } {
  const ids = new Map<HostMessage, string>();
  for (const { sourceEntry, messages } of context.sessionManager.buildSessionProjection().entries) {
    if (sourceEntry.id === end) break;
    for (const message of messages) ids.set({ ...message }, sourceEntry.id);
  }
  const messages = [...ids.keys()];
  amendCompaction(messages, context);
  const history = new History(messages);
  return { history, entryIds: history.sources.map((source) => ids.get(source)!) };
}

export class Compactions {
  /** The record that the host is about to ask for. */
  #ours: { summary: string; firstKeptEntryId: string | undefined } | undefined;
  /** What the host is summarising by itself. */
  #summarised: History | undefined;

  /** Before `prompt` joins the session. Says whether the host has taken a record. */
  async compact(conversation: Conversation, context: Context, prompt?: string): Promise<boolean> {
    const { history, entryIds } = readSession(context);
    const { messages } = history;
    const parts = [{ type: "text" as const, text: prompt ?? "" }];
    if (prompt) messages.push({ role: "user", parts, startedMs: Date.now() });
    const made = await conversation.proposeCompaction(messages);
    if (!made || !context.isIdle()) return false;
    this.#ours = { summary: made.record, firstKeptEntryId: entryIds[made.firstKept] };
    const isTaken = await new Promise<boolean>((resolve) =>
      context.compact({ onComplete: () => resolve(true), onError: () => resolve(false) }),
    );
    this.#ours = undefined;
    if (isTaken) context.ui.notify(made.notice, "info");
    return isTaken;
  }

  before({ preparation }: Events["session_before_compact"], context: Context): object | undefined {
    const { firstKeptEntryId, tokensBefore } = preparation;
    this.#summarised = this.#ours ? undefined : readSession(context, firstKeptEntryId).history;
    return (
      this.#ours && { compaction: { ...this.#ours, tokensBefore, details: { ctxfold: true } } }
    );
  }

  /** The host lets nobody add to a summary, so the way back gets an entry of its own. */
  async after(pi: Pi, conversation: Conversation, compaction: string): Promise<void> {
    const history = this.#summarised;
    this.#summarised = undefined;
    const text = history && (await conversation.wayBack(history.messages));
    if (text) pi.appendEntry(WAY_BACK, { compaction, text });
  }
}
