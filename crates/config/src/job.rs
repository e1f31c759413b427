//! `[[job]]`.

use std::time::Duration;

use jiff::SignedDuration;
use jiff::civil::Time;
use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use crate::patterns::is_anchored;

pub(crate) const DEFAULT_TIMEOUT: SignedDuration = SignedDuration::from_hours(1);

/// Steps that `unclobber job run` takes to success once a day, or once in each interval.
#[derive(Debug, Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Job {
    /// Letters, digits, `-` and `_`.
    #[serde(deserialize_with = "name")]
    pub name: String,
    /// Where the steps run. Absolute, or starting with `~`.
    #[serde(deserialize_with = "folder")]
    pub dir: String,
    /// The local time, such as `03:00`, before which the job does not start.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub not_before: Option<Time>,
    /// Runs the job at this interval, such as `15m`, instead of once a day.
    #[serde(default, deserialize_with = "interval", skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub every: Option<SignedDuration>,
    /// A shell command to run on a failure or a warning. The message is on its stdin and in
    /// `$UNCLOBBER_MESSAGE`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub notify: Option<String>,
    /// What a change to a watched repository outside `dir` means for a step.
    #[serde(default)]
    pub on_drift: OnDrift,
    #[serde(rename = "step", deserialize_with = "steps")]
    pub steps: Vec<Step>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum OnDrift {
    #[default]
    Fail,
    Warn,
}

#[derive(Debug, Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// Letters, digits, `-` and `_`.
    #[serde(deserialize_with = "name")]
    pub name: String,
    /// A script for `bash -eo pipefail`.
    #[serde(deserialize_with = "not_blank")]
    pub run: String,
    /// How long the step may take, such as `40m`. The default is an hour.
    #[serde(default, deserialize_with = "timeout", skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    timeout: Option<SignedDuration>,
    /// A file that the step must write. `{date}` stands for the day, as in `2027-01-31`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub produces: Option<String>,
    /// Later steps run even if this one fails. The job still fails, and the step is tried again.
    #[serde(default)]
    pub continue_on_error: bool,
    /// The step runs on every try, even if an earlier try of the day finished it.
    #[serde(default)]
    pub repeat: bool,
    /// The step runs on every try, even after another has failed or done damage: for a backup.
    #[serde(default)]
    pub always: bool,
    /// The earlier steps whose results this one reads. It runs again when one of them has a new
    /// result. The default is all earlier steps.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    needs: Option<Vec<String>>,
    /// The only files and folders of `dir`, besides `produces`, that the step's agents may write.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub writes: Option<Vec<String>>,
    /// `false` takes no baseline, for a command that watches its own work.
    #[serde(default = "yes")]
    pub watch: bool,
}

fn yes() -> bool {
    true
}

impl Step {
    /// Whether this step reads the result of a step that comes before it.
    pub fn needs(&self, earlier: &Self) -> bool {
        self.needs.as_ref().is_none_or(|names| names.contains(&earlier.name))
    }

    pub fn timeout(&self) -> Duration {
        self.timeout.unwrap_or(DEFAULT_TIMEOUT).unsigned_abs()
    }
}

/// Whether the text is safe as part of a file's, a unit's and an agent's name.
pub fn is_valid_name(name: &str) -> bool {
    name.len() <= 64
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'))
}

pub(crate) fn checked<'de, D: Deserializer<'de>>(
    deserializer: D,
    is_valid: fn(&str) -> bool,
    problem: &str,
) -> Result<String, D::Error> {
    let text = String::deserialize(deserializer)?;
    if is_valid(&text) { Ok(text) } else { Err(D::Error::custom(problem)) }
}

fn name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let problem = "a name is a letter or digit and then up to 63 letters, digits, `-` and `_`";
    checked(deserializer, is_valid_name, problem)
}

fn folder<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    checked(deserializer, is_anchored, "`dir` must be absolute or start with ~/")
}

fn not_blank<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    checked(deserializer, |run| !run.trim().is_empty(), "`run` is empty")
}

pub(crate) fn timeout<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<SignedDuration>, D::Error> {
    duration(deserializer, "a timeout")
}

fn interval<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<SignedDuration>, D::Error> {
    duration(deserializer, "`every`")
}

fn duration<'de, D: Deserializer<'de>>(
    deserializer: D,
    what: &str,
) -> Result<Option<SignedDuration>, D::Error> {
    let length = SignedDuration::deserialize(deserializer).ok().filter(|time| time.is_positive());
    let problem = format!(r#"{what} is a length of time such as "90s", "40m" or "1h30m""#);
    length.map(Some).ok_or_else(|| D::Error::custom(problem))
}

fn steps<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Step>, D::Error> {
    let steps = Vec::<Step>::deserialize(deserializer)?;
    if steps.is_empty() {
        return Err(D::Error::custom("a job needs a [[job.step]]"));
    }
    for (index, step) in steps.iter().enumerate() {
        let is_earlier = |name: &&String| steps[..index].iter().any(|other| other.name == **name);
        if let Some(name) = step.needs.iter().flatten().find(|name| !is_earlier(name)) {
            let problem = format!("step `{}` needs {name:?}, which is no earlier step", step.name);
            return Err(D::Error::custom(problem));
        }
    }
    match repeated_name(steps.iter().map(|step| &*step.name)) {
        Some(name) => Err(D::Error::custom(format!("two steps are named `{name}`"))),
        None => Ok(steps),
    }
}

/// For the list of jobs: two with one name would share their state.
pub fn distinct<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Job>, D::Error> {
    let jobs = Vec::<Job>::deserialize(deserializer)?;
    match repeated_name(jobs.iter().map(|job| &*job.name)) {
        Some(name) => Err(D::Error::custom(format!("two jobs are named `{name}`"))),
        None => Ok(jobs),
    }
}

/// Names become file names, in which macOS ignores case.
fn repeated_name<'a>(mut names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let mut seen = std::collections::BTreeSet::new();
    names.find(|name| !seen.insert(name.to_ascii_lowercase()))
}

#[cfg(test)]
mod tests {
    use crate::Config;

    const JOB: &str = "[[job]]\nname = 'n'\ndir = '~/notes'\nnot_before = '03:00'\n\
        [[job.step]]\nname = 's'\nrun = 'true'\ntimeout = '40m'\n";

    #[test]
    fn a_job_is_read_and_written_back() {
        let file = Config::parse(JOB.as_bytes(), false).unwrap();
        let file = Config::parse(toml::to_string(&file).unwrap().as_bytes(), false).unwrap();
        assert_eq!(file.job[0].steps[0].timeout().as_secs(), 2400);
        assert_eq!(file.job[0].not_before, Some(jiff::civil::time(3, 0, 0, 0)));
    }

    #[test]
    fn a_script_has_plain_line_ends_however_the_file_was_saved() {
        let text = JOB.replace("'true'", "'''\na\nb\n'''").replace('\n', "\r\n");
        assert_eq!(Config::parse(text.as_bytes(), false).unwrap().job[0].steps[0].run, "a\nb\n");
    }

    #[test]
    fn each_mistake_is_named() {
        let twice = "'40m'\n[[job.step]]\nname = 'S'\nrun = 'true'";
        for (good, bad, problem) in [
            ("'n'", "'../n'", "line 2, column 8: a name is"),
            ("'~/notes'", "'notes'", "line 3, column 7: `dir` must be absolute"),
            ("'true'", "' '", "`run` is empty"),
            ("'40m'", "40", "line 8, column 11: a timeout is"),
            ("'40m'", "'0s'", "a timeout is"),
            ("not_before = '03:00'", "every = 15", "`every` is a length of time"),
            ("timeout = '40m'", "needs = ['s']", "which is no earlier step"),
            ("'40m'", twice, "two steps are named `S`"),
            ("[[job]]", &format!("{JOB}[[job]]"), "two jobs are named `n`"),
        ] {
            let found = Config::parse(JOB.replace(good, bad).as_bytes(), false).unwrap_err();
            assert!(found.contains(problem), "{found}");
        }
    }
}
