//! The system prompt and the tool list: the start of every request, built once and then held still.

mod blocks;

use std::rc::Rc;

use super::{Agent, Tool};
use crate::config::Profile;
use crate::protocol::reply::ContextPart;
use crate::protocol::{ToolSpec, json, text};
use crate::resources::{Resources, Skill};
use crate::tools::Builtin;

pub struct Prefix {
    pub system: Rc<str>,
    pub specs: Rc<[ToolSpec]>,
    /// One for each spec.
    tools: Vec<Rc<dyn Tool>>,
    /// Where each part came from.
    pub parts: Vec<ContextPart>,
    pub tokens: u64,
    pub(super) hash: u64,
}

impl Prefix {
    /// Whether the model has a tool that can change files which its call does not name.
    pub(super) fn can_write_anywhere(&self) -> bool {
        let writes_anywhere = |tool: &Rc<dyn Tool>| tool.as_builtin() == Some(Builtin::Bash) || tool.may_change_files();
        self.tools.iter().any(writes_anywhere)
    }

    pub(super) fn tool(&self, name: &str) -> Option<&Rc<dyn Tool>> {
        self.specs
            .iter()
            .position(|spec| spec.name == name)
            .map(|place| &self.tools[place])
    }
}

impl Agent {
    pub fn prefix(&self) -> Rc<Prefix> {
        let known = self.prefix.borrow().clone();
        known.unwrap_or_else(|| {
            let prefix = Rc::new(self.build_prefix());
            self.prefix.replace(Some(prefix.clone()));
            prefix
        })
    }

    /// Has the prefix built again for the next request.
    pub fn prefix_changed(&self) {
        self.prefix.take();
    }

    pub fn profile(&self) -> Profile {
        self.host
            .options
            .profile
            .unwrap_or(self.project().config.settings.profile)
    }

    /// Whether a named block is in the system prompt. A flag beats the settings, which beat the profile.
    pub(super) fn has_block(&self, name: &str) -> bool {
        let project = self.project();
        let by_flag = self
            .host
            .options
            .prompt_blocks
            .iter()
            .rfind(|change| change.trim_start_matches(['+', '-']) == name);
        let switched =
            by_flag
                .map(|change| !change.starts_with('-'))
                .or(project.config.settings.prompt_blocks.get(name).copied());
        switched.unwrap_or_else(|| {
            match blocks::ALL
                .iter()
                .find(|block| block.name == name)
                .map(|block| block.profile)
            {
                Some(Profile::Minimal) => project.resources.instructions.system.is_none(),
                Some(Profile::Disciplined) => self.profile() == Profile::Disciplined,
                None => false,
            }
        })
    }

    fn build_prefix(&self) -> Prefix {
        let project = self.project();
        let (specs, tools): (Vec<_>, Vec<_>) = self.select_tools().into_iter().unzip();
        let has_tool = |name: &str| specs.iter().any(|spec| spec.name == name);
        let switched = self
            .host
            .options
            .prompt_blocks
            .iter()
            .map(|change| change.trim_start_matches(['+', '-']));
        for name in switched.chain(project.config.settings.prompt_blocks.keys().map(String::as_str)) {
            if blocks::ALL.iter().all(|block| block.name != name) {
                self.host.warn(&format!(
                    "There is no prompt block named {name}; they are {}",
                    blocks::ALL.map(|block| block.name).join(", ")
                ));
            }
        }

        let Resources {
            instructions, skills, ..
        } = &project.resources;
        let mut sections: Vec<(String, String)> = Vec::new();
        sections.extend(
            instructions
                .system
                .iter()
                .map(|file| (file.source.clone(), file.text.clone())),
        );
        let own = blocks::ALL
            .iter()
            .filter(|block| self.has_block(block.name) && block.needs_tool.is_none_or(has_tool));
        sections.extend(own.map(|block| (format!("block:{}", block.name), block.text.to_owned())));
        sections.extend(
            specs
                .iter()
                .zip(&tools)
                .filter_map(|(spec, tool)| Some((format!("guidance:{}", spec.name), tool.guidance()?))),
        );
        sections.extend(
            instructions
                .appended
                .iter()
                .map(|file| (file.source.clone(), file.text.clone())),
        );
        sections.extend(
            (!instructions.context.is_empty()).then(|| ("block:instructions".into(), blocks::INSTRUCTIONS.into())),
        );
        sections.extend(instructions.context.iter().map(|file| {
            (
                file.source.clone(),
                format!(
                    "<instructions file=\"{}\">\n{}\n</instructions>",
                    file.source, file.text
                ),
            )
        }));
        sections.extend(
            list_skills(skills)
                .filter(|_| has_tool("read") || has_tool("bash"))
                .map(|list| ("skills".into(), list)),
        );
        sections.push((
            "cwd".into(),
            format!("Working folder: {}", project.config.cwd.display()),
        ));

        let system = sections
            .iter()
            .map(|(_, text)| text.as_str())
            .collect::<Vec<_>>()
            .join("\n\n");
        sections.extend(
            specs
                .iter()
                .map(|spec| (format!("tool:{}", spec.name), json::to_string(spec))),
        );
        let hash = text::fingerprint(&sections.iter().map(|(_, text)| text.as_str()).collect::<Vec<_>>());
        let parts: Vec<_> = sections
            .into_iter()
            .map(|(source, text)| ContextPart {
                source,
                tokens: text::tokens(&text),
            })
            .collect();
        Prefix {
            system: system.into(),
            specs: specs.into(),
            tools,
            tokens: parts.iter().map(|part| part.tokens).sum(),
            parts,
            hash,
        }
    }
}

fn list_skills(skills: &[Skill]) -> Option<String> {
    let line = |skill: &Skill| {
        format!(
            "\n- {}: {} ({})",
            skill.name,
            text::squeeze(&skill.description),
            skill.source.path
        )
    };
    let lines: String = skills
        .iter()
        .filter(|skill| !skill.hidden_from_model)
        .map(line)
        .collect();
    (!lines.is_empty()).then(|| format!("{}{lines}", blocks::SKILLS))
}
