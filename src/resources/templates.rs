//! Prompt templates: `/a/b` is the file `a/b.md` in a prompts folder.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::arguments;
use super::front_matter::Markdown;
use super::sources::{Source, Sources};
use super::walk::{contained_path, markdown_files};
use crate::config::{Findings, files, trust};
use crate::protocol::reply::SourceInfo;
use crate::protocol::{ErrorCode, Failure, MAX_LINE_BYTES, ThinkingLevel};

/// How much of the first line stands in for a missing description.
const FIRST_LINE_CHARS: usize = 80;

#[derive(Debug, Clone)]
pub struct Template {
    pub name: String,
    pub description: String,
    pub argument_hint: Option<String>,
    /// For a boomerang task: the models to try, in order.
    pub models: Vec<String>,
    pub skill: Option<String>,
    pub thinking: Option<ThinkingLevel>,
    pub source: SourceInfo,
    body: String,
}

impl Template {
    pub fn expand(&self, args: &[String]) -> Result<String, Failure> {
        let text = arguments::substitute(&self.body, args);
        if text.len() > MAX_LINE_BYTES {
            let why = format!("The template expands to more than {} MiB", MAX_LINE_BYTES >> 20);
            return Err(ErrorCode::InvalidParams.because(why));
        }
        Ok(text)
    }

    fn read(name: &str, path: &Path, source: &Source, findings: &mut Findings) -> Result<Self, Failure> {
        let text = files::read_text(path, findings).map_err(|error| {
            ErrorCode::IoError.because(format!("Failed to read template {}: {error}", path.display()))
        })?;
        let file = Markdown::parse(&text);
        if file.is_unclosed {
            findings.warn(
                path,
                "the front matter has no closing ---, so it is sent as part of the prompt",
            );
        }
        let mut thinking = None;
        match file.get("thinking").map(str::parse) {
            Some(Ok(level)) => thinking = Some(level),
            Some(Err(problem)) => findings.warn(path, format_args!("thinking: {problem}")),
            None => {}
        }
        Ok(Self {
            name: name.to_owned(),
            description: description(&file),
            argument_hint: file.get("argument-hint").map(String::from),
            models: model_list(file.get("model").unwrap_or_default()),
            skill: file.get("skill").map(String::from),
            thinking,
            source: source.info(path),
            body: file.body.to_owned(),
        })
    }
}

fn description(file: &Markdown) -> String {
    if let Some(description) = file.get("description") {
        return description.to_owned();
    }
    let first_line = file.body.lines().next().unwrap_or_default();
    first_line.chars().take(FIRST_LINE_CHARS).collect()
}

/// Reads `a, b` and `["a", "b"]` alike.
fn model_list(text: &str) -> Vec<String> {
    text.split(',')
        .map(|model| model.trim_matches([' ', '[', ']', '"', '\'']))
        .filter(|model| !model.is_empty())
        .map(String::from)
        .collect()
}

/// Every template. Of several with one name, the first counts.
pub(super) fn list(sources: &Sources, findings: &mut Findings) -> Vec<Template> {
    let mut templates = Vec::new();
    let mut names = HashSet::new();
    for source in &sources.usable {
        for path in markdown_files(&source.path, |_| false, findings) {
            let name = name_of(&path, &source.path);
            if !sources.admits(source, &path) || !names.insert(name.clone()) {
                continue;
            }
            match Template::read(&name, &path, source, findings) {
                Ok(template) => templates.push(template),
                Err(failure) => findings.warnings.push(failure.message),
            }
        }
    }
    templates
}

pub(super) fn find(sources: &Sources, name: &str, findings: &mut Findings) -> Result<Template, Failure> {
    for source in &sources.usable {
        if let Some(path) = path_of(name, &source.path)
            && sources.admits(source, &path)
        {
            return Template::read(name, &path, source, findings);
        }
    }
    if sources.untrusted.iter().any(|root| path_of(name, root).is_some()) {
        return Err(trust::untrusted("Template", name));
    }
    Err(ErrorCode::NotFound.because(format!("Template \"{name}\" not found")))
}

/// The name of the template in `file`. `root` is its prompts folder, or the file itself.
fn name_of(file: &Path, root: &Path) -> String {
    let folder = if file == root {
        file.parent().unwrap_or(file)
    } else {
        root
    };
    let relative = file.strip_prefix(folder).unwrap_or(file);
    relative.with_extension("").to_string_lossy().into_owned()
}

/// The file of the template `name`, if `root` has one.
fn path_of(name: &str, root: &Path) -> Option<PathBuf> {
    let path = if root.is_file() && name_of(root, root) == name {
        root.to_owned()
    } else {
        root.join(contained_path(&format!("{name}.md"))?)
    };
    path.exists().then_some(path)
}
