//! Shell commands.

use crate::{Context, Prediction};

pub fn translate(_command: &str, _context: &Context) -> Prediction {
    Prediction::opaque()
}
