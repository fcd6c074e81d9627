#!/usr/bin/env bash
# Runs Temporal's dev server on loopback, for tests and for trying a fleet. Arguments go to `temporal server start-dev`.
# `scripts/dev/temporal.sh install` only prints the program's path.
#
# It uses TEMPORAL_BIN, or a `temporal` on PATH, or else installs conda-forge's build in the target folder.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=scripts/lib/setup.sh
. "$root/scripts/lib/setup.sh"

version=1.7.0
folder=${CARGO_TARGET_DIR:-$root/target}
temporal=${TEMPORAL_BIN:-$(command -v temporal || echo "$folder/temporal-$version")}

if [ ! -x "$temporal" ]; then
    [ -z "${TEMPORAL_BIN:-}" ] || fail "TEMPORAL_BIN is $temporal, which is no program."
    has micromamba || fail "There is no temporal on PATH. Install Temporal's CLI, or micromamba to fetch it, or set TEMPORAL_BIN."
    echo "There is no temporal on PATH. Installing with micromamba: temporalio-cli $version" >&2
    mkdir -p "$folder"
    scratch=$(mktemp -d "$folder/temporal.XXXXXX")
    micromamba create --quiet --yes --prefix "$scratch/env" --channel conda-forge "temporalio-cli=$version" >&2
    # Several tests may get here at once, and their files are then hard links to one another, which mv refuses.
    mv "$scratch/env/bin/temporal" "$temporal" || [ -x "$temporal" ]
    rm -r "$scratch"
fi

if [ "${1:-}" = install ]; then
    echo "$temporal"
else
    exec "$temporal" server start-dev --ip 127.0.0.1 --headless --log-level error "$@"
fi
