//! Tessellation of analytic primitives, with shading normals and LODs.
//!
//! Every curved primitive is a surface of revolution about the Y axis. A rounded box is a sphere whose
//! quadrants are translated apart, so it is built in the same way.

use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use glam::{DVec2, DVec3, UVec3, Vec3};
use renderbench_model::{Aabb64, Mesh, Primitive, Solid, Voxels};

use super::greedy_meshing::build_voxel_mesh;

/// One level of detail (LOD) of a shape.
pub(super) struct Lod {
    pub mesh: Arc<Mesh>,
    /// The maximum geometric error along each axis.
    pub deviation: Vec3,
}

/// The minimum segment count of the coarsest LOD.
const MIN_SEGMENT_COUNT: u32 = 8;

/// A primitive at a canonical size, so that primitives that differ only in scale share one mesh.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum CanonicalPrimitive {
    Octahedron,
    /// A Menger sponge whose level is low enough for exact meshing from voxels.
    Menger {
        level: u32,
    },
    /// A box dilated by `rounding`. Spheres and capsules are rounded boxes of zero width.
    Box {
        half_extent: DVec3,
        rounding: f64,
    },
    /// A capped cone or cylinder dilated by `rounding`.
    Cone {
        base_radius: f64,
        top_radius: f64,
        half_height: f64,
        rounding: f64,
    },
    /// A torus with major radius 1.
    Torus {
        minor: f64,
    },
}

impl Eq for CanonicalPrimitive {}

impl Hash for CanonicalPrimitive {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let dimensions = match *self {
            Self::Octahedron => [0.0; 4],
            Self::Menger { level } => [level.into(); 4],
            Self::Box { half_extent, rounding } => half_extent.extend(rounding).to_array(),
            Self::Cone { base_radius, top_radius, half_height, rounding } => {
                [base_radius, top_radius, half_height, rounding]
            }
            Self::Torus { minor } => [minor; 4],
        };
        dimensions.map(|dimension| dimension.abs().to_bits()).hash(state);
    }
}

/// A profile point and its normal, with x as the distance from the axis.
type ProfileVertex = (DVec2, DVec2);

impl CanonicalPrimitive {
    /// Returns the canonical form of `solid` and the scale that restores it, or `None` if it cannot be
    /// tessellated.
    pub(super) fn from_solid(solid: &Solid) -> Option<(Self, DVec3)> {
        let &Solid::Primitive { primitive, rounding, .. } = solid else { return None };
        let canonicalize_box = |half_extent: DVec3, radius: f64| match radius + rounding {
            0.0 => (Self::Box { half_extent: DVec3::ONE, rounding: 0.0 }, half_extent),
            radius => (Self::Box { half_extent: half_extent / radius, rounding: 1.0 }, DVec3::splat(radius)),
        };
        let canonicalize_cone = |base_radius: f64, top_radius: f64, half_height: f64| {
            let radial_scale = base_radius.max(top_radius) + rounding;
            let axial_scale = if rounding == 0.0 { half_height } else { radial_scale };
            let (base_radius, top_radius, half_height) =
                (base_radius / radial_scale, top_radius / radial_scale, half_height / axial_scale);
            (
                Self::Cone { base_radius, top_radius, half_height, rounding: rounding / radial_scale },
                DVec3::new(radial_scale, axial_scale, radial_scale),
            )
        };
        Some(match primitive {
            Primitive::Sphere { radius } => canonicalize_box(DVec3::ZERO, radius),
            Primitive::Capsule { radius, half_height } => canonicalize_box(DVec3::Y * half_height, radius),
            Primitive::Box { half_extent } => canonicalize_box(half_extent.into(), 0.0),
            Primitive::Cylinder { radius, half_height } => canonicalize_cone(radius, radius, half_height),
            Primitive::Cone { base_radius, top_radius, half_height } => {
                canonicalize_cone(base_radius, top_radius, half_height)
            }
            Primitive::Torus { major, minor } if major > 0.0 => {
                (Self::Torus { minor: (minor + rounding) / major }, DVec3::splat(major))
            }
            Primitive::Octahedron { radius } if rounding == 0.0 => (Self::Octahedron, DVec3::splat(radius)),
            Primitive::Menger { half_extent, level: level @ ..=4 } if rounding == 0.0 => {
                (Self::Menger { level }, DVec3::splat(half_extent))
            }
            _ => return None,
        })
    }

    pub(super) fn is_curved(&self) -> bool {
        !matches!(self, Self::Octahedron | Self::Menger { .. } | Self::Box { rounding: 0.0, .. })
    }

    /// Returns the LODs. The first has about `segments` segments per revolution, and each next one 25% fewer.
    pub(super) fn build_lods(&self, segments: u32) -> Vec<Lod> {
        if !self.is_curved() {
            return vec![Lod { mesh: self.build_mesh(1).into(), deviation: Vec3::ZERO }];
        }
        let finest = segments.max(MIN_SEGMENT_COUNT) / 4;
        let segment_counts =
            std::iter::successors(Some(finest), |&n| Some(n * 3 / 4).filter(|n| n * 4 >= MIN_SEGMENT_COUNT));
        // The error at a quad's centre is the sum of the sagittas of its two arcs.
        let radii = match *self {
            Self::Torus { minor } => DVec3::new(1.0 + 2.0 * minor, minor, 1.0 + 2.0 * minor),
            Self::Cone { rounding, .. } => DVec3::new(1.0, 0.0, 1.0) + rounding,
            _ => DVec3::splat(2.0),
        };
        let compute_sagitta = |quadrant_segments: u32| {
            radii.as_vec3() * (1.0 - (PI / f64::from(4 * quadrant_segments)).cos()) as f32
        };
        segment_counts
            .map(|count| Lod { mesh: self.build_mesh(count).into(), deviation: compute_sagitta(count) })
            .collect()
    }

    /// Builds the mesh with `quadrant_segments` segments per 90°.
    fn build_mesh(&self, quadrant_segments: u32) -> Mesh {
        let sample_arc = |center: DVec2, radius: f64, start_angle: f64, end_angle: f64| {
            let exact_count = if radius > 0.0 {
                (end_angle - start_angle) / FRAC_PI_2 * f64::from(quadrant_segments)
            } else {
                0.0
            };
            let segment_count = (exact_count - 1e-9).ceil().max(1.0);
            (0..=segment_count as u32).map(move |i| {
                let normal = angle_to_direction(
                    start_angle + (end_angle - start_angle) * f64::from(i) / segment_count,
                );
                (center + normal * radius, normal)
            })
        };
        // The profile of a cone dilated by `rounding`.
        let build_cone_profile = |base_radius: f64, top_radius: f64, half_height: f64, rounding: f64| {
            let slant = (base_radius - top_radius).atan2(2.0 * half_height);
            let mut profile = vec![(DVec2::new(0.0, -half_height - rounding), DVec2::NEG_Y)];
            profile.extend(sample_arc(DVec2::new(base_radius, -half_height), rounding, -FRAC_PI_2, slant));
            profile.extend(sample_arc(DVec2::new(top_radius, half_height), rounding, slant, FRAC_PI_2));
            profile.push((DVec2::new(0.0, half_height + rounding), DVec2::Y));
            profile
        };
        match *self {
            Self::Octahedron => build_octahedron(),
            Self::Menger { level } => build_menger_sponge(level),
            Self::Box { rounding: 0.0, .. } => build_cube(),
            Self::Box { half_extent, rounding } => revolve_profile(
                &build_cone_profile(0.0, 0.0, half_extent.y, rounding),
                DVec2::new(half_extent.x, half_extent.z),
                quadrant_segments,
            ),
            Self::Cone { base_radius, top_radius, half_height, rounding } => {
                // A cone's normal times the distance from the axis is linear, so it interpolates without
                // artefacts.
                let mut profile = build_cone_profile(base_radius, top_radius, half_height, rounding);
                profile.iter_mut().for_each(|(point, normal)| *normal *= point.x.max(1e-3));
                revolve_profile(&profile, DVec2::ZERO, quadrant_segments)
            }
            Self::Torus { minor } => {
                // The profile of a spindle torus (`minor > 1`) ends at the axis.
                let max_angle = (-1.0 / minor).max(-1.0).acos();
                revolve_profile(
                    &sample_arc(DVec2::X, minor, -max_angle, max_angle).collect::<Vec<_>>(),
                    DVec2::ZERO,
                    quadrant_segments,
                )
            }
        }
    }
}

/// Returns the unit vector at `angle`. It is exact on the axes, so that seams and poles are watertight.
fn angle_to_direction(angle: f64) -> DVec2 {
    let direction = DVec2::from_angle(angle);
    if direction.abs().min_element() < 1e-12 { direction.round() } else { direction }
}

/// Revolves `profile`, ordered bottom to top, around the rectangle with `half_extent` in x and z. The first
/// and last vertices revolve around the Y axis itself, which closes the caps.
fn revolve_profile(profile: &[ProfileVertex], half_extent: DVec2, quadrant_segments: u32) -> Mesh {
    let get_angle = |step: u32| TAU * f64::from(step) / f64::from(4 * quadrant_segments);
    let mut columns: Vec<_> = (0..4)
        .flat_map(|quadrant| {
            let offset = angle_to_direction(get_angle(quadrant * quadrant_segments) + FRAC_PI_2 / 2.0)
                .signum()
                * half_extent;
            (0..=quadrant_segments)
                .map(move |i| (offset, angle_to_direction(get_angle(quadrant * quadrant_segments + i))))
        })
        .collect();
    columns.dedup();

    let mut mesh = Mesh::default();
    for (row, &(point, normal)) in profile.iter().enumerate() {
        let is_end = row == 0 || row == profile.len() - 1;
        for &(offset, radial) in &columns {
            let xz = radial * point.x + if is_end { DVec2::ZERO } else { offset };
            mesh.positions.push(DVec3::new(xz.x, point.y, xz.y));
            mesh.normals.push(DVec3::new(radial.x * normal.x, normal.y, radial.y * normal.x).as_vec3());
        }
    }
    let column_count = columns.len() as u32;
    for (row, column) in
        (1..profile.len() as u32).flat_map(|row| (0..column_count).map(move |column| (row, column)))
    {
        let [c, d] = [column, (column + 1) % column_count].map(|column| row * column_count + column);
        for triangle in [[c - column_count, c, d], [c - column_count, d, d - column_count]] {
            let [p, q, r] = triangle.map(|vertex| mesh.positions[vertex as usize]);
            if p != q && q != r && r != p {
                mesh.triangles.push(triangle);
            }
        }
    }
    mesh
}

fn build_cube() -> Mesh {
    let faces = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    Mesh {
        positions: Aabb64::from_half_extent(DVec3::ONE).corners().into(),
        triangles: faces.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect(),
        ..Mesh::default()
    }
}

fn build_menger_sponge(level: u32) -> Mesh {
    let cells_per_side = 3u32.pow(level);
    let mut voxels = Voxels::empty(UVec3::splat(cells_per_side));
    for (i, cell) in (0..).zip(&mut voxels.cells) {
        let position = UVec3::new(i, i / cells_per_side, i / cells_per_side / cells_per_side);
        let is_removed =
            |digit| (position / 3u32.pow(digit) % 3).cmpeq(UVec3::ONE).bitmask().count_ones() >= 2;
        *cell = u16::from(!(0..level).any(is_removed));
    }
    let mut mesh = build_voxel_mesh(&voxels);
    mesh.positions
        .iter_mut()
        .for_each(|position| *position = *position * 2.0 / f64::from(cells_per_side) - 1.0);
    mesh
}

fn build_octahedron() -> Mesh {
    let build_face = |signs: u32| {
        let [x, y, z] = [0, 1, 2].map(|axis| 2 * axis + (signs >> axis & 1));
        if signs.count_ones().is_multiple_of(2) { [x, y, z] } else { [x, z, y] }
    };
    Mesh {
        positions: DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).collect(),
        triangles: (0..8).map(build_face).collect(),
        ..Mesh::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn meshes_have_the_analytic_volume_and_outward_normals() {
        let unit_sphere_volume = 4.0 / 3.0 * PI;
        for (primitive, rounding, expected) in [
            (Primitive::Sphere { radius: 2.0 }, 0.0, unit_sphere_volume * 8.0),
            (Primitive::Box { half_extent: [1.0, 2.0, 3.0] }, 0.0, 48.0),
            (Primitive::Box { half_extent: [0.5; 3] }, 0.5, 1.0 + 3.0 + 0.75 * PI + unit_sphere_volume / 8.0),
            (Primitive::Cylinder { radius: 2.0, half_height: 3.0 }, 0.0, 24.0 * PI),
            (
                Primitive::Cylinder { radius: 1.0, half_height: 1.0 },
                1.0,
                PI * (10.0 + PI) + unit_sphere_volume,
            ),
            (Primitive::Cone { base_radius: 1.0, top_radius: 0.0, half_height: 1.5 }, 0.0, PI),
            (Primitive::Capsule { radius: 1.0, half_height: 2.0 }, 0.0, unit_sphere_volume + 4.0 * PI),
            (Primitive::Torus { major: 2.0, minor: 0.5 }, 0.0, PI * PI),
            (Primitive::Octahedron { radius: 3.0 }, 0.0, 36.0),
            (Primitive::Menger { half_extent: 4.5, level: 2 }, 0.0, 400.0),
        ] {
            let (canonical, scale) =
                CanonicalPrimitive::from_solid(&Solid::Primitive { primitive, rounding, slot: 0 }).unwrap();
            let mesh = &canonical.build_lods(128)[0].mesh;
            let is_flat = rounding == 0.0
                && matches!(
                    primitive,
                    Primitive::Box { .. } | Primitive::Octahedron { .. } | Primitive::Menger { .. }
                );
            assert_eq!(mesh.normals.len(), if is_flat { 0 } else { mesh.positions.len() }, "{primitive:?}");
            let mut volume = 0.0;
            for (triangle, vertices) in mesh.triangles.iter().enumerate() {
                let [a, b, c] = mesh.triangle_positions(triangle);
                volume += a.dot(b.cross(c)) / 6.0 * scale.element_product();
                let geometric_normal = (b - a).cross(c - a).normalize().as_vec3();
                let mut normals = vertices.iter().filter_map(|&vertex| mesh.normals.get(vertex as usize));
                assert!(
                    normals.all(|normal| normal.normalize().dot(geometric_normal) > 0.99),
                    "{primitive:?}"
                );
            }
            assert!(
                (volume / expected - 1.0).abs() < 2e-3,
                "{primitive:?}: expected volume {expected}, got {volume}"
            );
        }
    }
}
