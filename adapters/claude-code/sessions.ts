import { Client } from "../client.js";
import type { Conversation } from "../conversation.js";
import { isGuarded } from "./compaction.js";
import type { ApiMessage, Host, InThread } from "./host.js";
import { runtimeOf } from "./runtime.js";
import { reporterFor, screen } from "./screen.js";
import { Thread, type Source } from "./thread.js";

const SESSIONS = { plugin: "ctxfold", key: "sessions" } as const;
const MOST_ANCESTORS = 16;
const PRINT_HOST_ARGUMENTS =
  "cat /proc/$PPID/cmdline || ps -ww -o args= -p $PPID | tr ' \\n' '\\0\\0'";

/**
 * A fork has a new id and its parent's views, and no event names the parent. The host copies this
 * list of ids along with the transcript, and drops it on /clear.
 */
async function linkToAncestors($: Host, client: Client, session: string): Promise<void> {
  const { value } = await $.state.get(SESSIONS);
  const known: unknown[] = Array.isArray(value) ? value : [];
  const ancestors = known.filter((id) => typeof id === "string" && id !== session) as string[];
  for (const ancestor of ancestors) await client.link(session, ancestor);
  if (known.at(-1) === session) return;
  await $.state.set(SESSIONS, [...ancestors.slice(-MOST_ANCESTORS), session], {
    lasts: "transcript",
  });
}

/** Nothing in the host's interface tells this, so its command line has to. */
async function isUnsaved($: Host): Promise<boolean> {
  if (/^(1|true|yes|on)$/i.test((await $.env.get("CLAUDE_CODE_SKIP_PROMPT_HISTORY")) ?? ""))
    return true;
  if (screen.isInteractive) return false;
  const words = (await $.process.run(["sh", "-c", PRINT_HOST_ARGUMENTS])).stdout.split("\0");
  return words.includes("--no-session-persistence");
}

/** Undefined where ctxfold is switched off or has no engine. */
export let client: Client | undefined;
const threads = new Map<string, Promise<Thread>>();

export async function openClient($: Host): Promise<void> {
  const restricted = await isGuarded($);
  const setup = {
    host: "claude-code",
    worktree: await $.session.root(),
    restricted,
    unsaved: await isUnsaved($).catch(() => false),
    // A pointer that a compaction keeps must get its text back.
    options: restricted ? '{"pointers": false}' : "{}",
  };
  // Invalid configuration has been reported by then.
  client = await Client.open(setup, reporterFor($), await runtimeOf($)).catch(() => undefined);
}

async function transcriptOf($: Host): Promise<string | undefined> {
  return (await $.session.info()).transcriptPath;
}

/** Only compactions and pointers need the host's own text, and an organization's guard rules out both. */
function withoutReminders({ role, content }: ApiMessage): ApiMessage {
  return { role, content: content.filter(({ text }) => !text?.startsWith("<system-reminder>")) };
}

function sourceOf($: Host, agentId: string | undefined, guarded: boolean): Source {
  const listed = <T>(reply: Promise<T[] | object>): Promise<T[]> =>
    reply.then((list) => (Array.isArray(list) ? (list as T[]) : [])).catch(() => []);
  return {
    request: () =>
      listed<ApiMessage>($.session.messages({ as: "api", agentId })).then((list) =>
        guarded ? list.map(withoutReminders) : list,
      ),
    rows: () => listed($.session.messages({ agentId })),
  };
}

async function openThread($: Host, conversation: Conversation, session: string, agentId?: string) {
  const { client, id, facts } = conversation;
  if (agentId) {
    // A subagent's originals last as long as its session's.
    await client.link(id, session);
  } else {
    await client.guard(() => linkToAncestors($, client, id));
    facts.transcript = await transcriptOf($).catch(() => undefined);
  }
  return new Thread(conversation, sourceOf($, agentId, await isGuarded($)));
}

/** The session's id can change without an event, as on /clear, so each hook asks for it. */
export async function threadOf($: Host, { agentId }: InThread = {}): Promise<Thread | undefined> {
  if (!client) return undefined;
  const session = await $.session.id();
  const id = agentId ? `${session}/${agentId}` : session;
  if (!threads.has(id)) threads.set(id, openThread($, client.conversation(id), session, agentId));
  return threads.get(id);
}

/** A thread that goes on later is read from the host again. */
export function dropThread(id: string): void {
  threads.delete(id);
}
