//! The output files of a report: their names, their patterns for [`OutputDirectory::open`], and writing them.

use std::path::Path;

use askama::Template;
use rayon::prelude::*;
use renderbench_results::{OutputDirectory, RESULTS_FILE, to_safe_file_name, write_atomically};

use crate::chart::Chart;
use crate::error::Error;

/// The name of the page in an output directory.
pub const PAGE_FILE: &str = "index.html";

/// The patterns of a run's results, page, charts and images.
pub fn list_run_patterns<'a>(scene_names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let images = scene_names.into_iter().map(|name| format!("pictures/{}/*.png", to_safe_file_name(name)));
    let charts = ["fps-*", "frame-times-*", "overall-*"];
    list_page_patterns(RESULTS_FILE, &charts).into_iter().chain(images).collect()
}

/// The patterns of `data_file`, the page, and the charts whose names match `chart_patterns`.
pub fn list_page_patterns(data_file: &str, chart_patterns: &[&str]) -> Vec<String> {
    let charts = chart_patterns
        .iter()
        .flat_map(|name| ["svg", "png"].map(|extension| format!("charts/{name}.{extension}")));
    [data_file.into(), PAGE_FILE.into()].into_iter().chain(charts).collect()
}

/// Writes `page` and the files of `charts` in `directory`. No file is replaced until all are complete.
pub(crate) fn write_page(page: &impl Template, charts: &[&Chart], directory: &Path) -> Result<(), Error> {
    let output = OutputDirectory::open(directory, Vec::new(), &[])?;
    charts.par_iter().try_for_each(|chart| chart.write(output.write_path()).map(drop))?;
    let html = page.render().expect("formatting the template's values is infallible");
    write_atomically(&output.write_path().join(PAGE_FILE), html.as_bytes())?;
    Ok(output.commit()?)
}
