//! Any file in the drop box is filed once or left, and no file can approve itself.
#![no_main]

use std::fs;
use std::path::Path;

use tempfile::TempDir;
use unclobber_base::Env;
use unclobber_orders::{Queue, Status};

const CONFIG: &str = "[orders]\nprojects = ['~/shop']\ninbox = '~/inbox'\nfolder = '~/orders'\n";
/// An order, a message in a Maildir, and a note.
const PLACES: [&str; 3] = ["orders/a.md", "inbox/new/1700000000.b", "inbox/c.md"];

// Opening a queue compiles the hold list, which takes far longer than one input.
thread_local!(static OFFICE: (TempDir, Env, Queue) = {
    let home = TempDir::new().unwrap();
    let env = Env::under(home.path());
    write(&env.user_config_file(), CONFIG.as_bytes());
    write(&home.path().join("shop/.git/HEAD"), b"");
    let queue = Queue::open(&env).unwrap();
    (home, env, queue)
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| OFFICE.with(|(home, env, queue)| {
    for folder in [home.path().join("orders"), home.path().join("inbox"), env.state_dir.clone()] {
        let _ = fs::remove_dir_all(folder);
    }
    // The length picks the place, so that a seed needs no byte of the fuzzer's own.
    let place = PLACES[bytes.len() % PLACES.len()];
    write(&home.path().join(place), bytes);
    let mut expected = 1;
    if place.starts_with("inbox") {
        let sorted = queue.sort().unwrap();
        assert_eq!(sorted.filed.len() + sorted.left.len(), 1);
        assert!(sorted.filed.iter().all(|filed| !filed.order.text.is_empty()), "{sorted:?}");
        assert_eq!(queue.unfiled().unwrap().len(), sorted.left.len());
        expected = sorted.filed.len();
    }
    let listed = queue.list().unwrap();
    assert_eq!(listed.len(), expected);
    let is_past_a_gate = [Status::Approved, Status::Held, Status::Dialogue, Status::Running];
    assert!(listed.iter().all(|it| !is_past_a_gate.contains(&it.status)), "{listed:?}");
}));

fn write(path: &Path, content: &[u8]) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
    // A file that has just arrived is left to settle.
    fs::File::open(path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
}
