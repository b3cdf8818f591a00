//! The header of a PLY file: its encoding and the layout of its elements.

use crate::import::error::{Result, bail, ensure};
use crate::import::text::{self, split_first_token};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Encoding {
    Ascii,
    LittleEndian,
    BigEndian,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ScalarType {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

pub(super) struct Property {
    pub name: String,
    pub value_type: ScalarType,
    /// The type of the length prefix, for a list property.
    pub length_type: Option<ScalarType>,
}

pub(super) struct Element {
    pub name: String,
    pub count: u64,
    pub properties: Vec<Property>,
    /// The line of the `element` declaration.
    pub line_number: usize,
}

#[derive(Default)]
pub(super) struct Header {
    pub encoding: Option<Encoding>,
    pub elements: Vec<Element>,
    /// The arguments of each `comment TextureFile`.
    pub texture_names: Vec<String>,
    pub line_count: usize,
}

impl Header {
    /// Returns the header and the bytes of the body.
    pub fn parse(bytes: &[u8]) -> Result<(Self, &[u8])> {
        const TERMINATOR: &[u8] = b"end_header";
        let is_terminator = |window: &[u8]| matches!(window[0], b'\n' | b'\r') && &window[1..] == TERMINATOR;
        let magic = text::decode(&bytes[..bytes.len().min(16)]).to_ascii_lowercase();
        ensure!(magic.trim_start().starts_with("ply"), "the file does not start with `ply`");
        let offset = bytes
            .windows(TERMINATOR.len() + 1)
            .position(is_terminator)
            .ok_or("truncated: expected `end_header`")?;
        let (header_bytes, mut body) = bytes.split_at(offset + 1 + TERMINATOR.len());
        while let [b' ' | b'\t', tail @ ..] = body {
            body = tail;
        }
        let body = body.strip_prefix(b"\r\n").or(body.get(1..)).unwrap_or_default();

        let mut header = Self::default();
        for (line_number, line) in text::enumerate_lines(&text::decode(header_bytes)) {
            header.line_count = line_number;
            header.parse_declaration(line.trim_ascii()).map_err(|error| error.with_line(line_number))?;
        }
        Ok((header, body))
    }

    fn parse_declaration(&mut self, line: &str) -> Result<()> {
        let mut add_property = |name: &str, value_type, length_type| -> Result<()> {
            let element = self
                .elements
                .last_mut()
                .ok_or_else(|| format!("property `{name}` precedes the first element"))?;
            element.properties.push(Property { name: name.to_ascii_lowercase(), value_type, length_type });
            Ok(())
        };
        match line.split_ascii_whitespace().collect::<Vec<_>>()[..] {
            ["format", "ascii", ..] => self.encoding = Some(Encoding::Ascii),
            ["format", "binary_little_endian", ..] => self.encoding = Some(Encoding::LittleEndian),
            ["format", "binary_big_endian", ..] => self.encoding = Some(Encoding::BigEndian),
            ["element", name, count] => self.elements.push(Element {
                name: name.to_ascii_lowercase(),
                count: count.parse().map_err(|_| format!("`{count}` is not an element count"))?,
                properties: Vec::new(),
                line_number: self.line_count,
            }),
            ["property", "list", length_type, value_type, name] => {
                add_property(name, ScalarType::parse(value_type)?, Some(ScalarType::parse(length_type)?))?
            }
            ["property", value_type, name, ..] => add_property(name, ScalarType::parse(value_type)?, None)?,
            ["format" | "element" | "property", ..] => bail!("`{line}` is not a valid declaration"),
            ["comment", "TextureFile", _, ..] => {
                self.texture_names.push(split_first_token(split_first_token(line).1).1.to_owned())
            }
            // Old exporters write comments without the `comment` keyword.
            _ => {}
        }
        Ok(())
    }
}

impl Element {
    /// Returns the index of the scalar property that matches the earliest of `aliases`.
    pub fn find_scalar(&self, aliases: &[&str]) -> Option<usize> {
        self.find_property(aliases, false)
    }

    /// Returns the index of the list property that matches the earliest of `aliases`.
    pub fn find_list(&self, aliases: &[&str]) -> Option<usize> {
        self.find_property(aliases, true)
    }

    /// Returns the property index of each component of a vector attribute, if all are present.
    pub fn find_vector<const N: usize>(&self, components: [&[&str]; N]) -> Option<[usize; N]> {
        components
            .iter()
            .map(|aliases| self.find_scalar(aliases))
            .collect::<Option<Vec<_>>>()?
            .try_into()
            .ok()
    }

    fn find_property(&self, aliases: &[&str], is_list: bool) -> Option<usize> {
        aliases.iter().find_map(|&name| {
            self.properties
                .iter()
                .position(|property| property.name == name && property.length_type.is_some() == is_list)
        })
    }

    /// Returns a lower bound on the size of all rows, in bytes.
    pub fn compute_min_size(&self, encoding: Encoding) -> u64 {
        let min_size = |property: &Property| match encoding {
            Encoding::Ascii => 1,
            _ => property.length_type.unwrap_or(property.value_type).size(),
        };
        self.count.saturating_mul(self.properties.iter().map(min_size).sum::<usize>() as u64)
    }
}

impl ScalarType {
    fn parse(name: &str) -> Result<Self> {
        Ok(match name {
            "char" | "int8" => Self::I8,
            "uchar" | "uint8" => Self::U8,
            "short" | "int16" => Self::I16,
            "ushort" | "uint16" => Self::U16,
            "int" | "int32" => Self::I32,
            "uint" | "uint32" => Self::U32,
            "int64" => Self::I64,
            "uint64" => Self::U64,
            "float" | "float32" => Self::F32,
            "double" | "float64" => Self::F64,
            _ => bail!("`{name}` is not a PLY type"),
        })
    }

    fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// The value that represents full intensity in a colour channel.
    pub fn max_color_value(self) -> f64 {
        match self {
            Self::F32 | Self::F64 => 1.0,
            Self::U16 => 65535.0,
            _ => 255.0,
        }
    }
}
