#!/usr/bin/env bash
# test-in-debian.sh SUITE FOLDER [TARGET...]: makes a bare root of that Debian release in FOLDER, if
# there is none, and runs make in a clone of HEAD there. It needs root.
set -euo pipefail
cd "$(dirname "$0")/.."
suite=$1
root=$(realpath -m "$2")
shift 2
[[ $# -gt 0 ]] || set -- demo test-engine

if [[ ! -e $root/.complete ]]; then
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
  debootstrap --variant=minbase --include=make,git,ca-certificates "$suite" "$root" ${mirror:+"$mirror"}
  touch "$root/.complete"
fi
[[ -d $root/ctxfold ]] || git init -q "$root/ctxfold"
git -C "$root/ctxfold" fetch -q "$PWD" HEAD
git -C "$root/ctxfold" checkout -q --detach FETCH_HEAD

# The root reaches the registries as this machine does, and trusts the same certificates.
cp /etc/hosts /etc/resolv.conf "$root/etc"
cp "${SSL_CERT_FILE:-/etc/ssl/certs/ca-certificates.crt}" "$root/etc/ssl/outer.crt"
unshare --mount sh -ec 'mount -t proc proc "$0/proc"; exec chroot "$0" "$@"' "$root" \
  env -i HOME=/root LANG=C.UTF-8 \
  PATH=/usr/sbin:/usr/bin NODE_EXTRA_CA_CERTS=/etc/ssl/outer.crt PIP_CERT=/etc/ssl/outer.crt \
  make -C /ctxfold "$@"
