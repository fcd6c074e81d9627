#!/usr/bin/env bash
# Installs surefoot outside the checkout in each way named (default: git npm wheel), and runs its demo from there.
# git builds the last commit, with no Node on PATH. npm and wheel carry that binary, or else SUREFOOT_BIN or a new build.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
# shellcheck source=scripts/lib/setup.sh
. "$root/scripts/lib/setup.sh"
[ -z "${SUREFOOT_BIN:-}" ] || SUREFOOT_BIN=$(realpath "$SUREFOOT_BIN")
[ $# != 0 ] || set -- git npm wheel

need_toolchain
need_browser
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

need_packages() {
    [ -d packages ] || "$root/scripts/release/package.sh" packages
}

# demo WAY COMMAND...
demo() {
    local way=$1
    shift
    env -u SUREFOOT_BIN "$@" demo --headless >demo.log 2>&1 || fail "$way: the demo failed: $(cat demo.log)"
    echo "$way: $(tail -n 1 demo.log)"
}

for way in "$@"; do
    case $way in
    git)
        mkdir no-node
        for name in node npm npx; do ln -s "$(type -P false)" "no-node/$name"; done
        PATH=$scratch/no-node:$PATH cargo install --quiet --locked --git "file://$root" --root cargo surefoot
        export SUREFOOT_BIN=$scratch/cargo/bin/surefoot
        demo git "$SUREFOOT_BIN"
        ;;
    npm)
        need_packages
        demo npm npx --yes --cache "$scratch/npm" "file:$(echo "$scratch"/packages/*.tgz)"
        ;;
    wheel)
        need_packages
        python3 -m venv venv
        venv/bin/pip install --quiet --disable-pip-version-check uv packages/*.whl
        venv/bin/python -c 'import surefoot'
        demo wheel venv/bin/uvx --quiet --cache-dir uv --from "$(echo packages/*.whl)" surefoot
        ;;
    *) fail "There is no way called $way. The ways are git, npm and wheel." ;;
    esac
done
