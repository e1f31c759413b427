//! Paths of which only the start is known. A change to one is recorded for the folder that it is in.

use std::path::{Path, PathBuf};

use super::Shell;
use super::arg::Arg;
use super::writes::{Attempt, Stop};

impl Shell<'_> {
    /// Records a write to `folder/$name` as one under `folder`. For a known word it does nothing.
    pub fn write_under_known_start(&mut self, arg: &Arg) -> Attempt {
        let context = self.context;
        // The rest of such a word may well lead back into the project.
        self.fill_known_start(arg, |folder| {
            !context.disk.resolve(context.launch_dir).starts_with(folder)
                && folder != context.env.user_home
        })
    }

    /// The same for a delete, where a folder above the project counts too: the rest of the word
    /// is as likely to name the project itself, or one of its neighbours.
    pub fn delete_under_known_start(&mut self, arg: &Arg) -> Attempt {
        let context = self.context;
        self.unset.may_delete = true;
        // A name of which nothing is known is likeliest to be one in the working folder.
        let is_bare = !arg.is_known && !arg.text.contains('/');
        let arg = if is_bare { &Arg::starting_with("./") } else { arg };
        self.fill_known_start(arg, |folder| folder != context.disk.resolve(context.launch_dir))
    }

    fn fill_known_start(&mut self, arg: &Arg, counts: impl Fn(&Path) -> bool) -> Attempt {
        if self.absolute(arg) != Err(Stop::Unknown) {
            return Ok(());
        }
        if let Some(folder) = self.known_start(arg).filter(|folder| counts(folder)) {
            self.fill(&folder);
        }
        Err(Stop::Unknown)
    }

    /// The folder that a partly known path lies under.
    pub fn known_start(&self, arg: &Arg) -> Option<PathBuf> {
        let scope = &self.state.scope;
        let text = match scope.cwd {
            None if !arg.text.starts_with('/') && !arg.text.contains("..") => {
                &scope.values("PWD")?.first()?.text
            }
            _ => &arg.text,
        };
        // A pattern that ends in something unknown has not been matched.
        let text = text.split('*').next()?;
        let folder = self.follow(&Arg::new(&text[..=text.rfind('/')?])).ok()?;
        (folder.is_folder() && !folder.path.starts_with("/dev")).then_some(folder.path)
    }
}
