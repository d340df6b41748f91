//! Ranks the links of a page by how likely each is to be a part of the work.

use std::cmp::Reverse;

use fingerpost_document::{Document, Node};
use fingerpost_model::{Candidate, Confidence, Format, FoundBy, Role};
use foldhash::HashMap;
use url::Url;

use super::{
    candidate, contents,
    identity::Identity,
    vocabulary as words,
    zones::{Zone, Zones},
};
use crate::pattern;

/// More distinct files than this under labels like "PDF (English)" make a table of contents, not a landing page.
const MAX_UNTIED: usize = 6;
const MAX_SETTING_NODES: usize = 30;
const MAX_SETTING: usize = 160;
/// A link round more nodes than this is not a label.
const MAX_LABEL_NODES: usize = 200;

/// A link and all that a reader sees of it, in lower case.
struct Anchor {
    url: Url,
    text: String,
    /// The tooltip, the accessible name and the alternative texts.
    hint: String,
    /// The classes and image names of the link and what is in it.
    styling: String,
    /// The words beside it in its sentence, list item or table row, and the heading of a small box round it.
    setting: String,
    zone: Zone,
    is_download: bool,
}

impl Anchor {
    fn of(document: &Document, element: Node<'_>, zone: Zone) -> Option<Self> {
        let in_handler = || {
            Some(
                pattern!(r#"(?:open\(|location(?:\.href)? ?= ?) ?["']([^"']+)["']"#)
                    .captures(element.attribute("onclick").or(element.attribute("href"))?)?
                    .get(1)?
                    .as_str(),
            )
        };
        let in_data = || {
            element.attributes().find(|(name, _)| {
                pattern!(r"^data-(?:pdf-?|download-?|article-)?(?:url|href|link|pdf)$").is_match(name)
            })
        };
        let written = match element.name() {
            "option" => element.attribute("value").filter(|value| value.contains('/'))?,
            "form"
                if element.attribute("method").is_none_or(|method| method.eq_ignore_ascii_case("get"))
                    && element.named("input").all(|input| input.attribute("name").is_none()) =>
            {
                element.attribute("action")?
            }
            "a" | "area" | "button" | "input" => {
                let href = element
                    .attribute("href")
                    .map(str::trim)
                    .filter(|href| !href.is_empty() && !href.starts_with('#') && !href.starts_with("javascript:"));
                href.or_else(in_handler).or_else(|| Some(in_data()?.1))?
            }
            _ => return None,
        };
        let parts = || std::iter::once(element).chain(element.elements().take(MAX_LABEL_NODES));
        let gather = |names: &[&str]| {
            let values = parts().flat_map(Node::attributes).filter(|(name, _)| names.contains(name));
            values
                .map(|(_, value)| value.rsplit('/').next().unwrap_or(value))
                .collect::<Vec<_>>()
                .join(" ")
                .to_lowercase()
        };
        let texts = element.descendants().take(MAX_LABEL_NODES).filter_map(Node::as_text);
        Some(Self {
            url: super::onward::resolve(document, written)?,
            setting: setting_of(element),
            text: fingerpost_document::fold(&texts.collect::<Vec<_>>().join(" ")).to_lowercase(),
            hint: gather(&["title", "aria-label", "alt", if element.name() == "input" { "value" } else { "alt" }]),
            styling: gather(&["class", "id", "src", "type"]),
            zone,
            is_download: element.attribute("download").is_some(),
        })
    }

    /// What a reader would call it.
    fn label(&self) -> &str {
        if self.text.contains(char::is_alphabetic) && self.text != "picture_as_pdf" { &self.text } else { &self.hint }
    }
}

/// The lower-case text, other than links' own, of the nearest small element round `link` that has any.
fn setting_of(link: Node<'_>) -> String {
    let is_small = |outer: &Node<'_>| {
        outer.end() - outer.position() <= MAX_SETTING_NODES
            && !matches!(outer.name(), "body" | "main" | "article" | "ul" | "ol" | "tbody")
    };
    let is_plain = |node: &Node<'_>| {
        !node.ancestors().take(3).any(|outer| matches!(outer.name(), "a" | "button" | "script" | "style" | "option"))
    };
    let words = |outer: Node<'_>| {
        fingerpost_document::fold(
            &outer.descendants().filter(is_plain).filter_map(Node::as_text).collect::<Vec<_>>().join(" "),
        )
    };
    let nearest =
        link.ancestors().take(3).take_while(is_small).map(words).find(|words| words.contains(char::is_alphabetic));
    nearest.filter(|words| words.len() <= MAX_SETTING).unwrap_or_default().to_lowercase()
}

struct Ranked {
    label: String,
    setting: String,
    candidate: Candidate,
    score: u32,
    is_tied: bool,
}

pub(super) fn ranked(document: &Document, zones: &Zones, identity: &Identity) -> Vec<Candidate> {
    let elements = || document.root().elements().filter(|element| zones.at(*element) < Zone::References);
    let rank = |element| {
        let found = judge(Anchor::of(document, element, zones.at(element))?, identity)?;
        let is_anothers = found.candidate.role == Role::FullText
            && contents::is_for_a_listed_work(document, element, &found.candidate.url, identity);
        (!is_anothers).then_some(found)
    };
    let mut ranked: Vec<Ranked> = elements().filter_map(rank).collect();

    let is_pdf = |found: &Ranked| found.candidate.format == Some(Format::Pdf);
    let untied = ranked
        .iter()
        .filter(|found| is_pdf(found) && !found.is_tied && found.candidate.confidence == Confidence::Likely);
    let mut by_label: HashMap<&str, HashMap<&str, &str>> = HashMap::default();
    untied.for_each(|found| {
        _ = by_label.entry(&found.label).or_default().insert(found.candidate.url.path(), &found.setting)
    });
    // One label on several files, each beside other words, is such a table too.
    let repeats = |files: &HashMap<&str, &str>| {
        files.len() > 2 || files.len() == 2 && files.values().any(|setting| !setting.is_empty())
    };
    let is_a_list = by_label.values().map(HashMap::len).sum::<usize>() > MAX_UNTIED || by_label.values().any(repeats);
    let has_tied =
        ranked.iter().any(|found| is_pdf(found) && found.is_tied && found.candidate.confidence == Confidence::Likely);
    if is_a_list || has_tied {
        ranked.retain(|found| !is_pdf(found) || found.is_tied);
    }
    ranked.sort_by_key(|found| Reverse(found.score));

    let figures = elements()
        .filter(|element| element.name() == "img" && zones.at(*element) == Zone::Figure)
        .filter_map(|image| {
            let url = document
                .resolve(image.attribute("data-src").or(image.attribute("src")).filter(|src| !src.is_empty())?)?;
            Some(candidate(
                (*url).clone(),
                Role::Figure,
                Confidence::Likely,
                FoundBy::Markup,
                "an image in a figure".to_owned(),
            ))
        });
    ranked.into_iter().map(|found| found.candidate).chain(figures).collect()
}

fn judge(anchor: Anchor, identity: &Identity) -> Option<Ranked> {
    let (url, label) = (&anchor.url, anchor.label());
    let shown = format!("{} {}", anchor.text, anchor.hint);
    let url_says_pdf = words::url_says_pdf(url);
    let is_file = url_says_pdf || anchor.is_download || words::url_says_download(url) || words::is_other_file(url);
    let says_pdf = words::says_pdf(&shown) || anchor.styling.contains("pdf");
    let (says_download, says_full_text) = (words::says_download(&shown), words::says_full_text(&shown));
    if !(is_file || says_pdf || says_download || says_full_text || matches!(label, "html" | "xml" | "epub"))
        || identity.is_the_page(url)
    {
        return None;
    }
    let (has_id, is_titled) =
        (identity.is_in(url), identity.is_titled(&anchor.text) || identity.is_titled(&anchor.hint));
    // A title may hold any word, "guide" and "supplement" among them.
    let telling = if is_titled { "" } else { label };
    let setting = if is_titled || identity.is_titled(&anchor.setting) { "" } else { &anchor.setting };
    let is_elsewhere = anchor.zone >= Zone::Furniture && !has_id;
    if is_elsewhere || identity.names_another_work(url) {
        return None;
    }
    let found = |role, format, confidence, score| {
        let tie = if has_id { ", with the work's identifier in its URL" } else { "" };
        let evidence = format!("a link labelled {:?}{tie}", label.chars().take(60).collect::<String>());
        let candidate = Candidate { format, ..candidate(url.clone(), role, confidence, FoundBy::Anchor, evidence) };
        let is_tied = has_id || is_titled || identity.is_titled(&anchor.setting);
        Some(Ranked { label: label.to_owned(), setting: anchor.setting.clone(), candidate, score, is_tied })
    };
    if anchor.zone == Zone::Supplements
        || words::is_supplement(telling, url)
        || setting.len() < 80 && words::is_supplement(setting, url)
        || anchor.styling.contains("suppl")
    {
        return found(Role::Supplement, None, Confidence::Likely, 0).filter(|_| is_file || says_pdf);
    }
    if anchor.zone == Zone::Figure || words::says_figure(telling) {
        return found(Role::Figure, None, Confidence::Likely, 0)
            .filter(|_| words::is_image(url) || words::ends_in_pdf(url));
    }
    // A link that only says "PDF", to another site and among other words, is to a work that those words cite.
    let is_cited = !identity.is_on_site(url) && pattern!(r"\b(?:19|20)\d\d\b").is_match(setting);
    let is_explained = !has_id && (is_cited || words::names_another_thing(setting) && !setting.contains("licen"));
    if words::names_another_thing(telling) || words::is_not_the_work(url, has_id) || is_explained {
        return None;
    }
    // Text for screen readers often follows the label proper.
    let opening = label.split(' ').take(2).collect::<Vec<_>>().join(" ");
    let is_generic = words::is_generic(label) || has_id && words::says_pdf(&opening) && words::says_download(&opening);
    let promises_pdf = (url_says_pdf || says_pdf) && !words::is_other_file(url);
    let other_format = [("epub", Format::Epub), ("xml", Format::Xml), ("html", Format::Html)];
    if let Some((_, format)) =
        other_format.into_iter().find(|(name, _)| label.contains(name) && !words::says_pdf(label))
    {
        return found(Role::FullText, Some(format), Confidence::Likely, 0).filter(|_| is_generic && has_id);
    }
    let is_file_name =
        label.split(' ').any(|word| word.ends_with(".pdf") && !word.contains('/')) && identity.is_on_site(url);
    let offers_file = is_generic && (says_download || says_full_text) && !words::is_other_file(url);
    let confidence = if promises_pdf && (is_titled || has_id || is_generic && (says_pdf || offers_file))
        || offers_file && (is_file || says_download && says_full_text)
    {
        Confidence::Likely
    } else if offers_file || promises_pdf && (is_file_name || is_generic && identity.is_on_site(url)) {
        Confidence::Possible
    } else {
        return None;
    };
    // A link that holds the identifier but is labelled as something else is an old version or a letter about it.
    (is_generic || is_titled || is_file_name).then_some(())?;
    let format = if promises_pdf || is_file || says_download { Format::Pdf } else { Format::Html };
    let signals = [
        (has_id, 8),
        (is_generic || is_titled, 4),
        (url_says_pdf, 2),
        (says_pdf, 2),
        (says_download || says_full_text, 1),
    ];
    found(
        Role::FullText,
        Some(format),
        confidence,
        signals.iter().filter(|(present, _)| *present).map(|(_, weight)| weight).sum(),
    )
}
