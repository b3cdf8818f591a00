use glam::{DAffine3, Vec3};
use renderbench_model::{CsgOperand, CsgOperator, Primitive, Solid};
use renderbench_simd::Triple;

use super::*;

/// Returns a low-discrepancy sequence in [-1, 1]³.
fn sample_points() -> impl Iterator<Item = Vec3> {
    (1..).map(|i| (Vec3::new(0.819_172_5, 0.671_043_6, 0.549_700_5) * i as f32).fract() * 2.0 - 1.0)
}

fn evaluate_point(field: &CsgField, children: &[u32], point: Vec3) -> f32 {
    let mut batch = DistanceQueryBatch::default();
    batch.points.set::<f32>(0, Triple::splat(point));
    field.evaluate_batch::<f32>(children, &[0], &mut batch);
    batch.distances.0[0]
}

/// Prunes a smooth union of spheres. Returns the maximum error below `max_distance` and the total number of
/// children retained.
fn measure_pruning(tolerance: PruningTolerance) -> (f32, usize) {
    let build_sphere = |center: Vec3| CsgOperand {
        solid: Solid::from_primitive(Primitive::Sphere { radius: 0.1 }),
        transform: DAffine3::from_translation(center.as_dvec3()),
    };
    let children = sample_points().take(40).map(build_sphere).collect();
    let field = CsgField::new(
        &Solid::Csg { operator: CsgOperator::Union, blend: 0.4, children },
        &DAffine3::IDENTITY,
    );
    let mut batch = DistanceQueryBatch::default();
    let mut relevance_masks = Vec::new();
    let radii = [0.05; PRUNING_SPHERE_COUNT];
    let mut max_error = 0.0;
    let mut child_count = 0;
    for center in sample_points().skip(40).take(400) {
        batch.points.set::<f32>(0, Triple::splat(center));
        field.prune_far_children::<f32>(field.all_children(), &radii, &mut batch, &mut relevance_masks);
        field.prune_near_surface::<f32>((1, &radii), tolerance, &batch, &mut relevance_masks);
        let children =
            collect_relevant_children(field.all_children(), &relevance_masks, 1, &mut Vec::new()).to_vec();
        child_count += children.len();
        for point in sample_points().take(8).map(|direction| center + direction.normalize() * radii[0]) {
            let [pruned, unpruned] = [&children, field.all_children()]
                .map(|list| evaluate_point(&field, list, point).min(tolerance.max_distance));
            max_error = (pruned - unpruned).abs().max(max_error);
        }
    }
    (max_error, child_count)
}

#[test]
fn surface_pruning_stays_within_tolerance() {
    let (exact_error, exact_count) = measure_pruning(PruningTolerance { max_distance: 0.02, max_error: 0.0 });
    let (tolerant_error, tolerant_count) =
        measure_pruning(PruningTolerance { max_distance: 0.02, max_error: 0.002 });
    assert!(exact_error < 1e-6 && tolerant_error < 0.002, "{exact_error}, {tolerant_error}");
    assert!(tolerant_count < exact_count && exact_count < 400 * 40 / 3, "{tolerant_count}, {exact_count}");
}
