/** The providers' words: signature, thinkingSignature, reasoningEncryptedContent, redactedData… */
const SEAL = /signature|encrypted|redacted|opaque/i;

/** Whether what a host keeps beside a block of reasoning holds a signature or an encrypted form. */
export function isSigned(metadata: unknown): boolean {
  if (typeof metadata !== "object" || metadata === null) return false;
  return Object.entries(metadata as Record<string, unknown>).some(([key, value]) =>
    // OpenRouter names the kind instead: { type: "reasoning.encrypted", data }.
    typeof value === "string"
      ? value !== "" && SEAL.test(key === "type" ? value : key)
      : isSigned(value),
  );
}
