#!/bin/sh
# Lints the binary for Windows and macOS, where it has no VM. It needs rustup, and no C compiler for those systems:
# the two C libraries are declared to be built already, since nothing is linked.
set -eu
cd "$(dirname "$0")/.."

for target in x86_64-pc-windows-gnu aarch64-apple-darwin; do
    rustup target add "$target"
    cargo clippy --locked --package tenon-jvm --target "$target" \
        --config "target.$target.libdeflate.rustc-link-lib=[]" \
        --config "target.$target.mimalloc.rustc-link-lib=[]" \
        -- -D warnings
done
