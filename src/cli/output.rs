//! Where results and complaints go, and how they look there.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use clap::{Args, ValueEnum};
use miette::{Result, miette};

use crate::report::text::TextOptions;
use crate::wording::printable;

const NARROWEST: usize = 40;
/// The first member of a report's zip, and the offset of its name.
pub const REPORT_MEMBER: &str = "report.md";
const ZIP_FIRST_NAME: usize = 30;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Output<F: ValueEnum + Send + Sync + 'static = Format> {
    /// The form of the result
    #[arg(long, value_enum, default_value = "text", ignore_case = true)]
    pub format: F,
    /// Write the result to FILE
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Leave out no finding, file or name
    #[arg(long)]
    pub all: bool,
}

impl<F: ValueEnum + Send + Sync> Output<F> {
    pub fn write(
        &self,
        write: impl FnOnce(&mut dyn Write, TextOptions) -> io::Result<()>,
    ) -> Result<()> {
        emit(self.output.as_deref(), |out, look| {
            write(
                out,
                TextOptions {
                    shows_all: self.all,
                    ..look
                },
            )
        })
    }

    pub fn is_terminal(&self) -> bool {
        self.output.is_none() && io::stdout().is_terminal()
    }
}

/// To `file`, or else to standard output. A closed pipe is no error, so that the verdict stands.
pub fn emit(
    file: Option<&Path>,
    write: impl FnOnce(&mut dyn Write, TextOptions) -> io::Result<()>,
) -> Result<()> {
    let finish = |out: &mut dyn Write, look| {
        let mut out = BufWriter::with_capacity(1 << 16, out);
        write(&mut out, look).and_then(|()| out.flush())
    };
    let written = match file.filter(|&file| file != "-") {
        Some(file) => finish(&mut create(file)?, TextOptions::default()),
        None => {
            let columns = std::env::var("COLUMNS")
                .ok()
                .and_then(|columns| columns.parse().ok());
            let width = terminal_size::terminal_size_of(io::stdout())
                .map(|(width, _)| width.0.into())
                .or(columns);
            let has_colour =
                anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
            finish(
                &mut io::stdout().lock(),
                TextOptions {
                    width: width.map(|width: usize| width.max(NARROWEST)),
                    has_colour,
                    shows_all: false,
                },
            )
        }
    };
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(about(file.unwrap_or("standard output".as_ref()), error))
        }
        _ => Ok(()),
    }
}

/// A slip of a flag must not cost the library that was to be checked, so the only binary file
/// that is overwritten is an earlier report.
pub fn create(path: &Path) -> Result<File> {
    let mut head = Vec::new();
    let _ = crate::scan::open_file(path).and_then(|file| file.take(512).read_to_end(&mut head));
    let is_report = head
        .get(ZIP_FIRST_NAME..)
        .is_some_and(|name| name.starts_with(REPORT_MEMBER.as_bytes()));
    if head.contains(&0) && !is_report {
        return Err(about(path, "it is a binary file, so it is not overwritten"));
    }
    File::create(path).map_err(|error| about(path, error))
}

pub fn about(path: &Path, cause: impl Display) -> miette::Report {
    miette!(
        "{}: {}",
        printable(&path.to_string_lossy()),
        printable(&cause.to_string())
    )
}

pub fn tell(message: &str) {
    let _ = writeln!(io::stderr(), "kcheck: {}", printable(message));
}

pub fn complain_of(error: &miette::Report) {
    match excerpt(error) {
        Some(excerpt) => drop(writeln!(anstream::stderr(), "{excerpt}")),
        None => error.to_string().lines().for_each(tell),
    }
}

/// Draws an error above the line of the file that it points at.
fn excerpt(error: &miette::Report) -> Option<String> {
    let label = error.labels()?.next()?;
    let contents = error.source_code()?.read_span(label.inner(), 1, 1).ok()?;
    let start = label.offset() - contents.span().offset();

    let mark = AnnotationKind::Primary.span(start..start + label.len());
    let snippet = Snippet::source(str::from_utf8(contents.data()).ok()?)
        .path(contents.name().map(printable))
        .line_start(contents.line() + 1)
        .annotation(mark);
    let title = Level::ERROR
        .with_name("kcheck")
        .primary_title(error.to_string());
    Some(Renderer::styled().render(&[title.element(snippet)]))
}
