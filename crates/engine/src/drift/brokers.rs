//! Starts the brokers through which a call's `unclobber` commands work in a host's sandbox. No
//! payload says whether there is a sandbox, so most are never woken, and end with their call.

use std::collections::HashSet;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use unclobber_base::path::resolve;
use unclobber_journal::broker::{Request, SUBCOMMAND};
use unclobber_model::Call;
use unclobber_predict::{Invocation, Prediction};

use crate::Situation;

/// A failure here costs nothing without a sandbox, and inside one the command reports it.
pub fn prepare(situation: &Situation, call: &Call, prediction: &Prediction) {
    let locked: HashSet<_> = prediction.effects.iter().flat_map(|effect| &effect.locks).collect();
    locked.into_iter().for_each(|path| situation.store.prepare_lock(path));
    for invocation in &prediction.brokered {
        start(situation, call, invocation);
    }
}

fn start(situation: &Situation, call: &Call, invocation: &Invocation) -> Option<()> {
    let request = Request {
        host: situation.host.name().into(),
        session: situation.session_id.clone(),
        agent: situation.caller.agent.clone(),
        call: call.id.clone(),
        cwd: resolve(&invocation.cwd).into(),
        arguments: invocation.arguments.clone(),
        input: invocation.input.clone(),
        locks: invocation.locks.iter().cloned().map(Into::into).collect(),
        target: invocation.target.clone().map(Into::into),
    };
    let (path, reply) = situation.store.offer_broker(&request).ok()?;
    let mut broker = Command::new(std::env::current_exe().ok()?.with_file_name("unclobber"));
    // The host waits for whatever holds the hook's output, and may end the hook's process group.
    broker.arg(SUBCOMMAND).arg(path).current_dir("/").process_group(0);
    broker.stdin(Stdio::null()).stdout(reply).stderr(Stdio::null()).spawn().ok().map(drop)
}

pub fn dismiss(situation: &Situation) {
    situation.store.dismiss_brokers(&situation.session_id, situation.caller.agent.as_deref());
}
