//! Covers a march segment's bounding cone with 16 spheres. One SIMD evaluation of the SDF at their centres classifies
//! each sphere as empty or possibly intersecting the surface.

use renderbench_geometry::field::{PRUNING_SPHERE_COUNT, PruningTolerance};
use renderbench_render::rays::vectors;
use renderbench_simd::{Lanes, Mask, SoaF32, Triple};

use super::bounding_cone::BoundingCone;
use super::segment::{MarchSegment, SubdivisionCriteria};
use super::state::MarchState;
use crate::cone_radius::ConeRadius;

/// Spheres around equal intervals of a cone's axis.
pub struct BoundingSpheres {
    pub start: f32,
    /// The length of each interval.
    pub spacing: f32,
    /// One bit for each sphere that may intersect the surface.
    pub occupied_mask: u32,
    /// The axial coordinate up to which the cone is empty.
    pub empty_prefix_end: f32,
}

impl BoundingSpheres {
    /// Covers `segment` with spheres and classifies them. Sets `child_masks` to one bit mask per CSG child, of the
    /// spheres in which that child may affect the SDF.
    #[inline(always)]
    pub fn classify<F: Lanes>(
        segment: &MarchSegment,
        cone: &BoundingCone,
        criteria: SubdivisionCriteria,
        march: &mut MarchState,
        child_masks: &mut Vec<u16>,
    ) -> Self {
        let SubdivisionCriteria { margin, options, .. } = criteria;
        let MarchSegment { instance, children, start, end, .. } = *segment;
        let spacing = (end - start) / PRUNING_SPHERE_COUNT as f32;
        let mut spheres = Self { start, spacing, occupied_mask: u16::MAX.into(), empty_prefix_end: start };
        let radii = spheres.store_centers::<F>(segment, cone, margin, march);
        let field = instance.shape.csg_field().filter(|_| options.use_pruning && children.len() > 1);
        if let Some(field) = field {
            field.prune_far_children::<F>(children, &radii, march.queries(), child_masks);
            march.count_primitive_evaluations(PRUNING_SPHERE_COUNT * children.len());
        } else {
            march.evaluate_first_queries::<F, PRUNING_SPHERE_COUNT>(segment);
            child_masks.clear();
            child_masks.resize(children.len(), u16::MAX);
        }
        if !options.use_skipping {
            return spheres;
        }
        let axial_scale = instance.min_scale / (1.0 + cone.radius.slope + margin.slope);
        spheres.cull_empty::<F>(&radii, &march.queries().distances, axial_scale);
        if let (Some(field), Some(tolerance_pixels), 1..) =
            (field, criteria.pruning_tolerance_pixels, spheres.occupied_mask)
        {
            let pixel_width = march.max_pixel_width().scaled(instance.inverse_scale());
            let tolerance = PruningTolerance {
                max_distance: margin.evaluate(end) * instance.inverse_scale() + pixel_width.evaluate(end),
                max_error: tolerance_pixels * pixel_width.evaluate(start),
            };
            // A segment may span empty spheres too, and needs the correct sign in them.
            let spanned_mask =
                (2u32 << spheres.occupied_mask.ilog2()) - (1 << spheres.occupied_mask.trailing_zeros());
            field.prune_near_surface::<F>(
                (spanned_mask as u16, &radii),
                tolerance,
                march.queries(),
                child_masks,
            );
        }
        spheres
    }

    /// Stores the centres as query points and returns the radii, both in local coordinates.
    #[inline(always)]
    fn store_centers<F: Lanes>(
        &self,
        segment: &MarchSegment,
        cone: &BoundingCone,
        margin: ConeRadius,
        march: &mut MarchState,
    ) -> [f32; PRUNING_SPHERE_COUNT] {
        let mut radii = [0.0; PRUNING_SPHERE_COUNT];
        for offset in vectors::<F>(0..PRUNING_SPHERE_COUNT) {
            let end = (F::iota() + (offset + 1) as f32).mul_add(F::splat(self.spacing), F::splat(self.start));
            let radial = cone.radius.evaluate(end);
            let half_length = end * 1e-6 + 0.5 * self.spacing;
            let axial = half_length + cone.axial_radius.evaluate(end);
            let radius =
                axial.mul_add(axial, radial * radial).sqrt().min(half_length + radial) + margin.evaluate(end);
            (radius * segment.instance.inverse_scale()).store(&mut radii[offset..]);
            let center =
                Triple::splat(cone.origin).along(Triple::splat(cone.direction), end - 0.5 * self.spacing);
            let center = center.transformed(march.world_to_local());
            march.queries().points.set(offset, center);
        }
        radii
    }

    /// `axial_scale` converts a local distance to the length of axis that it proves empty.
    #[inline(always)]
    fn cull_empty<F: Lanes>(
        &mut self,
        radii: &[f32; PRUNING_SPHERE_COUNT],
        distances: &SoaF32,
        axial_scale: f32,
    ) {
        self.occupied_mask = 0;
        for offset in vectors::<F>(0..PRUNING_SPHERE_COUNT) {
            self.occupied_mask |=
                distances.get::<F>(offset).abs().le(F::load(&radii[offset..])).bits() << offset;
        }
        if self.occupied_mask != 0 && self.occupied_mask & 1 == 0 {
            // The clearance of the last empty sphere extends into the first occupied one.
            let last_empty = self.occupied_mask.trailing_zeros() as usize - 1;
            let clearance = (distances.0[last_empty].abs() - radii[last_empty]) * axial_scale;
            self.empty_prefix_end += (last_empty + 1) as f32 * self.spacing + clearance.min(self.spacing);
        }
    }
}
