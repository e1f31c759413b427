//! Any file in the drop box is filed or left, and no file can approve itself.
#![no_main]

use std::fs;

use tempfile::TempDir;
use unclobber_base::Env;
use unclobber_orders::{Queue, Status};

const CONFIG: &str = "[orders]\nprojects = ['~/shop']\ninbox = '~/inbox'\nfolder = '~/orders'\n";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let home = TempDir::new().unwrap();
    let env = Env::under(home.path());
    let arrivals = ["orders/a.md", "inbox/b.eml", "inbox/c.md"].map(|name| (name.into(), bytes));
    let setup = [(env.user_config_file(), CONFIG.as_bytes()), ("shop/.git/HEAD".into(), b"")];
    for (name, content) in setup.into_iter().chain(arrivals) {
        let path = home.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        // A file that has just arrived is left to settle.
        fs::File::open(path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    let queue = Queue::open(&env).unwrap();
    queue.sort().unwrap();
    for listed in queue.list().unwrap() {
        let is_past_a_gate = [Status::Approved, Status::Held, Status::Dialogue, Status::Running];
        assert!(!is_past_a_gate.contains(&listed.status), "{}", listed.status.name());
    }
});
