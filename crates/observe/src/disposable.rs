//! What looks like the output of a tool. These guesses decide only whether a loss is worth a word:
//! all of it is copied, unless it is provably made again.

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::io::Read;
use std::path::{Path, PathBuf};

use unclobber_base::file;

use crate::{Repo, regenerable, sqlite};

/// Folders that hold nothing but a tool's output, wherever they are.
const ALWAYS_OUTPUT: &str = "node_modules __pycache__ .venv .tox .nox .mypy_cache .pytest_cache \
    .ruff_cache .hypothesis .gradle .next .nuxt .svelte-kit .turbo .parcel-cache .angular \
    .dart_tool .terraform .ipynb_checkpoints .cache DerivedData bower_components htmlcov \
    .nyc_output .docusaurus .zig-cache .stack-work .direnv .pnpm-store .smart-env .obsidian-mcp \
    CMakeFiles cdk.out .serverless .swc .open-next .react-router .quarto mutants.out \
    mutants.out.old allure-results";

/// Folders that are output by custom, unless git tracks what is in them.
const USUALLY_OUTPUT: &str = "target dist build coverage venv";

/// Folders that are output where git is told to ignore them.
const OUTPUT_IF_IGNORED: &str = "obj vendor Pods _build .build deps _site gen \
    generated pkg zig-out .output .vite .expo .astro .vercel .netlify .wrangler .yarn .idea .vs \
    .bundle .pixi .eggs storybook-static playwright-report test-results Debug Release \
    dist-newstyle es esm cjs _book staticfiles allure-report build_debug build_release";

/// The same, but people also keep things of their own in these.
const MIXED: &str = "out bin lib tmp temp .tmp log logs env debug release artifacts result";
/// Those of them in which people leave notes.
const WITH_NOTES: &str = "tmp temp .tmp log logs artifacts";
/// What a test runner leaves in its folder.
const RECORDINGS: [&str; 2] = ["cypress/screenshots", "cypress/videos"];

/// Site generators write into these, and web servers keep what people upload there.
const IF_GENERATED: &str = "public site html";

const OUTPUT_FILES: &str = ".DS_Store Thumbs.db .coverage .eslintcache nohup.out coverage.out \
    lcov.info a.out CMakeCache.txt";
const FILES_IF_IGNORED: &str = "coverage.xml coverage.json coverage.html coverage.txt cover.html \
    junit.xml report.xml compile_commands.json tfplan next-env.d.ts";
const OUTPUT_ENDINGS: &str = ".pyc .pyo .o .class .swp .swo .swx ~ .tmp .pid .tsbuildinfo .orig \
    .rej .prof .pprof .profraw -shm .snap.new .fls .fdb_latexmk .synctex.gz";
const ENDINGS_IF_IGNORED: &str = ".log .out .test .a .so .dylib .dll .exe .obj .d .jar .map .wasm \
    .whl .tgz .aux .toc .bbl .blg .lock .cache .bak .min.js .tfplan";

const DATABASE_ENDINGS: &str = ".db .db3 .sqlite .sqlite3";
const NOTE_ENDINGS: &str = ".md .ipynb";
const KEY_ENDINGS: &str = ".pem .key .keystore .jks .p12";
const MODEL_ENDINGS: &str = ".pt .pth .ckpt .safetensors .h5";

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn is_named(path: &Path, names: &str) -> bool {
    let name = name(path);
    names.split(' ').any(|known| known == name)
}

fn ends_in(path: &Path, endings: &str) -> bool {
    let name = name(path);
    endings.split(' ').any(|ending| name.ends_with(ending))
}

/// Whether a folder, given from `top`, looks as if it held nothing but output.
fn is_output_folder(top: &Path, folder: &Path, is_ignored: bool) -> bool {
    let name = name(folder);
    let looks_built = || {
        let stem = name.trim_start_matches(['.', '_']).split(['-', '.']).next().unwrap_or_default();
        is_named(Path::new(stem), USUALLY_OUTPUT)
            || is_named(folder, OUTPUT_IF_IGNORED)
            || name.split(['-', '_', '.']).any(|word| word.ends_with("cache") || word == "caches")
            || name.starts_with("cmake-build")
            || RECORDINGS.iter().any(|recordings| folder.ends_with(recordings))
    };
    let is_marked = || {
        let absolute = top.join(folder);
        regenerable::has_marker(&absolute)
            || absolute.join("CMakeCache.txt").exists()
            || (is_named(folder, IF_GENERATED) && regenerable::has_manifest(&absolute, true))
    };
    is_named(folder, ALWAYS_OUTPUT)
        || name.ends_with(".egg-info")
        || (is_ignored && (looks_built() || is_marked()))
}

/// Whether an ignored path, given from the top, is output only to judge by a folder's name. Its
/// loss is not reported, but the guess may be wrong, so it is worth a copy.
pub fn is_probably_output(path: &Path) -> bool {
    path.ancestors().any(|folder| is_named(folder, MIXED))
}

/// Whether a file that git does not track is output, to judge by its own name.
pub fn has_output_name(file: &Path, is_ignored: bool) -> bool {
    let name = name(file);
    let is_window_layout = name.starts_with("workspace")
        && file.parent().is_some_and(|folder| folder.ends_with(".obsidian"));
    let is_finder_metadata = name.starts_with("._") || name == "Icon\r";
    // `dev.db-journal` belongs to a database, and `work-journal` to a person.
    let is_of_a_database = sqlite::database_of(file)
        .is_some_and(|database| ends_in(database, DATABASE_ENDINGS) || database.is_file());
    is_named(file, OUTPUT_FILES)
        || is_of_a_database
        || ends_in(file, OUTPUT_ENDINGS)
        || [".#", ".unclobber-", ".coverage."].iter().any(|start| name.starts_with(start))
        || is_window_layout
        || is_finder_metadata
        || (is_ignored && (ends_in(file, ENDINGS_IF_IGNORED) || is_named(file, FILES_IF_IGNORED)))
}

/// Tells output from work among the files that git does not track.
#[derive(Default)]
pub struct Outputs {
    is_by_name_alone: bool,
    holds_source: RefCell<HashMap<PathBuf, bool>>,
}

impl Outputs {
    /// For files of the past, about which git cannot be asked.
    pub fn by_name_alone() -> Self {
        Self { is_by_name_alone: true, ..Self::default() }
    }

    /// Only the folders below `top` count.
    pub fn contains(&self, file: &Path, top: &Path, is_ignored: bool) -> bool {
        let inside = file.strip_prefix(top).unwrap_or(Path::new(""));
        let folders = || inside.ancestors().skip(1).filter(|folder| folder.file_name().is_some());
        let is_note = ends_in(file, NOTE_ENDINGS);
        // Deeper down, notes and keys are those of something that was unpacked or built there.
        let is_precious = |folder: &Path| {
            let is_near = folders().take(2).any(|near| near == folder);

            ends_in(file, MODEL_ENDINGS)
                || (is_near && (is_private(file) || (is_note && is_named(folder, WITH_NOTES))))
        };
        let by_custom = |folder: &Path| match is_ignored {
            true => {
                is_named(folder, MIXED)
                    && !is_precious(folder)
                    && !self.holds_source(top.join(folder))
            }
            false => {
                is_named(folder, USUALLY_OUTPUT)
                    && !is_note
                    && !is_precious(folder)
                    && !self.holds_source(top.join(folder))
            }
        };
        has_output_name(file, is_ignored)
            || folders().any(|folder| self.is_folder(top, folder, is_ignored))
            || folders().any(by_custom)
    }

    /// Whether a folder, given from `top`, is output. `is_ignored` holds for it or for something in
    /// it: an ignored `vendor/uploads` says nothing of a `vendor` that holds tracked files.
    pub fn is_folder(&self, top: &Path, folder: &Path, is_ignored: bool) -> bool {
        is_output_folder(top, folder, false)
            || (is_output_folder(top, folder, is_ignored) && !self.holds_source(top.join(folder)))
    }

    /// What is committed in `dist` was built too.
    fn holds_source(&self, folder: PathBuf) -> bool {
        let ask = |folder: &PathBuf| {
            let repo = Repo::around(folder).filter(|_| !folder.ends_with("dist"));
            repo.is_some_and(|repo| repo.tracks_files_in(folder).unwrap_or(true))
        };
        !self.is_by_name_alone
            && *self.holds_source.borrow_mut().entry(folder).or_insert_with_key(ask)
    }
}

/// Whether a folder of output has something near its top that no build is known to make: a trained
/// model, a database, a key, local settings, a note or a repository.
pub(crate) fn holds_work(output: &Path) -> bool {
    const MAX_ENTRIES: usize = 500;
    if regenerable::has_marker(output) {
        return false;
    }
    let (mut folders, mut count) = (VecDeque::from([(output.to_owned(), 1)]), 0);
    while let Some((folder, depth)) = folders.pop_front().filter(|_| count < MAX_ENTRIES) {
        for entry in folder.read_dir().into_iter().flatten().flatten().take(MAX_ENTRIES) {
            let path = entry.path();
            count += 1;
            // Packaging copies a project's README there.
            let is_own_note = || {
                ends_in(&path, NOTE_ENDINGS) && !output.with_file_name(entry.file_name()).exists()
            };
            if ends_in(&path, MODEL_ENDINGS)
                || ends_in(&path, DATABASE_ENDINGS)
                || (depth <= 2 && is_private(&path))
                || (depth == 1 && (is_own_note() || path.ends_with(".git")))
            {
                return true;
            } else if depth < 3 && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push_back((path, depth + 1));
            }
        }
    }
    false
}

/// Whether a file is named as a trained model, a database, a key, local settings or a note.
pub fn has_name_of_work(file: &Path) -> bool {
    is_private(file)
        || [MODEL_ENDINGS, DATABASE_ENDINGS, NOTE_ENDINGS].iter().any(|it| ends_in(file, it))
}

fn is_private(file: &Path) -> bool {
    ends_in(file, KEY_ENDINGS) || unclobber_base::path::is_local_settings(file)
}

/// Whether a file starts like a compiled program.
pub fn is_program(path: &Path) -> bool {
    let mut start = [0; 4];
    file::open_regular(path).and_then(|(mut file, _)| file.read_exact(&mut start)).is_ok()
        && [b"\x7FELF", b"\xCF\xFA\xED\xFE", b"\xCA\xFE\xBA\xBE", b"\0asm"].contains(&&start)
}
