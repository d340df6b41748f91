//! Inline SVG and MathML, with no HTML inside them.

use std::cell::RefCell;

use foldhash::HashMap;
use html5ever::QualName;

use super::{Builder, Element, Role, Tag};
use crate::{html::parse_any, tree::NameId};

/// Where a name stands. The same letters are another name in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Svg,
    MathMl,
    SvgAttribute,
    MathMlAttribute,
}

/// Tags inside these are HTML, or may be.
const INTEGRATION_POINTS: [&str; 9] =
    ["foreignobject", "desc", "title", "mi", "mo", "mn", "ms", "mtext", "annotation-xml"];

const MAX_ANSWERS: usize = 1024;
const MAX_QUESTION: usize = 64;

thread_local! {
    /// Every page of a site has the same icons.
    static ANSWERS: RefCell<HashMap<String, QualName>> = RefCell::default();
}

impl Place {
    pub(super) fn of_attributes(self) -> Self {
        if self == Self::Svg { Self::SvgAttribute } else { Self::MathMlAttribute }
    }

    /// html5ever knows which names change their case or namespace, and which end foreign content; so it is asked.
    fn name(self, written: &str) -> Option<QualName> {
        let opening = match self {
            Self::Svg => "<svg><",
            Self::MathMl => "<math><",
            Self::SvgAttribute => "<svg ",
            Self::MathMlAttribute => "<math ",
        };
        let question = [opening, written, ">"].concat();
        ANSWERS.with_borrow_mut(|answers| {
            if let Some(name) = answers.get(&question) {
                return Some(name.clone());
            }
            let (sample, _) = parse_any(&question);
            let root = sample.root().child("html")?.child("body")?.children().next()?;
            let name = match self {
                Self::Svg | Self::MathMl => root.children().next()?.qualified_name(),
                Self::SvgAttribute | Self::MathMlAttribute => root.qualified_attributes().next()?.0,
            };
            if answers.len() < MAX_ANSWERS && question.len() < MAX_QUESTION {
                answers.insert(question, name.clone());
            }
            Some(name.clone())
        })
    }
}

impl<'a> Builder<'a> {
    pub(super) fn start_in_foreign(&mut self, place: Place, element: Element<'a>, tag: Tag<'a>) -> Option<()> {
        let parent = self.open.last().filter(|parent| matches!(parent.role, Role::Foreign(_)));
        let takes_html =
            |parent: &Element<'_>| INTEGRATION_POINTS.iter().any(|name| name.eq_ignore_ascii_case(parent.written));
        // `font` is foreign or not by its attributes.
        if parent.is_some_and(takes_html) || element.role == Role::Formatting {
            return None;
        }
        let element = Element { name: self.foreign_name(place, tag.name)?, role: Role::Foreign(place), ..element };
        if tag.is_self_closing { self.insert_void(element) } else { self.insert(element) }
    }

    pub(super) fn end_in_foreign(&mut self, written: &str) -> Option<()> {
        let is_foreign = |role| matches!(role, Role::Foreign(_));
        let is_wanted = |open: &Element<'_>| is_foreign(open.role) && open.written.eq_ignore_ascii_case(written);
        self.find(is_wanted, |role| !is_foreign(role)).map(|depth| self.close_from(depth))
    }

    pub(super) fn foreign_name(&mut self, place: Place, written: &'a str) -> Option<NameId> {
        if let Some(name) = self.foreign_names.get(&(place, written)) {
            return Some(*name);
        }
        let name = self.writer.name(&place.name(written)?);
        self.foreign_names.insert((place, written), name);
        Some(name)
    }
}
