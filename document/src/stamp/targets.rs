//! Link and embed targets as they are hashed: resolved, and without the parameters that change on every visit.

use super::nfc;
use crate::{Document, Node, fold, references::srcset_urls};

const NOISE: [&str; 31] = [
    "jsessionid",
    "phpsessid",
    "cfid",
    "cftoken",
    "sessionid",
    "session_id",
    "sessid",
    "oscsid",
    "zenid",
    "csrf",
    "csrf_token",
    "csrftoken",
    "_csrf",
    "_token",
    "authenticity_token",
    "nonce",
    "_wpnonce",
    "fbclid",
    "gclid",
    "dclid",
    "msclkid",
    "mc_cid",
    "mc_eid",
    "_ga",
    "_gl",
    "_",
    "cb",
    "cachebust",
    "cachebuster",
    "cache_bust",
    "nocache",
];
const NOISE_PREFIXES: [&str; 3] = ["utm_", "aspsessionid", "x-amz-"];
/// These name a session only when their value is long; `sid=42` is often a story.
const NOISE_IF_LONG: [&str; 2] = ["sid", "session"];
const LONG: usize = 16;
/// These are noise only on an asset; `watch?v=1` is another video.
const NOISE_ON_ASSETS: [&str; 12] =
    ["v", "ver", "version", "rev", "t", "ts", "time", "timestamp", "hash", "build", "rand", "itok"];
const ASSETS: [&str; 14] =
    ["css", "js", "mjs", "png", "jpg", "jpeg", "gif", "svg", "webp", "avif", "ico", "woff", "woff2", "ttf"];
/// In the order in which one element's targets are taken.
const ATTRIBUTES: [&str; 8] = ["href", "src", "data-src", "poster", "data", "srcset", "data-srcset", "style"];

/// Calls `each` with the targets of one element.
pub(super) fn of(document: &Document, element: Node<'_>, mut each: impl FnMut(String)) {
    let mut values = Vec::new();
    for (name, value) in element.attributes().filter(|(name, _)| !matches!(*name, "class" | "id" | "title")) {
        values.extend(ATTRIBUTES.iter().position(|known| *known == name).map(|rank| (rank, value)));
    }
    // `href` and `xlink:href` may both be there, in either order.
    values.sort_unstable();
    for (rank, value) in values.into_iter().filter(|_| element.name() != "base") {
        match ATTRIBUTES[rank] {
            "data" if element.name() != "object" => {}
            "style" => {
                let urls = value.split("url(").skip(1).map(|rest| rest.split(')').next().unwrap_or(rest));
                urls.for_each(|url| each(normal(document, url.trim_matches([' ', '"', '\'']))));
            }
            "srcset" | "data-srcset" => srcset_urls(value).for_each(|url| each(normal(document, url))),
            _ => each(normal(document, value)),
        }
    }
}

pub(crate) fn normal(document: &Document, written: &str) -> String {
    let written = nfc(written);
    let Some(url) = document.resolve_as_utf8(&written) else { return fold(&written) };
    let query = url.query().unwrap_or_default();
    let before_query = &url[..url::Position::AfterPath];
    let mut target = String::with_capacity(url.as_str().len() + written.len());
    match before_query.contains(';').then(|| before_query.to_ascii_lowercase().find(";jsessionid=")).flatten() {
        Some(at) => target
            .extend([&before_query[..at], before_query[at..].find('/').map_or("", |end| &before_query[at + end..])]),
        None => target.push_str(before_query),
    }
    let is_asset =
        || target.rsplit_once('.').is_some_and(|(_, end)| ASSETS.iter().any(|a| a.eq_ignore_ascii_case(end)));
    let is_asset = !query.is_empty() && is_asset();
    for (position, parameter) in query.split('&').filter(|p| !p.is_empty() && !is_noise(p, is_asset)).enumerate() {
        target.extend([if position == 0 { "?" } else { "&" }, parameter]);
    }
    if let Some(fragment) = written.split_once('#').map(|(_, fragment)| fold(fragment)).filter(|f| !f.is_empty()) {
        target.extend(["#", &fragment]);
    }
    target
}

fn is_noise(parameter: &str, is_asset: bool) -> bool {
    let (name, value) = parameter.split_once('=').map_or((parameter, None), |(name, value)| (name, Some(value)));
    let name = name.to_ascii_lowercase();
    NOISE.contains(&name.as_str())
        || NOISE_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || NOISE_IF_LONG.contains(&name.as_str())
            && value.is_some_and(|value| value.len() >= LONG && value.bytes().all(|b| b.is_ascii_alphanumeric()))
        || is_asset && (value.is_none() || NOISE_ON_ASSETS.contains(&name.as_str()))
}
