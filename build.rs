//! Links the binaries statically on GNU/Linux, where loading shared libraries would be a third of
//! a hook's whole run.
//!
//! The usual `-C target-feature=+crt-static` cannot be set from a package, so `cargo install` would
//! miss it. Instead, small linker scripts stand in for the shared libraries that rustc asks for.
//!
//! Much of the rest of a run goes on paging code in, so a release build also puts the functions of
//! `hot-functions.txt` side by side. A line there that matches nothing does no harm.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs, io};

const STAND_INS: [(&str, &str); 3] = [
    ("libc.so", "-l:libc.a -l:libgcc_eh.a -l:libgcc.a"),
    ("libgcc_s.so", "-l:libgcc_eh.a -l:libgcc.a"),
    ("libm.so", "-l:libm.a"),
];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let var = |name| env::var(name).unwrap_or_default();
    let is_native_gnu = var("TARGET").ends_with("-linux-gnu") && var("TARGET") == var("HOST");
    if !is_native_gnu || var("CARGO_CFG_TARGET_FEATURE").contains("crt-static") {
        return Ok(());
    }
    let folder = var("OUT_DIR");
    for (name, archives) in STAND_INS {
        fs::write(Path::new(&folder).join(name), format!("GROUP({archives})\n"))?;
    }
    // Some distributions leave out the static C library, and not every linker reads such a script.
    let mut arguments = vec![format!("-L{folder}"), "-static".into(), "-no-pie".into()];
    let works = |arguments: &[String]| links_and_runs(&var("RUSTC"), Path::new(&folder), arguments);
    if !works(&arguments)? {
        return Ok(());
    }
    if var("PROFILE") == "release" {
        let script = Path::new(&folder).join("hot.ld");
        fs::write(&script, hot_section())?;
        arguments.push(format!("-T{}", script.display()));
        if !works(&arguments)? {
            arguments.pop();
        }
    }
    arguments.iter().for_each(|argument| println!("cargo::rustc-link-arg-bins={argument}"));
    Ok(())
}

fn hot_section() -> String {
    let pattern = |name: &str| match name.ends_with(".o") {
        true => format!("*libc.a:{name}(.text .text.*)\n"),
        false => format!("*(.text.{name}* .text.unlikely.{name}*)\n"),
    };
    let patterns: String = include_str!("hot-functions.txt").lines().map(pattern).collect();
    format!(
        "SECTIONS {{ .text.hot : {{ *crt1.o(.text) *(.text.main)\n{patterns}}} }} INSERT BEFORE .text;"
    )
}

fn links_and_runs(rustc: &str, folder: &Path, arguments: &[String]) -> io::Result<bool> {
    let (source, program) = (folder.join("probe.rs"), folder.join("probe"));
    fs::write(&source, "fn main() { assert!(std::thread::spawn(|| panic!()).join().is_err()) }")?;
    let succeeds = |command: &mut Command| {
        command.stderr(Stdio::null()).status().is_ok_and(|status| status.success())
    };
    let link = arguments.iter().map(|argument| format!("-Clink-arg={argument}"));
    Ok(succeeds(Command::new(rustc).arg(&source).arg("-o").arg(&program).args(link))
        && succeeds(&mut Command::new(&program)))
}
