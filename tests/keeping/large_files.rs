//! Files that are too large to hold are judged by their sizes and by streaming their lines.

use unclobber_testkit::{Sandbox, lines, opaque};

use crate::support::{assert_holds, take_offer};

/// Just over 10 MiB, in lines that differ.
fn table() -> String {
    (0..11_000).map(|n| format!("{n},{}\n", "value ".repeat(165))).collect()
}

#[test]
fn a_replacement_passes_only_if_it_keeps_every_line() {
    let (sandbox, table) = (Sandbox::new(), table());
    sandbox.write("table.csv", &table);
    sandbox.write("reordered.csv", table.split_inclusive('\n').rev().collect::<String>() + "new\n");
    sandbox.write("reworded.csv", table.replacen("\n5000,", "\n5000;", 1));
    let session = sandbox.session("s");
    session.bash("cp reordered.csv table.csv").assert_silent();
    session.bash("echo x > table.csv").assert_denied("shrink");
    let denial = session.bash("cp reworded.csv table.csv");
    denial.assert_denied("unseen").assert_says("at least 1 line");
    sandbox.sh("unclobber confirm table.csv --reason reworded");
    session.bash("cp reworded.csv table.csv").assert_silent();
}

#[test]
fn a_small_file_that_was_read_may_give_way_to_a_large_one() {
    let sandbox = Sandbox::new();
    sandbox.write("table.csv", table());
    sandbox.write("sample.csv", lines(30));
    let session = sandbox.session("s");
    session.bash("cp table.csv sample.csv").assert_denied("unseen");
    session.read("sample.csv");
    session.bash("cp table.csv sample.csv").assert_silent();
}

#[test]
fn a_record_may_only_grow() {
    let (sandbox, table) = (Sandbox::new(), table());
    sandbox.user_config("paths.append_only = ['ledger.csv']");
    sandbox.write("ledger.csv", &table);
    let session = sandbox.session("s");
    session.bash("sed -i.bak 7d ledger.csv").assert_denied("append-only");
    session.run(&opaque(&sandbox, "echo more >> ledger.csv")).assert_silent();
    let notice = session.run(&opaque(&sandbox, "perl -pi -e s/^7,/seven,/ ledger.csv"));
    take_offer(&sandbox, notice.assert_says("append-only record"));
    assert_holds(&sandbox, "ledger.csv", (table + "more\n").as_bytes());
}

#[test]
fn git_may_take_only_what_it_holds() {
    let (sandbox, table) = (Sandbox::new(), table());
    sandbox.commit("table.csv", &table);
    sandbox.write("table.csv", table + "mine\n");
    let session = sandbox.session("s");
    session.bash("git checkout -- table.csv").assert_denied("discard");
    sandbox.sh("git add table.csv");
    session.bash("git checkout -- table.csv").assert_silent();
    session.bash("rm table.csv").assert_silent();
    sandbox.sh("git stash -q");
    session.bash("git stash drop").assert_denied("discard");
}

#[test]
fn a_script_that_replaces_very_many_lines_earns_a_receipt() {
    let sandbox = Sandbox::new();
    sandbox.sh("seq 300000 > numbers.txt");
    let answer = sandbox.session("s").run(&opaque(&sandbox, "seq 400000 700000 > numbers.txt"));
    answer.assert_receipt("numbers.txt");
    sandbox.unclobber(&["diff"]).assert_says("# numbers.txt is too large to show");
    take_offer(&sandbox, &answer);
    sandbox.sh("seq 300000 | cmp - numbers.txt");
}

#[test]
fn a_diff_names_it_and_shows_the_rest() {
    let (sandbox, table) = (Sandbox::new(), table());
    sandbox.write("table.csv", &table);
    sandbox.session("s").run(&opaque(&sandbox, "echo more >> table.csv; echo new > note.md"));
    let diff = sandbox.unclobber(&["diff"]);
    diff.assert_success().assert_says("# table.csv is too large to show").assert_says("+new");
    assert!(sandbox.unclobber(&["history", "table.csv", "--show", "last"]).stdout == table);
}

#[test]
fn a_change_to_a_file_without_a_copy_is_journalled_though_its_size_stays() {
    let sandbox = Sandbox::new();
    sandbox.user_config("copies.max_file_mb = 1");
    sandbox.write("table.csv", table());
    sandbox.session("s").run(&opaque(&sandbox, "perl -pi -e s/value/VALUE/ table.csv"));
    sandbox.unclobber(&["timeline"]).assert_says("table.csv");
}

#[test]
fn one_that_git_stores_through_a_filter_comes_back_as_it_was() {
    let (sandbox, table) = (Sandbox::new(), table());
    sandbox.sh("git config filter.zip.clean 'gzip -n'; git config filter.zip.smudge gunzip");
    sandbox.commit(".gitattributes", "*.csv filter=zip\n");
    sandbox.commit("table.csv", &table);
    sandbox.session("s").run(&opaque(&sandbox, "rm table.csv"));
    sandbox.unclobber(&["undo"]).assert_success();
    assert_holds(&sandbox, "table.csv", table.as_bytes());
}
