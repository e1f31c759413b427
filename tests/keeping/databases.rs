//! SQLite databases come back with every committed row.

use std::process::Stdio;

use unclobber_testkit::{Sandbox, eventually, opaque};

use crate::support::take_offer;

/// Runs statements and dies, which leaves the write-ahead log as it is.
const CRASH: &str = "python3 -c \"import os, sqlite3, sys
sqlite3.connect('dev.db').executescript(sys.argv[1]); os._exit(0)\"";
const FILL: &str = "'pragma journal_mode = wal; create table t(n);
    with recursive c(n) as (select 1 union all select n + 1 from c where n < 500) insert into t select n from c;'";

/// Asks a copy, since opening the database itself would empty its log.
fn rows(sandbox: &Sandbox) -> u64 {
    let script = "d=$(mktemp -d); cp dev.db* $d; cd $d; python3 -c \"import sqlite3
db = sqlite3.connect('dev.db'); assert db.execute('pragma integrity_check').fetchone() == ('ok',)
print(db.execute('select count(*) from t').fetchone()[0])\"";
    sandbox.sh(script).trim().parse().unwrap()
}

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.commit(".gitignore", "dev.db*\nprogress\n");
    sandbox
}

#[test]
fn rows_that_are_only_in_the_log_come_back() {
    for script in [
        "rm dev.db*",
        "rm dev.db*; CRASH 'create table other(n)'",
        "rm dev.db*; CRASH FILL; CRASH 'drop table t'",
        "CRASH 'delete from t'",
    ] {
        let sandbox = project();
        sandbox.sh(&format!("{CRASH} {FILL}; test -s dev.db-wal"));
        let said = sandbox
            .session("s")
            .run(&opaque(&sandbox, &script.replace("CRASH", CRASH).replace("FILL", FILL)));
        if said.is_silent() {
            sandbox.unclobber(&["undo"]).assert_success();
        } else {
            take_offer(&sandbox, &said);
        }
        assert_eq!(rows(&sandbox), 500, "{script}");
    }
}

#[test]
fn a_later_log_is_never_left_beside_a_database_that_returns() {
    let sandbox = project();
    sandbox.sh(&format!("{CRASH} {FILL}; python3 -c \"import sqlite3; c = sqlite3.connect('dev.db'); c.execute('vacuum'); c.close()\""));
    let notice = sandbox.session("s").run(&opaque(&sandbox, "rm dev.db*"));
    sandbox.sh(&format!("{CRASH} 'pragma journal_mode = wal; create table other(n)'"));
    let advice = notice.assert_notice("loss").advice("unclobber restore");
    sandbox.sh(&format!("! {advice} && {advice} --force"));
    assert_eq!(rows(&sandbox), 500);
}

#[test]
fn a_copy_beside_a_live_writer_is_whole() {
    const WRITER: &str = "import os, sqlite3, sys
db = sqlite3.connect('dev.db', timeout=60, isolation_level=None)
db.executescript(f'pragma journal_mode = {sys.argv[1]}; pragma synchronous = off; pragma wal_autocheckpoint = 20;'
    'create table t(n, filler); create index by_filler on t(filler)')
for n in range(1, 60000):
    db.execute('insert into t values (?, randomblob(200))', (n,))
    if n == 1500: open('progress', 'w').close()";
    for mode in ["wal", "delete"] {
        let sandbox = project();
        let mut writer = sandbox
            .command("python3")
            .args(["-c", WRITER, mode])
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        eventually(|| sandbox.path("progress").exists());
        let session = sandbox.session("s");
        session.call("Bash", serde_json::json!({ "command": "make reset" }), || {
            writer.kill().and_then(|()| writer.wait()).unwrap();
            Ok(sandbox.sh("rm dev.db*"))
        });
        sandbox.unclobber(&["restore", "last"]).assert_success();
        assert!(rows(&sandbox) >= 1500, "{mode}");
    }
}

#[test]
fn rows_are_not_put_back_under_a_server_that_would_overwrite_them() {
    const SERVER: &str = "import sqlite3, sys
db = sqlite3.connect('dev.db'); db.execute('select * from t').fetchall()
open('progress', 'w').close(); sys.stdin.read(); db.close()";
    for is_forced in [false, true] {
        let sandbox = project();
        sandbox.sh(&format!("{CRASH} {FILL}"));
        let mut server = sandbox.command("python3");
        let mut server = server.args(["-c", SERVER]).stdin(Stdio::piped()).spawn().unwrap();
        eventually(|| sandbox.path("progress").exists());
        sandbox.session("s").run(&opaque(&sandbox, &format!("{CRASH} 'delete from t'")));
        sandbox.unclobber(&["undo"]).assert_says("open in a running program").assert().code(1);
        if is_forced {
            sandbox.unclobber(&["undo", "--force"]).assert_success();
        }
        drop(server.stdin.take());
        eventually(|| server.try_wait().unwrap().is_some());
        if !is_forced {
            // On its way out the server has moved the log into the database.
            sandbox.unclobber(&["undo", "--force"]).assert_success();
        }
        assert_eq!(rows(&sandbox), 500, "{is_forced}");
    }
}
