//! Decoding and tokenisation shared by the text formats.

use std::borrow::Cow;
use std::str::SplitAsciiWhitespace;

use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use glam::DVec3;

use super::error::Result;
use super::limits::validate_number;

/// Standard Base64, with optional padding.
pub(super) const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// Decodes `bytes` as UTF-8, unless a byte-order mark specifies another encoding.
pub(super) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Returns each line with its 1-based number. Lines end in LF, CR or CRLF.
pub(super) fn enumerate_lines(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    let mut remaining = text;
    (1..).map_while(move |line_number| {
        if remaining.is_empty() {
            return None;
        }
        let end =
            remaining.bytes().position(|byte| byte == b'\n' || byte == b'\r').unwrap_or(remaining.len());
        let (line, tail) = remaining.split_at(end);
        remaining = tail.strip_prefix("\r\n").or(tail.get(1..)).unwrap_or_default();
        Some((line_number, line))
    })
}

/// Calls `visit` with the keyword and arguments of each Wavefront statement, and adds the line number to its
/// errors. A trailing backslash continues a statement on the next line.
pub(super) fn for_each_statement(text: &str, mut visit: impl FnMut(&str, &str) -> Result<()>) -> Result<()> {
    let mut lines = enumerate_lines(text).map(|(line_number, line)| (line_number, line.trim_ascii()));
    while let Some((line_number, line)) = lines.next() {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let mut statement = Cow::Borrowed(line);
        while statement.ends_with('\\') {
            statement.to_mut().pop();
            statement.to_mut().extend([" ", lines.next().unwrap_or_default().1]);
        }
        let (keyword, arguments) = split_first_token(&statement);
        visit(keyword, arguments).map_err(|error| error.with_line(line_number))?;
    }
    Ok(())
}

/// Splits `text` into its first token and the trimmed remainder.
pub(super) fn split_first_token(text: &str) -> (&str, &str) {
    let end = text.bytes().position(|byte| byte.is_ascii_whitespace()).unwrap_or(text.len());
    (&text[..end], text[end..].trim_ascii())
}

/// Returns the whitespace-separated tokens before any `#` comment.
pub(super) fn tokenize(line: &str) -> SplitAsciiWhitespace<'_> {
    line[..line.bytes().position(|byte| byte == b'#').unwrap_or(line.len())].split_ascii_whitespace()
}

/// Strips a trailing ` # ` comment from a name. A bare `#` is kept: 3ds Max writes names such as `Material
/// #25`.
pub(super) fn parse_name(arguments: &str) -> &str {
    arguments.split(" # ").next().unwrap_or(arguments).trim_ascii_end()
}

/// Parses the next token as any `f64`, including NaN and infinity.
#[inline]
pub(super) fn read_unchecked_number<'a>(tokens: &mut impl Iterator<Item = &'a str>) -> Result<f64> {
    let token = tokens.next().ok_or("truncated: expected a number")?;
    Ok(token.parse().map_err(|_| format!("`{token}` is not a number"))?)
}

/// Parses the next token as a number that passes [`validate_number`].
pub(super) fn read_number<'a>(tokens: &mut impl Iterator<Item = &'a str>) -> Result<f64> {
    validate_number(read_unchecked_number(tokens)?)
}

/// Parses `token` as a number that passes [`validate_number`].
pub(super) fn parse_number(token: &str) -> Result<f64> {
    read_number(&mut std::iter::once(token))
}

/// Parses the next three tokens as a vector.
pub(super) fn read_vector<'a>(tokens: &mut impl Iterator<Item = &'a str>) -> Result<DVec3> {
    Ok(DVec3::new(read_number(tokens)?, read_number(tokens)?, read_number(tokens)?))
}
