//! The user's configuration, edited so that its comments and layout stay.

use toml_edit::{DocumentMut, Item, Table, Value};
use unclobber_base::text::{self, Encoding};

pub(super) struct Document {
    toml: DocumentMut,
    encoding: Encoding,
    line_ending: &'static str,
}

pub(super) fn table<'a>(entries: impl IntoIterator<Item = (&'a str, Value)>) -> Table {
    entries.into_iter().collect()
}

impl Document {
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = text::decode(bytes);
        let encoding = Encoding::of(bytes);
        if encoding.encode(&text) != bytes {
            return Err("it is not UTF-8".into());
        }
        let toml = text.replace("\r\n", "\n").parse().map_err(|error| format!("{error}"))?;
        Ok(Self { toml, encoding, line_ending: text::line_ending(&text).unwrap_or("\n") })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.encoding.encode(&self.toml.to_string().replace('\n', self.line_ending))
    }

    pub fn has(&self, key: &str) -> bool {
        self.toml.contains_key(key)
    }

    pub fn add_table(&mut self, key: &str, table: Table) {
        let table = self.placed_last(table);
        self.toml.insert(key, Item::Table(table));
    }

    /// Adds a job, or gives the one of this name new steps and keeps its other settings.
    pub fn set_job(&mut self, name: &str, dir: &str, settings: &[(&str, &str)], steps: Vec<Table>) {
        let steps = Item::ArrayOfTables(steps.into_iter().collect());
        // Jobs that were written inline become tables.
        let old = self.toml.get("job").cloned().and_then(|jobs| jobs.into_array_of_tables().ok());
        let mut jobs = old.unwrap_or_default();
        let known =
            jobs.iter().position(|job| job.get("name").and_then(Item::as_str) == Some(name));
        if let Some(job) = known.and_then(|index| jobs.get_mut(index)) {
            job.insert("step", steps);
        } else {
            let settings =
                [("name", name), ("dir", dir)].into_iter().chain(settings.iter().copied());
            let mut job = self.placed_last(table(settings.map(|(key, text)| (key, text.into()))));
            job.insert("step", steps);
            jobs.push(job);
        }
        self.toml.insert("job", Item::ArrayOfTables(jobs));
    }

    /// Puts a table after all that the file has, its closing comments included. These often are
    /// settings of the last table, which must stay under it.
    fn placed_last(&mut self, mut table: Table) -> Table {
        let mut above = self.toml.trailing().as_str().unwrap_or_default().to_owned();
        self.toml.set_trailing("");
        if !above.is_empty() && !above.ends_with('\n') {
            above.push('\n');
        }
        if !above.is_empty() || !self.toml.is_empty() {
            above.push('\n');
        }
        table.decor_mut().set_prefix(above);
        table.set_position(Some(isize::MAX));
        table
    }
}
