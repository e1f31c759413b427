//! The part of `discard` for a command that is too large to read, and so may destroy anything.

use unclobber_config::Rule;
use unclobber_predict::Prediction;

use crate::{Facts, Finding};

pub fn judge(prediction: &Prediction, facts: &dyn Facts) -> Option<Finding> {
    prediction.is_unread.then_some(())?;
    let problem =
        "This command may write or delete, and is too long or too deeply nested to be checked.";
    let advice =
        "Split it into shorter calls, and put long text in a file or a quoted here-document.";
    Finding::in_project(Rule::Discard, Vec::new(), problem.into(), advice, facts)
}
