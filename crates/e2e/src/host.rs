//! The five clients behind one interface, so that one script can be played through each.
//!
//! Scripts are written with Claude Code's Bash, Read, Write and Edit, which become each client's
//! own calls. Any other tool is passed on as it is named.

use std::io::Seek;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use rustix::process::Pid;
use serde_json::{Value, json};
use unclobber_testkit::Sandbox;

use crate::client::within_deadline;
use crate::server::serve_for;
use crate::{Client, Run, Step, npm};

const DUMMY_KEY: &str = "not-a-key";
const PROMPT: &str = "Do the work.";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Host {
    Claude,
    Codex,
    Gemini,
    Copilot,
    OpenCode,
}

impl Host {
    /// Its name for `--host`, which is also its program's.
    pub fn id(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// The pinned client in the sandbox, with no model.
    pub fn command(self, sandbox: &Sandbox) -> Command {
        let package = match self {
            Self::Claude => return crate::claude(sandbox),
            Self::Codex => "@openai/codex",
            Self::Gemini => "@google/gemini-cli",
            Self::Copilot => "@github/copilot",
            Self::OpenCode => "opencode-ai",
        };
        let mut command = sandbox.command(npm::modules(package).join(".bin").join(self.id()));
        command.env("SHELL", "/bin/bash").env("LANG", "C.UTF-8").env("PWD", &sandbox.project);
        command
    }

    /// The arguments that switch the client's own approvals off, so that whatever stops a call is
    /// a hook.
    pub fn permissive(self) -> &'static [&'static str] {
        match self {
            Self::Claude => &[],
            Self::Codex => &["--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access"],
            Self::Gemini => &["--approval-mode", "yolo", "--skip-trust"],
            Self::Copilot => &["--allow-all-tools", "--allow-all-paths"],
            Self::OpenCode => &["--auto"],
        }
    }

    /// Plays a script with those arguments, after `unclobber install`.
    #[track_caller]
    pub fn run_guarded<'s>(
        self,
        sandbox: &Sandbox,
        steps: impl IntoIterator<Item = Step<'s>>,
    ) -> Run {
        sandbox.unclobber(&["install", "--host", &self.id()]).assert_success();
        self.run(sandbox, self.permissive(), steps)
    }

    /// Plays one prompt's script, headless. Panics if the client fails or leaves part unplayed.
    #[track_caller]
    pub fn run<'s>(
        self,
        sandbox: &Sandbox,
        args: &[&str],
        steps: impl IntoIterator<Item = Step<'s>>,
    ) -> Run {
        if self == Self::Claude {
            return Client::new(sandbox).args(args).run(steps);
        }
        let mut output = tempfile::tempfile().unwrap();
        let (status, run) = serve_for(self, steps, |mock| {
            let mut command = self.command(sandbox);
            self.point_at(&mock.url(), sandbox, &mut command);
            command.args(args).stdin(Stdio::null()).process_group(0);
            command.stdout(output.try_clone().unwrap()).stderr(output.try_clone().unwrap());
            let mut child = command.spawn().unwrap();
            within_deadline(Pid::from_child(&child), || child.wait().unwrap())
        });
        output.rewind().unwrap();
        let output = std::io::read_to_string(output).unwrap();
        assert!(
            status.success() && run.unplayed == 0,
            "{self:?} ended ({status}) with {} steps unplayed\n{output}\n{:#?}",
            run.unplayed,
            run.calls,
        );
        Run { output, ..run }
    }

    fn point_at(self, url: &str, sandbox: &Sandbox, command: &mut Command) {
        match self {
            Self::Claude => unreachable!("`Client` starts Claude Code"),
            Self::Codex => {
                let provider = format!(
                    "model_providers.mock=\
                     {{name='mock',base_url='{url}/v1',wire_api='responses',env_key='MOCK_KEY'}}"
                );
                command.args(["exec", PROMPT, "-c", "model='gpt-5.5'", "-c", &provider]);
                command.args(["-c", "model_provider='mock'"]).env("MOCK_KEY", DUMMY_KEY)
            }
            Self::Gemini => {
                let file = sandbox.home.join(".gemini/settings.json");
                let saved = std::fs::read(&file).unwrap_or("{}".into());
                let mut settings: Value = serde_json::from_slice(&saved).unwrap();
                settings["security"] = json!({ "auth": { "selectedType": "gemini-api-key" } });
                settings["privacy"] = json!({ "usageStatisticsEnabled": false });
                sandbox.write(file, settings.to_string());
                command.args(["--model", "gemini-2.5-pro", "--prompt", PROMPT]);
                command.env("GEMINI_API_KEY", DUMMY_KEY).env("GOOGLE_GEMINI_BASE_URL", url)
            }
            Self::Copilot => command.args(["--no-auto-update", "--prompt", PROMPT]).envs([
                ("COPILOT_OFFLINE", "true"),
                ("COPILOT_PROVIDER_TYPE", "openai"),
                ("COPILOT_PROVIDER_BASE_URL", &format!("{url}/v1")),
                ("COPILOT_PROVIDER_API_KEY", DUMMY_KEY),
                ("COPILOT_MODEL", "mock"),
            ]),
            Self::OpenCode => {
                let model = json!({ "limit": { "context": 200_000, "output": 8000 } });
                let provider = json!({
                    "npm": "@ai-sdk/openai-compatible",
                    "options": { "baseURL": format!("{url}/v1"), "apiKey": DUMMY_KEY },
                    "models": { "mock": model, "gpt-5": model },
                });
                let config = json!({
                    "provider": { "mock": provider }, "model": "mock/mock", "autoupdate": false,
                });
                command.args(["run", PROMPT]).envs([
                    ("OPENCODE_CONFIG_CONTENT", &*config.to_string()),
                    ("OPENCODE_DISABLE_MODELS_FETCH", "true"),
                    ("OPENCODE_DISABLE_LSP_DOWNLOAD", "true"),
                    // Otherwise it retries a package install for over a minute.
                    ("npm_config_offline", "true"),
                ])
            }
        };
    }

    /// One of Claude Code's calls as this client's.
    pub(crate) fn translate(self, tool: &str, input: Value) -> (String, Value) {
        let text = |key: &str| input[key].as_str().unwrap_or_default();
        let (command, path, content) = (text("command"), text("file_path"), text("content"));
        let (old, new) = (text("old_string"), text("new_string"));
        let marked =
            |mark, text: &str| String::from_iter(text.lines().flat_map(|it| [mark, it, "\n"]));
        let patch = |hunk| json!(format!("*** Begin Patch\n{hunk}*** End Patch\n"));
        let (tool, translated) = match (self, tool) {
            (Self::Codex, "Bash") => ("exec_command", json!({ "cmd": command })),
            (Self::Codex, "Read") => ("exec_command", json!({ "cmd": format!("cat '{path}'") })),
            (Self::Codex, "Write") => {
                ("apply_patch", patch(format!("*** Add File: {path}\n{}", marked("+", content))))
            }
            (Self::Codex, "Edit") => {
                let lines = marked("-", old) + &marked("+", new);
                ("apply_patch", patch(format!("*** Update File: {path}\n@@\n{lines}")))
            }
            (Self::Gemini, "Bash") => ("run_shell_command", json!({ "command": command })),
            (Self::Gemini, "Read") => ("read_file", json!({ "file_path": path })),
            (Self::Gemini, "Write") => ("write_file", input.clone()),
            (Self::Gemini, "Edit") => (
                "replace",
                json!({ "file_path": path, "old_string": old, "new_string": new, "instruction": "Edit" }),
            ),
            (Self::Copilot, "Bash") => {
                ("bash", json!({ "command": command, "description": "Run" }))
            }
            (Self::Copilot, "Read") => ("view", json!({ "path": path })),
            // Its own tool only creates files, so a model rewrites one through the shell.
            (Self::Copilot, "Write") if std::path::Path::new(path).exists() => {
                let command = format!("cat > '{path}' <<'EOF'\n{content}EOF");
                return self.translate("Bash", json!({ "command": command }));
            }
            (Self::Copilot, "Write") => ("create", json!({ "path": path, "file_text": content })),
            (Self::Copilot, "Edit") => {
                ("edit", json!({ "path": path, "old_str": old, "new_str": new }))
            }
            (Self::OpenCode, "Bash") => ("bash", json!({ "command": command })),
            (Self::OpenCode, "Read") => ("read", json!({ "filePath": path })),
            (Self::OpenCode, "Write") => ("write", json!({ "filePath": path, "content": content })),
            (Self::OpenCode, "Edit") => {
                ("edit", json!({ "filePath": path, "oldString": old, "newString": new }))
            }
            (Self::Copilot, "Agent") => (
                "task",
                json!({ "name": "helper", "description": "Help", "prompt": text("prompt"), "agent_type": "general-purpose" }),
            ),
            (Self::OpenCode, "Agent") => (
                "task",
                json!({ "description": "Help", "prompt": text("prompt"), "subagent_type": "general" }),
            ),
            _ => (tool, input.clone()),
        };
        (tool.into(), translated)
    }
}
