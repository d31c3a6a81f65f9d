//! Prompt templates: `/a/b` is the file `a/b.md` in a prompts folder.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::arguments;
use super::front_matter::Markdown;
use super::sources::{Source, Sources, markdown_files};
use crate::config::{Findings, files};
use crate::protocol::reply::SourceInfo;
use crate::protocol::{ErrorCode, Failure, MAX_LINE_BYTES, ThinkingLevel};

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
        let too_long = || {
            ErrorCode::InvalidParams.because(format!(
                "The template expands to more than {} MiB",
                MAX_LINE_BYTES >> 20
            ))
        };
        (text.len() <= MAX_LINE_BYTES).then_some(text).ok_or_else(too_long)
    }

    fn read(name: &str, path: &Path, source: &Source, findings: &mut Findings) -> Result<Self, Failure> {
        let unreadable =
            |error| ErrorCode::IoError.because(format!("Failed to read template {}: {error}", path.display()));
        let text = files::read_text(path, findings).map_err(unreadable)?;
        let file = Markdown::parse(&text);
        let first_line = || file.body.lines().next().unwrap_or_default().chars().take(80).collect();
        let models = file
            .get("model")
            .unwrap_or_default()
            .split(',')
            .map(|model| model.trim_matches([' ', '[', ']', '"', '\'']));
        let level = file.get("thinking").map(str::parse);
        Ok(Self {
            name: name.to_owned(),
            description: file.get("description").map_or_else(first_line, String::from),
            argument_hint: file.get("argument-hint").map(String::from),
            models: models.filter(|model| !model.is_empty()).map(String::from).collect(),
            skill: file.get("skill").map(String::from),
            thinking: level.and_then(|level| {
                level
                    .map_err(|why| findings.warn(path, format_args!("thinking: {why}")))
                    .ok()
            }),
            source: source.info(path),
            body: file.body.to_owned(),
        })
    }
}

pub(super) fn list(sources: &Sources, findings: &mut Findings) -> Vec<Template> {
    let (mut templates, mut names) = (Vec::new(), HashSet::new());
    for source in &sources.usable {
        for path in markdown_files(&source.path)
            .into_iter()
            .filter(|path| sources.admits(source, path))
        {
            let root = if path == source.path {
                path.parent().unwrap_or(&path)
            } else {
                &source.path
            };
            let name = path
                .strip_prefix(root)
                .unwrap_or(&path)
                .with_extension("")
                .to_string_lossy()
                .into_owned();
            if names.insert(name.clone()) {
                let template = Template::read(&name, &path, source, findings);
                templates.extend(template.map_err(|failure| findings.warnings.push(failure.message)));
            }
        }
    }
    templates
}

pub(super) fn find(sources: &Sources, name: &str, findings: &mut Findings) -> Result<Template, Failure> {
    let file = relative(&format!("{name}.md"));
    let under = |root: &Path| {
        let file = file.as_ref()?;
        Some(if root.is_file() && root.file_name() == Some(file.as_os_str()) {
            root.to_owned()
        } else {
            root.join(file)
        })
        .filter(|path| path.exists())
    };
    for source in &sources.usable {
        if let Some(path) = under(&source.path).filter(|path| sources.admits(source, path)) {
            return Template::read(name, &path, source, findings);
        }
    }
    if sources.untrusted.iter().any(|root| under(root).is_some()) {
        return Err(super::untrusted("Template", name));
    }
    Err(ErrorCode::NotFound.because(format!("Template \"{name}\" not found")))
}

/// `name` as a path that cannot leave the folder that it is joined to.
pub(super) fn relative(name: &str) -> Option<PathBuf> {
    let parts = name.split(['/', '\\']);
    parts
        .clone()
        .all(|part| !matches!(part, "" | ".."))
        .then(|| parts.collect())
}
