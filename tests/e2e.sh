#!/bin/sh
# Runs the end-to-end tests: the five real agents and real MCP servers, from npm, against a
# scripted model. Arguments go to `cargo test`, as in `tests/e2e.sh --test guards confirm`.
set -eu
cd "$(dirname "$0")/.."

cargo build --bins
cargo run --quiet -p unclobber-e2e --features node --example install-npm-packages
set -- test --offline -p unclobber-e2e --features node --no-fail-fast "$@"

# Where the system allows it, nothing but loopback can be reached from here on.
for isolate in 'unshare --net' 'unshare --net --map-current-user --keep-caps'; do
    if $isolate ip link set lo up 2>/dev/null; then
        exec $isolate sh -c 'ip link set lo up && exec cargo "$@"' sh "$@"
    fi
done
echo "No network namespace here, so the tests run on the machine's own network." >&2
exec cargo "$@"
