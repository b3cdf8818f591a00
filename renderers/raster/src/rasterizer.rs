//! The core loop: for each visible instance and each of its visible clusters, set up and fill the triangles.

use renderbench_simd::{Lanes, iter_set_bits};

use crate::block::BlockRect;
use crate::scene::{RasterInstance, RasterScene};
use crate::setup::ProjectedCluster;
use crate::soa::SOA_WIDTH;
use crate::target::TileTarget;
use crate::traversal::{Traversal, TraversalOptions};
use crate::viewport::Viewport;

/// The number of blocks above which a single triangle is tested for occlusion before it is filled.
const OCCLUSION_TEST_THRESHOLD: usize = 24;

/// The geometry and options that all viewports of a frame share.
#[derive(Clone, Copy)]
pub struct DrawContext<'a> {
    pub scene: &'a RasterScene,
    /// The viewport of the whole image. It selects the levels of detail for shadow maps too, so that an instance is
    /// not self-shadowed by a different level.
    pub camera: Viewport,
    /// The maximum error of a level of detail, in pixels.
    pub lod_tolerance: f32,
    pub options: TraversalOptions,
}

impl DrawContext<'_> {
    fn select_lod(&self, instance: &RasterInstance) -> usize {
        let origin = self.camera.origin;
        let distance = origin.distance(origin.clamp(instance.bounds.min, instance.bounds.max));
        self.scene.select_lod(instance, self.lod_tolerance * self.camera.get_footprint(distance))
    }
}

/// Indices into a [`RasterScene`].
#[derive(Clone, Copy)]
pub struct ClusterId {
    pub instance: usize,
    pub mesh: usize,
    pub cluster: usize,
}

/// A render target with the scratch memory for traversal and set-up.
#[derive(Default)]
pub struct TileRasterizer<const HAS_IDS: bool> {
    pub target: TileTarget<HAS_IDS>,
    instances: Traversal,
    clusters: Traversal,
    projected: ProjectedCluster,
    /// The number of clusters that were set up.
    pub cluster_count: u64,
    /// The number of triangles that were filled.
    pub triangle_count: u64,
}

impl<const HAS_IDS: bool> TileRasterizer<HAS_IDS> {
    /// Rasterises all instances. `assign_ids`, an `#[inline(always)]` closure, returns the primitive ids of a cluster,
    /// or `None` to stop. `on_fill` receives the bounds of each filled triangle.
    #[inline(always)]
    pub fn draw_instances<F: Lanes>(
        &mut self,
        context: &DrawContext,
        viewport: &Viewport,
        mut assign_ids: impl FnMut(ClusterId, &ProjectedCluster) -> Option<[u32; SOA_WIDTH]>,
        mut on_fill: impl FnMut(BlockRect),
    ) {
        let Self { target, instances, clusters, projected, .. } = self;
        let scene = context.scene;
        let options = &context.options;
        instances.restart(&scene.bvh, options);
        while let Some(instance) =
            instances.find_next_leaf::<F, HAS_IDS>(&scene.bvh, viewport, target, options)
        {
            let mesh = context.select_lod(&scene.instances[instance]);
            let bvh = &scene.meshes[mesh].bvh;
            let viewport = viewport.to_object_space(&scene.instances[instance]);
            let flips_winding = viewport.flips_winding();
            clusters.restart(bvh, options);
            while let Some(cluster) = clusters.find_next_leaf::<F, HAS_IDS>(bvh, &viewport, target, options) {
                projected.set_up_cluster::<F>(
                    &scene.meshes[mesh].clusters[cluster],
                    &viewport,
                    flips_winding,
                );
                self.cluster_count += 1;
                if projected.active_mask != 0 {
                    let Some(ids) = assign_ids(ClusterId { instance, mesh, cluster }, projected) else {
                        return;
                    };
                    self.triangle_count += fill_cluster::<F, HAS_IDS>(
                        target,
                        projected,
                        &ids,
                        options.culls_occluded,
                        &mut on_fill,
                    );
                }
            }
        }
    }
}

impl TileRasterizer<false> {
    /// Resets the target, and rasterises the depth of all instances.
    pub fn draw_depth<F: Lanes>(&mut self, context: &DrawContext, viewport: &Viewport) {
        self.run_depth_pass::<F>(context, viewport, true);
    }

    /// Whether [`draw_depth`](Self::draw_depth) would find a triangle to fill.
    pub fn has_visible_triangles<F: Lanes>(&mut self, context: &DrawContext, viewport: &Viewport) -> bool {
        self.run_depth_pass::<F>(context, viewport, false)
    }

    /// Returns whether any triangle is active after set-up. Unless `writes_depth`, it stops at the first.
    fn run_depth_pass<F: Lanes>(
        &mut self,
        context: &DrawContext,
        viewport: &Viewport,
        writes_depth: bool,
    ) -> bool {
        let mut has_triangles = false;
        self.target.reset(viewport, 0);
        F::vectorized(
            #[inline(always)]
            || {
                self.draw_instances::<F>(
                    context,
                    viewport,
                    #[inline(always)]
                    |_, _| {
                        has_triangles = true;
                        writes_depth.then_some([0; SOA_WIDTH])
                    },
                    drop,
                )
            },
        );
        has_triangles
    }
}

/// Fills the active triangles of `cluster`, and returns how many were not culled as occluded.
#[inline(always)]
fn fill_cluster<F: Lanes, const HAS_IDS: bool>(
    target: &mut TileTarget<HAS_IDS>,
    cluster: &ProjectedCluster,
    primitive_ids: &[u32; SOA_WIDTH],
    culls_occluded: bool,
    on_fill: &mut impl FnMut(BlockRect),
) -> u64 {
    target.ensure_cleared();
    let mut triangle_count = 0;
    // Surfaces are two-sided, so back faces cannot be culled. They are usually occluded, and so are filled last.
    let front_faces = cluster.active_mask & cluster.front_face_mask;
    let back_faces = cluster.active_mask & !cluster.front_face_mask;
    for bit in iter_set_bits(front_faces | back_faces << SOA_WIDTH) {
        let lane = bit % SOA_WIDTH;
        let bounds = cluster.bounds.get(lane);
        let [width, height] = bounds.size();
        let is_culled = width * height > OCCLUSION_TEST_THRESHOLD
            && culls_occluded
            && target.is_occluded::<F>(bounds, cluster.max_depth.0[lane]);
        if !is_culled {
            target.fill_triangle(&cluster.get_triangle::<F>(lane), primitive_ids[lane]);
            on_fill(bounds);
            triangle_count += 1;
        }
    }
    triangle_count
}
