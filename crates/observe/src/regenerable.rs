//! Folders that a tool provably makes again. Nothing else goes without a copy, and a folder's name
//! alone proves nothing.

use std::path::Path;

/// A tool puts one of these into a folder that is its own.
const MARKERS: [&str; 3] = ["CACHEDIR.TAG", "pyvenv.cfg", "conda-meta"];

/// All that a Python environment has at its top. One can be made in a folder that holds work.
const OF_AN_ENVIRONMENT: &str =
    "pyvenv.cfg CACHEDIR.TAG .gitignore .lock bin etc include lib lib64 man share";

/// Folders that only one tool uses, each with the manifests that stand beside it. A manifest's name
/// may start or end with `*`.
const OF_ONE_TOOL: &[(&str, &str)] = &[
    (
        "node_modules .next .nuxt .svelte-kit .turbo .parcel-cache .angular .docusaurus",
        "package.json",
    ),
    (".swc .open-next .react-router .nyc_output .pnpm-store .astro .vite", "package.json"),
    ("bower_components", "bower.json"),
    ("__pycache__", "*.py"),
    (".tox .nox", "tox.ini noxfile.py pyproject.toml setup.cfg"),
    (".gradle", "build.gradle* settings.gradle*"),
    (".dart_tool", "pubspec.yaml"),
    (".terraform", "*.tf"),
    (".zig-cache zig-out", "build.zig"),
    (".stack-work dist-newstyle", "stack.yaml *.cabal cabal.project"),
    (".pixi", "pixi.toml pyproject.toml"),
    (".direnv", ".envrc"),
    ("cdk.out", "cdk.json"),
    ("CMakeFiles", "CMakeCache.txt"),
    ("DerivedData", "*.xcodeproj *.xcworkspace"),
];

/// Names that people use too, which count only where git is told to ignore them.
const IF_IGNORED: &[(&str, &str)] = &[
    ("dist build coverage .output storybook-static", "package.json"),
    ("dist build htmlcov", "pyproject.toml setup.py"),
    ("target", "Cargo.toml pom.xml build.sbt project.clj"),
    ("build", "CMakeLists.txt meson.build build.gradle* pubspec.yaml"),
    ("cmake-build-debug cmake-build-release", "CMakeLists.txt"),
    (".build", "Package.swift"),
    ("_build deps", "mix.exs rebar.config"),
    ("_build", "dune-project conf.py"),
    ("bin obj", "*.csproj *.fsproj *.vbproj"),
    ("vendor", "composer.json go.mod"),
    ("Pods", "Podfile"),
    ("out", "next.config.*"),
    ("public", "hugo.toml hugo.yaml gatsby-config.*"),
    ("site", "mkdocs.yml"),
    ("_site", "_config.yml _quarto.yml"),
];

/// Whether a folder with these entries is a tool's, with nothing of anyone else's at its top. An
/// environment that `was_followed` stays so, or the loss of its last such file would go unseen.
pub fn is_marked<'a>(
    mut names: impl Iterator<Item = &'a [u8]> + Clone,
    was_followed: bool,
) -> bool {
    let has = |wanted: &str| names.clone().any(|name| name == wanted.as_bytes());
    let is_of_an_environment = |name| OF_AN_ENVIRONMENT.split(' ').any(|it| it.as_bytes() == name);
    match has("pyvenv.cfg") {
        true => !was_followed && names.all(is_of_an_environment),
        false => MARKERS.into_iter().any(has),
    }
}

/// Whether a folder holds the packages of a Python environment, whose `lib` may also hold work.
pub fn holds_python_packages(folder: &Path) -> bool {
    folder.ends_with("site-packages")
        && folder.ancestors().nth(3).is_some_and(|top| top.join("pyvenv.cfg").exists())
}

pub fn has_marker(folder: &Path) -> bool {
    MARKERS.iter().any(|marker| folder.join(marker).exists())
}

/// Whether a folder of this name is what one of the files beside it makes.
pub fn is_made_by<'a>(
    name: &[u8],
    is_ignored: bool,
    siblings: impl Iterator<Item = &'a [u8]> + Clone,
) -> bool {
    let is_beside = |manifest: &str| {
        siblings.clone().any(|sibling| match manifest.as_bytes() {
            [b'*', ending @ ..] => sibling.ends_with(ending),
            [start @ .., b'*'] => sibling.starts_with(start),
            whole => sibling == whole,
        })
    };
    let mut known = OF_ONE_TOOL.iter().chain(if is_ignored { IF_IGNORED } else { &[] });
    known.any(|(folders, manifests)| {
        folders.split(' ').any(|folder| folder.as_bytes() == name)
            && manifests.split(' ').any(is_beside)
    })
}

/// Whether people and their programs also put things of their own into folders of this name.
pub fn is_shared_name(name: &[u8]) -> bool {
    let mut names = IF_IGNORED.iter().flat_map(|(folders, _)| folders.split(' '));
    names.any(|it| it.as_bytes() == name)
}

/// As [`is_made_by`], for a folder whose surroundings have not been listed.
pub fn has_manifest(folder: &Path, is_ignored: bool) -> bool {
    let beside = folder.parent().and_then(|parent| parent.read_dir().ok());
    let beside: Vec<_> =
        beside.into_iter().flatten().flatten().map(|entry| entry.file_name()).collect();
    let name = folder.file_name().unwrap_or_default().as_encoded_bytes();
    is_made_by(name, is_ignored, beside.iter().map(|sibling| sibling.as_encoded_bytes()))
}
