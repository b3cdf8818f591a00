//! The page in a real browser.

mod common;

use std::path::Path;
use std::process::Command;

use renderbench_analysis::Label;
use renderbench_report::chart::{
    Chart, Drawing, Plot, Point, RatioRow, Series, Strip, draw_ratio_chart, draw_strip_chart,
};
use renderbench_report::{PAGE_FILE, StudyPage, StudySection, Table, write_report};

#[test]
#[ignore = "needs chromium on the PATH"]
fn the_page_works_offline_on_a_desktop_and_a_phone() {
    let directory = tempfile::tempdir().unwrap();
    write_report(&common::create_varied_run(directory.path()), directory.path()).unwrap();
    run_browser_checks(directory.path());
}

#[test]
#[ignore = "needs chromium on the PATH"]
fn study_chart_labels_do_not_overlap_over_any_value_range() {
    let create_sections = |(index, name): (usize, &String)| {
        let span = [1.01, 1e4, 1e8][index % 3];
        let drawings = [
            create_plot(name, span, index).draw(name, name),
            draw_ratio_chart(name, name, "ratio", &create_ratio_rows(name, span)),
            draw_history(name, span, 1 + index * index),
        ];
        drawings.map(|drawing| StudySection {
            heading: name.clone(),
            answer: name.clone(),
            remarks: vec![name.clone()],
            chart: Some(Chart { name: "chart".into(), drawing }),
            table: None,
        })
    };
    let directory = tempfile::tempdir().unwrap();
    let run = common::create_run(vec![common::create_case("a", "dda", 9.0)]);
    let page = StudyPage {
        title: "sweep".into(),
        origin: String::new(),
        warnings: Vec::new(),
        sections: common::list_special_names().iter().enumerate().flat_map(create_sections).collect(),
        measurements: Table::from_measurements(
            run.cases.iter().map(|case| (case, Vec::new())),
            run.error_limit(),
        ),
    };
    page.write(directory.path()).unwrap();
    run_browser_checks(directory.path());
}

/// Values from 0.01 to `span` times that, with decreasing logarithmic spacing.
fn list_values(span: f64) -> impl Iterator<Item = f64> {
    (0..12).map(move |step| 0.01 * span.powf((f64::from(step) / 11.0).sqrt()))
}

fn create_plot(name: &str, span: f64, variant: usize) -> Plot {
    let point = |value| Point { x: value, fps: value, interval: Some([0.0, f64::INFINITY]), is_exact: false };
    let series = |renderer: &str| Series {
        name: name.into(),
        renderer: renderer.into(),
        annotation: name.into(),
        points: list_values(span).map(point).collect(),
    };
    Plot {
        x_label: name.into(),
        x_ticks: list_values(span)
            .map(|value| (value, name.into()))
            .filter(|_| variant.is_multiple_of(2))
            .collect(),
        series: vec![series("raster"), series(name)],
        notes: vec![format!("{name} ").repeat(40)],
        ..Plot::default()
    }
}

fn create_ratio_rows(name: &str, span: f64) -> Vec<RatioRow> {
    let create_row = |value| RatioRow {
        name: name.into(),
        renderer: "dda".into(),
        value,
        interval: None,
        band: Some([0.0, 1.25]),
        is_exact: true,
        labels: vec![Label { kind: "holds", detail: name.into() }],
    };
    [Some(0.01), None, Some(0.01 * span)].map(create_row).into()
}

fn draw_history(name: &str, span: f64, run_count: usize) -> Drawing {
    let points: Vec<_> = (0..run_count).zip(list_values(span)).collect();
    let annotations = points.iter().map(|&point| (point, name.into())).collect();
    draw_strip_chart(
        name,
        name,
        &vec![name.into(); run_count],
        &[Strip { renderer: name, lines: vec![&points], annotations }],
    )
}

/// Runs the checks of `browser.js` on the page in `directory`.
fn run_browser_checks(directory: &Path) {
    let page = directory.join(PAGE_FILE);
    let driver = format!("<script>{}</script></body>", include_str!("browser.js"));
    std::fs::write(&page, std::fs::read_to_string(&page).unwrap().replace("</body>", &driver)).unwrap();
    // The page's security policy turns any request into a console error, so one line means none was made.
    let console = capture_console(&page);
    assert!(console.len() == 1 && console[0].contains("all checks passed"), "{console:#?}");
}

/// Opens `page` and returns what it wrote to the console.
fn capture_console(page: &Path) -> Vec<String> {
    let profile = tempfile::tempdir().unwrap();
    let output = Command::new("chromium")
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"])
        .args(["--disable-background-networking", "--disable-component-update"])
        .args(["--enable-logging=stderr", "--window-size=1280,900", "--dump-dom"])
        .args(is_root(page).then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", profile.path().display()))
        .arg(page)
        .output()
        .expect("chromium is on the PATH");
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{log}");
    log.lines().filter(|line| line.contains(":CONSOLE")).map(String::from).collect()
}

/// Chromium refuses to start its sandbox as root. The owner of `created_file` identifies the current user.
#[cfg(unix)]
fn is_root(created_file: &Path) -> bool {
    std::os::unix::fs::MetadataExt::uid(&created_file.metadata().unwrap()) == 0
}

#[cfg(not(unix))]
fn is_root(_: &Path) -> bool {
    false
}
