import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { checkout } from "../support/sandbox.js";

/** The first code block of a language on a page of docs/. */
export function example(page, language) {
  const text = readFileSync(join(checkout, "docs", page), "utf8");
  const block = text.match(new RegExp("^```" + language + "\n([^]*?)^```", "m"));
  assert.ok(block, `${page} has no ${language} example`);
  return block[1];
}
