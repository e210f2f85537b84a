// Keeps a thread's prompt cache warm through a pause, as often as the engine says that it pays.
import type { Host, Usage } from "./host.js";
import { usageOf } from "./messages.js";
import type { Thread } from "./thread.js";

/** The pause that each thread is in. A timer of an earlier one does nothing. */
const pauses = new Map<string, { cancel?: () => void }>();

export function endPause(id: string): void {
  pauses.get(id)?.cancel?.();
  pauses.delete(id);
}

export function endAllPauses(): void {
  for (const id of pauses.keys()) endPause(id);
}

/** `isWorking`: the step has called a tool, so the agent goes on without the user. */
export async function keepWarm(
  $: Host,
  thread: Thread,
  { agentId, usage, isWorking }: { agentId?: string; usage: Usage; isWorking: boolean },
): Promise<void> {
  const { conversation } = thread;
  const { id, client, facts } = conversation;
  const pause: { cancel?: () => void } = {};
  pauses.set(id, pause);
  const request = { model: facts.model, usage: usageOf(usage), isWorking };
  const plan = await conversation.ask("renewals", request);
  const wait = (left: number): void => {
    if (!plan || left === 0 || pauses.get(id) !== pause) return;
    const delay = Math.max(1, thread.warmedMs + plan.everyMs - Date.now());
    const timer = $.clock.after(delay, () => void client.guard(() => renew(left, plan.lifetimeMs)));
    pause.cancel = () => timer.cancel();
  };
  const renew = async (left: number, lifetimeMs: number): Promise<void> => {
    // After the machine has slept, a renewal would pay for the whole cache again.
    const startedMs = Date.now();
    if (startedMs >= thread.warmedMs + lifetimeMs) return;
    const { usage } = await $.model.complete({ from: { agentId }, prompt: ".", maxTokens: 1 });
    await conversation.ask("renewed", { usage: usageOf(usage) });
    if (usage.cache_read_input_tokens <= usage.cache_creation_input_tokens) return;
    thread.warmedMs = Math.max(thread.warmedMs, startedMs);
    wait(left - 1);
  };
  wait(plan?.times ?? 0);
}
