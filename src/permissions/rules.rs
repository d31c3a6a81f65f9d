//! Rules of the form permission, pattern, action: reading them, and finding the one that applies.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::config::{Config, Environment, Layer, Options, files};
use crate::protocol::reply::Scope;
use crate::protocol::{ErrorCode, Failure, Preset};

pub(super) const EXTERNAL: &str = "external_directory";
/// A write to what git or rang will later obey.
pub(super) const CONTROL: &str = "control_file";
pub(super) const UNCONFINED: &str = "unconfined";
const KNOWN: [&str; 13] = [
    "read",
    "edit",
    "write",
    "bash",
    "grep",
    "list",
    "find",
    "todo",
    "recall",
    "boomerang",
    EXTERNAL,
    CONTROL,
    UNCONFINED,
];

/// In order of strictness.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Action {
    Allow,
    /// What presets say of bash: allow in the sandbox, and ask where there is none.
    AllowIfConfined,
    Ask,
    Deny,
}

#[derive(Debug)]
struct Rule {
    permission: String,
    pattern: String,
    action: Action,
}

#[derive(Debug)]
pub(super) struct Rules {
    /// The one that decides the sandbox.
    pub preset: Preset,
    user: Vec<Rule>,
    /// These can only make the user's stricter.
    project: Vec<Rule>,
    flags: Vec<Rule>,
    root: PathBuf,
}

pub(super) fn permission_of(tool: &str) -> &str {
    match tool {
        "write" => "edit",
        "find" | "ls" => "list",
        other => other,
    }
}

fn rules_of(preset: Preset) -> Vec<Rule> {
    use Action::{Allow, AllowIfConfined, Ask, Deny};
    let rules: &[(&str, Action)] = match preset {
        Preset::FullAccess => &[("*", Allow)],
        Preset::Workspace => &[("*", Allow), ("bash", AllowIfConfined), (EXTERNAL, Ask), (CONTROL, Ask)],
        Preset::Ask => &[("*", Ask)],
        Preset::ReadOnly => &[
            ("*", Ask),
            ("read", Allow),
            ("list", Allow),
            ("grep", Allow),
            ("todo", Allow),
            ("recall", Allow),
            ("boomerang", Allow),
            ("bash", AllowIfConfined),
            ("edit", Deny),
            (EXTERNAL, Deny),
            (CONTROL, Deny),
            (UNCONFINED, Deny),
        ],
    };
    rules
        .iter()
        .map(|(permission, action)| Rule {
            permission: (*permission).into(),
            pattern: "*".into(),
            action: *action,
        })
        .collect()
}

impl Rules {
    pub fn load(env: &Environment, options: &Options, config: &Config) -> Result<Self, Failure> {
        let invalid =
            |source: String| move |problem: String| ErrorCode::InvalidConfig.because(format!("{source}: {problem}"));
        let mut rules = Self {
            preset: Preset::Workspace,
            user: rules_of(Preset::Workspace),
            project: Vec::new(),
            flags: Vec::new(),
            root: files::real_path(&config.cwd),
        };
        for layer in &config.layers {
            let (preset, own) = from_settings(layer, env).map_err(invalid(layer.path().display().to_string()))?;
            let (preset_now, list) = match layer.scope {
                Scope::Project => (preset.max(Some(rules.preset)), &mut rules.project),
                _ => (preset, &mut rules.user),
            };
            list.extend(preset.into_iter().flat_map(rules_of).chain(own));
            rules.preset = preset_now.unwrap_or(rules.preset);
        }
        rules.preset = options.permission_preset.unwrap_or(rules.preset);
        rules
            .flags
            .extend(options.permission_preset.into_iter().flat_map(rules_of));
        for flag in &options.permissions {
            rules
                .flags
                .extend(from_flag(flag, env).map_err(invalid("--permission".into()))?);
        }
        Ok(rules)
    }

    /// In each list the last match wins.
    fn decide(&self, permission: &str, applies: impl Fn(&Rule) -> bool) -> Option<Action> {
        let last = |rules: &[Rule]| {
            rules
                .iter()
                .rfind(|rule| wildcard(&rule.permission, permission) && applies(rule))
                .map(|rule| rule.action)
        };
        last(&self.flags).or_else(|| last(&self.user).max(last(&self.project)))
    }

    /// `names` are spellings of one subject.
    pub fn action(&self, permission: &str, names: &[&str]) -> Action {
        self.decide(permission, |rule| names.iter().any(|name| matches(&rule.pattern, name)))
            .unwrap_or(Action::Ask)
    }

    /// What applies to a subject that no pattern but `*` can be trusted to describe.
    pub fn general_action(&self, permission: &str) -> Action {
        self.decide(permission, |rule| rule.pattern == "*")
            .unwrap_or(Action::Ask)
    }

    /// How rules and questions name a path: relative if it is in the workspace.
    pub fn name_of(&self, path: &Path) -> String {
        match path.strip_prefix(&self.root) {
            Ok(inside) if inside.as_os_str().is_empty() => ".".into(),
            inside => inside.unwrap_or(path).to_string_lossy().into(),
        }
    }

    pub fn path_action(&self, permission: &str, path: &Path) -> Action {
        self.action(permission, &[&self.name_of(path), &path.to_string_lossy()])
    }

    /// The action for a path, if it is not just the one for every path.
    pub fn narrow_action(&self, permission: &str, path: &Path) -> Option<Action> {
        Some(self.path_action(permission, path)).filter(|action| *action != self.general_action(permission))
    }

    /// The action for a command, if it is not just the one for every command.
    pub fn narrow_command_action(&self, command: &str) -> Action {
        Some(self.action("bash", &[command]))
            .filter(|action| *action != self.general_action("bash"))
            .unwrap_or(Action::Allow)
    }

    /// The rules for a permission that no later `*` rule has overridden, the last `*` rule included.
    fn in_force<'a>(&'a self, permission: &'a str) -> impl Iterator<Item = &'a Rule> {
        let since_general = move |rules: &'a [Rule]| {
            let own: Vec<_> = rules
                .iter()
                .filter(|rule| wildcard(&rule.permission, permission))
                .collect();
            let general = own.iter().rposition(|rule| rule.pattern == "*");
            (general.is_some(), own[general.unwrap_or(0)..].to_vec())
        };
        let (overrides, flags) = since_general(&self.flags);
        let earlier = [&self.user, &self.project]
            .into_iter()
            .filter(move |_| !overrides)
            .flat_map(move |rules| since_general(rules).1);
        earlier.chain(flags)
    }

    /// Whether a rule with a pattern of this kind asks or denies.
    pub fn restricts(&self, permission: &str, pattern: impl Fn(&str) -> bool) -> bool {
        self.in_force(permission)
            .any(|rule| rule.pattern != "*" && rule.action >= Action::Ask && pattern(&rule.pattern))
    }

    pub fn never_objects(&self, permission: &str) -> bool {
        self.in_force(permission).all(|rule| rule.action < Action::Ask)
    }

    pub fn always_denies(&self, permission: &str) -> bool {
        self.general_action(permission) == Action::Deny
            && self
                .in_force(permission)
                .all(|rule| rule.pattern == "*" || rule.action == Action::Deny)
    }
}

/// `git *` also matches a bare `git`.
fn matches(pattern: &str, value: &str) -> bool {
    wildcard(pattern, value) || pattern.strip_suffix(" *").is_some_and(|bare| wildcard(bare, value))
}

/// `*` is any run of characters, `/` too, and `?` is one.
fn wildcard(pattern: &str, value: &str) -> bool {
    let (mut pattern, mut value, mut retry) = (pattern.chars(), value.chars(), None);
    loop {
        let unread = value.clone();
        match (pattern.next(), value.next()) {
            (Some('*'), _) if pattern.as_str().is_empty() => return true,
            (Some('*'), _) => (retry, value) = (Some((pattern.clone(), unread.clone())), unread),
            (None, None) => return true,
            (Some(wanted), Some(found)) if wanted == '?' || wanted == found => {}
            _ => match retry
                .as_mut()
                .and_then(|(after_star, rest)| rest.next().map(|_| (after_star.clone(), rest.clone())))
            {
                Some(again) => (pattern, value) = again,
                None => return false,
            },
        }
    }
}

fn from_settings(layer: &Layer, env: &Environment) -> Result<(Option<Preset>, Vec<Rule>), String> {
    let preset = layer.values.get("permissionPreset").map(|name| {
        let known = name.as_str().and_then(|name| name.parse::<Preset>().ok());
        known.ok_or(format!(
            "permissionPreset {name} is not one of full-access, workspace, read-only, ask"
        ))
    });
    let word = |value: &Value| value.as_str().map_or(value.to_string(), String::from);
    let mut rules = Vec::new();
    match layer.values.get("permission") {
        None => {}
        Some(Value::Object(permissions)) => {
            for (permission, value) in permissions {
                match value {
                    Value::Object(patterns) => {
                        for (pattern, action) in patterns {
                            rules.push(rule(permission, pattern, &word(action), env)?);
                        }
                    }
                    action => rules.push(rule(permission, "*", &word(action), env)?),
                }
            }
        }
        Some(action) => rules.push(rule("*", "*", &word(action), env)?),
    }
    Ok((preset.transpose()?, rules))
}

/// `tool=action` or `tool:pattern=action`, with commas between several.
fn from_flag(flag: &str, env: &Environment) -> Result<Vec<Rule>, String> {
    let parse = |entry: &str| {
        let (subject, action) = entry
            .rsplit_once('=')
            .ok_or(format!("\"{entry}\" is not tool=action or tool:pattern=action"))?;
        let (permission, pattern) = subject.split_once(':').unwrap_or((subject, "*"));
        rule(permission.trim(), pattern.trim(), action.trim(), env)
    };
    flag.split(',').map(parse).collect()
}

fn rule(permission: &str, pattern: &str, action: &str, env: &Environment) -> Result<Rule, String> {
    let action = match action {
        "allow" => Action::Allow,
        "ask" => Action::Ask,
        "deny" => Action::Deny,
        other => {
            return Err(format!(
                "the action \"{other}\" for {permission} is not one of allow, ask, deny"
            ));
        }
    };
    if permission.is_empty()
        || pattern.is_empty()
        || permission.contains(|c: char| !c.is_ascii_alphanumeric() && !"_-*?".contains(c))
    {
        return Err(format!(
            "\"{permission}\" with the pattern \"{pattern}\" is not a tool and a pattern"
        ));
    }
    // Any name could be a tool that a client registers later, so only a near miss is taken for a slip.
    if let Some(meant) = KNOWN
        .iter()
        .find(|known| is_slip(permission, known))
        .filter(|_| !KNOWN.contains(&permission))
    {
        return Err(format!(
            "there is no permission \"{permission}\"; did you mean \"{meant}\"?"
        ));
    }
    let at_home = ["~", "$HOME"]
        .iter()
        .find_map(|home| pattern.strip_prefix(home))
        .filter(|rest| rest.is_empty() || rest.starts_with('/'));
    let pattern = match at_home {
        Some(rest) => format!("{}{rest}", files::real_path(&env.home).display()),
        None if permission == "bash" => pattern.to_owned(),
        None => pattern.trim_start_matches("./").to_owned(),
    };
    Ok(Rule {
        permission: permission_of(permission).to_owned(),
        pattern,
        action,
    })
}

/// Other case or separators, letters swapped, or one letter too many or too few.
fn is_slip(typed: &str, known: &str) -> bool {
    let letters = |word: &str| {
        word.to_lowercase()
            .chars()
            .filter(|c| !"_-".contains(*c))
            .collect::<Vec<_>>()
    };
    let (mut typed_letters, mut known_letters) = (letters(typed), letters(known));
    let one_more =
        |long: &[char], short: &[char]| (1..long.len()).any(|at| [&long[..at], &long[at + 1..]].concat() == short);
    let differs_by_one = one_more(&typed_letters, &known_letters) || one_more(&known_letters, &typed_letters);
    let starts_alike = typed_letters.first() == known_letters.first();
    typed_letters.sort_unstable();
    known_letters.sort_unstable();
    !typed.contains(['*', '?']) && starts_alike && (differs_by_one || typed_letters == known_letters)
}
