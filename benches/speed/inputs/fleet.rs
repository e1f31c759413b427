//! A project and its sibling repositories.

use std::fmt::{self, Write};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use unclobber_testkit::{Outcome, Sandbox};

use super::text;
use crate::process::Process;

const MAX_IGNORED_FILES: usize = 3000;

pub struct Fleet {
    pub sandbox: Sandbox,
    /// The project comes first.
    pub repositories: Vec<PathBuf>,
    files: usize,
}

impl Fleet {
    /// Each repository has so many committed files, ten to a folder. Two are changed and one more
    /// is untracked. Every third repository also has an ignored `node_modules`.
    pub fn new(repositories: usize, files: usize) -> Self {
        let sandbox = Sandbox::new();
        fs::remove_dir_all(&sandbox.project).unwrap();
        let siblings = (1..repositories).map(|n| sandbox.home.join(format!("code/sibling{n:03}")));
        let repositories = [sandbox.project.clone()].into_iter().chain(siblings).collect();
        let fleet = Self { sandbox, repositories, files };
        let origin = fleet.origin();
        let workers = std::thread::available_parallelism().map_or(1, usize::from);
        std::thread::scope(|scope| {
            for worker in 0..workers {
                let (fleet, origin) = (&fleet, &origin);
                let share = (worker..fleet.repositories.len()).step_by(workers);
                scope.spawn(move || share.for_each(|number| fleet.check_out(origin, number)));
            }
        });
        // Until its index is a second younger than the files, git reads them all for every status.
        std::thread::sleep(Duration::from_millis(1100));
        for repository in &fleet.repositories {
            fleet.git(repository, &["status", "--porcelain"], "");
        }
        // The kernel would otherwise write all this back while the clock runs.
        rustix::fs::sync();
        fleet
    }

    /// One of the project's committed files.
    pub fn file(&self, number: usize) -> PathBuf {
        self.sandbox.path(file_name(number % self.files))
    }

    pub fn status(&self, repository: &Path) -> Process<'_> {
        Process::new(&self.sandbox, "git")
            .args(["--no-optional-locks", "status", "--porcelain"])
            .within(repository)
    }

    /// One pack, which every clone links to.
    fn origin(&self) -> PathBuf {
        let mut import =
            "commit refs/heads/main\ncommitter Test <test@example.com> 0 +0000\ndata 5\nStart\n"
                .to_owned();
        let sources = (0..self.files).map(|n| (file_name(n), text::source(n, 200 + n % 13 * 100)));
        for (name, content) in sources.chain([(".gitignore".into(), "node_modules/\n".into())]) {
            writeln!(import, "M 644 inline {name}\ndata {}\n{content}", content.len()).unwrap();
        }
        let origin = self.sandbox.root.join("origin.git");
        self.git(&self.sandbox.root, &["init", "--bare", "origin.git"], "");
        self.git(&origin, &["-c", "core.compression=0", "fast-import", "--depth=0"], &import);
        origin
    }

    fn check_out(&self, origin: &Path, number: usize) {
        let root = &self.repositories[number];
        self.git(origin, &["clone", "--template=", ".", root.to_str().unwrap()], "");
        for name in [file_name(self.files - 1), file_name(self.files - 2), "todo.txt".into()] {
            self.sandbox.write(root.join(name), text::source(number, 2000));
        }
        if number.is_multiple_of(3) {
            for n in 0..self.files.min(MAX_IGNORED_FILES) {
                self.sandbox.write(root.join(format!("node_modules/p{}/{n}.js", n / 20)), "0\n");
            }
        }
    }

    fn git(&self, folder: &Path, args: &[&str], stdin: &str) {
        Outcome::of(self.sandbox.command("git").args(args).current_dir(folder), stdin)
            .assert_success();
    }
}

impl fmt::Display for Fleet {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.repositories.len() {
            1 => write!(out, "one repository of {} files", self.files),
            count => write!(out, "{count} repositories of {} files", self.files),
        }
    }
}

fn file_name(number: usize) -> String {
    format!(
        "src/area{}/part{}/unit{}/file{number}.rs",
        number / 1000,
        number / 100 % 10,
        number / 10 % 10
    )
}
