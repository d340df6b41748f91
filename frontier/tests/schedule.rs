//! The frontier under a clock that the test moves.
#![cfg(test)]

use std::{
    collections::BTreeSet,
    path::Path,
    time::{Duration, Instant},
};

use fingerpost_frontier::{Contact, Frontier, HostBudget, Lane, Lease, Next, Politeness, Task};
use fingerpost_model::Request;

const SECOND: Duration = Duration::from_secs(1);
const POLITE: Politeness =
    Politeness { factor: 2.0, min_delay: SECOND, max_delay: Duration::from_secs(30), connections: 1, slowdown: SECOND };

fn open(folder: &Path) -> Frontier {
    // sled's threads let go of the folder's lock a moment after it is dropped.
    let attempt =
        |_| Frontier::open(folder, POLITE, HostBudget::default()).inspect_err(|_| std::thread::sleep(SECOND / 50)).ok();
    (0..500).find_map(attempt).unwrap()
}

fn task(url: &str) -> Task {
    Task::new(Request::seed(format!("http://{url}").parse().unwrap(), 0))
}

fn with(urls: &[&str]) -> (Frontier, Instant, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let mut frontier = open(folder.path());
    urls.iter().for_each(|url| assert!(frontier.offer(task(url), Lane::Page).unwrap()));
    (frontier, Instant::now(), folder)
}

fn fetch(frontier: &mut Frontier, now: Instant, url: &str) -> (Lease, Task) {
    let Next::Fetch(lease, next) = frontier.next(now).unwrap() else { panic!("{url} is not due") };
    assert_eq!(next.request, task(url).request);
    (lease, *next)
}

fn wake_up(frontier: &mut Frontier, now: Instant) -> Option<Duration> {
    match frontier.next(now).unwrap() {
        Next::Fetch(_, task) => panic!("{} is due too soon", task.request.url()),
        Next::Wait(at) => Some(at - now),
        Next::Idle => None,
    }
}

#[test]
fn a_host_rests_by_the_rules_while_others_go_on() {
    let (mut frontier, mut now, _folder) = with(&["a/0", "a/1", "a/2", "a/3", "a/4", "b/0"]);
    let (mut lease, _) = fetch(&mut frontier, now, "a/0");
    let _busy = fetch(&mut frontier, now, "b/0");
    assert_eq!(wake_up(&mut frontier, now), None);
    let contacts = [Contact::Made(SECOND / 10), Contact::Made(SECOND * 3), Contact::Made(SECOND * 99)];
    let asked = Contact::Overloaded(SECOND, Some(SECOND * 120));
    for (number, (contact, rest)) in contacts.into_iter().chain([asked]).zip([1, 6, 30, 120]).enumerate() {
        frontier.release(lease, contact, now);
        assert_eq!(wake_up(&mut frontier, now), Some(SECOND * rest));
        now += SECOND * rest;
        lease = fetch(&mut frontier, now, &format!("a/{}", number + 1)).0;
    }
}

#[test]
fn a_url_that_waits_for_a_retry_does_not_hold_up_its_host() {
    let (mut frontier, now, _folder) = with(&["a/bad", "a/good"]);
    let (lease, bad) = fetch(&mut frontier, now, "a/bad");
    frontier.release(lease, Contact::None, now);
    frontier.retry(bad, now + SECOND * 5);
    let (lease, _) = fetch(&mut frontier, now, "a/good");
    frontier.release(lease, Contact::None, now);
    assert_eq!(wake_up(&mut frontier, now), Some(SECOND * 5));
    let _ = fetch(&mut frontier, now + SECOND * 5, "a/bad");
}

#[test]
fn a_held_host_serves_errands_and_then_keeps_its_crawl_delay() {
    let (mut frontier, now, _folder) = with(&["a/page"]);
    let (lease, page) = fetch(&mut frontier, now, "a/page");
    frontier.release(lease, Contact::None, now);
    frontier.hold(page);
    frontier.errand(task("a/robots.txt"));
    let (lease, robots) = fetch(&mut frontier, now, "a/robots.txt");
    frontier.release(lease, Contact::Made(Duration::ZERO), now);
    assert_eq!(wake_up(&mut frontier, now + SECOND * 2), None);
    frontier.unhold(robots.request.url(), Some(SECOND * 10));
    assert_eq!(wake_up(&mut frontier, now), Some(SECOND * 10));
}

#[test]
fn session_ids_do_not_multiply_urls_but_case_and_a_shorter_route_count() {
    let (mut frontier, now, _folder) = with(&["a/x?PHPSESSID=1", "a/X"]);
    assert!(!frontier.offer(task("a/x?PHPSESSID=2"), Lane::Page).unwrap());
    let offers = [3, 4, 2].map(|rank| frontier.offer(Task { rank, ..task("a/deep") }, Lane::Urgent).unwrap());
    assert_eq!((offers, frontier.pending()), ([true, false, true], 3));
    assert_eq!(fetch(&mut frontier, now, "a/deep").1.rank, 2);
}

#[test]
fn whatever_was_committed_and_not_finished_comes_out_after_a_crash() {
    let mut rng = fastrand::Rng::with_seed(2);
    let (mut frontier, now, folder) = with(&[]);
    let (mut open_now, mut committed) = (BTreeSet::new(), BTreeSet::new());
    for step in 0..6000 {
        let offered = task(&format!("h{}/{}", rng.u8(..4), rng.u16(..800)));
        if frontier.offer(offered.clone(), [Lane::Embed, Lane::Page][rng.usize(..2)]).unwrap() {
            assert!(open_now.insert(offered.request.target.url));
        }
        if let Some(Next::Fetch(lease, task)) = (step % 4 == 0).then(|| frontier.next(now).unwrap()) {
            frontier.release(lease, Contact::None, now);
            match rng.u8(..10) {
                0 => {}
                1 => frontier.requeue(&task, Lane::Deferred).unwrap(),
                _ => assert!(
                    frontier.finish(&task.request.target, 0, Some(1)).is_ok() && open_now.remove(task.request.url())
                ),
            }
        }
        if rng.u8(..200) == 0 {
            frontier.commit().unwrap();
            committed.clone_from(&open_now);
        }
        if step % 1500 == 1499 {
            drop(frontier);
            (frontier, open_now) = (open(folder.path()), committed.clone());
        }
    }
    assert!(frontier.pending() == open_now.len() as u64 && open_now.len() > 500);
    frontier.open_deferred();
    while let Next::Fetch(lease, task) = frontier.next(now).unwrap() {
        frontier.release(lease, Contact::None, now);
        frontier.finish(&task.request.target, 0, None).unwrap();
        assert!(open_now.remove(task.request.url()));
    }
    assert_eq!((open_now.len(), frontier.pending()), (0, 0));
}
