//! `order list`.

use unclobber_base::Digest;
use unclobber_journal::Store;
use unclobber_journal::approvals::Approval;
use unclobber_testkit::Sandbox;

use crate::Options;
use crate::meter::Meter;
use crate::process::Process;
use crate::table::{TENFOLD, Table, Target};

const PROJECTS: usize = 20;
const TEXT: &str = "The upload gives up on the first timeout, which happens daily on a slow link. \
    Retry it three times with a growing pause, log each attempt, and add a test for the last one.";

pub fn run(options: &Options) -> Vec<Table> {
    let [small, large] = [1000, 10_000].map(queue);
    rustix::fs::sync();
    let meter = Meter::rounds(options, 21, |meter, _| {
        meter.sample_each(vec![
            ("1,000 orders".into(), Process::unclobber(&small, &["order", "list"])),
            ("10,000 orders".into(), Process::unclobber(&large, &["order", "list"])),
            ("10,000 as JSON".into(), Process::unclobber(&large, &["order", "list", "--json"])),
        ]);
    });
    let mut table = Table::new(format!("`order list`, all open, in {PROJECTS} projects"));
    let (yardstick, limit) = (meter.figure("1,000 orders"), Target::Milliseconds(100.0));
    table.yardstick(&yardstick);
    table.row(&meter.figure("10,000 orders"), &yardstick, &[limit, TENFOLD]);
    table.row(&meter.figure("10,000 as JSON"), &yardstick, &[limit]);
    vec![table]
}

/// Every second order has an approval.
fn queue(orders: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    (1..PROJECTS).for_each(|n| _ = sandbox.repo(&format!("project{n}")));
    sandbox.user_config("[orders]\nprojects = ['~/code/*']\nfolder = '~/orders'");
    for n in 0..orders {
        let (project, trigger) = (1 + n % (PROJECTS - 1), ["defect", "risk", "asked"][n % 3]);
        let order = format!(
            "---\nid: a{n:09x}\nproject: project{project}\ntrigger: {trigger}\ndialogue: false\n\
             author: agent\ncreated: 2027-01-04T08:15:02Z\n---\nOrder {n}\n\n{TEXT}\n"
        );
        sandbox.write(sandbox.home.join(format!("orders/order-{n}.md")), order);
    }
    let approval = Approval { content: Digest::of(b""), is_released: false, is_spent: false };
    let approved = (0..orders).step_by(2).map(|n| (format!("a{n:09x}"), approval));
    let store = Store::new(&unclobber_base::Env::under(&sandbox.home));
    store.update_approvals(|approvals| approvals.extend(approved)).unwrap();
    sandbox
}
