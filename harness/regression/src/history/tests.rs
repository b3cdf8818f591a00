use renderbench_results::{Case, Device, Run, Score, write_json};

use super::*;

fn create_entry(time: u64, conditions: &str, fps: f64) -> Entry {
    let record =
        CaseRecord { scene: "<knot>".into(), renderer: "dda".into(), conditions: conditions.into(), fps };
    Entry {
        commit: format!("c{time}"),
        time,
        started: String::new(),
        machine: "m".into(),
        cases: vec![record],
    }
}

#[test]
fn concurrent_writers_lose_no_entry_and_a_corrupt_file_is_skipped() {
    let directory = tempfile::tempdir().unwrap();
    let entries: Vec<_> = (0..8).map(|time| create_entry(time, "", 60.0)).collect();
    std::thread::scope(|scope| {
        for entry in entries.iter().chain(&entries) {
            scope.spawn(|| entry.record(directory.path()).unwrap());
        }
    });
    std::fs::write(directory.path().join("truncated.json"), r#"{"format": 1, "com"#).unwrap();
    let (loaded, errors) = load_entries(directory.path()).unwrap();
    assert_eq!((loaded, errors.len()), (entries, 1));
    assert!(errors[0].to_string().contains("truncated.json"));
}

#[test]
fn changed_conditions_start_a_new_series_but_an_added_parameter_does_not() {
    let count_change_points = |later_conditions| {
        let create_nth_entry = |time| {
            if time < 4 {
                create_entry(time, "a k=1", 60.0)
            } else {
                create_entry(time, later_conditions, 20.0)
            }
        };
        let entries: Vec<_> = (0..8).map(create_nth_entry).collect();
        build_timelines(&entries)[0].renderers["dda"]
            .iter()
            .map(|series| series.find_change_points().len())
            .collect::<Vec<_>>()
    };
    assert_eq!(count_change_points("b k=1"), [0, 0]);
    assert_eq!(count_change_points("a k=2"), [0, 0]);
    assert_eq!(count_change_points("a j=5 k=1"), [1]);
}

#[test]
fn the_file_name_is_the_same_in_every_release() {
    let directory = tempfile::tempdir().unwrap();
    let entry = Entry {
        started: "2030-01-02T03:04:05Z".into(),
        commit: "../Main".into(),
        ..create_entry(0, "", 60.0)
    };
    assert_eq!(
        entry.record(directory.path()).unwrap(),
        directory.path().join("2030-01-02----main_b4b9e1da4f48208f.json")
    );
}

#[test]
fn an_entry_stored_under_another_name_is_not_duplicated() {
    let directory = tempfile::tempdir().unwrap();
    let (stored, path) = (create_entry(0, "a", 60.0), directory.path().join("c0_0123456789abcdef.json"));
    write_json(&path, &stored).unwrap();
    assert_eq!(create_entry(0, "a unverified", 60.0).record(directory.path()).unwrap(), path);
    assert_eq!(directory.path().read_dir().unwrap().count(), 1);

    std::fs::copy(&path, directory.path().join("merged.json")).unwrap();
    assert_eq!(load_entries(directory.path()).unwrap().0, [stored]);
    create_entry(0, "a", 61.0).record(directory.path()).unwrap();
    assert_eq!(load_entries(directory.path()).unwrap().0.len(), 2);
}

#[test]
fn a_case_over_the_error_limit_is_tracked_and_an_unverified_case_starts_a_new_series() {
    let over_limit = Some(Score { flip: 0.5, region_flip: Some(0.9), ..Score::default() });
    let entries = [over_limit, over_limit, None].map(|score| {
        let mut case = Case { renderer: "dda".into(), score, ..Case::default() };
        case.timings.add_round(&[1000]);
        Entry::new(&Run { cases: vec![case], ..Run::default() }, "c")
    });
    let all_series = &build_timelines(&entries)[0].renderers["dda"];
    assert_eq!(Vec::from_iter(all_series.iter().map(|series| series.points.len())), [2, 1]);
}

#[test]
fn each_device_has_a_timeline_of_its_own() {
    let create_case = |(renderer, device): (&str, Device)| {
        let mut case = Case { scene: "knot".into(), renderer: renderer.into(), device, ..Case::default() };
        case.timings.add_round(&[1000]);
        case
    };
    let cases = [("dda", Device::Cpu), ("dda", Device::Gpu), ("raster", Device::Cpu)].map(create_case).into();
    let entries = [Entry::new(&Run { cases, ..Run::default() }, "c")];
    let summaries: Vec<_> = build_timelines(&entries)
        .iter()
        .map(|timeline| (timeline.scene, timeline.commits.len(), timeline.renderers.len()))
        .collect();
    assert_eq!(summaries, [("knot", 1, 2), ("knot (GPU)", 1, 1)]);
}

#[test]
fn the_chart_annotates_a_change_point_and_escapes_names() {
    let entries: Vec<_> =
        (0..8).map(|time| create_entry(time, "", if time < 5 { 100.0 } else { 75.0 })).collect();
    let svg = build_timelines(&entries)[0].chart().drawing.to_svg();
    assert!(svg.contains("100 to 75.0 FPS (-25%) at c5") && svg.contains("&lt;knot&gt;"), "{svg}");
}
