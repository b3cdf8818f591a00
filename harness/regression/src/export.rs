//! Export of a run as CSV, and for github-action-benchmark and Bencher.

use renderbench_analysis::label_with_device;
use renderbench_results::{Case, Run};
use serde_json::{Value, json};

/// The name of a CSV column, and the function that returns its value for a case.
type Column = (&'static str, fn(&Case) -> Value);

const CASE_COLUMNS: [Column; 25] = [
    ("scene", |case| json!(case.scene)),
    ("renderer", |case| json!(case.renderer)),
    ("device", |case| json!(case.device)),
    ("simd", |case| json!(case.simd)),
    ("width", |case| json!(case.settings.width)),
    ("height", |case| json!(case.settings.height)),
    ("effects", |case| json!(case.settings.effects)),
    ("threads", |case| json!(case.settings.threads)),
    ("status", |case| json!(case.status)),
    ("frames", |case| json!(case.timings.frame_ns.len())),
    ("fps", |case| json!(case.timed_fps())),
    ("fps_low", |case| json!(case.timings.fps_interval().map(|[low, _]| low))),
    ("fps_high", |case| json!(case.timings.fps_interval().map(|[_, high]| high))),
    ("median_ns", |case| json!(case.timings.median_ns())),
    ("p99_ns", |case| json!(case.timings.p99_ns())),
    ("prepare_ns", |case| json!(case.prepare_ns)),
    ("peak_memory_bytes", |case| json!(case.peak_memory_bytes)),
    ("exact", |case| json!(case.timed_fps().map(|_| case.is_exact()))),
    ("flip", |case| json!(case.score.map(|score| score.flip))),
    ("ssim", |case| json!(case.score.map(|score| score.ssim))),
    ("psnr", |case| json!(case.score.map(|score| score.psnr))),
    ("wrong_share", |case| json!(case.score.map(|score| score.mismatch_fraction))),
    ("reason", |case| json!(case.reason)),
    ("adapter", |case| json!(case.adapter)),
    ("region_flip", |case| json!(case.score.and_then(|score| score.region_flip))),
];

/// Returns a header and one row per case. The last column is `rank`, which is empty for an unranked case.
pub fn export_csv(run: &Run) -> String {
    const INFALLIBLE: &str = "rows have equal length, and writing to memory cannot fail";
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(CASE_COLUMNS.iter().map(|&(name, _)| name).chain(["rank"])).expect(INFALLIBLE);
    for case in &run.cases {
        let values = CASE_COLUMNS.iter().map(|(_, get_value)| get_value(case));
        let cells = values.chain([json!(run.compute_rank(case))]).map(format_cell);
        writer.write_record(cells).expect(INFALLIBLE);
    }
    String::from_utf8_lossy(&writer.into_inner().expect(INFALLIBLE)).into_owned()
}

fn format_cell(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        // A spreadsheet would evaluate this as a formula.
        Value::String(text) if text.trim_start().starts_with(['=', '+', '-', '@']) => format!("'{text}"),
        Value::String(text) => text,
        other => other.to_string(),
    }
}

/// Returns a unique name, the FPS and the case for each `ok` case, including those over the error limit.
fn list_benchmarks(run: &Run) -> impl Iterator<Item = (String, f64, &Case)> {
    let format_name = |case: &Case| label_with_device(&format!("{}/{}", case.scene, case.renderer), [case]);
    run.cases.iter().filter_map(move |case| Some((format_name(case), case.timed_fps()?, case)))
}

/// Returns the input of github-action-benchmark's tool `customBiggerIsBetter`.
pub fn export_github_action_benchmark(run: &Run) -> Value {
    let create_entry = |(name, fps, case): (String, f64, &Case)| {
        let mut entry = json!({"name": name, "unit": "FPS", "value": fps, "extra": run.machine.to_string()});
        if let Some([low, high]) = case.timings.fps_interval() {
            entry["range"] = format!("± {:.2}", (high - low) / 2.0).into();
        }
        entry
    };
    list_benchmarks(run).map(create_entry).collect()
}

/// Returns version 0 of the Bencher Metric Format.
pub fn export_bencher_v0(run: &Run) -> Value {
    list_benchmarks(run).map(|(name, fps, case)| (name, create_measures(fps, case))).collect()
}

/// Returns version 1 of the Bencher Metric Format.
pub fn export_bencher_v1(run: &Run) -> Value {
    list_benchmarks(run)
        .map(|(name, fps, case)| (name, json!([{"measures": create_measures(fps, case)}])))
        .collect()
}

/// Returns Bencher's built-in measure `latency`, in nanoseconds per frame.
fn create_measures(fps: f64, case: &Case) -> Value {
    let mut latency = json!({"value": 1e9 / fps});
    if let Some([low, high]) = case.timings.fps_interval() {
        (latency["lower_value"], latency["upper_value"]) = ((1e9 / high).into(), (1e9 / low).into());
    }
    json!({"latency": latency})
}

#[cfg(test)]
mod tests {
    use renderbench_results::{Device, Score, Status};

    use super::*;

    fn create_run() -> Run {
        let mut case = Case { scene: "=1,\"a\"".into(), renderer: "dda".into(), ..Case::default() };
        case.score = Some(Score { flip: 0.5, region_flip: Some(0.9), ..Score::default() });
        case.timings.add_round(&[1_000_000, 4_000_000]);
        Run { cases: vec![case.clone(), Case { status: Status::Failed, ..case }], ..Run::default() }
    }

    #[test]
    fn the_last_csv_column_is_the_rank_and_is_empty_for_an_unranked_case() {
        let mut run = create_run();
        for (frame_ns, device) in
            [(9_000_000, Device::Cpu), (5_000_000, Device::Cpu), (9_000_000, Device::Gpu)]
        {
            let mut case = Case { scene: run.cases[0].scene.clone(), device, ..Case::default() };
            case.timings.add_round(&[frame_ns]);
            run.cases.push(case);
        }
        let text = export_csv(&run);
        let ranks: Vec<_> = text.lines().map(|line| line.rsplit_once(',').unwrap().1).collect();
        assert_eq!(ranks, ["rank", "", "", "2", "1", "1"]);
    }

    #[test]
    fn csv_escapes_formulas_quotes_and_commas() {
        let text = export_csv(&create_run());
        assert!(text.lines().nth(1).unwrap().starts_with(r#""'=1,""a""",dda,cpu,"#), "{text}");
    }

    #[test]
    fn a_case_over_the_error_limit_is_exported_and_a_failed_case_is_not() {
        let name = "=1,\"a\"/dda";
        assert_eq!(
            export_github_action_benchmark(&create_run()),
            json!([{"name": name, "unit": "FPS", "value": 400.0, "extra": ""}])
        );
        assert_eq!(export_bencher_v0(&create_run()), json!({name: {"latency": {"value": 2.5e6}}}));
        assert_eq!(
            export_bencher_v1(&create_run()),
            json!({name: [{"measures": {"latency": {"value": 2.5e6}}}]})
        );
    }

    #[test]
    fn a_technique_on_two_devices_is_two_benchmarks_and_each_has_its_bounds() {
        let mut case = Case { scene: "knot".into(), renderer: "dda".into(), ..Case::default() };
        [900, 1000, 1100].into_iter().for_each(|ns| case.timings.add_round(&[ns]));
        let run = Run { cases: vec![case.clone(), Case { device: Device::Gpu, ..case }], ..Run::default() };
        for name in ["knot/dda", "knot/dda (GPU)"] {
            let latency = &export_bencher_v0(&run)[name]["latency"];
            let values = ["lower_value", "value", "upper_value"].map(|key| latency[key].as_f64().unwrap());
            assert!(values.is_sorted_by(|a, b| a < b), "{latency}");
            assert_eq!(&export_bencher_v1(&run)[name][0]["measures"]["latency"], latency);
        }
    }
}
