//! `order`: an order enters the queue by its command, and only the user lets it run.

use unclobber_base::quote;
use unclobber_config::{Level, Rule};
use unclobber_model::{Consent, Manner, ProposedOrder, Source};

use crate::examined::Examined;
use crate::{Facts, Finding};

/// How much of an order's text a question shows.
const SHOWN_BYTES: usize = 2000;
const TRIGGERS: &str = "The trigger is `defect`, `risk`, `blocker` or `asked`; without one, put the remark in your summary.";

/// The user's answer is what makes the approval, so no setting may skip the question.
pub fn judge_consent(consent: Consent, id: Option<&str>, facts: &dyn Facts) -> Finding {
    let finding = |level, problem, advice: String| {
        Finding::fixed(Rule::Order, level, vec![], problem, advice)
    };
    let command = format!("unclobber order {}", consent.verb());
    let Some(id) = id else {
        let problem = format!("The user could not answer this `{command}` alone, for one order.");
        return finding(Level::Deny, problem, format!("Run `{command} ID` as a call of its own."));
    };
    match facts.proposed_order(consent, id) {
        Ok(order) => finding(Level::Ask, question(consent, &order), quoted(&order)),
        Err(cause) => {
            let problem = format!("{}.", quote::printable(&cause));
            finding(Level::Deny, problem, "Tell the user if that is in the way.".into())
        }
    }
}

fn question(consent: Consent, order: &ProposedOrder) -> String {
    let effect = match (consent, order.hold.as_deref().map(quote::printable)) {
        _ if order.dialogue => "It is a dialogue, and never runs unattended".to_owned(),
        (Consent::Approve, Some(term)) => format!("It speaks of “{term}”, so it is then held"),
        (Consent::Release, Some(term)) => {
            format!("It speaks of “{term}”, and then runs unattended")
        }
        (_, None) => "It then runs unattended".to_owned(),
    };
    let (verb, id, project) = (consent.verb(), &order.id, quote::printable(&order.project));
    format!("The agent asks to {verb} order {id} for {project}, which only the user can. {effect}.")
}

/// The text stands in the advice, which is shown with the question but kept out of the log.
fn quoted(ProposedOrder { id, text, .. }: &ProposedOrder) -> String {
    let shown = &text[..text.floor_char_boundary(SHOWN_BYTES)];
    let mut lines: Vec<_> = shown.lines().map(|it| format!("> {}", quote::printable(it))).collect();
    if shown.len() < text.len() {
        lines.push(format!("That is only its start; `unclobber order show {id}` has all of it."));
    }
    lines.join("\n")
}

/// A file that an agent puts among the orders or in the drop box would pass by the trigger gate.
pub fn judge_new_file(file: &Examined) -> Option<Finding> {
    let (orders, env) = (file.facts.user_config().orders()?, file.facts.env());
    let transition = file.transition;
    let is_new = transition.before.is_none()
        && transition.new_file().is_some()
        && transition.manner != Manner::Touch
        && transition.source == Source::Call;
    if !is_new || file.case.is_measured() {
        return None;
    }
    let is_an_order = file.path.parent() == Some(&orders.folder(env))
        && file.path.extension().is_some_and(|extension| extension == "md");
    let is_dropped = || orders.inbox(env).is_some_and(|inbox| file.path.starts_with(inbox));
    (is_an_order || is_dropped()).then(|| {
        let problem = format!("{} would become an order in the user's name.", quote::shown(file.path));
        let advice = format!(
            "File it with `unclobber order add --project NAME --trigger asked 'what and why'`. {TRIGGERS}"
        );
        Finding::fixed(Rule::Order, Level::Deny, vec![file.path.to_owned()], problem, advice)
    })
}

impl Finding {
    /// `outside`, with the offer of an order where the path lies in another of the user's projects.
    pub fn offering_an_order(mut self, facts: &dyn Facts) -> Self {
        let project = self.paths.iter().find_map(|path| facts.other_project(path));
        if let Some(project) = project.filter(|_| self.rule == Rule::Outside) {
            self.advice += &format!(
                " Work for that project can instead be queued for the user with `unclobber order add --project {} --trigger defect 'what and why'`. {TRIGGERS}",
                quote::path(&project)
            );
        }
        self
    }
}
