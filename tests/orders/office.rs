//! A sandbox in which orders are set up for `project` and `shop`.

use std::fs;
use std::ops::Deref;
use std::path::PathBuf;

use serde_json::Value;
use unclobber_testkit::{Outcome, Sandbox};

/// Notes the order's last line in `~/ran`, and leaves a file uncommitted.
pub const AGENT: &str = "tail -n 1 | tee -a ~/ran > work.txt; echo finished";

pub struct Office(pub Sandbox);

impl Deref for Office {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl Office {
    pub fn new() -> Self {
        Self::with(AGENT, "")
    }

    /// `settings` follows the other keys of `[orders]`.
    pub fn with(agent: &str, settings: &str) -> Self {
        let office = Self(Sandbox::new());
        office.repo("shop");
        fs::create_dir(office.home.join("inbox")).unwrap();
        office.configure(agent, settings);
        office
    }

    pub fn configure(&self, agent: &str, settings: &str) {
        self.user_config(&format!(
            "[orders]\nprojects = ['~/code/*']\ninbox = '~/inbox'\nagent = '''{agent}'''\n{settings}"
        ));
    }

    pub fn order(&self, args: &[&str]) -> Outcome {
        self.unclobber(&[&["order"], args].concat())
    }

    /// Returns the new order's id.
    #[track_caller]
    pub fn add(&self, args: &[&str]) -> String {
        let added = self.order(&[&["add", "--json"], args].concat());
        added.assert_success().json()["id"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn approved(&self, args: &[&str]) -> String {
        let id = self.add(args);
        self.as_user("approve", &id).assert_success();
        id
    }

    pub fn as_user(&self, verb: &str, id: &str) -> Outcome {
        self.in_terminal(&["order", verb, id])
    }

    #[track_caller]
    pub fn show(&self, id: &str) -> Value {
        self.order(&["show", id, "--json"]).assert_success().json()
    }

    #[track_caller]
    pub fn status(&self, id: &str) -> String {
        self.show(id)["status"].as_str().unwrap().to_owned()
    }

    pub fn file(&self, id: &str) -> PathBuf {
        self.show(id)["path"].as_str().unwrap().into()
    }

    pub fn edit(&self, id: &str, change: impl FnOnce(String) -> String) {
        let file = self.file(id);
        self.write(&file, change(self.read(&file)));
    }

    /// One field of every order, in the list's order.
    #[track_caller]
    pub fn all(&self, field: &str) -> Vec<String> {
        let list = self.order(&["list", "--all", "--json"]).assert_success().json();
        let value = |order: &Value| order[field].as_str().unwrap_or_default().to_owned();
        list.as_array().unwrap().iter().map(value).collect()
    }

    pub fn dispatch(&self) -> Outcome {
        self.order(&["dispatch"])
    }

    /// A file in the user's home, where the agent leaves its traces. Empty if there is none.
    pub fn trace(&self, name: &str) -> String {
        fs::read_to_string(self.home.join(name)).unwrap_or_default()
    }
}
