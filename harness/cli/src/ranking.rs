//! The ranking tables of one scene.

use renderbench_analysis::format::{
    format_bytes, format_duration, format_flip, format_number, format_percent,
};
use renderbench_analysis::{Label, describe_settings, label_with_device};
use renderbench_results::{Case, Device, ErrorLimit};

use crate::terminal::Style;

const HEADER: [&str; 10] =
    ["renderer", "FPS", "95% interval", "median", "p99", "prepare", "memory", "error", "FLIP", "mismatched"];

/// Formats one section for each device that has a case.
pub fn format_ranking(style: Style, scene: &str, cases: &[&Case], limit: ErrorLimit) -> String {
    let select_cases = |device| Vec::from_iter(cases.iter().copied().filter(|case| case.device == device));
    let groups = [Device::Cpu, Device::Gpu].map(select_cases).into_iter().filter(|cases| !cases.is_empty());
    groups.map(|cases| format_section(style, scene, &cases, limit)).collect::<Vec<_>>().join("\n")
}

/// Formats a heading, the ranked cases, the cases that `limit` excludes, and the labels of each case.
fn format_section(style: Style, scene: &str, cases: &[&Case], limit: ErrorLimit) -> String {
    let (heading_prefix, bullet) = if style == Style::Markdown { ("### ", "- ") } else { ("", " ") };
    let heading =
        format!("{}: {}", label_with_device(scene, cases.iter().copied()), describe_settings(cases));
    let notes: String = cases
        .iter()
        .filter_map(|case| format_labels(case))
        .map(|note| format!("\n{bullet}{}", style.escape_text(&note)))
        .collect();
    let format_table = |cases: Vec<&Case>, caption: &str| {
        let rows: Vec<_> = cases.into_iter().filter_map(format_row).collect();
        let table = (!rows.is_empty()).then(|| style.format_table(&HEADER, 1..HEADER.len(), rows));
        table.map(|table| format!("{caption}\n{table}\n")).unwrap_or_default()
    };
    let (ranked, unranked) = cases.iter().copied().partition(|case| limit.admits(case));
    let caption = format!("\nNot ranked, as the error is not within --max-error {}:\n", limit.max_error);
    let tables = format_table(ranked, "") + &format_table(unranked, &caption);
    format!("{heading_prefix}{}\n{tables}{notes}", style.escape_text(&heading)).trim_end().to_owned() + "\n"
}

/// Returns `None` if `case` has no timed frames.
fn format_row(case: &Case) -> Option<[String; HEADER.len()]> {
    let cells = [
        Some(case.renderer.clone()),
        Some(format_number(case.timed_fps()?)),
        case.timings.fps_interval().map(|interval| interval.map(format_number).join(" to ")),
        case.timings.median_ns().map(format_duration),
        case.timings.p99_ns().map(format_duration),
        Some(format_duration(case.prepare_ns)),
        case.peak_memory_bytes.map(format_bytes),
        case.error().map(format_flip),
        case.score.map(|score| format_flip(score.flip)),
        case.score.map(|score| format_percent(score.mismatch_fraction)),
    ];
    Some(cells.map(|cell| cell.unwrap_or_else(|| "-".into())))
}

fn format_labels(case: &Case) -> Option<String> {
    let labels: Vec<_> = Label::for_case(case).iter().map(Label::to_string).collect();
    (!labels.is_empty()).then(|| format!("{} ({})", case.renderer, labels.join("; ")))
}
