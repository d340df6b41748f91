//! One module for each command, or family of them.

pub mod access;
pub mod cat;
pub mod changes;
pub mod crawl;
mod demo;
pub mod diff;
pub mod harvest;
pub mod hash;
pub mod ls;
pub mod maintain;
pub mod pointer;
mod reading;
pub mod recrawl;
pub mod resume;
mod seeds;
pub mod share;
pub mod status;
pub mod why;
pub mod works;

use anyhow::Result;
use fingerpost_model::JobKind;

pub use self::changes::count_changes;
use crate::{
    Exit,
    cli::{Cli, Command},
    output::Format,
};

/// How results and progress are to be shown.
#[derive(Clone, Copy)]
pub struct Manner {
    pub format: Format,
    pub is_quiet: bool,
}

pub fn run(cli: Cli) -> Result<Exit> {
    let format = if cli.json { Format::Json } else { Format::Text };
    let manner = Manner { format, is_quiet: cli.quiet };
    let report = match cli.command {
        Command::Demo { output } => return demo::run(output, manner),
        Command::Ingest(start) => return start.run(JobKind::Ingest, manner),
        Command::Capture(start) => return start.run(JobKind::Capture, manner),
        Command::Harvest(harvest) => return harvest.run(manner),
        Command::Resume(resume) => return resume.run(manner),
        Command::Recrawl(recrawl) => return recrawl.run(manner),
        Command::Join(join) => return join.run(manner),
        Command::Verify(verify) => return verify.run(format),
        Command::Reindex(folder) => return maintain::reindex(&folder, format),
        Command::Import(import) => return import.run(manner),
        Command::Export(export) => return export.run(format),
        Command::Serve(serve) => serve.run(format),
        Command::Status(status) => status.run(format),
        Command::Works(works) => works.run(format),
        Command::Changes(changes) => changes.run(format),
        Command::Diff(diff) => diff.run(format),
        Command::Why(why) => why.run(format),
        Command::Ls(ls) => ls.run(format),
        Command::Cat(cat) => cat.run(),
        Command::Hash(hash) => hash.run(format),
        Command::Normalise(source) => source.normalise(),
        Command::Pointer(pointer) => pointer.run(format),
    };
    report.map(|()| Exit::Done)
}
