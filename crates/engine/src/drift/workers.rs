//! Works through a list on several threads, and leaves behind any piece of work that hangs.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

/// When nothing has finished for this long, another thread takes up what is waiting.
const STALL: Duration = Duration::from_millis(50);
const MAX_THREADS: usize = 32;

pub struct Task<T> {
    pub input: T,
    /// It is not begun after this.
    pub begin_by: Option<Instant>,
    /// How long it is waited for once it has begun.
    pub patience: Duration,
}

pub enum Progress<R> {
    Done(R),
    NotBegun,
    /// It outlasted its patience, and is still running.
    Abandoned,
    /// It was running when the time for the whole list was up.
    Interrupted,
}

enum Message<R> {
    Begun(usize, Instant),
    Ended(usize, std::thread::Result<R>),
    Skipped,
}

/// Returns how far each task got, in their order. Nothing is waited for past `until`. Work that
/// `is_light` starts on one thread.
pub fn run<T, R>(
    tasks: Vec<Task<T>>,
    is_light: bool,
    until: Option<Instant>,
    work: impl Fn(&T) -> R + Send + Sync + 'static,
) -> Vec<Progress<R>>
where
    T: Send + Sync + 'static,
    R: Send + 'static,
{
    let (count, (sender, messages)) = (tasks.len(), mpsc::channel());
    let shared = Arc::new((tasks, AtomicUsize::new(0), work));
    let spawn = || {
        let (shared, sender) = (Arc::clone(&shared), sender.clone());
        std::thread::spawn(move || serve(&shared.0, &shared.1, &shared.2, &sender));
    };
    let cores = || std::thread::available_parallelism().map_or(2, usize::from).max(2);
    let mut threads = if is_light || count <= 1 { count.min(1) } else { count.min(cores()) };
    (0..threads).for_each(|_| spawn());

    let (tasks, next, _) = &*shared;
    let mut results: Vec<_> = tasks.iter().map(|_| Progress::NotBegun).collect();
    let (mut running, mut open) = (Vec::new(), count);
    while open > 0 && until.is_none_or(|until| Instant::now() < until) {
        match messages.recv_timeout(STALL) {
            Ok(Message::Begun(at, time)) => {
                results[at] = Progress::Interrupted;
                running.push((at, time + tasks[at].patience));
            }
            Ok(Message::Ended(at, result)) => {
                results[at] =
                    Progress::Done(result.unwrap_or_else(|panic| panic::resume_unwind(panic)));
                open -= running.extract_if(.., |(known, _)| *known == at).count();
            }
            Ok(Message::Skipped) => open -= 1,
            Err(_) => {
                for (at, _) in running.extract_if(.., |(_, limit)| *limit <= Instant::now()) {
                    (results[at], open) = (Progress::Abandoned, open - 1);
                }
                if next.load(Relaxed) < count && threads < MAX_THREADS {
                    threads += 1;
                    spawn();
                } else if threads == MAX_THREADS && running.is_empty() {
                    break;
                }
            }
        }
    }
    next.store(count, Relaxed);
    results
}

fn serve<T, R>(
    tasks: &[Task<T>],
    next: &AtomicUsize,
    work: &dyn Fn(&T) -> R,
    sender: &mpsc::Sender<Message<R>>,
) {
    // Sending fails only once nobody waits for the results any more.
    let send = |message| drop(sender.send(message));
    loop {
        let (at, now) = (next.fetch_add(1, Relaxed), Instant::now());
        match tasks.get(at) {
            None => return,
            Some(task) if task.begin_by.is_some_and(|limit| now > limit) => send(Message::Skipped),
            Some(task) => {
                send(Message::Begun(at, now));
                send(Message::Ended(
                    at,
                    panic::catch_unwind(AssertUnwindSafe(|| work(&task.input))),
                ));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_that_hangs_holds_up_nothing_else() {
        let patience = |hangs| if hangs { Duration::ZERO } else { Duration::from_secs(60) };
        let hanging = [true, true, true, false, true, false];
        let tasks =
            hanging.map(|hangs| Task { input: hangs, begin_by: None, patience: patience(hangs) });
        let results = run(tasks.into(), true, None, |&hangs| {
            if hangs {
                loop {
                    std::thread::park();
                }
            }
        });
        let abandoned: Vec<_> =
            results.iter().map(|it| matches!(it, Progress::Abandoned)).collect();
        assert_eq!(abandoned, hanging);
        assert!(
            matches!(results[3], Progress::Done(())) && matches!(results[5], Progress::Done(()))
        );
    }
}
