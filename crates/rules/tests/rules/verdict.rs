//! The findings about one call.

use unclobber_config::{Level, Rule};
use unclobber_rules::Finding;

#[derive(Debug)]
pub struct Verdict(pub Vec<Finding>);

impl Verdict {
    /// The rules that object, each by the name that it has before a call.
    pub fn rules(&self) -> Vec<Rule> {
        let name = |finding: &Finding| match finding.rule {
            Rule::Receipt => Rule::Receipt,
            rule => finding.cause.unwrap_or(rule),
        };
        self.0.iter().map(name).collect()
    }

    #[track_caller]
    pub fn only(&self) -> &Finding {
        assert_eq!(self.0.len(), 1, "{self:#?}");
        &self.0[0]
    }

    #[track_caller]
    pub fn assert_passes(&self) {
        assert!(self.0.is_empty(), "{self:#?}");
    }

    #[track_caller]
    pub fn assert_is(&self, level: Level, rule: Rule) -> &Self {
        assert_eq!((self.only().level, self.rules()[0]), (level, rule), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn assert_denied(&self, rule: Rule) -> &Self {
        self.assert_is(Level::Deny, rule)
    }

    /// Asserts that the one finding has these words in its problem or its advice.
    #[track_caller]
    pub fn assert_says(&self, words: &str) -> &Self {
        let Finding { problem, advice, .. } = self.only();
        assert!(format!("{problem} {advice}").contains(words), "no {words:?} in {self:#?}");
        self
    }
}
