//! Eight sessions at once, each in its own repository, while a person edits a ninth.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use unclobber_testkit::{Outcome, Sandbox, Session, opaque};

const SESSIONS: usize = 8;
const CALLS: usize = 25;

/// Works at home, and now and then strays. Returns what it was told, and where it strayed.
fn work(sandbox: &Sandbox, session: &Session, number: usize) -> (Vec<Outcome>, Vec<String>) {
    let (mut told, mut strays) = (Vec::new(), Vec::new());
    let mut rng = fastrand::Rng::with_seed(number as u64);
    for call in 0..CALLS {
        let own = format!("by{number}-{call}.md");
        told.push(match call % 8 {
            0 => session.write(&own, "written\n"),
            1 => session.run(&opaque(sandbox, "git add -A; git commit -qm work")),
            7 => {
                let neighbour = format!("home{}", (number + rng.usize(1..SESSIONS)) % SESSIONS);
                let target = rng.choice([&*neighbour, "project", "idle"]).unwrap();
                let stray = format!("{target}/stray-{own}");
                strays.push(stray.clone());
                session.run(&format!("python3 -c \"open('../{stray}', 'w').write('x')\""))
            }
            _ => session.run(&opaque(sandbox, &format!("echo x > {own}; echo x >> README.md"))),
        });
    }
    told.push(session.stop());
    told.retain(|outcome| !outcome.is_silent());
    (told, strays)
}

#[test]
fn nobody_is_blamed_for_anothers_work_and_every_stray_write_is_logged() {
    let sandbox = Sandbox::new();
    sandbox.repo("idle");
    let homes: Vec<_> = (0..SESSIONS).map(|n| sandbox.repo(&format!("home{n}"))).collect();
    let start = |n: usize| Session::start(&sandbox, &format!("session{n}"), &homes[n]);
    let (sessions, is_over) =
        ((0..SESSIONS).map(start).collect::<Vec<_>>(), AtomicBool::new(false));
    let results: Vec<_> = std::thread::scope(|scope| {
        let (sandbox, is_over) = (&sandbox, &is_over);
        scope.spawn(move || {
            for edit in (0..).take_while(|_| !is_over.load(Relaxed)) {
                sandbox.write("typed.md", format!("edit {edit}\n"));
                std::thread::sleep(Duration::from_millis(40));
            }
        });
        let workers = sessions
            .iter()
            .enumerate()
            .map(|(n, session)| scope.spawn(move || work(sandbox, session, n)));
        let results: Vec<_> =
            workers.collect::<Vec<_>>().into_iter().map(|worker| worker.join()).collect();
        is_over.store(true, Relaxed);
        results.into_iter().map(Result::unwrap).collect()
    });

    let (log, mut faults) = (sandbox.log(), Vec::new());
    for (number, (told, strays)) in results.iter().enumerate() {
        let session = format!("session{number}");
        let paths_in = |kinds: &[&str]| -> Vec<&str> {
            let entries = log.iter().filter(|entry| {
                entry["session"] == session && kinds.iter().any(|kind| entry["decision"] == *kind)
            });
            entries
                .flat_map(|entry| entry["paths"].as_array().unwrap())
                .map(|path| path.as_str().unwrap())
                .collect()
        };
        let is_own = |path: &str| strays.iter().any(|stray| path.ends_with(stray));
        let blamed = paths_in(&["notice"])
            .into_iter()
            .filter(|path| !is_own(path) && !path.ends_with("typed.md"));
        faults.extend(blamed.map(|path| format!("{session} is blamed for {path}")));
        let for_typing =
            told.iter().filter(|outcome| outcome.reason().contains("typed.md")).count();
        faults.extend(
            (for_typing > 1).then(|| format!("{session} got {for_typing} notices of typing")),
        );
        let logged = paths_in(&["notice", "warn", "note"]);
        let unlogged =
            strays.iter().filter(|stray| !logged.iter().any(|path| path.ends_with(*stray)));
        faults.extend(unlogged.map(|stray| format!("{session} did not log {stray}")));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
