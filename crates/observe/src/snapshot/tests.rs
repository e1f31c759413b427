use std::fs;
use std::process::Command;

use unclobber_model::keeping::{CopyRequest, Priority, StoredRepository};

use super::*;

/// Takes in everything, and copies nothing.
struct Plain;

impl Selection for Plain {
    fn id(&self) -> u64 {
        0
    }
    fn treatment(&self, _: Candidate) -> Treatment {
        Treatment::Keep
    }
    fn git(&self) -> GitUse {
        GitUse::Full
    }
    fn nests_repositories(&self) -> bool {
        true
    }
    fn max_entries(&self) -> usize {
        usize::MAX
    }
}

impl Keeper for Plain {
    fn keep(&self, _: &CopyRequest, _: bool) -> Result<Stored, Gap> {
        Err(Gap::TooLarge)
    }
    fn keep_now(&self, _: &Path, _: u64, _: bool) -> Result<Stored, Gap> {
        Err(Gap::TooLarge)
    }
    fn keep_repository(&self, _: &CopyRequest) -> Result<StoredRepository, Gap> {
        Err(Gap::TooLarge)
    }
    fn has(&self, _: Digest, _: u64) -> bool {
        false
    }
    fn generation(&self) -> u64 {
        0
    }
    fn note_origin(&self, _: &Path, _: Stored, _: Option<u64>) {}
    fn find_by_stamp(&self, _: u64) -> Option<Stored> {
        None
    }
    fn latest_of(&self, _: &Path) -> Option<Stored> {
        None
    }
}

fn plain(root: &Path) -> Scope<'_> {
    Scope {
        root,
        selection: &Plain,
        keeper: &Plain,
        priority: Priority::Normal,
        effort: Effort::Changes,
        deadline: None,
        now: i64::MAX,
    }
}

fn standings(snapshot: &Snapshot) -> Vec<(PathBuf, bool, Option<Standing>)> {
    let of_folder = |folder: &Folder| {
        let of_entry = |entry: Entry| {
            (folder.path.join(entry.name()), folder.is_ignored, entry.file().map(|it| it.standing))
        };
        folder.entries.iter().map(of_entry).collect::<Vec<_>>()
    };
    snapshot.folders.iter().flat_map(of_folder).collect()
}

#[test]
fn what_is_decided_without_the_index_is_what_git_says() {
    let dir = tempfile::tempdir().unwrap();
    let root = dir.path().canonicalize().unwrap().join("root");
    fs::create_dir(&root).unwrap();
    let sh = |script: &str| {
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(&root).env("HOME", dir.path());
        let limit = std::time::Duration::from_secs(120);
        let ran = unclobber_base::process::finish(&mut shell, "", limit).unwrap();
        assert!(ran.status.is_some_and(|it| it.success()), "{script}: {}", ran.stderr);
    };
    sh("git init -q; mkdir d e out; printf '*.log\\nout/\\n' > .gitignore
        for f in a b c gone kept.log d/a e/a out/a; do echo 1 > $f; done
        git add -f .; git -c user.name=T -c user.email=t@example.com commit -qm all
        echo 22 > b; rm gone; git rm -q c");
    let scope = plain(&root);
    let mut known = refresh(&Snapshot::default(), scope).unwrap().snapshot;
    let steps = "echo 22 > a; echo 333 > a; echo 1 > a; echo 333 > b; echo 4444 > b; echo 1 > b; \
        echo 1 > new; echo 22 > new; echo 1 > new.log; echo 22 > new.log; echo 1 > gone; echo 1 > c; \
        rm kept.log; echo 1 > kept.log; rm -r d; mkdir d; echo 1 > d/a; mv e f; mv f e; \
        mkdir -p x/y && echo 1 > x/y/a && echo 1 > x/a.log; mkdir x/out && echo 1 > x/out/a; \
        echo 1 > out/b; mkdir out/d && echo 1 > out/d/a; echo new > x/.gitignore; echo 1 > x/new; \
        mkdir logs && echo 1 > logs/a.log; echo 1 > logs/a; echo 1 > ':(top)*.log'; ln -s x x/out2; \
        rm -r x/out; ln -s y x/out; mkdir z && echo a > z/.gitignore && echo 1 > z/a && echo 1 > z/b";
    for step in steps.split("; ") {
        // A second change within one tick of the clock would not show in the stamps.
        sh(&format!(
            "touch ../then; until touch ../now; [ -n \"$(find ../now -newer ../then)\" ]; do :; done; {step}"
        ));
        known = refresh(&known, scope).unwrap().snapshot;
        let fresh = refresh(&Snapshot::default(), scope).unwrap().snapshot;
        assert_eq!(standings(&known), standings(&fresh), "{step}");
    }
}

#[test]
fn a_row_whose_count_is_wrong_is_read_without_a_panic() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("a"), "a").unwrap();
    let whole = refresh(&Snapshot::default(), plain(dir.path())).unwrap().snapshot;
    let (key, row) = whole.rows().next().unwrap();
    let zeroed = (0..row.len()).filter_map(|at| {
        let mut damaged = Snapshot::from_head(&whole.head(), false)?;
        let _ = damaged.add_row(&key, &[&row[..at], &[0], &row[at + 1..]].concat());
        Some(damaged.coverage(dir.path()).committed)
    });
    assert!(zeroed.max().unwrap() <= 1, "more files are counted than there are");
}
