//! Shows a result as a text table of bounded size.

use mysql_async::consts::ColumnType;
use mysql_async::{Column, Row, Value};
use picket_core::text::{CUT_MARK, clipped, printable};

use crate::MAX_OUTPUT_BYTES;

const MAX_ROWS: usize = 200;
const MAX_CELL_BYTES: usize = 8 << 10;
const MAX_BINARY_BYTES: usize = 32;
/// A wider cell pushes the rest of its own row along, rather than every row.
const MAX_PADDED_WIDTH: usize = 40;
const BINARY_CHARACTER_SET: u16 = 63;

pub struct Table {
    has_headers: bool,
    max_rows: usize,
    max_bytes: usize,
    lines: Vec<Vec<String>>,
    bytes: usize,
    cut: bool,
}

impl Table {
    pub fn for_people() -> Self {
        Self {
            has_headers: true,
            max_rows: MAX_ROWS,
            max_bytes: MAX_OUTPUT_BYTES,
            lines: Vec::new(),
            bytes: 0,
            cut: false,
        }
    }

    /// Rows alone, as many as fit.
    pub fn for_programs(max_bytes: usize) -> Self {
        Self { has_headers: false, max_rows: usize::MAX, max_bytes, ..Self::for_people() }
    }

    /// A line for each row. A tab or a line break within a value is escaped.
    pub fn tab_separated(&self) -> String {
        self.lines.iter().map(|line| line.join("\t") + "\n").collect()
    }

    pub fn add_header(&mut self, columns: &[Column]) {
        if self.has_headers && !columns.is_empty() {
            self.add(columns.iter().map(|column| text(&column.name_str())));
        }
    }

    pub fn add_row(&mut self, row: &Row) {
        let columns = row.columns_ref().iter().enumerate();
        self.add(columns.map(|(index, column)| cell(&row[index], column)));
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub fn is_cut(&self) -> bool {
        self.cut
    }

    pub fn render(&self) -> String {
        let mut widths = vec![0; self.lines.iter().map(Vec::len).max().unwrap_or(0)];
        for line in &self.lines {
            for (width, cell) in widths.iter_mut().zip(line) {
                *width = cell.chars().take(MAX_PADDED_WIDTH).count().max(*width);
            }
        }
        let room = MAX_OUTPUT_BYTES - CUT_MARK.len();
        let mut output = String::new();
        for line in &self.lines {
            let cells = line.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}"));
            output += cells.collect::<Vec<_>>().join(" | ").trim_end();
            output.push('\n');
            if output.len() > room {
                return clipped(output, room);
            }
        }
        if self.cut {
            output.push_str(CUT_MARK)
        } else {
            _ = output.pop()
        }
        output
    }

    fn add(&mut self, cells: impl Iterator<Item = String>) {
        self.cut |= self.lines.len() > self.max_rows || self.bytes > self.max_bytes;
        if !self.cut {
            let line: Vec<_> = cells.collect();
            self.bytes += line.iter().map(|cell| cell.len() + 1).sum::<usize>();
            self.lines.push(line);
        }
    }
}

fn cell(value: &Value, column: &Column) -> String {
    match *value {
        Value::NULL => "NULL".into(),
        Value::Int(number) => number.to_string(),
        Value::UInt(number) => number.to_string(),
        Value::Float(number) => number.to_string(),
        Value::Double(number) => number.to_string(),
        Value::Bytes(ref content) => bytes(content, column),
        Value::Date(year, month, day, hours, minutes, seconds, micros) => {
            let date = format!("{year:04}-{month:02}-{day:02}");
            match column.column_type() {
                ColumnType::MYSQL_TYPE_DATE => date,
                _ => format!("{date} {}", time(hours.into(), minutes, seconds, micros)),
            }
        }
        Value::Time(negative, days, hours, minutes, seconds, micros) => {
            let hours = u64::from(days) * 24 + u64::from(hours);
            format!("{}{}", if negative { "-" } else { "" }, time(hours, minutes, seconds, micros))
        }
    }
}

fn time(hours: u64, minutes: u8, seconds: u8, micros: u32) -> String {
    let fraction = if micros == 0 { String::new() } else { format!(".{micros:06}") };
    format!("{hours:02}:{minutes:02}:{seconds:02}{fraction}")
}

/// Decimals arrive as binary, and games keep JSON in blobs, so binary that reads as text is text.
fn bytes(content: &[u8], column: &Column) -> String {
    let binary = column.character_set() == BINARY_CHARACTER_SET;
    let unreadable = |character: char| character.is_control() && !character.is_ascii_whitespace();
    match str::from_utf8(content) {
        _ if column.column_type() == ColumnType::MYSQL_TYPE_BIT => hexadecimal(content),
        Ok(readable) if !(binary && readable.contains(unreadable)) => text(readable),
        _ => hexadecimal(content),
    }
}

fn hexadecimal(content: &[u8]) -> String {
    let start = content.iter().take(MAX_BINARY_BYTES);
    let digits: String = start.map(|byte| format!("{byte:02X}")).collect();
    format!("0x{digits}{}", if content.len() > MAX_BINARY_BYTES { CUT_MARK } else { "" })
}

fn text(content: &str) -> String {
    // Room for one more character, so that a cut is still seen and marked.
    let start = &content[..content.floor_char_boundary(MAX_CELL_BYTES + 4)];
    clipped(printable(start).replace('\t', "\\t"), MAX_CELL_BYTES)
}
