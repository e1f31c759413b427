//! The scratch folders, and processes that see only them.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::{Outcome, Running, Session};

/// One of the five binaries, from the build that this test belongs to.
pub fn binary(name: &str) -> PathBuf {
    let test = std::env::current_exe().unwrap();
    test.ancestors().nth(2).unwrap().join(name)
}

pub fn repository_root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap().to_owned()
}

pub struct Sandbox {
    _dir: tempfile::TempDir,
    pub root: PathBuf,
    /// The user's home folder, `root/home`.
    pub home: PathBuf,
    /// A git repository with one commit, `home/code/project`. Relative paths start here.
    pub project: PathBuf,
    /// Variables that every process gets on top of the scratch folders.
    pub vars: Vec<(String, String)>,
}

impl Default for Sandbox {
    fn default() -> Self {
        Self::new()
    }
}

impl Sandbox {
    pub fn new() -> Self {
        let dir = tempfile::Builder::new().prefix("unclobber-test-").tempdir().unwrap();
        let root = dir.path().canonicalize().unwrap();
        let home = root.join("home");
        let sandbox =
            Self { _dir: dir, project: home.join("code/project"), home, root, vars: Vec::new() };
        fs::create_dir(sandbox.root.join("tmp")).unwrap();
        let git_config = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n[maintenance]\nauto = false\n";
        sandbox.write(sandbox.home.join(".gitconfig"), git_config);
        sandbox.repo("project");
        sandbox
    }

    /// Makes a repository with one commit beside the project.
    pub fn repo(&self, name: &str) -> PathBuf {
        let repo = self.home.join("code").join(name);
        self.write(repo.join("README.md"), "# Read me\n");
        self.sh_in(&repo, "git init -q && git add . && git commit -qm start");
        repo
    }

    /// Makes an Obsidian vault without git at `home/vault`, and names it in `OBSIDIAN_VAULT_PATH`.
    pub fn vault(&mut self) -> PathBuf {
        let vault = self.home.join("vault");
        fs::create_dir_all(vault.join(".obsidian")).unwrap();
        self.vars.push(("OBSIDIAN_VAULT_PATH".into(), vault.display().to_string()));
        vault
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.project.join(path)
    }

    pub fn state_dir(&self) -> PathBuf {
        self.home.join(".local/state/unclobber")
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Writes a file and commits it alone.
    pub fn commit(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.write(path, content);
        let mut command = self.command("sh");
        command.args(["-c", r#"git add -f "$0" && git commit -qm change -- "$0""#]).arg(&path);
        Outcome::of(command.current_dir(path.parent().unwrap()), "").assert_success();
        path
    }

    pub fn user_config(&self, toml: &str) -> PathBuf {
        self.write(self.home.join(".config/unclobber/config.toml"), toml)
    }

    /// Writes the project's own configuration, as a user who then accepts it.
    pub fn project_config(&self, toml: &str) -> PathBuf {
        self.accept(self.write(".unclobber.toml", toml))
    }

    /// Accepts the present content of a project's or a vault's `.unclobber.toml`.
    pub fn accept(&self, file: impl AsRef<Path>) -> PathBuf {
        let file = self.path(file);
        let mut config = self.command(binary("unclobber"));
        let shown = Outcome::of(config.arg("config").current_dir(file.parent().unwrap()), "");
        // With nothing to accept, `allow` would grant leave to change the file instead.
        if shown.stdout.contains("unclobber allow") {
            self.in_terminal(&["allow", file.to_str().unwrap()]).assert_success();
        }
        file
    }

    /// Runs `unclobber` as a person does, with a terminal for its input.
    pub fn in_terminal(&self, args: &[&str]) -> Outcome {
        let script = "import pty, subprocess, sys; sys.exit(subprocess.call(sys.argv[1:], stdin=pty.openpty()[1]))";
        let mut python = self.command("python3");
        Outcome::of(python.args(["-c", script]).arg(binary("unclobber")).args(args), "")
    }

    /// A program that starts in the project, with a cleared environment and the binaries on PATH.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let inherited = std::env::var_os("PATH").unwrap();
        let search = std::iter::once(binary("")).chain(std::env::split_paths(&inherited));
        let mut command = Command::new(program);
        command
            .current_dir(if self.project.exists() { &self.project } else { &self.root })
            .env_clear()
            .env("PATH", std::env::join_paths(search).unwrap())
            .env("HOME", &self.home)
            .env("XDG_CONFIG_HOME", self.home.join(".config"))
            .env("XDG_STATE_HOME", self.home.join(".local/state"))
            .env("CLAUDE_CONFIG_DIR", self.home.join(".claude"))
            .env("TMPDIR", self.root.join("tmp"))
            .env("GIT_CONFIG_NOSYSTEM", "1")
            // What a hook has copied by the time it answers must not depend on the machine's load.
            .env("UNCLOBBER_COPY_WAIT_MS", "60000")
            .envs(self.vars.iter().cloned());
        command
    }

    /// Runs a script in the project, as a person would, and returns its output.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        self.sh_in(&self.project, script)
    }

    #[track_caller]
    pub fn sh_in(&self, folder: &Path, script: &str) -> String {
        let outcome =
            Outcome::of(self.command("bash").args(["-c", script]).current_dir(folder), "");
        outcome.assert_success();
        outcome.stdout
    }

    pub fn unclobber(&self, args: &[&str]) -> Outcome {
        self.unclobber_with_input(args, "")
    }

    pub fn unclobber_with_input(&self, args: &[&str], stdin: impl AsRef<[u8]>) -> Outcome {
        Outcome::of(self.command(binary("unclobber")).args(args), stdin)
    }

    /// Starts `unclobber` in the background.
    pub fn start(&self, args: &[&str]) -> Running {
        Running::start(self.command(binary("unclobber")).args(args).stdout(Stdio::null()))
    }

    /// Pipes bytes to one guard.
    pub fn pipe(&self, guard: &str, stdin: impl AsRef<[u8]>) -> Outcome {
        Outcome::of(&mut self.command(binary(guard)), stdin)
    }

    /// A payload from `payloads/`, with its paths moved into the sandbox.
    pub fn recorded(&self, name: &str) -> String {
        let text =
            fs::read_to_string(repository_root().join(format!("payloads/{name}.json"))).unwrap();
        let text = text
            .replace("/home/user/project", "\0")
            .replace("/home/user", self.home.to_str().unwrap());
        text.replace('\0', self.project.to_str().unwrap())
    }

    /// The audit log, oldest entry first.
    pub fn log(&self) -> Vec<Value> {
        let text = fs::read_to_string(self.state_dir().join("audit.jsonl")).unwrap_or_default();
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Starts a session in the project.
    pub fn session(&self, id: &str) -> Session<'_> {
        Session::start(self, id, &self.project)
    }
}
