#!/usr/bin/env bash
# Formats every Rust file, or with --check lists those that need it. `cargo fmt` misses the modules that a macro
# declares, as the list of tools does.
set -euo pipefail
cd "$(dirname "$0")/../.."
git ls-files -z --cached --others --exclude-standard '*.rs' | xargs -0 rustfmt --edition 2024 "$@"
