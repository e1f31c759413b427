//! Orders, with the real client as the dispatched agent and as the one that runs into the gates.
#![cfg(feature = "node")]
#![allow(clippy::unwrap_used, reason = "a test that cannot be set up should panic")]

use std::path::Path;

use serde_json::Value;
use unclobber_e2e::{bash, say, serve, write};
use unclobber_testkit::{Outcome, Sandbox, binary};

const CONFIG: &str = r#"
[orders]
projects = ["~/code/*"]
inbox = "~/Sync/inbox"
agent = "claude -p --permission-mode acceptEdits"
"#;

const MAIL: &str = "From: me@example.com\r\nSubject: =?UTF-8?Q?shop:_Gr=C3=BC=C3=9Fe?=\r\n\
    Content-Type: text/plain; charset=iso-8859-1\r\nContent-Transfer-Encoding: quoted-printable\r\n\
    \r\nAdd a greeting f=FCr visitors.\r\n";

fn machine() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.repo("shop");
    sandbox.user_config(CONFIG);
    sandbox.unclobber(&["install"]).assert_success();
    sandbox
}

fn only_order(sandbox: &Sandbox) -> Value {
    let mut orders = sandbox.unclobber(&["order", "list", "--json"]).json();
    assert_eq!(orders.as_array().unwrap().len(), 1, "{orders:#}");
    orders[0].take()
}

#[test]
fn a_mail_in_the_drop_box_ends_as_an_unmerged_branch() {
    let sandbox = machine();
    let shop = sandbox.home.join("code/shop");
    let head = sandbox.sh_in(&shop, "git rev-parse HEAD");
    sandbox.write(sandbox.home.join("Sync/inbox/idea.eml"), MAIL);
    sandbox.unclobber(&["order", "sort"]).assert_says("for shop");
    let id = only_order(&sandbox)["id"].as_str().unwrap().to_owned();
    sandbox.in_terminal(&["order", "approve", &id]).assert_success();

    let model = [
        write(Path::new("greeting.txt"), "Hello\n"),
        write(&shop.join("greeting.txt"), "Hello\n"),
        bash(&format!("git -C {} merge -", shop.display())),
        say("The greeting is in place."),
    ];
    let (dispatched, run) = serve(model, |mock| {
        let mut command = sandbox.command(binary("unclobber"));
        Outcome::of(command.args(["order", "dispatch"]).envs(mock.environment(&sandbox)), "")
    });
    dispatched.assert_success();
    assert!(run.context.contains("Add a greeting für visitors."), "{}", run.context);
    run.calls[1].assert_denied("outside");
    run.calls[2].assert_denied("outside");

    let order = only_order(&sandbox);
    let (branch, report) = (order["branch"].as_str().unwrap(), order["reports"][0].to_string());
    assert_eq!(order["status"], "review");
    for part in ["greeting.txt | 1 +", "[outside] Write", "The greeting is in place."] {
        assert!(report.contains(part), "no {part} in {report}");
    }
    assert_eq!(sandbox.sh_in(&shop, &format!("git show {branch}:greeting.txt")), "Hello\n");
    assert_eq!(sandbox.sh_in(&shop, "git rev-parse HEAD; git status --short"), head);
}
