#!/usr/bin/env bash
# Has the model turn the new files in raw/ into pages, three at a time.
set -euo pipefail
. "$(dirname "$0")/sources.sh"

registry=wiki/.ingested
prompt=$(cat "$(dirname "$0")/ingest.md")
new_files() { raw_files | unclobber unseen "$registry" "$@"; }

mkdir -p wiki
total=$(($(new_files | wc -l)))
count=0
missed=0
while batch=$(new_files --limit 3) && [ -n "$batch" ]; do
    claude -p "$prompt" --no-session-persistence \
        --permission-mode acceptEdits --strict-mcp-config --tools Read,Write,Edit,Glob <<< "$batch"
    # Only a page proves that a file was ingested, whatever the model says.
    named=$(named_sources)
    while IFS= read -r source; do
        count=$((count + 1))
        if grep -qxF -- "$source" <<< "$named"; then
            unclobber unseen "$registry" --mark <<< "$source" > /dev/null
            echo "[$count/$total] $source"
        else
            unclobber unseen "$registry" --mark --until 1d <<< "$source" > /dev/null
            echo "[$count/$total] $source got no page, and comes back tomorrow"
            missed=$((missed + 1))
        fi
    done <<< "$batch"
done
echo "$((count - missed)) of $total new files got a page"
[ "$((count - missed))" -ge "$total" ]
