// An agent that works at random on a few files, and so gives cause for every kind of view.
import { readCall } from "../support/v1-session.js";
import { serviceLog } from "../support/workload.js";

const FILES = 14;

export class RandomAgent {
  /** Every output as its tool gave it. */
  outputs = new Set();
  #random;
  #versions = Array(FILES).fill(0);

  constructor(random) {
    this.#random = random;
  }

  /** The calls of one step. */
  calls() {
    const calls = Array.from({ length: this.#random(4) === 0 ? 3 : 1 }, () => this.#call());
    for (const [, , output] of calls) this.outputs.add(output);
    return calls;
  }

  #source(file) {
    const line = (i) =>
      `  total_${file} += weight(${i}, ${i === 40 ? this.#versions[file] : file * i}) * scale_${i};`;
    const lines = Array.from({ length: 60 + 8 * file }, (_, i) => line(i));
    return [`int part${file}(void) {`, ...lines, "}", ""].join("\n");
  }

  #call() {
    const file = this.#random(FILES);
    const filePath = `/project/part${file}.c`;
    const kind = this.#random(10);
    if (kind < 5) return readCall(filePath, this.#source(file));
    if (kind === 5) return ["bash", { command: `cat ${filePath}` }, this.#source(file)];
    if (kind === 6) return ["bash", { command: "make test" }, serviceLog(150, `unit${file}`)];
    if (kind === 7) return ["bash", { command: "git status" }, "nothing to commit\n"];
    this.#versions[file]++;
    if (kind === 8)
      return ["write", { filePath, content: this.#source(file) }, "Wrote file successfully."];
    const change = { oldString: "weight(40, ", newString: "weight(40,  " };
    return ["edit", { filePath, ...change }, "Edit applied successfully."];
  }
}
