//! A binary BVH with median splits and one primitive per leaf.

use renderbench_model::Aabb64;

use crate::ray::Ray;

/// Median splits bound the depth by 32 for `u32` primitive indices.
const STACK_CAPACITY: usize = 40;

pub struct Bvh {
    /// The primitives without a finite AABB, which every ray visits.
    unbounded: Vec<u32>,
    root: Option<Node>,
}

struct Node {
    bounds: Aabb64,
    kind: NodeKind,
}

enum NodeKind {
    Leaf(u32),
    /// The children are in ascending order along `axis`.
    Interior {
        children: Box<[Node; 2]>,
        axis: u8,
    },
}

impl Bvh {
    pub fn new(primitive_bounds: impl Iterator<Item = Aabb64>) -> Self {
        let primitives = (0..).zip(primitive_bounds).filter(|(_, bounds)| !bounds.is_empty());
        let (mut finite, unbounded): (Vec<_>, Vec<_>) =
            primitives.partition(|(_, bounds)| bounds.is_finite());
        let root = (!finite.is_empty()).then(|| Node::new(&mut finite));
        Self { unbounded: unbounded.into_iter().map(|(primitive, _)| primitive).collect(), root }
    }

    /// Calls `visit` with each primitive whose AABB, expanded by `margin`, `ray` intersects before `t_max`.
    /// `visit` returns the new `t_max`.
    pub fn traverse(&self, ray: &Ray, margin: f64, mut t_max: f64, mut visit: impl FnMut(usize) -> f64) {
        for &primitive in &self.unbounded {
            t_max = visit(primitive as usize);
        }
        let Some(root) = &self.root else { return };
        let intersect_aabb = ray.create_slab_test();
        let mut stack = [root; STACK_CAPACITY];
        let mut stack_size = 1;
        while stack_size > 0 && t_max > 0.0 {
            stack_size -= 1;
            let node = stack[stack_size];
            if intersect_aabb(node.bounds.expanded(margin), t_max).is_none() {
                continue;
            }
            match &node.kind {
                NodeKind::Leaf(primitive) => t_max = visit(*primitive as usize),
                NodeKind::Interior { children, axis } => {
                    let near = usize::from(ray.direction[usize::from(*axis)] < 0.0);
                    stack[stack_size..stack_size + 2]
                        .copy_from_slice(&[&children[1 - near], &children[near]]);
                    stack_size += 2;
                }
            }
        }
    }
}

impl Node {
    fn new(primitives: &mut [(u32, Aabb64)]) -> Self {
        if let [(primitive, bounds)] = *primitives {
            // Exceeds rounding errors, so that a ray in the plane of an AABB face still visits the primitive.
            let margin = 1e-9 * bounds.size().length() + 1e-14 * bounds.center().length();
            return Self { bounds: bounds.expanded(margin), kind: NodeKind::Leaf(primitive) };
        }
        let centroid_bounds = Aabb64::from_points(primitives.iter().map(|(_, bounds)| bounds.center()));
        let axis = centroid_bounds.size().max_position();
        let median = primitives.len() / 2;
        primitives
            .select_nth_unstable_by(median, |(_, a), (_, b)| a.center()[axis].total_cmp(&b.center()[axis]));
        let (left, right) = primitives.split_at_mut(median);
        let (left, right) = rayon::join(|| Self::new(left), || Self::new(right));
        Self {
            bounds: left.bounds.union(right.bounds),
            kind: NodeKind::Interior { children: Box::new([left, right]), axis: axis as u8 },
        }
    }
}
