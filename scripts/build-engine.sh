#!/usr/bin/env bash
# Builds the engine inside an installed package, for a system that its prebuilt one does not fit.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/system-packages.sh build

# An installed package has no development dependencies, so fetch the few that the engine needs.
if [[ ! -d node_modules/tree-sitter ]]; then
  needed=$(node -p 'Object.entries(require("./package.json").devDependencies)
    .filter(([name]) => /^(tree-sitter|uplot|esbuild)/.test(name))
    .map((entry) => entry.join("@")).join(" ")')
  mkdir -p build/fetched node_modules
  npm install --prefix build/fetched --ignore-scripts --legacy-peer-deps --prefer-offline \
    --no-audit --no-fund $needed
  mv build/fetched/node_modules/* node_modules/
  rm -r build/fetched
fi

cmake -S . -B build -G Ninja --log-level=WARNING -DCTXFOLD_TESTS=OFF
cmake --build build --target ctxfold
echo "Built $PWD/build/ctxfold. Restart the agent to use it."
