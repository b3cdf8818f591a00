//! The valid colours of the sampled pixels of one view. Besides its reference colour, a pixel has an [`Alternative`]
//! colour for each coincident surface, or if its hit is numerically unstable.

use image::{Rgb, RgbImage};
use renderbench_model::{decode_srgb, encode_srgb};
use renderbench_reference::Alternative;

/// The length of a serialised alternative: a little-endian `u32` index, R, G, B, and 1 if it is unstable.
const RECORD_LENGTH: usize = 8;

/// The reference renderer's output for one view.
pub(crate) struct ExpectedView {
    /// One pixel per block of the view's sample grid.
    pub image: RgbImage,
    /// The other valid colours of ambiguous pixels, sorted by pixel index.
    pub alternatives: Vec<Alternative>,
}

impl ExpectedView {
    /// Parses the output of [`serialize_alternatives`]. Returns `None` if `records` has a partial record, or an index
    /// outside `image`.
    pub fn parse(image: RgbImage, records: &[u8]) -> Option<Self> {
        let (records, []) = records.as_chunks::<RECORD_LENGTH>() else { return None };
        let parse_record = |&[a, b, c, d, red, green, blue, flag]: &[u8; RECORD_LENGTH]| {
            let index = u32::from_le_bytes([a, b, c, d]);
            let alternative = Alternative { index, color: [red, green, blue], is_unstable: flag == 1 };
            ((index as usize) < image.pixels().len()).then_some(alternative)
        };
        let alternatives = records.iter().map(parse_record).collect::<Option<_>>()?;
        Some(Self { image, alternatives })
    }
}

pub(crate) fn serialize_alternatives(alternatives: &[Alternative]) -> impl Iterator<Item = u8> {
    alternatives.iter().flat_map(|Alternative { index, color, is_unstable }| {
        index.to_le_bytes().into_iter().chain(*color).chain([u8::from(*is_unstable)])
    })
}

/// Returns `expected` with each ambiguous pixel set to its valid colour nearest to that of `actual`.
///
/// If `is_supersampled`, each sample of a pixel may hit a different one of the coincident surfaces, so blends are
/// valid.
pub(crate) fn resolve_alternatives(
    expected: &RgbImage,
    alternatives: &[Alternative],
    actual: &RgbImage,
    is_supersampled: bool,
) -> RgbImage {
    let mut resolved = expected.clone();
    for group in alternatives.chunk_by(|a, b| a.index == b.index) {
        let position = (group[0].index % expected.width(), group[0].index / expected.width());
        let target = actual[position].0;
        let mut colors: Vec<_> =
            [expected[position].0].into_iter().chain(group.iter().map(|entry| entry.color)).collect();
        if group[0].is_unstable {
            // Rounding can give the ray the hit of an adjacent pixel, so the neighbours bound the colour.
            colors.extend(get_neighborhood(expected, position));
            let clamp_channel = |channel: usize| {
                let codes = colors.iter().map(|color| color[channel]);
                target[channel].clamp(codes.clone().fold(u8::MAX, u8::min), codes.fold(u8::MIN, u8::max))
            };
            colors = vec![std::array::from_fn(clamp_channel)];
        } else if is_supersampled {
            let pairs = (0..colors.len()).flat_map(|first| (0..first).map(move |second| (first, second)));
            colors = pairs
                .map(|(first, second)| project_onto_segment(target, colors[first], colors[second]))
                .collect();
        }
        resolved[position] = find_nearest(target, colors);
    }
    resolved
}

/// Returns the colours of the 3×3 pixels around (x, y) that are inside `image`.
pub(crate) fn get_neighborhood(image: &RgbImage, (x, y): (u32, u32)) -> impl Iterator<Item = [u8; 3]> {
    let get_range = |center: u32, length: u32| center.saturating_sub(1)..length.min(center + 2);
    get_range(y, image.height()).flat_map(move |y| get_range(x, image.width()).map(move |x| image[(x, y)].0))
}

/// Returns the element of `colors` nearest to `target` in Chebyshev distance, or `target` if `colors` is empty.
pub(crate) fn find_nearest(target: [u8; 3], colors: impl IntoIterator<Item = [u8; 3]>) -> Rgb<u8> {
    let compute_distance = |color: &[u8; 3]| color.iter().zip(target).map(|(a, b)| a.abs_diff(b)).max();
    Rgb(colors.into_iter().min_by_key(compute_distance).unwrap_or(target))
}

/// Returns the point nearest to `target` on the segment from `start` to `end` in linear RGB.
fn project_onto_segment(target: [u8; 3], start: [u8; 3], end: [u8; 3]) -> [u8; 3] {
    let [target, start, end] =
        [target, start, end].map(|color| color.map(|code| decode_srgb(f64::from(code) / 255.0)));
    let project = |point: [f64; 3]| (0..3).map(|i| (point[i] - start[i]) * (end[i] - start[i])).sum::<f64>();
    let weight = (project(target) / project(end).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
    std::array::from_fn(|i| encode_srgb(start[i] + weight * (end[i] - start[i])))
}

#[cfg(test)]
mod tests {
    use super::*;

    const RED: [u8; 3] = [255, 0, 0];
    const GREEN: [u8; 3] = [0, 255, 0];
    const BLEND: [u8; 3] = [188, 188, 0];

    /// Whether `color` is valid for a red pixel with a green alternative.
    fn is_valid(color: [u8; 3], is_unstable: bool, is_supersampled: bool) -> bool {
        let [expected, actual] = [RED, color].map(|color| RgbImage::from_pixel(1, 1, Rgb(color)));
        let alternatives = [Alternative { index: 0, color: GREEN, is_unstable }];
        resolve_alternatives(&expected, &alternatives, &actual, is_supersampled) == actual
    }

    #[test]
    fn coincident_surfaces_allow_their_own_colors_and_blends_only_when_supersampled() {
        let colors = [RED, GREEN, BLEND, [0; 3], [255, 255, 0]];
        assert_eq!(colors.map(|color| is_valid(color, false, false)), [true, true, false, false, false]);
        assert_eq!(colors.map(|color| is_valid(color, false, true)), [true, true, true, false, false]);
    }

    #[test]
    fn an_unstable_pixel_is_clamped_to_the_range_of_its_alternatives_and_neighbors() {
        let expected = RgbImage::from_pixel(3, 3, Rgb([100; 3]));
        let alternatives = [Alternative { index: 4, color: [150; 3], is_unstable: true }];
        let resolve = |code| {
            let actual = RgbImage::from_pixel(3, 3, Rgb([code; 3]));
            resolve_alternatives(&expected, &alternatives, &actual, false)[(1, 1)].0[0]
        };
        assert_eq!([0, 120, 255].map(resolve), [100, 120, 150]);
    }
}
