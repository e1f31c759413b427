//! Each guard on each event of ordinary work, in a small project with a vault.

use serde_json::json;

use super::NEARLY_FREE;
use crate::Options;
use crate::host::{BEFORE, CHECKING, Call, Host, Step, steps};
use crate::inputs::fleet::Fleet;
use crate::inputs::text;
use crate::meter::{FLOOR, Meter};
use crate::table::Table;

const ROUNDS: usize = 100;
const UPDATE_NOTE: &str = "mcp__plugin_obsidian-second-brain_vault__obsidian_update_note";

pub fn run(options: &Options) -> Vec<Table> {
    let mut fleet = Fleet::new(1, 200);
    let vault = fleet.sandbox.vault();
    let note = fleet.sandbox.write(vault.join("Atlas.md"), text::note(0, 7000));
    let sandbox = &fleet.sandbox;
    let host = Host::start(sandbox);
    let mut table = Table::new("Ordinary calls");
    let mut time = |work: &str, has_target: fn(&Step) -> bool, play: &dyn Fn(&mut Meter, &str)| {
        let meter = Meter::rounds(options, ROUNDS, |meter, _| play(meter, work));
        for step in steps(&meter, work) {
            let targets = if has_target(&step) { &NEARLY_FREE[..] } else { &[] };
            table.row(&step.figure, &meter.figure(FLOOR), targets);
        }
    };
    let checks = |step: &Step| step.event == BEFORE && CHECKING.contains(&step.guard);
    let fresh = |bytes| text::source(fastrand::usize(..), bytes);

    time("Read-only command", |_| true, &|meter, work| host.play(meter, work, Call::read_only()));
    time("Opaque command", checks, &|meter, work| host.play(meter, work, Call::opaque()));
    time("Failed command", checks, &|meter, work| host.play(meter, work, Call::opaque().failing()));
    time("Command that appends", checks, &|meter, work| {
        let line = fresh(1);
        let call = Call::bash(&format!("echo '{}' >> todo.txt", line.trim_end()), "");
        host.play(
            meter,
            work,
            call.writing(&sandbox.path("todo.txt"), sandbox.read("todo.txt") + &line),
        );
    });
    time("Read", |_| false, &|meter, work| host.play(meter, work, Call::read(&fleet.file(12))));
    time("Edit", checks, &|meter, work| host.play(meter, work, Call::edit(&fleet.file(12))));
    time("Write, new file", checks, &|meter, work| {
        let path = sandbox.path(format!("src/new{}.rs", fastrand::u32(..)));
        host.play(meter, work, Call::write(&path, fresh(4000)));
    });
    host.session.read(fleet.file(25));
    time("Write over a file that was read", checks, &|meter, work| {
        let old = sandbox.read(fleet.file(25));
        let content = format!("{}{}", old.split_once('\n').unwrap().1, fresh(60));
        host.play(meter, work, Call::write(&fleet.file(25), content));
    });
    time("MCP call that adds a section", |_| false, &|meter, work| {
        let heading = format!("Idea {}", fastrand::u32(..));
        let content = format!("{}\n\n## {heading}\n\nMore.\n", sandbox.read(&note).trim_end());
        let input = json!({ "path": "Atlas.md", "heading": heading, "append": "More." });
        host.play(meter, work, Call::new(UPDATE_NOTE, input, "Updated.").writing(&note, content));
    });
    time("Denied Write", |_| false, &|meter, work| {
        host.play_denied(meter, work, &Call::write(&fleet.file(38), fresh(100)));
    });
    time("End of a turn", |_| false, &|meter, work| host.play_stop(meter, work));
    time("New session", |_| false, &|meter, work| host.play_start(meter, work));
    vec![table]
}
