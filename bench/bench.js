// What the parts of the report share: the built programs, a scratch folder, and how figures are written.
import { execFileSync } from "node:child_process";
import { closeSync, mkdtempSync, openSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

export class Bench {
  scratch = mkdtempSync(join(tmpdir(), "ctxfold-bench-"));

  constructor(build) {
    this.build = resolve(build);
    this.engine = join(this.build, "ctxfold");
  }

  /** Options for a program that finds no configuration and no store of the user's. */
  sandbox() {
    const home = mkdtempSync(join(this.scratch, "home-"));
    const env = { HOME: home, PATH: process.env.PATH, CTXFOLD_BINARY: this.engine };
    return { cwd: home, env, encoding: "utf8", maxBuffer: Infinity };
  }

  input(name, bytes, seed) {
    return execFileSync(join(this.build, "write_input"), [name, bytes, seed], { encoding: "utf8" });
  }

  /** The next call overwrites the file. */
  inputFile(name, bytes) {
    const path = join(this.scratch, "input");
    const file = openSync(path, "w");
    execFileSync(join(this.build, "write_input"), [name, bytes, 1], { stdio: [0, file, 2] });
    closeSync(file);
    return path;
  }
}

export function percentile(values, percent) {
  const sorted = [...values].sort((a, b) => a - b);
  return sorted[Math.ceil((percent / 100) * sorted.length) - 1];
}

export const figure = (value) => Number(value.toPrecision(3)).toLocaleString("en-US");

export const duration = (ms) => (ms < 1 ? `${figure(ms * 1000)} µs` : `${figure(ms)} ms`);

export const heading = (title) => [`**${title}**`, "", "", "", ""];

/** The last two cells of a row. */
export function atMost(ratio, most) {
  return [figure(ratio), `≤ ${most}${ratio <= most ? "" : " **missed**"}`];
}

export function atLeast(ratio, least) {
  return [figure(ratio), `≥ ${least}${ratio >= least ? "" : " **missed**"}`];
}
