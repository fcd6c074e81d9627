#!/usr/bin/env bash
# scripts/chaos/fuzz.sh [TARGET] [SECONDS]: fuzzes one parser, or all, for 60 s each.
# The targets are the folders of fuzz/seeds.
# What it learns and finds stays in target/fuzz. With a file in place of SECONDS, it runs just that input.
set -euo pipefail
cd "$(dirname "$0")/../.."
. scripts/lib/setup.sh

out=${CARGO_TARGET_DIR:-target}/fuzz
seconds=${2:-60}
all=$(cd fuzz/seeds && echo *)
targets=${1:-all}
if [ "$targets" = all ]; then targets=$all; else [ -d "fuzz/seeds/$targets" ] || fail "Name all, or one of: $all"; fi

need_toolchain
has c++ || install_packages "There is no C++ compiler, which libFuzzer needs" g++
# The same versions as the product has.
cp Cargo.lock fuzz/
RUSTC_WRAPPER=$PWD/fuzz/instrument cargo build --manifest-path fuzz/Cargo.toml --target-dir "$out"

failed=()
for target in $targets; do
    echo "== $target"
    mkdir -p "$out/corpus/$target"
    inputs=(-max_total_time="$seconds" "$out/corpus/$target" "fuzz/seeds/$target")
    length=1024
    # The smallest file of that format.
    if [ "$target" = xls ]; then length=8192; fi
    if [ -f "$seconds" ]; then inputs=("$seconds"); fi
    FUZZ_TARGET=$target "$out/debug/surefoot-fuzz" -dict=fuzz/words.dict -max_len="$length" -timeout=10 -rss_limit_mb=1024 \
        -verbosity=0 -print_funcs=0 -print_final_stats=1 -artifact_prefix="$out/$target-" "${inputs[@]}" || failed+=("$target")
done
[ ${#failed[@]} = 0 ] || fail "Failed: ${failed[*]}"
