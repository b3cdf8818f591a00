//! Validation errors with the JSON path of the invalid value.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use crate::error::SceneError;

/// One segment of a JSON path.
#[derive(Clone, Debug)]
pub enum PathSegment {
    Key(String),
    Index(usize),
}

impl From<&str> for PathSegment {
    fn from(key: &str) -> Self {
        Self::Key(key.to_owned())
    }
}

impl From<usize> for PathSegment {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

/// An error in a document. Its path is built as it propagates, so a valid document has no path overhead.
#[derive(Debug, Default)]
pub struct ValidationError {
    pub message: String,
    pub path: Vec<PathSegment>,
    /// The byte offset at which the parser stopped.
    pub offset: Option<usize>,
    /// Whether this is a JSON syntax error, in which case `path` cannot be resolved.
    pub is_syntax: bool,
    /// Whether `path` already starts at the document root.
    pub is_absolute: bool,
}

impl ValidationError {
    pub fn new(message: impl ToString) -> Self {
        Self { message: message.to_string(), ..Self::default() }
    }

    /// Creates the error for a `name` that is not in `known_names`.
    pub fn from_unknown_name<'a>(
        category: &str,
        name: &str,
        known_names: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        Self::new(format!("unknown {category} `{name}`; {}", suggest_name(name, known_names)))
    }

    /// Marks the path as complete, so that no further segment is prepended.
    pub fn into_absolute(self) -> Self {
        Self { is_absolute: true, ..self }
    }

    /// Converts the error for a `source` that has no text, such as a built-in scene.
    pub fn into_scene_error(self, source: impl std::fmt::Display) -> SceneError {
        SceneError::Usage(format!("{source}: {}", self.message))
    }

    /// Formats the path as in `objects[2].shape`.
    pub fn format_path(&self) -> String {
        self.path.iter().fold(String::new(), |prefix, segment| match segment {
            PathSegment::Key(key) if prefix.is_empty() => key.clone(),
            PathSegment::Key(key) => format!("{prefix}.{key}"),
            PathSegment::Index(index) => format!("{prefix}[{index}]"),
        })
    }

    /// Returns the byte offset in `json` of the value at the longest prefix of the path that exists.
    pub fn find_value_offset(&self, json: &str) -> Option<usize> {
        let mut value: &RawValue = serde_json::from_str(json).ok()?;
        for segment in &self.path {
            let child = match segment {
                PathSegment::Key(key) => serde_json::from_str(value.get())
                    .ok()
                    .and_then(|mut map: BTreeMap<String, _>| map.remove(key)),
                PathSegment::Index(index) => serde_json::from_str(value.get())
                    .ok()
                    .and_then(|array: Vec<_>| array.get(*index).copied()),
            };
            let Some(child) = child else { break };
            value = child;
        }
        Some(value.get().as_ptr().addr() - json.as_ptr().addr())
    }
}

/// Prepends a segment to an error's path.
pub trait WithPath {
    fn with_path(self, segment: impl Into<PathSegment>) -> Self;
}

impl WithPath for ValidationError {
    fn with_path(mut self, segment: impl Into<PathSegment>) -> Self {
        if !self.is_absolute {
            self.path.insert(0, segment.into());
        }
        self
    }
}

impl<T> WithPath for Result<T, ValidationError> {
    fn with_path(self, segment: impl Into<PathSegment>) -> Self {
        self.map_err(|error| error.with_path(segment))
    }
}

/// Returns an error if `condition` is false.
pub fn ensure<M: ToString>(
    condition: bool,
    create_message: impl FnOnce() -> M,
) -> Result<(), ValidationError> {
    if condition { Ok(()) } else { Err(ValidationError::new(create_message())) }
}

/// Applies `convert` to each of `items`. Prepends the index of the first failure to its path.
pub fn try_map_indexed<'a, T, U>(
    items: &'a [T],
    mut convert: impl FnMut(&'a T) -> Result<U, ValidationError>,
) -> Result<Vec<U>, ValidationError> {
    items.iter().enumerate().map(|(index, item)| convert(item).with_path(index)).collect()
}

/// Suggests the known name with the highest Jaro-Winkler similarity to `name` if that is over 0.8, or else lists them.
pub fn suggest_name<'a>(name: &str, known_names: impl IntoIterator<Item = &'a str>) -> String {
    const MAX_LISTED_NAMES: usize = 24;
    let known_names: Vec<_> = known_names.into_iter().collect();
    let query: String = name.chars().take(64).flat_map(char::to_lowercase).collect();
    let scores = known_names.iter().map(|known| (strsim::jaro_winkler(&query, &known.to_lowercase()), known));
    match scores.max_by(|a, b| a.0.total_cmp(&b.0)) {
        None => "there are none here".to_owned(),
        Some((similarity, known)) if similarity > 0.8 => format!("did you mean `{known}`?"),
        Some(_) if known_names.len() > MAX_LISTED_NAMES => {
            format!("expected one of `{}` and others", known_names[..MAX_LISTED_NAMES].join("`, `"))
        }
        Some(_) => format!("expected one of `{}`", known_names.join("`, `")),
    }
}
