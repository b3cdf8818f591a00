//! Specular reflection and transmission, from images that were rendered earlier in the frame.
//!
//! Planar mirrors use screen-space reflections. Curved mirrors and glass use the cube map of a reflection probe, which
//! is rendered from the center of a specular instance with that instance clipped. Both give one bounce, and refraction
//! is approximated by that of a sphere or a slab.

use glam::{DVec3, UVec2, Vec3, Vec3A};
use renderbench_model::{Effect, Part, World};
use renderbench_render::{Framebuffer, RenderSettings};
use renderbench_shading::{SpecularBsdf, reflect, refract};
use renderbench_simd::{Lanes, Mask, Triple};

use crate::screen_space::DepthBuffer;
use crate::viewport::Viewport;

/// The width and height of a cube-map face in texels.
pub const CUBE_FACE_SIZE: u32 = 128;
/// The maximum number of cube maps in a frame.
pub const MAX_PROBE_COUNT: usize = 8;
/// The radius of the proxy sphere for parallax correction, relative to the radius of its probe.
pub const PARALLAX_RADIUS: f32 = 2.0;
/// The maximum number of instances of one part that are probe candidates.
const MAX_CANDIDATES_PER_PART: usize = 1 << 16;
/// The distance from a probe's AABB, relative to its radius, within which a position belongs to the probe's instance.
const CONTAINMENT_TOLERANCE: f32 = 0.01;

/// Whether reflections are enabled and `world` has a specular material.
pub fn has_reflections(world: &World, settings: &RenderSettings) -> bool {
    settings.effects.has(Effect::Reflections) && world.has_specular()
}

/// The AABB of a specular instance.
#[derive(Clone, Copy)]
pub struct ReflectionProbe {
    pub center: Vec3A,
    pub half_extent: Vec3A,
}

impl ReflectionProbe {
    /// Returns a probe for each transmissive instance, and for each reflective one with an aspect ratio below 5.
    pub fn list_candidates(world: &World) -> Vec<Self> {
        let get_untranslated_bounds = |part: &Part| {
            let materials = || part.materials.iter().map(|&id| &world.materials()[id as usize]);
            let is_reflective = materials().any(|material| material.reflect > 0.0);
            let is_transmissive = materials().any(|material| material.transmit > 0.0);
            let bounds = (is_reflective || is_transmissive).then(|| part.geometry.bounds(&part.transform))?;
            let has_low_aspect_ratio = bounds.size().min_element() > bounds.size().max_element() / 5.0;
            (bounds.is_finite() && (has_low_aspect_ratio || is_transmissive))
                .then(|| bounds.translated(-part.transform.translation - world.origin()))
        };
        let specular_parts =
            world.parts().iter().filter_map(|part| Some((part, get_untranslated_bounds(part)?)));
        specular_parts
            .flat_map(|(part, bounds)| {
                let transforms = part.instance_transforms().take(MAX_CANDIDATES_PER_PART);
                transforms.map(move |transform| bounds.translated(transform.translation))
            })
            .map(|bounds| Self {
                center: bounds.center().as_vec3a(),
                half_extent: (bounds.size() / 2.0).as_vec3a(),
            })
            .collect()
    }

    /// Returns up to [`MAX_PROBE_COUNT`] `candidates` in the frustum of `camera`, by decreasing projected radius.
    pub fn select_largest(candidates: &[Self], camera: &Viewport) -> Vec<Self> {
        let half_size = camera.size.as_vec2() / 2.0;
        let project_probe = |probe: &Self| {
            let center = camera.project_point(Triple::<f32>::splat(probe.center));
            let radius = probe.half_extent.length() / camera.get_footprint(camera.linearize_depth(center.z));
            let is_in_image = (center.x - half_size.x).abs() < half_size.x + radius
                && (center.y - half_size.y).abs() < half_size.y + radius;
            (is_in_image && center.z > camera.far_depth).then_some((radius, *probe))
        };
        let mut visible: Vec<_> = candidates.iter().filter_map(project_probe).collect();
        visible.sort_by(|(radius, _), (other_radius, _)| other_radius.total_cmp(radius));
        visible.into_iter().take(MAX_PROBE_COUNT).map(|(_, probe)| probe).collect()
    }

    /// Faces 2a and 2a + 1 look along the positive and negative axis a, with the next two axes as x and y.
    pub fn get_face_viewport(&self, face: usize) -> Viewport {
        let [axis, x_axis, y_axis] = [0, 1, 2].map(|offset| DVec3::AXES[(face / 2 + offset) % 3]);
        let forward = if face.is_multiple_of(2) { axis } else { -axis };
        let texel_size = 2.0 / f64::from(CUBE_FACE_SIZE);
        let axes = [
            x_axis * texel_size,
            y_axis * texel_size,
            forward + (x_axis + y_axis) * (texel_size / 2.0 - 1.0),
        ];
        let viewport = Viewport::new(self.center.as_dvec3(), axes, false, UVec2::splat(CUBE_FACE_SIZE));
        // The near plane is at the AABB's boundary. A coplanar front face, such as the floor below the instance, is
        // kept. The instance's own faces are back-facing and are culled.
        let boundary_depth = self.half_extent[face / 2].recip();
        Viewport {
            near_depth: boundary_depth * 1.001,
            back_face_near_depth: boundary_depth * 0.999,
            ..viewport
        }
    }
}

#[derive(Clone, Copy)]
pub struct CubeMaps<'a> {
    pub probes: &'a [ReflectionProbe],
    /// The six faces of each probe, stacked vertically.
    pub atlas: &'a Framebuffer,
}

/// The image before screen-space reflections are added.
#[derive(Clone, Copy)]
pub struct SsrInputs<'a> {
    pub depth_buffer: &'a DepthBuffer<'a>,
    pub color: &'a Framebuffer,
}

/// The sources of specular radiance, in increasing order of priority.
#[derive(Clone, Copy)]
pub struct ReflectionSources<'a> {
    pub background: Vec3,
    pub cube_maps: Option<CubeMaps<'a>>,
    pub ssr: Option<SsrInputs<'a>>,
}

/// A block of pixels with their specular lobes.
pub struct SpecularFragment<F: Lanes> {
    pub position: Triple<F>,
    /// The unit direction from the viewer.
    pub view_direction: Triple<F>,
    pub normal: Triple<F>,
    pub is_planar: F::Mask,
    pub bsdf: SpecularBsdf<F>,
}

impl ReflectionSources<'_> {
    /// Returns the weighted sum of `local_radiance` and the reflected and transmitted radiance.
    #[inline(always)]
    pub fn shade_specular<F: Lanes>(
        &self,
        fragment: &SpecularFragment<F>,
        local_radiance: Triple<F>,
    ) -> Triple<F> {
        let SpecularFragment { position, view_direction, normal, is_planar, bsdf } = *fragment;
        let mut radiance = local_radiance * bsdf.local_weight();
        if bsdf.reflect.is_positive().any() {
            let direction = reflect(view_direction, normal);
            let mut reflected = self.sample_environment(position, direction, is_planar);
            if let Some(SsrInputs { depth_buffer, color }) = self.ssr {
                let (pixel, has_hit) = depth_buffer.march_reflection(
                    position,
                    direction,
                    is_planar & bsdf.reflect.is_positive(),
                );
                reflected = Triple::select(has_hit, color.gather_radiance(pixel), reflected);
            }
            radiance = radiance.along(reflected, bsdf.reflect);
        }
        if bsdf.transmit.is_positive().any() {
            // A sphere deflects a ray equally at entry and exit. A slab restores its direction.
            let (refracted, _) = refract(view_direction, normal, bsdf.eta);
            let direction = Triple::select(is_planar, view_direction, -reflect(view_direction, refracted));
            radiance = radiance.along(self.sample_environment(position, direction, is_planar), bsdf.transmit);
        }
        radiance
    }

    /// Samples the cube map of the probe nearest to `position`. A planar surface uses only a probe that contains it.
    #[inline(always)]
    fn sample_environment<F: Lanes>(
        &self,
        position: Triple<F>,
        direction: Triple<F>,
        is_planar: F::Mask,
    ) -> Triple<F> {
        let Some(CubeMaps { probes, atlas }) = self.cube_maps else { return Triple::splat(self.background) };
        let tolerance = F::splat(CONTAINMENT_TOLERANCE);
        let mut min_distance = F::infinity();
        let mut first_face = F::zero();
        let mut lookup_direction = direction;
        for (index, probe) in probes.iter().enumerate() {
            let offset = position - Triple::splat(probe.center);
            let radius = probe.half_extent.length();
            let distance = (offset.abs() - Triple::splat(probe.half_extent)).max_element() * radius.recip();
            let is_nearer = distance.lt(min_distance);
            min_distance = F::select(is_nearer, distance, min_distance);
            first_face = F::select(is_nearer, F::splat(6.0 * index as f32), first_face);
            let parallax = offset * F::splat(1.0 / (PARALLAX_RADIUS * radius)).only(distance.lt(tolerance));
            lookup_direction = Triple::select(is_nearer, direction + parallax, lookup_direction);
        }
        let axis = lookup_direction.abs().major_axis();
        let major_component = lookup_direction.dot(axis);
        let half_size = F::splat(CUBE_FACE_SIZE as f32 / 2.0);
        let scale = half_size / major_component.abs().clamp_away_from_zero();
        let max_coordinate = F::splat(CUBE_FACE_SIZE as f32 - 1.0);
        let x = Triple::new(lookup_direction.y, lookup_direction.z, lookup_direction.x)
            .dot(axis)
            .mul_add(scale, half_size)
            .min(max_coordinate);
        let y = Triple::new(lookup_direction.z, lookup_direction.x, lookup_direction.y)
            .dot(axis)
            .mul_add(scale, half_size)
            .min(max_coordinate);
        let face =
            first_face + axis.y * 2.0 + axis.z * 4.0 + F::splat(1.0).only(major_component.lt(F::zero()));
        let texel =
            (face.truncate() * CUBE_FACE_SIZE as i32 + y.truncate()) * CUBE_FACE_SIZE as i32 + x.truncate();
        Triple::select(
            is_planar & min_distance.gt(tolerance),
            Triple::splat(self.background),
            atlas.gather_radiance(texel),
        )
    }
}
