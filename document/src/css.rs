//! The URLs in CSS.

use cssparser::{ParseError, Parser, Token};

const MAX_NESTING: u8 = 32;

/// Every URL in a style sheet or `style` attribute, as written: `url()`, `@import` and `image-set()`.
pub fn css_references(css: &str) -> Vec<String> {
    let mut found = Vec::new();
    scan(&mut Parser::new(css), false, 0, &mut found);
    found
}

fn scan(parser: &mut Parser<'_>, strings_are_urls: bool, depth: u8, found: &mut Vec<String>) {
    let (mut after_import, mut in_namespace_rule) = (false, false);
    while let Ok(token) = parser.next() {
        let mut block = None;
        match token {
            Token::UnquotedUrl(url) if !in_namespace_rule => found.push(url.to_string()),
            Token::QuotedString(url) if strings_are_urls || after_import => found.push(url.to_string()),
            Token::Function(name) if !in_namespace_rule => {
                block = Some(
                    ["url", "src", "image-set", "-webkit-image-set"]
                        .iter()
                        .any(|known| name.eq_ignore_ascii_case(known)),
                );
            }
            Token::CurlyBracketBlock | Token::ParenthesisBlock | Token::SquareBracketBlock => block = Some(false),
            Token::AtKeyword(name) => in_namespace_rule = name.eq_ignore_ascii_case("namespace"),
            Token::Semicolon => in_namespace_rule = false,
            _ => {}
        }
        after_import = matches!(token, Token::AtKeyword(name) if name.eq_ignore_ascii_case("import"));
        if let Some(strings_are_urls) = block.filter(|_| depth < MAX_NESTING) {
            let _ = parser.parse_nested_block(|inner| {
                scan(inner, strings_are_urls, depth + 1, found);
                Ok::<_, ParseError<()>>(())
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_are_found_and_other_strings_are_not() {
        let css = r#"@namespace svg url(http://www.w3.org/2000/svg); @import "a.css" print; @import url('b.css');
            /* url(no.png) */ @media x { p { content: "url(no.png)"; background: URL( c\ d.png ), image-set("e.png" 1x type("image/png")) } }
            @font-face { src: local("No"), url(f.woff2) format("woff2") }"#;
        assert_eq!(css_references(css), ["a.css", "b.css", "c d.png", "e.png", "f.woff2"]);
        assert!(css_references(&"(".repeat(100_000)).is_empty());
    }
}
