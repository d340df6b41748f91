//! Several lists may name one work. Their records go together, so that no file that any of them declares is forgotten.

use fingerpost_model::{Listed, Protocol};

use crate::Source;

/// Ends the origin of an entry that names a work which its source has named already.
pub(crate) const AGAIN: &str = " again";

/// `listed` without the records that none of `sources` gave, unless that would leave none.
pub fn only_from(sources: &[Source], listed: Listed) -> Listed {
    if listed.others.is_empty() {
        return listed;
    }
    let origins: Vec<String> = sources.iter().map(Source::origin).collect();
    let is_current = |known: &&Listed| origins.iter().any(|origin| origin == known.origin.trim_end_matches(AGAIN));
    let mut current = listed.all().filter(is_current).map(alone);
    current.next().map(|first| Listed { others: current.collect(), ..first }).unwrap_or(listed)
}

fn alone(listed: &Listed) -> Listed {
    Listed { others: Vec::new(), ..listed.clone() }
}

/// `new` with the records that still count beside it: those that this crawl has taken up already, or else those
/// behind the `earlier` verdict.
pub fn merged(new: Listed, taken_up: Option<&Listed>, earlier: Option<&Listed>) -> Listed {
    let is_from_before =
        |known: &Listed| earlier.into_iter().flat_map(Listed::all).any(|earlier| earlier.record == known.record);
    let is_replaced =
        |known: &Listed| known.record == new.record || known.origin == new.origin && is_from_before(known);
    // A feed drops its entries and never corrects them, so one counts only while it is listed.
    let is_spent = |known: &Listed| taken_up.is_none() && known.protocol == Protocol::Feed;
    let kept = taken_up.or(earlier).into_iter().flat_map(Listed::all);
    let kept = kept.filter(|known| !is_replaced(known) && !is_spent(known));
    let mut others: Vec<Listed> = kept.map(alone).collect();
    // The first record says where the work starts, and what is stated of a file that several name. A feed says least.
    let fuller = others.iter().position(|other| other.protocol != Protocol::Feed);
    match fuller.filter(|_| new.protocol == Protocol::Feed) {
        Some(at) => {
            let first = std::mem::replace(&mut others[at], new);
            Listed { others, ..first }
        }
        None => Listed { others, ..new },
    }
}
