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
use unclobber_journal::audit::{Entry, Kind};
use unclobber_journal::copies::Limits;
use unclobber_journal::grants::Grant;
use unclobber_journal::history::{After, Operation, PathChange, Version};
use unclobber_journal::presence::{Presence, Window};
use unclobber_journal::{Claims, Store};
use unclobber_model::keeping::Priority;
use unclobber_observe::snapshot::{
    Candidate, Effort, GitUse, Scope, Selection, Snapshot, Treatment, refresh,
};

/// Each replaces so many bytes at a position with these.
struct Damage(Vec<(u16, u8, Vec<u8>)>);

const KINDS: [fn(&Store, &Damage); 6] = [log, history, grants, copies, ledger, packed];

libfuzzer_sys::fuzz_target!(|input: (u8, Vec<(u16, u8, Vec<u8>)>)| {
    let home = TempDir::new().unwrap();
    KINDS[usize::from(input.0) % KINDS.len()](
        &Store::new(&Env::under(home.path())),
        &Damage(input.1),
    );
});

impl Damage {
    fn of(&self, mut bytes: Vec<u8>) -> Vec<u8> {
        for (position, length, new) in &self.0 {
            let start = usize::from(*position) % (bytes.len() + 1);
            bytes.splice(start..bytes.len().min(start + usize::from(*length)), new.iter().copied());
        }
        bytes
    }

    /// Damages every file under a folder.
    fn apply(&self, path: &Path) {
        match fs::read_dir(path) {
            Ok(entries) => entries.for_each(|entry| self.apply(&entry.unwrap().path())),
            Err(_) => fs::write(path, self.of(fs::read(path).unwrap())).unwrap(),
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
    let large = CONTENT.repeat(20_000);
    let [digest, chunked] = [CONTENT, &large].map(|content| open().put(content).unwrap());
    damage.apply(store.dir());
    assert!(open().get(digest).ok().flatten().is_none_or(|content| content == CONTENT));
    assert!(open().get(chunked).ok().flatten().is_none_or(|content| content == large));
    if open().is_crowded() {
        store.sweep(&open(), None, Default::default).unwrap();
    }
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
    let mut claims = Claims::default();
    claims.displaced.insert(digest);
    repacked(&claims, store, damage);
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
