#!/usr/bin/env bash
# Folds the output of a real test run, in a store of its own, and gets a folded part back.
set -euo pipefail

ctxfold="$(cd "$(dirname "$0")/.." && pwd)/build/ctxfold"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export XDG_STATE_HOME=$scratch XDG_CONFIG_HOME=$scratch

cat >prices.test.js <<'JS'
const { test } = require("node:test");
const assert = require("node:assert");
for (let cents = 1; cents <= 500; cents++) {
  test(`formats ${cents} cents`, () => {
    const shown = cents === 105 ? "1.5" : (cents / 100).toFixed(2);
    assert.strictEqual(Math.round(Number(shown) * 100), cents);
  });
}
JS
node --test --test-reporter=tap prices.test.js >output.txt || true

heading() { printf '\n== %s\n' "$*"; }
field() { node -p "JSON.parse(fs.readFileSync('folded.json')).$1"; }

"$ctxfold" compress output.txt --exit-code 1 --json >folded.json
heading "Before: node --test printed $(wc -l <output.txt) lines, beginning"
head -n 8 output.txt
heading "After: what the model reads"
field view
heading "Tokens: $(field tokensBefore) before, $(field tokensAfter) after, $(field tokensSaved) saved"
heading "A folded part: ctxfold retrieve $(field hash) --query 'formats 321 cents'"
"$ctxfold" retrieve "$(field hash)" --query 'formats 321 cents'
"$ctxfold" retrieve "$(field hash)" | cmp - output.txt
heading "The whole original comes back byte for byte."
