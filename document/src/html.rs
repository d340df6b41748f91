//! The WHATWG parse, with scripting off, under a budget.
//!
//! html5gum cuts the tokens, since it is faster than html5ever's tokenizer and not quadratic in attributes.
//! html5ever builds the tree.

mod run;
mod sink;
mod tokens;

use html5ever::tree_builder::{TreeBuilder, TreeBuilderOpts};

use crate::{Unreadable, tree::Tree};

/// The tree of `text`, and the limit that cut it short, if one did.
pub(crate) fn parse(text: &str) -> (Tree, Option<Unreadable>) {
    let options = TreeBuilderOpts { scripting_enabled: false, ..TreeBuilderOpts::default() };
    let builder = TreeBuilder::new(sink::Sink::new(text.len()), options);
    let limit = tokens::feed(text, &builder);
    (builder.sink.into_tree(), limit)
}

#[cfg(test)]
mod tests {
    use html5ever::{ParseOpts, tendril::TendrilSink};

    use super::*;
    use crate::tree::Step;

    fn outline(tree: &Tree) -> String {
        let show = |step| match step {
            Step::Open(node) => format!("<{} {} {:?}>", node.namespace(), node.name(), node.raw_attributes()),
            Step::Text(text) => format!("{text:?}"),
            Step::Close(_) => "</>".to_owned(),
        };
        tree.root().walk().map(show).collect::<String>().replace("shared", "inline").replace("owned", "inline")
    }

    #[test]
    fn the_tree_is_the_one_that_html5evers_own_tokenizer_gives() {
        let pieces: Vec<&str> = "<p>|</p>|<b>|</b>|<i x=1 X=2>|</i>|<a href='é&amp;&copy=1'>|</a>|<table>|</table>|<tr>|<td>|<select>|\
            <option>|<svg viewbox=1>|</svg>|<math>|<mi>|<annotation-xml encoding=text/html>|<![CDATA[<b>]]>|<script>|</script>|\
            <!--|-->|<style>|</style >|<title>|</TITLE>|<textarea>|</textarea>|<pre>|\n|\r\n|\r|\0|x| |é|&not|&#x80;|&|<|</|\"|>|\
            <br/>|</br a=1>|<template>|</template>|<noscript>|<!doctype html>|<!DOCTYPE x PUBLIC ''>|<body c=3>|<frameset>|\
            <meta charset=utf-8>|<form>|<input type=hidden>|<li>|<h1>|<foreignObject>|<img src=|<xmp>|</xmp>|<?xml a>"
            .split('|')
            .collect();
        let mut rng = fastrand::Rng::with_seed(5);
        for _ in 0..4000 {
            let html: String = (0..rng.usize(1..25)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
            let tree_builder = TreeBuilderOpts { scripting_enabled: false, ..TreeBuilderOpts::default() };
            let options = ParseOpts { tree_builder, ..ParseOpts::default() };
            let theirs = html5ever::parse_document(sink::Sink::new(0), options).one(html.as_str());
            assert_eq!(outline(&parse(&html).0), outline(&theirs), "{html:?}");
        }
    }

    #[test]
    fn bombs_end_at_a_limit_and_deep_real_pages_do_not() {
        assert_eq!(parse(&"<div>".repeat(300_000)).1, Some(Unreadable::TooDeep));
        assert_eq!(parse(&(0..50_000).map(|n| format!("<b id={n}>")).collect::<String>()).1, Some(Unreadable::TooDeep));
        let attributes: String = (0..300_000).map(|n| format!(" a{n}=1")).collect();
        assert_eq!(parse(&format!("<p{attributes}>")).1, Some(Unreadable::TooManyAttributes));
        assert_eq!(parse(&"<font color=red>line<br>".repeat(3000)).1, None);
    }
}
