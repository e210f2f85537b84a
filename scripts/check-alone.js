// node scripts/check-alone.js BUILD [FILE...]: compiles each C++ file by itself, with Clang and
// libc++ as on macOS. The build compiles a folder as one unit, which hides a missing include, and
// hides unused declarations from the compiler and from clang-tidy.
import { execFile, execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join, resolve } from "node:path";

// As modules, these and the standard headers are parsed once, yet seen only where included.
const MODULES = [
  ["object", "array", "string", "value"].map((name) => `boost/json/${name}.hpp`),
  ["boost/json/parse.hpp"],
  ["boost/json/serialize.hpp"],
  ["boost/unordered/unordered_flat_map.hpp"],
  ["boost/unordered/unordered_flat_set.hpp"],
  ["CLI/CLI.hpp"],
  ["gtest/gtest.h"],
  ["gmock/gmock.h"],
];
const USING_DECLARATION = /^\s*using [\w:]+[;,]/m;
const TIDY = ["--quiet", "--checks=-*,clang-diagnostic-*,misc-unused-using-decls"];

const [build, ...named] = process.argv.slice(2);
const read = (file) => readFileSync(file, "utf8");

/** The definitions, include folders and warnings of the tests, which see every header. */
function flagsOfBuild() {
  const { command } = JSON.parse(read(join(build, "compile_commands.json"))).find((entry) =>
    entry.command.includes("ctxfold_tests.dir"),
  );
  const flags = command.matchAll(/ (-D|-I|-isystem|-W|-std=) ?("[^"]*"|(?:\\".*?\\"|\S)+)/g);
  return [...flags].map(([, name, value]) => name + value.replace(/^"|"$(?<!\\")|\\(?=")/g, ""));
}

function moduleFlags(flags) {
  const folders = flags.filter((flag) => flag.startsWith("-isystem")).map((flag) => flag.slice(8));
  const locate = (header) => folders.map((folder) => join(folder, header)).find(existsSync);
  const modules = MODULES.map((headers, index) => {
    const members = headers.map((header) => `header ${JSON.stringify(locate(header))}`);
    return `module library${index} [system] { ${members.join(" ")} export * }\n`;
  });
  const map = resolve(build, "libraries.modulemap");
  if (!existsSync(map) || read(map) !== modules.join("")) writeFileSync(map, modules.join(""));
  return ["-fmodules", `-fmodule-map-file=${map}`];
}

function listFiles() {
  const query = ["ls-files", "--cached", "--others", "--exclude-standard", "*.cc", "*.h"];
  const files = execFileSync("git", query, { encoding: "utf8" })
    .split("\n")
    .filter((file) => existsSync(file) && !/^(third_party|src\/platform\/windows)\//.test(file));
  // A header that some file includes before anything else is proved along with that file.
  const proved = new Set(
    files.map(
      (file) =>
        `src/${read(file)
          .match(/^#include (.*)/m)?.[1]
          .slice(1, -1)}`,
    ),
  );
  return files.filter((file) => !proved.has(file));
}

function check(file, flags) {
  // What a header offers is not unused just because the header itself does not use it.
  const [program, ...args] = file.endsWith(".h")
    ? ["clang++-22", "-fsyntax-only", ...flags, "-include", file, "-x", "c++", "/dev/null"]
    : USING_DECLARATION.test(read(file))
      ? ["clang-tidy-22", ...TIDY, file, "--", ...flags]
      : ["clang++-22", "-fsyntax-only", ...flags, file];
  return new Promise((done) =>
    execFile(program, args, (error, stdout, stderr) => {
      if (error) console.error(`${file}, compiled alone:\n${stdout + stderr || error.message}`);
      done(!error);
    }),
  );
}

const flags = [...flagsOfBuild(), "-stdlib=libc++", "-Werror", "-Wno-unknown-warning-option"];
flags.push(...moduleFlags(flags));
const waiting = named.length > 0 ? named : listFiles();
const total = waiting.length;
let failed = 0;
// No cache is shared: on a busy machine, Clang gives up waiting for another's module and builds it
// again, which crashes a compiler that has loaded the first.
const work = async (_, worker) => {
  const own = [...flags, `-fmodules-cache-path=${resolve(build, `modules-${worker}`)}`];
  while (waiting.length > 0) if (!(await check(waiting.pop(), own))) failed += 1;
};
await Promise.all(Array.from({ length: availableParallelism() }, work));
console.log(`${total - failed} of ${total} files compile alone`);
process.exitCode = failed > 0 ? 1 : 0;
