//! The words that hold an approved order until it is released. A list decides, never a model.

use crate::words::{self, fold};

/// Found anywhere, so that `refund` also holds `refunded`.
const PARTS: &[&str] = &[
    "payment",
    "payout",
    "refund",
    "reimburs",
    "chargeback",
    "invoic",
    "billing",
    "credit card",
    "money back",
    "customer",
];
/// Found as whole words only: `payload` is about no money.
const WORDS: &[&str] = &["pay", "pays", "paid", "paying"];
/// A deploy is held where the text also has a word for production.
const DEPLOYS: &[&str] =
    &["deploy", "redeploy", "releas", "ship", "push", "roll", "promot", "publish", "migrat"];
const PRODUCTION: &[&str] = &["production", "prod", "live"];

pub(crate) struct HoldList {
    /// As it is shown, and folded.
    parts: Vec<(String, String)>,
}

impl HoldList {
    /// The user's terms are found anywhere, since many languages join or inflect their words.
    pub fn with(users_terms: &[String]) -> Self {
        let terms = PARTS.iter().copied().chain(users_terms.iter().map(String::as_str));
        let parts = terms.map(|term| (term.to_owned(), fold(term)));
        Self { parts: parts.filter(|(_, folded)| !folded.is_empty()).collect() }
    }

    /// The first thing on the list that the text speaks of.
    pub fn find(&self, text: &str) -> Option<String> {
        let text = fold(text);
        if let Some((term, _)) = self.parts.iter().find(|(_, folded)| text.contains(folded)) {
            return Some(term.clone());
        }
        let mut names_production = false;
        for word in words::split(&text) {
            if WORDS.contains(&word) {
                return Some(word.to_owned());
            }
            names_production |= PRODUCTION.contains(&word);
        }
        let is_deploy = |word: &str| DEPLOYS.iter().any(|start| word.starts_with(start));
        (names_production && words::split(&text).any(is_deploy))
            .then(|| "production deploy".to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_term_is_found_however_it_is_typed() {
        let terms = ["Rückerstattung", "환불", "возврат", "Bußgeld", "wire transfer", " "];
        let list = HoldList::with(&terms.map(String::from));
        for (text, term) in [
            ("Mark order 12 as REFUNDED", "refund"),
            ("Write to the cus\u{AD}tomers", "customer"),
            ("Ｐａｙ the supplier", "pay"),
            ("Deploy the fix\nto prod.", "production deploy"),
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
        let list = HoldList::with(&[]);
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
