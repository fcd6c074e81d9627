#!/bin/sh
# Runs the official MCP conformance suite, and the official Python client over stdio and HTTP, against surefoot.
# Needs Node 20, Python 3.10 with venv, and a browser. Both tools are installed under target/conformance.
# SUREFOOT_BIN names a binary that is already built.
set -eu
cd "$(dirname "$0")/../.."

suite_version=0.1.16
client_version=2.4.1
tools=$PWD/target/conformance/$suite_version-$client_version

if [ -z "${SUREFOOT_BIN:-}" ]; then
    cargo build --locked -p surefoot
    SUREFOOT_BIN=${CARGO_TARGET_DIR:-target}/debug/surefoot
fi

if [ ! -e "$tools/installed" ]; then
    echo "Installing the conformance suite $suite_version and the Python client $client_version in $tools"
    mkdir -p "$tools"
    npm install --silent --ignore-scripts --prefix "$tools" "@modelcontextprotocol/conformance@$suite_version"
    python3 -m venv "$tools/python"
    "$tools/python/bin/pip" install --quiet "mcp==$client_version"
    touch "$tools/installed"
fi

suite=$tools/node_modules/@modelcontextprotocol/conformance/dist/index.js
if ! node -e 'process.exit(require("fs").globSync ? 0 : 1)'; then
    # Node has globSync from version 22. The suite imports it for its tier-check command, which is not run here.
    sed 's/globSync as o,//' "$suite" >"${suite%.js}-node20.js"
    suite=${suite%.js}-node20.js
fi

exec "$tools/python/bin/python" scripts/compat/conformance/main.py "$SUREFOOT_BIN" "$suite"
