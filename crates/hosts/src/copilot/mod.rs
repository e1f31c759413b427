//! GitHub's Copilot CLI.

mod payload;
mod reply;
mod setup;

use std::path::{Path, PathBuf};

use serde_json::Value;
use unclobber_base::{Env, env};
use unclobber_model::{Answer, Call, Caller, GuardSettings, Phase};

use crate::{
    Decoded, FolderUse, Host, McpServer, PayloadError, ReadFile, Reply, Subject, json, mcp,
};

/// It loads every file in a `hooks` folder, so the guards have one to themselves.
const HOOKS: &str = "hooks/unclobber.json";

pub struct Copilot;

impl Host for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn title(&self) -> &'static str {
        "Copilot CLI"
    }

    fn decode(&self, payload: &[u8], default: Phase) -> Result<Decoded, PayloadError> {
        payload::decode(payload, default)
    }

    fn encode(&self, answer: &Answer, subject: Subject) -> Reply {
        reply::encode(answer, subject.phase)
    }

    fn call(&self, tool: &str, arguments: Value) -> Call {
        payload::call(tool.into(), arguments)
    }

    fn caller_of_command(&self) -> Option<Caller> {
        let session = env::var("COPILOT_AGENT_SESSION_ID");
        env::var("COPILOT_CLI").map(|_| Caller { session, ..Caller::default() })
    }

    /// No payload names a transcript, but hooks get the same variable as commands.
    fn is_live(&self, _: &Caller) -> bool {
        self.caller_of_command().is_some()
    }

    fn state_variable(&self) -> &'static str {
        "COPILOT_HOME"
    }

    fn own_folder(&self, path: &Path, caller: &Caller, env: &Env) -> Option<FolderUse> {
        match self.parts_in_state_folder(path, env)[..] {
            ["session-state", session, ..] if Some(session) == caller.session.as_deref() => {
                Some(FolderUse::Scratch)
            }
            _ => None,
        }
    }

    fn user_settings_files(&self, env: &Env) -> Vec<PathBuf> {
        [HOOKS, "settings.json", "config.json"].map(|name| self.state_folder(env).join(name)).into()
    }

    fn project_settings_files(&self, folder: &Path) -> Vec<PathBuf> {
        let names = [HOOKS, "copilot/settings.json", "copilot/settings.local.json"];
        names.map(|name| folder.join(".github").join(name)).into()
    }

    fn guard_settings(&self, _: &Path, content: &[u8]) -> GuardSettings {
        let settings = json::parse_with_comments(content);
        let mut concerns = json::registration(&settings);
        concerns.loosening.extend(switches(&settings));
        concerns
    }

    fn mcp_servers(&self, launch_dir: &Path, env: &Env, read: ReadFile) -> Vec<McpServer> {
        let servers = |file: PathBuf| {
            McpServer::all_in(
                &json::parse_with_comments(&read(&file))["mcpServers"],
                mcp::plain_key,
            )
        };
        let files = [launch_dir.join(".mcp.json"), self.state_folder(env).join("mcp-config.json")];
        files.into_iter().flat_map(servers).collect()
    }
}

/// The settings that may keep a guard from running: each key, and its value.
fn switches(settings: &Value) -> Vec<(String, String)> {
    let all = (settings["disableAllHooks"] == true).then_some(("disableAllHooks", "true"));
    let named = json::strings(&settings["disabledHooks"]).map(|name| ("disabledHooks", name));
    all.into_iter().chain(named).map(|(key, value)| (key.into(), value.into())).collect()
}
