//! The images of a run as data URLs, deduplicated and compressed to a size budget.

use std::collections::{BTreeSet, HashMap};
use std::io::{Cursor, ErrorKind};
use std::path::{Component, Path};

use base64::prelude::{BASE64_STANDARD, Engine};
use image::{ImageFormat, ImageReader, ImageResult, imageops};
use jpeg_encoder::{ColorType, Encoder};
use rayon::prelude::*;
use renderbench_results::{ImagePaths, Run};

use crate::error::Error;

/// The budget for all images. Base64 adds a third, which keeps the page under 15 MB.
const BUDGET_BYTES: usize = 10_000_000;
/// The part of the budget that is reserved for heat maps if frames exceed the remainder. Frames have priority: they are
/// compared by pixel.
const MIN_HEAT_MAP_BYTES: usize = 4_000_000;
const JPEG_QUALITY: u8 = 80;

/// The distinct images of a run.
pub struct Gallery<'a> {
    pub images: Vec<EmbeddedImage>,
    /// The number of files that the run names and that do not exist.
    pub missing_count: usize,
    indices: HashMap<&'a str, usize>,
}

/// An image that is encoded for embedding.
pub struct EmbeddedImage {
    /// The data URL.
    pub url: String,
    /// The width and height of the original.
    pub size: (u32, u32),
    /// Whether it was re-encoded as JPEG to fit the budget.
    pub is_lossy: bool,
}

/// The first file with a given content.
struct ImageFile<'a> {
    index: usize,
    name: &'a str,
    is_heat_map: bool,
}

impl<'a> Gallery<'a> {
    /// Reads the images that `run` names from `directory`.
    pub fn load(run: &'a Run, directory: &Path) -> Result<Self, Error> {
        let references = run.cases.iter().flat_map(|case| {
            let ImagePaths { frame, reference, flip, cost_map, .. } = &case.images;
            let files = [(false, frame), (false, reference), (true, flip), (true, cost_map)];
            files.into_iter().filter_map(|(is_heat_map, name)| Some((is_heat_map, name.as_deref()?)))
        });
        let mut indices = HashMap::new();
        let mut distinct_files = HashMap::new();
        let mut missing_count = 0;
        for (is_heat_map, name) in references.collect::<BTreeSet<_>>() {
            let Some(png) = read_image(directory, name)? else {
                missing_count += 1;
                continue;
            };
            let file = ImageFile { index: distinct_files.len(), name, is_heat_map };
            indices.insert(name, distinct_files.entry(png).or_insert(file).index);
        }
        let mut files: Vec<_> = distinct_files.into_iter().collect();
        files.sort_by_key(|(_, file)| file.index);
        let list_sizes = |is_heat_map| {
            files
                .iter()
                .filter(|(_, file)| file.is_heat_map == is_heat_map)
                .map(|(png, _)| png.len())
                .collect()
        };
        let [frame_limit, heat_map_limit] = compute_size_limits(list_sizes(false), list_sizes(true));
        let images = files.par_iter().map(|(png, file)| {
            EmbeddedImage::encode(png, if file.is_heat_map { heat_map_limit } else { frame_limit })
                .map_err(|cause| Error::Image { path: directory.join(file.name), cause })
        });
        Ok(Self { images: images.collect::<Result<_, _>>()?, missing_count, indices })
    }

    /// The index in `images` of the file `name`, or `None` if that file is missing.
    pub fn find_index(&self, name: &str) -> Option<usize> {
        self.indices.get(name).copied()
    }
}

/// Reads the image file `name` under `directory`. Returns `None` if it is missing.
///
/// Results may be untrusted and pages are published, so a path or symbolic link that leaves `directory` is an error.
pub fn read_image(directory: &Path, name: &str) -> Result<Option<Vec<u8>>, Error> {
    let path = directory.join(name);
    let is_descendant = Path::new(name)
        .components()
        .all(|component| matches!(component, Component::Normal(_) | Component::CurDir));
    let resolves_outside = path
        .canonicalize()
        .is_ok_and(|target| !directory.join(".").canonicalize().is_ok_and(|root| target.starts_with(root)));
    if !is_descendant || resolves_outside {
        return Err(Error::PathOutsideDirectory(name.into()));
    }
    match std::fs::read(&path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Error::Image { path, cause: cause.into() }),
    }
}

/// The maximum byte size of a frame and of a heat map, given the sizes of all files.
fn compute_size_limits(frames: Vec<usize>, maps: Vec<usize>) -> [usize; 2] {
    let heat_map_budget =
        BUDGET_BYTES.saturating_sub(frames.iter().sum()).max(MIN_HEAT_MAP_BYTES).min(maps.iter().sum());
    [compute_fair_limit(frames, BUDGET_BYTES - heat_map_budget), compute_fair_limit(maps, heat_map_budget)]
}

/// The largest per-file limit under which `sizes` fit `budget` (max-min fair allocation).
fn compute_fair_limit(mut sizes: Vec<usize>, mut budget: usize) -> usize {
    sizes.sort_unstable();
    for (index, &size) in sizes.iter().enumerate() {
        let equal_allocation = budget / (sizes.len() - index);
        if size > equal_allocation {
            return equal_allocation;
        }
        budget -= size;
    }
    usize::MAX
}

impl EmbeddedImage {
    /// Embeds `png` unchanged if it has at most `limit` bytes, and otherwise as a JPEG within `limit`.
    fn encode(png: &[u8], limit: usize) -> ImageResult<Self> {
        let create_reader = || ImageReader::with_format(Cursor::new(png), ImageFormat::Png);
        let size = create_reader().into_dimensions()?;
        let is_lossy = png.len() > limit;
        let create_url =
            |subtype, bytes: &[u8]| format!("data:image/{subtype};base64,{}", BASE64_STANDARD.encode(bytes));
        let url = if is_lossy {
            create_url("jpeg", &compress_to_jpeg(create_reader().decode()?.into_rgb8(), limit))
        } else {
            create_url("png", png)
        };
        Ok(Self { url, size, is_lossy })
    }
}

/// Encodes `image` as JPEG, downscaling it until it has at most `limit` bytes.
fn compress_to_jpeg(mut image: image::RgbImage, limit: usize) -> Vec<u8> {
    loop {
        let mut jpeg = Vec::new();
        let (width, height) = image.dimensions();
        let dimensions = u16::try_from(width).ok().zip(u16::try_from(height).ok());
        let encoded = dimensions
            .map(|(w, h)| Encoder::new(&mut jpeg, JPEG_QUALITY).encode(&image, w, h, ColorType::Rgb));
        if matches!(encoded, Some(Ok(()))) && jpeg.len() <= limit || width.max(height) <= 8 {
            return jpeg;
        }
        // Downscaling raises the bytes per pixel, so the factor 0.85 undershoots the limit.
        let scale = 0.85 * (limit as f64 / jpeg.len() as f64).sqrt().min(1.0);
        let [width, height] = [width, height].map(|length| ((f64::from(length) * scale) as u32).max(1));
        image = imageops::thumbnail(&image, width, height);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn budget_unused_by_small_files_goes_to_large_files() {
        assert_eq!(compute_fair_limit(vec![500, 10, 900, 30], 400), 180);
        assert_eq!(compute_fair_limit(vec![10, 390], 400), usize::MAX);
    }

    #[test]
    fn heat_maps_are_compressed_before_frames() {
        const MB: usize = 1_000_000;
        assert_eq!(compute_size_limits(vec![MB; 5], vec![MB; 10]), [usize::MAX, MB / 2]);
        assert_eq!(compute_size_limits(vec![MB; 12], vec![MB; 10]), [MB / 2, MIN_HEAT_MAP_BYTES / 10]);
        assert_eq!(compute_size_limits(vec![MB; 18], vec![MB]), [MB / 2, usize::MAX]);
    }

    #[test]
    fn an_image_over_the_limit_is_compressed_and_marked_lossy() {
        let png = include_bytes!("../../../tests/cases/mirrors.png");
        let original = EmbeddedImage::encode(png, png.len()).unwrap();
        let compressed = EmbeddedImage::encode(png, 2000).unwrap();
        assert!(!original.is_lossy && original.url.ends_with(&BASE64_STANDARD.encode(png)));
        let jpeg =
            BASE64_STANDARD.decode(compressed.url.strip_prefix("data:image/jpeg;base64,").unwrap()).unwrap();
        assert!(compressed.is_lossy && compressed.size == original.size && jpeg.len() <= 2000);
        assert!(image::load_from_memory(&jpeg).unwrap().width() > 32);
    }
}
