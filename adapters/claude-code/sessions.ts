import type { Client } from "../client.js";
import { recall } from "../recall.js";
import type { Host, InThread } from "./host.js";
import { Thread } from "./thread.js";

const SESSIONS = { plugin: "ctxfold", key: "sessions" } as const;
const MOST_ANCESTORS = 16;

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

const threads = new Map<string, Promise<Thread>>();

/** The session's id can change without an event, as on /clear, so each hook asks for it. */
export async function threadOf($: Host, client: Client, { agentId }: InThread): Promise<Thread> {
  const session = await $.session.id();
  const id = agentId ? `${session}/${agentId}` : session;
  return recall(threads, id, async () => {
    if (agentId) await client.link(id, session);
    else await client.guard(() => linkToAncestors($, client, id));
    return new Thread(client, id);
  });
}
