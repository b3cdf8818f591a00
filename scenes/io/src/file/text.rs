//! Parsing of JSON with comments, and translation of the parser's errors.

use std::path::Path;

use serde_path_to_error::Segment;

use super::document::Document;
use super::object::describe_nesting_limit;
use crate::error::SceneError;
use crate::validation::{PathSegment, ValidationError};

/// The text of a scene file.
pub struct Text {
    /// The source text, with line endings normalised to LF.
    pub source: String,
    /// `source` with comments and trailing commas replaced by spaces, which preserves byte offsets.
    pub json: String,
}

impl Text {
    pub fn new(text: &str) -> Self {
        let source = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let mut json = source.clone();
        if json_strip_comments::strip(&mut json).is_err() {
            // Stripping stopped at a slash that starts no comment, the last byte that it replaced.
            // Restoring it makes the parser report its position.
            let slash_offset = json
                .bytes()
                .zip(source.bytes())
                .rposition(|(stripped, original)| stripped != original)
                .unwrap_or(0);
            json.replace_range(slash_offset..=slash_offset, "/");
        }
        Self { source, json }
    }

    pub fn parse(&self) -> Result<Document, ValidationError> {
        let mut parser = serde_json::Deserializer::from_str(&self.json);
        let document = serde_path_to_error::deserialize(&mut parser)
            .map_err(|error| self.convert_error_with_path(&error))?;
        parser.end().map_err(|error| self.convert_error(&error))?;
        Ok(document)
    }

    /// Adds the line and column of `error` in this text, which was read from `file`.
    pub fn locate_error(&self, file: &Path, error: ValidationError) -> SceneError {
        let value_offset = error.find_value_offset(&self.json).filter(|_| !error.is_syntax);
        let prefix =
            &self.source[..self.source.floor_char_boundary(value_offset.or(error.offset).unwrap_or(0))];
        SceneError::Invalid {
            file: file.to_owned(),
            line: prefix.matches('\n').count() + 1,
            column: prefix.chars().rev().take_while(|&character| character != '\n').count() + 1,
            key: error.format_path(),
            message: error.message,
        }
    }

    fn convert_error_with_path(
        &self,
        error: &serde_path_to_error::Error<serde_json::Error>,
    ) -> ValidationError {
        let segments = error.path().iter().filter_map(|segment| match segment {
            Segment::Seq { index } => Some(PathSegment::Index(*index)),
            Segment::Map { key } | Segment::Enum { variant: key } => Some(PathSegment::Key(key.clone())),
            Segment::Unknown => None,
        });
        ValidationError { path: segments.collect(), ..self.convert_error(error.inner()) }
    }

    fn convert_error(&self, error: &serde_json::Error) -> ValidationError {
        // `json` lacks the line breaks inside block comments, so its line numbers only serve to compute an offset.
        let lines = self.json.split_inclusive('\n').take(error.line().saturating_sub(1));
        let offset = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        let remainder = self.json.get(offset..).unwrap_or_default();
        ValidationError {
            offset: Some(offset),
            is_syntax: !error.is_data(),
            ..translate_message(cause, remainder)
        }
    }
}

/// Translates serde's message `cause` to the terminology of the user documentation.
/// `remainder` is the text from the error's offset.
fn translate_message(cause: &str, remainder: &str) -> ValidationError {
    for (prefix, category) in [("unknown field `", "key"), ("unknown variant `", "name")] {
        if let Some((unknown, known)) = cause.strip_prefix(prefix).and_then(|rest| rest.split_once("`, ")) {
            return ValidationError::from_unknown_name(
                category,
                unknown,
                known.split('`').skip(1).step_by(2),
            );
        }
    }
    ValidationError::new(match cause {
        "recursion limit exceeded" => describe_nesting_limit(),
        // serde_json reports a second key in an externally tagged enum as "expected value".
        "expected value"
            if remainder.trim_start_matches(['}', ' ']).starts_with(',') && !remainder.starts_with(',') =>
        {
            "expected only one key here; is a `}` missing?".to_owned()
        }
        "expected value" => {
            "expected a JSON value: a finite number, \"text\", true, false, [...] or {...}".to_owned()
        }
        "EOF while parsing a value" => "the file ends where a value should be".to_owned(),
        _ => cause.replace("missing field", "missing key").replace("duplicate field", "repeated key"),
    })
}
