//! OpenAI's Codex CLI.

mod payload;
mod reply;
mod settings;
mod setup;
mod transcript;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use unclobber_base::{Env, env};
use unclobber_model::{Answer, Call, Caller, GuardSettings, Phase};

use crate::{Decoded, Folder, FolderUse, Host, McpServer, PayloadError, ReadFile, Reply, Subject};

pub struct Codex;

impl Host for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn title(&self) -> &'static str {
        "Codex"
    }

    fn decode(&self, payload: &[u8], default: Phase) -> Result<Decoded, PayloadError> {
        payload::decode(payload, default)
    }

    fn encode(&self, answer: &Answer, subject: Subject) -> Reply {
        reply::encode(answer, subject)
    }

    fn call(&self, tool: &str, arguments: Value) -> Call {
        payload::call(String::new(), tool.into(), arguments)
    }

    fn caller_of_command(&self) -> Option<Caller> {
        let session = env::var("CODEX_SESSION_ID").or_else(|| env::var("CODEX_THREAD_ID"))?;
        Some(Caller { session: Some(session), ..Caller::default() })
    }

    fn accounts_for_calls(&self) -> bool {
        false
    }

    /// Commands, unlike hooks, run in a login shell, which may set a PATH of its own.
    fn finds_program(&self, caller: &Caller) -> bool {
        let in_login_shell = |shell| {
            let mut command = Command::new(shell);
            command
                .args(["-lc", "command -v unclobber"])
                .stdout(Stdio::null())
                .stderr(Stdio::null());
            command.stdin(Stdio::null()).status().is_ok_and(|status| status.success())
        };
        let shell = env::var("SHELL").filter(|_| self.is_live(caller));
        shell.map_or_else(crate::host::is_on_path, in_login_shell)
    }

    fn state_variable(&self) -> &'static str {
        "CODEX_HOME"
    }

    fn own_folder(&self, path: &Path, _: &Caller, env: &Env) -> Option<FolderUse> {
        match self.parts_in_state_folder(path, env)[..] {
            ["memories", ..] | [settings::HOOKS | settings::CONFIG] => Some(FolderUse::Lasting),
            _ => None,
        }
    }

    fn opened_folders(&self, caller: &Caller, env: &Env) -> Vec<Folder> {
        settings::opened_folders(caller, env)
    }

    fn user_settings_files(&self, env: &Env) -> Vec<PathBuf> {
        [settings::HOOKS, settings::CONFIG].map(|name| self.state_folder(env).join(name)).into()
    }

    fn project_settings_files(&self, folder: &Path) -> Vec<PathBuf> {
        [settings::HOOKS, settings::CONFIG].map(|name| folder.join(".codex").join(name)).into()
    }

    fn guard_settings(&self, file: &Path, content: &[u8]) -> GuardSettings {
        settings::about_guards(file, content)
    }

    fn mcp_servers(&self, launch_dir: &Path, env: &Env, read: ReadFile) -> Vec<McpServer> {
        let key = |name: &str| name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let servers = |folder: PathBuf| {
            let config = settings::parse_config(&read(&folder.join(settings::CONFIG)));
            McpServer::all_in(&config["mcp_servers"], key)
        };
        [launch_dir.join(".codex"), self.state_folder(env)].into_iter().flat_map(servers).collect()
    }
}
