//! Where results and complaints go, and how they look there.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use clap::{Args, ValueEnum};
use miette::{Result, miette};

use super::files;
use crate::base::wording::printable;
use crate::report::text::TextOptions;

const MIN_WIDTH: usize = 40;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Output<F: ValueEnum + Send + Sync + 'static = Format> {
    /// The format of the result
    #[arg(long, value_enum, default_value = "text", ignore_case = true)]
    pub format: F,
    /// Write the result to FILE; - is standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Also show the notes and the rest of each long list and, in a pipe, whole names
    #[arg(long)]
    pub all: bool,
}

impl<F: ValueEnum + Send + Sync> Output<F> {
    pub fn write(
        &self,
        write: impl FnOnce(&mut dyn Write, TextOptions) -> io::Result<()>,
    ) -> Result<()> {
        emit(self.output.as_deref(), |out, mut look| {
            look.shows_all = self.all;
            write(out, look)
        })
    }

    pub fn goes_to_stdout(&self) -> bool {
        let file = self.output.as_deref();
        file.is_none_or(|path| path == "-" || path == "/dev/stdout")
    }

    pub fn is_terminal(&self) -> bool {
        self.output.is_none() && io::stdout().is_terminal()
    }
}

/// Writes a result to `file`, or else to standard output.
pub fn emit(
    file: Option<&Path>,
    write: impl FnOnce(&mut dyn Write, TextOptions) -> io::Result<()>,
) -> Result<()> {
    if let Some(path) = file
        && path != "-"
    {
        return files::write(path, |file| buffered(file, TextOptions::default(), write));
    }

    // A Windows console shows colours only once it has been asked to.
    let look = stdout_options();
    let written = if look.has_colour {
        buffered(&mut anstream::stdout().lock(), look, write)
    } else {
        buffered(&mut io::stdout().lock(), look, write)
    };
    match written {
        // A closed pipe is no error, so that `kcheck check | head` keeps its verdict.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(about("standard output".as_ref(), error))
        }
        _ => Ok(()),
    }
}

/// Writes a result to standard error, in one piece, since other processes may be writing there too.
pub fn emit_to_stderr(
    shows_all: bool,
    write: impl FnOnce(&mut dyn Write, TextOptions) -> io::Result<()>,
) {
    let width = terminal_size::terminal_size_of(io::stderr()).map(|(width, _)| width.0);
    let has_colour = anstream::AutoStream::choice(&io::stderr()) != anstream::ColorChoice::Never;
    let mut text = Vec::new();
    let _ = write(
        &mut text,
        TextOptions {
            shows_all,
            ..options_for(width, has_colour)
        },
    );
    let _ = anstream::stderr().write_all(&text);
}

fn buffered(
    out: &mut dyn Write,
    look: TextOptions,
    write: impl FnOnce(&mut dyn Write, TextOptions) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    write(&mut out, look)?;
    out.flush()
}

fn stdout_options() -> TextOptions {
    let width = terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0);
    options_for(
        width,
        anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never,
    )
}

fn options_for(terminal_width: Option<u16>, has_colour: bool) -> TextOptions {
    let width = match terminal_width {
        Some(width) => Some(usize::from(width)),
        None => std::env::var("COLUMNS").unwrap_or_default().parse().ok(),
    };
    TextOptions {
        width: width.map(|width| width.max(MIN_WIDTH)),
        has_colour,
        shows_all: false,
    }
}

/// An error that names the file that it is about.
pub fn about(path: &Path, cause: impl Display) -> miette::Report {
    miette!(
        "{}: {}",
        printable(&path.to_string_lossy()),
        printable(&cause.to_string())
    )
}

/// An error whose message may quote an input.
pub fn printable_error(message: String) -> miette::Report {
    miette!("{}", printable(&message))
}

/// Writes one line to standard error.
pub fn tell(message: &str) {
    let _ = writeln!(io::stderr(), "kcheck: {}", printable(message));
}

/// Writes an error to standard error.
pub fn complain_of(error: &miette::Report) {
    if let Some(excerpt) = excerpt(error) {
        let _ = writeln!(anstream::stderr(), "{excerpt}");
        return;
    }
    for line in error.to_string().lines() {
        tell(line);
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
        .primary_title(printable(&error.to_string()).into_owned());
    Some(Renderer::styled().render(&[title.element(snippet)]))
}
