//! Sprite baking: one lit RGBA8 image for each distinct half face.

use std::collections::HashMap;

use glam::{DVec3, IVec3, Vec3};
use rayon::prelude::*;
use renderbench_geometry::voxels::{VoxelGrid, compute_face_ao};
use renderbench_model::{Effect, Effects, Light, LightKind, Mapping, SceneEnvironment, Texture};
use renderbench_shading::{
    Bsdf, LightData, MaterialTable, SurfaceInteraction, sample_area_light, shade_ambient, shade_direct, srgb,
};
use renderbench_simd::{SimdInt, Triple};

use crate::lattice::{CUBE_TRIANGLES, HalfFace, rasterize_triangle};
use crate::shadows::{OccluderTable, ShadowMask, test_occlusion};

/// The number of delta lights that approximate an area light.
const AREA_LIGHT_SAMPLES: u32 = 12;
/// The square root of point-light irradiance is quantised to this many steps per unit, so that faces share sprites.
const IRRADIANCE_STEPS: f32 = 128.0;
/// The number of keys that are computed in one parallel batch, which bounds their memory.
const BATCH_SIZE: usize = 1 << 16;
/// There is one background sprite for each orientation of a lattice triangle.
const BACKGROUND_SPRITE_COUNT: usize = 2;

/// All inputs that determine a sprite.
#[derive(Clone, PartialEq, Eq, Hash)]
struct SpriteKey {
    triangle_index: u8,
    material: u32,
    /// The cube's position within the texture's period, in 16-bit fixed point.
    texture_phase: [u16; 3],
    /// One bit for each of the 3×3 cells in front of the face.
    occupancy: u16,
    /// The quantised irradiance from all point lights at each corner of the face.
    corner_irradiance: [[u16; 3]; 4],
    /// One for each of [`SpriteBaker::directional_lights`].
    shadows: Vec<ShadowMask>,
}

pub(crate) struct BakedSprites {
    /// The sprite index of each half face.
    pub indices: Vec<Option<u32>>,
    /// Consecutive square sprites that are 0 outside their triangle. Sprites 0 and 1 are the background, for
    /// triangles that point left and right.
    pub pixels: Vec<u32>,
}

/// Positions are relative to the grid origin.
pub(crate) struct SpriteBaker<'a> {
    grid: &'a VoxelGrid,
    environment: &'a SceneEnvironment,
    effects: Effects,
    materials: MaterialTable,
    cell_size: f64,
    sprite_size: usize,
    directional_lights: Vec<DeltaLight>,
    point_lights: Vec<DeltaLight>,
    /// For each directional light and cube triangle; `None` if the triangle receives no shadows from it.
    occluder_tables: Vec<Vec<Option<OccluderTable>>>,
}

/// One sample of a light.
struct DeltaLight {
    light: LightData,
    weight: f32,
    /// The direction toward a directional light, or the position of a point light in cell units.
    direction_or_position: DVec3,
}

impl<'a> SpriteBaker<'a> {
    pub fn new(
        grid: &'a VoxelGrid,
        environment: &'a SceneEnvironment,
        effects: Effects,
        sprite_size: usize,
    ) -> Self {
        let origin = grid.transform.translation;
        let cell_size = grid.transform.matrix3.x_axis.x;
        let sample_light = |source: &'a Light| {
            let light = LightData::new(source, origin);
            let count =
                if effects.has(Effect::SoftShadows) && light.radius > 0.0 { AREA_LIGHT_SAMPLES } else { 1 };
            (0..count).map(move |index| {
                let kind = if count > 1 { sample_area_light(source.kind, index, count) } else { source.kind };
                let direction_or_position = match kind {
                    LightKind::Directional { to_light, .. } => to_light,
                    LightKind::Point { position, .. } => (position - origin) / cell_size,
                };
                DeltaLight { light, weight: 1.0 / count as f32, direction_or_position }
            })
        };
        let (directional_lights, point_lights): (Vec<_>, _) =
            environment.lights.iter().flat_map(sample_light).partition(|sample| sample.light.is_directional);
        let build_tables = |sample: &DeltaLight| {
            let build_table = |(index, &(axis, _)): (usize, &(usize, _))| {
                (effects.casts_shadows() && sample.light.vector[axis] > 0.0).then(|| {
                    OccluderTable::new(
                        index as u8,
                        sprite_size,
                        sample.direction_or_position,
                        grid.voxels.size.as_ivec3(),
                    )
                })
            };
            CUBE_TRIANGLES.par_iter().enumerate().map(build_table).collect()
        };
        let occluder_tables = directional_lights.iter().map(build_tables).collect();
        let materials = MaterialTable::new(&grid.materials, origin);
        Self {
            grid,
            environment,
            effects,
            materials,
            cell_size,
            sprite_size,
            directional_lights,
            point_lights,
            occluder_tables,
        }
    }

    pub fn bake_sprites(&self, faces: &[Option<HalfFace>]) -> BakedSprites {
        let mut indices = Vec::with_capacity(faces.len());
        let mut cache = HashMap::new();
        for batch in faces.chunks(BATCH_SIZE) {
            let entries: Vec<_> =
                batch.par_iter().map(|face| face.map(|face| (self.compute_key(face), face))).collect();
            indices.extend(entries.into_iter().map(|entry| {
                let (key, face) = entry?;
                let next_index = (BACKGROUND_SPRITE_COUNT + cache.len()) as u32;
                Some(cache.entry(key).or_insert((next_index, face)).0)
            }));
        }
        let mut entries: Vec<_> = cache.into_iter().collect();
        entries.sort_unstable_by_key(|&(_, (index, _))| index);

        let sprite_area = self.sprite_size * self.sprite_size;
        let mut pixels = vec![0; (BACKGROUND_SPRITE_COUNT + entries.len()) * sprite_area];
        let (background_sprites, face_sprites) = pixels.split_at_mut(BACKGROUND_SPRITE_COUNT * sprite_area);
        let background = srgb::pack_scalar(self.environment.background.as_vec3());
        for (sprite, triangle_index) in background_sprites.chunks_mut(sprite_area).zip(0..) {
            rasterize_triangle(triangle_index, self.sprite_size)
                .for_each(|(pixel, _)| sprite[pixel] = background);
        }
        face_sprites
            .par_chunks_mut(sprite_area)
            .zip(entries)
            .for_each(|(sprite, (key, (_, face)))| self.shade_sprite(&key, face, sprite));
        BakedSprites { indices, pixels }
    }

    fn compute_key(&self, face: HalfFace) -> SpriteKey {
        let voxels = &self.grid.voxels;
        let cell = face.cell();
        let material = voxels.slot(cell).expect("a half face belongs to a filled cell");
        let [normal, tangent, bitangent] = face.basis();

        let mut texture_phase = [0; 3];
        if let Some(Texture { mapping: Mapping::Projected(to_texture), .. }) =
            self.grid.materials[material as usize].texture
        {
            let corner = to_texture.transform_point3(self.grid.transform.transform_point3(cell.as_dvec3()));
            texture_phase = corner.to_array().map(|coordinate| (coordinate * 65536.0).round() as i64 as u16);
        }
        let mut occupancy = 0;
        for bit in (0..9).filter(|_| self.effects.has(Effect::Occlusion)) {
            let neighbor = cell + normal + tangent * (bit % 3 - 1) + bitangent * (bit / 3 - 1);
            occupancy |= u16::from(voxels.slot(neighbor).is_some()) << bit;
        }
        let corner_irradiance = [[0.01, 0.01], [0.99, 0.01], [0.01, 0.99], [0.99, 0.99]].map(|[u, v]| {
            self.compute_point_irradiance(
                cell + normal,
                normal,
                tangent.as_dvec3() * u + bitangent.as_dvec3() * v,
            )
        });
        let tables =
            self.occluder_tables.iter().map(|tables| tables[usize::from(face.triangle_index)].as_ref());
        let shadows = tables
            .map(|table| table.map(|table| table.compute_shadow(voxels, cell)).unwrap_or_default())
            .collect();
        SpriteKey {
            triangle_index: face.triangle_index,
            material,
            texture_phase,
            occupancy,
            corner_irradiance,
            shadows,
        }
    }

    /// Returns the quantised irradiance from point lights, at `offset` on the face behind the empty `front_cell`.
    fn compute_point_irradiance(&self, front_cell: IVec3, normal: IVec3, offset: DVec3) -> [u16; 3] {
        let point = front_cell.as_dvec3() + offset;
        let unit_albedo_bsdf =
            Bsdf { albedo: Triple::from_scalar(1.0), normal: Triple::splat(normal.as_vec3()) };
        let mut irradiance = Triple::<f32>::from_scalar(0.0);
        for DeltaLight { light, weight, direction_or_position } in &self.point_lights {
            if !(self.effects.casts_shadows()
                && test_occlusion(&self.grid.voxels, front_cell, point, *direction_or_position))
            {
                let sample = light.sample(Triple::splat((point * self.cell_size).as_vec3()));
                irradiance = shade_direct(irradiance, &unit_albedo_bsdf, &sample, *weight);
            }
        }
        Vec3::from(irradiance).to_array().map(|channel| (channel.sqrt() * IRRADIANCE_STEPS + 0.5) as u16)
    }

    fn shade_sprite(&self, key: &SpriteKey, face: HalfFace, sprite: &mut [u32]) {
        let [normal, tangent, bitangent] = face.basis().map(|axis| axis.as_vec3());
        let normal = Triple::<f32>::splat(normal);
        let corners = key.corner_irradiance.map(|channels| {
            Vec3::from(channels.map(|channel| (f32::from(channel) / IRRADIANCE_STEPS).powi(2)))
        });
        let ao_radius = (self.environment.occlusion_radius / self.cell_size) as f32;
        for (pixel, local_point) in rasterize_triangle(key.triangle_index, self.sprite_size) {
            let [u, v] = [tangent, bitangent].map(|axis| axis.dot(local_point.as_vec3()));
            let ao_visibility =
                compute_face_ao([u, v], ao_radius, |[i, j]| key.occupancy >> (i + 3 * j + 4) & 1 != 0);
            let point_irradiance = corners[0].lerp(corners[1], u).lerp(corners[2].lerp(corners[3], u), v);
            let ambient = self.environment.ambient.as_vec3() * ao_visibility + point_irradiance;

            let position = Triple::splat(((face.cell().as_dvec3() + local_point) * self.cell_size).as_vec3());
            let surface = SurfaceInteraction::new(position, normal, SimdInt::splat(key.material as i32));
            let bsdf =
                Bsdf { albedo: self.materials.evaluate_uniform(key.material, &surface).albedo, normal };
            let mut radiance = shade_ambient(&bsdf, Triple::splat(ambient));
            for (DeltaLight { light, weight, .. }, shadow) in self.directional_lights.iter().zip(&key.shadows)
            {
                if !shadow.contains(pixel) {
                    radiance = shade_direct(radiance, &bsdf, &light.sample(position), *weight);
                }
            }
            sprite[pixel] = srgb::pack_scalar(radiance.into());
        }
    }
}
