#!/usr/bin/env bash
# Installs the Debian packages of the named groups, if missing. They are only tools:
# the libraries are in third_party/sources.json.
set -euo pipefail

build=(g++ cmake ninja-build python3-pip)
cache=(ccache)
test=(sqlite3 git ripgrep chromium)
lint=(clang-22 clang-format-22 clang-tidy-22 libc++-22-dev)
bench=(libbenchmark-dev time zstd)
fuzz=(clang-22 libclang-rt-22-dev)
libcxx=(clang-22 libc++-22-dev libc++abi-22-dev)
linux_x64=(g++-x86-64-linux-gnu)
linux_arm64=(g++-aarch64-linux-gnu)
win32_x64=(g++-mingw-w64-x86-64-posix)
emulators=(qemu-user wine wine64)
debian_root=(debootstrap)

# Elsewhere, CMake names what is missing.
command -v apt-get >/dev/null || exit 0

wanted=()
for group in "$@"; do
  declare -n packages=${group//-/_}
  wanted+=("${packages[@]}")
done
command -v npm >/dev/null || wanted+=(nodejs npm)

missing=()
for package in "${wanted[@]}"; do
  [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
done
[[ ${#missing[@]} -gt 0 ]] || exit 0

# Two stages of a build may get here at once, and apt admits one at a time.
exec 9<"$0"
flock 9
echo "Installing ${missing[*]}"
as_root=()
[[ $EUID -eq 0 ]] || as_root=(sudo)
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
  apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
