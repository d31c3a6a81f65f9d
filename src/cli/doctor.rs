//! `rang doctor` and `--list-models`: what is set up, and what is wrong with it. Nothing is sent anywhere.

use tokio_util::sync::CancellationToken;

use super::{Flags, print, surroundings};
use crate::config::{Environment, Findings, Options};
use crate::host::Host;
use crate::models::Models;
use crate::protocol::{Failure, SandboxState, VERSION, json, text};
use crate::server::{self, EventFilter, Writer};

pub(super) async fn run(flags: &Flags) -> Result<i32, Failure> {
    let (env, options) = surroundings(flags)?;
    let silent = Writer::spawn(std::io::sink(), EventFilter::default(), CancellationToken::new());
    let (host, _) = Host::new(
        env,
        Options {
            no_session: true,
            ..options
        },
        silent,
    );
    host.hold_warnings();
    let conversation = server::open_first(&host, &flags.start()).await?;
    let (agent, loaded) = (&conversation.agent, conversation.loaded());
    let (setup, prefix, shell) = (agent.project(), agent.prefix(), agent.shell());
    let (models, mut problems) = (&setup.models, host.take_warnings());
    problems.extend(
        loaded
            .warnings
            .iter()
            .filter(|warning| !problems.contains(warning))
            .cloned()
            .collect::<Vec<_>>(),
    );

    let model = agent.model().map_err(|failure| problems.push(failure.message)).ok();
    let mut providers = Vec::new();
    for provider in models.providers() {
        match models.check_key(provider) {
            Ok(()) => providers.push(format!(
                "{provider}: {} model(s), {}",
                models.of_provider(provider).len(),
                models.key_origin(provider)
            )),
            Err(failure) if models.is_configured(provider) && model.is_some() => problems.push(failure.message),
            Err(_) => {}
        }
    }
    if shell.run("true", None, &CancellationToken::new()).await.is_err() {
        problems.push(format!("The shell {} cannot be started", shell.program.display()));
    }
    let enforced = setup.policy.state();
    let sandbox = match enforced.sandbox {
        SandboxState::Landlock => "commands in a Landlock sandbox",
        SandboxState::Unavailable => "no sandbox, so commands ask first",
        SandboxState::Off => "no sandbox",
    };
    let places = setup.policy.places();
    let [writable, closed] =
        [places.writable, places.secret].map(|paths| paths.iter().map(|path| path.display().to_string()).collect());
    let trust = if loaded.trusted { "trusted" } else { "not trusted" };
    let tools: Vec<_> = prefix.specs.iter().map(|spec| spec.name.as_str()).collect();
    let mut report = format!("rang {VERSION}\n\n");
    for (name, value) in [
        ("Agent folder", host.env.agent_dir.display().to_string()),
        ("Working folder", format!("{} ({trust})", setup.config.cwd.display())),
        (
            "Model",
            model.map_or("none".into(), |model| {
                format!("{model}, thinking {}", agent.selection().thinking().name())
            }),
        ),
        ("Tools", tools.join(", ")),
        (
            "System prompt",
            format!("about {} tokens with the tools", prefix.tokens),
        ),
        (
            "Permissions",
            format!(
                "{}, with {sandbox}",
                json::to_string(&enforced.preset).trim_matches('"')
            ),
        ),
        ("Shell", shell.program.display().to_string()),
    ] {
        report += &format!("{name:16}{value}\n");
    }
    for (title, lines) in [
        ("Files read", &loaded.files),
        ("Providers ready", &providers),
        ("Skills", &loaded.skills),
        ("Templates", &loaded.templates),
        ("Extensions", &loaded.extensions),
        ("Writable without a question", &writable),
        ("Closed to the model", &closed),
        ("Problems", &problems),
    ] {
        report += &format!(
            "\n{title}\n  {}\n",
            if lines.is_empty() {
                "none".into()
            } else {
                lines.join("\n  ")
            }
        );
    }
    print(&text::printable(&report)).map(|_| i32::from(!problems.is_empty()))
}

pub(super) fn list_models(env: &Environment, options: &Options, search: &str) -> Result<i32, Failure> {
    let mut findings = Findings::default();
    let models = Models::load(env, options, &mut findings);
    findings.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    let mut available = models.available();
    if available.is_empty() {
        return Err(models.none_set_up());
    }
    available.retain(|model| {
        format!("{model} {}", model.name)
            .to_lowercase()
            .contains(&search.to_lowercase())
    });
    let width = available
        .iter()
        .map(|model| model.to_string().len())
        .max()
        .unwrap_or_default();
    let mut table = format!(
        "{:width$}  {:>9}  {:>7}  {:>7}  {:>7}  thinking  images\n",
        "model", "window", "output", "$/M in", "$/M out"
    );
    for model in available {
        let yes_no = |flag| if flag { "yes" } else { "no" };
        let (name, thinking, images) = (model.to_string(), yes_no(model.reasoning), yes_no(model.sees_images()));
        let (window, output, prices) = (model.context_window, model.max_tokens, &model.cost);
        table += &format!(
            "{name:width$}  {window:>9}  {output:>7}  {:>7.2}  {:>7.2}  {thinking:8}  {images}\n",
            prices.input, prices.output
        );
    }
    print(&text::printable(&table))
}
