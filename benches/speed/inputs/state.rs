//! What weeks of use leave in the state folder.

use unclobber_base::Env;
use unclobber_journal::Store;
use unclobber_journal::audit::{Entry, Kind};
use unclobber_journal::copies::{Copies, Limits};
use unclobber_journal::history::{After, Operation, PathChange, Version};
use unclobber_testkit::{SHRINK, Sandbox};

use super::text;

const RULES: [&str; 5] = ["shrink", "unseen", "discard", "placeholder", "encoding"];

fn store(sandbox: &Sandbox) -> Store {
    Store::new(&Env::under(&sandbox.home))
}

/// The copies, with no limit on their size.
pub fn copies(store: &Store) -> Copies {
    let (file_bytes, total_bytes) = (u64::MAX, u64::MAX);
    store.copies(Limits { file_bytes, total_bytes, follows_free_space: false, days: 14 })
}

pub fn add_log_entries(sandbox: &Sandbox, count: usize) {
    let store = store(sandbox);
    for n in 0..count {
        let path = sandbox.path(format!("src/file{}.rs", n % 977));
        let reason =
            format!("{} would go from {n} lines to 12. Nothing was changed.", path.display());
        let entry = Entry {
            session: format!("{:036}", n / 200),
            rule: RULES[n % RULES.len()].into(),
            tool: "Write".into(),
            cwd: Some(sandbox.project.display().to_string()),
            ..Entry::new(Kind::Deny, SHRINK, reason).with_paths([path])
        };
        store.log(&entry).unwrap();
    }
}

/// Adds entries until rotation drops the oldest file.
pub fn fill_log(sandbox: &Sandbox) {
    let oldest = || {
        Some(std::os::unix::fs::MetadataExt::ino(
            &store(sandbox).log_files().first()?.metadata().ok()?,
        ))
    };
    add_log_entries(sandbox, 1);
    let first = oldest();
    while oldest() == first {
        add_log_entries(sandbox, 5000);
    }
}

/// Adds copies of one block each, with the records of the calls that replaced them. A tenth are
/// versions of `README.md`.
pub fn add_copies(sandbox: &Sandbox, count: usize) {
    let store = store(sandbox);
    let copies = copies(&store);
    for n in 0..count {
        let content = text::source(n, 3000);
        let digest = copies.put(content.as_bytes()).unwrap();
        let name = if n % 10 == 0 { "README.md".into() } else { format!("old/{}.rs", n % 977) };
        let size = content.len() as u64;
        let before = Some(Version { mode: 0o100644, size, digest: Some(digest), commit: None });
        let file = PathChange::new(&sandbox.path(name), before, After::Unknown);
        let record = Operation::of_command("", vec![file]);
        store.record(&Operation { pinned: false, tool: "Edit".into(), ..record }).unwrap();
    }
}
