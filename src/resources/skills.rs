//! Skills: the name and description go in the system prompt, and the body is read on demand.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::front_matter::Markdown;
use super::sources::{Sources, markdown_files};
use crate::config::{Findings, files};
use crate::protocol::reply::{Scope, SourceInfo};
use crate::protocol::{ErrorCode, Failure, text};

const FILE_NAME: &str = "SKILL.md";
/// The limit of the Agent Skills specification.
const MAX_DESCRIPTION_CHARS: usize = 1024;

/// The skill that teaches the model to extend rang. `read` takes its path like a file's.
pub const BUILT_IN_SKILL: &str = include_str!("write-extension.md");
pub const BUILT_IN_SKILL_PATH: &str = "builtin:write-extension";

#[derive(Debug, Clone)]
pub struct Skill {
    pub name: String,
    pub description: String,
    /// Whether only `/skill:name` loads it.
    pub hidden_from_model: bool,
    pub source: SourceInfo,
}

pub(super) fn load(sources: &Sources, findings: &mut Findings) -> Vec<Skill> {
    let (mut skills, mut owners) = (Vec::new(), HashMap::<String, PathBuf>::new());
    for source in &sources.usable {
        for path in skill_files(&source.path)
            .into_iter()
            .filter(|path| sources.admits(source, path))
        {
            let Some(skill) = read(&path, source.info(&path), findings) else {
                continue;
            };
            match owners.get(&skill.name) {
                Some(owner) if files::real_path(owner) == files::real_path(&path) => {}
                Some(owner) => findings.warn(
                    &path,
                    format_args!("{} has the same name and is used instead", owner.display()),
                ),
                None => {
                    owners.insert(skill.name.clone(), path);
                    skills.push(skill);
                }
            }
        }
    }
    skills
}

/// Each outermost `SKILL.md`, and loose Markdown files directly in `root`.
fn skill_files(root: &Path) -> Vec<PathBuf> {
    let all = markdown_files(root);
    let folders: HashSet<_> = all
        .iter()
        .filter(|path| path.ends_with(FILE_NAME))
        .filter_map(|path| path.parent())
        .collect();
    let is_skill = |path: &&PathBuf| match path.ends_with(FILE_NAME) {
        true => !path.ancestors().skip(2).any(|folder| folders.contains(folder)),
        false => *path == root || (path.parent() == Some(root) && !folders.contains(root)),
    };
    all.iter().filter(is_skill).cloned().collect()
}

fn read(path: &Path, source: SourceInfo, findings: &mut Findings) -> Option<Skill> {
    let text = files::read_text(path, findings)
        .map_err(|error| findings.warn(path, error))
        .ok()?;
    let (file, is_declared) = (Markdown::parse(&text), path.ends_with(FILE_NAME));
    let Some(description) = file.get("description") else {
        if is_declared {
            findings.warn(path, "a skill needs a description in its front matter; skipped");
        }
        return None;
    };
    if description.chars().count() > MAX_DESCRIPTION_CHARS {
        findings.warn(
            path,
            format_args!("the description is cut to {MAX_DESCRIPTION_CHARS} characters"),
        );
    }
    let named_after = if is_declared {
        path.parent()?.file_name()
    } else {
        path.file_stem()
    };
    Some(Skill {
        name: file.get("name").or(named_after?.to_str())?.to_owned(),
        description: text::clip(description, MAX_DESCRIPTION_CHARS).into(),
        hidden_from_model: file
            .get("disable-model-invocation")
            .is_some_and(|value| value.eq_ignore_ascii_case("true")),
        source,
    })
}

/// A loaded skill, or else the one in a folder of that name, which may be new or lack a description.
pub(super) fn find(loaded: &[Skill], sources: &Sources, name: &str, findings: &mut Findings) -> Result<Skill, Failure> {
    if let Some(skill) = loaded.iter().find(|skill| skill.name == name) {
        return Ok(skill.clone());
    }
    let in_folder =
        |root: &Path| Some(root.join(super::templates::relative(name)?).join(FILE_NAME)).filter(|path| path.is_file());
    for source in &sources.usable {
        if let Some(path) = in_folder(&source.path).filter(|path| sources.admits(source, path)) {
            let bare = Skill {
                name: name.into(),
                description: String::new(),
                hidden_from_model: true,
                source: source.info(&path),
            };
            return Ok(read(&path, bare.source.clone(), findings).unwrap_or(bare));
        }
    }
    if sources.untrusted.iter().any(|root| in_folder(root).is_some()) {
        return Err(super::untrusted("Skill", name));
    }
    Err(ErrorCode::NotFound.because(format!("Skill \"{name}\" not found")))
}

impl Skill {
    pub(super) fn built_in() -> Self {
        Self {
            name: "write-extension".into(),
            description: "Give yourself a new tool, slash command or hook.".into(),
            hidden_from_model: false,
            source: SourceInfo {
                path: BUILT_IN_SKILL_PATH.into(),
                source: "builtin".into(),
                scope: Scope::Temporary,
                origin: "top-level".into(),
            },
        }
    }

    /// The tag is in pi's form, which its clients fold away.
    pub(super) fn block(&self, findings: &mut Findings) -> Result<String, Failure> {
        let (name, path) = (&self.name, Path::new(&self.source.path));
        if self.source.path == BUILT_IN_SKILL_PATH {
            return Ok(format!(
                "<skill name=\"{name}\" location=\"{BUILT_IN_SKILL_PATH}\">\n{BUILT_IN_SKILL}</skill>"
            ));
        }
        let text = files::read_text(path, findings).map_err(|error| Failure::io(path, error))?;
        let (folder, body) = (path.parent().unwrap_or(path).display(), Markdown::parse(&text).body);
        Ok(format!(
            "<skill name=\"{name}\" location=\"{}\">\nIts relative paths start at {folder}.\n\n{body}\n</skill>",
            path.display()
        ))
    }
}

/// The name and file of the skill that a message hands to the model.
pub fn skill_named_in(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = text.strip_prefix("<skill name=\"")?.split_once("\" location=\"")?;
    Some((name, rest.split_once("\">")?.0))
}
