import { createHash, randomUUID } from "node:crypto";
import { constants } from "node:fs";
import {
  mkdir,
  open,
  readdir,
  readFile,
  rename,
  rm,
  stat,
  utimes,
  writeFile,
} from "node:fs/promises";
import { join } from "node:path";
import { toJson } from "./protocol.js";
import { recall } from "./recall.js";
import type { Shelf, ShelfRules } from "./runtime.js";

const MOST_FILES = 256;
const MOST_BYTES = 64 * 1024 * 1024;
const TIDY_EVERY_MS = 10 * 60_000;

/** A folder with one owner-only file a name, and one line a value. Several processes may share it. */
export class FolderShelf implements Shelf {
  readonly #folder: string;
  readonly #rules: ShelfRules;
  /** How long each file was when this process had last written to it. */
  readonly #left = new Map<string, { size?: number }>();
  #tidiedAt = -Infinity;
  #bytesSinceTidy = 0;

  constructor(folder: string, rules: ShelfRules) {
    this.#folder = folder;
    this.#rules = rules;
  }

  async read(name: string): Promise<unknown[]> {
    const file = this.#fileOf(name);
    try {
      // What follows the last newline is a write that was cut short.
      const lines = (await readFile(file, "utf8")).split("\n").slice(0, -1);
      const now = new Date();
      await utimes(file, now, now).catch(() => undefined);
      return lines.map((line) => JSON.parse(line) as unknown);
    } catch {
      return [];
    }
  }

  async write(name: string, value: object): Promise<boolean> {
    const file = this.#fileOf(name);
    const draft = `${file}.${randomUUID()}`;
    const line = lineOf(value);
    try {
      if (this.#rules.mayAdd?.() === false) await stat(file);
      await mkdir(this.#folder, { recursive: true, mode: 0o700 });
      await writeFile(draft, line, { mode: 0o600, flag: "wx" });
      await rename(draft, file);
    } catch {
      await erase(draft);
      return false;
    }
    await this.#wrote(name, 0, line.length);
    return true;
  }

  async append(name: string, value: object): Promise<boolean> {
    const line = lineOf(value);
    const size = this.#left.get(name)?.size;
    let file;
    try {
      file = await open(this.#fileOf(name), constants.O_WRONLY | constants.O_APPEND);
      if ((await file.stat()).size !== size) return false;
      await file.appendFile(line);
    } catch {
      return false;
    } finally {
      await file?.close().catch(() => undefined);
    }
    await this.#wrote(name, size, line.length);
    return true;
  }

  remove(name: string): Promise<void> {
    return erase(this.#fileOf(name));
  }

  async #wrote(name: string, offset: number, bytes: number): Promise<void> {
    recall<{ size?: number }>(this.#left, name, () => ({})).size = offset + bytes;
    this.#bytesSinceTidy += bytes;
    if (Date.now() - this.#tidiedAt > TIDY_EVERY_MS || this.#bytesSinceTidy > MOST_BYTES / 4)
      await this.#tidy();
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
    return join(this.#folder, `${digest.slice(0, 32)}.jsonl`);
  }
}

function lineOf(value: object): Buffer {
  return Buffer.from(`${toJson(value)}\n`);
}

function erase(file: string): Promise<void> {
  return rm(file, { force: true }).catch(() => undefined);
}
