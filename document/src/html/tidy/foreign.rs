//! Inline SVG and MathML, with no HTML inside them.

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

impl Place {
    pub(super) fn of_attributes(self) -> Self {
        if self == Self::Svg { Self::SvgAttribute } else { Self::MathMlAttribute }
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

    /// html5ever knows which names change their case or namespace, and which end foreign content; so it is asked.
    pub(super) fn foreign_name(&mut self, place: Place, written: &'a str) -> Option<NameId> {
        if let Some(name) = self.foreign_names.get(&(place, written)) {
            return Some(*name);
        }
        let opening = match place {
            Place::Svg => "<svg><",
            Place::MathMl => "<math><",
            Place::SvgAttribute => "<svg ",
            Place::MathMlAttribute => "<math ",
        };
        let (sample, _) = parse_any(&[opening, written, ">"].concat());
        let root = sample.root().child("html")?.child("body")?.children().next()?;
        let name = self.writer.name(match place {
            Place::Svg | Place::MathMl => root.children().next()?.qualified_name(),
            Place::SvgAttribute | Place::MathMlAttribute => root.qualified_attributes().next()?.0,
        });
        self.foreign_names.insert((place, written), name);
        Some(name)
    }
}
