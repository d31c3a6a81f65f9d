//! The command line: pi's flags, and rang's own.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgAction, Args, Parser, Subcommand, ValueEnum};

use crate::config::{Limits, Options, Profile};
use crate::models::Api;
use crate::protocol::{Event, Preset, ThinkingLevel};
use crate::runtime::Start;

/// A headless coding agent. Reads JSONL commands on stdin and streams events on stdout.
#[derive(Parser)]
#[command(
    name = "rang",
    disable_version_flag = true,
    args_override_self = true,
    args_conflicts_with_subcommands = true
)]
#[command(after_help = "Exit status: 0 done, 1 failed, 2 bad usage, 3 a limit was hit.")]
pub(super) struct Cli {
    #[command(subcommand)]
    pub action: Option<Action>,
    /// Prompts to run in order. @FILE puts a text file or an image in the first.
    pub messages: Vec<String>,
    /// Run the prompts, print the final answer and exit
    #[arg(short, long)]
    pub print: bool,
    /// rpc serves commands; json and text run the prompts and exit
    #[arg(long)]
    pub mode: Option<Mode>,
    /// Run the commands on stdin one by one, and stop at the first failure
    #[arg(long, conflicts_with_all = ["messages", "print"])]
    pub batch: bool,
    /// Write a session file as an HTML page, to the path that follows if one does
    #[arg(long, value_name = "FILE")]
    pub export: Option<PathBuf>,
    /// List the models that have a key
    #[arg(long, value_name = "SEARCH", num_args = 0..=1, default_missing_value = "")]
    pub list_models: Option<String>,
    /// Print the version
    #[arg(short, short_alias = 'V', long)]
    pub version: bool,
    #[command(flatten)]
    pub flags: Flags,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub(super) enum Action {
    /// Print the JSON Schema of every command and record
    Schema {
        /// Write the schema files into this folder instead
        #[arg(long, value_name = "DIR")]
        write: Option<PathBuf>,
    },
    /// Fix a failing test in a small project, with a scripted model unless --model names one
    Demo(Flags),
    /// Say which files were read, which models have keys, and what is wrong
    Doctor(Flags),
    /// Take a request to a reviewed branch
    Ticket(super::ticket::TicketArgs),
    /// Add a package of skills, templates and extensions
    Install {
        /// A folder, or a git URL that may end in @REF
        source: String,
    },
    /// Remove a package
    #[command(alias = "uninstall")]
    Remove {
        /// What was installed, or the last part of it
        source: String,
    },
    /// List the packages
    List,
    /// Print a completion script
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Mode {
    Rpc,
    Json,
    Text,
}

#[derive(Args)]
pub(super) struct Flags {
    /// An id, provider/id, part of either, or replay:FILE. May end in :LEVEL.
    #[arg(long, help_heading = "Model")]
    pub model: Option<String>,
    /// Look for the model at this provider only
    #[arg(long, help_heading = "Model")]
    pub provider: Option<String>,
    /// The key for that model's provider
    #[arg(long, requires = "model", value_name = "KEY", help_heading = "Model")]
    api_key: Option<String>,
    /// off, minimal, low, medium, high, xhigh or max
    #[arg(long, value_name = "LEVEL", help_heading = "Model")]
    thinking: Option<ThinkingLevel>,
    /// The models that cycle_model goes through
    #[arg(long, value_delimiter = ',', value_name = "PATTERNS", help_heading = "Model")]
    models: Vec<String>,
    /// A server that no file describes, such as http://localhost:11434/v1
    #[arg(long, requires = "model", value_name = "URL", value_parser = web_address, help_heading = "Model")]
    base_url: Option<String>,
    /// The API of that server [default: openai-completions]
    #[arg(long, requires = "base_url", value_parser = Api::ALL.map(Api::name), help_heading = "Model")]
    api: Option<String>,
    /// The window of that server's model [default: 128000]
    #[arg(long, requires = "base_url", value_name = "TOKENS", value_parser = clap::value_parser!(u64).range(256..1 << 40), help_heading = "Model")]
    context_window: Option<u64>,

    /// Go on with this folder's latest session
    #[arg(short, long = "continue", group = "start", help_heading = "Session")]
    continue_latest: bool,
    /// Go on with a session, by path or by the start of its id
    #[arg(long, group = "start", value_name = "PATH|ID", help_heading = "Session")]
    pub session: Option<String>,
    /// Go on with a copy of a session
    #[arg(
        long,
        group = "start",
        conflicts_with = "no_session",
        value_name = "PATH|ID",
        help_heading = "Session"
    )]
    pub fork: Option<String>,
    /// Go on with this folder's session of this id, or make it
    #[arg(long, conflicts_with_all = ["session", "continue_latest"], value_name = "ID", value_parser = session_id, help_heading = "Session")]
    session_id: Option<String>,
    /// Where sessions are kept
    #[arg(long, value_name = "DIR", help_heading = "Session")]
    session_dir: Option<PathBuf>,
    /// Save nothing
    #[arg(long, help_heading = "Session")]
    no_session: bool,
    /// Name the session
    #[arg(short, long, help_heading = "Session")]
    pub name: Option<String>,

    /// The tools to use, or +name and -name changes to read, bash, edit and write. Also: grep, find, ls, recall, todo.
    #[arg(
        short,
        long,
        value_delimiter = ',',
        allow_hyphen_values = true,
        value_name = "LIST",
        help_heading = "Tools"
    )]
    tools: Option<Vec<String>>,
    /// Tools to leave out
    #[arg(long, value_delimiter = ',', value_name = "LIST", help_heading = "Tools")]
    exclude_tools: Vec<String>,
    /// Leave out the file and shell tools
    #[arg(long, help_heading = "Tools")]
    no_builtin_tools: bool,
    /// Leave out every tool
    #[arg(long, help_heading = "Tools")]
    no_tools: bool,

    /// What the model may do [default: workspace]
    #[arg(long, value_name = "NAME", help_heading = "Permissions")]
    #[arg(value_parser = PossibleValuesParser::new(Preset::NAMES).try_map(|name| name.parse::<Preset>()))]
    permission_preset: Option<Preset>,
    /// Rules on top of that: tool=action or tool:pattern=action, where an action is allow, ask or deny
    #[arg(long, value_name = "RULES", help_heading = "Permissions")]
    permission: Vec<String>,

    /// Load the project's .pi folder
    #[arg(short, long, overrides_with = "no_approve", help_heading = "Resources")]
    approve: bool,
    /// Do not load it, whatever was saved
    #[arg(long, help_heading = "Resources")]
    no_approve: bool,
    /// The folder of settings, models and sessions [default: ~/.pi/agent]
    #[arg(long, value_name = "DIR", help_heading = "Resources")]
    pub agent_dir: Option<PathBuf>,
    /// One more skill, or a folder of them
    #[arg(long, value_name = "PATH", help_heading = "Resources")]
    pub skill: Vec<PathBuf>,
    /// Look for no other skills
    #[arg(long, help_heading = "Resources")]
    no_skills: bool,
    /// One more template, or a folder of them
    #[arg(long, value_name = "PATH", help_heading = "Resources")]
    pub prompt_template: Vec<PathBuf>,
    /// Look for no other templates
    #[arg(long, help_heading = "Resources")]
    no_prompt_templates: bool,
    /// Read no AGENTS.md or CLAUDE.md
    #[arg(long, help_heading = "Resources")]
    no_context_files: bool,
    /// Replace the system prompt
    #[arg(
        long,
        allow_hyphen_values = true,
        value_name = "TEXT|FILE",
        help_heading = "Resources"
    )]
    pub system_prompt: Option<String>,
    /// Add to the system prompt
    #[arg(
        long,
        allow_hyphen_values = true,
        value_name = "TEXT|FILE",
        help_heading = "Resources"
    )]
    pub append_system_prompt: Vec<String>,
    /// How much the system prompt asks of the model [default: minimal]
    #[arg(long, help_heading = "Resources")]
    profile: Option<Profile>,
    /// +name and -name changes to the profile's blocks
    #[arg(
        long,
        value_delimiter = ',',
        allow_hyphen_values = true,
        value_name = "LIST",
        help_heading = "Resources"
    )]
    prompt_blocks: Vec<String>,

    /// Stop after this many requests
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..), help_heading = "Scripts and CI")]
    max_turns: Option<u64>,
    /// Stop after this many tokens, cached ones included
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..), help_heading = "Scripts and CI")]
    max_tokens: Option<u64>,
    /// Stop after this many US dollars
    #[arg(long, value_name = "USD", value_parser = dollars, help_heading = "Scripts and CI")]
    max_cost: Option<f64>,
    /// Hold each final answer to this JSON Schema
    #[arg(long, value_name = "FILE", help_heading = "Scripts and CI")]
    pub output_schema: Option<PathBuf>,
    /// Append every command and record, with the time, to this file
    #[arg(long, value_name = "FILE", help_heading = "Scripts and CI")]
    event_log: Option<PathBuf>,
    /// Write only these events to stdout
    #[arg(long, value_delimiter = ',', value_name = "LIST", value_parser = Event::NAMES.to_vec(), hide_possible_values = true, help_heading = "Scripts and CI")]
    pub events: Vec<String>,
    /// Write no streaming updates to stdout
    #[arg(long, help_heading = "Scripts and CI")]
    pub no_deltas: bool,

    /// One more extension, or a folder of them
    #[arg(short, long, value_name = "PATH", help_heading = "Resources")]
    pub extension: Vec<PathBuf>,
    /// Start no other extensions
    #[arg(long, help_heading = "Resources")]
    no_extensions: bool,
    #[arg(long, hide = true)]
    no_mcp: bool,
    #[arg(short, long, hide = true)]
    pub resume: bool,
    // These concern only pi's terminal, or network use that rang never makes.
    #[arg(long = "theme", aliases = ["use-theme", "tui-mode"], hide = true)]
    _looks: Vec<String>,
    #[arg(long = "no-themes", aliases = ["verbose", "offline"], hide = true, action = ArgAction::Count)]
    _switches: u8,
}

/// pi's short flags of several letters, which clap cannot express.
const LONG_FORMS: [(&str, &str); 8] = [
    ("-xt", "--exclude-tools"),
    ("-nbt", "--no-builtin-tools"),
    ("-nt", "--no-tools"),
    ("-ne", "--no-extensions"),
    ("-ns", "--no-skills"),
    ("-np", "--no-prompt-templates"),
    ("-nc", "--no-context-files"),
    ("-na", "--no-approve"),
];

impl Cli {
    /// Ends the process with status 2 if the usage is wrong.
    pub fn of_process() -> Self {
        Self::parse_from(with_pi_forms_rewritten(std::env::args_os()))
    }

    pub fn has_prompts(&self) -> bool {
        self.print || !self.messages.is_empty()
    }

    /// Whether stdin carries JSONL commands.
    pub fn reads_commands(&self) -> bool {
        if self.action.is_some() || self.export.is_some() || self.list_models.is_some() {
            return false;
        }
        let is_rpc = matches!(self.mode, None | Some(Mode::Rpc)) && !self.has_prompts();
        self.batch || is_rpc
    }

    /// The flags that apply, which are those of the subcommand if it has any.
    pub fn active_flags(&mut self) -> &mut Flags {
        match &mut self.action {
            Some(Action::Demo(flags) | Action::Doctor(flags)) => flags,
            Some(Action::Ticket(arguments)) => arguments.flags(),
            _ => &mut self.flags,
        }
    }
}

/// Rewrites the arguments that pi accepts and clap would not.
fn with_pi_forms_rewritten(mut arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut rewritten: Vec<OsString> = Vec::new();
    // These go after a `--`, where nothing is taken for a flag.
    let mut prompts = Vec::new();
    for argument in arguments.by_ref() {
        if argument == "--" {
            break;
        }
        let follows_print = rewritten.last().is_some_and(|last| last == "-p" || last == "--print");
        let starts_with_front_matter = argument.as_encoded_bytes().starts_with(b"---");
        if follows_print && starts_with_front_matter {
            prompts.push(argument);
        } else if let Some((_, long)) = LONG_FORMS.iter().find(|(short, _)| argument == *short) {
            rewritten.push(long.into());
        } else {
            rewritten.push(argument);
        }
    }
    prompts.extend(arguments);
    if !prompts.is_empty() {
        rewritten.push("--".into());
        rewritten.append(&mut prompts);
    }
    rewritten
}

impl Flags {
    pub fn start(&self) -> Start {
        match (&self.session, &self.fork, &self.session_id) {
            (Some(name), ..) => Start::Named(name.clone()),
            (_, Some(source), id) => Start::Fork {
                source: source.clone(),
                id: id.clone(),
            },
            (.., Some(id)) => Start::WithId(id.clone()),
            _ if self.continue_latest => Start::Latest,
            _ => Start::New,
        }
    }

    pub fn options(&self) -> Options {
        let names = |list: &[String]| {
            list.iter()
                .map(|name| name.trim().to_owned())
                .filter(|name| !name.is_empty())
                .collect::<Vec<_>>()
        };
        Options {
            provider: self.provider.clone(),
            model: self.model.clone(),
            model_scope: names(&self.models),
            thinking: self.thinking,
            api_key: self.api_key.clone().map(Into::into),
            base_url: self.base_url.clone(),
            api: self.api.clone(),
            context_window: self.context_window,
            no_session: self.no_session,
            session_dir: self.session_dir.clone(),
            tools: self.tools.as_deref().map(names),
            exclude_tools: names(&self.exclude_tools),
            no_builtin_tools: self.no_builtin_tools,
            no_tools: self.no_tools,
            permission_preset: self.permission_preset,
            permissions: self.permission.clone(),
            trust: (self.approve || self.no_approve).then_some(self.approve),
            skills: self.skill.clone(),
            no_skills: self.no_skills,
            templates: self.prompt_template.clone(),
            no_templates: self.no_prompt_templates,
            extensions: self.extension.clone(),
            no_extensions: self.no_extensions,
            worktree: None,
            skipped_extensions: Vec::new(),
            providers: Default::default(),
            no_mcp: self.no_mcp,
            no_context_files: self.no_context_files,
            system_prompt: self.system_prompt.clone(),
            append_system_prompt: self.append_system_prompt.clone(),
            profile: self.profile,
            prompt_blocks: names(&self.prompt_blocks),
            limits: Limits {
                turns: self.max_turns,
                tokens: self.max_tokens,
                cost: self.max_cost,
            },
            event_log: self
                .event_log
                .as_deref()
                .and_then(|path| std::path::absolute(path).ok()),
            output_schema: None,
            unattended: false,
        }
    }
}

fn web_address(text: &str) -> Result<String, &'static str> {
    let is_web = reqwest::Url::parse(text).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
    is_web
        .then(|| text.to_owned())
        .ok_or("expected a URL that starts with http:// or https://")
}

fn session_id(text: &str) -> Result<String, &'static str> {
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
    let has_plain_ends = [text.chars().next(), text.chars().last()]
        .iter()
        .all(|end| end.is_some_and(char::is_alphanumeric));
    (is_plain && has_plain_ends)
        .then(|| text.to_owned())
        .ok_or("use letters, digits, '.', '_' and '-', with a letter or digit at each end")
}

fn dollars(text: &str) -> Result<f64, &'static str> {
    text.trim_start_matches('$')
        .parse()
        .ok()
        .filter(|amount: &f64| *amount > 0.0 && amount.is_finite())
        .ok_or("expected an amount above 0, such as 2.50")
}
