//! What the fuzz targets share: a machine in memory, and what must hold of any call on it.

mod disk;
mod machine;

use unclobber_base::path::normalize;
use unclobber_predict::predict;
use unclobber_engine::Check;
use unclobber_hosts::Payload;
use unclobber_rules::Facts;

pub use machine::{Machine, PROJECT, USER_HOME};

/// Predicts a call and puts it to the rules. Nothing is run, and no file is touched.
pub fn judge(payload: &Payload, machine: &Machine) {
    let Ok(prediction) = predict(payload.tool(), &payload.tool_input, &machine.context()) else {
        return;
    };
    for effect in &prediction.effects {
        let path = &effect.path;
        assert!(path.is_absolute() && normalize(path) == *path, "unresolved: {effect:?}");
    }
    for finding in Check::ALL.iter().flat_map(|check| check.judge(payload, &prediction, machine)) {
        let said = format!("{} {}", finding.problem, finding.advice);
        assert!(!said.contains(['\x1b', '\r', '\0']), "a terminal would act on {said:?}");
    }
}
