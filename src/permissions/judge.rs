//! From a call to a verdict.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::Policy;
use super::bash_syntax::{Script, Simple};
use super::rules::{Action, CONTROL, EXTERNAL, UNCONFINED, permission_of};
use crate::config::files;
use crate::protocol::{Need, SandboxState};

/// A call, as far as permissions care.
pub enum Call<'a> {
    /// `read`, `grep`, `find` or `ls`, with the absolute path that it was given.
    Looks {
        tool: &'a str,
        path: PathBuf,
    },
    Changes(PathBuf),
    Runs {
        script: Script,
        unconfined: bool,
    },
    Other {
        tool: &'a str,
    },
}

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Allow,
    Ask(Vec<Need>),
    Deny(String),
}

/// What one part of a call needs, and what the rules say to that.
type Finding = (Action, Need);

fn need(permission: &str, pattern: &str, always: Option<String>) -> Need {
    Need {
        permission: permission.into(),
        pattern: pattern.into(),
        always,
    }
}

impl Policy {
    /// Deny beats ask, which beats allow. A saved approval only ever answers a question.
    pub fn judge(&self, call: &Call) -> Verdict {
        let mut findings = Vec::new();
        let named = match call {
            Call::Looks { tool, path } => {
                findings.push(self.for_path(permission_of(tool), path));
                findings.extend((*tool == "grep").then(|| self.read_exception(path)).flatten());
                Some(path).filter(|_| matches!(*tool, "read" | "grep"))
            }
            Call::Changes(path) => {
                self.for_change(path, &mut findings);
                Some(path)
            }
            Call::Runs { script, unconfined } => {
                self.for_command(script, *unconfined, &mut findings);
                None
            }
            Call::Other { tool } => {
                findings.push((self.rules.general_action(tool), need(tool, "*", Some("*".into()))));
                None
            }
        };
        if let Some(path) =
            named.filter(|path| self.sandbox != SandboxState::Off && self.zones().is_secret(&files::real_path(path)))
        {
            return Verdict::Deny(format!(
                "{} may hold credentials, and is closed to the model",
                path.display()
            ));
        }
        if let Some((_, denied)) = findings.iter().find(|(action, _)| *action == Action::Deny) {
            return Verdict::Deny(format!(
                "a permission rule denies {} for {}",
                denied.permission, denied.pattern
            ));
        }
        let asks = |action: Action| action == Action::Ask || (action == Action::AllowIfConfined && !self.is_confined());
        let mut seen = HashSet::new();
        let asked = findings
            .iter()
            .filter(|(action, _)| asks(*action))
            .map(|(_, need)| need);
        let mut needs = asked
            .filter(|need| seen.insert((&need.permission, &need.pattern, &need.always)))
            .cloned()
            .collect();
        self.approvals.remove_approved(&mut needs);
        if needs.is_empty() {
            Verdict::Allow
        } else {
            Verdict::Ask(needs)
        }
    }

    /// A link is judged both by its own name and by where it leads.
    fn for_path(&self, permission: &str, path: &Path) -> Finding {
        let real = files::real_path(path);
        let own = path
            .parent()
            .zip(path.file_name())
            .map(|(folder, name)| files::real_path(folder).join(name));
        let as_link = own
            .filter(|own| *own != real)
            .and_then(|own| self.rules.narrow_action(permission, &own));
        let name = self.rules.name_of(&real);
        let always = if permission == "grep" { "*".into() } else { name.clone() };
        (
            self.rules
                .path_action(permission, &real)
                .max(as_link.unwrap_or(Action::Allow)),
            need(permission, &name, Some(always)),
        )
    }

    /// A rule that singles a file out from reading holds for a search of it, and for a command that names it.
    fn read_exception(&self, path: &Path) -> Option<Finding> {
        let finding = self
            .rules
            .restricts("read", |_| true)
            .then(|| self.for_path("read", path))?;
        (finding.0 > self.rules.general_action("read")).then_some(finding)
    }

    fn for_change(&self, path: &Path, findings: &mut Vec<Finding>) {
        findings.push(self.for_path("edit", path));
        let (zones, real) = (self.zones(), files::real_path(path));
        if zones.is_control(path) || zones.is_control(&real) {
            findings.push(self.for_path(CONTROL, path));
        } else if !zones.is_writable(&real) {
            let folder = real.parent().filter(|folder| folder.parent().is_some());
            let always = folder.map_or(real.display().to_string(), |folder| format!("{}/*", folder.display()));
            findings.push((
                self.rules.path_action(EXTERNAL, &real),
                need(EXTERNAL, &real.to_string_lossy(), Some(always)),
            ));
        }
    }

    fn for_command(&self, script: &Script, unconfined: bool, findings: &mut Vec<Finding>) {
        let line = &script.line;
        let rules = &self.rules;
        if unconfined && self.is_confined() {
            findings.push((
                rules.general_action(UNCONFINED).max(Action::Ask),
                need(UNCONFINED, line, None),
            ));
        }
        // As under the default, where the sandbox does all the work.
        if self.is_confined()
            && ["bash", "read", "edit"]
                .iter()
                .all(|permission| rules.never_objects(permission))
        {
            return;
        }
        // What cannot be read through may be anything: no narrow allow covers it, and it may hide what a narrow rule forbids.
        if script.opaque || script.sets_risky_variable || script.commands.is_empty() {
            let hiding = if script.opaque && rules.restricts("bash", |_| true) {
                Action::Ask
            } else {
                Action::Allow
            };
            findings.push((rules.general_action("bash").max(hiding), need("bash", line, None)));
        }
        for command in &script.commands {
            let (typed, plain) = (command.words.join(" "), plain_words(command));
            let action = rules
                .action("bash", &[&typed])
                .max(rules.narrow_command_action(&plain.join(" ")));
            let may_hide = !command.is_literal && rules.restricts("bash", |pattern| could_expand_to(&plain, pattern));
            // An approval must not cover what may turn out to be denied.
            let always = (!typed.contains('\n') && !may_hide)
                .then(|| format!("{} *", command.words[..arity(&command.words)].join(" ")));
            findings.push((
                action.max(if may_hide { Action::Ask } else { Action::Allow }),
                need("bash", &typed, always),
            ));
            let paths = command.words[1..].iter().map(|word| self.env.resolve(&self.cwd, word));
            findings.extend(
                paths
                    .filter(|path| rules.restricts("read", |_| true) && path.is_file())
                    .filter_map(|path| self.read_exception(&path)),
            );
        }
        for target in &script.redirects {
            let path = self.env.resolve(&self.cwd, target);
            if target.contains(['$', '`', '*']) {
                findings.extend(
                    (!self.is_confined()).then(|| (rules.general_action(EXTERNAL), need(EXTERNAL, target, None))),
                );
            } else if !self.is_confined()
                && !self.zones().is_scratch(&files::real_path(&path))
                && !target.starts_with("/dev/")
            {
                self.for_change(&path, findings);
            } else if files::real_path(&path).starts_with(&self.zones().root) {
                findings.push(self.for_path("edit", &path));
            }
        }
    }
}

/// A command as a rule would name it: the program without its folder, and git without the options before its subcommand.
fn plain_words(command: &Simple) -> Vec<&str> {
    let mut rest = &command.words[1..];
    while let ("git", [option, after @ ..]) = (command.program(), rest) {
        rest = match option.as_str() {
            "-C" | "-c" | "--git-dir" | "--work-tree" | "--namespace" => after.get(1..).unwrap_or_default(),
            other if other.starts_with('-') => after,
            _ => break,
        };
    }
    [command.program()]
        .into_iter()
        .chain(rest.iter().map(String::as_str))
        .collect()
}

/// Whether a pattern for this program agrees with the command up to the first word that the shell expands.
fn could_expand_to(words: &[&str], pattern: &str) -> bool {
    let arguments = words[1..]
        .iter()
        .take_while(|word| !word.contains(['$', '`', '*', '?', '[', '{']));
    let known: String = words[..1]
        .iter()
        .chain(arguments)
        .flat_map(|word| [word, " "])
        .collect();
    let fixed = pattern.split(['*', '?']).next().unwrap_or_default();
    fixed.contains(' ') && (known.starts_with(fixed) || fixed.starts_with(&known))
}

/// How many words say what a command does, and so how many "Allow always" keeps.
fn arity(words: &[String]) -> usize {
    const TWO: &str = "git npm pnpm yarn bun deno cargo go make docker podman kubectl helm pip pip3 uv poetry python python3 node npx \
                       terraform dotnet mvn gradle brew apt apt-get systemctl bash sh";
    let wanted = match (words[0].as_str(), words.get(1).map_or("", String::as_str)) {
        ("aws" | "az" | "gcloud" | "gh", _)
        | ("npm" | "pnpm" | "yarn" | "bun" | "uv" | "poetry", "run")
        | ("git", "config" | "remote" | "stash")
        | ("cargo", "add" | "run")
        | ("docker" | "podman", "compose")
        | ("python" | "python3", "-m") => 3,
        // An option in second place says nothing of what follows it, as in `git -C d push`.
        (program, second) if TWO.split_whitespace().any(|known| known == program) => {
            if second.starts_with('-') {
                words.len()
            } else {
                2
            }
        }
        _ => 1,
    };
    wanted.min(words.len())
}
