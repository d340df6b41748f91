//! `--coherence`: fetches every page once more at the end, to learn whether the capture shows one moment.
//!
//! If no page has changed between its two fetches, all stood as captured when the first pass ended.

use anyhow::Result;
use fingerpost_collection::{Archive, Change, Entry};
use fingerpost_frontier::Lane;
use fingerpost_model::{Format, Hop};
use serde::{Deserialize, Serialize};
use url::Url;

use super::{Plan, state::State};

const OCCASION: &str = "coherence";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Coherence {
    pub coherent: bool,
    pub checked: u64,
    /// The pages that changed meanwhile, and are now held in both states.
    pub changed: Vec<Url>,
    pub unreachable: Vec<Url>,
}

pub(super) fn is_second_look(target: &fingerpost_model::Target) -> bool {
    target.occasion.as_deref() == Some(OCCASION)
}

/// This crawl's entries for each target.
fn histories<'a>(archive: &'a Archive, plan: &'a Plan) -> impl Iterator<Item = Result<Vec<Entry>>> + 'a {
    archive.histories().map(|history| Ok(history?.into_iter().filter(|entry| entry.crawl == plan.crawl).collect()))
}

pub(super) fn offer(plan: &Plan, state: &mut State) -> Result<bool> {
    let (archive, mut any) = (state.past.archive.collection().archive()?, false);
    for history in histories(&archive, plan) {
        let Some(last) = history?.pop() else { continue };
        let media_type = last
            .fetch
            .whole_response()
            .filter(|response| response.is_success())
            .and_then(|response| response.media_type.as_deref());
        if media_type.and_then(Format::of_media_type) == Some(Format::Html)
            && last.fetch.request.route.path.purpose() != Some(Hop::Prerequisite)
        {
            let mut request = last.fetch.request;
            request.target.occasion = Some(OCCASION.to_owned());
            any |= state.offer(request, Lane::Page)?;
        }
    }
    Ok(any)
}

pub(super) fn judge(plan: &Plan, archive: &Archive) -> Result<Coherence> {
    let (mut coherence, rules) = (Coherence::default(), plan.options.hash_rules()?);
    for history in histories(archive, plan) {
        let (second, first): (Vec<_>, Vec<_>) =
            history?.into_iter().partition(|entry| is_second_look(&entry.fetch.request.target));
        let (Some(first), Some(second)) = (first.last(), second.last()) else { continue };
        coherence.checked += 1;
        match archive.compare(Some(first), second, &rules)?.change {
            Change::Unchanged | Change::Cosmetic => {}
            Change::Unreachable => coherence.unreachable.push(second.url().clone()),
            _ => coherence.changed.push(second.url().clone()),
        }
    }
    coherence.coherent = coherence.changed.is_empty() && coherence.unreachable.is_empty();
    Ok(coherence)
}
