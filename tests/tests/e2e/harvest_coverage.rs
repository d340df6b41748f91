//! A harvest calls a list whole, and a work complete, only if it is.

use fingerpost_tests::*;

use crate::{
    harvest::{verdicts, with_works},
    lists::{entry, xml},
};

const BASE: &str = "s.example/oai";
const OAI: &str = "http://s.example/oai";
const HOME: &str = "http://s.example/";

/// A page of `ListRecords` or `ListIdentifiers` that announces a size.
fn page(verb: &str, numbers: &[u64], token: &str, size: u64) -> Answer {
    let header = |number| format!("<header><identifier>oai:s.example:{number}</identifier></header>");
    let entry = |number: &u64| if verb == "ListRecords" { oai_record(*number) } else { header(*number) };
    let entries: String = numbers.iter().map(entry).collect();
    oai(&format!("<{verb}>{entries}<resumptionToken completeListSize='{size}'>{token}</resumptionToken></{verb}>"))
}

/// A repository that gives any single record, and whose lists are as `lists` has them by verb and token.
fn repository(lists: impl Fn(&str, &str) -> Answer + Send + Sync + 'static) -> Bench {
    let bench = with_works();
    oai_repository(&bench.web, BASE, move |verb, token, hit| match argument(hit, "identifier") {
        Some(id) => oai(&format!("<GetRecord>{}</GetRecord>", oai_record(id[14..].parse().unwrap()))),
        None => lists(verb, token),
    });
    bench
}

fn one_record_with(more: &str) -> Bench {
    let record = oai_record(1).replace("</dc>", &format!("{more}</dc>"));
    repository(move |_, _| oai(&format!("<ListRecords>{record}</ListRecords>")))
}

fn with_feed() -> Bench {
    let bench = with_works();
    bench.web.put("s.example/", html("<link rel=alternate type=application/rss+xml href=/feed>"));
    bench.web.put("s.example/feed", xml("<rss><item><link>http://s.example/1</link></item></rss>".into()));
    bench
}

fn signmap(number: &str, file: &str) -> Answer {
    xml(format!("<urlset>{}</urlset>", entry(number, &format!("<rs:ln rel='item' href='/{file}'/>"))))
}

/// The names of the items that are held of the first work.
fn items(bench: &Bench) -> Vec<String> {
    let work = bench.rows("works", &[]).remove(0);
    let items = work["resources"].as_array().unwrap().iter().filter(|held| held["role"] == "item");
    let mut names: Vec<String> = items.map(|item| item["url"].as_str().unwrap().replace(HOME, "")).collect();
    names.sort();
    names
}

fn works_counted(summary: &serde_json::Value) -> u64 {
    summary["works"].as_object().unwrap().values().map(|count| count.as_u64().unwrap()).sum()
}

#[test]
fn a_list_whose_end_is_in_doubt_is_checked_by_its_identifiers() {
    for second_page in [
        oai_error("noRecordsMatch"),
        oai("<ListRecords/>"),
        oai("<Identify><repositoryName>Ours</repositoryName></Identify>"),
        page("ListRecords", &[1], "t", 1),
        page("ListRecords", &[2], "", 3),
        // The size has fallen, so the offset has passed over a record.
        page("ListRecords", &[3], "", 2),
    ] {
        let second = second_page.clone();
        let bench = repository(move |verb, token| match (verb, token) {
            ("ListIdentifiers", _) => page(verb, &[1, 2, 3], "", 3),
            (_, "") => page(verb, &[1], "t", 3),
            _ => second.clone(),
        });
        bench.harvest(&[OAI]).exits(0).says("3 records; the whole list");
        assert_eq!(verdicts(&bench), "1 complete, 2 complete, 3 complete");

        let bench = repository(move |verb, token| match (verb, token) {
            ("ListIdentifiers", _) => oai_error("badVerb"),
            (_, "") => page(verb, &[1], "t", 3),
            _ => second_page.clone(),
        });
        bench.harvest(&[OAI]).exits(3).says("not whole");
        bench.ask("resume", &[]).exits(3).says("not whole");
    }
}

#[test]
fn the_identifiers_settle_a_doubt_only_if_they_end_soundly() {
    type Lists = fn(&str, &str) -> Answer;
    let overestimates: Lists = |verb, _| page(verb, &[1, 2], "", 9);
    let has_a_spare_token: Lists =
        |verb, token| if token.is_empty() { page(verb, &[1, 2], "t", 2) } else { oai_error("noRecordsMatch") };
    let repeats_its_last_page: Lists = |verb, token| page(verb, &[if token.is_empty() { 1 } else { 2 }], "t", 2);
    let loses_its_place: Lists =
        |verb, token| if token.is_empty() { page(verb, &[1, 2], "t", 9) } else { oai_error("noRecordsMatch") };
    let ignores_its_token: Lists = |verb, _| page(verb, &[1, 2], "t", 2);
    for (lists, exit, text) in [
        (overestimates, 0, "the whole list"),
        (has_a_spare_token, 0, "the whole list"),
        (repeats_its_last_page, 0, "the whole list"),
        (loses_its_place, 3, "not whole"),
        (ignores_its_token, 3, "not whole"),
    ] {
        repository(lists).harvest(&[OAI, "--list"]).exits(exit).says(text);
    }
    repository(|_, _| oai_error("noSetHierarchy")).harvest(&[OAI, "--set", "a"]).exits(3).says("noSetHierarchy");
}

#[test]
fn a_gap_is_asked_for_again_and_the_other_works_are_not() {
    let bench =
        repository(|_, _| oai(&format!("<ListRecords>{}<record><metadata/></record></ListRecords>", oai_record(1))));
    bench.harvest(&[OAI]).exits(3).says("1 unreadable");
    oai_repository(&bench.web, BASE, |_, _, hit| match argument(hit, "from") {
        None => oai_page([1, 2], ""),
        Some(_) => oai_error("noRecordsMatch"),
    });
    bench.ask("recrawl", &[]).exits(0).says("the whole list");
    assert_eq!(verdicts(&bench), "1 complete, 2 complete");
    assert_eq!(bench.web.hits_on("s.example/1").len(), 1);
    bench.ask("recrawl", &[]).exits(0).says("all changes since");
}

#[test]
fn nothing_before_a_header_loses_its_record() {
    for start in ["<record><!-- <header> -->", "<record><br><b>Notice</b>: a < b", "<record><?pi?></p>", ""] {
        let records = [oai_record(1), oai_record(2).replace("<record>", start), oai_record(3)].concat();
        let bench = repository(move |_, _| oai(&format!("<ListRecords>{records}</ListRecords>")));
        bench.harvest(&[OAI]).exits(0);
        assert_eq!(verdicts(&bench), "1 complete, 2 complete, 3 complete", "{start}");
    }
}

#[test]
fn a_work_is_partial_without_any_file_that_its_record_names() {
    for (element, place) in [
        ("identifier", "s.example/store/survey.por"),
        ("identifier", "files.s.example/a0"),
        ("relation", "s.example/article/download/1/22"),
    ] {
        let bench = one_record_with(&format!("<dc:{element}>http://{place}</dc:{element}>"));
        bench.web.in_turn(place, [reply(404, &[], ""), file("application/octet-stream", b"\0\x01data")]);
        bench.harvest(&[OAI]).exits(3);
        assert_eq!(verdicts(&bench), "1 partial http-404", "{place}");
        bench.ask("recrawl", &[]).exits(0);
        assert_eq!(verdicts(&bench), "1 complete", "{place}");
    }
    let bench = one_record_with("<dc:identifier>http://s.example/survey.por</dc:identifier>");
    bench.web.put("s.example/survey.por", html(prose(1, 300))).forget_hits();
    bench.harvest(&[OAI]).exits(3);
    assert_eq!(verdicts(&bench), "1 partial wrong-type");
}

#[test]
fn a_second_source_does_not_hide_a_missing_file() {
    let bench = one_record_with("<dc:identifier>http://s.example/data.csv</dc:identifier>");
    bench.web.put("s.example/map", xml(format!("<urlset>{}</urlset>", entry("1", ""))));
    bench.harvest(&[OAI, "http://s.example/map"]).exits(3);
    assert_eq!(verdicts(&bench), "1 partial http-404");
    bench.web.put("s.example/data.csv", file("text/csv", "1,2"));
    bench.ask("recrawl", &[]).exits(0);
    assert_eq!(verdicts(&bench), "1 complete");

    // A feed and a Signmap call the work by one name.
    let bench = with_feed();
    bench.web.put("s.example/map", signmap("1", "data.csv"));
    for sources in [&["http://s.example/feed", "http://s.example/map"][..], &["http://s.example/feed"]] {
        bench.harvest(sources).exits(3);
        assert_eq!(verdicts(&bench), "1 partial http-404");
    }
}

#[test]
fn two_records_of_one_name_are_one_work_with_the_files_of_both() {
    let sources = ["http://s.example/a", "http://s.example/b"];
    for sources in [sources, [sources[1], sources[0]]] {
        let bench = with_works();
        bench.web.put("s.example/a", signmap("1", "a.csv")).put("s.example/b", signmap("1", "b.csv"));
        bench.web.put("s.example/a.csv", file("text/csv", "1,2"));
        let summary = bench.harvest(&[sources[0], sources[1], "--json"]).exits(3).rows().remove(0);
        assert_eq!((verdicts(&bench).as_str(), works_counted(&summary)), ("1 partial http-404", 1));

        // While one list is away, what it declared still counts.
        bench.web.put("s.example/a", signmap("1", "c.csv")).put("s.example/b", reply(500, &[], ""));
        bench.web.put("s.example/c.csv", file("text/csv", "3,4")).put("s.example/a.csv", reply(404, &[], ""));
        bench.ask("recrawl", &["--max-retries", "0"]).exits(3);
        assert_eq!(verdicts(&bench), "1 partial http-404");
        assert_eq!(bench.rows("works", &[])[0]["reasons"][0]["url"], "http://s.example/b.csv");

        // A list that corrects itself is believed.
        bench.web.put("s.example/b", signmap("1", "d.csv")).put("s.example/d.csv", file("text/csv", "5,6"));
        bench.ask("recrawl", &[]).exits(0);
        assert_eq!((verdicts(&bench).as_str(), items(&bench)), ("1 complete", vec!["c.csv".into(), "d.csv".into()]));
    }
}

#[test]
fn a_source_that_has_moved_or_left_the_job_no_longer_declares_its_old_files() {
    let bench = with_works();
    bench.web.put("s.example/a", signmap("1", "old.csv"));
    bench.harvest(&["http://s.example/a"]).exits(3);
    bench.web.put("s.example/a", moved("/new")).put("s.example/new", signmap("1", "1.pdf"));
    bench.ask("recrawl", &[]).exits(0);
    assert_eq!(verdicts(&bench), "1 complete");

    bench.web.put("s.example/b", signmap("1", "b.csv"));
    bench.harvest(&["http://s.example/b"]).exits(3);
    let settings = bench.dir.join("fingerpost.toml");
    let text = std::fs::read_to_string(&settings).unwrap();
    std::fs::write(settings, text.replace("s.example/b", "s.example/a")).unwrap();
    bench.ask("recrawl", &[]).exits(0);
    assert_eq!(verdicts(&bench), "1 complete");
}

#[test]
fn a_record_that_comes_after_the_verdict_overturns_it() {
    let bench = with_works();
    bench.web.put("s.example/a", signmap("1", "1.pdf"));
    bench.web.in_turn("s.example/b", [reply(500, &[], ""), signmap("1", "b.csv")]);
    bench.harvest(&["http://s.example/a", "http://s.example/b", "--max-retries", "0"]).exits(3);
    assert_eq!(verdicts(&bench), "1 complete");
    let summary = bench.ask("resume", &["--json"]).exits(3).rows().remove(0);
    assert_eq!((verdicts(&bench).as_str(), works_counted(&summary)), ("1 partial http-404", 1));
    assert!(bench.rows("works", &[])[0]["last_complete"].is_null());
}

#[test]
fn two_sitemaps_of_one_index_and_two_formats_of_one_repository_both_count() {
    let bench = with_works();
    let index = ["a", "b"].map(|name| format!("<sitemap><loc>http://s.example/{name}</loc></sitemap>")).concat();
    bench.web.put("s.example/index", xml(format!("<sitemapindex>{index}</sitemapindex>")));
    bench.web.put("s.example/a", signmap("1", "a.csv")).put("s.example/b", signmap("1", "b.csv"));
    bench.web.put("s.example/a.csv", file("text/csv", "1,2")).put("s.example/b.csv", file("text/csv", "3,4"));
    bench.harvest(&["http://s.example/index"]).exits(0).says("1 record;");
    assert_eq!(items(&bench), ["a.csv", "b.csv"]);
    bench.ask("recrawl", &[]).exits(0);
    assert_eq!(items(&bench), ["a.csv", "b.csv"]);

    let bench = with_works();
    oai_repository(&bench.web, BASE, |_, _, hit| {
        let file =
            format!("<dc:identifier>http://s.example/{}.csv</dc:identifier>", argument(hit, "metadataPrefix").unwrap());
        oai(&format!("<ListRecords>{}</ListRecords>", oai_record(1).replace("</dc>", &(file + "</dc>"))))
    });
    bench.web.put("s.example/oai_dc.csv", file("text/csv", "1,2"));
    bench.harvest(&[OAI]).exits(0);
    bench.harvest(&[OAI, "--metadata-prefix", "qdc"]).exits(3);
    assert_eq!((verdicts(&bench).as_str(), items(&bench)), ("1 partial http-404", vec!["oai_dc.csv".into()]));
}

#[test]
fn every_signmap_in_robots_txt_is_read() {
    let bench = with_works();
    let robots = ["a", "b", "plain", "c"].map(|name| format!("Sitemap: http://s.example/{name}\n")).concat();
    bench.web.put("s.example/", html("Home")).put("s.example/robots.txt", file("text/plain", robots));
    bench.web.put("s.example/a", signmap("1", "1.pdf")).put("s.example/b", signmap("2", "2.pdf"));
    bench.web.put("s.example/plain", xml(format!("<urlset>{}</urlset>", entry("9", ""))));
    bench.web.in_turn("s.example/c", [reply(500, &[], ""), signmap("3", "3.pdf")]);
    bench.harvest(&[HOME, "--max-retries", "0"]).exits(3).says("not whole");
    bench.ask("resume", &[]).exits(0).says("3 records; the whole list");
    assert_eq!(verdicts(&bench), "1 complete, 2 complete, 3 complete");
}

#[test]
fn a_sitemap_that_comes_out_after_its_lastmod_is_read() {
    let bench = with_works();
    for number in ["1", "2"] {
        let child = format!("<sitemap><loc>http://s.example/a</loc><lastmod>2030-01-0{number}</lastmod></sitemap>");
        bench.web.put("s.example/index", xml(format!("<sitemapindex>{child}</sitemapindex>")));
        bench.web.put("s.example/a", signmap(number, &format!("{number}.pdf")));
        if number == "1" { bench.harvest(&["http://s.example/index"]) } else { bench.ask("recrawl", &[]) }.exits(0);
    }
    assert_eq!(verdicts(&bench), "1 complete, 2 complete");
}

#[test]
fn a_feed_never_stands_in_silently_for_a_repository_that_is_down() {
    let bench = with_feed();
    bench.web.put("s.example/oai?*", reply(500, &[], ""));
    bench.harvest(&[HOME, "--max-retries", "0"]).exits(3).says("http-500").says("not whole");
    assert_eq!(verdicts(&bench), "1 complete");
    oai_repository(&bench.web, BASE, |_, _, _| oai_page([1, 2], ""));
    bench.ask("resume", &[]).exits(0).says("2 records; the whole list");

    bench.web.put("s.example/oai?*", html("Back soon"));
    bench.ask("recrawl", &[]).exits(3).says("does not answer as one");
    assert_eq!(bench.web.hits_on("s.example/feed").len(), 1);

    let bench = Bench::default();
    bench.web.put("s.example/", html("Home")).put("s.example/oai?*", reply(500, &[], ""));
    bench.harvest(&[HOME, "--max-retries", "0"]).exits(3).says("A list may be there");
}

#[test]
fn a_work_that_is_tried_again_is_still_narrowed_by_its_date() {
    for again in [&["recrawl"][..], &["resume", "--retry-failed"]] {
        let bench = with_works();
        let undated = oai_record(1).replace("<dc:date>2001</dc:date>", "");
        oai_repository(&bench.web, BASE, move |_, _, _| oai(&format!("<ListRecords>{undated}</ListRecords>")));
        let page = html("<meta name=citation_pdf_url content=/1.pdf><meta name=citation_date content=1999>");
        bench.web.in_turn("s.example/1", [reply(404, &[], ""), page]);
        bench.harvest(&[OAI, "--published", "2013.."]).exits(3);
        bench.ask(again[0], &again[1..]);
        assert_eq!(["1", "1.pdf"].map(|path| bench.web.hits_on(&format!("s.example/{path}")).len()), [2, 0]);
    }
}
