// node scripts/check-layout.js [CHECKOUT]: holds the includes under src/ to the "May use" column of
// the folder table in docs/architecture.md, and keeps the system's headers in src/platform.
import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";

const TABLE = "docs/architecture.md";
const SYSTEM_HEADER =
  /^((arpa|linux|mach-o|netinet|sys)\/.*|(dirent|dlfcn|fcntl|io|malloc|netdb|poll|pthread|pwd|spawn|termios|unistd|windows|winsock2)\.h)$/;

const root = process.argv[2] ?? ".";
const read = (file) => readFileSync(join(root, file), "utf8");
const cellsOf = (row) => row.trim().split("|").slice(1, -1);

/** Each folder's name, with the names of the folders that it may use. */
function readTable() {
  const table = read(TABLE).match(/^\| Folder .*\| May use \|\r?\n.*\r?\n((\|.*\r?\n)+)/m);
  if (!table) throw new Error(`${TABLE} has no table from "Folder" to "May use"`);
  const allowed = new Map();
  for (const cells of table[1].trim().split("\n").map(cellsOf)) {
    const used = cells.at(-1).match(/\w+/g) ?? [];
    const folders = [...cells[0].matchAll(/`src\/(\w+)`/g)].map((match) => match[1]);
    for (const folder of folders) allowed.set(folder, new Set([folder, ...used]));
  }
  return allowed;
}

function* faultsOf(file, allowed) {
  const folder = file.split("/")[1];
  if (!allowed.has(folder)) return yield `${file}: src/${folder} has no row in ${TABLE}`;
  for (const [index, line] of read(file).split("\n").entries()) {
    const [, opening, header] = line.match(/^\s*#\s*include\s*(["<])([^">]+)/) ?? [];
    if (!header) continue;
    const place = `${file}:${index + 1}`;
    const used = posix.normalize(header).split("/")[0];
    const isOurs = opening === '"' || allowed.has(used);
    if (isOurs && used !== "ctxfold" && !allowed.get(folder).has(used))
      yield `${place}: ${folder} may not use ${header}`;
    if (!isOurs && folder !== "platform" && SYSTEM_HEADER.test(header))
      yield `${place}: <${header}> belongs in src/platform`;
  }
}

function* faultsOfTable(allowed) {
  for (const [folder, used] of allowed) {
    for (const name of used) {
      if (!allowed.has(name)) yield `${TABLE}: ${folder} may use "${name}", which has no row`;
    }
  }
}

const allowed = readTable();
const files = readdirSync(join(root, "src"), { recursive: true })
  .map((file) => `src/${file}`)
  .filter((file) => /\.(cc|h)$/.test(file) && !/_test\.cc$|^src\/testing\//.test(file));
const faults = [
  ...faultsOfTable(allowed),
  ...files.flatMap((file) => [...faultsOf(file, allowed)]),
];
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
