#!/usr/bin/env bash
# Usage: run.sh BUILD SECONDS [NAME...]
# Runs the named fuzzers, or all, one after another. Their corpora, logs and findings stay in BUILD.
set -euo pipefail
cd "$1"
seconds=$2
shift 2
programs=("${@/%/_fuzzer}")
[[ $# -gt 0 ]] || programs=(*_fuzzer)

status=0
for program in "${programs[@]}"; do
  mkdir -p "corpus/$program" findings
  if "./$program" -max_total_time="$seconds" -timeout=10 -max_len=12000 \
    -artifact_prefix="findings/$program-" "corpus/$program" 2>"$program.log"; then
    echo "$program: $(tail -n 1 "$program.log")"
  else
    echo "$program failed; see $PWD/$program.log"
    grep -a -E 'broken promise|runtime error|^SUMMARY|Test unit written' "$program.log" || true
    status=1
  fi
done
exit $status
