#!/usr/bin/env bash
# Builds the engine inside an installed package, for a system that its prebuilt one does not fit.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/system-packages.sh build

# An installed package has no development dependencies, so fetch those that are compiled in.
sources=$(node -p 'Object.entries(require("./package.json").devDependencies)
  .filter(([name]) => /^(tree-sitter|uplot)/.test(name)).map((entry) => entry.join("@")).join(" ")')
mkdir -p build/archives
for archive in $(cd build/archives && npm pack --silent --prefer-offline $sources); do
  folder=node_modules/${archive%-*}
  mkdir -p "$folder"
  tar -xzf "build/archives/$archive" -C "$folder" --strip-components=1
done
rm -r build/archives

cmake -S . -B build -G Ninja --log-level=WARNING -DCTXFOLD_TESTS=OFF
cmake --build build --target ctxfold
echo "Built $PWD/build/ctxfold. Restart the agent to use it."
