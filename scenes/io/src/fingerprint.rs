//! A content hash of a loaded scene. It covers every file and option that affects the image, and no comment, name
//! or path.
//!
//! Stored results identify a scene by this hash, so its input is a frozen format. That includes the type and field
//! names in the string literals below, which must not follow renames in the code.

use std::collections::HashMap;
use std::sync::Arc;

use bytemuck::{Pod, cast_slice};
use glam::DVec3;
use renderbench_model::{
    Camera, CsgOperator, Effects, Fog, Geometry, Glow, InstanceGrid, Light, LightKind, Mapping, Material,
    Part, Primitive, SceneEnvironment, Solid, World,
};
use xxhash_rust::xxh3::Xxh3Default;

#[derive(Default)]
pub struct FingerprintHasher {
    hasher: Xxh3Default,
    /// Maps the address of a shared allocation to its index in order of first use, so that it is hashed once.
    shared_indices: HashMap<usize, u64>,
}

impl FingerprintHasher {
    pub fn finish(&self) -> String {
        format!("{:016x}", self.hasher.digest())
    }

    pub fn write_effects(&mut self, effects: Effects) {
        self.write_text(&format!("\"{effects}\""));
    }

    pub fn write_environment(&mut self, environment: &SceneEnvironment) {
        self.write_text(&environment.encode());
    }

    pub fn write_world(&mut self, world: &World) {
        self.shared_indices.clear();
        world.materials().iter().for_each(|material| self.write_material(material));
        world.parts().iter().for_each(|part| self.write_part(part));
    }

    fn write_text(&mut self, text: &str) {
        self.write_slice(text.as_bytes());
    }

    fn write_slice<T: Pod>(&mut self, values: &[T]) {
        self.hasher.update(&(values.len() as u64).to_le_bytes());
        self.hasher.update(cast_slice(values));
    }

    /// Hashes the index of the allocation at `address`. Returns whether this is its first use.
    fn write_reference(&mut self, address: usize) -> bool {
        let next_index = self.shared_indices.len() as u64;
        let index = *self.shared_indices.entry(address).or_insert(next_index);
        self.write_slice(&[index]);
        index == next_index
    }

    fn write_material(&mut self, Material { color, reflect, transmit, ior, texture }: &Material) {
        self.write_slice(&[color.x, color.y, color.z, *reflect, *transmit, *ior]);
        let Some(texture) = texture else { return };
        if let Mapping::Projected(projection) = texture.mapping {
            self.write_slice(&projection.to_cols_array());
        }
        if self.write_reference(Arc::as_ptr(&texture.image).addr()) {
            self.write_slice(&[texture.image.width]);
            self.write_slice(&texture.image.texels);
        }
    }

    fn write_part(&mut self, Part { geometry, transform, materials, lattice }: &Part) {
        self.write_slice(&transform.to_cols_array());
        self.write_slice(materials);
        lattice.iter().for_each(|grid| self.write_text(&grid.encode()));
        if !self.write_reference(geometry.address()) {
            return;
        }
        match geometry {
            Geometry::Solid(solid) => self.write_solid(solid),
            Geometry::Mesh(mesh) => {
                self.write_slice(&mesh.positions);
                self.write_slice(&mesh.triangles);
                self.write_slice(&mesh.normals);
                self.write_slice(&mesh.uvs);
                self.write_slice(&mesh.colors);
                self.write_slice(&mesh.slots);
            }
            Geometry::Voxels(voxels) => {
                self.write_slice(&[voxels.size]);
                self.write_slice(&voxels.cells);
            }
            Geometry::Heightfield(heightfield) => {
                self.write_slice(&[heightfield.column_count]);
                self.write_slice(&heightfield.heights);
                self.write_slice(&heightfield.colors);
            }
        }
    }

    fn write_solid(&mut self, solid: &Solid) {
        match solid {
            Solid::Primitive { primitive, rounding, slot } => self.write_text(&format!(
                "Primitive {{ primitive: {}, rounding: {rounding:?}, slot: {slot} }}",
                primitive.encode()
            )),
            Solid::Csg { operator, blend, children } => {
                let operator = match operator {
                    CsgOperator::Union => "Union",
                    CsgOperator::Intersection => "Intersection",
                    CsgOperator::Difference => "Difference",
                };
                self.write_text(&format!("({operator}, {blend:?}, {})", children.len()));
                for child in children {
                    self.write_slice(&child.transform.to_cols_array());
                    self.write_solid(&child.solid);
                }
            }
        }
    }
}

/// The frozen text encoding of a small value. A float is its shortest round-trip decimal.
trait Encode {
    fn encode(&self) -> String;
}

impl<T: Encode> Encode for [T] {
    fn encode(&self) -> String {
        format!("[{}]", Vec::from_iter(self.iter().map(T::encode)).join(", "))
    }
}

impl Encode for DVec3 {
    fn encode(&self) -> String {
        format!("DVec3({:?}, {:?}, {:?})", self.x, self.y, self.z)
    }
}

impl Encode for SceneEnvironment {
    fn encode(&self) -> String {
        let Self { camera, lights, background, ambient, fog, occlusion_radius, glow: Glow { color, radius } } =
            self;
        let fog = match fog {
            Some(Fog { start, distance }) => {
                format!("Some(Fog {{ start: {start:?}, distance: {distance:?} }})")
            }
            None => "None".to_owned(),
        };
        format!(
            "Stage {{ camera: {}, lights: {}, background: {}, ambient: {}, fog: {fog}, \
             occlusion_radius: {occlusion_radius:?}, glow: Glow {{ color: {}, radius: {radius:?} }} }}",
            camera.encode(),
            lights.encode(),
            background.encode(),
            ambient.encode(),
            color.encode(),
        )
    }
}

impl Encode for Camera {
    fn encode(&self) -> String {
        let encode_pose = |position: DVec3, look_at: DVec3, up: DVec3| {
            format!("position: {}, look_at: {}, up: {}", position.encode(), look_at.encode(), up.encode())
        };
        match *self {
            Self::Perspective { position, look_at, up, fov } => {
                format!("Perspective {{ {}, fov: {fov:?} }}", encode_pose(position, look_at, up))
            }
            Self::Orthographic { position, look_at, up, height } => {
                format!("Orthographic {{ {}, height: {height:?} }}", encode_pose(position, look_at, up))
            }
            Self::Isometric { look_at, cells_across } => {
                format!("Isometric {{ look_at: {}, cells_across: {cells_across:?} }}", look_at.encode())
            }
        }
    }
}

impl Encode for Light {
    fn encode(&self) -> String {
        let Self { kind, color } = *self;
        let kind = match kind {
            LightKind::Directional { to_light, spread } => {
                format!("Sun {{ toward: {}, spread: {spread:?} }}", to_light.encode())
            }
            LightKind::Point { position, radius, falloff } => {
                format!("Point {{ position: {}, radius: {radius:?}, falloff: {falloff} }}", position.encode())
            }
        };
        format!("Light {{ source: {kind}, color: {} }}", color.encode())
    }
}

impl Encode for InstanceGrid {
    fn encode(&self) -> String {
        let Self { steps, counts } = self;
        let [x, y, z] = counts.to_array();
        format!("Lattice {{ steps: {}, counts: UVec3({x}, {y}, {z}) }}", steps.encode())
    }
}

impl Encode for Primitive {
    fn encode(&self) -> String {
        match self {
            Self::Plane => "Plane".to_owned(),
            Self::Sphere { radius } => format!("Sphere {{ radius: {radius:?} }}"),
            Self::Box { half_extent: [x, y, z] } => format!("Box {{ half: [{x:?}, {y:?}, {z:?}] }}"),
            Self::Cylinder { radius, half_height } => {
                format!("Cylinder {{ radius: {radius:?}, half_height: {half_height:?} }}")
            }
            Self::Cone { base_radius, top_radius, half_height } => {
                format!("Cone {{ base: {base_radius:?}, top: {top_radius:?}, half_height: {half_height:?} }}")
            }
            Self::Capsule { radius, half_height } => {
                format!("Capsule {{ radius: {radius:?}, half_height: {half_height:?} }}")
            }
            Self::Torus { major, minor } => format!("Torus {{ major: {major:?}, minor: {minor:?} }}"),
            Self::Octahedron { radius } => format!("Octahedron {{ radius: {radius:?} }}"),
            Self::Menger { half_extent, level } => {
                format!("Menger {{ half: {half_extent:?}, level: {level} }}")
            }
            Self::Mandelbulb { power, iterations } => {
                format!("Mandelbulb {{ power: {power:?}, iterations: {iterations} }}")
            }
        }
    }
}
