//! What a tool makes and can make again.

use std::io::Read;
use std::path::Path;

use unclobber_base::file;

/// Folders that hold nothing but a tool's output, wherever they are.
const ALWAYS_OUTPUT: &[&str] = &[
    "node_modules",
    "__pycache__",
    ".venv",
    ".tox",
    ".nox",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
    ".hypothesis",
    ".gradle",
    ".next",
    ".nuxt",
    ".svelte-kit",
    ".turbo",
    ".parcel-cache",
    ".angular",
    ".dart_tool",
    ".terraform",
    ".ipynb_checkpoints",
    ".cache",
    "DerivedData",
    "bower_components",
    "htmlcov",
    ".nyc_output",
    ".docusaurus",
    ".zig-cache",
    ".stack-work",
    ".direnv",
    ".pnpm-store",
    ".smart-env",
    ".obsidian-mcp",
    "CMakeFiles",
];

/// Folders that are output by custom, unless git tracks what is in them.
const USUALLY_OUTPUT: &[&str] = &["target", "dist", "build", "coverage", "venv"];

/// Folders that are output where git is told to ignore them.
const OUTPUT_IF_IGNORED: &[&str] = &[
    "out",
    "bin",
    "obj",
    "lib",
    "vendor",
    "tmp",
    "temp",
    ".tmp",
    "log",
    "logs",
    "env",
    "Pods",
    "_build",
    ".build",
    "deps",
    "_site",
    "site",
    "public",
    "gen",
    "generated",
    "pkg",
    "zig-out",
    ".output",
    ".vite",
    ".expo",
    ".astro",
    ".vercel",
    ".wrangler",
    ".yarn",
    ".idea",
    ".vs",
    ".bundle",
    ".pixi",
    ".eggs",
    "storybook-static",
    "playwright-report",
    "test-results",
    "debug",
    "release",
    "Debug",
    "Release",
    "artifacts",
    "dist-newstyle",
    "result",
    "es",
    "esm",
    "cjs",
];

const OUTPUT_FILES: &[&str] = &[
    ".DS_Store",
    "Thumbs.db",
    ".coverage",
    ".eslintcache",
    "nohup.out",
    "coverage.out",
    "lcov.info",
    "a.out",
];
const OUTPUT_ENDINGS: &[&str] = &[
    ".pyc",
    ".pyo",
    ".o",
    ".class",
    ".swp",
    ".swo",
    ".swx",
    "~",
    ".tmp",
    ".pid",
    ".tsbuildinfo",
    ".orig",
    ".rej",
    ".prof",
    ".profraw",
    "-wal",
    "-shm",
    "-journal",
    ".snap.new",
];
const ENDINGS_IF_IGNORED: &[&str] = &[
    ".log", ".out", ".test", ".a", ".so", ".dylib", ".dll", ".exe", ".obj", ".d", ".jar", ".map",
    ".wasm", ".whl", ".tgz", ".aux", ".toc", ".lock", ".cache", ".bak", ".min.js",
];

/// Package managers rewrite these wholesale, so their size means nothing.
const LOCK_FILES: &[&str] =
    &["go.sum", "package-lock.json", "pnpm-lock.yaml", "npm-shrinkwrap.json", "Package.resolved"];

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// Whether a folder is not worth looking into at all.
pub fn is_output_folder(folder: &Path, is_ignored: bool) -> bool {
    let name = name(folder);
    let looks_built = || {
        let stem =
            name.trim_start_matches(['.', '_']).split(['-', '_', '.']).next().unwrap_or_default();
        USUALLY_OUTPUT.contains(&stem)
            || OUTPUT_IF_IGNORED.contains(&name)
            || name.contains("cache")
            || name.starts_with("cmake-build")
    };
    let is_marked =
        || ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|marker| folder.join(marker).exists());
    ALWAYS_OUTPUT.contains(&name)
        || name.ends_with(".egg-info")
        || (is_ignored && (looks_built() || is_marked()))
}

/// Whether a file that git does not track is output, to judge by its own name.
pub fn has_output_name(file: &Path, is_ignored: bool) -> bool {
    let name = name(file);
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    let is_window_layout = name.starts_with("workspace")
        && file.parent().is_some_and(|folder| folder.ends_with(".obsidian"));
    OUTPUT_FILES.contains(&name)
        || ends_in(OUTPUT_ENDINGS)
        || name.starts_with(".#")
        || name.starts_with(".unclobber-")
        || is_window_layout
        || (is_ignored && ends_in(ENDINGS_IF_IGNORED))
}

/// Whether a file that git does not track is output. Only the folders below `top` count.
pub fn is_output(file: &Path, top: &Path, is_ignored: bool) -> bool {
    let mut folders =
        file.ancestors().skip(1).take_while(|folder| folder.starts_with(top) && *folder != top);
    // Notes are written by people, whatever the folder is called.
    let by_custom =
        |folder: &Path| USUALLY_OUTPUT.contains(&name(folder)) && !name(file).ends_with(".md");
    has_output_name(file, is_ignored)
        || folders.any(|folder| by_custom(folder) || is_output_folder(folder, is_ignored))
}

/// Whether a file starts like a compiled program.
pub fn is_program(path: &Path) -> bool {
    let mut start = [0; 4];
    file::open_regular(path).and_then(|(mut file, _)| file.read_exact(&mut start)).is_ok()
        && [b"\x7FELF", b"\xCF\xFA\xED\xFE", b"\xCA\xFE\xBA\xBE", b"\0asm"].contains(&&start)
}

pub fn is_lock_file(file: &Path) -> bool {
    LOCK_FILES.contains(&name(file)) || name(file).ends_with(".lock")
}
