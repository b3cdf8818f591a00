//! The objects of a scene file. The doc comments are also the descriptions in the JSON Schema.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::animated::Animated;
use super::number::{
    Array3, Color, Fraction, Index, IterationCount, MengerLevel, NonNegative, Positive, Power, Real,
    SampleCount, Scale, Vector,
};
use super::unique_map::deserialize_unique_map;

/// The maximum depth of nested objects, including those reached through instances.
pub const MAX_NESTING_DEPTH: usize = 24;

pub fn describe_nesting_limit() -> String {
    format!("objects are nested more than {MAX_NESTING_DEPTH} deep")
}

/// A shape that is scaled, rotated, translated and then repeated.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "an object with a `shape`")]
pub struct Object {
    pub shape: Shape,
    /// A name from `materials`. It overrides a file's materials, and children without one inherit it.
    pub material: Option<String>,
    pub scale: Option<Animated<Scale>>,
    /// Degrees about the fixed X, then Y, then Z axis.
    pub rotate: Option<Animated<Vector>>,
    pub position: Option<Animated<Vector>>,
    pub repeat: Option<Repeat>,
}

/// Instances on a grid along the parent's axes.
#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Repeat {
    /// The spacing of instances on each axis.
    pub step: Vector,
    /// The instance count on each axis, including the object itself.
    pub count: Array3<Count>,
}

/// An instance count, or "endless" for all instances within the fog distance.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(expecting = "expected an integer or \"endless\"")]
pub enum Count {
    #[serde(rename = "endless")]
    Infinite,
    #[serde(untagged)]
    Finite(Index),
}

impl Repeat {
    /// The instance count on each axis, with an infinite axis counted as 1.
    pub fn finite_counts(&self) -> [u32; 3] {
        self.count.0.map(|count| if let Count::Finite(count) = count { count.0 } else { 1 })
    }

    pub fn is_infinite(&self) -> bool {
        self.count.0.contains(&Count::Infinite)
    }
}

/// A shape, centred on the origin unless stated otherwise. `rounding` is the edge radius; it does not offset the
/// faces.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Shape {
    /// The unbounded half-space below y = 0.
    Plane {},
    /// A sphere.
    Sphere { radius: Positive },
    /// `size` holds the full edge lengths.
    Box { size: Array3<Positive>, rounding: Option<NonNegative> },
    /// Along Y, capped.
    Cylinder { radius: Positive, height: Positive, rounding: Option<NonNegative> },
    /// The base is at -height/2 and the tip at +height/2.
    Cone { radius: Positive, height: Positive, rounding: Option<NonNegative> },
    /// Along Y; `height` is the distance between the centres of the caps.
    Capsule { radius: Positive, height: NonNegative },
    /// In the XZ plane.
    Torus { major: Positive, minor: Positive },
    /// The vertices are on the axes.
    Octahedron { radius: Positive, rounding: Option<NonNegative> },
    /// A Menger sponge with edge length `size` and `level` subdivisions.
    Menger { size: Positive, level: MengerLevel },
    /// A Mandelbulb, by default of power 8 and 8 iterations.
    Mandelbulb { power: Option<Animated<Power>>, iterations: Option<IterationCount> },
    /// CSG: the points inside any child.
    Union(CsgOperands),
    /// CSG: the points inside every child.
    Intersection(CsgOperands),
    /// CSG: the points inside the first child and no other.
    Difference(CsgOperands),
    /// Objects with a common transform. Unlike `union`, it keeps interior surfaces.
    Group { objects: Vec<Object> },
    /// An object from `definitions`. Instances share their geometry.
    Instance { of: String },
    /// A triangle mesh.
    Mesh(Box<Mesh>),
    /// Character x of `layers[y][z]` fills the unit cell from (x, y, z) with its material; `.` is empty.
    Voxels {
        layers: Vec<Vec<String>>,
        #[serde(deserialize_with = "deserialize_unique_map")]
        palette: BTreeMap<char, String>,
    },
    /// Terrain with its base at y = 0.
    Heightfield(Box<Terrain>),
    /// A model or another scene file, relative to this one.
    File { path: String },
}

/// CSG operands, folded from left to right.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct CsgOperands {
    pub objects: Vec<Object>,
    /// The width of the smooth minimum; 0 by default.
    pub blend: Option<Animated<NonNegative>>,
}

/// An indexed triangle mesh.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Mesh {
    pub vertices: Vec<Vector>,
    /// Zero-based indices into `vertices`. Front faces have counterclockwise winding.
    pub triangles: Vec<Array3<Index>>,
    /// One per vertex. Without them the mesh is flat-shaded.
    pub normals: Option<Vec<Vector>>,
    /// One per vertex; (0, 0) is the texture's top left corner.
    pub uvs: Option<Vec<[Real; 2]>>,
    /// One per vertex; they multiply the material's `color`.
    pub colors: Option<Vec<Color>>,
}

/// Heights over a rectangle.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Terrain {
    /// The width, maximum height and depth.
    pub size: Array3<Positive>,
    pub heights: Heights,
    /// A colour ramp: [fraction of the maximum height, colour] pairs in increasing order.
    #[serde(default)]
    pub colors: Vec<(Fraction, Color)>,
}

/// The source of the heights. They are normalised to the range from 0 to the height in `size`.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Heights {
    /// Fractal gradient noise. Each octave doubles the frequency and halves the amplitude.
    Noise {
        /// 0 by default.
        seed: Option<Index>,
        /// The sample count on each axis; 256 by default.
        samples: Option<SampleCount>,
        /// The lattice cells of the first octave across the terrain; 4 by default.
        frequency: Option<Positive>,
        /// 5 by default.
        octaves: Option<IterationCount>,
    },
    /// The first channel of a PNG or JPEG file, relative to the scene file. Its top row is at the minimum z.
    Image { path: String },
}
