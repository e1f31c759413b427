//! `find`: the walk, and what its actions do.

use std::path::{Path, PathBuf};

use super::Exit;
use super::find_expression::{self, Expression, Search};
use crate::FileKind;
use crate::shell::arg::Arg;
use crate::shell::content::{Content, Reader};
use crate::shell::files::Files;
use crate::shell::state::Status;
use crate::shell::writes::{Place, Stop, last_name};
use crate::shell::{Shell, glob};

const MAX_FOLDER_DEPTH: usize = 100;
const MAX_ROOTS: usize = 20;

pub fn find(shell: &mut Shell, args: &[Arg]) -> Exit {
    shell.unset.may_delete |= args.iter().any(|arg| arg.is("-delete"));
    let Some(search) = find_expression::parse(args) else {
        let roots = find_expression::roots(args);
        act_under_roots(shell, &roots, args.iter().any(|arg| arg.is("-delete")), &[]);
        shell.opaque();
        return shell.lists(&roots);
    };
    // A missing root is passed over, and an unknown one leaves the whole walk unknown.
    let roots = search.roots.iter().filter_map(|root| match shell.entry(root) {
        Ok(Place { path, kind }) => {
            Some(Some(Entry { text: root.text.clone(), path, kind: kind? }))
        }
        Err(stop) => (stop == Stop::Unknown).then_some(None),
    });
    let roots = roots.collect::<Option<Vec<Entry>>>().filter(|_| !search.is_unusual);
    if !search.deletes && search.commands.is_empty() {
        let (files, named) = (shell.state.files.clone(), search.roots.clone());
        let output = Content::lazy(move |reader| {
            let walk = Walk::run(roots.as_ref()?, &search, &files, reader);
            (walk.is_exact || walk.passes_undecided_tests).then(|| walk.printed.into_bytes())
        });
        let output = shell.as_listing(output.shuffled(true), &named);
        return Exit { status: Status::Unknown, output };
    }
    // No path that it finds starts like an option.
    let any_path = Arg::starting_with("./");
    let try_commands = |shell: &mut Shell| {
        for command in &search.commands {
            run(shell, command, std::slice::from_ref(&any_path), Some(&Arg::unknown()));
        }
    };
    if !search.deletes && shell.is_harmless(try_commands) {
        return Exit::UNKNOWN;
    }
    let is_exact = roots.is_some_and(|roots| {
        let Walk { actions, is_exact, .. } =
            Walk::run(&roots, &search, &shell.state.files, &shell.reader);
        (shell.output_is_inexact, shell.prediction.has_writer) = (true, true);
        perform(shell, actions) && is_exact
    });
    if is_exact {
        return Exit::UNKNOWN;
    }
    act_under_roots(shell, &search.roots, search.deletes, &search.commands);
    shell.unknown_program()
}

/// Follows the actions for files that cannot be listed, of which only the root is known.
fn act_under_roots(shell: &mut Shell, roots: &[Arg], deletes: bool, commands: &[Vec<Arg>]) {
    for root in roots.iter().take(MAX_ROOTS) {
        let path = shell.found_under(root);
        if deletes {
            let _ = shell.delete_under_known_start(&path);
        }
        commands.iter().for_each(|command| run(shell, command, std::slice::from_ref(&path), None));
    }
}

/// Says whether every action was followed.
fn perform(shell: &mut Shell, actions: Vec<(&Expression, Entry)>) -> bool {
    let mut batched: Vec<(&Vec<Arg>, Vec<Arg>)> = Vec::new();
    for (action, entry) in actions {
        match action {
            _ if !shell.may_repeat() => return false,
            _ if shell.kind(&entry.path).is_none() => {}
            Expression::Exec { command, in_folder: true, .. } => {
                let folder = entry.path.parent().and_then(Path::to_str).map(str::to_owned).into();
                let name = Arg::new(format!("./{}", last_name(&entry.text)));
                run(shell, command, &[name], Some(&folder));
            }
            Expression::Exec { command, batches: true, .. } => {
                match batched.iter_mut().find(|(known, _)| *known == command) {
                    Some((_, paths)) => paths.push(Arg::new(entry.text)),
                    None => batched.push((command, vec![Arg::new(entry.text)])),
                }
            }
            Expression::Exec { command, .. } => run(shell, command, &[Arg::new(entry.text)], None),
            _ => shell.delete(&entry.path, entry.kind),
        }
    }
    batched.into_iter().for_each(|(command, paths)| run(shell, command, &paths, None));
    true
}

fn run(shell: &mut Shell, command: &[Arg], paths: &[Arg], folder: Option<&Arg>) {
    let command = match paths {
        [path] => shell.filled_in(command, "{}", path),
        _ => [&command[..command.len() - 1], paths].concat(),
    };
    shell
        .spawn(&command, |shell| folder.into_iter().for_each(|folder| shell.change_folder(folder)));
}

#[derive(Clone)]
struct Entry {
    /// As `find` prints it.
    text: String,
    path: PathBuf,
    kind: FileKind,
}

struct Walk<'a, 'w> {
    search: &'a Search,
    files: &'w Files,
    reader: &'w Reader<'w>,
    printed: String,
    actions: Vec<(&'a Expression, Entry)>,
    /// Every entry was seen, and every test that mattered was decided.
    is_exact: bool,
    /// Inside `.git` one file can hold the whole history, so what may match is taken to match.
    passes_undecided_tests: bool,
}

/// What is known of the entry being tested, and what its tests have done.
#[derive(Default)]
struct Visit {
    /// `None` before the folder has been walked.
    is_emptied: Option<bool>,
    is_pruned: bool,
    is_deleted: bool,
}

impl<'a, 'w> Walk<'a, 'w> {
    fn run(roots: &[Entry], search: &'a Search, files: &'w Files, reader: &'w Reader) -> Self {
        let is_in_git = |root: &Entry| root.path.iter().any(|name| name == ".git");
        let passes_undecided_tests = !roots.is_empty() && roots.iter().all(is_in_git);
        let (printed, actions, is_exact) = (String::new(), Vec::new(), !files.is_disturbed());
        let mut walk =
            Self { search, files, reader, printed, actions, is_exact, passes_undecided_tests };
        for root in roots {
            walk.visit(root, 0);
        }
        walk
    }

    /// Says whether the entry is deleted.
    fn visit(&mut self, entry: &Entry, depth: usize) -> bool {
        let (search, mut visit) = (self.search, Visit::default());
        let is_tested = search.depths.contains(&depth);
        if is_tested && !search.is_depth_first {
            self.test(&search.expression, entry, &mut visit);
        }
        let first_action = self.actions.len();
        if entry.kind == FileKind::Folder && depth < *search.depths.end() && !visit.is_pruned {
            let (entries, is_complete) = self.files.list(&entry.path, self.reader);
            let is_complete = is_complete && depth < MAX_FOLDER_DEPTH;
            let mut is_emptied = is_complete;
            self.is_exact &= is_complete;
            for (name, kind) in entries.into_iter().filter(|_| depth < MAX_FOLDER_DEPTH) {
                self.is_exact &= name.to_str().is_some();
                let slash = if entry.text.ends_with('/') { "" } else { "/" };
                let text = format!("{}{slash}{}", entry.text, name.to_string_lossy());
                is_emptied &=
                    self.visit(&Entry { text, path: entry.path.join(name), kind }, depth + 1);
            }
            // With no test to pass, entries are deleted even if they are too many to list.
            visit.is_emptied = Some(is_emptied || search.deletes_everything());
        }
        if is_tested && search.is_depth_first {
            self.test(&search.expression, entry, &mut visit);
        }
        // One deletion of a folder says the same as one of each thing in it.
        if visit.is_deleted && search.commands.is_empty() {
            self.actions.drain(first_action..self.actions.len() - 1);
        }
        visit.is_deleted
    }

    fn is_empty(&self, entry: &Entry, visit: &Visit) -> Option<bool> {
        match entry.kind {
            FileKind::Folder => visit.is_emptied.or_else(|| {
                let (entries, is_complete) = self.files.list(&entry.path, self.reader);
                is_complete.then_some(entries.is_empty())
            }),
            FileKind::File => Some(self.files.content(&entry.path).bytes(self.reader)?.is_empty()),
            _ => Some(false),
        }
    }

    fn test(&mut self, expression: &'a Expression, entry: &Entry, visit: &mut Visit) -> Status {
        match expression {
            Expression::True => {}
            Expression::Undecided => return Status::Unknown,
            Expression::Kind(kind) => return Some(entry.kind == *kind).into(),
            Expression::Empty => return self.is_empty(entry, visit).into(),
            Expression::Name { pattern, ignores_case, whole_path } => {
                let text = if *whole_path { &entry.text } else { last_name(&entry.text) };
                let matches = |pattern: &str| match ignores_case {
                    true => glob::matches(&pattern.to_lowercase(), &text.to_lowercase()),
                    false => glob::matches(pattern, text),
                };
                return pattern.known().and_then(matches).into();
            }
            Expression::Not(inner) => return self.test(inner, entry, visit).not(),
            Expression::And(left, right) | Expression::Or(left, right) => {
                let goes_on = Status::from(Some(matches!(expression, Expression::And(..))));
                let status = self.test(left, entry, visit);
                // After a test that is not decided, no action is listed: most entries fail it.
                self.is_exact &= status != Status::Unknown;
                let is_passed = status == Status::Unknown && self.passes_undecided_tests;
                return if status == goes_on || is_passed {
                    self.test(right, entry, visit)
                } else {
                    status
                };
            }
            Expression::Prune => visit.is_pruned = true,
            Expression::Print(end) => self.printed.extend(entry.text.chars().chain([*end])),
            Expression::Delete => {
                let is_removable = match entry.kind {
                    FileKind::Folder
                        if entry.text.ends_with('/') && visit.is_emptied == Some(true) =>
                    {
                        // Through a link the folder itself stays, and it holds nothing by now.
                        self.is_exact = false;
                        Some(false)
                    }
                    FileKind::Folder if matches!(last_name(&entry.text), "." | "..") => Some(false),
                    FileKind::Folder => self.is_empty(entry, visit),
                    _ => Some(true),
                };
                if is_removable != Some(true) || visit.is_deleted {
                    self.is_exact &= is_removable.is_some();
                    return Status::Unknown;
                }
                visit.is_deleted = true;
                self.actions.push((expression, entry.clone()));
            }
            Expression::Exec { batches, .. } => {
                self.actions.push((expression, entry.clone()));
                return if *batches { Status::Success } else { Status::Unknown };
            }
        }
        Status::Success
    }
}
