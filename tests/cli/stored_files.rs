//! Commands on stored files. Those in `format-1` were written by the first release, and must stay readable.

use serde_json::Value;

use crate::{Sandbox, get_case_fields};

const RESULTS: &str = include_str!("format-1/results.json");
const HISTORY_ENTRY: &str = include_str!("format-1/history-entry.json");

/// Writes `RESULTS` to `directory` with each frame time multiplied by `factor`. Summary fields are not updated.
fn write_results(sandbox: &Sandbox, directory: &str, factor: u64, modify: impl Fn(&mut Value)) {
    let mut results: Value = serde_json::from_str(RESULTS).unwrap();
    for frame_ns in results["cases"][0]["frame_ns"].as_array_mut().unwrap() {
        *frame_ns = (frame_ns.as_u64().unwrap() * factor).into();
    }
    modify(&mut results);
    sandbox.write(&format!("{directory}/results.json"), &results.to_string());
}

#[test]
fn compare_uses_frame_times_and_requires_equal_conditions() {
    let sandbox = Sandbox::new();
    write_results(&sandbox, "old", 1, |_| {});
    write_results(&sandbox, "slow", 3, |_| {});
    write_results(&sandbox, "other-machine", 3, |results| results["machine"]["cpu"] = "other CPU".into());
    write_results(&sandbox, "future", 1, |results| results["format"] = 2.into());
    assert_eq!(
        get_case_fields(&sandbox.run_for_json(1, "compare old slow/results.json"), "verdict"),
        ["slower"]
    );
    assert_eq!(get_case_fields(&sandbox.run_for_json(0, "compare slow old"), "verdict"), ["faster"]);
    assert!(sandbox.run_for_text(2, "compare old other-machine").contains("machine differs"));
    sandbox.run_for_text(2, "compare old other-machine --strict");
    assert!(sandbox.run_for_text(2, "compare old future").contains("has format 2, newer"));
}

#[test]
fn history_reports_the_commit_of_a_change_point_and_a_corrupt_entry() {
    let sandbox = Sandbox::new();
    for day in 1..=6 {
        write_results(&sandbox, "run", if day < 4 { 1 } else { 2 }, |results| {
            results["started"] = format!("2030-01-0{day}T00:00:00Z").into()
        });
        sandbox.run_for_text(0, &format!("history add run --commit day-{day}"));
    }
    sandbox.write("renderbench-history/first.json", HISTORY_ENTRY);
    sandbox.write("renderbench-history/truncated.json", &HISTORY_ENTRY[..40]);
    let output_text = sandbox.run_for_text(0, "history");
    assert!(
        output_text.contains("(-50%) at day-4") && output_text.contains("truncated.json is damaged"),
        "{output_text}"
    );
    assert!(!output_text.contains("first.json"), "{output_text}");
}

#[test]
fn every_export_format_and_the_html_report_name_the_ranked_case() {
    let sandbox = Sandbox::new();
    write_results(&sandbox, "run", 1, |_| {});
    for format in ["csv", "markdown", "github-action-benchmark", "bencher", "bencher-v1"] {
        assert!(
            sandbox.run_for_text(0, &format!("export run --format {format}")).contains("raytrace"),
            "{format}"
        );
    }
    sandbox.run_for_text(0, "report run");
    assert!(sandbox.read_text("run/index.html").contains("raytrace"));
}

#[test]
fn a_file_without_an_error_limit_is_ranked_by_mean_flip_within_the_default() {
    let sandbox = Sandbox::new();
    for (flip, expected) in [(0.04, "raytrace, the only technique ranked"), (0.06, "No technique is ranked")]
    {
        write_results(&sandbox, "run", 1, |results| results["cases"][0]["score"]["flip"] = flip.into());
        let markdown = sandbox.run_for_text(0, "export run --format markdown");
        assert!(markdown.contains(expected) && markdown.contains("| raytrace"), "{markdown}");
    }
}
