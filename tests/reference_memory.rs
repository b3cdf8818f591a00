//! The reference renderer's memory for a heightfield.
//!
//! The allocation statistics cover the whole process, so this is the only test in its binary.

use std::alloc::System;

use renderbench::core::{Options, Session};
use renderbench::measure::registry;
use renderbench::scenes::Scene;
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// At this rate, 4096² samples take 1 GiB.
const MAX_BYTES_PER_SAMPLE: usize = 64;

#[test]
fn a_heightfield_is_not_stored_as_triangles() {
    let json = r#"{"objects": [{"shape": {"heightfield": {"size": [4, 1, 4], "heights": {"noise": {"samples": 512}}}}}]}"#;
    let scene = Scene::from_json("terrain", json).unwrap();
    let options = Options { threads: 1, ..Options::default() };
    let region = Region::new(ALLOCATOR);
    Session::new(registry::find("reference").unwrap(), scene.into(), options).unwrap();
    let bytes_per_sample = region.change().bytes_allocated / (512 * 512);
    assert!(bytes_per_sample <= MAX_BYTES_PER_SAMPLE, "{bytes_per_sample} bytes per sample");
}
