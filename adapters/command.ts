// The user's command "/ctxfold", for hosts whose commands do not reach the model.
import type { Conversation } from "./conversation.js";

export const COMMAND = {
  name: "ctxfold",
  description: "Show what ctxfold did here, compact, or switch folding on or off",
};

/** `input` is what the user typed after the name. `compactNow` says whether it folded anything. */
export async function runCommand(
  conversation: Conversation | undefined,
  input: string,
  compactNow?: () => Promise<boolean>,
): Promise<{ done: boolean; text: string }> {
  const choice = input.trim().toLowerCase();
  if (choice === "") {
    const { text } = (await conversation?.ask("report")) ?? {};
    return { done: text !== undefined, text: text ?? "ctxfold: the engine is not working." };
  }
  if (choice === "compact" && conversation) {
    conversation.facts.compactNow = true;
    const isDone = await compactNow?.();
    const outcome = isDone ? "the conversation is compacted" : "there is nothing to compact";
    return {
      done: true,
      text: `ctxfold: ${compactNow ? outcome : "your next prompt compacts the conversation"}.`,
    };
  }
  if (choice !== "on" && choice !== "off")
    return {
      done: false,
      text: 'ctxfold: say "/ctxfold compact", "/ctxfold on" or "/ctxfold off".',
    };
  const done = Boolean(await conversation?.ask("folding", { on: choice === "on" }));
  const outcome = done
    ? `folding is ${choice} for this conversation. What was sent stays as it is`
    : "folding could not be switched, since the engine is not working";
  return { done, text: `ctxfold: ${outcome}.` };
}
