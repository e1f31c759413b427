//! Compressing or expanding a file loses nothing.

use unclobber_testkit::{Sandbox, lines, opaque};

/// Python has these formats wherever the tests run.
fn recode(module: &str, from: &str, to: &str) -> String {
    let way = if from.len() < to.len() { "compress" } else { "decompress" };
    format!(
        "python3 -c \"import os, {module}; open('{to}', 'wb').write({module}.{way}(open('{from}', 'rb').read())); os.remove('{from}')\""
    )
}

#[test]
fn someones_file_goes_there_and_back_in_silence() {
    let mut ways =
        vec![["gzip data.csv".to_owned(), "gunzip data.csv.gz && wc -l data.csv".into()]];
    for (module, name) in [("bz2", "data.csv.bz2"), ("lzma", "data.csv.xz")] {
        ways.push([recode(module, "data.csv", name), recode(module, name, "data.csv")]);
    }
    for commands in ways {
        let sandbox = Sandbox::new();
        sandbox.write("data.csv", lines(300));
        let session = sandbox.session("s");
        commands.iter().for_each(|command| session.run(command).assert_silent());
        assert_eq!(sandbox.read("data.csv"), lines(300));
    }
}

#[test]
fn a_large_file_does_too() {
    let sandbox = Sandbox::new();
    sandbox
        .sh("head -c 11000000 /dev/urandom > dump.tar; gzip -1 dump.tar; mv dump.tar.gz dump.tgz");
    sandbox.session("s").run("gunzip dump.tgz").assert_silent();
    sandbox.session("s").run("gzip -1 dump.tar").assert_silent();
}

#[test]
fn a_large_file_that_is_cut_short_on_the_way_is_a_loss() {
    for (setup, script) in [
        ("true", "gzip -1 dump; : > dump.gz"),
        ("true", "head -c 11000000 dump | gzip -1 > dump.gz; rm dump"),
        ("true", "gzip -1 < dump | head -c 11000000 > dump.gz; rm dump"),
        ("true", "cat dump dump | gzip -1 | tr a b > dump.gz; rm dump"),
        ("gzip -1 dump", "gunzip < dump.gz | head -c 11990000 > dump; rm dump.gz"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.sh(&format!("head -c 12000000 /dev/urandom > dump; {setup}"));
        sandbox.session("s").run(&opaque(&sandbox, script)).assert_says("[loss]");
    }
}

#[test]
fn an_expanded_file_that_is_too_large_to_keep_is_still_compared() {
    for (filter, is_lost) in [("cat", false), ("tr '\\0' a", true)] {
        let sandbox = Sandbox::new();
        sandbox.user_config("[copies]\nmax_file_mb = 1\n");
        sandbox.sh("head -c 70000000 /dev/zero | gzip -1 > dump.gz");
        let script = opaque(&sandbox, &format!("gunzip < dump.gz | {filter} > dump; rm dump.gz"));
        let outcome = sandbox.session("s").run(&script);
        assert_eq!(format!("{outcome:?}").contains("[loss]"), is_lost, "{filter}: {outcome:#?}");
    }
}

#[test]
fn it_stays_the_work_of_whoever_made_it() {
    let sandbox = Sandbox::new();
    sandbox.write("theirs.csv", lines(300));
    let mut session = sandbox.session("s");
    session.prompt("make room");
    session.write("own.csv", &lines(40));
    session.run("gzip theirs.csv own.csv").assert_silent();
    session.bash("rm theirs.csv.gz").assert_denied("discard");
    session.run("rm own.csv.gz").assert_silent();
    sandbox.unclobber(&["undo"]).assert_success();
    assert_eq!(sandbox.sh("ls *.csv*; cat theirs.csv"), format!("theirs.csv\n{}", lines(300)));
}

#[test]
fn a_name_alone_proves_nothing() {
    for (setup, script) in [
        ("true", "head -9 data.csv | gzip > data.csv.gz; rm data.csv"),
        ("true", "gzip < data.csv | head -c 500 > data.csv.gz; rm data.csv"),
        ("gzip data.csv", "gunzip < data.csv.gz | head -9 > data.csv; rm data.csv.gz"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("data.csv", lines(300));
        sandbox.sh(setup);
        sandbox.session("s").run(&opaque(&sandbox, script)).assert_says("[loss]");
    }
}
