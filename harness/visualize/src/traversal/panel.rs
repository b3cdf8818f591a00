//! The panels of a diagram, and their layout.

use glam::{DVec2, UVec2, Vec3};
use image::{RgbImage, imageops};
use renderbench_analysis::format::{format_compact, format_count};
use renderbench_render::debug::{RayTrace, TraversalEvent};

use super::canvas::{Canvas, PathStyle, lerp_color};
use super::marker::{HIT_STYLE, LINE_STYLE, Marker, create_markers, draw_trace};
use super::slice::{FieldSampler, Slice, evaluate_ray};
use crate::text::{
    BODY_FONT, LINE_HEIGHT, MUTED_COLOR, TEXT_COLOR, TITLE_FONT, WHITE, create_white_image, draw_text,
    render_paragraph, stack_vertically,
};

/// The size of a panel's image, without its title and caption.
pub const PANEL_SIZE: UVec2 = UVec2::new(680, 380);
const PANEL_MARGIN: u32 = 16;
/// The gap between the border of an image and its inset or scale bar.
const PADDING: f64 = 8.0;
const INSET_SIZE: UVec2 = UVec2::splat(170);
/// The inset is zoomed to contain this many events.
const INSET_EVENT_COUNT: usize = 5;
/// In pixels of the main view.
const MAX_INSET_HALF_EXTENT: f64 = 24.0;

const EMPTY_COLOR: [u8; 3] = [252, 252, 250];
const SOLID_COLOR: [u8; 3] = [205, 210, 216];
const POSITIVE_DISTANCE_COLOR: [u8; 3] = [235, 170, 70];
const NEGATIVE_DISTANCE_COLOR: [u8; 3] = [70, 140, 210];

/// Stacks a title line and `contents`.
pub fn compose_panel(title: &str, subtitle: &str, contents: impl IntoIterator<Item = RgbImage>) -> RgbImage {
    let mut heading = create_white_image(PANEL_SIZE.x, LINE_HEIGHT + 6);
    draw_text(&mut heading, title, TITLE_FONT, [0, 2], TEXT_COLOR);
    draw_text(&mut heading, subtitle, BODY_FONT, [TITLE_FONT.width(title) as u32 + 10, 3], MUTED_COLOR);
    stack_vertically(&[heading].into_iter().chain(contents).collect::<Vec<_>>())
}

/// Arranges `rows` of up to two panels in a grid.
pub fn compose_grid(rows: &[Vec<RgbImage>]) -> RgbImage {
    let compose_row = |panels: &Vec<RgbImage>| {
        let height = panels.iter().map(RgbImage::height).max().unwrap_or(0);
        let mut row = create_white_image(2 * PANEL_SIZE.x + 3 * PANEL_MARGIN, height + PANEL_MARGIN);
        for (column, panel) in (0..).zip(panels) {
            let x = PANEL_MARGIN + column * (PANEL_SIZE.x + PANEL_MARGIN);
            imageops::replace(&mut row, panel, x.into(), PANEL_MARGIN.into());
        }
        row
    };
    let bottom_margin = create_white_image(1, PANEL_MARGIN);
    stack_vertically(&rows.iter().map(compose_row).chain([bottom_margin]).collect::<Vec<_>>())
}

pub fn render_caption(text: &str) -> RgbImage {
    render_paragraph(text, PANEL_SIZE.x, 4)
}

/// Scales `frame` to fit a panel, and circles `pixel`.
pub fn render_thumbnail(frame: &RgbImage, pixel: UVec2) -> RgbImage {
    let frame_size = UVec2::from(frame.dimensions()).as_dvec2();
    let size = (frame_size * (PANEL_SIZE.as_dvec2() / frame_size).min_element()).round().max(DVec2::ONE);
    let thumbnail = imageops::resize(frame, size.x as u32, size.y as u32, imageops::FilterType::Triangle);
    let mut canvas = Canvas::new(&thumbnail);
    for style in [PathStyle { color: WHITE, line_width: 5.0, ..HIT_STYLE }, HIT_STYLE] {
        canvas.draw_circle((pixel.as_dvec2() + 0.5) * size / frame_size, 7.0, style);
    }
    canvas.to_image()
}

/// Returns the distance between the isolines of [`render_sdf`], in scene units.
pub fn compute_isoline_spacing(slice: &Slice) -> f64 {
    floor_to_nice_number(24.0 * slice.pixel_size)
}

/// Renders the SDF in `slice` with isolines, and the sphere tracing steps of `trace`.
pub fn render_sdf(slice: &Slice, sample_field: &mut FieldSampler, trace: Option<&RayTrace>) -> RgbImage {
    let spacing = compute_isoline_spacing(slice);
    // Both distances are in pixels.
    let mut canvas = shade_slice(slice, sample_field, |distance| {
        let phase = distance * (slice.pixel_size / spacing) as f32;
        let isoline_distance = (phase - phase.round()).abs().min(1.0) * (spacing / slice.pixel_size) as f32;
        let tint = if distance < 0.0 { NEGATIVE_DISTANCE_COLOR } else { POSITIVE_DISTANCE_COLOR };
        let background = lerp_color(tint, EMPTY_COLOR, 0.25 + 0.7 * (1.0 - (-distance.abs() / 70.0).exp()));
        let color = lerp_color(lerp_color(tint, TEXT_COLOR, 0.3), background, 0.45 + isoline_distance * 0.6);
        lerp_color(TEXT_COLOR, color, distance.abs() - 0.4)
    });
    if let Some(trace) = trace {
        draw_trace(&mut canvas, slice, trace, &create_markers(trace, "raymarch"));
    }
    add_border_and_scale_bar(canvas, slice)
}

/// Renders `trace` over the scene's cross-section, with an inset that magnifies the hit.
pub fn render_trace(
    slice: &Slice,
    sample_field: &mut FieldSampler,
    trace: &RayTrace,
    markers: &[Marker],
) -> RgbImage {
    let mut render_view = |slice: &Slice| {
        let mut canvas = shade_slice(slice, sample_field, |distance| {
            lerp_color(MUTED_COLOR, lerp_color(SOLID_COLOR, EMPTY_COLOR, distance + 0.5), distance.abs())
        });
        draw_trace(&mut canvas, slice, trace, markers);
        canvas
    };
    let mut canvas = render_view(slice);
    let Some(t_hit) = trace.t_hit else { return add_border_and_scale_bar(canvas, slice) };

    let max_half_extent = (slice.pixel_size * MAX_INSET_HALF_EXTENT) as f32;
    let half_extent = compute_inset_half_extent(&trace.events, t_hit, max_half_extent);
    let half_extent = DVec2::splat(f64::from(half_extent).max(slice.pixel_size / 4.0));
    let inset = Slice::fit(evaluate_ray(trace, t_hit.into()), slice.axes, half_extent, INSET_SIZE);
    let center = slice.project_point(inset.center);
    let offset = INSET_SIZE.as_dvec2() / 2.0 * inset.pixel_size / slice.pixel_size;
    canvas.draw_rectangle(center - offset, center + offset, PathStyle { line_width: 0.7, ..LINE_STYLE });

    // The inset goes in the left corner that the ray does not cross.
    let is_ascending = slice.project_direction(trace.direction).y < -0.01;
    let top = if is_ascending { PADDING } else { f64::from(PANEL_SIZE.y - INSET_SIZE.y) - PADDING };
    let mut image = add_border_and_scale_bar(canvas, slice);
    let inset_image = add_border_and_scale_bar(render_view(&inset), &inset);
    imageops::replace(&mut image, &inset_image, PADDING as i64, top as i64);
    image
}

/// Returns the half extent around the hit that contains the [`INSET_EVENT_COUNT`] nearest events. Those beyond
/// `max_half_extent`, typically in another instance, are ignored.
fn compute_inset_half_extent(events: &[TraversalEvent], t_hit: f32, max_half_extent: f32) -> f32 {
    use TraversalEvent::*;

    let distances = events.iter().filter_map(|event| match *event {
        SdfEvaluation { t, .. } | GridStep { t, .. } | InsideTest { t } => Some((t_hit - t).abs()),
        CellVisit(bounds) | SlabVisit(bounds) | LeafVisit(bounds) => {
            Some(bounds.transform_vector3(Vec3::ONE).length())
        }
        _ => None,
    });
    let mut distances: Vec<_> = distances.collect();
    distances.sort_unstable_by(f32::total_cmp);
    let nearest = distances.into_iter().take(INSET_EVENT_COUNT);
    nearest.take_while(|&distance| distance < max_half_extent).last().unwrap_or(max_half_extent)
}

/// The number of events of one kind.
pub struct LegendEntry {
    marker: Marker,
    count: u64,
}

impl LegendEntry {
    pub fn format_label(&self) -> String {
        format!("{}: {}", self.marker.label, format_count(self.count))
    }
}

/// Counts `markers` by kind, in order of first occurrence.
pub fn count_markers(markers: &[Marker]) -> Vec<LegendEntry> {
    let mut entries: Vec<LegendEntry> = Vec::new();
    for &marker in markers {
        match entries.iter_mut().find(|entry| entry.marker.label == marker.label) {
            Some(entry) => entry.count += 1,
            None => entries.push(LegendEntry { marker, count: 1 }),
        }
    }
    entries
}

/// Renders a swatch and a label for each entry, wrapped to the panel's width.
pub fn render_legend(entries: &[LegendEntry]) -> RgbImage {
    const SWATCH_WIDTH: u32 = 22;
    const ENTRY_GAP: u32 = 16;
    if entries.is_empty() {
        return render_caption("No traversal steps or node visits.");
    }
    let mut positions = Vec::new();
    let mut cursor = UVec2::new(0, 4);
    for entry in entries {
        let width = SWATCH_WIDTH + BODY_FONT.width(&entry.format_label()) as u32;
        if cursor.x + width > PANEL_SIZE.x {
            cursor = UVec2::new(0, cursor.y + LINE_HEIGHT);
        }
        positions.push(cursor);
        cursor.x += width + ENTRY_GAP;
    }
    let mut canvas = Canvas::new(&create_white_image(PANEL_SIZE.x, cursor.y + LINE_HEIGHT));
    for (entry, position) in entries.iter().zip(&positions) {
        entry.marker.draw_swatch(&mut canvas, position.as_dvec2() + DVec2::new(8.5, 10.5));
    }
    let mut image = canvas.to_image();
    for (entry, UVec2 { x, y }) in entries.iter().zip(positions) {
        draw_text(&mut image, &entry.format_label(), BODY_FONT, [x + SWATCH_WIDTH, y], TEXT_COLOR);
    }
    image
}

/// Colors each pixel of `slice` by passing its signed distance, in pixels, to `colormap`.
fn shade_slice(slice: &Slice, sample_field: &mut FieldSampler, colormap: impl Fn(f32) -> [u8; 3]) -> Canvas {
    let distances = sample_field(&slice.list_pixel_centers());
    let bytes = distances.into_iter().flat_map(|distance| colormap(distance / slice.pixel_size as f32));
    let image = RgbImage::from_raw(slice.resolution.x, slice.resolution.y, bytes.collect());
    Canvas::new(&image.expect("the field has one value per point"))
}

fn add_border_and_scale_bar(mut canvas: Canvas, slice: &Slice) -> RgbImage {
    let size = slice.resolution.as_dvec2();
    canvas.draw_rectangle(DVec2::splat(0.5), size - 0.5, PathStyle { color: MUTED_COLOR, ..LINE_STYLE });

    let length = floor_to_nice_number(size.x.min(300.0) / 3.0 * slice.pixel_size);
    let label = format_compact(length, 1);
    let y = f64::from(LINE_HEIGHT / 2 + 2);
    let end = DVec2::new(size.x - PADDING - f64::from(BODY_FONT.width(&label)) - 5.0, y);
    let start = end - DVec2::X * length / slice.pixel_size;
    let background = PathStyle { color: EMPTY_COLOR, line_width: 0.1, fill_alpha: 220 };
    canvas.draw_rectangle(DVec2::new(start.x - PADDING, 2.0), DVec2::new(size.x, 2.0 * y) - 2.0, background);
    canvas.draw_polygon(&[start, end], PathStyle { line_width: 2.0, ..LINE_STYLE });
    let mut image = canvas.to_image();
    draw_text(&mut image, &label, BODY_FONT, [end.x as u32 + 5, 2], TEXT_COLOR);
    image
}

/// Rounds `value` down to 1, 2 or 5 times a power of ten.
fn floor_to_nice_number(value: f64) -> f64 {
    let decade = 10f64.powf(value.log10().floor());
    [5.0 * decade, 2.0 * decade].into_iter().find(|&candidate| candidate <= value).unwrap_or(decade)
}
