//! A minimal XML DOM that records the line number of each element.

use std::str::FromStr;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::import::error::{ParseError, Result, bail, ensure};
use crate::import::{limits, text};

#[derive(Default)]
pub(super) struct Element {
    pub name: String,
    pub line_number: usize,
    pub text: String,
    pub children: Vec<Element>,
    attributes: Vec<(String, String)>,
}

impl Element {
    /// Parses a document and returns its root element, which must be named `root_name`.
    pub fn parse(bytes: &[u8], root_name: &str) -> Result<Self> {
        let text = text::decode(bytes);
        let mut reader = Reader::from_str(&text);
        reader.config_mut().expand_empty_elements = true;
        let mut stack = Vec::new();
        let mut line_number = 1;
        loop {
            let start = reader.buffer_position() as usize;
            let event = reader.read_event().map_err(ParseError::from);
            let root = event.and_then(|event| Self::handle_event(event, line_number, &mut stack));
            if let Some(root) = root.map_err(|error| error.with_line(line_number))? {
                ensure!(
                    root.name == root_name,
                    "the root element is <{}>; expected <{root_name}>",
                    root.name
                );
                return Ok(root);
            }
            let consumed = text.as_bytes().get(start..reader.buffer_position() as usize).unwrap_or_default();
            line_number += consumed.iter().filter(|&&byte| byte == b'\n').count();
        }
    }

    /// Applies `event` to the `stack` of open elements. Returns the root element at its end tag.
    fn handle_event(event: Event, line_number: usize, stack: &mut Vec<Self>) -> Result<Option<Self>> {
        match (event, stack.last_mut()) {
            (Event::Start(tag), _) => {
                stack.push(Self::from_start_tag(&tag, line_number)?);
                limits::NESTING.check(stack.len())?;
            }
            (Event::End(_), _) => match (stack.pop(), stack.last_mut()) {
                (child, Some(parent)) => parent.children.extend(child),
                (root, None) => return Ok(root),
            },
            (Event::Text(text), Some(element)) => element.text += &text.xml10_content(),
            (Event::CData(text), Some(element)) => element.text += &text.xml10_content(),
            (Event::Eof, Some(element)) => bail!("truncated: expected </{}>", element.name),
            (Event::Eof, None) => bail!("the file has no XML element"),
            _ => {}
        }
        Ok(None)
    }

    fn from_start_tag(tag: &BytesStart, line_number: usize) -> Result<Self> {
        let mut element = Self { name: tag.name().as_ref().to_owned(), line_number, ..Self::default() };
        for attribute in tag.attributes() {
            let attribute = attribute?;
            let value = attribute.normalized_value(XmlVersion::Implicit1_0)?;
            element.attributes.push((attribute.key.as_ref().to_owned(), value.into_owned()));
        }
        Ok(element)
    }

    pub fn find_children(&self, name: &'static str) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(move |child| child.name == name)
    }

    pub fn find_child(&self, name: &'static str) -> Option<&Self> {
        self.find_children(name).next()
    }

    pub fn get_attribute(&self, key: &str) -> Option<&str> {
        self.attributes.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    /// Parses a required attribute.
    pub fn parse_attribute<T: FromStr>(&self, key: &str) -> Result<T> {
        self.get_attribute(key)
            .ok_or_else(|| format!("<{}> requires the attribute `{key}`", self.name))
            .and_then(|value| value.trim().parse().map_err(|_| format!("`{value}` is not a valid `{key}`")))
            .map_err(|cause| ParseError::from(cause).with_line(self.line_number))
    }

    pub fn parse_attribute_or<T: FromStr>(&self, key: &str, default: T) -> Result<T> {
        if self.get_attribute(key).is_some() { self.parse_attribute(key) } else { Ok(default) }
    }
}
