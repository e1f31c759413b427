#!/bin/sh
# Installs unclobber's five programs, registers the guards with your agents and proves that they
# work. It builds them in a source checkout, and copies them from bin/ in a release archive.
set -eu

PROGRAMS='guard-mcp-heading guard-shrinking-write guard-repo-boundary guard-repo-drift unclobber'

usage() {
    cat <<'EOF'
Usage: ./install.sh [--prefix FOLDER] [--host HOST]... [--scope user|project|local]

  --prefix FOLDER  Put the programs in FOLDER/bin. The default is cargo's folder
                   (~/.cargo), or ~/.local for a release archive.
  --host HOST      Register with claude, codex, gemini, copilot or opencode alone.
                   The default is Claude Code and each of the others that is found.
  --scope SCOPE    Register for all your sessions (user, the default), or in the
                   current folder for everyone (project) or for you (local).

`unclobber uninstall` removes the registration.
EOF
}

fail() {
    printf 'install.sh: %s\n' "$1" >&2
    exit "${2:-1}"
}

# A guard may be running, so each is replaced by a rename and never rewritten.
copy_programs() {
    mkdir -p "$prefix/bin"
    for program in $PROGRAMS; do
        # On macOS, cp would carry over a download's quarantine mark, and the copy could not run.
        cat "$source/bin/$program" >"$prefix/bin/.$program.new"
        chmod 755 "$prefix/bin/.$program.new"
        mv -f "$prefix/bin/.$program.new" "$prefix/bin/$program"
    done
}

add_host() {
    case $1 in
    claude | codex | gemini | copilot | opencode) hosts="$hosts --host=$1" ;;
    *) fail "the host must be claude, codex, gemini, copilot or opencode" 2 ;;
    esac
}

prefix=
hosts=
scope=user
while [ $# -gt 0 ]; do
    case $1 in
    --prefix=*) prefix=${1#*=} ;;
    --scope=*) scope=${1#*=} ;;
    --host=*) add_host "${1#*=}" ;;
    --prefix | --scope | --host)
        [ $# -gt 1 ] || fail "$1 needs a value" 2
        case $1 in
        --prefix) prefix=$2 ;;
        --scope) scope=$2 ;;
        *) add_host "$2" ;;
        esac
        shift
        ;;
    -h | --help)
        usage
        exit 0
        ;;
    *) fail "unknown option $1; see --help" 2 ;;
    esac
    shift
done
case $scope in
user | project | local) ;;
*) fail "the scope must be user, project or local" 2 ;;
esac
# The shell leaves the tilde in --prefix=~/x alone.
case $prefix in
\~ | \~/*) prefix=$HOME${prefix#?} ;;
/* | '') ;;
*) prefix=$PWD/$prefix ;;
esac

source=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
command -v git >/dev/null || fail "the guards need git, which is not on PATH"

if [ -f "$source/Cargo.toml" ]; then
    command -v cargo >/dev/null || fail "building needs Rust; see https://rustup.rs"
    prefix=${prefix:-${CARGO_INSTALL_ROOT:-${CARGO_HOME:-$HOME/.cargo}}}
    cargo install --locked --force --path "$source" --root "$prefix"
elif [ -f "$source/bin/unclobber" ]; then
    prefix=${prefix:-$HOME/.local}
    copy_programs
else
    fail "run this from a checkout of unclobber or from an unpacked release"
fi

# shellcheck disable=SC2086 # Each word is an option that add_host has checked.
set -- $hosts
"$prefix/bin/unclobber" install --scope "$scope" "$@"
case :$PATH: in
*":$prefix/bin:"*) ;;
*) printf 'To run unclobber yourself, add %s/bin to your PATH.\n' "$prefix" ;;
esac
echo
"$prefix/bin/unclobber" doctor --just-installed "$@"
