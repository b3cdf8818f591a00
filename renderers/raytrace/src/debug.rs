//! Records the AABB tests, node visits and leaf visits of one ray, for traversal diagrams.

use glam::Affine3A;
use renderbench_bvh::{Bvh16Node, LEAF_FLAG};
use renderbench_render::debug::{EventRecorder, TraversalEvent, map_unit_cube};
use renderbench_render::rays::RayPacket;
use renderbench_simd::iter_set_bits;

use crate::acceleration::{AccelerationStructure, Object};
use crate::intersect::QueryScratch;
use crate::traversal::Visit;

/// Traces `rays`, and returns the events of the packet element that contains the ray `ray_index`.
pub fn record_traversal_events(
    structure: &AccelerationStructure,
    rays: &RayPacket,
    ray_index: usize,
) -> Vec<TraversalEvent> {
    let mut scratch = Box::<QueryScratch>::default();
    scratch.traversal.stack.recorder = EventRecorder::for_ray(ray_index);
    structure.find_closest_hits::<f32>(rays, &mut scratch);

    let mut tlas_replay = BvhReplay::new(&structure.tlas.nodes, Affine3A::IDENTITY);
    let mut blas_replay = BvhReplay::default();
    let mut events = Vec::new();
    for &Visit { root_address, child } in &scratch.traversal.stack.recorder.events {
        let is_tlas = root_address == structure.tlas.nodes.as_ptr().addr();
        let is_leaf = child & LEAF_FLAG != 0;
        let replay = if is_tlas { &mut tlas_replay } else { &mut blas_replay };
        let entered_blas = if is_leaf && is_tlas { create_blas_replay(structure, child) } else { None };
        events.extend(replay.find_bounds(child).map(if is_leaf && entered_blas.is_none() {
            TraversalEvent::LeafVisit
        } else {
            TraversalEvent::NodeVisit
        }));
        if !is_leaf {
            events.extend(replay.visit_node(child).map(TraversalEvent::AabbTest));
        }
        if let Some(entered_blas) = entered_blas {
            blas_replay = entered_blas;
        }
    }
    events
}

/// Returns `None` if the object in `tlas_leaf` has no BLAS.
fn create_blas_replay(structure: &AccelerationStructure, tlas_leaf: u32) -> Option<BvhReplay<'_>> {
    let object_index = structure.tlas.leaves[(tlas_leaf & !LEAF_FLAG) as usize];
    match &structure.objects[object_index as usize] {
        Object::Mesh(instance) => Some(BvhReplay::new(&instance.blas.bvh.nodes, instance.to_world)),
        Object::Spheres(bvh) => Some(BvhReplay::new(&bvh.nodes, Affine3A::IDENTITY)),
        Object::Csg(_) => None,
    }
}

/// Recovers the bounds of visited nodes and leaves, which only their parents store. Bounds are transforms from the
/// unit cube to world space.
#[derive(Default)]
struct BvhReplay<'a> {
    nodes: &'a [Bvh16Node],
    to_world: Affine3A,
    /// The children of the visited nodes, with their bounds.
    children: Vec<(u32, Affine3A)>,
}

impl<'a> BvhReplay<'a> {
    fn new(nodes: &'a [Bvh16Node], to_world: Affine3A) -> Self {
        Self { nodes, to_world, children: Vec::new() }
    }

    /// Stores and returns the bounds of the children of the node `node_index`.
    fn visit_node(&mut self, node_index: u32) -> impl Iterator<Item = Affine3A> {
        let node = &self.nodes[node_index as usize];
        let start = self.children.len();
        for slot in iter_set_bits(node.child_mask::<f32>()) {
            let aabb = node.child_bounds(slot);
            let bounds = self.to_world * map_unit_cube(aabb.min.as_vec3(), aabb.max.as_vec3());
            self.children.push((node.children[slot], bounds));
        }
        self.children[start..].iter().map(|&(_, bounds)| bounds)
    }

    /// Returns `None` for the root.
    fn find_bounds(&self, child: u32) -> Option<Affine3A> {
        self.children.iter().rfind(|&&(candidate, _)| candidate == child).map(|&(_, bounds)| bounds)
    }
}
