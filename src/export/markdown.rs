//! A model's Markdown as HTML that can neither run nor fetch anything.

use pulldown_cmark::{CodeBlockKind, Event, Options, Tag, TagEnd};

use crate::protocol::emphasis::parse_markdown;

pub(super) fn render(text: &str) -> String {
    // For each link or image that is open, whether its start tag was kept. Its end tag has to match.
    let mut kept_links = Vec::new();
    let mut events = Vec::new();
    for event in parse_markdown(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH) {
        let safe = match event {
            Event::Html(html) | Event::InlineHtml(html) => Event::Text(html),
            Event::Start(Tag::HtmlBlock) => Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)),
            Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),
            // An image would be fetched, so it becomes a link. Only web addresses are linked at all.
            Event::Start(
                Tag::Link {
                    link_type,
                    dest_url,
                    title,
                    id,
                }
                | Tag::Image {
                    link_type,
                    dest_url,
                    title,
                    id,
                },
            ) => {
                let is_web = dest_url.starts_with("https://") || dest_url.starts_with("http://");
                kept_links.push(is_web);
                if !is_web {
                    continue;
                }
                Event::Start(Tag::Link {
                    link_type,
                    dest_url,
                    title,
                    id,
                })
            }
            Event::End(TagEnd::Link | TagEnd::Image) => match kept_links.pop() {
                Some(true) => Event::End(TagEnd::Link),
                _ => continue,
            },
            other => other,
        };
        events.push(safe);
    }
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events.into_iter());
    html
}
