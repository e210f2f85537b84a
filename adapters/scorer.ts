/** Both run from 0 to 1. A word's score is keep × (0.5 + 0.5 × span). */
export interface WordScore {
  /** How much the word itself is needed. */
  keep: number;
  /** How much the words around it are. */
  span: number;
}

/** Rates one chunk of words for Kompress: for each, in order, its score or the score's two parts. */
export type Scorer = (
  words: string[],
) => ArrayLike<number | WordScore> | Promise<ArrayLike<number | WordScore>>;

/** The scores as the engine takes them. Throws for a scorer that breaks its contract. */
export async function scoreWords(scorer: Scorer, words: string[]): Promise<[number, number][]> {
  const scores = Array.from(await scorer([...words]), (score): [number, number] =>
    typeof score === "number" ? [score, 1] : [score.keep, score.span],
  );
  if (scores.length !== words.length) throw new Error("it must give one score for each word");
  if (!scores.flat().every((part) => typeof part === "number" && part >= 0 && part <= 1))
    throw new Error("its scores must be from 0 to 1");
  return scores;
}
