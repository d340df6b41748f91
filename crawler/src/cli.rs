//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, error::ErrorKind};

use crate::{
    commands::{
        access, cat, changes, crawl, diff, harvest, hash, ls, maintain, pointer, recrawl, resume, share, status, why,
        works,
    },
    output::Format,
    settings::Name,
};

/// An archival web crawler. It preserves scholarly works and sites in WARC files, says whether each work is
/// whole, and says what really changed since the last time.
#[derive(Parser)]
#[command(name = "fingerpost", bin_name = "fingerpost", version, max_term_width = 110)]
#[command(after_help = "Start with `fingerpost demo`, which needs no network.\n\
    Exit status: 0 done, 1 failed, 2 wrong usage, 3 done but needs attention, 130 interrupted.")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print results as one JSON object a line
    #[arg(long, global = true, display_order = 900)]
    pub json: bool,
    /// Show no progress and log only warnings
    #[arg(long, short, global = true, display_order = 901)]
    pub quiet: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Try the main job, offline, on a built-in practice publisher
    Demo {
        /// The folder for the collection [default: fingerpost-demo]
        #[arg(short, long, value_name = "DIR")]
        output: Option<PathBuf>,
    },
    /// Preserve works, by DOI, handle, ARK, URN:NBN, arXiv id or landing page
    Ingest(Box<crawl::Start>),
    /// Capture sites, from seed URLs
    Capture(Box<crawl::Start>),
    /// Preserve every work that a repository or a journal lists
    Harvest(Box<harvest::Harvest>),
    /// Finish what is unfinished; takes new limits, delays and exclusions
    Resume(Box<resume::Resume>),
    /// Run every job again, storing only what changed
    Recrawl(Box<recrawl::Recrawl>),
    /// Work on a capture that is shared between machines
    Join(Box<share::Join>),
    /// Show jobs and crawls, and what a running one is waiting for
    Status(status::Status),
    /// Give the verdict on each work
    Works(works::Works),
    /// Say what really changed
    Changes(changes::Changes),
    /// Show the changed words, headings and links of one URL
    Diff(diff::Diff),
    /// Say how a URL was reached, or what kept it out
    Why(why::Why),
    /// List captures
    Ls(ls::Ls),
    /// Print the decoded payload of a capture
    Cat(cat::Cat),
    /// Look at a collection in a browser, and replay it
    Serve(access::Serve),
    /// Print the structural hashes of an HTML, XML or JSON file
    Hash(hash::Hash),
    /// Print the tree that is hashed, as well-formed XML
    #[command(alias = "normalize")]
    Normalise(hash::Source),
    /// Name a place in a capture, or see what has become of one
    #[command(subcommand)]
    Pointer(pointer::PointerCommand),
    /// Check that a collection, or any WARC file, is whole
    Verify(maintain::Verify),
    /// Make the indexes and the catalogue again from the WARC files
    Reindex(Folder),
    /// Bring in other tools' WARC and ARC files, or another collection
    Import(maintain::Import),
    /// Hand a collection on, as WACZ, WARC, BagIt bags, a mirror or a report
    Export(Box<access::Export>),
}

/// A collection, and perhaps one job in it.
#[derive(Args, Clone)]
pub struct Folder {
    /// The collection's folder
    pub dir: PathBuf,
    /// Only this job
    #[arg(long, value_name = "NAME")]
    pub job: Option<Name>,
}

#[derive(Args, Clone, Copy, Default)]
pub struct Csv {
    /// Print results as CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

impl Csv {
    pub fn or(self, format: Format) -> Format {
        if self.csv { Format::Csv } else { format }
    }
}

/// A usage error in one line. `None` for help and version, which clap prints itself.
pub fn one_sentence(error: &clap::Error) -> Option<String> {
    if matches!(
        error.kind(),
        ErrorKind::DisplayHelp | ErrorKind::DisplayVersion | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand
    ) {
        return None;
    }
    // A value that was refused may still hold a password.
    let text = fingerpost_model::pattern!(r"://[^/@\s]+@").replace_all(&error.render().to_string(), "://").into_owned();
    let cause = fingerpost_document::fold(text.split("\n\n").next()?.trim_start_matches("error: "));
    let similar = text.lines().find_map(|line| line.trim().strip_prefix("tip: ").filter(|tip| tip.contains("similar")));
    Some(format!("{cause}; {}", similar.unwrap_or("see --help")))
}
