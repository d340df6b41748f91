//! A parsed tree, laid out in document order so that no walk needs recursion.

use html5ever::{Attribute, QualName, ns, tendril::StrTendril};

#[derive(Clone, Debug)]
pub(crate) enum Data {
    Root,
    Element(QualName, Vec<Attribute>),
    Text(StrTendril),
}

#[derive(Debug)]
struct Slot {
    data: Data,
    parent: u32,
    /// The index after its last descendant.
    end: u32,
    /// The [`name_bit`] of each of its attributes. Most look-ups are for one that is not there.
    attribute_bits: u64,
}

#[inline(always)]
fn name_bit(name: &str) -> u64 {
    1 << ((name.len() * 11 + usize::from(name.as_bytes().first().copied().unwrap_or(0))) % 64)
}

/// Elements and text. Comments, doctypes and processing instructions are not kept, and adjacent texts are one.
#[derive(Debug)]
pub(crate) struct Tree {
    slots: Vec<Slot>,
}

impl Tree {
    pub(crate) fn root(&self) -> Node<'_> {
        self.node(0)
    }

    pub(crate) fn node(&self, index: usize) -> Node<'_> {
        Node { tree: self, index }
    }
}

/// Builds a [`Tree`] in document order.
pub(crate) struct TreeWriter {
    slots: Vec<Slot>,
    current: u32,
}

impl TreeWriter {
    pub(crate) fn with_capacity(nodes: usize) -> Self {
        let mut slots = Vec::with_capacity(nodes + 1);
        slots.push(Slot { data: Data::Root, parent: 0, end: 0, attribute_bits: 0 });
        Self { slots, current: 0 }
    }

    pub(crate) fn len(&self) -> usize {
        self.slots.len()
    }

    pub(crate) fn open(&mut self, name: QualName, attributes: Vec<Attribute>) {
        let parent = std::mem::replace(&mut self.current, self.slots.len() as u32);
        let attribute_bits = attributes.iter().fold(0, |bits, attribute| bits | name_bit(&attribute.name.local));
        self.slots.push(Slot { data: Data::Element(name, attributes), parent, end: 0, attribute_bits });
    }

    pub(crate) fn text(&mut self, text: StrTendril) {
        let end = self.slots.len() as u32 + 1;
        match self.slots.last_mut() {
            Some(Slot { data: Data::Text(before), parent, .. }) if *parent == self.current => {
                before.push_tendril(&text)
            }
            _ => self.slots.push(Slot { data: Data::Text(text), parent: self.current, end, attribute_bits: 0 }),
        }
    }

    pub(crate) fn close(&mut self) {
        let end = self.slots.len() as u32;
        let slot = &mut self.slots[self.current as usize];
        slot.end = end;
        self.current = slot.parent;
    }

    pub(crate) fn finish(mut self) -> Tree {
        while self.current != 0 {
            self.close();
        }
        self.close();
        Tree { slots: self.slots }
    }
}

/// One step of a walk through a tree.
#[derive(Clone, Copy)]
pub(crate) enum Step<'a> {
    Open(Node<'a>),
    Text(&'a str),
    Close(Node<'a>),
}

/// An element, a text, or the root above them all.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    tree: &'a Tree,
    index: usize,
}

impl<'a> Node<'a> {
    pub(crate) fn data(self) -> &'a Data {
        &self.tree.slots[self.index].data
    }

    /// Its place in document order.
    pub fn position(self) -> usize {
        self.index
    }

    /// The position after its last descendant.
    pub fn end(self) -> usize {
        self.tree.slots[self.index].end as usize
    }

    /// Whether `other` is this node or inside it.
    pub fn contains(self, other: Node<'_>) -> bool {
        (self.index..self.end()).contains(&other.index)
    }

    /// The local name of an element; empty for other nodes.
    pub fn name(self) -> &'a str {
        match self.data() {
            Data::Element(name, _) => &name.local,
            _ => "",
        }
    }

    /// The namespace of an element; empty for other nodes.
    pub fn namespace(self) -> &'a str {
        match self.data() {
            Data::Element(name, _) => &name.ns,
            _ => "",
        }
    }

    /// Whether it is an element in the HTML namespace.
    pub fn is_html(self) -> bool {
        matches!(self.data(), Data::Element(name, _) if name.ns == ns!(html))
    }

    pub(crate) fn raw_attributes(self) -> &'a [Attribute] {
        match self.data() {
            Data::Element(_, attributes) => attributes,
            _ => &[],
        }
    }

    /// The local name and value of each attribute.
    pub fn attributes(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.raw_attributes().iter().map(|attribute| (&*attribute.name.local, &*attribute.value))
    }

    /// The value of the attribute with this local name.
    #[inline(always)]
    pub fn attribute(self, name: &str) -> Option<&'a str> {
        if self.tree.slots[self.index].attribute_bits & name_bit(name) == 0 { None } else { self.find_attribute(name) }
    }

    fn find_attribute(self, name: &str) -> Option<&'a str> {
        self.raw_attributes().iter().find(|attribute| &*attribute.name.local == name).map(|found| &*found.value)
    }

    /// Whether `token` is among the words of an attribute, in any case.
    #[inline(always)]
    pub fn has_token(self, attribute: &str, token: &str) -> bool {
        let holds = |value: &str| value.split_ascii_whitespace().any(|word| word.eq_ignore_ascii_case(token));
        self.attribute(attribute).is_some_and(holds)
    }

    /// The characters of a text node.
    pub fn as_text(self) -> Option<&'a str> {
        match self.data() {
            Data::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The elements round it, the nearest first.
    pub fn ancestors(self) -> impl Iterator<Item = Node<'a>> {
        let parent = |node: &Node<'a>| Some(node.tree.node(node.tree.slots[node.index].parent as usize));
        std::iter::successors(parent(&self), parent).take_while(|node| node.index != 0)
    }

    /// The elements and texts directly inside it.
    pub fn children(self) -> impl Iterator<Item = Node<'a>> {
        let inside = move |index| (index < self.end()).then(|| self.tree.node(index));
        std::iter::successors(inside(self.index + 1), move |child| inside(child.end()))
    }

    /// The first child element called `name`.
    pub fn child(self, name: &str) -> Option<Node<'a>> {
        self.children().find(|child| child.name() == name)
    }

    /// The elements and texts inside it, in document order.
    pub fn descendants(self) -> impl Iterator<Item = Node<'a>> {
        (self.index + 1..self.end()).map(|index| self.tree.node(index))
    }

    /// The elements inside it, in document order.
    pub fn elements(self) -> impl Iterator<Item = Node<'a>> {
        self.descendants().filter(|node| matches!(node.data(), Data::Element(..)))
    }

    /// The elements called `name` inside it, in document order.
    pub fn named(self, name: &'a str) -> impl Iterator<Item = Node<'a>> {
        self.descendants().filter(move |node| node.name() == name)
    }

    /// All the text inside it, as it stands.
    pub fn raw_text(self) -> String {
        self.descendants().filter_map(Node::as_text).collect()
    }

    /// All the text inside it, with white space folded.
    pub fn text(self) -> String {
        fold(&self.raw_text())
    }

    /// Opens and closes each element inside it, in document order.
    pub(crate) fn walk(self) -> impl Iterator<Item = Step<'a>> {
        let (mut next, mut open) = (self.index + 1, self);
        std::iter::from_fn(move || {
            if next < open.end() {
                let node = self.tree.node(next);
                next += 1;
                return Some(node.as_text().map(Step::Text).unwrap_or_else(|| {
                    open = node;
                    Step::Open(node)
                }));
            }
            let closed = Some(open).filter(|node| node.index != self.index)?;
            open = self.tree.node(self.tree.slots[closed.index].parent as usize);
            Some(Step::Close(closed))
        })
    }
}

/// `text` with each run of ASCII white space made one space, and none at its ends.
pub fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    for word in text.split_ascii_whitespace() {
        if !folded.is_empty() {
            folded.push(' ');
        }
        folded.push_str(word);
    }
    folded
}
