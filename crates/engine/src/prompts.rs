//! Follows a session's prompts, so that each call is filed under the one that it was made for.

use unclobber_journal::history::Prompt;
use unclobber_journal::new_id;
use unclobber_model::Event;

use crate::Situation;

/// A prompt that no person typed, such as the news of a finished task, carries on the latest one.
pub(crate) fn note(situation: &Situation, text: Option<&str>) -> Option<Prompt> {
    let (session, host_id) = (&situation.session, situation.caller.prompt.as_deref());
    let prompt = match text {
        Some(text) => {
            Prompt::new(&situation.session_id, &host_id.map_or_else(new_id, Into::into), text)
        }
        None => session.prompt(None)?,
    };
    // Without this note, calls are still grouped by the host's id.
    let _ = session.save_prompt(host_id, &prompt);
    Some(prompt)
}

/// The prompt that the session is working on. Where no hook was told of it, the host's own record
/// may have its text.
pub(crate) fn current(situation: &Situation) -> Option<Prompt> {
    let host_id = situation.caller.prompt.as_deref();
    let recorded = || match situation.host.recorded_prompt(&situation.caller)? {
        Event::Prompt(text) => note(situation, text.as_deref()),
        _ => None,
    };
    let nameless = || Some(Prompt::new(&situation.session_id, host_id?, ""));
    situation.session.prompt(host_id).or_else(recorded).or_else(nameless)
}
