// Has the host store a record in place of the old turns, and adds the way back to its own summaries.
import type { Compaction, Message } from "../protocol.js";
import type { Compacted, Host, Row } from "./host.js";
import { canRetrieve } from "./retrieval.js";
import { announceRecord } from "./screen.js";
import type { Thread } from "./thread.js";

/** An organization's plugin that keeps others out of compactions. The host would write a summary. */
const GUARD = "cc-plugin-sec-default";

interface Proposal extends Compaction {
  notice: string;
  kept: Message[];
  restored: Map<string, string>;
}

type Summarize = () => Promise<Compacted>;

/** Set while a compaction that the host starts is this plugin's doing. It must write no summary. */
let started: { proposal?: Proposal; undo?: () => Promise<unknown> } | undefined;
/** How often in a row the host ignored a lowered threshold, as it does with auto-compact off. */
let ignored = 0;
const MOST_IGNORED = 2;

export async function isGuarded($: Host): Promise<boolean> {
  const { value } = await $.state.get({ plugin: "engine", key: "plugins" });
  return Array.isArray(value) && value.some(({ name }: { name: string }) => name === GUARD);
}

/** Asks the engine all that is needed, since a hook that then failed would cost a paid summary. */
async function propose($: Host, thread: Thread): Promise<Proposal | undefined> {
  if (await isGuarded($)) return undefined;
  const { conversation } = thread;
  // After a resume, no step has told the engine these things yet.
  conversation.facts.model = { id: await $.session.model(), provider: "anthropic" };
  conversation.facts.cannotRetrieve = !(await canRetrieve($, {}));
  const messages = await thread.history();
  const compaction = await conversation.proposeCompaction(messages);
  if (!compaction) return undefined;
  const [kept, rows] = [messages.slice(compaction.firstKept), await thread.source.rows()];
  const first = firstRowOf(kept, rows);
  if (first < 0) return undefined;
  return { ...compaction, kept, restored: await thread.textsToRestore(rows.slice(first)) };
}

/** Once a turn has begun, only the host's own threshold starts a compaction, so this lowers it. */
export async function compactIfItPays($: Host, thread: Thread): Promise<void> {
  const proposal = !started && ignored < MOST_IGNORED && (await propose($, thread));
  if (!proposal) return;
  const usual = await $.env.get("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE");
  started = { proposal, undo: () => $.env.set("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", usual) };
  await $.env.set("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", "1");
}

/** Call it before each request of the main conversation, and when its turn ends. */
export async function restoreThreshold(sendsRequest: boolean): Promise<void> {
  if (!started?.undo) return;
  if (sendsRequest) ignored = started.proposal ? ignored + 1 : 0;
  await started.undo();
  started = undefined;
}

/** For the user's command, from within which the host runs no other. */
export async function compactNow($: Host, thread: Thread): Promise<boolean> {
  const proposal = !started && (await propose($, thread));
  if (!proposal) return false;
  started = { proposal };
  $.clock.after(1, () => {
    void thread.conversation.client
      .guard(() => $.command.run({ command: "compact" }))
      .then(() => (started = undefined));
  });
  return true;
}

/** The rows do not say which step they belong to. -1 if they do not hold all of `kept`. */
function firstRowOf(kept: Message[], rows: Row[]): number {
  let start = rows.length;
  for (const { role, parts } of [...kept].reverse()) {
    if (role !== "assistant") continue;
    const before = rows.slice(0, start);
    for (const { type, callId, text } of parts) {
      if (type !== "tool" && (type !== "text" || !text.trim())) continue;
      const holdsIt = (row: Row): boolean =>
        callId
          ? row.toolUses.some(({ tool_use_id }) => tool_use_id === callId)
          : row.role === "assistant" && row.text.trim() === text.trim();
      start = Math.min(start, before.map(holdsIt).lastIndexOf(true));
    }
    if (start < 0) break;
  }
  return start;
}

function rowOf(text: string): Row {
  return { role: "user", text, toolUses: [] };
}

function storeRecord($: Host, thread: Thread, proposal: Proposal, rows: Row[]): Compacted {
  const first = firstRowOf(proposal.kept, rows);
  if (first < 0) return { skip: "ctxfold could not find the steps to keep" };
  const isReasoning = ({ role, text, toolUses }: Row): boolean =>
    role === "assistant" && !text && toolUses.length === 0;
  const kept = rows.slice(first).filter((row) => !isReasoning(row));
  thread.startAfresh(proposal.restored);
  announceRecord($, proposal.record, proposal.notice);
  return { messages: [rowOf(proposal.record), ...kept] };
}

/** A row that is built anew loses what was attached to it, so all stay and one is added. */
async function addWayBack(thread: Thread, before: Row[], summarize: Summarize): Promise<Compacted> {
  const messages = await thread.conversation.client.guard(() => thread.history());
  const compacted = await summarize();
  const rows = [...(compacted.messages ?? [])];
  if (rows.length === 0) return compacted;
  const wayBack = messages && (await thread.conversation.wayBack(messages));
  const restored = await thread.textsToRestore(rows);
  thread.startAfresh(restored);
  // Only with a row added does the host append the kept ones again, which lets their text change.
  const added = wayBack ?? (restored.size > 0 ? "[ctxfold: the summary ends here.]" : undefined);
  if (!added) return compacted;
  const old = new Set(before.map(({ handle }) => handle));
  rows.splice(rows.findIndex(({ handle }) => !old.has(handle)) + 1, 0, rowOf(added));
  return { ...compacted, messages: rows };
}

export async function answerCompaction(
  $: Host,
  thread: Thread,
  { trigger, agentId, messages }: { trigger: string; agentId?: string; messages: Row[] },
  summarize: Summarize,
): Promise<Compacted> {
  // One that is computed ahead of time changes nothing yet.
  if (!started)
    return trigger === "precompute" ? summarize() : addWayBack(thread, messages, summarize);
  const skipped = { skip: "ctxfold is compacting the main conversation" };
  const { proposal, undo } = started;
  if (!proposal || agentId || trigger === "precompute") return skipped;
  const { client } = thread.conversation;
  started.proposal = undefined;
  await client.guard(() => undo?.());
  return (await client.guard(() => storeRecord($, thread, proposal, messages))) ?? skipped;
}
