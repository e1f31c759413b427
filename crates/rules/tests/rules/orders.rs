use unclobber_base::Digest;
use unclobber_config::Level::Ask;
use unclobber_config::Rule::Order;
use unclobber_model::Consent::{self, Approve, Release};
use unclobber_model::Manner::{Fill, Replace, Touch, Unknown};
use unclobber_model::{Call, ProposedOrder, Transition};
use unclobber_predict::{Prediction, Request};

use crate::changes::{by_git, write};
use crate::verdict::Verdict;
use crate::world::{World, path};

fn order() -> ProposedOrder {
    ProposedOrder {
        id: "7".into(),
        project: "lib".into(),
        text: "Fix it\nsoon".into(),
        dialogue: false,
        hold: None,
        digest: Digest::of(b""),
    }
}

fn asking(consent: Consent, id: Option<&str>, order: Option<ProposedOrder>) -> Verdict {
    let requests = vec![Request::Consent { consent, id: id.map(Into::into) }];
    let prediction = Prediction { requests, ..Prediction::default() };
    World { order, ..World::new() }.asked(&Call::default(), &prediction)
}

#[test]
fn the_question_quotes_the_order_and_says_what_follows() {
    let held = ProposedOrder { hold: Some("deploy".into()), ..order() };
    for (consent, order, words) in [
        (Approve, order(), "approve order 7 for lib, which only the user can. It then runs"),
        (Approve, held.clone(), "“deploy”, so it is then held"),
        (Release, held.clone(), "“deploy”, and then runs unattended"),
        (Approve, ProposedOrder { dialogue: true, ..held }, "never runs unattended"),
    ] {
        let verdict = asking(consent, Some("7"), Some(order));
        assert_eq!(
            verdict.assert_is(Ask, Order).assert_says(words).only().advice,
            "> Fix it\n> soon"
        );
    }
    let long = ProposedOrder { text: "é".repeat(1001), ..order() };
    asking(Approve, Some("7"), Some(long)).assert_says("`unclobber order show 7` has all of it");
}

#[test]
fn consent_that_cannot_be_asked_for_is_denied() {
    asking(Release, None, None).assert_denied(Order).assert_says("`unclobber order release ID`");
    asking(Approve, Some("8"), None).assert_denied(Order).assert_says("There is no order 8.");
}

#[test]
fn an_order_is_not_filed_by_writing_a_file() {
    let world = World::with("orders/old.md", "x").configured(
        "[orders]\nprojects = []\nfolder = '~/project/orders'\ninbox = '~/project/inbox'",
    );
    for name in ["orders/new.md", "inbox/deep/new.txt"] {
        world.before([write(name, Replace, "x")]).assert_denied(Order).assert_says("order add");
        world.after([write(name, Unknown, "x")]).assert_passes();
    }
    for file in [
        write("orders/old.md", Replace, "y"),
        write("orders/new.txt", Replace, "x"),
        write("orders/done/new.md", Replace, "x"),
        write("orders/new.md", Touch, ""),
        by_git(write("orders/new.md", Replace, "x")),
        Transition::new(path("inbox/new"), Fill),
    ] {
        world.before([file]).assert_passes();
    }
}

#[test]
fn an_order_is_offered_for_a_stray_in_another_project() {
    let world = World::new();
    for (name, is_offered) in
        [("/home/me/lib/a", true), ("/opt/a", false), ("/home/me/lib/.unclobber.toml", false)]
    {
        let finding = world.before([write(name, Replace, "x")]).0.remove(0);
        let advice = finding.offering_an_order(&world).advice;
        assert_eq!(advice.contains("order add --project /home/me/lib"), is_offered, "{name}");
    }
}
