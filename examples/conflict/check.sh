#!/bin/sh
# Builds a shop that needs money-2.0.jar but finds money-1.0.jar first, and checks it with Tenon.
# The shop runs well until a customer has a coupon. Arguments go to `tenon check`, which exits with 1.
set -eu
cd "$(dirname "$0")/../.."
out=target/conflict
bin=${JAVA_HOME:+$JAVA_HOME/bin/}

build() {
    name=$1
    shift
    "${bin}javac" --release 17 -cp "$out/money-2.0" -d "$out/$name" examples/conflict/"$name"/*/*.java
    "${bin}jar" --create --file "$out/$name.jar" "$@" -C "$out/$name" .
}

build money-1.0
build money-2.0
build shop --main-class shop.Main

exec cargo run --release --no-default-features --package tenon-jvm -- \
    check -cp "$out/shop.jar:$out/money-1.0.jar:$out/money-2.0.jar" --main shop.Main "$@"
