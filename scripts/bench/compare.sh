#!/usr/bin/env bash
# Runs surefoot beside other browser servers and raw CDP, and prints what each costs and whether it tells the truth.
# Needs Linux, Node 20.19 and Chromium. SUREFOOT_BIN names a binary, and CHROMIUM a browser. --help lists the flags.
set -eu
cd "$(dirname "$0")/../.."
. scripts/lib/setup.sh

need_node_modules
exec node scripts/bench/compare/main.mjs "$@"
