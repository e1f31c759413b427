//! What we predict for Write, Edit and NotebookEdit is what the client then writes.
#![cfg(feature = "node")]
#![allow(clippy::unwrap_used, reason = "a test that cannot be set up should panic")]

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use unclobber_base::Env;
use unclobber_base::text::Encoding;
use unclobber_config::Config;
use unclobber_e2e::*;
use unclobber_predict::{Change, Context, RealDisk, predict};
use unclobber_testkit::Sandbox;

const TEXT: &str = "one\ntwo two\nsay “hi” and it’s fine\n\tthree\nfour\n";

fn files() -> Vec<Vec<u8>> {
    let crlf = TEXT.replace('\n', "\r\n");
    vec![
        TEXT.into(),
        TEXT.trim_end().into(),
        Encoding::Utf8WithBom.encode(TEXT),
        Encoding::Utf16Le.encode(TEXT),
        Encoding::Utf16Le.encode(&crlf),
        crlf.into(),
        Vec::new(),
    ]
}

struct Case {
    before: Vec<u8>,
    input: Value,
}

struct Played {
    case: String,
    written: Vec<u8>,
    predicted: Option<Vec<u8>>,
}

/// The calls that the client carried out. Each is predicted from its input as hooks see it.
fn play(tool: &str, key: &str, extension: &str, cases: &[Case]) -> Vec<Played> {
    let sandbox = Sandbox::new();
    let recorder = Recorder::new(&sandbox, "calls");
    let paths: Vec<_> = (cases.iter().enumerate())
        .map(|(number, case)| sandbox.write(format!("{number}.{extension}"), &case.before))
        .collect();
    let calls = cases.iter().zip(&paths).map(|(case, path)| {
        let mut input = case.input.clone();
        input[key] = json!(path);
        call(tool, input)
    });
    let group = json!({ "matcher": tool, "hooks": [recorder.handler()] });
    Client::new(&sandbox)
        .args(["--settings", &json!({ "hooks": { "PostToolUse": [group] } }).to_string()])
        .run([together(paths.iter().map(|path| read(path))), together(calls)]);

    let env = Env::under(&sandbox.home);
    let (cwd, config) = (&*sandbox.project, &Config::defaults(&env));
    let context = Context {
        cwd,
        launch_dir: cwd,
        host: unclobber_hosts::DEFAULT,
        env: &env,
        config,
        disk: &RealDisk,
    };
    let compare = |payload: &Value| {
        let input = &payload["tool_input"];
        let path = Path::new(input[key].as_str().unwrap());
        let before = &cases[paths.iter().position(|known| known == path).unwrap()].before;
        let written = fs::read(path).unwrap();
        fs::write(path, before).unwrap();
        let predicted = match predict(&unclobber_hosts::DEFAULT.call(tool, input.clone()), &context)
            .unwrap()
            .effects
            .remove(0)
            .change
        {
            Change::Replace(content) | Change::Edit(content) => content,
            other => panic!("{other:?}"),
        };
        Played { case: format!("{input} on {}", before.escape_ascii()), written, predicted }
    };
    recorder.payloads().iter().map(compare).collect()
}

/// Plays each input on each file, and compares the bytes that `counts`.
#[track_caller]
fn assert_predicted(tool: &str, files: &[Vec<u8>], inputs: &[Value], counts: fn(&u8) -> bool) {
    let mut cases = Vec::new();
    for before in files {
        cases.extend(
            inputs.iter().map(|input| Case { before: before.clone(), input: input.clone() }),
        );
    }
    let results = play(tool, "file_path", "txt", &cases);
    assert!(results.len() * 4 > cases.len() * 3, "only {} calls ran", results.len());
    let shown = |bytes: &[u8]| {
        let counted: Vec<_> = bytes.iter().copied().filter(counts).collect();
        counted.escape_ascii().to_string()
    };
    let mut wrong = String::new();
    for Played { case, written, predicted } in &results {
        let (written, predicted) =
            (shown(written), shown(predicted.as_deref().unwrap_or(b"nothing")));
        if written != predicted {
            wrong += &format!("{case}\n  written   {written}\n  predicted {predicted}\n");
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn a_write_lands_as_predicted() {
    let contents =
        ["new\ntext\n", "new\r\ntext\r\n", "spaces  \nend", "", "\u{FEFF}marked\n", "é 😀\n"];
    assert_predicted(
        "Write",
        &files(),
        &contents.map(|content| json!({ "content": content })),
        |_| true,
    );
}

fn edits() -> Vec<Value> {
    let edits = [
        ("one", "1", false),
        ("one", "1\n2", false),
        ("one", "1\r\n2", false),
        ("three", "3\n3", false),
        ("four", "4\n4", false),
        ("one\ntwo", "1\n2", false),
        ("\tthree\nfour", "3\n4\n5", false),
        ("\ntwo two", "\n2", false),
        ("one", "", false),
        ("one\n", "", false),
        ("three", "", false),
        ("four", "", false),
        ("two", "2", true),
        ("two", "", true),
        ("\n", "\n\n", true),
        ("one", "$& $1 $$", false),
        ("one", "spaces  \nend ", false),
        ("say \"hi\"", "shout \"bye\" it's", false),
        ("it's fine", "'tis \"so\", isn't it", false),
        ("say “hi”", "say \"plain\"", false),
        ("", "created\n", false),
    ];
    let input =
        |(old, new, all)| json!({ "old_string": old, "new_string": new, "replace_all": all });
    edits.map(input).into()
}

#[test]
fn an_edit_lands_as_predicted() {
    assert_predicted("Edit", &files(), &edits(), |_| true);
}

/// Which ending the changed lines of such a file get is not predicted.
#[test]
fn an_edit_to_a_file_with_mixed_line_endings_leaves_the_predicted_text() {
    let files = [1, 4].map(|count| TEXT.replacen('\n', "\r\n", count).into());
    assert_predicted("Edit", &files, &edits(), |byte| *byte != b'\r');
}

#[test]
fn a_notebook_edit_leaves_the_predicted_cells() {
    let cell = |id: &str| json!({ "cell_type": "markdown", "id": id, "metadata": {}, "source": [id, "\nmore"] });
    let notebook = json!({ "cells": [cell("a"), cell("b")], "metadata": {}, "nbformat": 4, "nbformat_minor": 5 });
    let cases = [
        json!({ "cell_id": "b", "new_source": "new" }),
        json!({ "cell_id": "cell-0", "new_source": "new" }),
        json!({ "cell_id": "a", "new_source": "", "edit_mode": "delete" }),
        json!({ "cell_id": "a", "new_source": "new", "edit_mode": "insert", "cell_type": "code" }),
        json!({ "new_source": "new", "edit_mode": "insert", "cell_type": "code" }),
    ]
    .map(|input| Case { before: notebook.to_string().into(), input });
    let sources = |bytes: &[u8]| -> Vec<Value> {
        let notebook: Value = serde_json::from_slice(bytes).unwrap();
        notebook["cells"].as_array().unwrap().iter().map(|cell| cell["source"].clone()).collect()
    };
    let results = play("NotebookEdit", "notebook_path", "ipynb", &cases);
    assert_eq!(results.len(), cases.len());
    for Played { case, written, predicted } in results {
        assert_eq!(sources(&written), sources(&predicted.unwrap()), "{case}");
    }
}
