//! Tables, CSV, progress bars and error text. Results go to standard output, everything else to standard error.

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::io::Write;
use std::time::Duration;

#[derive(Default)]
pub struct Table {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn print(&self, as_csv: bool) -> Result<()> {
        let output = std::io::BufWriter::new(std::io::stdout().lock());
        if as_csv { self.write_csv(output) } else { self.write_aligned(output) }
    }

    fn write_csv(&self, output: impl Write) -> Result<()> {
        let mut writer = csv::Writer::from_writer(output);
        for row in [&self.columns].into_iter().chain(&self.rows) {
            writer.write_record(row.iter().map(|cell| escape_formula(cell)))?;
        }
        Ok(writer.flush()?)
    }

    pub fn write_aligned(&self, mut output: impl Write) -> Result<()> {
        let mut widths = vec![0; self.columns.len()];
        for row in [&self.columns].into_iter().chain(&self.rows) {
            widths.iter_mut().zip(row).for_each(|(width, cell)| *width = cell.chars().count().max(*width));
        }
        let is_numeric = |index: usize| self.rows.iter().all(|row| is_number(&row[index]));
        let right_aligned: Vec<bool> = (0..widths.len()).map(is_numeric).collect();
        for row in [&self.columns].into_iter().chain(&self.rows) {
            let mut line = String::new();
            for (index, cell) in row.iter().enumerate() {
                let padding = " ".repeat(widths[index] - cell.chars().count());
                // A control character in a payload must not reach the terminal.
                let cell = cell.replace(char::is_control, " ");
                line += &if right_aligned[index] { format!("{padding}{cell}  ") } else { format!("{cell}{padding}  ") };
            }
            writeln!(output, "{}", line.trim_end())?;
        }
        Ok(output.flush()?)
    }
}

fn is_number(cell: &str) -> bool {
    cell.strip_prefix('-').unwrap_or(cell).bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
}

/// A spreadsheet would evaluate a CSV cell that starts with one of these characters.
fn escape_formula(cell: &str) -> String {
    let is_formula = cell.starts_with(['=', '+', '-', '@', '\t', '\r']) && !is_number(cell);
    if is_formula { format!("'{cell}") } else { cell.to_owned() }
}

/// A bar if `length` is known, otherwise a spinner. It is drawn only on a terminal, and cleared on drop.
pub fn start_progress(message: &str, length: Option<u64>) -> ProgressBar {
    let (progress, template) = match length {
        Some(length) => (ProgressBar::new(length), "{msg} {wide_bar} {human_pos}/{human_len} {elapsed}"),
        None => (ProgressBar::new_spinner(), "{spinner} {msg} {elapsed}"),
    };
    progress.set_style(ProgressStyle::with_template(template).expect("the template is valid"));
    progress.enable_steady_tick(Duration::from_millis(200));
    progress.with_message(message.to_owned()).with_finish(ProgressFinish::AndClear)
}

/// Joins the error's causes. An error from PostgreSQL is reduced to its message and hint.
pub fn format_error(error: &anyhow::Error) -> String {
    let mut causes = Vec::new();
    for cause in error.chain() {
        if let Some(server_error) = cause.downcast_ref::<postgres::Error>().and_then(postgres::Error::as_db_error) {
            let hint = server_error.hint().map(|hint| format!(" ({hint})")).unwrap_or_default();
            causes.push(format!("{}{hint}", server_error.message()));
            break;
        }
        // Some libraries repeat their source's message in their own.
        let message = cause.to_string();
        if !causes.last().is_some_and(|previous| previous.contains(&message)) {
            causes.push(message);
        }
    }
    causes.join(": ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_table() -> Table {
        let to_strings = |cells: [&str; 2]| cells.map(String::from).to_vec();
        let rows = vec![to_strings(["=1+1", "-10.50"]), to_strings(["Ёж\x1b[2J", "7.00"])];
        Table { columns: to_strings(["topic", "amount"]), rows }
    }

    #[test]
    fn csv_escapes_formulas_but_not_negative_amounts() {
        let mut output = Vec::new();
        create_table().write_csv(&mut output).unwrap();
        assert!(output.starts_with(b"topic,amount\n'=1+1,-10.50\n"));
    }

    #[test]
    fn aligned_output_has_no_control_characters() {
        let mut output = Vec::new();
        create_table().write_aligned(&mut output).unwrap();
        assert_eq!(String::from_utf8(output).unwrap(), "topic   amount\n=1+1    -10.50\nЁж [2J    7.00\n");
    }
}
