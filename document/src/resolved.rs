//! A cache in front of URL parsing. The pages of one folder repeat their own references, and each other's.

use std::{cell::RefCell, hash::BuildHasher, rc::Rc};

use foldhash::fast::RandomState;
use url::{Position, Url};

const SLOTS: usize = 1 << 14;
const MAX_KEY: usize = 400;

#[derive(Clone, Default)]
struct Slot {
    /// The part of the base that counts, and then the reference.
    key: String,
    base_length: usize,
    url: Option<Rc<Url>>,
}

thread_local! {
    static CACHE: RefCell<(RandomState, Vec<Slot>)> = RefCell::new((RandomState::default(), vec![Slot::default(); SLOTS]));
}

/// `base.join(written)`.
pub(crate) fn join(base: &Url, written: &str) -> Option<Rc<Url>> {
    // A reference with a path of its own takes no more from the base than its folder. `http:?q` has none.
    let has_path = written.starts_with(|c: char| c.is_ascii_alphanumeric() || "/._".contains(c))
        && written.split_once(':').is_none_or(|(_, rest)| rest.starts_with("//"));
    let whole = &base[..Position::AfterPath];
    let part = whole.rfind('/').filter(|_| has_path && base.has_host() && !base.path().is_empty());
    let part = part.map_or(base.as_str(), |slash| &whole[..=slash]);
    if part.len() + written.len() > MAX_KEY {
        return base.join(written).ok().map(Rc::new);
    }
    CACHE.with_borrow_mut(|(hasher, slots)| {
        let slot = &mut slots[hasher.hash_one((part, written)) as usize % SLOTS];
        if slot.key.split_at_checked(slot.base_length) != Some((part, written)) {
            slot.key.clear();
            slot.key.extend([part, written]);
            (slot.base_length, slot.url) = (part.len(), base.join(written).ok().map(Rc::new));
        }
        slot.url.clone()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cache_never_answers_otherwise_than_the_parser() {
        let bases =
            ["http://s.example/a/", "http://s.example/a/b", "http://s.example/a/c?d/e", "https://s.example/a/b"];
        let (pieces, mut rng) =
            (["x", "/", "..", "?", "http:", "https:", ":", "\t", " ", "\\"], fastrand::Rng::with_seed(4));
        for _ in 0..20_000 {
            let base: Url = bases[rng.usize(..bases.len())].parse().unwrap();
            let written: String = (0..rng.usize(..4)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
            assert_eq!(join(&base, &written).as_deref(), base.join(&written).ok().as_ref(), "{base} {written:?}");
        }
    }
}
