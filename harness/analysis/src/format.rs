//! Formatting of numbers, units and lists.

/// Three significant digits, or the nearest integer with thousands separators: `0.0123`, `12.3`, `12,345`.
pub fn format_number(value: f64) -> String {
    let rounded: f64 = format!("{value:.2e}").parse().unwrap_or(value);
    if rounded.is_normal() && rounded < 1000.0 {
        format!("{value:.*}", (2.0 - rounded.abs().log10().floor()).max(0.0) as usize)
    } else {
        format_count(value.round() as u64)
    }
}

/// An integer with thousands separators.
pub fn format_count(value: u64) -> String {
    match value {
        ..1000 => value.to_string(),
        _ => format!("{},{:03}", format_count(value / 1000), value % 1000),
    }
}

/// `digit_count` significant digits, with `k` for thousands and `M` for millions: `0.25`, `420k`, `1.6M`.
pub fn format_compact(value: f64, digit_count: usize) -> String {
    let rounded: f64 = format!("{value:.*e}", digit_count - 1).parse().unwrap_or(value);
    let (unit, suffix) =
        [(1e6, "M"), (1e3, "k")].into_iter().find(|&(unit, _)| rounded >= unit).unwrap_or((1.0, ""));
    format!("{}{suffix}", trim_trailing_zeros(&format_number(rounded / unit)))
}

/// Removes the trailing zeros of the fractional part of `number`, and a trailing decimal point.
pub fn trim_trailing_zeros(number: &str) -> &str {
    if number.contains('.') { number.trim_end_matches('0').trim_end_matches('.') } else { number }
}

/// A ratio: `2.50×`.
pub fn format_ratio(ratio: f64) -> String {
    format_number(ratio) + "×"
}

/// A duration of `ns` nanoseconds, in ns, µs, ms or s.
pub fn format_duration(ns: u64) -> String {
    match ns {
        ..1000 => format!("{ns} ns"),
        1000..999_500 => format!("{} µs", format_number(ns as f64 / 1e3)),
        999_500..999_500_000 => format!("{} ms", format_number(ns as f64 / 1e6)),
        _ => format!("{} s", format_number(ns as f64 / 1e9)),
    }
}

/// Bytes in mebibytes.
pub fn format_bytes(bytes: u64) -> String {
    format!("{} MiB", format_number(bytes as f64 / f64::from(1 << 20)))
}

/// A FLIP error; `0` only for exactly zero.
pub fn format_flip(error: f64) -> String {
    format_preserving_nonzero(error, 4)
}

/// A fraction as a percentage; `0%` only for exactly zero.
pub fn format_percent(fraction: f64) -> String {
    format_preserving_nonzero(fraction * 100.0, 2) + "%"
}

fn format_preserving_nonzero(value: f64, decimals: usize) -> String {
    let resolution = 0.1f64.powi(decimals as i32);
    match value {
        0.0 => "0".into(),
        _ if value < resolution => format!("<{resolution:.decimals$}"),
        _ => format!("{value:.decimals$}"),
    }
}

/// A count and its noun: `1 scene`, `2 scenes`.
pub fn format_count_with_noun(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", format_count(count as u64), if count == 1 { "" } else { "s" })
}

/// A list in prose: `a, b and c`.
pub fn format_list(names: impl IntoIterator<Item = impl Into<String>>) -> String {
    let mut names: Vec<String> = names.into_iter().map(Into::into).collect();
    let last = names.pop().unwrap_or_default();
    if names.is_empty() { last } else { format!("{} and {last}", names.join(", ")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_three_significant_digits_after_rounding() {
        let values = [0.0, 0.012_34, 9.996, 12.34, 999.7, 1_234_567.0];
        assert_eq!(values.map(format_number), ["0", "0.0123", "10.0", "12.3", "1,000", "1,234,567"]);
    }

    #[test]
    fn compact_numbers_select_the_unit_after_rounding() {
        let values = [0.25, 7.0, 416_000.0, 999_700.0, 1_640_000.0];
        assert_eq!(values.map(|value| format_compact(value, 2)), ["0.25", "7", "420k", "1M", "1.6M"]);
    }

    #[test]
    fn durations_change_unit_before_they_reach_a_thousand() {
        let times = [12, 45_600, 999_700, 90_000_000_000];
        assert_eq!(times.map(format_duration), ["12 ns", "45.6 µs", "1.00 ms", "90.0 s"]);
    }

    #[test]
    fn a_small_error_is_not_formatted_as_zero() {
        assert_eq!([0.0, 1e-7, 0.012_34].map(format_flip), ["0", "<0.0001", "0.0123"]);
        assert_eq!([0.0, 1e-7, 0.5].map(format_percent), ["0%", "<0.01%", "50.00%"]);
    }
}
