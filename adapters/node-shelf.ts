import { createHash, randomUUID } from "node:crypto";
import { mkdir, readdir, readFile, rename, rm, stat, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { toJson } from "./protocol.js";
import type { Shelf, ShelfRules } from "./runtime.js";

const MOST_FILES = 256;
const MOST_BYTES = 64 * 1024 * 1024;
const TIDY_EVERY_MS = 10 * 60_000;

/** A folder with one owner-only file a name. Several processes may share it. */
export class FolderShelf implements Shelf {
  readonly #folder: string;
  readonly #rules: ShelfRules;
  #tidiedAt = -Infinity;
  #bytesSinceTidy = 0;

  constructor(folder: string, rules: ShelfRules) {
    this.#folder = folder;
    this.#rules = rules;
  }

  async read(name: string): Promise<unknown> {
    const file = this.#fileOf(name);
    try {
      const value = JSON.parse(await readFile(file, "utf8")) as unknown;
      const now = new Date();
      await utimes(file, now, now).catch(() => undefined);
      return value;
    } catch {
      return undefined;
    }
  }

  async write(name: string, latest: () => object): Promise<boolean> {
    const file = this.#fileOf(name);
    const draft = `${file}.${randomUUID()}`;
    try {
      if (this.#rules.mayAdd?.() === false) await stat(file);
      await mkdir(this.#folder, { recursive: true, mode: 0o700 });
      const bytes = Buffer.from(toJson(latest()));
      await writeFile(draft, bytes, { mode: 0o600, flag: "wx" });
      await rename(draft, file);
      this.#bytesSinceTidy += bytes.length;
    } catch {
      await erase(draft);
      return false;
    }
    if (Date.now() - this.#tidiedAt > TIDY_EVERY_MS || this.#bytesSinceTidy > MOST_BYTES / 4)
      await this.#tidy();
    return true;
  }

  remove(name: string): Promise<void> {
    return erase(this.#fileOf(name));
  }

  /** Erases the files that have expired, and the least recently used beyond the caps. */
  async #tidy(): Promise<void> {
    this.#tidiedAt = Date.now();
    this.#bytesSinceTidy = 0;
    const names = await readdir(this.#folder).catch(() => []);
    const files = await Promise.all(
      names.map(async (name) => {
        const file = join(this.#folder, name);
        const { size = 0, mtimeMs = 0 } = (await stat(file).catch(() => undefined)) ?? {};
        return { file, size, mtimeMs };
      }),
    );
    files.sort((a, b) => b.mtimeMs - a.mtimeMs);
    let bytes = 0;
    for (const [newer, { file, size, mtimeMs }] of files.entries()) {
      bytes += size;
      const expired = Date.now() - mtimeMs > this.#rules.lifetimeMs;
      if (expired || newer >= MOST_FILES || bytes > MOST_BYTES) await erase(file);
    }
  }

  /** Any text can be a name. */
  #fileOf(name: string): string {
    const digest = createHash("sha256").update(name).digest("hex");
    return join(this.#folder, `${digest.slice(0, 32)}.json`);
  }
}

function erase(file: string): Promise<void> {
  return rm(file, { force: true }).catch(() => undefined);
}
