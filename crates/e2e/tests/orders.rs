//! Orders, with the real client as the dispatched agent and as the one that runs into the gates.
#![cfg(feature = "node")]
#![allow(clippy::unwrap_used, reason = "a test that cannot be set up should panic")]

use std::path::Path;

use serde_json::Value;
use unclobber_e2e::{Client, bash, meanwhile, react, say, serve, write};
use unclobber_testkit::{Outcome, Sandbox, binary, repository_root};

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

#[test]
fn an_agent_files_an_order_and_only_the_user_lets_it_run() {
    let sandbox = machine();
    let on_the_order = |verb: &str| {
        bash(&format!("unclobber order {verb} {}", only_order(&sandbox)["id"].as_str().unwrap()))
    };
    let alone = Client::new(&sandbox).run([
        write(&sandbox.home.join("code/shop/fix.txt"), "x\n"),
        react(|denied| {
            bash(&denied.advice("unclobber order add").replace("what and why", "Refund 17"))
        }),
        bash("unclobber order add --project shop 'Tidy up'"),
        react(|_| on_the_order("approve")),
    ]);
    alone.calls[1].assert_told("waits for the user");
    alone.calls[2].assert_told("put the remark in your summary");
    alone.calls[3].assert_denied("order");
    let order = only_order(&sandbox);
    assert_eq!(
        [&order["status"], &order["author"], &order["project"]],
        ["waiting", "agent", "shop"]
    );

    let mut between = Value::Null;
    Client::new(&sandbox).approving().run([
        on_the_order("approve"),
        meanwhile(|| between = only_order(&sandbox)),
        on_the_order("release"),
    ]);
    assert_eq!([&between["status"], &only_order(&sandbox)["status"]], ["held", "approved"]);
}

#[test]
fn a_second_session_is_sent_to_a_worktree_while_the_first_lives() {
    let sandbox = machine();
    sandbox.user_config("boundary.one_writer = true");
    let mut second = None;
    let in_the_worktree = sandbox.home.join("code/project-2/b.txt");
    Client::new(&sandbox).run([
        write(&sandbox.path("a.txt"), "a\n"),
        meanwhile(|| {
            second = Some(Client::new(&sandbox).run([
                write(&sandbox.path("b.txt"), "b\n"),
                react(|denied| bash(denied.advice("git -C"))),
                bash(&format!("echo b > {}", in_the_worktree.display())),
            ]));
        }),
    ]);
    second.unwrap().calls[0].assert_denied("one-writer");
    assert_eq!(sandbox.read(in_the_worktree), "b\n");
    Client::new(&sandbox).run([write(&sandbox.path("c.txt"), "c\n")]).assert_silent();
}

#[test]
fn a_reminder_reaches_the_agent_and_the_uncommitted_count_only_the_user() {
    let sandbox = machine();
    let rules = sandbox.read(repository_root().join("examples/rules/config.toml"));
    sandbox.user_config(&format!("thresholds.uncommitted_files = 2\n{rules}"));
    let run = Client::new(&sandbox).run([bash("gh() { touch a b; }; gh pr create --fill")]);
    assert!(run.context.contains("save this session's decisions"), "{}", run.context);
    assert!(run.user_messages().iter().any(|line| line.contains("uncommitted work in 2 files")));
    assert!(!run.context.contains("uncommitted work"));
}
