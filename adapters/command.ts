// The user's command "/ctxfold", for hosts whose commands do not reach the model.
import type { Conversation } from "./conversation.js";

export const COMMAND = {
  name: "ctxfold",
  description: "Show what ctxfold did here, compact, or switch folding on or off",
};

const done = (outcome: string) => ({ done: true, text: `ctxfold: ${outcome}.` });
const failed = (reason: string) => ({ done: false, text: `ctxfold: ${reason}.` });

/** `input` is what the user typed after the name. `compactNow` says whether it folded anything. */
export async function runCommand(
  conversation: Conversation | undefined,
  input: string,
  compactNow?: () => Promise<boolean>,
): Promise<{ done: boolean; text: string }> {
  const choice = input.trim().toLowerCase();
  if (choice === "") {
    const { text } = (await conversation?.ask("report")) ?? {};
    return text === undefined ? failed("the engine is not working") : { done: true, text };
  }
  if (choice === "compact" && conversation) {
    conversation.facts.compactNow = true;
    if (!compactNow) return done("your next prompt compacts the conversation");
    const hasFolded = await compactNow();
    return done(hasFolded ? "the conversation is compacted" : "there is nothing to compact");
  }
  if (choice !== "on" && choice !== "off")
    return failed('say "/ctxfold compact", "/ctxfold on" or "/ctxfold off"');
  return (await conversation?.ask("folding", { on: choice === "on" }))
    ? done(`folding is ${choice} for this conversation. What was sent stays as it is`)
    : failed("folding could not be switched, since the engine is not working");
}
