#!/usr/bin/env bash
# Lists the pages whose file in raw/ is gone, and the files there that have no page.
set -euo pipefail
. "$(dirname "$0")/sources.sh"

echo "As of $UNCLOBBER_DATE:"
sources | while IFS=$'\t' read -r source page; do
    # Any other source, such as a URL, is not ours to check.
    if [[ $source == raw/* && ! -e $source ]]; then
        echo "- [[${page%.md}]] came from $source, which is gone"
    fi
done
comm -23 <(raw_files) <(named_sources | sort) | sed 's/.*/- & has no page/'
