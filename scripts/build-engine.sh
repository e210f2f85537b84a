#!/usr/bin/env bash
# Builds the engine inside an installed package, for a system that its prebuilt one does not fit.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/system-packages.sh build

# An installed package has no development dependencies, and of those only tree-sitter's C is needed.
grammars=$(node -p 'Object.entries(require("./package.json").devDependencies)
  .filter(([name]) => name.startsWith("tree-sitter")).map((entry) => entry.join("@")).join(" ")')
mkdir -p build/archives
for archive in $(cd build/archives && npm pack --silent --prefer-offline $grammars); do
  folder=node_modules/${archive%-*}
  mkdir -p "$folder"
  tar -xzf "build/archives/$archive" -C "$folder" --strip-components=1
done
rm -r build/archives

cmake -S . -B build -G Ninja --log-level=WARNING -DCTXFOLD_TESTS=OFF
cmake --build build --target ctxfold
echo "Built $PWD/build/ctxfold. Restart the agent to use it."
