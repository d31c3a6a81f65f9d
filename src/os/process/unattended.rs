//! Keeps git and similar programs from waiting for a person. A command can still set any of these variables itself.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};

/// With `true` as the editor, a program takes the text that it proposed, and gives up if it has none.
const VARIABLES: [(&str, &str); 13] = [
    ("EDITOR", "true"),
    ("VISUAL", "true"),
    ("GIT_EDITOR", "true"),
    ("GH_EDITOR", "true"),
    ("HGEDITOR", "true"),
    ("JJ_EDITOR", "true"),
    ("SVN_EDITOR", "true"),
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("GH_PAGER", "cat"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GCM_INTERACTIVE", "never"),
    ("GH_PROMPT_DISABLED", "1"),
];

pub(super) fn disable_prompts(variables: &mut BTreeMap<OsString, OsString>) {
    for (name, value) in VARIABLES {
        variables.insert(name.into(), value.into());
    }

    // `git -c sequence.editor=... rebase -i` is the usual way to script a rebase, and GIT_SEQUENCE_EDITOR would beat
    // it. So the editor is set as an earlier `-c` would set it, which only beats the configuration files.
    let mut git_options = OsString::new();
    if let Some(earlier) = variables.get(OsStr::new("GIT_CONFIG_PARAMETERS"))
        && !earlier.is_empty()
    {
        git_options.push(earlier);
        git_options.push(" ");
    }
    git_options.push("'sequence.editor=true'");
    variables.insert("GIT_CONFIG_PARAMETERS".into(), git_options);
    variables.remove(OsStr::new("GIT_SEQUENCE_EDITOR"));

    // Without a terminal, ssh and git ask for passwords in a window. Whoever sets SSH_ASKPASS_REQUIRE wants that.
    if !variables.contains_key(OsStr::new("SSH_ASKPASS_REQUIRE")) {
        variables.insert("SSH_ASKPASS_REQUIRE".into(), "never".into());
        variables.remove(OsStr::new("SSH_ASKPASS"));
    }
}
