//! A home whose `models.json` points at the scripted model, and a git workspace.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use super::{Api, Client, Model, Reply, Value, json, jsonl};
pub use crate::RANG;

pub const API_KEY: &str = "sk-scripted-5f0c1e9a7b3d4c62";

pub struct Rig {
    pub model: Model,
    pub root: PathBuf,
    pub work: PathBuf,
    pub agent_dir: PathBuf,
    /// All the variables that the binary gets.
    pub env: BTreeMap<String, String>,
    _scratch: tempfile::TempDir,
}

impl Rig {
    /// The provider `scripted` has the models `one` (the default), `two` and `three`.
    pub fn new(replies: impl IntoIterator<Item = Reply>) -> Self {
        let rig = Self::with(Api::Anthropic, 200_000);
        rig.model.script(replies);
        rig
    }

    pub fn with(api: Api, window: usize) -> Self {
        Self::under(&std::env::temp_dir(), api, window)
    }

    pub fn under(parent: &Path, api: Api, window: usize) -> Self {
        let scratch = tempfile::Builder::new()
            .prefix("rang-test-")
            .tempdir_in(parent)
            .unwrap();
        let root = scratch.path().canonicalize().unwrap();
        let [home, work, temp] = ["home", "work", "tmp"].map(|name| root.join(name));
        [&work, &temp]
            .iter()
            .for_each(|folder| std::fs::create_dir(folder).unwrap());
        let env = [
            ("PATH", std::env::var("PATH").unwrap()),
            ("HOME", home.display().to_string()),
            ("TMPDIR", temp.display().to_string()),
            ("SCRIPTED_KEY", API_KEY.into()),
        ];
        let env = env.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        let rig = Self {
            model: Model::start(window),
            agent_dir: home.join(".pi/agent"),
            root,
            work,
            env,
            _scratch: scratch,
        };
        let models = ["one", "two", "three"].map(|id| json!({"id": id, "contextWindow": window, "maxTokens": 8192}));
        let provider =
            json!({"baseUrl": rig.model.url, "api": api.name(), "apiKey": "$SCRIPTED_KEY", "models": models});
        rig.put(
            rig.agent_dir.join("models.json"),
            json!({"providers": {"scripted": provider}}).to_string(),
        );
        rig.settings(json!({}));
        rig.put(
            home.join(".gitconfig"),
            "[user]\nname = Test\nemail = test@example.com\n",
        );
        rig.git(&["init", "-q", "-b", "main"]);
        rig
    }

    /// Writes the user's settings: the defaults of a test, and these.
    pub fn settings(&self, more: Value) {
        let mut settings = json!({"defaultProvider": "scripted", "defaultModel": "one", "retry": {"baseDelayMs": 1}});
        settings
            .as_object_mut()
            .unwrap()
            .extend(more.as_object().unwrap().clone());
        self.put(self.agent_dir.join("settings.json"), settings.to_string());
    }

    /// Adds fields to each scripted model.
    pub fn give_models(&self, fields: Value) {
        let path = self.agent_dir.join("models.json");
        let mut file: Value = serde_json::from_str(&self.get(&path)).unwrap();
        for model in file["providers"]["scripted"]["models"].as_array_mut().unwrap() {
            model
                .as_object_mut()
                .unwrap()
                .extend(fields.as_object().unwrap().clone());
        }
        self.put(path, file.to_string());
    }

    /// Writes a file. A relative path starts at the workspace.
    pub fn put(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.work.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    #[track_caller]
    pub fn get(&self, path: impl AsRef<Path>) -> String {
        std::fs::read_to_string(self.work.join(path)).unwrap()
    }

    pub fn entries(&self, session: &Path) -> Vec<Value> {
        jsonl(self.get(session).as_bytes())
    }

    /// A program in the workspace, with the rig's variables and no others.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.work).env_clear().envs(&self.env);
        command
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        let output = self.command("git").args(args).output().unwrap();
        assert!(
            output.status.success(),
            "git {args:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn commit(&self, files: &[(&str, &str)]) {
        files.iter().for_each(|(name, content)| drop(self.put(name, content)));
        self.git(&["add", "-A"]);
        self.git(&["commit", "-qm", "Add files"]);
    }

    /// The server.
    pub fn start(&self, flags: &[&str]) -> Client {
        Client::spawn(self.command(RANG).args(flags))
    }

    pub fn resume(&self, session: &Path) -> Client {
        self.start(&["--session", session.to_str().unwrap()])
    }

    /// Runs the binary to its end.
    pub fn run(&self, args: &[&str], stdin: impl AsRef<[u8]>) -> Finished {
        Finished::of(self.command(RANG).args(args), stdin.as_ref())
    }

    /// A session file in which the user and the model take turns saying `texts`. The ids count up from `00000000`.
    pub fn save_history(&self, texts: &[impl AsRef<str>]) -> PathBuf {
        let stamp = "2026-01-01T00:00:00.000Z";
        let mut lines =
            vec![json!({"type": "session", "version": 3, "id": "stored", "timestamp": stamp, "cwd": self.work})];
        for (place, text) in texts.iter().enumerate() {
            let mut message = match place % 2 {
                0 => json!({"role": "user"}),
                _ => {
                    json!({"role": "assistant", "api": "anthropic-messages", "provider": "scripted", "model": "one", "stopReason": "stop"})
                }
            };
            message["content"] = json!([{"type": "text", "text": text.as_ref()}]);
            let parent = place.checked_sub(1).map(|parent| format!("{parent:08x}"));
            lines.push(json!({"type": "message", "id": format!("{place:08x}"), "parentId": parent, "timestamp": stamp, "message": message}));
        }
        self.put(
            self.root.join("stored.jsonl"),
            lines.iter().map(|line| format!("{line}\n")).collect::<String>(),
        )
    }
}

#[derive(Debug)]
pub struct Finished {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    pub fn of(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.to_vec());
        std::thread::spawn(move || stdin.write_all(&input));
        let Output { status, stdout, stderr } = child.wait_with_output().unwrap();
        Self {
            status: status.code().unwrap(),
            stdout: String::from_utf8(stdout).unwrap(),
            stderr: String::from_utf8(stderr).unwrap(),
        }
    }

    /// stdout as records, each checked against the schema.
    pub fn records(&self) -> Vec<Value> {
        self.stdout
            .lines()
            .map(|line| super::parse_record(line.as_bytes()))
            .collect()
    }
}
