#!/usr/bin/env bash
# Does one shopping job by page tools, by surefoot's snapshots and by Playwright MCP's, and prints calls, tokens and time.
# Fails unless page tools cost at most a tenth of Playwright MCP's tokens. Needs Node 20 and Chromium.
# SUREFOOT_BIN names a binary that is already built, and CHROMIUM a browser. --verbose prints every call and reply.
set -eu
cd "$(dirname "$0")/../.."
. scripts/lib/setup.sh

if [ -z "${SUREFOOT_BIN:-}" ]; then
    cargo build --locked --release
    export SUREFOOT_BIN=${CARGO_TARGET_DIR:-target}/release/surefoot
fi
need_node_modules

exec node scripts/bench/page-tools/main.mjs "$@"
