//! The invariants of binary and wide BVHs, on seeded random and degenerate inputs.

use glam::Vec3;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;
use renderbench_bvh::{Aabb, BuildNode, BuildOptions, Bvh16, LEAF_FLAG, NodeKind, PrimitiveRef, WIDTH};
use renderbench_model::Aabb64;
use renderbench_simd::iter_set_bits;

/// Returns `count` AABBs whose sizes span three orders of magnitude, in clusters around `offset`.
fn generate_random(seed: u64, count: u32, offset: f32) -> Vec<PrimitiveRef> {
    let mut rng = Pcg32::seed_from_u64(seed);
    let mut random_vector = || Vec3::from_array(rng.random());
    let clusters: [Vec3; 7] = std::array::from_fn(|_| random_vector() * 100.0 + offset);
    let primitives = (0..count).map(|id| {
        let min = clusters[id as usize % clusters.len()] + random_vector() * 10.0;
        PrimitiveRef { min, id, max: min + (random_vector() * -7.0).exp() }
    });
    primitives.collect()
}

/// Returns coincident, collinear, exponentially spaced and tiny inputs, as points and as cubes.
fn generate_degenerate(count: u32) -> impl Iterator<Item = Vec<PrimitiveRef>> {
    let distributions: [fn(f32) -> Vec3; 4] = [
        |_| Vec3::ONE,
        |i| Vec3::X * i,
        |i| Vec3::splat((i / 100.0 - 25.0).exp()),
        |i| Vec3::new(i.sin(), (i * 0.37).sin(), (i * 0.11).cos()) * 1e-6,
    ];
    distributions.into_iter().flat_map(move |position| {
        [0.0, 0.5].map(|size| {
            (0..count)
                .map(|id| PrimitiveRef { min: position(id as f32), id, max: position(id as f32) + size })
                .collect()
        })
    })
}

fn generate_inputs() -> impl Iterator<Item = Vec<PrimitiveRef>> {
    let counts = [1, 2, 3, 16, 17, 33, 257, 1000];
    let random = (0..)
        .zip(counts)
        .flat_map(|(seed, count)| [0.0, 1e6].map(|offset| generate_random(seed, count, offset)));
    random.chain(generate_degenerate(2000))
}

fn collect_ids(primitives: &[PrimitiveRef]) -> Vec<u32> {
    primitives.iter().map(|primitive| primitive.id).collect()
}

fn assert_is_permutation(primitives: &[PrimitiveRef], expected_count: usize) {
    let mut ids = collect_ids(primitives);
    ids.sort_unstable();
    assert!(ids.into_iter().eq(0..expected_count as u32), "an id is missing or repeated");
}

/// The primitives of a subtree in leaf order, and its height.
struct Subtree {
    primitives: Vec<PrimitiveRef>,
    height: u32,
}

/// Asserts that every node has tight bounds and the right leaf count, and that every leaf has a valid size.
fn validate_binary(node: &BuildNode, leaf_size: usize) -> Subtree {
    let subtree = match &node.kind {
        NodeKind::Leaf(primitives) => {
            assert!((1..=leaf_size).contains(&primitives.len()));
            assert_eq!(node.leaf_count, 1);
            Subtree { primitives: primitives.to_vec(), height: 0 }
        }
        NodeKind::Interior { children, .. } => {
            assert_eq!(node.leaf_count, children[0].leaf_count + children[1].leaf_count);
            let [left, right] = children.each_ref().map(|child| validate_binary(child, leaf_size));
            Subtree {
                primitives: [left.primitives, right.primitives].concat(),
                height: 1 + left.height.max(right.height),
            }
        }
    };
    assert_eq!(node.bounds, subtree.primitives.iter().map(PrimitiveRef::bounds).collect());
    subtree
}

/// Asserts that the AABB of every slot contains all the primitives below it.
fn validate_wide(bvh: &Bvh16<Vec<PrimitiveRef>>, reference: u32) -> Subtree {
    if reference & LEAF_FLAG != 0 {
        return Subtree { primitives: bvh.leaves[(reference & !LEAF_FLAG) as usize].clone(), height: 0 };
    }
    let node = &bvh.nodes[reference as usize];
    let mut subtree = Subtree { primitives: Vec::new(), height: 0 };
    for slot in iter_set_bits(node.child_mask::<f32>()) {
        let child = validate_wide(bvh, node.children[slot]);
        assert_contains(node.child_bounds(slot), &child.primitives);
        subtree.primitives.extend(child.primitives);
        subtree.height = subtree.height.max(child.height + 1);
    }
    subtree
}

fn assert_contains(bounds: Aabb64, primitives: &[PrimitiveRef]) {
    let tight: Aabb = primitives.iter().map(PrimitiveRef::bounds).collect();
    assert_eq!(bounds.union(tight.into()), bounds);
}

fn sum_half_areas(node: &BuildNode) -> f32 {
    match &node.kind {
        NodeKind::Leaf(_) => 0.0,
        NodeKind::Interior { children, .. } => {
            node.bounds.half_area() + children.iter().map(sum_half_areas).sum::<f32>()
        }
    }
}

#[test]
fn binary_bvh_partitions_its_input_within_the_depth_limit() {
    for mut primitives in generate_inputs() {
        for (leaf_size, max_sah_depth) in [(1, 48), (1, 3), (1, 0), (2, 48), (16, 48), (16, 0)] {
            let root = BuildNode::build(&mut primitives, BuildOptions { leaf_size, max_sah_depth });
            let subtree = validate_binary(&root, leaf_size);
            assert_eq!(collect_ids(&subtree.primitives), collect_ids(&primitives));
            assert_is_permutation(&primitives, primitives.len());
            assert!(subtree.height <= max_sah_depth + primitives.len().next_power_of_two().ilog2());
        }
    }
}

#[test]
fn first_child_has_the_lower_centroids_on_the_split_axis() {
    for (seed, use_sah) in (0..20).zip([true, false].into_iter().cycle()) {
        let mut primitives = generate_random(seed, 100, 0.0);
        let root = BuildNode::build(&mut primitives, BuildOptions::new(4, use_sah));
        let NodeKind::Interior { axis, children } = &root.kind else { panic!("the root is a leaf") };
        let [left, right] = children.each_ref().map(|child| {
            let primitives = validate_binary(child, 4).primitives;
            Aabb64::from_points(primitives.iter().map(|primitive| (primitive.min + primitive.max).as_dvec3()))
        });
        assert!(left.max[usize::from(*axis)] <= right.min[usize::from(*axis)], "seed {seed}");
    }
}

#[test]
fn sah_costs_less_than_median_splits() {
    for seed in 0..4 {
        let [sah_cost, median_cost] = [true, false].map(|use_sah| {
            sum_half_areas(&BuildNode::build(
                &mut generate_random(seed, 1000, 0.0),
                BuildOptions::new(1, use_sah),
            ))
        });
        assert!(sah_cost < 0.8 * median_cost, "seed {seed}: SAH {sah_cost}, median {median_cost}");
    }
}

#[test]
fn partitioned_build_isolates_unbounded_primitives() {
    for (count, unbounded_count) in [(50, 1), (50, 20), (5, 5), (5, 0)] {
        let mut primitives = generate_random(1, count, 0.0);
        for (id, primitive) in primitives.iter_mut().enumerate().take(unbounded_count) {
            *primitive = PrimitiveRef::new(id, Aabb64::UNBOUNDED);
        }
        let is_bounded = |primitive: &PrimitiveRef| primitive.min.is_finite();
        let root = BuildNode::build_partitioned(&mut primitives, BuildOptions::new(1, true), is_bounded);
        assert_is_permutation(&validate_binary(&root, 1).primitives, count as usize);
        let NodeKind::Interior { children, .. } = &root.kind else { panic!("the root is a leaf") };
        if (1..count as usize).contains(&unbounded_count) {
            assert!(children[0].bounds.half_area().is_finite());
            assert_eq!(children[1].leaf_count, unbounded_count);
        }
    }
}

#[test]
fn wide_bvh_contains_every_primitive_once() {
    for primitives in generate_inputs() {
        for options in
            [BuildOptions::new(1, true), BuildOptions::new(WIDTH, true), BuildOptions::new(WIDTH, false)]
        {
            let bvh = Bvh16::build(primitives.clone(), options, <[_]>::to_vec);
            assert_is_permutation(&validate_wide(&bvh, 0).primitives, primitives.len());
            assert_contains(bvh.bounds(), &primitives);
        }
    }
}

#[test]
fn degenerate_inputs_give_a_shallow_wide_bvh_with_few_leaves() {
    for primitives in generate_degenerate(5000) {
        let bvh = Bvh16::build(primitives, BuildOptions::new(WIDTH, true), <[_]>::to_vec);
        let height = validate_wide(&bvh, 0).height;
        assert!(height <= 12 && bvh.leaves.len() < 5000 / 4, "height {height}, {} leaves", bvh.leaves.len());
    }
}

#[test]
fn parallel_build_is_independent_of_the_thread_count() {
    let primitives = generate_random(3, 70_000, 0.0);
    let [serial, parallel] = [1, 3].map(|thread_count| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
        pool.install(|| Bvh16::build(primitives.clone(), BuildOptions::new(WIDTH, true), <[_]>::to_vec))
    });
    assert_is_permutation(&validate_wide(&parallel, 0).primitives, primitives.len());
    assert!(
        serial
            .leaves
            .iter()
            .map(|leaf| collect_ids(leaf))
            .eq(parallel.leaves.iter().map(|leaf| collect_ids(leaf)))
    );
}

#[test]
fn empty_input_gives_an_empty_bvh() {
    let options = BuildOptions::new(1, true);
    assert!(matches!(BuildNode::build(&mut [], options).kind, NodeKind::Leaf([])));
    let bvh = Bvh16::build(Vec::new(), options, <[_]>::to_vec);
    assert!(bvh.nodes.is_empty() && bvh.leaves.is_empty() && bvh.bounds().is_empty());
}
