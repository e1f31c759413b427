//! What the fuzz targets share: a machine in memory, and what must hold of any call on it.

mod disk;
mod machine;

use unclobber_base::path::normalize;
use unclobber_model::{Action, Call, ChangeSet, Manner};
use unclobber_predict::{Outcome, Prediction, predict};
use unclobber_rules::{Intent, Scope};

pub use machine::{Machine, PROJECT, USER_HOME};

/// Predicts a call and puts it to the rules. Nothing is run, and no file is touched.
pub fn judge(call: &Call, machine: &Machine) -> Option<Prediction> {
    let context = machine.context();
    let prediction = predict(call, &context).ok()?;
    let mut outcome = Outcome::new(Manner::Edit, context.disk);
    for effect in &prediction.effects {
        let path = &effect.path;
        assert!(path.is_absolute() && normalize(path) == *path, "unresolved: {effect:?}");
        outcome.apply(effect);
    }
    let changes = ChangeSet { files: outcome.transitions(), ..ChangeSet::default() };
    let intent = Intent { call, prediction: &prediction };
    for finding in unclobber_rules::judge(&changes, Some(intent), Scope::All, machine) {
        let said = format!("{} {}", finding.problem, finding.advice);
        assert!(!said.contains(['\x1b', '\r', '\0']), "a terminal would act on {said:?}");
    }
    Some(prediction)
}

pub fn call(action: Action) -> Call {
    Call { action, ..Call::default() }
}
