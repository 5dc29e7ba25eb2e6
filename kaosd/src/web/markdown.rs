//! Markdown as HTML that can do nothing: raw HTML is shown as text, links lead only to the web or
//! to the project's docs, and images come only from the project.

use std::collections::HashMap;

use askama::filters::Safe;
use percent_encoding::percent_decode_str;
use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd};

use super::{files, show};

pub type Markup = Safe<String>;

/// `file` is where the text lies in the project, for its relative links.
pub fn document(text: &str, file: &str) -> Markup {
    render(events(text), file)
}

/// For a text whose opening heading the page already shows.
pub fn without_title(text: &str, file: &str) -> Markup {
    let mut events = events(text);
    if matches!(events.first(), Some(Event::Start(Tag::Heading { .. }))) {
        let end = events.iter().position(|event| matches!(event, Event::End(TagEnd::Heading(_))));
        events.drain(..end.map_or(0, |end| end + 1));
    }
    render(events, file)
}

fn events(text: &str) -> Vec<Event<'_>> {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_GFM;
    let (matter, text) = front_matter(text).map_or((None, text), |(it, rest)| (Some(it), rest));
    let as_code = |matter: &'_ str| {
        let start = Event::Start(Tag::CodeBlock(CodeBlockKind::Indented));
        [start, Event::Text(matter.to_owned().into()), Event::End(TagEnd::CodeBlock)]
    };
    matter.into_iter().flat_map(as_code).chain(Parser::new_ext(text, options)).collect()
}

/// The parser's own option would also take text between two rules in the middle of a file.
fn front_matter(text: &str) -> Option<(&str, &str)> {
    let rest = text.strip_prefix("---\n").or_else(|| text.strip_prefix("---\r\n"))?;
    rest.split_once("\n---").filter(|_| rest.starts_with(char::is_alphabetic))
}

fn render(events: Vec<Event>, file: &str) -> Markup {
    let mut anchors = anchors(&events).into_iter();
    let mut ends = Vec::new();
    let mut events = events.into_iter().peekable();
    let mut safe = Vec::new();
    while let Some(event) = events.next() {
        safe.push(match event {
            Event::Start(Tag::HtmlBlock) => Event::Html(r#"<pre class="raw">"#.into()),
            Event::End(TagEnd::HtmlBlock) => Event::Html("</pre>".into()),
            Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
            // Each of a task's `**Key:** value` lines stays a line.
            Event::SoftBreak if events.peek() == Some(&Event::Start(Tag::Strong)) => {
                Event::HardBreak
            }
            Event::Start(Tag::Heading { level, .. }) => {
                let id = anchors.next().map(Into::into);
                Event::Start(Tag::Heading { level, id, classes: Vec::new(), attrs: Vec::new() })
            }
            Event::Start(tag @ (Tag::Link { .. } | Tag::Image { .. })) => {
                let tag = reference(tag, file);
                ends.push(tag.as_ref().map(Tag::to_end));
                let Some(tag) = tag else { continue };
                Event::Start(tag)
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                let Some(end) = ends.pop().flatten() else { continue };
                Event::End(end)
            }
            other => other,
        });
    }
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, safe.into_iter());
    // The content security policy allows no inline style.
    let html = html.replace(r#"<th style="text-align: "#, r#"<th class=""#);
    Safe(html.replace(r#"<td style="text-align: "#, r#"<td class=""#))
}

/// Keeps a heading's ID apart from those of the page around it.
const ANCHOR: &str = "md-";

/// The headings' IDs, spelt as GitHub spells them.
fn anchors(events: &[Event]) -> Vec<String> {
    let mut counts = HashMap::<String, usize>::new();
    let headings = events.split(|event| matches!(event, Event::Start(Tag::Heading { .. })));
    let anchor = |rest: &[Event]| {
        let inside = rest.iter().take_while(|it| !matches!(it, Event::End(TagEnd::Heading(_))));
        let words = inside.filter_map(|event| match event {
            Event::Text(text) | Event::Code(text) => Some(text.to_lowercase().replace(' ', "-")),
            _ => None,
        });
        let mut slug: String = words.collect();
        slug.retain(|c| c.is_alphanumeric() || matches!(c, '-' | '_'));
        match *counts.entry(slug.clone()).and_modify(|count| *count += 1).or_default() {
            0 => format!("{ANCHOR}{slug}"),
            count => format!("{ANCHOR}{slug}-{count}"),
        }
    };
    headings.skip(1).map(anchor).collect()
}

/// A link or an image as it may be shown; with `None`, only its text is.
fn reference<'a>(tag: Tag<'a>, file: &str) -> Option<Tag<'a>> {
    let is_image = matches!(tag, Tag::Image { .. });
    let (Tag::Link { link_type, dest_url, title, id }
    | Tag::Image { link_type, dest_url, title, id }) = tag
    else {
        return None;
    };
    let scheme = dest_url.split_once(':').map(|(scheme, _)| scheme.to_ascii_lowercase());
    if link_type == LinkType::Email
        || matches!(scheme.as_deref(), Some("http" | "https" | "mailto"))
    {
        return Some(Tag::Link { link_type, dest_url, title, id });
    }
    let (path, fragment) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
    let fragment = if fragment.is_empty() { String::new() } else { format!("#{ANCHOR}{fragment}") };
    let target = resolve(file, path).filter(|_| scheme.is_none());
    let dest_url = match &target {
        _ if path.is_empty() => fragment.into(),
        Some(target) if files::is_markdown(target) || files::is_image(target) => {
            (show::doc_url(target) + &fragment).into()
        }
        _ => return None,
    };
    Some(match is_image && target.is_some_and(|target| files::is_image(&target)) {
        true => Tag::Image { link_type, dest_url, title, id },
        false => Tag::Link { link_type, dest_url, title, id },
    })
}

/// The path from the top of the project, unless it leads out.
fn resolve(file: &str, path: &str) -> Option<String> {
    let path = percent_decode_str(path.split('?').next()?).decode_utf8().ok()?;
    let mut parts: Vec<_> = file.split('/').filter(|_| !path.starts_with('/')).collect();
    parts.pop();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            name => parts.push(name),
        }
    }
    Some(parts.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn html(text: &str) -> String {
        document(text, "docs/guide.md").0.trim().to_owned()
    }

    #[test]
    fn raw_html_is_text() {
        assert_eq!(html("a <b hx-get=/>"), "<p>a &lt;b hx-get=/&gt;</p>");
        assert_eq!(html("<!--live-->"), r#"<pre class="raw">&lt;!--live--&gt;</pre>"#);
    }

    #[test]
    fn links_lead_to_the_web_or_to_docs() {
        let link = |to: &str| html(&format!("[x](<{to}>)"));
        let to = |url: &str| format!(r#"<p><a href="{url}">x</a></p>"#);
        assert_eq!(link("https://a.test/b"), to("https://a.test/b"));
        assert_eq!(link("../README.md#use"), to("/docs/README.md#md-use"));
        assert_eq!(link("my%20page.md"), to("/docs/docs/my%20page.md"));
        assert_eq!(link("#use"), to("#md-use"));
        for dead in
            ["JavaScript:a.md", "data:text/html,a", "../../a.md", "/queue/pause", "//a.test"]
        {
            assert_eq!(link(dead), "<p>x</p>", "{dead}");
        }
    }

    #[test]
    fn only_the_projects_images_are_loaded() {
        assert_eq!(html("![x](a.png)"), r#"<p><img src="/docs/docs/a.png" alt="x" /></p>"#);
        assert_eq!(
            html("![x](http://a.test/a.png)"),
            r#"<p><a href="http://a.test/a.png">x</a></p>"#
        );
        assert_eq!(html("![x](/metrics)"), "<p>x</p>");
    }

    #[test]
    fn fields_headings_tables_and_front_matter() {
        assert!(html("**A:** 1\n**B:** 2").contains("1<br />"));
        assert!(html("# Šta `je`?\n# Šta je").contains(r#"<h1 id="md-šta-je-1">"#));
        assert!(!html("|a|\n|-:|\n|1|").contains("style"));
        assert!(html("---\nid: 1\n---\nText").starts_with("<pre><code>id: 1</code></pre>"));
        assert_eq!(without_title("# T1\nText", "").0.trim(), "<p>Text</p>");
    }
}
