#!/usr/bin/env bash
# Builds the npm package and the wheel for this machine, in target/packages or the folder given. It publishes nothing.
# With SUREFOOT_BIN, it packs that binary in place of building one.
set -euo pipefail
out=${1:-$(dirname "$0")/../../target/packages}
mkdir -p "$out"
out=$(realpath "$out")
[ -z "${SUREFOOT_BIN:-}" ] || SUREFOOT_BIN=$(realpath "$SUREFOOT_BIN")
cd "$(dirname "$0")/../.."
. scripts/lib/setup.sh

need_toolchain
has npm || install_packages "There is no npm" npm
has python3 || install_packages "There is no Python" python3
[ -n "${SUREFOOT_BIN:-}" ] || cargo build --locked --release --bin surefoot
binary=${SUREFOOT_BIN:-${CARGO_TARGET_DIR:-target}/release/surefoot}
exec python3 packaging/build.py --out "$out" "$(rustc --print host-tuple)=$binary"
