//! One try at a job: the steps that are left, in order.

use unclobber_base::{Digest, quote};
use unclobber_config::job::Step;

use super::awake::Awake;
use super::product::Product;
use super::remarks::Remark;
use super::state::{State, StepState, Try};
use super::step::{Ran, Verdict};
use super::{Context, Outcome, folder, notify, preflight, produced_path, step};
use crate::status::keep_untold;
use crate::watched::{Killed, Ticket};
use crate::{FileError, KeepError, Supervisor, Undoable};

/// What keeps one step from being run or recorded.
#[derive(Debug, thiserror::Error)]
enum StepError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Keep(#[from] KeepError),
}

struct Attempt<'a> {
    context: &'a Context<'a>,
    state: State,
    this: Try,
}

/// The caller holds the job's lock.
pub(super) fn run(
    context: &Context,
    state: State,
    supervisor: &mut Supervisor,
) -> Result<Outcome, FileError> {
    let Context { env, job, started, tell, .. } = *context;
    let _awake = Awake::hold(&job.name);
    let mut attempt = Attempt { context, state, this: Try::new(started) };
    context.dir.remember_notifier(job)?;
    attempt.take_over()?;
    let ran = preflight::check(&folder(env, job))
        .and_then(|()| attempt.run_steps(supervisor).map_err(|error| error.to_string()));
    ran.unwrap_or_else(|problem| attempt.fail(problem));
    attempt.this.is_finished = true;
    if attempt.this.succeeded() {
        attempt.state.last_success = Some(started);
    }
    if let Err(error) = attempt.save() {
        attempt.fail(error.to_string());
    }
    let this = &attempt.this;
    let subject = notify::Subject::of(env, job);
    notify::report(env, &subject, &this.failures, &this.warnings, supervisor, tell);
    keep_untold(context.dir, &this.warnings).unwrap_or_else(|error| tell(&error.to_string()));
    context.dir.remove_old_output();
    Ok(match this {
        this if this.is_held => Outcome::Damaged,
        this if this.succeeded() => Outcome::Succeeded,
        _ => Outcome::Failed,
    })
}

impl Attempt<'_> {
    /// Replaces the last try with this one. After a success, every step is due again.
    fn take_over(&mut self) -> Result<(), FileError> {
        match self.state.last_try.take() {
            Some(last) if last.succeeded() => {
                self.state.steps.values_mut().for_each(|step| step.done = None);
            }
            Some(last) if !last.is_finished => {
                self.warn(format!("the try that started at {:.0} was killed", last.started.time));
            }
            _ => {}
        }
        self.state.open_windows(self.context.job, self.context.started);
        self.save()
    }

    fn run_steps(&mut self, supervisor: &mut Supervisor) -> Result<(), FileError> {
        let Context { job, started, tell, .. } = *self.context;
        self.clear_up_after_a_kill()?;
        let mut is_cut_short = self.this.is_held;
        for step in &job.steps {
            let name = &step.name;
            if is_cut_short && !step.always {
                continue;
            } else if self.state.is_done(job, name, started) && !step.repeat && !step.always {
                tell(&format!("step {name}: already done"));
            } else if let Some(signal) = supervisor.stopped_by() {
                self.fail(format!("stopped by signal {signal} before step {name}"));
                break;
            } else {
                let succeeded = self.run_step(step, supervisor).unwrap_or_else(|error| {
                    self.fail(format!("step {name}: {error}"));
                    false
                });
                is_cut_short |= !succeeded && (self.this.is_held || !step.continue_on_error);
            }
        }
        Ok(())
    }

    fn clear_up_after_a_kill(&mut self) -> Result<(), FileError> {
        let Context { env, job, dir, .. } = *self.context;
        let tickets = Ticket::wait_for_abandoned(&dir.tickets());
        self.put_back_unfinished_files(tickets.iter().map(Ticket::last_alive).max())?;
        for Killed { headline, report } in tickets.into_iter().map(|it| Killed::check(env, it)) {
            let mut verdict = Verdict::default();
            verdict.add_findings(&report, job);
            self.warn(headline);
            verdict.warnings.iter().for_each(|text| self.warn(format!("killed step: {text}")));
            verdict.failures.iter().for_each(|text| self.fail(format!("killed step: {text}")));
            self.this.is_held |= verdict.did_damage;
        }
        Ok(())
    }

    /// A step that was killed may have left half a file, which must not pass for a good one.
    fn put_back_unfinished_files(&mut self, last_alive: Option<i64>) -> Result<(), FileError> {
        let steps = self.state.steps.iter();
        let unfinished: Vec<_> = steps
            .filter_map(|(name, step)| Some((name.clone(), step.producing.clone()?)))
            .collect();
        for (step, path) in unfinished {
            let product = Product { path, step: &step, kept_in: self.context.dir };
            let done = match last_alive {
                Some(time) if product.has_changed_since(time) => Some(product.leave()?),
                _ => product.put_back()?,
            };
            done.into_iter().for_each(|done| self.warn(format!("killed step: {done}")));
            self.step_state(&step).producing = None;
        }
        self.save()
    }

    /// Says whether the step succeeded.
    fn run_step(&mut self, step: &Step, supervisor: &mut Supervisor) -> Result<bool, StepError> {
        let Context { env, job, dir, started, tell, .. } = *self.context;
        let name = &step.name;
        let path = produced_path(env, job, step, started.day);
        let product = path.clone().map(|path| Product { path, step: name, kept_in: dir });
        let users_text = product.as_ref().map(|it| self.keep_users_text(it)).transpose()?.flatten();
        let was_done = self.state.is_done(job, name, started);
        let state = self.step_state(name);
        let before = product.as_ref().map(|product| product.prepare(state)).transpose()?;
        (state.done, state.producing) = (None, path.clone());
        let since = state.since;
        self.save()?;

        tell(&format!("step {name}: started"));
        let Ran { verdict: mut ran, remarks, output } =
            step::run(self.context, step, path.as_deref(), since, supervisor)?;
        let mut made = None;
        if let (Some(product), Some(before), true) = (&product, &before, ran.failures.is_empty()) {
            made = product.accept(before).map_err(|problem| ran.failures.push(problem)).ok();
        }
        let succeeded = ran.failures.is_empty();
        self.this.is_held |= ran.did_damage;
        ran.warnings.iter().for_each(|warning| self.warn(format!("step {name}: {warning}")));
        let found_errors = remarks.iter().any(|remark| matches!(remark, Remark::Error(_)));
        remarks.into_iter().for_each(|remark| self.add_remark(name, remark));
        if succeeded {
            let rewrite = before.as_ref().zip(made.as_deref());
            if let (Some(kept), Some(path)) = (users_text, &path)
                && rewrite.is_some_and(|(before, new)| before.has_lines_missing_in(new))
            {
                let (id, path) = (kept.record_as_it_is_now("job run")?, quote::shown(path));
                self.warn(format!("step {name}: replaced text of yours in {path}; `unclobber undo {id}` brings it back"));
            }
            if !was_done || rewrite.is_some_and(|(before, new)| before.differs_from(new)) {
                self.outdate_readers_of(step);
            }
            tell(&format!("step {name}: done"));
            let state = self.step_state(name);
            (state.produced, state.content) =
                (path.map(|path| (path, started)), made.as_deref().map(Digest::of));
            // A step that reported errors runs again on the next try, to see if they are mended.
            state.done = (!found_errors).then_some(started);
        } else {
            for failure in ran.failures.iter().chain(&output.summary()) {
                self.fail(format!("step {name}: {failure}"));
            }
            if let Some(done) = product.map(|product| product.put_back()).transpose()?.flatten() {
                self.fail(format!("step {name}: {done}"));
            }
        }
        self.step_state(name).producing = None;
        self.save()?;
        Ok(succeeded)
    }

    fn keep_users_text(&self, product: &Product) -> Result<Option<Undoable>, StepError> {
        if !product.is_the_users(self.context.job, &self.state)? {
            return Ok(None);
        }
        let mut change = Undoable::open(self.context.env)?;
        change.keep(&product.path)?;
        Ok(Some(change))
    }

    /// The later steps that read this one's result must run again, even if they are done.
    fn outdate_readers_of(&mut self, step: &Step) {
        let later = self.context.job.steps.iter().skip_while(|other| other.name != step.name);
        for reader in later.skip(1).filter(|other| other.needs(step)) {
            self.step_state(&reader.name).done = None;
        }
    }

    fn add_remark(&mut self, step: &str, remark: Remark) {
        match remark {
            Remark::Note(text) => (self.context.tell)(&format!("step {step}: {text}")),
            Remark::Warning(text) => self.warn(format!("step {step}: {text}")),
            Remark::Error(text) => self.fail(format!("step {step}: {text}")),
        }
    }

    fn step_state(&mut self, step: &str) -> &mut StepState {
        self.state.steps.entry(step.to_owned()).or_default()
    }

    fn fail(&mut self, failure: String) {
        (self.context.tell)(&failure);
        self.this.failures.push(failure);
    }

    fn warn(&mut self, warning: String) {
        (self.context.tell)(&format!("warning: {warning}"));
        self.this.warnings.push(warning);
    }

    fn save(&mut self) -> Result<(), FileError> {
        self.state.last_try = Some(self.this.clone());
        self.context.dir.save(&self.state)
    }
}
