//! After warm-up, a frame makes no per-tile allocation, so its allocation count is independent of the image size.
//!
//! The allocation statistics cover the whole process, so this is the only test in its binary.

use std::alloc::System;
use std::sync::Arc;

use renderbench::core::{Options, Session, Technique};
use renderbench::measure::registry;
use renderbench::scenes::{LoadOptions, Scene, Size};
use renderbench::store::Device;
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// Scene names in `tests/cases`, with their effects.
const CASES: [(&str, &str); 7] = [
    ("blocks", "none"),
    ("blocks-shadows", "shadows"),
    ("maze", "none"),
    ("mesh-shadows", "shadows"),
    ("glass", "shadows,reflections"),
    ("blend", "shadows"),
    ("two-lights", "soft-shadows,occlusion"),
];
/// Low grid resolution and sample counts, to shorten the test.
const FAST_PARAMETERS: [(&str, f64); 4] =
    [("resolution", 24.0), ("rays", 2.0), ("taps", 2.0), ("light-rays", 0.5)];
/// Rayon's job queue allocates occasionally.
const ALLOCATION_TOLERANCE: usize = 2;

/// The support matrix for `CASES`.
fn is_supported(case: &str, renderer: &str) -> bool {
    match renderer {
        "dda-columns" => case == "maze",
        "isometric" => case == "blocks",
        _ => true,
    }
}

/// Counts the allocations of the second frame.
fn count_allocations(technique: &'static Technique, scene: &Arc<Scene>, effects: &str, scale: u32) -> usize {
    let options = Options {
        size: Size { width: 96 * scale, height: 54 * scale },
        effects: Some(effects.parse().unwrap()),
        // With several threads, each thread's scratch buffers would grow when it first renders the costliest tile.
        threads: 1,
        parameters: FAST_PARAMETERS.map(|(name, value)| (name.to_owned(), value)).into(),
        ..Options::default()
    };
    let mut session = Session::new(technique, scene.clone(), options).unwrap();
    session.draw(0.0).unwrap();
    let region = Region::new(ALLOCATOR);
    session.draw(0.0).unwrap();
    let change = region.change();
    change.allocations + change.reallocations
}

#[test]
fn allocation_count_is_independent_of_tile_count() {
    let mut failures = Vec::new();
    for technique in registry::list_ranked(Device::Cpu) {
        for (case, effects) in CASES.into_iter().filter(|(case, _)| is_supported(case, technique.name)) {
            let path = format!("{}/tests/cases/{case}.json", env!("CARGO_MANIFEST_DIR"));
            let scene = Arc::new(Scene::load(&path, &LoadOptions::default()).unwrap());
            let [small_count, large_count] =
                [1, 4].map(|scale| count_allocations(technique, &scene, effects, scale));
            if large_count > small_count + ALLOCATION_TOLERANCE {
                failures.push(format!(
                    "{} on {case}: {small_count} allocations grow to {large_count}",
                    technique.name
                ));
            }
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}
