//! Inside/outside classification of grid nodes for meshes that may have holes.
//!
//! Ray stabbing, after Nooruddin and Turk: each node casts six axis-aligned rays, and each ray that hits a
//! back face votes for inside. A hole removes a vote only from the nodes aligned with it.

use glam::{DVec3, IVec3};
use rayon::prelude::*;
use renderbench_model::Aabb64;

use super::dimensions::GridDimensions;
use crate::crossings::visit_crossings;

const UNANIMOUS: u8 = 6;
const MAJORITY: u8 = 4;

/// Returns whether each node is inside the mesh. Triangles wind clockwise if `is_mirrored`.
pub(super) fn classify_nodes(
    dimensions: GridDimensions,
    triangles: &[[DVec3; 3]],
    is_mirrored: bool,
) -> Vec<bool> {
    let mut votes = vec![0; dimensions.node_count()];
    for axis in 0..3 {
        add_votes(dimensions, triangles, is_mirrored, axis, &mut votes);
    }
    // The interior of a box with one open side also has a majority everywhere, but few unanimous nodes.
    let mut is_inside = vec![false; votes.len()];
    let mut region = Vec::new();
    for start in 0..votes.len() {
        if votes[start] >= MAJORITY
            && flood_fill(dimensions, start, &mut votes, &mut region) * 2 > region.len()
        {
            region.iter().for_each(|&node| is_inside[node as usize] = true);
        }
    }
    is_inside
}

/// An intersection of a triangle with a line of nodes.
struct LineHit {
    /// The index of the line's first node.
    first_node: usize,
    depth: f64,
    is_entering: bool,
}

/// Adds the votes of the two rays along `axis` from each node.
fn add_votes(
    dimensions: GridDimensions,
    triangles: &[[DVec3; 3]],
    is_mirrored: bool,
    axis: usize,
    votes: &mut [u8],
) {
    let mut hits: Vec<_> = triangles
        .par_iter()
        .fold(Vec::new, |mut hits, &corners| {
            visit_crossings(corners, axis, Aabb64::UNBOUNDED, |crossing| {
                hits.push(LineHit {
                    first_node: dimensions.index(crossing.preceding_point * (IVec3::ONE - IVec3::AXES[axis])),
                    depth: crossing.depth,
                    is_entering: crossing.is_entering != is_mirrored,
                });
            });
            hits
        })
        .flatten_iter()
        .collect();
    hits.par_sort_unstable_by(|a, b| {
        a.first_node
            .cmp(&b.first_node)
            .then(a.depth.total_cmp(&b.depth))
            .then(a.is_entering.cmp(&b.is_entering))
    });

    let stride = dimensions.index(IVec3::AXES[axis]);
    for line in hits.chunk_by(|a, b| a.first_node == b.first_node) {
        let mut add_to_range = |range: std::ops::Range<usize>, count: u8| {
            range.filter(|_| count > 0).for_each(|step| votes[line[0].first_node + step * stride] += count);
        };
        let mut start = 0;
        let mut has_entered = false;
        for hit in line {
            let end = hit.depth as usize + 1;
            add_to_range(start..end, u8::from(has_entered) + u8::from(!hit.is_entering));
            (start, has_entered) = (end, hit.is_entering);
        }
        add_to_range(start..dimensions.0[axis] as usize, has_entered.into());
    }
}

/// Collects into `region` the nodes with a majority that are connected to `start`, clears their votes and
/// returns how many were unanimous. No boundary node has a majority, so every neighbour index is valid.
fn flood_fill(dimensions: GridDimensions, start: usize, votes: &mut [u8], region: &mut Vec<u32>) -> usize {
    let strides = IVec3::AXES.map(|step| dimensions.index(step));
    let mut unanimous_count = 0;
    let mut visit = |node: usize, region: &mut Vec<u32>| {
        if votes[node] >= MAJORITY {
            unanimous_count += usize::from(std::mem::take(&mut votes[node]) == UNANIMOUS);
            region.push(node as u32);
        }
    };
    region.clear();
    visit(start, region);
    let mut next = 0;
    while let Some(&node) = region.get(next) {
        for stride in strides {
            visit(node as usize - stride, region);
            visit(node as usize + stride, region);
        }
        next += 1;
    }
    unanimous_count
}
