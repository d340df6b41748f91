//! `demo`: the real `ingest` and `recrawl`, on a practice publisher that lives for as long as the command.

mod publisher;

use std::path::PathBuf;

use anyhow::{Context, Result};
use fingerpost_collection::Collection;
use fingerpost_model::JobKind;

use self::publisher::Publisher;
use super::{
    Manner,
    changes::Changes,
    crawl::{Given, Start},
    recrawl::Recrawl,
    works::Works,
};
use crate::{
    Exit,
    cli::Folder,
    output::{Format, Out, quoted},
    settings::Options,
    stop::Stop,
};

pub fn run(output: Option<PathBuf>, manner: Manner) -> Result<Exit> {
    let mut usual = (1..).map(|count| {
        PathBuf::from(if count == 1 { "fingerpost-demo".to_owned() } else { format!("fingerpost-demo-{count}") })
    });
    let dir = output.or_else(|| usual.find(|dir| !dir.exists())).unwrap_or_default();
    Collection::open_if_any(&dir)?;
    let (publisher, stop) =
        (Publisher::start().context("cannot start the practice publisher on loopback")?, Stop::listen()?);
    let (folder, shown) =
        (Folder { dir: dir.clone(), job: "demo".parse().ok() }, quoted(&dir.to_string_lossy()).into_owned());
    let say = |text: &str| match manner.format {
        Format::Text => text.lines().try_for_each({
            let mut out = Out::new(Format::Text);
            move |line| out.line(line)
        }),
        _ => Ok(()),
    };

    say(
        "A practice publisher is running on this machine. It has three works: one with Signposting,\none with only citation_pdf_url, and one behind a login.",
    )?;
    say(&format!("\n$ fingerpost ingest {} -o {shown}", publisher::DOIS.join(" ")))?;
    let options = Options {
        resolver: publisher.resolver.parse().ok(),
        delay: "20ms".parse().ok(),
        proxy: "none".parse().ok(),
        ..Options::default()
    };
    let (seeds, given) = (publisher::DOIS.map(Into::into).into(), Given::of(options));
    let ingest = Start { seeds, input: Vec::new(), output: Some(dir.clone()), job: folder.job.clone(), given };
    // The work behind the login needs attention by design, so only a worse ending is the demo's.
    if let exit @ (Exit::Failed | Exit::Interrupted) = ingest.run_until(JobKind::Ingest, manner, &stop)? {
        return Ok(exit);
    }
    say(&format!("\n$ fingerpost works {shown}"))?;
    Works::of(folder.clone()).run(manner.format)?;

    publisher.correct_an_abstract();
    say(&format!(
        "\nThe publisher now corrects one figure in an abstract. Every page also has a fresh clock and token.\n\n$ fingerpost recrawl {shown}"
    ))?;
    let recrawl = Recrawl {
        folder: folder.clone(),
        conditional: None,
        adaptive: false,
        every: None,
        cron: None,
        notify: None,
        given: Given::default(),
    };
    if let exit @ (Exit::Failed | Exit::Interrupted) =
        recrawl.round(&Collection::open(&dir)?, &Options::default(), &stop, manner)?
    {
        return Ok(exit);
    }
    say(&format!("\n$ fingerpost changes {shown}"))?;
    Changes::of(folder).run(manner.format)?;

    let site = &publisher.site;
    say(&format!(
        "\nThe practice publisher has stopped, and the collection stays. Try:\n\
         \x20 fingerpost serve {shown}\n\
         \x20 fingerpost works {shown} --json\n\
         \x20 fingerpost ls {shown}\n\
         \x20 fingerpost diff {shown} {site}/articles/tides\n\
         \x20 fingerpost why {shown} {site}/files/tides.csv\n\
         \x20 fingerpost cat {shown} {site}/files/tides.pdf > tides.pdf\n\
         \x20 fingerpost verify {shown}\n\
         And with your own DOIs:\n\
         \x20 fingerpost ingest -i dois.txt -o my-collection --contact you@example.org"
    ))?;
    Ok(Exit::Done)
}
