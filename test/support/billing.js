// A provider that counts tokens with a real tokenizer, keeps a prompt cache, and adds up its bill.
import { encode } from "gpt-tokenizer/encoding/cl100k_base";
import { CHAT } from "./model.js";
import { SigningProtocol } from "./signing.js";

const LOOKBACK_BLOCKS = 20;
const FRAMING_TOKENS = 4;

function textsIn(value) {
  if (typeof value === "string") return [value];
  return Object.entries(value ?? {}).flatMap(([key, member]) =>
    ["cache_control", "signature"].includes(key) ? [] : textsIn(member),
  );
}

function blockOf(value) {
  const text = textsIn(value).join(" ");
  return { text, tokens: FRAMING_TOKENS + encode(text).length };
}

export class BillingProtocol {
  /** In uncached input tokens. */
  bill = 0;
  tokens = 0;
  #anthropic;
  #held = [];
  #ends = [];

  /**
   * Anthropic's API charges for writes, and finds only the end of an earlier request near the new
   * one's. The other caches the longest common prefix.
   */
  constructor({ anthropic }) {
    this.#anthropic = anthropic && new SigningProtocol();
  }

  admit = () => true;

  reply(exchange, answer, usage) {
    const { tools, system, messages } = exchange.request;
    if (!tools?.length) return (this.#anthropic || CHAT).reply(exchange, answer, usage);
    const content = (message) => (this.#anthropic ? [message.content].flat() : [message]);
    const blocks = [[tools, system], ...messages.flatMap(content)].map(blockOf);
    let same = blocks.findIndex(({ text }, i) => text !== this.#held[i]?.text);
    if (same < 0) same = blocks.length;
    this.#ends = this.#ends.filter((end) => end <= same);
    if (this.#anthropic && same > 0)
      same = this.#ends.findLast((end) => blocks.length - end <= LOOKBACK_BLOCKS) ?? 1;
    this.#held = blocks;
    this.#ends.push(blocks.length);

    const count = (some) => some.reduce((sum, { tokens }) => sum + tokens, 0);
    const [prompt, cached] = [count(blocks), count(blocks.slice(0, same))];
    this.tokens += prompt;
    this.bill += 0.1 * cached + (this.#anthropic ? 1.25 : 1) * (prompt - cached);
    if (!this.#anthropic) return CHAT.reply(exchange, answer, { prompt, cached });
    this.#anthropic.reply(exchange, answer, { prompt: prompt - 1, cached }); // it adds one uncached
  }
}
