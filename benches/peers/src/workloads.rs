//! The workloads: for each, a scene, one of our renderers, its baselines and the target ratio.

use anyhow::Result;
use renderbench_results::Device;
use serde_json::Value;

use crate::scenes::variants::{with_orthographic_camera, with_point_lights, with_specular};
use crate::scenes::{SceneGenerator, meshes, solids, voxels};

type SceneFactory = fn(&mut SceneGenerator) -> Result<Value>;

/// The compared quantity. Smaller is better.
#[derive(Clone, Copy, PartialEq)]
pub enum Metric {
    /// The median frame time.
    FrameTime,
    /// Our preparation time against Embree's BVH build time.
    BuildTime,
    /// The peak memory of the worker process.
    PeakMemory,
}

impl Metric {
    pub fn unit(self) -> &'static str {
        if self == Self::PeakMemory { "MB" } else { "ms" }
    }
}

/// One row of the result table.
pub struct Workload {
    pub name: &'static str,
    pub create_scene: SceneFactory,
    pub renderer: &'static str,
    /// Names of peers or of other built-in renderers. The best one is compared.
    pub baselines: &'static [&'static str],
    /// The minimum ratio of the baseline's metric to ours.
    pub target_ratio: f64,
    pub metric: Metric,
    pub device: Device,
    pub size: &'static str,
    pub effects: &'static str,
    /// The `step` parameter of every renderer, for fixed-step marching.
    pub fixed_step: Option<f64>,
    pub thread_count: Option<usize>,
    /// The maximum fraction of mismatched pixels under `PixelTolerance::Neighborhood`.
    pub max_mismatch_fraction: f64,
}

impl Workload {
    const fn new(
        name: &'static str,
        create_scene: SceneFactory,
        renderer: &'static str,
        baselines: &'static [&str],
        target_ratio: f64,
    ) -> Self {
        Self {
            name,
            create_scene,
            renderer,
            baselines,
            target_ratio,
            metric: Metric::FrameTime,
            device: Device::Cpu,
            size: "1920x1080",
            effects: "shadows",
            fixed_step: None,
            thread_count: None,
            max_mismatch_fraction: 0.005,
        }
    }

    const fn with_effects(self, effects: &'static str) -> Self {
        Self { effects, ..self }
    }

    const fn with_size(self, size: &'static str) -> Self {
        Self { size, ..self }
    }

    const fn with_max_mismatch(self, max_mismatch_fraction: f64) -> Self {
        Self { max_mismatch_fraction, ..self }
    }

    const fn on_gpu(self) -> Self {
        Self { device: Device::Gpu, ..self }
    }

    /// Also selects a small image, so that the framebuffer contributes little to `metric`.
    const fn with_metric(self, metric: Metric) -> Self {
        Self { metric, ..self.with_size("320x180") }
    }
}

const EMBREE: &[&str] = &["embree4-medium", "embree4-high", "embree3-medium", "embree3-high"];
const EMBREE_MEDIUM: &[&str] = &["embree4-medium", "embree3-medium"];
const LLVMPIPE: &[&str] =
    &["llvmpipe-flat", "llvmpipe-flat-culled", "llvmpipe-derivatives", "llvmpipe-derivatives-culled"];
const LLVMPIPE_AND_EMBREE: &[&str] =
    &["llvmpipe-flat-culled", "llvmpipe-derivatives-culled", "embree4-high", "embree3-high"];
const LLVMPIPE_COMPUTE: &[&str] = &["llvmpipe-compute"];

const MESH: SceneFactory = |generator| meshes::create_mesh_grid(generator, 1, 1);
const MESH_GRID: SceneFactory = |generator| meshes::create_mesh_grid(generator, 5, 3);
const GLASS_MESH: SceneFactory = |generator| Ok(with_specular(MESH(generator)?, "clay", 0.1, 0.8));
const POINT_LIT_MESH: SceneFactory = |generator| MESH(generator).map(with_point_lights);
const ORTHOGRAPHIC_MESH: SceneFactory = |generator| MESH(generator).map(with_orthographic_camera);
const SPHERES: SceneFactory = |generator| Ok(solids::create_spheres(generator, 500, 0.25));
const SMALL_SPHERES: SceneFactory = |generator| Ok(solids::create_spheres(generator, 100_000, 0.03));
const MIRROR_SPHERES: SceneFactory = |generator| {
    let mirrors = [("ground", 0.3), ("snow", 0.8), ("slate", 0.6)].into_iter();
    Ok(mirrors
        .fold(SPHERES(generator)?, |scene, (material, reflect)| with_specular(scene, material, reflect, 0.0)))
};
const UNION_8: SceneFactory = |generator| Ok(solids::create_smooth_union(generator, 3, 7));
const UNION_64: SceneFactory = |generator| Ok(solids::create_smooth_union(generator, 8, 7));
const ISOLATED_UNION: SceneFactory = |generator| Ok(solids::create_isolated_union(generator));
const MANDELBULB: SceneFactory = |generator| Ok(solids::create_mandelbulb(generator));
const MAZE: SceneFactory = |generator| Ok(voxels::create_maze(generator));
const TERRAIN: SceneFactory = |generator| Ok(voxels::create_terrain(generator, 64));
const TALL_TERRAIN: SceneFactory = |generator| Ok(voxels::create_terrain(generator, 256));
const ISOMETRIC_TERRAIN: SceneFactory = |generator| Ok(voxels::create_isometric_terrain(generator));

/// The workload that requires `--interior`.
pub const INTERIOR_WORKLOAD: &str = "trace-interior";

pub const WORKLOADS: &[Workload] = &[
    Workload::new("trace-mesh", MESH, "raytrace", EMBREE, 3.0),
    Workload::new("trace-million", MESH_GRID, "raytrace", EMBREE, 2.0),
    Workload::new("trace-spheres", SPHERES, "raytrace", EMBREE, 2.0),
    Workload::new("trace-dust", SMALL_SPHERES, "raytrace", EMBREE, 2.0),
    Workload::new("trace-mirrors", MIRROR_SPHERES, "raytrace", EMBREE, 1.0)
        .with_effects("shadows,reflections")
        .with_size("1280x720"),
    Workload::new("trace-glass", GLASS_MESH, "raytrace", EMBREE, 1.0)
        .with_effects("shadows,reflections")
        .with_size("1280x720"),
    Workload::new("trace-lamps", POINT_LIT_MESH, "raytrace", EMBREE, 1.0),
    Workload::new("trace-parallel", ORTHOGRAPHIC_MESH, "raytrace", EMBREE, 1.0),
    Workload::new(INTERIOR_WORKLOAD, meshes::create_interior, "raytrace", EMBREE, 1.0),
    Workload::new("trace-build", MESH_GRID, "raytrace", EMBREE_MEDIUM, 1.0 / 1.5)
        .with_metric(Metric::BuildTime),
    Workload::new("trace-memory", MESH_GRID, "raytrace", EMBREE_MEDIUM, 1.0).with_metric(Metric::PeakMemory),
    Workload::new("raster-mesh", MESH, "raster", LLVMPIPE, 4.0).with_effects("none"),
    Workload::new("raster-million", MESH_GRID, "raster", LLVMPIPE, 5.0).with_effects("none"),
    Workload::new("raster-maze", MAZE, "raster", LLVMPIPE, 2.0).with_effects("none"),
    Workload::new("raster-shadows", MESH, "raster", LLVMPIPE, 4.0).with_max_mismatch(0.015),
    Workload::new("march-blend", UNION_8, "raymarch", LLVMPIPE_COMPUTE, 8.0).with_size("1280x720"),
    Workload::new("march-crowd", UNION_64, "raymarch", LLVMPIPE_COMPUTE, 20.0).with_size("640x360"),
    Workload::new("march-bulb", MANDELBULB, "raymarch", LLVMPIPE_COMPUTE, 2.0)
        .with_size("1280x720")
        .with_max_mismatch(0.015),
    Workload::new("march-normals", ISOLATED_UNION, "raymarch", &["fidget"], 5.0)
        .with_effects("none")
        .with_size("1024x1024"),
    Workload {
        fixed_step: Some(0.02),
        ..Workload::new("step-blend", UNION_8, "fixed-step", LLVMPIPE_COMPUTE, 10.0)
            .with_effects("none")
            .with_size("640x360")
            .with_max_mismatch(0.015)
    },
    Workload::new("dda-terrain", TERRAIN, "dda", EMBREE, 2.0),
    Workload::new("columns-maze", MAZE, "dda-columns", LLVMPIPE_AND_EMBREE, 5.0).with_effects("none"),
    Workload {
        thread_count: Some(1),
        ..Workload::new("iso-terrain", ISOMETRIC_TERRAIN, "isometric", &["sdl"], 2.0).with_effects("none")
    },
    Workload::new("gpu-trace-million", MESH_GRID, "raytrace", &["vulkan-rays"], 2.0).on_gpu(),
    Workload::new("gpu-raster-million", MESH_GRID, "raster", &["raster-pipeline"], 5.0)
        .with_effects("none")
        .on_gpu(),
    Workload::new("gpu-march-blend", UNION_8, "raymarch", &["vulkan-march"], 2.0).on_gpu(),
    Workload::new("gpu-march-crowd", UNION_64, "raymarch", &["vulkan-march"], 10.0).on_gpu(),
    Workload::new("gpu-dda-terrain", TALL_TERRAIN, "dda", &["vulkan-dda"], 3.0).on_gpu(),
];
