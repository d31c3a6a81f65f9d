//! The command line. Every mode is a client of the same server, with the same commands and events.

mod args;
mod demo;
mod doctor;
mod driver;
mod engine;
mod event_log;
mod inputs;
mod one_shot;
mod packages;
mod progress;
mod ticket;

use std::io::{IsTerminal, Write};
use std::path::Path;

use args::{Action, Cli, Flags, Mode};
use clap::CommandFactory;
use driver::Driver;
use engine::Engine;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use crate::agent::OutputSchema;
use crate::config::{Environment, Options, files};
use crate::protocol::{ErrorCode, Failure, Outcome, VERSION, schema, text};
use crate::server::stdio;
use crate::session::Session;

const HINT: &str = "rang reads JSONL commands on stdin. Try {\"type\":\"prompt\",\"message\":\"Hello\"}, or end with Ctrl+D.\n\
                    For one answer: rang -p \"Hello\". For a tour: rang demo. For everything else: rang --help.";

/// How the process ends.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Status {
    Done = 0,
    Failed = 1,
    BadUsage = 2,
    Limit = 3,
    /// A ticket needs a person.
    Waiting = 4,
}

impl From<Outcome> for Status {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Completed => Self::Done,
            Outcome::Failed | Outcome::Aborted => Self::Failed,
            Outcome::Limit => Self::Limit,
        }
    }
}

/// Runs rang as the process's arguments say, and returns the exit status.
pub fn main() -> i32 {
    let cli = Cli::of_process();
    start_logging();
    allow_many_files();
    let result = (|| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let status = tokio::task::LocalSet::new().block_on(&runtime, run(cli));
        // A thread may be stuck writing to a reader that has stopped.
        runtime.shutdown_background();
        Ok(status)
    })();
    result
        .map_err(|error: std::io::Error| ErrorCode::IoError.because(error.to_string()))
        .flatten()
        .unwrap_or_else(|failure| {
            tell(&format!("rang: {failure}"));
            (match failure.code {
                ErrorCode::InvalidParams | ErrorCode::NotFound | ErrorCode::InvalidConfig => Status::BadUsage,
                ErrorCode::LimitReached => Status::Limit,
                _ => Status::Failed,
            }) as i32
        })
}

/// Each session holds a file open, and the usual limit is 1,024 or less.
fn allow_many_files() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    const WANTED: u64 = 10_240;
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    if current.is_some_and(|current| current < WANTED) {
        // With the old limit, the session that meets it says so.
        let _ = setrlimit(
            Resource::Nofile,
            Rlimit {
                current: Some(maximum.unwrap_or(WANTED).min(WANTED)),
                maximum,
            },
        );
    }
}

/// Warnings, and whatever `RUST_LOG` asks for, go to stderr.
fn start_logging() {
    let asked = std::env::var("RUST_LOG")
        .ok()
        .and_then(|filter| filter.parse::<Targets>().ok())
        .unwrap_or_default();
    let filter = if asked.would_enable("rang", &tracing::Level::WARN) {
        asked
    } else {
        asked.with_target("rang", LevelFilter::WARN)
    };
    let format = tracing_subscriber::fmt::layer()
        .without_time()
        .with_target(false)
        .with_writer(std::io::stderr)
        .log_internal_errors(false);
    tracing_subscriber::registry().with(format).with(filter).init();
}

/// One line for the person at the terminal.
fn tell(line: &str) {
    // With stderr closed there is nobody to tell.
    let _ = writeln!(std::io::stderr(), "{}", text::printable(line));
}

fn print(text: &str) -> Result<i32, Failure> {
    match stdio::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(Failure::io(Path::new("stdout"), error)),
        _ => Ok(0),
    }
}

fn bad_usage(message: impl Into<String>) -> Failure {
    ErrorCode::InvalidParams.because(message)
}

async fn run(mut cli: Cli) -> Result<i32, Failure> {
    if cli.version {
        return print(&format!("{VERSION}\n"));
    }
    // The copies are deleted when this function returns.
    let _copies = inputs::capture_streams(&mut cli)?;
    match cli.action.take() {
        Some(Action::Schema { write: None }) => print(&format!("{:#}\n", schema::any_record())),
        Some(Action::Schema { write: Some(folder) }) => {
            let write = |(name, schema)| std::fs::write(folder.join(name), format!("{schema:#}\n"));
            schema::files()
                .into_iter()
                .try_for_each(write)
                .map(|()| 0)
                .map_err(|error| Failure::io(&folder, error))
        }
        Some(Action::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "rang", &mut script);
            print(&String::from_utf8_lossy(&script))
        }
        Some(Action::Install { source }) => packages::install(&environment(&cli.flags)?, &source).await,
        Some(Action::Remove { source }) => packages::remove(&environment(&cli.flags)?, &source),
        Some(Action::List) => packages::list(&environment(&cli.flags)?),
        Some(Action::Demo(flags)) => demo::run(&flags).await,
        Some(Action::Doctor(flags)) => doctor::run(&flags).await,
        Some(Action::Ticket(arguments)) => Box::pin(ticket::run(arguments)).await,
        None => run_mode(cli).await,
    }
}

async fn run_mode(cli: Cli) -> Result<i32, Failure> {
    let (env, options) = surroundings(&cli.flags)?;
    if let Some(key) = &options.api_key {
        let _ = crate::os::cmdline::hide_argument(secrecy::ExposeSecret::expose_secret(key));
    }
    if let Some(search) = &cli.list_models {
        return doctor::list_models(&env, &options, search);
    }
    if let Some(file) = &cli.export {
        let output = cli.messages.first().map(|path| env.resolve(&env.cwd, path));
        let page = crate::export::write_html(&mut Session::view(&env.resolve(&env.cwd, file))?, output, &env.cwd)?;
        return print(&format!("{}\n", page.display()));
    }
    if cli.mode == Some(Mode::Rpc) && cli.has_prompts() {
        return Err(bad_usage("In RPC mode, prompts come as commands on stdin"));
    }
    if cli.batch {
        return batch(env, options, &cli.flags).await;
    }
    if !cli.reads_commands() {
        return one_shot::run(env, options, &cli).await;
    }
    if std::io::stdin().is_terminal() {
        tell(HINT);
    }
    let commands = stdio::read_commands();
    let (engine, server) = Engine::start(env, options, &cli.flags, |writer| writer).await?;
    server.serve(commands).await;
    Ok(engine.finish(Status::Done).await)
}

async fn batch(env: Environment, options: Options, flags: &Flags) -> Result<i32, Failure> {
    let mut driver = Driver::start(env, options, flags, |_| true).await?;
    let (mut commands, mut status, mut count) = (stdio::read_commands(), Status::Done, 0);
    while status == Status::Done
        && let Some(Some(input)) = driver.engine.stop.run_until_cancelled(commands.recv()).await
    {
        status = driver.run(input).await.report();
        count += 1;
    }
    if status != Status::Done {
        tell(&format!("rang: the batch stopped at command {count}"));
    } else if driver.has_waiting_ticket() {
        tell("rang: a ticket waits for an answer or an approval");
        status = Status::Waiting;
    }
    Ok(driver.finish(status).await)
}

fn environment(flags: &Flags) -> Result<Environment, Failure> {
    let mut env = Environment::of_process().map_err(|error| Failure::io(Path::new("the working folder"), error))?;
    if let Some(folder) = &flags.agent_dir {
        env.agent_dir = env.resolve(&env.cwd, folder);
        std::sync::Arc::make_mut(&mut env.vars).insert("PI_CODING_AGENT_DIR".into(), env.agent_dir.clone().into());
    }
    Ok(env)
}

fn surroundings(flags: &Flags) -> Result<(Environment, Options), Failure> {
    let env = environment(flags)?;
    if flags.resume {
        return Err(bad_usage(
            "--resume opens pi's session picker. Use --continue, or --session with a path or id.",
        ));
    }
    let mut options = flags.options();
    if let Some(path) = &flags.output_schema {
        let named = |problem: String| bad_usage(format!("{}: {problem}", path.display()));
        let text = inputs::read_text(path)?;
        let schema = serde_json::Value::from(files::parse_object(&text).map_err(named)?);
        if text.trim().is_empty() {
            return Err(named("the file is empty".into()));
        }
        OutputSchema::compile(schema.clone()).map_err(|failure| named(failure.message))?;
        options.output_schema = Some(schema);
    }
    Ok((env, options))
}
