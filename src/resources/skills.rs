//! Skills: the name and description go in the system prompt, and the body is read on demand.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::front_matter::Markdown;
use super::sources::{SHARED_SKILLS, Sources};
use super::walk::{contained_path, markdown_files};
use crate::config::{Findings, files, trust};
use crate::protocol::reply::{Scope, SourceInfo};
use crate::protocol::{ErrorCode, Failure, text};

const FILE_NAME: &str = "SKILL.md";
/// The limit of the Agent Skills specification.
const MAX_DESCRIPTION_CHARS: usize = 1024;

/// A skill that is part of rang. `read` takes its path like a file's.
pub struct BuiltInSkill {
    path: &'static str,
    pub text: &'static str,
    /// A tool that the model is given only once it has read the skill.
    pub needed_tool: &'static str,
}

/// Teaches the model to extend rang.
const WRITE_EXTENSION: BuiltInSkill = BuiltInSkill {
    path: "builtin:write-extension",
    text: include_str!("write-extension.md"),
    needed_tool: "reload",
};

pub fn built_in_skill(path: &str) -> Option<BuiltInSkill> {
    (path == WRITE_EXTENSION.path).then_some(WRITE_EXTENSION)
}

#[derive(Debug, Clone)]
pub struct Skill {
    pub name: String,
    pub description: String,
    /// Whether only `/skill:name` loads it.
    pub hidden_from_model: bool,
    pub source: SourceInfo,
}

/// Every skill. Of several with one name, the first counts.
pub(super) fn load(sources: &Sources, findings: &mut Findings) -> Vec<Skill> {
    let mut skills = Vec::new();
    let mut paths_by_name: HashMap<String, PathBuf> = HashMap::new();
    for source in &sources.usable {
        for path in skill_files(&source.path, findings) {
            if !sources.admits(source, &path) {
                continue;
            }
            let Some(skill) = read(&path, source.info(&path), findings) else {
                continue;
            };
            let Some(earlier) = paths_by_name.get(&skill.name) else {
                paths_by_name.insert(skill.name.clone(), path);
                skills.push(skill);
                continue;
            };
            if files::real_path(earlier) != files::real_path(&path) {
                let problem = format!("{} has the same name and is used instead", earlier.display());
                findings.warn(&path, problem);
            }
        }
    }
    skills
}

/// Each outermost `SKILL.md`, and the Markdown files that may be skills by themselves.
fn skill_files(root: &Path, findings: &mut Findings) -> Vec<PathBuf> {
    // Other agents keep notes and indexes at the top of the shared folder, and single-file skills in groups below.
    let is_shared = root.ends_with(SHARED_SKILLS);
    let mut paths = markdown_files(root, is_inside_skill, findings);
    paths.retain(|path| {
        if path.ends_with(FILE_NAME) || path == root {
            return true;
        }
        let is_at_top = path.parent() == Some(root);
        let may_be_skill = if is_shared { !is_at_top } else { is_at_top };
        may_be_skill && !is_inside_skill(path)
    });
    paths
}

/// Whether `path` lies beside a `SKILL.md`, and so belongs to that skill.
fn is_inside_skill(path: &Path) -> bool {
    path.with_file_name(FILE_NAME).is_file()
}

fn read(path: &Path, source: SourceInfo, findings: &mut Findings) -> Option<Skill> {
    let text = match files::read_text(path, findings) {
        Ok(text) => text,
        Err(error) => {
            findings.warn(path, error);
            return None;
        }
    };
    let file = Markdown::parse(&text);
    let has_own_folder = path.ends_with(FILE_NAME);
    let Some(description) = file.get("description") else {
        // Any other Markdown file may well be a README.
        if has_own_folder {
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
    let default_name = if has_own_folder {
        path.parent()?.file_name()?
    } else {
        path.file_stem()?
    };
    let hidden = file.get("disable-model-invocation").unwrap_or_default();
    Some(Skill {
        name: file.get("name").or(default_name.to_str())?.to_owned(),
        description: text::clip(description, MAX_DESCRIPTION_CHARS).into(),
        hidden_from_model: hidden.eq_ignore_ascii_case("true"),
        source,
    })
}

/// A loaded skill, or else the one in a folder of that name, which may be new or lack a description.
pub(super) fn find(loaded: &[Skill], sources: &Sources, name: &str, findings: &mut Findings) -> Result<Skill, Failure> {
    if let Some(skill) = loaded.iter().find(|skill| skill.name == name) {
        return Ok(skill.clone());
    }
    for source in &sources.usable {
        if let Some(path) = path_of(name, &source.path)
            && sources.admits(source, &path)
        {
            let skill = read(&path, source.info(&path), findings);
            return Ok(skill.unwrap_or_else(|| Skill {
                name: name.into(),
                description: String::new(),
                hidden_from_model: true,
                source: source.info(&path),
            }));
        }
    }
    if sources.untrusted.iter().any(|root| path_of(name, root).is_some()) {
        return Err(trust::untrusted("Skill", name));
    }
    Err(ErrorCode::NotFound.because(format!("Skill \"{name}\" not found")))
}

/// The `SKILL.md` of the folder `name` under `root`, if there is one.
fn path_of(name: &str, root: &Path) -> Option<PathBuf> {
    let path = root.join(contained_path(name)?).join(FILE_NAME);
    path.is_file().then_some(path)
}

impl Skill {
    pub(super) fn built_in() -> Self {
        Self {
            name: "write-extension".into(),
            description: "Give yourself a new tool, slash command or hook.".into(),
            hidden_from_model: false,
            source: SourceInfo {
                path: WRITE_EXTENSION.path.into(),
                source: "builtin".into(),
                scope: Scope::Temporary,
                origin: "top-level".into(),
            },
        }
    }

    /// The tag is in pi's form, which its clients fold away.
    pub(super) fn block(&self, findings: &mut Findings) -> Result<String, Failure> {
        let name = &self.name;
        let path = Path::new(&self.source.path);
        if let Some(BuiltInSkill { path, text, .. }) = built_in_skill(&self.source.path) {
            return Ok(format!("<skill name=\"{name}\" location=\"{path}\">\n{text}</skill>"));
        }
        let text = files::read_text(path, findings).map_err(|error| Failure::io(path, error))?;
        let folder = path.parent().unwrap_or(path).display();
        let body = Markdown::parse(&text).body;
        Ok(format!(
            "<skill name=\"{name}\" location=\"{}\">\nIts relative paths start at {folder}.\n\n{body}\n</skill>",
            path.display()
        ))
    }
}

/// The name and file of the skill that a message hands to the model.
pub fn skill_named_in(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = text.strip_prefix("<skill name=\"")?.split_once("\" location=\"")?;
    let (path, _) = rest.split_once("\">")?;
    Some((name, path))
}
