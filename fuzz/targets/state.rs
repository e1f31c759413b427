//! Stored state is written, damaged and used again. Nothing panics, and what is added afterwards
//! can be read back.
#![no_main]

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde::ser::SerializeTuple;
use tempfile::TempDir;
use unclobber_base::{Digest, Env};
use unclobber_config::Config;
use unclobber_engine::keeping::Archive;
use unclobber_fuzz::{PROJECT, USER_HOME};
use unclobber_journal::approvals::Approval;
use unclobber_journal::audit::{Entry, Kind};
use unclobber_journal::copies::Limits;
use unclobber_journal::grants::Grant;
use unclobber_journal::history::{After, Asker, LAST, Operation, PathChange, Project, Version};
use unclobber_journal::presence::{Presence, Window};
use unclobber_journal::table::{Revision, Row};
use unclobber_journal::{Ownership, Store};
use unclobber_model::Selection as Typed;
use unclobber_model::keeping::{Priority, Stored};
use unclobber_observe::snapshot::{
    Candidate, Effort, GitUse, Scope, Selection, Snapshot, Treatment, refresh,
};
use walkdir::WalkDir;

struct Damage {
    /// A bit for each file, set where it is spared.
    spared: u8,
    /// Each replaces so many bytes at a position with these.
    edits: Vec<Edit>,
}

type Edit = (u16, u8, Vec<u8>);

const KINDS: [fn(&Store, &Damage); 9] =
    [log, history, timeline, grants, approvals, copies, ledger, table, packed];

libfuzzer_sys::fuzz_target!(|input: (u8, u8, Vec<Edit>)| {
    let (home, (kind, spared, edits)) = (TempDir::new().unwrap(), input);
    let store = Store::new(&Env::under(home.path()));
    KINDS[usize::from(kind) % KINDS.len()](&store, &Damage { spared, edits });
});

impl Damage {
    fn of(&self, mut bytes: Vec<u8>) -> Vec<u8> {
        for (position, length, new) in &self.edits {
            let start = usize::from(*position) % (bytes.len() + 1);
            bytes.splice(start..bytes.len().min(start + usize::from(*length)), new.iter().copied());
        }
        bytes
    }

    /// Damages the files under a folder.
    fn apply(&self, folder: &Path) {
        let entries = WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
        let files: Vec<_> = entries.filter(|entry| entry.file_type().is_file()).collect();
        for (file, bit) in files.iter().zip((0..u8::BITS).cycle()) {
            if self.spared & (1 << bit) == 0 {
                fs::write(file.path(), self.of(fs::read(file.path()).unwrap())).unwrap();
            }
        }
    }
}

fn log(store: &Store, damage: &Damage) {
    let entry = || Entry::new(Kind::Deny, "guard", "reason").with_paths(["/a"]);
    store.log(&entry()).unwrap();
    damage.apply(store.dir());
    let (added, mut last) = (entry(), None);
    store.log(&added).unwrap();
    store.read_log(|entry| last = Some(entry)).unwrap();
    assert_eq!(last, Some(added));
}

fn history(store: &Store, damage: &Damage) {
    let path = Path::new("/a");
    let record = || {
        let digest = Digest::of(b"a");
        let before = Some(Version { mode: 0o100644, size: 1, digest: Some(digest), commit: None });
        let file = PathChange::lost(path, before, After::Content(digest));
        Operation::of_command("confirm", vec![file])
    };
    store.record(&record()).unwrap();
    damage.apply(store.dir());
    let added = record();
    store.record(&added).unwrap();
    assert!(store.history_of(path).unwrap().contains(&added));
    assert_eq!(store.find_operation(&added.id).unwrap(), Some(added));
}

/// A prompt that edits, moves and stashes, an undo of it and a redo, read by all that read them.
fn timeline(store: &Store, damage: &Damage) {
    const SAMPLE: &str = include_str!(
        "../../tests/recovery/samples/v2/history/projects/2f7325e3cb1b98f9/943c37b6e5430be37f404e1d189d49bc/2027-01-04.jsonl"
    );
    let root = Path::new(PROJECT);
    let mut operations: Vec<Operation> =
        SAMPLE.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    for (name, id, count) in [("undo", "aaaaaaaaaa", operations.len()), ("redo", "bbbbbbbbbb", 1)] {
        let reverts = operations.iter().rev().take(count).map(|it| it.id.clone()).collect();
        let (id, tool) = (id.into(), format!("unclobber {name}"));
        let time = operations[operations.len() - 1].time;
        operations.push(Operation { id, tool, time, reverts, ..operations[1].clone() });
    }
    for operation in operations {
        store.record(&Operation { project: Some(Project::at(root)), ..operation }).unwrap();
    }
    damage.apply(store.dir());

    store.ownership(root, "sample");
    store.history_below(root).unwrap();
    let timeline = store.recent_timeline(root, 1, None, |_| true).unwrap();
    timeline.operations.iter().for_each(|operation| _ = timeline.undone(operation));
    let asker = Asker { user_home: USER_HOME.as_ref(), session: None };
    store.select_to_restore(LAST, root, asker.user_home).unwrap();
    for (operands, is_redo) in [(&[][..], false), (&[], true), (&["f1a9", "notes"], false)] {
        let operands = operands.iter().map(Into::into).collect();
        let typed = Typed { folder: root.into(), operands, is_redo, ..Typed::default() };
        // An id that was damaged is unknown, which is a proper answer.
        let _ = store.select_to_undo(&typed, asker);
    }
}

fn approvals(store: &Store, damage: &Damage) {
    let approval = Approval { content: Digest::of(b"a"), is_released: false, is_spent: true };
    let add = |id: &str| store.update_approvals(|all| all.insert(id.into(), approval));
    add("earlier").unwrap();
    damage.apply(store.dir());
    if add("later").is_ok() {
        assert_eq!(store.approvals().unwrap()["later"], approval);
    }
}

/// A table is refused, or gives rows that it once held.
fn table(store: &Store, damage: &Damage) {
    let (session, root) = (store.session("s"), Path::new(PROJECT));
    let rows: Vec<Row> = (0..20).map(|key| (vec![key], vec![key; 9])).collect();
    let whole = Revision::whole(Vec::new(), rows.iter().cloned());
    session.save_snapshot(root, "view", &whole).unwrap();
    damage.apply(store.dir());
    let mut read = Vec::new();
    if let Ok(Some(table)) = session.snapshot(root, "view")
        && table.visit_all(|key, value| read.push((key.to_vec(), value.to_vec()))).is_ok()
    {
        assert_eq!(read, rows);
    }
}

fn grants(store: &Store, damage: &Damage) {
    let path = || PathBuf::from("/a").into();
    let until = "2999-01-01T00:00:00Z".parse().ok();
    let grant = Grant {
        project: path(),
        named: path(),
        covers: path(),
        only_opens: false,
        kind: None,
        until,
    };
    store.update_grants(|grants| grants.push(grant.clone())).unwrap();
    damage.apply(store.dir());
    if store.update_grants(|grants| grants.push(grant.clone())).is_ok() {
        assert_eq!(store.grants().unwrap().last(), Some(&grant));
    }
}

fn copies(store: &Store, damage: &Damage) {
    const CONTENT: &[u8] = b"the only copy";
    let open = || {
        store.copies(Limits {
            file_bytes: 1 << 20,
            total_bytes: 1 << 30,
            follows_free_space: false,
            days: 14,
        })
    };
    let large = CONTENT.repeat(10_100);
    let [digest, chunked] = [CONTENT, &large].map(|content| open().put(content).unwrap());
    open().note_origin("/a".as_ref(), Stored { digest, size: CONTENT.len() as u64 }, Some(1));
    damage.apply(store.dir());
    open().find_by_stamp(1);
    assert!(open().get(digest).ok().flatten().is_none_or(|content| content == CONTENT));
    assert!(open().get(chunked).ok().flatten().is_none_or(|content| content == large));
    store.sweep(&open(), None, Default::default).unwrap();
    let added = open().put(b"another").unwrap();
    assert_eq!(open().get(added).unwrap().unwrap(), b"another");
}

fn ledger(store: &Store, damage: &Damage) {
    let ledger = store.session("s").ledger(None);
    ledger.add(&Vec::from_iter(0..3000)).unwrap();
    ledger.add(&[3001]).unwrap();
    damage.apply(store.dir());
    ledger.add(&[u64::MAX]).unwrap();
    assert!(!ledger.missing([7, u64::MAX].into()).contains(&u64::MAX));
}

struct Everything;

impl Selection for Everything {
    fn id(&self) -> u64 {
        0
    }

    fn treatment(&self, _: Candidate) -> Treatment {
        Treatment::Keep
    }

    fn git(&self) -> GitUse {
        GitUse::Never
    }

    fn nests_repositories(&self) -> bool {
        false
    }

    fn max_entries(&self) -> usize {
        usize::MAX
    }
}

fn packed(store: &Store, damage: &Damage) {
    let (root, digest) = (store.dir().join("tree"), Digest::of(b"a"));
    fs::create_dir_all(root.join("folder")).unwrap();
    fs::write(root.join("folder/file"), "a").unwrap();
    let scope = Scope {
        root: &root,
        selection: &Everything,
        keeper: &Archive::open(store, &Config::defaults(&Env::under(store.dir()))),
        priority: Priority::Normal,
        effort: Effort::Changes,
        deadline: None,
        now: i64::MAX / 2,
    };
    let snapshot = refresh(&Snapshot::default(), scope).unwrap().snapshot;
    if let Some(mut damaged) = Snapshot::from_head(&damage.of(snapshot.head()), false) {
        snapshot.rows().for_each(|(key, row)| _ = damaged.add_row(&key, &damage.of(row)));
        let snapshot = damaged;
        snapshot.coverage(&root);
        snapshot.uncommitted().for_each(drop);
        snapshot.unchanged_file(&root, &root.join("folder/file"));
    }
    let mut ownership = Ownership::default();
    ownership.displaced.insert(digest);
    repacked(&ownership, store, damage);
    repacked(&Presence { windows: vec![Window::default()], ..Presence::default() }, store, damage);

    // Damage to the file itself is always noticed.
    let session = store.session("s");
    session.save_baseline(&"whole").unwrap();
    damage.apply(&session.baseline_path());
    assert!(session.baseline::<String>().ok().flatten().is_none_or(|text| text == "whole"));
}

/// Damages a value under a checksum that fits, as a file of another layout would look.
fn repacked<T: Serialize + DeserializeOwned>(
    value: &T,
    store: &Store,
    damage: &Damage,
) -> Option<T> {
    let session = store.session("s");
    session.save_baseline(&Unframed(damage.of(postcard::to_stdvec(value).unwrap()))).unwrap();
    session.baseline().ok().flatten()
}

/// Packs as these very bytes, with no length before them.
struct Unframed(Vec<u8>);

impl Serialize for Unframed {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut tuple = serializer.serialize_tuple(self.0.len())?;
        self.0.iter().try_for_each(|byte| tuple.serialize_element(byte))?;
        tuple.end()
    }
}
