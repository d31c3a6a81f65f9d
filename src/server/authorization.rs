//! What an extension that came with a project may ask. It is confined, and must not get rang to act beyond that.

use crate::models::REPLAY;
use crate::protocol::Command;

pub(super) fn project_extension_may(command: &Command) -> bool {
    // Replay reads whatever file its id names.
    let names_replay = |names: [Option<&String>; 2]| names.into_iter().flatten().any(|name| name.starts_with(REPLAY));
    match command {
        Command::OpenSession(open) => {
            open.cwd.is_none()
                && open.session_path.is_none()
                && !names_replay([open.provider.as_ref(), open.model_id.as_ref()])
        }
        Command::SetModel(set) => !names_replay([Some(&set.provider), None]),
        Command::RegisterTool(_)
        | Command::RegisterCommand(_)
        | Command::RegisterHook(_)
        | Command::Subscribe(_)
        | Command::ExtensionReady(_)
        | Command::AppendEntry(_)
        | Command::SendMessage(_)
        | Command::UiRequest(_)
        | Command::Prompt(_)
        | Command::Steer(_)
        | Command::FollowUp(_)
        | Command::Abort(_)
        | Command::ClearQueue(_)
        | Command::Compact(_)
        | Command::SetThinkingLevel(_)
        | Command::SetLabel(_)
        | Command::SetSessionName(_)
        | Command::NavigateTree(_)
        | Command::Boomerang(_)
        | Command::BoomerangCancel(_)
        | Command::BoomerangAnchor(_)
        | Command::BoomerangAuto(_)
        | Command::CloseSession(_)
        | Command::ListSessions(_) => true,
        other => other.name().starts_with("get_"),
    }
}
