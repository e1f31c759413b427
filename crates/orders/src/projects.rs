//! The projects that orders can be for, and which of them a name or a text means.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use unclobber_base::Env;
use unclobber_base::path::resolve;
use unclobber_observe::Repo;

use crate::OrderError;
use crate::words::{fold, mentions};

#[derive(Debug, Clone)]
pub struct Project {
    /// The folder's name, with as many of its parents as tell it from the others.
    pub name: String,
    pub path: PathBuf,
    folded_path: String,
    folded_name: String,
}

pub(crate) struct Projects {
    pub all: Vec<Project>,
    env: Env,
}

impl Projects {
    pub fn new(mut folders: Vec<PathBuf>, env: &Env) -> Self {
        folders.retain(|folder| !last_parts(folder, 1).starts_with('.'));
        let ending = |path: &Path, count| fold(&last_parts(path, count));
        let mut namesakes = HashMap::new();
        for folder in &folders {
            for count in 1..folder.iter().count() {
                *namesakes.entry(ending(folder, count)).or_insert(0) += 1;
            }
        }
        let project = |path: &PathBuf| {
            let is_unique = |count: &usize| namesakes[&ending(path, *count)] == 1;
            let count = (1..path.iter().count()).find(is_unique).unwrap_or(usize::MAX);
            Project {
                name: last_parts(path, count),
                path: path.clone(),
                folded_path: fold(&path.to_string_lossy()),
                folded_name: ending(path, 1),
            }
        };
        Self { all: folders.iter().map(project).collect(), env: env.clone() }
    }

    /// The project with this name, or at this absolute path.
    pub fn named(&self, name: &str) -> Result<&Project, OrderError> {
        if let Some(exact) = self.all.iter().find(|project| project.name == name) {
            return Ok(exact);
        }
        let (path, ending) = (self.env.expand_tilde(name), format!("/{}", fold(name)));
        let found: Vec<_> = if path.is_absolute() {
            self.around(&resolve(&path)).into_iter().collect()
        } else {
            let ending = ending.trim_end_matches('/');
            self.all.iter().filter(|project| project.folded_path.ends_with(ending)).collect()
        };
        let name = name.to_owned();
        match found[..] {
            [only] => Ok(only),
            [] if self.all.is_empty() => Err(OrderError::UnknownProject {
                name,
                known: "none, since `orders.projects` matches no folder".into(),
            }),
            [] => Err(OrderError::UnknownProject { name, known: names(&self.all).join(", ") }),
            _ => Err(OrderError::AmbiguousProject { name, candidates: names(found) }),
        }
    }

    /// The project that holds a resolved path, also by way of one of its worktrees.
    pub fn around(&self, path: &Path) -> Option<&Project> {
        let holding = |path: &Path| self.all.iter().rfind(|it| path.starts_with(&it.path));
        holding(path).or_else(|| holding(&Repo::around(path)?.main_checkout()))
    }

    /// Those that a title is addressed to, as in `shop: …`, `[shop] …` or `… #shop`.
    pub fn labelled_in(&self, title: &str) -> Vec<&Project> {
        let title = fold(title);
        self.found_in(&title, |at| {
            let (before, after) = (&title[..at.start], &title[at.end..]);
            before.ends_with(['#', '@'])
                || (before.ends_with('[') && after.starts_with(']'))
                // What ends in a colon before it is a mail's `Re:` or `Fwd:`.
                || (after.trim_start().starts_with(':')
                    && (before.is_empty() || before.ends_with(": ")))
        })
    }

    pub fn mentioned_in(&self, text: &str) -> Vec<&Project> {
        self.found_in(&fold(text), |_| true)
    }

    fn found_in(&self, folded: &str, counts: impl Fn(&Range<usize>) -> bool) -> Vec<&Project> {
        let mut found = Vec::new();
        for project in &self.all {
            let full_name = fold(&project.name);
            let places = mentions(folded, &project.folded_name).chain(mentions(folded, &full_name));
            found.extend(places.filter(&counts).map(|at| (project, at)));
        }
        // `shop` is not meant where it is a part of `old shop`, nor `code/api` by `work/api`.
        found.sort_by_key(|(_, at)| (at.start, Reverse(at.end)));
        let (mut meant, mut widest) = (HashSet::new(), 0..0);
        for (project, at) in found {
            if at.end > widest.end || at == widest {
                meant.insert(&project.path);
                widest = at;
            }
        }
        self.all.iter().filter(|project| meant.contains(&project.path)).collect()
    }
}

fn names<'a>(projects: impl IntoIterator<Item = &'a Project>) -> Vec<String> {
    projects.into_iter().map(|project| project.name.clone()).collect()
}

fn last_parts(path: &Path, count: usize) -> String {
    let skipped = path.iter().count().saturating_sub(count);
    path.iter().skip(skipped).collect::<PathBuf>().to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn projects() -> Projects {
        let folders = ["/c/shop", "/c/shop-admin", "/c/old shop", "/c/api", "/w/api", "/c/Café"];
        Projects::new(folders.map(PathBuf::from).into(), &Env::under(Path::new("/home/u")))
    }

    #[test]
    fn a_name_counts_only_where_it_stands_on_its_own() {
        for (text, expected) in [
            ("The SHOP is slow.", &["shop"][..]),
            ("shop-admin's login", &["shop-admin"]),
            ("shop에서 오류", &["shop"]),
            ("see https://example.com/me/shop/issues/1", &["shop"]),
            ("the old  shop", &["old shop"]),
            ("CAFE\u{301} menu", &["Café"]),
            ("in w/api", &["w/api"]),
            ("the api", &["c/api", "w/api"]),
            ("shopping, workshop, me@shop.example, shop_id", &[]),
        ] {
            assert_eq!(names(projects().mentioned_in(text)), expected, "{text}");
        }
    }

    #[test]
    fn a_name_may_be_part_of_another_any_number_of_times() {
        assert_eq!(names(projects().mentioned_in(&"old shop, ".repeat(200_000))), ["old shop"]);
    }

    #[test]
    fn a_label_singles_out_one_of_several_names() {
        for title in ["shop: use the api", "Re: Fwd: Shop : api", "[shop] api", "api is slow #shop"]
        {
            assert_eq!(names(projects().labelled_in(title)), ["shop"], "{title}");
        }
        assert!(projects().labelled_in("as in the shop: faster").is_empty());
    }

    #[test]
    fn a_name_that_two_projects_have_is_not_guessed() {
        let error = projects().named("API").unwrap_err();
        assert_eq!(error.to_string(), "`API` may mean c/api or w/api");
    }
}
