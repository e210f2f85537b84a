import type { Block } from "./host.js";

/** The tool's own text. A shell's is its first block; the later ones are the host's remarks. */
function ownBlocks(tool: string, blocks: readonly Block[]): (Block & { type: "text" })[] {
  const texts = blocks.filter((block) => block.type === "text");
  return tool === "shell" ? texts.slice(0, 1) : texts;
}

export function textOf(tool: string, blocks: readonly Block[]): string {
  return ownBlocks(tool, blocks)
    .map(({ text }) => text)
    .join("\n");
}

export function withText(tool: string, blocks: readonly Block[], text: string): Block[] {
  const replaced = new Set<Block>(ownBlocks(tool, blocks));
  return [{ type: "text", text }, ...blocks.filter((block) => !replaced.has(block))];
}
