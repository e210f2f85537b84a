// Content in the shape of Anthropic's API, which Claude Code and Pi share: a string, or blocks.

export interface Block {
  type: string;
  text?: string;
}

export function textOf(content: string | readonly Block[] = ""): string {
  if (typeof content === "string") return content;
  return content.flatMap(({ type, text }) => (type === "text" ? [text] : [])).join("\n");
}

/** `text` takes the place of the first text block, and the others go. Images and the like stay. */
export function withText(blocks: readonly Block[], text: string): Block[] {
  const first = blocks.findIndex(({ type }) => type === "text");
  const others = blocks.filter(({ type }) => type !== "text");
  others.splice(Math.max(first, 0), 0, { type: "text", text });
  return others;
}
