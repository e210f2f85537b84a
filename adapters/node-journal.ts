import { createHash, randomUUID } from "node:crypto";
import { constants, type Stats } from "node:fs";
import { mkdir, open, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { toJson } from "./protocol.js";

/**
 * A list of JSON values that outlasts the host, in an owner-only file with one line each. Other
 * processes may write it. No method rejects.
 */
export class Journal {
  readonly #file: string;
  /** Of the file as this object last read or wrote it. */
  #version: string | undefined;

  /** Any text can be a name. */
  constructor(folder: string, name: string) {
    const digest = createHash("sha256").update(name).digest("hex");
    this.#file = join(folder, `${digest.slice(0, 32)}.jsonl`);
  }

  exists(): Promise<boolean> {
    return stat(this.#file).then(Boolean, () => false);
  }

  /** Undefined if the list is as this object last read or wrote it. */
  async readIfChanged<Value>(): Promise<Value[] | undefined> {
    const version = await stat(this.#file).then(versionOf, () => undefined);
    if (version === this.#version) return undefined;
    this.#version = version;
    try {
      // What follows the last newline is a write that was cut short.
      const lines = (await readFile(this.#file, "utf8")).split("\n").slice(0, -1);
      return lines.map((line) => JSON.parse(line) as Value);
    } catch {
      return [];
    }
  }

  /** Makes the list this one value, and says whether that worked. */
  async write(value: object): Promise<boolean> {
    const draft = `${this.#file}.${randomUUID()}`;
    try {
      await mkdir(dirname(draft), { recursive: true, mode: 0o700 });
      await writeFile(draft, `${toJson(value)}\n`, { mode: 0o600, flag: "wx" });
      const version = versionOf(await stat(draft));
      await rename(draft, this.#file);
      this.#version = version;
      return true;
    } catch {
      await erase(draft);
      return false;
    }
  }

  /** Fails if the list has changed. */
  async append(value: object): Promise<boolean> {
    let file;
    try {
      file = await open(this.#file, constants.O_WRONLY | constants.O_APPEND);
      if (versionOf(await file.stat()) !== this.#version) return false;
      await file.appendFile(`${toJson(value)}\n`);
      this.#version = versionOf(await file.stat());
      return true;
    } catch {
      return false;
    } finally {
      await file?.close().catch(() => undefined);
    }
  }

  remove(): Promise<void> {
    return erase(this.#file);
  }
}

function versionOf({ ino, size, mtimeMs }: Stats): string {
  return `${ino} ${size} ${mtimeMs}`;
}

function erase(file: string): Promise<void> {
  return rm(file, { force: true }).catch(() => undefined);
}
