#!/bin/sh
# Sends the same calls, with the same flags, to Playwright MCP and to surefoot, and compares what the page and the site
# ended up with. Fails on a difference that docs/reference/playwright.md does not list.
# Needs Node 20, Chromium and openssl.
# SUREFOOT_BIN names a binary that is already built, and CHROMIUM a browser.
# --only PATTERN runs the sequences whose FILE/NAME matches. --verbose prints every call and reply.
set -eu
cd "$(dirname "$0")/../.."

if [ -z "${SUREFOOT_BIN:-}" ]; then
    cargo build --locked --release
    export SUREFOOT_BIN="${CARGO_TARGET_DIR:-target}/release/surefoot"
fi

exec node scripts/compat/playwright/main.mjs "$@"
