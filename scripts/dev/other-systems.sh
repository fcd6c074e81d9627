#!/usr/bin/env bash
# Type-checks the code for macOS and Windows, from any system. Arguments go to `cargo check`.
set -euo pipefail
cd "$(dirname "$0")/../.."

flags=()
for target in aarch64-apple-darwin x86_64-pc-windows-gnu; do
    if [ ! -d "$(rustc --print target-libdir --target "$target")" ]; then
        echo "Installing with rustup: $target" >&2
        rustup target add "$target"
    fi
    # Nothing is linked, so the C in SQLite and ring need not be compiled.
    export "CC_${target//-/_}=true" "AR_${target//-/_}=true"
    flags+=(--target "$target")
done
exec cargo check --locked --package surefoot --all-targets "${flags[@]}" "$@"
