//! The steps of the recipes that need no model, on a night when little has changed.

use unclobber_testkit::Sandbox;

use crate::Options;
use crate::inputs::text;
use crate::meter::Meter;
use crate::process::Process;
use crate::table::{TENFOLD, Table};

const SIZES: [(&str, usize); 2] = [("500", 500), ("5,000", 5000)];
const STEPS: [&str; 3] = ["check", "ingest", "push"];

/// Each source has its page, and all is pushed.
fn vault(sources: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    for n in 0..sources {
        sandbox.write(format!("raw/{n}.txt"), text::note(n, 3000));
        let page = format!("---\nsource: raw/{n}.txt\n---\n# Page\n\n## Summary\n\nText.\n");
        sandbox.write(format!("wiki/{n}.md"), page);
    }
    sandbox.sh("set -e; git init -q --bare ~/remote.git; git remote add origin ~/remote.git
        unclobber recipe ingest; unclobber recipe push");
    sandbox
}

pub fn run(options: &Options) -> Vec<Table> {
    let vaults = SIZES.map(|(size, sources)| (size, vault(sources)));
    let name = |step, size| format!("`recipe {step}`, {size} sources");
    let meter = Meter::rounds(options, 5, |meter, _| {
        for (size, vault) in &vaults {
            vault.sh("echo more >> README.md");
            for step in STEPS {
                meter.sample(&name(step, *size), Process::unclobber(vault, &["recipe", step]));
            }
        }
    });
    let mut table = Table::new("The recipes' steps, on a vault with a page for each source");
    for step in STEPS {
        let [small, large] = SIZES.map(|(size, _)| meter.figure(&name(step, size)));
        table.yardstick(&small);
        table.row(&large, &small, &[TENFOLD]);
    }
    vec![table]
}
