//! The checking guards and their peers on a list of Bash calls, none of which is run.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::str::FromStr;

use serde_json::Value;
use unclobber_testkit::{Sandbox, binary};

use super::NEARLY_FREE;
use crate::Options;
use crate::host::{BEFORE, CHECKING, Call, Host};
use crate::meter::{FLOOR, Meter};
use crate::process::{Expect, Process};
use crate::table::{Table, Target};

/// A short list is gone through several times.
const MIN_ROUNDS: usize = 100;

pub const BUILT_IN: [&str; 20] = [
    "git status --short && git diff --stat",
    "rg -n 'fn parse' src | head -40",
    "sed -n '1,80p' README.md",
    "find . -name '*.toml' -not -path './target/*' | sort",
    "gh pr view 12 --json title,state | jq -r .state",
    "for name in src/*.rs; do wc -l \"$name\"; done",
    "ls -la ~/code 2>/dev/null || echo 'no such folder'",
    "cargo test --workspace 2>&1 | tail -20",
    "cd web && CI=1 timeout 300 npm run lint -- --quiet",
    "python3 - <<'PY'\nimport json\nprint(len(json.load(open('package.json'))))\nPY",
    "docker compose logs --tail 50 api | grep -i error",
    "make -j\"$(nproc)\" check > /dev/null",
    "git add -A && git commit -m \"$(cat <<'MSG'\nTighten the parser\n\nIt took empty keys.\nMSG\n)\"",
    "git switch -c fix/empty-keys",
    "mkdir -p docs/api && touch docs/api/index.md",
    "cat > notes.txt <<'TEXT'\nfirst\nsecond\nTEXT",
    "echo '- ask about retries' >> README.md",
    "sed -i 's/Read me/Overview/' README.md",
    "cp README.md README.md.orig",
    "rm -rf dist node_modules/.cache",
];

#[derive(Clone)]
pub struct Peer {
    name: String,
    program: PathBuf,
    args: Vec<String>,
}

impl FromStr for Peer {
    type Err = String;

    /// The command is split as a shell would split it, but no shell is timed with it.
    fn from_str(text: &str) -> Result<Self, String> {
        let (name, command) = text.split_once('=').ok_or("expected NAME=COMMAND")?;
        let words = shlex::split(command).ok_or("the command has an unclosed quote")?;
        let (program, args) = words.split_first().ok_or("the command is empty")?;
        let program = which::which(program).map_err(|error| format!("{program}: {error}"))?;
        Ok(Self { name: name.into(), program, args: args.into() })
    }
}

pub fn run(options: &Options) -> Vec<Table> {
    let sandbox = Sandbox::new();
    let calls = match &options.commands {
        Some(file) => read_calls(file, &sandbox),
        None => BUILT_IN.map(|command| (command.to_owned(), sandbox.project.clone())).into(),
    };
    let mut host = Host::start(&sandbox);
    let meter = Meter::rounds(options, calls.len().max(MIN_ROUNDS), |meter, round| {
        let (command, cwd) = &calls[round % calls.len()];
        host.session.cwd.clone_from(cwd);
        let payload = host.payload(BEFORE, &mut Call::bash(command, "").announcement());
        let hook = |program: &Path| host.hook(program, &payload).expect(Expect::Verdict);
        let mut rivals = vec![(FLOOR.into(), Process::floor(&sandbox).stdin(&payload))];
        rivals.extend(CHECKING.map(|guard| (guard.into(), hook(&binary(guard)))));
        let peers = options.peers.iter();
        rivals.extend(peers.map(|peer| (peer.name.clone(), hook(&peer.program).args(&peer.args))));
        meter.sample_each(rivals);
    });

    let mut table = Table::new(format!("PreToolUse on {} Bash calls", calls.len()));
    let floor = meter.figure(FLOOR);
    let guards = CHECKING.map(|guard| meter.figure(guard));
    let peers: Vec<_> = options.peers.iter().map(|peer| meter.figure(&peer.name)).collect();
    guards.iter().for_each(|guard| table.row(guard, &floor, &NEARLY_FREE));
    peers.iter().for_each(|peer| table.row(peer, &floor, &[]));
    if let Some(fastest) = peers.iter().min_by_key(|peer| peer.wall) {
        let slowest = guards.into_iter().max_by_key(|guard| guard.wall).unwrap();
        table.row(&slowest.named("The slowest checking guard"), fastest, &[Target::Ratio(0.5)]);
    }
    vec![table]
}

/// Each command with its folder, which is made if it lies in the sandbox.
fn read_calls(file: &Path, sandbox: &Sandbox) -> Vec<(String, PathBuf)> {
    let name = file.display();
    let text = fs::read_to_string(file).unwrap_or_else(|error| panic!("{name}: {error}"));
    let call = |parsed: serde_json::Result<Value>| {
        let line = parsed.unwrap_or_else(|error| panic!("{name}: {error}"));
        let field = |key| Some(line[key].as_str()?.replace("/home/user", sandbox.home.to_str()?));
        let cwd =
            sandbox.path(field("cwd").unwrap_or_else(|| sandbox.project.display().to_string()));
        if cwd.starts_with(&sandbox.home)
            && !cwd.components().any(|part| part == Component::ParentDir)
        {
            fs::create_dir_all(&cwd).unwrap();
        }
        (field("command").unwrap_or_else(|| panic!("{name}: no command in {line}")), cwd)
    };
    let lines = serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}')).into_iter();
    let calls: Vec<_> = lines.map(call).collect();
    assert!(!calls.is_empty(), "{name} holds no calls");
    calls
}
