//! Text styles, width estimation and truncation.

use plotters::style::RGBColor;
use plotters::style::text_anchor::HPos;

use super::colors::FOREGROUND;

#[derive(Clone, Copy)]
pub struct TextStyle {
    pub size: f64,
    pub is_bold: bool,
    pub color: RGBColor,
    pub alignment: HPos,
}

impl TextStyle {
    pub fn bold(size: f64) -> Self {
        Self { size, is_bold: true, color: FOREGROUND, alignment: HPos::Left }
    }

    pub fn small(color: RGBColor) -> Self {
        Self { size: 11.5, is_bold: false, color, alignment: HPos::Left }
    }

    pub fn with_alignment(self, alignment: HPos) -> Self {
        Self { alignment, ..self }
    }

    /// An upper estimate of the width of `text`.
    pub fn estimate_width(self, text: &str) -> i32 {
        (text.chars().map(estimate_advance_ems).sum::<f64>() * self.em_size()).ceil() as i32
    }

    fn em_size(self) -> f64 {
        self.size * if self.is_bold { 1.12 } else { 1.0 }
    }

    /// Truncates `text` with an ellipsis to `max_width`, and replaces the characters that XML forbids with spaces.
    pub fn truncate(self, text: &str, max_width: i32) -> String {
        let sanitize = |c: char| if c.is_control() || matches!(c, '\u{FFFE}' | '\u{FFFF}') { ' ' } else { c };
        if self.estimate_width(text) <= max_width {
            return text.chars().map(sanitize).collect();
        }
        let mut width_ems = estimate_advance_ems('…');
        let prefix = text.chars().take_while(|&c| {
            width_ems += estimate_advance_ems(c);
            width_ems * self.em_size() <= f64::from(max_width)
        });
        prefix.map(sanitize).chain(['…']).collect()
    }
}

/// An upper estimate of the advance width of `c`, since the font that displays an SVG file is unknown.
fn estimate_advance_ems(c: char) -> f64 {
    match c {
        ' ' | '.' | ',' | ':' | ';' | 'i' | 'j' | 'l' | '·' => 0.33,
        'f' | 'r' | 't' | '-' | '(' | ')' => 0.42,
        'm' | 'w' | 'M' | 'W' | '@' | '%' | '…' => 1.0,
        'a'..='z' | '0'..='9' | 'µ' | '×' => 0.64,
        '\0'..='\u{FF}' => 0.84,
        _ => 1.3,
    }
}
