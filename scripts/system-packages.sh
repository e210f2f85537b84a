#!/usr/bin/env bash
# Installs the Debian packages of the named groups (build, test, lint, bench, fuzz), if missing.
set -euo pipefail

build=(g++ cmake ninja-build libboost1.81-dev libboost-json1.81-dev libcli11-dev libgumbo-dev
  libre2-dev libsodium-dev libsqlite3-dev libutf8proc-dev libxxhash-dev libzstd-dev rapidjson-dev
  libbrotli-dev zlib1g-dev)
test=(ccache sqlite3 git libgmock-dev libgtest-dev ripgrep chromium)
lint=(clang-format-22 clang-tidy-22)
bench=(libbenchmark-dev time zstd)
fuzz=(clang-22 libclang-rt-22-dev)

# Elsewhere, CMake names what is missing.
command -v apt-get >/dev/null || exit 0

wanted=()
for group in "$@"; do
  declare -n packages=$group
  wanted+=("${packages[@]}")
done
command -v npm >/dev/null || wanted+=(nodejs npm)

missing=()
for package in "${wanted[@]}"; do
  [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
done
[[ ${#missing[@]} -gt 0 ]] || exit 0

echo "Installing ${missing[*]}"
as_root=()
[[ $EUID -eq 0 ]] || as_root=(sudo)
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
  apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
