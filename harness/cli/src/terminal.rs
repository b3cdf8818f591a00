//! Terminal output: results go to standard output, and progress and diagnostics to standard error.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::ops::Range;
use std::path::Path;

use comfy_table::{CellAlignment, presets};
use indicatif::{ProgressBar, ProgressStyle};

/// Prints a line to standard output. A broken pipe is not an error.
pub fn print(text: impl Display) -> io::Result<()> {
    writeln!(io::stdout(), "{text}")
        .or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

pub fn print_json(value: &impl serde::Serialize) -> io::Result<()> {
    print(serde_json::to_string_pretty(value)?)
}

/// Prints `message` to standard error, without control characters.
pub fn log(message: impl Display) {
    let _ =
        message.to_string().lines().try_for_each(|line| writeln!(io::stderr(), "{}", sanitize_text(line)));
}

pub fn log_warning(warning: impl Display) {
    log(format_args!("warning: {warning}"));
}

pub fn log_written_file(path: &Path) {
    log(format_args!("Wrote {}", path.display()));
}

/// A progress bar. It has no timer thread, so it never redraws during a timed frame.
pub struct Progress(ProgressBar);

impl Progress {
    const TICKS_PER_STEP: f64 = 100.0;

    pub fn new(step_count: usize) -> Self {
        let style =
            ProgressStyle::with_template("{bar:30} {percent:>3}% {wide_msg}").expect("the template is valid");
        Self(ProgressBar::new(step_count as u64 * Self::TICKS_PER_STEP as u64).with_style(style))
    }

    pub fn update(&self, completed_steps: f64, message: impl Display) {
        self.0.set_position((completed_steps * Self::TICKS_PER_STEP) as u64);
        self.0.set_message(sanitize_text(&message.to_string()));
    }

    /// Hides the bar while `write_output` runs.
    pub fn suspend<T>(&self, write_output: impl FnOnce() -> T) -> T {
        self.0.suspend(write_output)
    }
}

/// The markup of tables and text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Terminal,
    Markdown,
}

impl Style {
    /// Escapes `text` so that it is displayed literally.
    pub fn escape_text(self, text: &str) -> String {
        let escape_character = |character| {
            let is_markup = self == Self::Markdown && r"\`*_[]<>|&~$@#!".contains(character);
            is_markup.then_some('\\').into_iter().chain([character])
        };
        sanitize_text(text).chars().flat_map(escape_character).collect()
    }

    /// Formats a table with escaped cells. `numeric_columns` are right-aligned.
    pub fn format_table(
        self,
        header: &[&str],
        numeric_columns: Range<usize>,
        rows: impl IntoIterator<Item: IntoIterator<Item = String>>,
    ) -> String {
        let mut table = comfy_table::Table::new();
        table.load_style(if self == Self::Markdown { presets::ASCII_MARKDOWN } else { presets::NOTHING });
        table.set_header(header);
        for row in rows {
            table.add_row(row.into_iter().map(|cell| self.escape_text(&cell)).collect::<Vec<_>>());
        }
        for column in table.column_iter_mut().take(numeric_columns.end).skip(numeric_columns.start) {
            column.set_cell_alignment(CellAlignment::Right);
        }
        table.trim_fmt()
    }
}

/// Replaces control characters with spaces, so that a file's name or content cannot inject escape sequences.
fn sanitize_text(text: &str) -> String {
    text.replace(char::is_control, " ")
}

#[test]
fn markdown_in_a_cell_is_escaped() {
    let table = Style::Markdown.format_table(&["scene"], 0..0, [["a|b\n<i>[x](y)".to_owned()]]);
    assert_eq!(table.lines().last(), Some(r"| a\|b \<i\>\[x\](y) |"));
}
