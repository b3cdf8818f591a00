//! The disk cache of the reference's output.
//!
//! A file holds the seed of the sample grids, and then two length-prefixed chunks per view: a PNG image and
//! the alternatives. Integers are little-endian `u64`.

use std::hash::{BuildHasher, DefaultHasher, Hash, Hasher, RandomState};
use std::path::{Path, PathBuf};
use std::time::Duration;

use renderbench_results::write_atomically;

use crate::expected::{ExpectedView, serialize_alternatives};
use crate::host::get_cache_directory;
use crate::images::encode_png;
use crate::protocol::Job;
use crate::sample_grid::SampleGrid;
use crate::scene_descriptor::SceneDescriptor;
use crate::worker::WorkerProgram;

/// Older entries are removed. The key includes the build, so each new build orphans the existing entries.
const CACHE_MAX_AGE: Duration = Duration::from_secs(7 * 24 * 3600);

/// The reference renderer's output for all views of a pass.
pub(super) struct ExpectedPass {
    /// The seed of the views' sample grids. It is random, and no renderer under test receives it.
    pub seed: u64,
    pub views: Vec<ExpectedView>,
}

/// Returns the seed for new entries. It is generated once and stored, so that all builds on a machine sample the same
/// pixels and the scores that `compare` tests have no sampling noise.
pub(super) fn load_seed() -> u64 {
    let path = get_cache_directory().map(|directory| directory.join("sample-seed"));
    let stored: Option<[u8; 8]> = path.as_ref().and_then(|path| std::fs::read(path).ok()?.try_into().ok());
    stored.map(u64::from_le_bytes).unwrap_or_else(|| {
        let seed = RandomState::new().hash_one(());
        let _ = path.map(|path| write_atomically(&path, &seed.to_le_bytes()));
        seed
    })
}

/// Returns a path whose name hashes the inputs of the reference: the scene's content, the settings and the build.
pub(super) fn get_path(program: &WorkerProgram, scene: &SceneDescriptor, job: &Job) -> Option<PathBuf> {
    let binary = program.path.metadata().ok()?;
    let mut key = DefaultHasher::new();
    (binary.len(), binary.modified().ok()?, &scene.fingerprint, format!("{:?}", scene.frame_times))
        .hash(&mut key);
    (job.width, job.height, &job.effects, job.samples, format!("{:?}", job.parameters)).hash(&mut key);
    Some(get_cache_directory()?.join("references").join(format!("{:016x}.views", key.finish())))
}

/// Returns `None` unless `path` holds `view_count` valid views of an image of `image_size`.
pub(super) fn read_entry(path: &Path, image_size: (u32, u32), view_count: usize) -> Option<ExpectedPass> {
    let bytes = std::fs::read(path).ok()?;
    let (seed, mut remaining) = bytes.split_first_chunk()?;
    let seed = u64::from_le_bytes(*seed);
    let mut read_chunk = || {
        let (length, tail) = remaining.split_first_chunk()?;
        let (chunk, tail) = tail.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)?;
        remaining = tail;
        Some(chunk)
    };
    let read_view = |view_index| {
        let image = image::load_from_memory(read_chunk()?).ok()?.into_rgb8();
        let size = SampleGrid::for_view(image_size, view_index, seed).get_size();
        ExpectedView::parse(image, read_chunk()?).filter(|view| view.image.dimensions() == size)
    };
    Some(ExpectedPass { seed, views: (0..view_count).map(read_view).collect::<Option<_>>()? })
}

/// Adds an entry and removes expired ones. Errors are ignored: a cache that cannot be written only costs time.
pub(super) fn write_entry(path: &Path, pass: &ExpectedPass) {
    let mut bytes = pass.seed.to_le_bytes().to_vec();
    for view in &pass.views {
        for chunk in [encode_png(&view.image), serialize_alternatives(&view.alternatives).collect()] {
            bytes.extend((chunk.len() as u64).to_le_bytes());
            bytes.extend(chunk);
        }
    }
    let _ = write_atomically(path, &bytes);
    for entry in path.parent().and_then(|directory| directory.read_dir().ok()).into_iter().flatten().flatten()
    {
        let age = entry.metadata().ok().and_then(|metadata| metadata.modified().ok()?.elapsed().ok());
        if age > Some(CACHE_MAX_AGE) {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}
