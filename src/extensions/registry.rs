//! Takes the registrations of a client or an extension, and calls the tools among them.

use std::rc::Rc;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;

use crate::agent::{Agent, Invocation, Tool};
use crate::host::{AskError, Peer};
use crate::protocol::command::{
    RegisterCommand, RegisterHook, RegisterProvider, RegisterTool, Subscribe, ToolResponse,
};
use crate::protocol::{Command, ErrorCode, Event, Failure, ToolOutput, ToolSpec, reply};

const DEFAULT_TOOL_TIMEOUT_MS: u64 = 120_000;

fn invalid(message: impl Into<String>) -> Failure {
    ErrorCode::InvalidParams.because(message)
}

/// Providers refuse any other name, and would do so with every request.
fn check_name(name: &str) -> Result<(), Failure> {
    let is_plain = name
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    (is_plain && (1..=64).contains(&name.len()))
        .then_some(())
        .ok_or_else(|| invalid(format!("The name \"{name}\" must be 1 to 64 letters, digits, _ or -")))
}

pub fn add_tool(
    agent: &Agent,
    peer: &Rc<Peer>,
    RegisterTool {
        name,
        description,
        mut parameters,
        timeout_ms,
    }: RegisterTool,
) -> Result<(), Failure> {
    check_name(&name)?;
    if parameters.entry("type").or_insert("object".into()) != "object" {
        return Err(invalid("parameters must be the schema of an object"));
    }
    parameters.entry("properties").or_insert(serde_json::json!({}));
    let spec = ToolSpec {
        name: name.clone(),
        description,
        parameters: parameters.into(),
    };
    let tool = PeerTool {
        peer: peer.clone(),
        spec,
        timeout_ms: timeout_ms.unwrap_or(DEFAULT_TOOL_TIMEOUT_MS),
    };
    let mut tools = agent.additions.tools.borrow_mut();
    tools.retain(|(_, known, _)| *known != name);
    tools.push((Some(peer.clone()), name, Rc::new(tool)));
    agent.prefix_changed();
    Ok(())
}

pub fn add_command(agent: &Agent, peer: &Rc<Peer>, command: RegisterCommand) -> Result<(), Failure> {
    check_name(&command.name)?;
    let mut commands = agent.additions.commands.borrow_mut();
    commands.retain(|(_, known)| known.name != command.name);
    commands.push((peer.clone(), command));
    Ok(())
}

/// A peer has one hook of each kind, so registering again replaces it.
pub fn add_hook(agent: &Agent, peer: &Rc<Peer>, hook: RegisterHook) {
    let mut hooks = agent.additions.hooks.borrow_mut();
    hooks.retain(|(owner, known)| !(Rc::ptr_eq(owner, peer) && known.hook == hook.hook));
    hooks.push((peer.clone(), hook));
}

pub fn add_listener(agent: &Agent, peer: &Rc<Peer>, Subscribe { events }: Subscribe) -> Result<(), Failure> {
    if let Some(unknown) = events.iter().find(|name| !Event::NAMES.contains(&name.as_str())) {
        return Err(invalid(format!("There is no event named {unknown}")));
    }
    let mut listeners = agent.additions.listeners.borrow_mut();
    listeners.retain(|(known, _)| !Rc::ptr_eq(known, peer));
    // Whoever opened the session gets all of its events anyway.
    listeners.extend((!Rc::ptr_eq(&peer.sink, &agent.host.sink)).then(|| (peer.clone(), events)));
    Ok(())
}

pub fn add_provider(
    agent: &Agent,
    RegisterProvider { name, config }: RegisterProvider,
) -> Result<reply::Models, Failure> {
    check_name(&name)?;
    crate::models::check_provider(&name, &config).map_err(invalid)?;
    agent.host.add_provider(name.clone(), config);
    agent.reload()?;
    agent.choose_again(&name);
    Ok(reply::Models {
        models: agent.project().models.of_provider(&name),
    })
}

struct PeerTool {
    peer: Rc<Peer>,
    spec: ToolSpec,
    timeout_ms: u64,
}

impl Tool for PeerTool {
    fn spec(&self, _: &Agent) -> ToolSpec {
        self.spec.clone()
    }

    fn is_default(&self, _: &Agent) -> bool {
        true
    }

    fn may_change_files(&self) -> bool {
        true
    }

    fn run<'a>(
        &'a self,
        Invocation {
            agent, call, cancel, ..
        }: Invocation<'a>,
    ) -> LocalBoxFuture<'a, Result<ToolOutput, String>> {
        let question = |id| Event::ToolRequest {
            id,
            tool_call_id: call.id.clone(),
            tool_name: call.name.clone(),
            args: call.arguments.clone(),
        };
        async move {
            match agent
                .ask_peer(
                    &self.peer,
                    &format!("tool:{}", call.name),
                    question,
                    self.timeout_ms,
                    cancel,
                )
                .await
            {
                Ok(Command::ToolResponse(ToolResponse {
                    content,
                    is_error,
                    details,
                })) => {
                    let content = agent
                        .sendable(content.0)
                        .map_err(|problem| format!("The tool's answer was malformed: {problem}"))?;
                    Ok(ToolOutput {
                        content,
                        details,
                        structured_content: None,
                        is_error: is_error == Some(true),
                    })
                }
                Ok(other) => Err(format!("The tool answered with {}", other.name())),
                Err(AskError::Aborted) => Err("The call was aborted".into()),
                Err(error) => Err(format!("The tool failed: {error}")),
            }
        }
        .boxed_local()
    }
}
