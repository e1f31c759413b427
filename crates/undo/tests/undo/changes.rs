//! The net differences that `diff` and `timeline` show.

use unclobber_journal::history::After;
use unclobber_undo::{Lines, removes_text};

use crate::project::Project;

/// Such as "Moved a b +0 -0", for each file.
fn listed(project: &Project) -> Vec<String> {
    let (diffs, contents) = project.diffs();
    let line = |diff: &unclobber_undo::FileDiff| {
        let names = diff.from.iter().chain([&diff.path]).map(|path| project.name(path));
        let lines = diff.lines(&contents).map(|it| format!(" +{} -{}", it.added, it.removed));
        format!(
            "{:?} {}{}",
            diff.kind(),
            Vec::from_iter(names).join(" "),
            lines.unwrap_or_default()
        )
    };
    diffs.iter().map(line).collect()
}

#[test]
fn calls_add_up_to_one_difference_a_file() {
    let cases: [(&[&str], &[&str]); 11] = [
        (&["seq 4 > a", "seq 2 6 > a"], &["Modified a +3 -1"]),
        (&["seq 4 > a", "seq 3 > a"], &[]),
        (&["echo x > c", "rm c"], &[]),
        (&["mkdir d; ln -s a d/link; rm b"], &["Deleted b +0 -1", "Added d/link +1 -0"]),
        (&["chmod +x a"], &["Modified a +0 -0"]),
        (&["mv a c", "mv c d", "echo x >> d"], &["Moved a d +1 -0"]),
        (&["mv a c", "mv c a"], &[]),
        (&["mv a b"], &["Deleted a +0 -3", "Modified b +3 -1"]),
        (&["mv a c", "echo x > a"], &["Modified a +1 -3", "Added c +3 -0"]),
        (&["mv a c", "rm c"], &["Deleted a +0 -3"]),
        (&["printf '\\0' > a"], &["Modified a"]),
    ];
    for (calls, expected) in cases {
        assert_eq!(listed(&Project::new("seq 3 > a; echo b > b", calls)), expected, "{calls:?}");
    }
}

#[test]
fn a_persons_edit_between_two_calls_does_not_show() {
    let mut project = Project::new("seq 9 > a", &["seq 10 > a"]);
    project.sh("seq 0 10 > a");
    project.call("seq 0 11 > a");
    assert_eq!(listed(&project), ["Modified a +2 -0"]);
}

#[test]
fn a_result_that_was_not_kept_is_neither_empty_nor_of_another_mode() {
    let mut project = Project::new("seq 9 > a; chmod 755 a", &["seq 10 > a"]);
    project.change("a").after = After::Unknown;
    assert_eq!(listed(&project), ["Modified a"]);
    assert_eq!(project.diffs().0[0].new.as_ref().unwrap().mode, 0o100_755);
}

#[test]
fn counts_of_lines_add_up() {
    let lines = |added, removed| Lines { added, removed };
    assert_eq!([lines(1, 2), lines(10, 20)].into_iter().sum::<Lines>(), lines(11, 22));
}

#[test]
fn a_text_is_removed_when_the_file_holds_it_fewer_times() {
    let project =
        Project::new("printf 'x\\r\\nx\\r\\ny\\r\\n' > a", &["printf 'x\\ny\\nz\\n' > a"]);
    let (diffs, contents) = project.diffs();
    for (text, is_removed) in
        [("x", true), ("x\nx", true), ("y", false), ("z", false), ("w", false)]
    {
        assert_eq!(removes_text(&diffs[0], text, &contents), is_removed, "{text:?}");
    }
}
