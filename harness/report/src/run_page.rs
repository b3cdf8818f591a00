//! The page of a run. The template escapes all text except that of the charts, which plotters escapes.

use std::collections::HashSet;
use std::path::Path;

use askama::Template;
use renderbench_analysis::format::{format_count_with_noun, format_flip, format_number};
use renderbench_analysis::{
    Label, OverallRanking, RankEntry, ResultGroup, UNVERIFIED_WARNING, describe_ranking, describe_settings,
    find_software_warning, label_with_device,
};
use renderbench_results::{Case, Device, ErrorLimit, Run};

use crate::chart::{Chart, draw_fps_chart, draw_frame_time_chart, format_css_color};
use crate::error::Error;
use crate::gallery::Gallery;
use crate::output::write_page;
use crate::table::Table;

const MAX_SLUG_LENGTH: usize = 48;

/// Writes [`PAGE_FILE`](crate::PAGE_FILE) and the chart files in `directory`, which holds the images of `run`.
///
/// A missing image file is omitted, with a warning on the page.
pub fn write_report(run: &Run, directory: &Path) -> Result<(), Error> {
    let gallery = Gallery::load(run, directory)?;
    let page = RunPage::new(run, &gallery);
    write_page(&page, &page.list_charts(), directory)
}

#[derive(Template)]
#[template(path = "run.html")]
struct RunPage<'a> {
    /// The machine, build and start time.
    origin: String,
    gallery: &'a Gallery<'a>,
    warnings: Vec<String>,
    /// At most one for each device.
    overall_rankings: Vec<RankingView>,
    /// Absent if there are fewer than two sections.
    summary: Option<Table>,
    sections: Vec<SceneSection>,
}

/// A ranking as text and as a chart.
struct RankingView {
    title: String,
    verdict: String,
    /// The scenes or settings that the ranking applies to.
    scope: String,
    chart: Chart,
}

/// The section of one [`ResultGroup`].
struct SceneSection {
    slug: String,
    ranking: RankingView,
    frame_times: Chart,
    ranked: Table,
    unranked: Table,
    counters: Table,
    image_size: (u32, u32),
    /// The rendered images, then the reference image.
    frames: Vec<ViewerImage>,
    /// The FLIP maps, then the cost maps.
    heat_maps: Vec<ViewerImage>,
}

/// An image that can be selected in the comparison viewer.
struct ViewerImage {
    name: String,
    css_color: String,
    /// The speed and error of a frame, or the value range of a heat map.
    caption: String,
    labels: Vec<Label>,
    gallery_index: usize,
}

impl<'a> RunPage<'a> {
    fn new(run: &'a Run, gallery: &'a Gallery) -> Self {
        let groups = ResultGroup::list_all(run);
        let slugs = create_unique_slugs(&groups);
        let rank_overall = |device| {
            let title = label_with_device("Overall", run.cases.iter().filter(|case| case.device == device));
            Some(RankingView::from_overall(&OverallRanking::compute(&groups, device)?, title, device))
        };
        Self {
            origin: format!("{} · {} · {}", run.machine, run.build, run.started),
            gallery,
            warnings: list_warnings(run, gallery),
            overall_rankings: [Device::Cpu, Device::Gpu].into_iter().filter_map(rank_overall).collect(),
            summary: (groups.len() > 1).then(|| Table::from_groups(run, &groups, &slugs)),
            sections: groups
                .iter()
                .zip(slugs)
                .map(|(group, slug)| SceneSection::new(group, slug, gallery))
                .collect(),
        }
    }

    fn list_charts(&self) -> Vec<&Chart> {
        let scene_charts =
            self.sections.iter().flat_map(|section| [&section.ranking.chart, &section.frame_times]);
        self.overall_rankings.iter().map(|ranking| &ranking.chart).chain(scene_charts).collect()
    }
}

/// Returns a name for each group that is safe in paths and URLs, and unique on case-insensitive file systems.
fn create_unique_slugs(groups: &[ResultGroup]) -> Vec<String> {
    let mut used_slugs = HashSet::new();
    let create_slug = |group: &ResultGroup| {
        let words = group.title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let joined = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
        let stem = format!("{:.MAX_SLUG_LENGTH$}", if joined.is_empty() { "scene" } else { &joined });
        let mut slug = stem.clone();
        let mut suffix = 1;
        while !used_slugs.insert(slug.clone()) {
            suffix += 1;
            slug = format!("{stem}-{suffix}");
        }
        slug
    };
    groups.iter().map(create_slug).collect()
}

fn list_warnings(run: &Run, gallery: &Gallery) -> Vec<String> {
    let derived_warnings = [
        run.cases.is_empty().then(|| "This run has no cases.".into()),
        (!run.verified).then(|| UNVERIFIED_WARNING.into()),
        find_software_warning(&run.cases),
        run.shard.map(|shard| format!("This is only shard {shard} of a suite.")),
        (gallery.missing_count > 0).then(|| {
            format!(
                "Missing from the results directory: {}.",
                format_count_with_noun(gallery.missing_count, "image")
            )
        }),
    ];
    run.warnings.iter().cloned().chain(derived_warnings.into_iter().flatten()).collect()
}

impl RankingView {
    fn from_overall(overall: &OverallRanking, title: String, device: Device) -> Self {
        let OverallRanking { entries, scenes, omitted_renderers, settings } = overall;
        let mut scope =
            format!("Geometric mean over the scenes that all of these rendered: {}.", scenes.join(", "));
        if !omitted_renderers.is_empty() {
            scope += &format!(
                " Omitted for rendering half of the scenes or fewer: {}.",
                omitted_renderers.join(", ")
            );
        }
        let subtitle =
            format!("geometric mean over {} · {settings}", format_count_with_noun(scenes.len(), "scene"));
        let chart =
            Chart { name: format!("overall-{device}"), drawing: draw_fps_chart(&title, &subtitle, entries) };
        Self { title, verdict: describe_ranking(entries), scope, chart }
    }

    fn from_group(group: &ResultGroup, slug: &str) -> Self {
        let entries = RankEntry::list_all(group);
        let mut scope = describe_settings(&group.cases);
        let chart =
            Chart { name: format!("fps-{slug}"), drawing: draw_fps_chart(&group.title, &scope, &entries) };
        if group.cases.iter().any(|case| case.score.is_some()) {
            scope += &format!(" · error limit {}", group.limit.max_error);
        }
        Self { title: group.title.clone(), verdict: describe_ranking(&entries), scope, chart }
    }
}

impl SceneSection {
    fn new(group: &ResultGroup, slug: String, gallery: &Gallery) -> Self {
        let ResultGroup { title, cases, limit, .. } = group;
        let (ranked, unranked) = group.split_ranked();
        let create_table =
            |rows: &[&Case]| Table::from_measurements(rows.iter().map(|&case| (case, cases.clone())), *limit);
        let reference = cases
            .iter()
            .find_map(|case| ViewerImage::new("reference", "reference", &case.images.reference, gallery));
        let frames: Vec<_> = cases
            .iter()
            .filter_map(|case| ViewerImage::from_frame(case, *limit, gallery))
            .chain(reference)
            .collect();
        let flip_maps = cases.iter().filter_map(|case| ViewerImage::from_flip_map(case, gallery));
        let cost_maps = cases.iter().filter_map(|case| ViewerImage::from_cost_map(case, gallery));
        Self {
            ranking: RankingView::from_group(group, &slug),
            frame_times: Chart {
                name: format!("frame-times-{slug}"),
                drawing: draw_frame_time_chart(title, ranked),
            },
            slug,
            ranked: create_table(ranked),
            unranked: create_table(unranked),
            counters: Table::from_counters(cases),
            image_size: frames.first().map_or((1, 1), |frame| gallery.images[frame.gallery_index].size),
            frames,
            heat_maps: flip_maps.chain(cost_maps).collect(),
        }
    }
}

impl ViewerImage {
    /// `None` if `path` is absent or its file is missing.
    fn new(name: &str, renderer: &str, path: &Option<String>, gallery: &Gallery) -> Option<Self> {
        let gallery_index = gallery.find_index(path.as_deref()?)?;
        let name =
            if gallery.images[gallery_index].is_lossy { format!("{name} (JPEG)") } else { name.into() };
        let css_color = format_css_color(renderer);
        Some(Self { name, css_color, caption: String::new(), labels: Vec::new(), gallery_index })
    }

    fn from_frame(case: &Case, limit: ErrorLimit, gallery: &Gallery) -> Option<Self> {
        let fps = case.timed_fps().map(|fps| format!("{} FPS", format_number(fps)));
        let error = case.error().map(|error| format!("error {}", format_flip(error)));
        Some(Self {
            caption: fps.into_iter().chain(error).collect::<Vec<_>>().join(" · "),
            labels: Label::list_with_exclusion(case, limit),
            ..Self::new(&case.renderer, &case.renderer, &case.images.frame, gallery)?
        })
    }

    fn from_flip_map(case: &Case, gallery: &Gallery) -> Option<Self> {
        let name = format!("FLIP map of {}", case.renderer);
        Some(Self {
            caption: "0 to 1".into(),
            ..Self::new(&name, &case.renderer, &case.images.flip, gallery)?
        })
    }

    fn from_cost_map(case: &Case, gallery: &Gallery) -> Option<Self> {
        let name = format!("cost map of {}", case.renderer);
        let caption = case.images.cost_scale.clone().unwrap_or_default();
        Some(Self { caption, ..Self::new(&name, &case.renderer, &case.images.cost_map, gallery)? })
    }
}
