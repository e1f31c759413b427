//! The words that hold an approved order until it is released. A list decides, never a model.

use regex::RegexSet;

use crate::words::fold_letters;

/// Found anywhere, so that `refund` also holds `refunded`.
const TERMS: &[&str] = &[
    "payment",
    "payout",
    "refund",
    "reimburse",
    "chargeback",
    "invoice",
    "invoicing",
    "billing",
    "credit card",
    "money back",
    "customer",
];
/// Whole words only: `payload` is about no money, and a `reproduction` about no production.
const PAY: &str = r"\b(?:pay|pays|paid|paying)\b";
const PRODUCTION: &str = r"\b(?:production|prod|live)\b";
const DEPLOY: &str = r"\b(?:(?:re)?deploy|releas|ship|push|roll|promot|publish|migrat)";

pub(crate) struct HoldList {
    /// What each pattern is called.
    names: Vec<String>,
    patterns: RegexSet,
}

impl HoldList {
    /// The user's terms are found anywhere, since many languages join or inflect their words.
    pub fn with(users_terms: &[String]) -> Result<Self, regex::Error> {
        let literal = |term: &str| {
            let words: Vec<_> = fold_letters(term).split_whitespace().map(regex::escape).collect();
            (!words.is_empty()).then(|| (term.to_owned(), words.join(r"[\s_-]+")))
        };
        let terms = TERMS.iter().copied().chain(users_terms.iter().map(String::as_str));
        let deploy = format!("(?s){DEPLOY}.*{PRODUCTION}|{PRODUCTION}.*{DEPLOY}");
        // A boundary between ASCII words is far quicker to find, and these words are ASCII.
        let built_in = [("pay", PAY), ("production deploy", &deploy)]
            .map(|(name, pattern)| (name.to_owned(), pattern.replace(r"\b", r"(?-u:\b)")));
        let (names, patterns): (_, Vec<_>) = terms.filter_map(literal).chain(built_in).unzip();
        Ok(Self { names, patterns: RegexSet::new(patterns)? })
    }

    /// The first thing on the list that the text speaks of.
    pub fn find(&self, text: &str) -> Option<String> {
        let first_in = |text: &str| self.patterns.matches(&fold_letters(text)).into_iter().next();
        let first = first_in(text).or_else(|| first_in(&split_identifiers(text)?))?;
        Some(self.names[first].clone())
    }
}

/// The text with the words of `deploy_prod` and `deployToProd` set apart, if it has any such.
fn split_identifiers(text: &str) -> Option<String> {
    let (mut split, mut previous) = (String::with_capacity(text.len()), ' ');
    for c in text.chars() {
        if previous.is_ascii_lowercase() && c.is_ascii_uppercase() {
            split.push(' ');
        }
        split.push(if c == '_' { ' ' } else { c });
        previous = c;
    }
    (split != text).then_some(split)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_term_is_found_however_it_is_typed() {
        let terms = ["Rückerstattung", "환불", "возврат", "Bußgeld", "wire transfer", " "];
        let list = HoldList::with(&terms.map(String::from)).unwrap();
        for (text, term) in [
            ("Mark order 12 as REFUNDED", "refund"),
            ("Write to the cus\u{AD}tomers", "customer"),
            ("Ｐａｙ the supplier", "pay"),
            ("Deploy the fix\nto prod.", "production deploy"),
            ("Run deploy_prod.sh", "production deploy"),
            ("Run deployToProduction now", "production deploy"),
            ("Production: roll out v2", "production deploy"),
            ("KUNDENRU\u{308}CKERSTATTUNGEN prüfen", "Rückerstattung"),
            ("\u{1112}\u{116A}\u{11AB}\u{1107}\u{116E}\u{11AF}을 처리해", "환불"),
            ("Оформить ВОЗВРАТЫ", "возврат"),
            ("BUSSGELD", "Bußgeld"),
            ("a wire\r\n  transfer", "wire transfer"),
        ] {
            assert_eq!(list.find(text).as_deref(), Some(term), "{text}");
        }
    }

    #[test]
    fn ordinary_work_is_not_held() {
        let list = HoldList::with(&[]).unwrap();
        for text in [
            "Validate the payload",
            "Push a reproduction of the crash",
            "Deploy the product page to staging",
            "Customize the theme",
        ] {
            assert_eq!(list.find(text), None, "{text}");
        }
    }
}
