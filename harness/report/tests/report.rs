//! The content of the written pages and charts.

mod common;

use common::{
    create_case, create_run, create_varied_run, list_special_names, with_lossy_conversion, with_status,
};
use renderbench_analysis::describe_winners;
use renderbench_report::chart::{RatioRow, draw_ratio_chart};
use renderbench_report::{Error, PAGE_FILE, write_report};
use renderbench_results::{Case, Device, ImagePaths, Run, Score, Status};
use tempfile::TempDir;

fn read_output(directory: &TempDir, file: &str) -> String {
    std::fs::read_to_string(directory.path().join(file)).unwrap()
}

fn render_page(run: &Run) -> String {
    let directory = TempDir::new().unwrap();
    write_report(run, directory.path()).unwrap();
    read_output(&directory, PAGE_FILE)
}

fn write_varied_report() -> TempDir {
    let directory = TempDir::new().unwrap();
    write_report(&create_varied_run(directory.path()), directory.path()).unwrap();
    directory
}

fn get_verdict(cases: Vec<Case>) -> String {
    render_page(&create_run(cases))
        .split(r#"class="verdict">"#)
        .nth(1)
        .unwrap()
        .split("</p>")
        .next()
        .unwrap()
        .into()
}

/// Returns `case` with a small mean FLIP, and `region_flip` in its worst region.
fn set_error(case: Case, region_flip: f64) -> Case {
    Case { score: Some(Score { flip: 0.001, region_flip: Some(region_flip), ..Score::default() }), ..case }
}

fn create_run_with_image(file: &str) -> Run {
    let images = ImagePaths { frame: Some(file.into()), ..ImagePaths::default() };
    create_run(vec![Case { images, ..create_case("knot", "dda", 60.0) }])
}

#[test]
fn the_verdict_names_a_winner_only_if_the_speedup_is_significant() {
    let compare_with =
        |fps| get_verdict(vec![create_case("knot", "dda", 100.0), create_case("knot", "raster", fps)]);
    assert_eq!(compare_with(250.0), "raster is fastest at 250 FPS, 2.50× dda (95% interval 2.44 to 2.56).");
    assert_eq!(
        compare_with(101.0),
        "raster and dda tie: raster runs at 101 FPS, 1.01× dda (95% interval 0.987 to 1.03)."
    );
    let mut single_round = create_case("knot", "raster", 250.0);
    single_round.timings.round_frames.clear();
    assert!(
        get_verdict(vec![create_case("knot", "dda", 100.0), single_round])
            .ends_with("in too few frames for an interval.")
    );
}

#[test]
fn an_inexact_winner_is_reported_with_its_error_and_the_fastest_exact_technique() {
    let text = get_verdict(vec![
        set_error(with_lossy_conversion(create_case("knot", "dda", 200.0)), 0.04),
        create_case("knot", "raytrace", 50.0),
    ]);
    assert!(text.ends_with("of 0.0400. The fastest exact technique is raytrace, at 50.0 FPS."), "{text}");
}

#[test]
fn a_case_over_the_error_limit_is_listed_apart_with_its_speed_and_error() {
    let run = create_run(vec![
        set_error(create_case("knot", "dda", 900.0), 0.3),
        create_case("knot", "raytrace", 50.0),
    ]);
    assert_eq!(describe_winners(&run), ["knot: raytrace, the only technique ranked, runs at 50.0 FPS."]);
    let page = render_page(&run);
    let (charts, unranked_table) = page.split_once("Not ranked").unwrap();
    assert!(charts.contains("unranked: 900 FPS, but error 0.3000"), "{charts}");
    assert!(unranked_table.contains("900 FPS, but error 0.3000 exceeds the limit of 0.05"));
    assert!(describe_winners(&Run { max_error: 0.3, ..run })[0].starts_with("knot: dda is fastest"));
}

#[test]
fn an_unverified_winner_is_marked() {
    let cases = vec![Case { score: None, ..create_case("knot", "dda", 60.0) }];
    assert_eq!(describe_winners(&create_run(cases.clone())), ["knot: No technique is ranked."]);
    let lines = describe_winners(&Run { cases, ..Run::default() });
    assert!(lines[0].ends_with("60.0 FPS. Unverified: ranked by speed alone."), "{lines:?}");
}

#[test]
fn a_technique_over_the_error_limit_on_one_scene_does_not_win_overall() {
    let create_cases = |(scene, error)| {
        [set_error(create_case(scene, "dda", 900.0), error), create_case(scene, "raster", 90.0)]
    };
    let cases = [("a", 0.0), ("b", 0.0), ("c", 0.3)].map(create_cases).concat();
    assert_eq!(get_verdict(cases.clone()), "raster, the only technique ranked, runs at 90.0 FPS.");
    assert_eq!(render_page(&create_run(cases)).matches(r#"class="best""#).count(), 3);
}

#[test]
fn two_views_of_one_model_count_once_overall() {
    let create_page = |scenes: &[&str]| {
        render_page(&create_run(
            scenes
                .iter()
                .flat_map(|scene| [create_case(scene, "dda", 9.0), create_case(scene, "raster", 90.0)])
                .collect(),
        ))
    };
    assert!(!create_page(&["a", "a (isometric)"]).contains("Overall"));
    assert!(!create_page(&["a on machine 1", "a (isometric) on machine 1"]).contains("Overall"));
    assert!(create_page(&["a", "a (isometric)", "b (isometric)"]).contains("rendered: a, b (isometric)."));
}

#[test]
fn p99_is_not_shown_for_twenty_frames() {
    assert!(!render_page(&create_run(vec![create_case("knot", "dda", 60.0)])).contains("p99"));
}

#[test]
fn a_failed_case_never_wins() {
    let failed = with_status(create_case("knot", "dda", 900.0), Status::Failed, "wrong");
    assert_eq!(get_verdict(vec![failed.clone()]), "No technique is ranked.");
    assert!(get_verdict(vec![failed, create_case("knot", "raster", 9.0)]).starts_with("raster, the only"));
}

#[test]
fn the_overall_score_uses_only_scenes_that_all_ranked_techniques_rendered() {
    let cases = vec![
        create_case("a", "raster", 100.0),
        create_case("a", "dda", 50.0),
        create_case("a", "isometric", 9000.0),
        create_case("b", "raster", 400.0),
        create_case("b", "dda", 50.0),
        create_case("c", "dda", 9000.0),
    ];
    assert_eq!(
        get_verdict(cases.clone()),
        "raster is fastest at 200 FPS, 4.00× dda (95% interval 3.94 to 4.06)."
    );
    assert!(
        render_page(&create_run(cases))
            .contains("rendered: a, b. Omitted for rendering half of the scenes or fewer: isometric.")
    );
}

#[test]
fn the_chart_shows_the_labels_of_each_case() {
    let chart = read_output(&write_varied_report(), "charts/fps-wide.svg");
    for expected in
        ["approximate: shadow maps", "converted: meshes", "unverified", "failed: 3%", "unsupported: it"]
    {
        assert!(chart.contains(expected), "no {expected:?} in {chart}");
    }
    assert!(chart.contains("25,000 FPS") && chart.contains("logarithmic"));
}

#[test]
fn a_png_chart_contains_text_and_bars() {
    let directory = TempDir::new().unwrap();
    write_report(&create_run(vec![create_case("knot", "dda", 60.0)]), directory.path()).unwrap();
    let chart = image::open(directory.path().join("charts/fps-knot.png")).unwrap().into_rgb8();
    let count_pixels = |rows: std::ops::Range<u32>, color| {
        chart.enumerate_pixels().filter(|(_, y, pixel)| rows.contains(y) && pixel.0 == color).count()
    };
    assert!(count_pixels(0..60, [0x1F, 0x23, 0x28]) > 200, "the title is missing");
    assert!(
        count_pixels(60..chart.height(), renderbench_report::get_renderer_color("dda")) > 10_000,
        "the bar is missing"
    );
}

#[test]
fn gpu_cases_are_ranked_separately_and_software_adapters_are_labelled() {
    let create_gpu_case = |software| Case {
        device: Device::Gpu,
        adapter: Some("Card 9".into()),
        driver: Some("Vulkan 1.4".into()),
        compile_ns: Some(77_000_000),
        software,
        ..create_case("knot", "raster", 5000.0)
    };
    let [hardware, software] = [false, true].map(|is_software| {
        render_page(&create_run(vec![create_case("knot", "dda", 60.0), create_gpu_case(is_software)]))
    });
    for expected in
        ["dda, the only", "raster, the only", "knot (GPU)", "Card 9 · Vulkan 1.4", "Compile", "77.0 ms"]
    {
        assert!(hardware.contains(expected), "no {expected:?}");
    }
    for expected in ["knot (software GPU)", "do not represent GPU hardware", "<b>software</b>"] {
        assert!(software.contains(expected) && !hardware.contains(expected), "{expected:?}");
    }
}

#[test]
fn special_names_are_escaped_and_get_distinct_chart_files() {
    let directory = write_varied_report();
    let charts: Vec<_> =
        std::fs::read_dir(directory.path().join("charts")).unwrap().map(Result::unwrap).collect();
    let group_count = list_special_names().len() + 2;
    let (svg_paths, png_paths): (Vec<_>, Vec<_>) =
        charts.iter().map(|chart| chart.path()).partition(|path| path.extension().unwrap() == "svg");
    assert_eq!([svg_paths.len(), png_paths.len()], [2 * group_count + 1; 2]);
    for text in svg_paths.iter().map(|chart| std::fs::read_to_string(chart).unwrap()) {
        assert!(!text.contains("<img") && !text.contains('\u{1}'), "{text}");
    }
    assert!(!read_output(&directory, PAGE_FILE).contains("<img"));
}

#[test]
fn the_page_is_deterministic_and_embeds_each_image_once() {
    let page = read_output(&write_varied_report(), PAGE_FILE);
    assert!(page == read_output(&write_varied_report(), PAGE_FILE));
    assert_eq!(page.matches("data:image/png").count(), 6);
}

#[test]
fn large_tick_labels_are_not_truncated() {
    let row = RatioRow {
        name: "a".into(),
        renderer: "dda".into(),
        value: Some(1e6),
        interval: None,
        band: Some([0.01, 1.25]),
        is_exact: true,
        labels: Vec::new(),
    };
    let svg = draw_ratio_chart("title", "subtitle", "ratio", &[row]).to_svg();
    assert!(svg.contains("100,000×") && svg.contains("10M×") && !svg.contains('…'), "{svg}");
}

#[test]
fn a_report_can_replace_its_own_files() {
    let directory = write_varied_report();
    write_report(&create_run(vec![create_case("wide", "dda", 61.0)]), directory.path()).unwrap();
    assert!(read_output(&directory, "charts/fps-wide.svg").contains("61.0 FPS"));
}

#[test]
fn missing_cases_scores_and_images_produce_warnings() {
    let empty = render_page(&Run::default());
    assert!(empty.contains("no cases") && empty.contains("Unverified"));
    assert!(
        render_page(&create_run_with_image("missing.png"))
            .contains("Missing from the results directory: 1 image.")
    );
}

#[test]
fn only_images_in_the_results_directory_are_embedded() {
    let directory = TempDir::new().unwrap();
    assert!(matches!(
        write_report(&create_run_with_image("../photo.png"), directory.path()),
        Err(Error::PathOutsideDirectory(_))
    ));
    std::fs::write(directory.path().join("notes.png"), "not an image").unwrap();
    let error = write_report(&create_run_with_image("notes.png"), directory.path()).unwrap_err();
    assert!(error.to_string().contains("notes.png"), "{error}");
}

#[cfg(unix)]
#[test]
fn a_symbolic_link_out_of_the_results_directory_is_rejected() {
    let [directory, other_directory] = [(); 2].map(|()| TempDir::new().unwrap());
    create_varied_run(other_directory.path());
    std::os::unix::fs::symlink(other_directory.path(), directory.path().join("pictures")).unwrap();
    assert!(matches!(
        write_report(&create_run_with_image("pictures/maze.png"), directory.path()),
        Err(Error::PathOutsideDirectory(_))
    ));
}
