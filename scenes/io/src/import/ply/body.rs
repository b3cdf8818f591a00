//! Readers for the rows of a binary or ASCII PLY body.

use std::str::SplitAsciiWhitespace;

use super::header::{Element, ScalarType};
use crate::import::error::{ParseError, Result, ensure};
use crate::import::text::read_unchecked_number;

/// A cursor in the body of a file.
pub(super) trait BodyReader: Clone {
    /// Advances to the next row.
    fn start_row(&mut self) {}

    fn read_scalar(&mut self, scalar_type: ScalarType) -> Result<f64>;

    /// Adds the current line number to `error`, if the encoding has lines.
    fn add_location(&self, error: ParseError) -> ParseError {
        error
    }

    /// Calls `visit` with each row of `element`, which starts at the cursor.
    fn for_each_row(&mut self, element: &Element, mut visit: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        let mut row = Row::default();
        for index in (0..element.count).take_while(|_| !element.properties.is_empty()) {
            let result = row.read_from(self, element).and_then(|()| visit(&row));
            result.map_err(|error| {
                self.add_location(error.with_context(format_args!("{} {index}", element.name)))
            })?;
        }
        Ok(())
    }
}

/// The property values of one row.
#[derive(Default)]
pub(super) struct Row {
    values: Vec<f64>,
    /// Property `i` occupies `values[offsets[i]..offsets[i + 1]]`.
    offsets: Vec<usize>,
}

impl Row {
    pub fn get_scalar(&self, property: usize) -> f64 {
        self.values[self.offsets[property]]
    }

    pub fn get_list(&self, property: usize) -> &[f64] {
        &self.values[self.offsets[property]..self.offsets[property + 1]]
    }

    fn read_from(&mut self, reader: &mut impl BodyReader, element: &Element) -> Result<()> {
        self.values.clear();
        self.offsets.clear();
        reader.start_row();
        for property in &element.properties {
            self.offsets.push(self.values.len());
            let length =
                property.length_type.map_or(Ok(1.0), |length_type| reader.read_scalar(length_type))?;
            ensure!(f64::from(length as u32) == length, "{length} is not a valid list length");
            for _ in 0..length as u32 {
                self.values.push(reader.read_scalar(property.value_type)?);
            }
        }
        self.offsets.push(self.values.len());
        Ok(())
    }
}

#[derive(Clone)]
pub(super) struct BinaryReader<'a> {
    pub remaining: &'a [u8],
    pub is_big_endian: bool,
}

impl BinaryReader<'_> {
    /// Consumes `N` bytes and returns them in little-endian order.
    #[inline(always)]
    fn read_bytes<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (&(mut bytes), tail) = self.remaining.split_first_chunk().ok_or("the file is truncated")?;
        self.remaining = tail;
        if self.is_big_endian {
            bytes.reverse();
        }
        Ok(bytes)
    }
}

impl BodyReader for BinaryReader<'_> {
    #[inline(always)]
    fn read_scalar(&mut self, scalar_type: ScalarType) -> Result<f64> {
        Ok(match scalar_type {
            ScalarType::I8 => i8::from_le_bytes(self.read_bytes()?).into(),
            ScalarType::U8 => u8::from_le_bytes(self.read_bytes()?).into(),
            ScalarType::I16 => i16::from_le_bytes(self.read_bytes()?).into(),
            ScalarType::U16 => u16::from_le_bytes(self.read_bytes()?).into(),
            ScalarType::I32 => i32::from_le_bytes(self.read_bytes()?).into(),
            ScalarType::U32 => u32::from_le_bytes(self.read_bytes()?).into(),
            ScalarType::I64 => i64::from_le_bytes(self.read_bytes()?) as f64,
            ScalarType::U64 => u64::from_le_bytes(self.read_bytes()?) as f64,
            ScalarType::F32 => f32::from_le_bytes(self.read_bytes()?).into(),
            ScalarType::F64 => f64::from_le_bytes(self.read_bytes()?),
        })
    }
}

/// Reads one row per line. Numbers are parsed as `f64` regardless of their declared type.
#[derive(Clone)]
pub(super) struct AsciiReader<'a, L> {
    pub lines: L,
    pub line_number: usize,
    pub tokens: SplitAsciiWhitespace<'a>,
}

impl<'a, L: Iterator<Item = (usize, &'a str)> + Clone> BodyReader for AsciiReader<'a, L> {
    fn start_row(&mut self) {
        let next_line = self.lines.find(|(_, line)| !line.trim_ascii().is_empty());
        let (line_number, line) = next_line.unwrap_or((self.line_number, ""));
        self.line_number = line_number;
        self.tokens = line.split_ascii_whitespace();
    }

    fn read_scalar(&mut self, _: ScalarType) -> Result<f64> {
        read_unchecked_number(&mut self.tokens)
    }

    fn add_location(&self, error: ParseError) -> ParseError {
        error.with_line(self.line_number)
    }
}
