#!/usr/bin/env bash
# Fails if the text on stdin states a figure that the file $1 does not, and names each such figure.
set -euo pipefail

# A figure is a number with its separators and its percent sign, so 12 does not vouch for 12.5 or 12%.
figures() {
    { LC_ALL=C grep -aoE '[0-9]+([.,][0-9]+)*( ?%)?' || (($? == 1)); } | tr -d ' ' | sort -u
}

verified=$(figures <"$1")
unverified=$(figures | comm -23 - <(printf '%s\n' "$verified"))
if [[ -n $unverified ]]; then
    echo "Not verified: ${unverified//$'\n'/ }"
    exit 1
fi
