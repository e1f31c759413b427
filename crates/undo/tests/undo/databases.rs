//! An SQLite database returns with the journal that it had, and no other.

use unclobber_undo::OnConflict::{Force, Stop};

use crate::project::Project;

/// Writes one page that starts like a database and ends in this word.
fn database(word: &str) -> String {
    format!("printf 'SQLite format 3\\0%496s' {word} > db")
}

#[test]
fn a_later_log_is_a_conflict_and_goes_by_force() {
    let project = Project::new(&database("old"), &[&database("new")]);
    project.sh("echo rows > db-wal; echo index > db-shm");
    assert_eq!(project.conflicts(), "db: has changed since, in its -wal file\n");
    project.undo(Force);
    assert_eq!(project.sh("ls; tail -c3 db"), "db\nold");
}

#[test]
fn an_empty_log_and_its_index_go_without_a_conflict() {
    let project = Project::new(&database("old"), &[&database("new")]);
    project.sh(": > db-wal; echo index > db-shm");
    project.undo(Stop);
    assert_eq!(project.sh("ls"), "db\n");
}

#[test]
fn a_log_returns_with_its_database_even_if_it_is_in_doubt_and_its_index_does_not() {
    let setup = database("old") + "; echo old | tee db-wal db-shm";
    let mut project =
        Project::new(&setup, &[&(database("new") + "; echo new | tee db-wal db-shm")]);
    for name in ["db-wal", "db-shm"] {
        project.change(name).doubtful = true;
    }
    project.undo(Stop);
    assert_eq!(project.sh("ls; cat db-wal"), "db\ndb-wal\nold\n");
}

#[test]
fn a_log_stays_beside_what_is_no_database_or_keeps_its_content() {
    for (setup, script) in [
        ("printf %512s old > db", "echo new > db"),
        ("printf 'SQLite format 3\\0' > db", "echo new > db"),
        (&database("old"), "chmod 600 db"),
    ] {
        let project = Project::new(setup, &[script]);
        project.sh("echo rows > db-wal");
        project.undo(Stop);
        assert_eq!(project.sh("cat db-wal"), "rows\n", "{setup}");
    }
}
