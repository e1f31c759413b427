//! What the watcher vouches for, on a real disk.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, reason = "a test that cannot go on should panic")]

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use unclobber_watcher::{Cursor, Registry, Report};

struct Rig {
    _dir: tempfile::TempDir,
    top: PathBuf,
    registry: Registry,
}

impl Rig {
    fn new(max_watches: usize) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let top = dir.path().canonicalize().unwrap();
        fs::create_dir_all(top.join("above/root/a/b")).unwrap();
        let registry = Registry::new(top.join("cookies"), max_watches).unwrap();
        Self { _dir: dir, top, registry }
    }

    fn path(&self, path: &str) -> PathBuf {
        self.top.join("above").join(path)
    }

    /// The first path is the root.
    fn watch(&mut self, paths: &[&str]) -> Option<Cursor> {
        let paths: Vec<_> = paths.iter().map(|path| self.path(path)).collect();
        self.registry.watch(&paths[0].clone(), paths.into_iter());
        Some(self.registry.changes([].into_iter()).unwrap().0)
    }

    fn report(&mut self, root: &str, cursor: &mut Option<Cursor>) -> Report {
        let root = self.path(root);
        let (now, mut reports) = self.registry.changes([(&*root, *cursor)].into_iter()).unwrap();
        *cursor = Some(now);
        reports.remove(0)
    }

    fn changed(&mut self, cursor: &mut Option<Cursor>) -> Vec<String> {
        let Report::Changed(paths) = self.report("root", cursor) else { panic!("no answer") };
        let inside = paths.iter().filter(|path| path.starts_with(self.path("root")));
        inside.map(|it| it.strip_prefix(self.path("")).unwrap().display().to_string()).collect()
    }
}

const ALL: [&str; 3] = ["root", "root/a", "root/a/b"];
const NOTHING: [&str; 0] = [];

#[test]
fn a_change_is_told_once_to_each_cursor() {
    let mut rig = Rig::new(10);
    let mut first = rig.watch(&ALL);
    let mut second = first;
    fs::write(rig.path("root/a/b/file"), "x").unwrap();
    assert_eq!(rig.changed(&mut first), ["root/a/b"]);
    assert_eq!(rig.changed(&mut first), NOTHING);
    assert_eq!(rig.changed(&mut second), ["root/a/b"]);
}

#[test]
fn nothing_is_said_of_the_time_before_a_path_was_watched() {
    let mut rig = Rig::new(10);
    let mut early = None;
    assert_eq!(rig.report("root", &mut early), Report::Unknown);
    let mut cursor = rig.watch(&["root"]);
    assert_eq!(rig.report("root", &mut early), Report::Unknown);
    rig.watch(&ALL);
    assert_eq!(rig.changed(&mut cursor), ALL);
    let mut of_another = Rig::new(10).watch(&ALL);
    assert_eq!(rig.report("root", &mut of_another), Report::Unknown);
}

#[test]
fn a_watch_follows_the_path_and_not_the_folder() {
    for moved in ["root/a", "root", ""] {
        let mut rig = Rig::new(10);
        let mut cursor = rig.watch(&ALL);
        let away = rig.top.join("away");
        fs::rename(rig.path(moved), &away).unwrap();
        fs::create_dir_all(rig.path("root/a/b")).unwrap();
        assert_eq!(rig.changed(&mut cursor), ALL, "{moved}");
        fs::remove_dir_all(away).unwrap();
        assert_eq!(rig.changed(&mut cursor), NOTHING, "{moved}");
        fs::write(rig.path("root/a/b/file"), "x").unwrap();
        assert_eq!(rig.changed(&mut cursor), ["root/a/b"], "{moved}");
    }
}

#[test]
fn a_deleted_folder_is_quiet_until_it_returns() {
    let mut rig = Rig::new(10);
    let mut cursor = rig.watch(&ALL);
    fs::remove_dir_all(rig.path("root/a")).unwrap();
    assert_eq!(rig.changed(&mut cursor), ALL);
    assert_eq!(rig.changed(&mut cursor), NOTHING);
    fs::create_dir_all(rig.path("root/a/b")).unwrap();
    assert_eq!(rig.changed(&mut cursor), ALL);
}

#[test]
fn what_lies_behind_a_link_is_always_in_doubt() {
    let mut rig = Rig::new(10);
    fs::rename(rig.path("root/a"), rig.path("elsewhere")).unwrap();
    std::os::unix::fs::symlink(rig.path("elsewhere"), rig.path("root/a")).unwrap();
    let mut cursor = rig.watch(&ALL);
    assert_eq!(rig.changed(&mut cursor), ALL);
    assert_eq!(rig.changed(&mut cursor), ALL);
}

#[test]
fn an_outer_tree_does_not_inherit_a_stale_watch() {
    let mut rig = Rig::new(10);
    rig.watch(&["root/a/b"]);
    fs::rename(rig.path("root"), rig.path("away")).unwrap();
    fs::create_dir_all(rig.path("root/a/b")).unwrap();
    let mut cursor = rig.watch(&ALL);
    fs::write(rig.path("root/a/b/file"), "x").unwrap();
    assert_eq!(rig.changed(&mut cursor), ["root/a/b"]);
}

#[test]
fn after_a_doubt_everything_is_looked_at_once() {
    let mut rig = Rig::new(10);
    let mut cursor = rig.watch(&ALL);
    rig.registry.distrust_all();
    assert_eq!(rig.changed(&mut cursor), ALL);
    assert_eq!(rig.changed(&mut cursor), NOTHING);
}

#[test]
fn a_tree_that_does_not_fit_takes_no_watches() {
    let mut rig = Rig::new(2);
    let mut cursor = rig.watch(&ALL);
    assert_eq!(rig.report("root", &mut cursor), Report::Refused);
    assert_eq!(rig.registry.summary().watches, 0);
}

#[test]
fn a_file_system_without_events_is_refused() {
    let mut rig = Rig::new(10);
    let mut cursor = rig.watch(&["/proc/sys"]);
    assert_eq!(rig.report("/proc/sys", &mut cursor), Report::Refused);
}

#[test]
fn an_idle_tree_gives_its_watches_back() {
    let mut rig = Rig::new(10);
    let mut cursor = rig.watch(&ALL);
    rig.registry.tidy(Duration::ZERO);
    assert_eq!(rig.registry.summary().watches, 0);
    assert_eq!(rig.report("root", &mut cursor), Report::Unknown);
}
