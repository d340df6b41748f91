//! Fingerpost beside wget, on three workloads that nginx serves on loopback. It fails if we get fewer URLs.
//!
//! `cargo bench -p fingerpost-tests --bench speed [site|wide|files]`
#![allow(clippy::unwrap_used, reason = "a benchmark that cannot go on should stop")]

use std::{
    collections::BTreeSet,
    fs,
    hint::black_box,
    path::{Path, PathBuf},
    time::Instant,
};

// Linking the program puts its allocator in place.
use fingerpost as _;
use fingerpost_document::Document;
use fingerpost_model::Digest;
use fingerpost_tests::*;
use libdeflater::{CompressionLvl, Compressor};

/// Our runs are short and so vary more; the median of these counts.
const RUNS: usize = 3;

fn hosts(folder: &Path, count: u64, fill: impl Fn(u64, &Path)) -> Vec<PathBuf> {
    let make = |host: u64| {
        let root = folder.join(host.to_string());
        fs::create_dir(&root).unwrap();
        fill(host, &root);
        root
    };
    (0..count).map(make).collect()
}

fn wide(host: u64, root: &Path) {
    let name = |page: u64| if page == 0 { "index.html".to_owned() } else { format!("{page}.html") };
    for page in 0..400 {
        let mut rng = fastrand::Rng::with_seed(host * 400 + page);
        let targets = [(page + 1) % 400].into_iter().chain((0..21).map(|_| rng.u64(..400))).map(name);
        let text = format!(
            "<!doctype html><title>{host} {page}</title><p>{}</p>{}",
            prose(host * 400 + page, 720),
            links(targets)
        );
        fs::write(root.join(name(page)), text).unwrap();
    }
}

fn files(host: u64, root: &Path) {
    let (mut rng, mut bytes) = (fastrand::Rng::with_seed(host), vec![0; 3_000_000]);
    fs::write(root.join("index.html"), links((0..50).map(|number| format!("{number}.bin")))).unwrap();
    for number in 0..50 {
        rng.fill(&mut bytes);
        fs::write(root.join(format!("{number}.bin")), &bytes).unwrap();
    }
}

/// The CPU seconds that it takes only to parse, to compress and to hash the files behind `urls`, one after another.
fn floor(urls: &BTreeSet<String>, homes: &[String], roots: &[PathBuf]) -> [f64; 3] {
    let (mut seconds, mut compressor) = ([0.0; 3], Compressor::new(CompressionLvl::new(1).unwrap()));
    for url in urls {
        let path = homes
            .iter()
            .zip(roots)
            .find_map(|(home, root)| Some(root.join(url.strip_prefix(home)?.split('?').next()?)));
        let path = path.map(|path| if path.is_dir() { path.join("index.html") } else { path }).unwrap();
        let (bytes, is) = (fs::read(&path).unwrap(), |extension| path.extension().is_some_and(|own| own == extension));
        let mut room = vec![0; compressor.gzip_compress_bound(bytes.len())];
        let mut time = |step: usize, work: &mut dyn FnMut()| {
            let began = Instant::now();
            work();
            seconds[step] += began.elapsed().as_secs_f64();
        };
        time(0, &mut || _ = black_box(is("html").then(|| Document::html(&bytes, None, None))));
        time(1, &mut || _ = black_box((!is("bin")).then(|| compressor.gzip_compress(&bytes, &mut room))));
        // Once for the payload's digest, once for the block's, and once for the file's.
        time(2, &mut || (0..3).for_each(|_| _ = black_box(Digest::of(black_box(&bytes)))));
    }
    seconds
}

fn main() {
    for name in ["site", "wide", "files"].into_iter().filter(|name| is_chosen(name)) {
        let [sites, mirror] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let roots = match name {
            "site" => DOCS.map(Into::into).into(),
            "wide" => hosts(sites.path(), 50, wide),
            _ => hosts(sites.path(), 4, files),
        };
        let nginx = Nginx::serve(&roots);
        let settle = || run(&mut std::process::Command::new("sync"));
        settle();
        let (_, theirs) = measure(&nginx.wget(mirror.path()));
        let (their_urls, their_size) =
            (nginx.take_served(), fs::metadata(mirror.path().join("wget.warc.gz")).unwrap().len() as f64);
        drop(mirror);
        let mut runs = [(); RUNS].map(|()| {
            let collection = tempfile::tempdir().unwrap();
            settle();
            let (done, usage) = measure(&nginx.capture(collection.path()));
            done.exits(0);
            let rows = run(fingerpost().args(["ls", "--json"]).arg(collection.path())).rows();
            let held = rows.iter().filter(|row| row["status"] == 200).count();
            assert!(held >= their_urls.len(), "{name}: we hold {held} URLs, and wget {}", their_urls.len());
            (usage, size_of_folder(&collection.path().join("archive")) as f64, held)
        });
        runs.sort_by_key(|(usage, ..)| usage.wall);
        let (ours, our_size, held) = runs[RUNS / 2];
        println!("{name:<6} wget       {theirs} {:7.1} MB WARC {:6} URLs", their_size / 1e6, their_urls.len());
        println!("{name:<6} fingerpost {ours} {:7.1} MB WARC {held:6} URLs", our_size / 1e6);
        println!(
            "{name:<6} {:.1} times as fast, {:.2} times the size",
            theirs.wall.div_duration_f64(ours.wall),
            our_size / their_size
        );
        let [parse, compress, hash] = floor(&their_urls, &nginx.homes, &roots);
        println!("{name:<6} floor: {parse:.2} s CPU to parse, {compress:.2} to compress, {hash:.2} to hash");
    }
}
