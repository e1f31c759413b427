#!/usr/bin/env bash
# Distils the recent conversations of one host, `claude` or `codex`, into the step's file.
set -euo pipefail

prompt=$(cat "$(dirname "$0")/distil.md")
talk=$(unclobber transcripts --host "$1" --since 28h)
if [ -z "$talk" ]; then
    echo 'No conversations.' > "$UNCLOBBER_PRODUCES"
    exit
fi
# This session is not saved, or tomorrow's run would distil it too.
claude -p "$prompt $UNCLOBBER_PRODUCES" --no-session-persistence \
    --permission-mode acceptEdits --strict-mcp-config --tools Read,Write <<< "$talk"
