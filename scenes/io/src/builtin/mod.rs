//! The built-in scenes. Each generates the JSON of a scene file from a seed and a complexity, so it uses only
//! features that users' files have. To add one, write a module here and list it in [`BUILTINS`].

mod blocks;
mod carved;
mod city;
mod common;
mod crowd;
mod generator;
mod glass;
mod knot;
mod mandelbulb;
mod maze;
mod menger;
mod morph;
mod shapes;
mod sphereflake;
mod terrain;
mod voxel_grid;

use serde_json::Value;

use self::generator::Generator;
use crate::file::{Document, Text};
use crate::{LoadOptions, SceneError};

/// Every built-in scene.
pub static BUILTINS: &[Builtin] = &[
    Builtin {
        name: "blocks",
        summary: "a voxel village under the isometric camera",
        suite: Suite::Default,
        generate: blocks::generate,
    },
    Builtin {
        name: "maze",
        summary: "a single-layer voxel maze in first person",
        suite: Suite::Default,
        generate: maze::generate,
    },
    Builtin {
        name: "shapes",
        summary: "primitives on a floor",
        suite: Suite::Default,
        generate: shapes::generate,
    },
    Builtin { name: "knot", summary: "a dense mesh", suite: Suite::Default, generate: knot::generate },
    Builtin {
        name: "sphereflake",
        summary: "thousands of mirror spheres",
        suite: Suite::Full,
        generate: sphereflake::generate,
    },
    Builtin {
        name: "glass",
        summary: "refraction among marbles",
        suite: Suite::Full,
        generate: glass::generate,
    },
    Builtin {
        name: "carved",
        summary: "CSG intersections and differences",
        suite: Suite::Full,
        generate: carved::generate,
    },
    Builtin {
        name: "morph",
        summary: "an animated smooth union of spheres and a cube",
        suite: Suite::Full,
        generate: morph::generate,
    },
    Builtin {
        name: "menger",
        summary: "infinitely repeated sponges, soft shadows",
        suite: Suite::Full,
        generate: menger::generate,
    },
    Builtin {
        name: "mandelbulb",
        summary: "a fractal whose power changes over time",
        suite: Suite::Full,
        generate: mandelbulb::generate,
    },
    Builtin {
        name: "city",
        summary: "infinitely repeated textured towers",
        suite: Suite::Full,
        generate: city::generate,
    },
    Builtin {
        name: "terrain",
        summary: "a heightfield from noise",
        suite: Suite::Full,
        generate: terrain::generate,
    },
    Builtin {
        name: "crowd",
        summary: "thousands of small primitives",
        suite: Suite::Full,
        generate: crowd::generate,
    },
];

/// The valid range of the complexity of a built-in scene.
pub const COMPLEXITY_RANGE: std::ops::RangeInclusive<f64> = 0.01..=100.0;

/// A scene that is generated from a seed and a complexity.
#[derive(Clone, Copy, Debug)]
pub struct Builtin {
    /// The name on the command line.
    pub name: &'static str,
    /// A short description of its content.
    pub summary: &'static str,
    /// The smallest suite that contains it.
    pub suite: Suite,
    generate: fn(&mut Generator) -> Value,
}

/// A set of built-in scenes. Each contains the preceding ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Suite {
    /// The scenes of a run without arguments.
    Default,
    /// Every built-in scene.
    Full,
}

impl Builtin {
    pub(crate) fn generate_document(&self, options: &LoadOptions) -> Result<Document, SceneError> {
        let complexity = options.complexity;
        if !COMPLEXITY_RANGE.contains(&complexity) {
            let (min, max) = COMPLEXITY_RANGE.into_inner();
            return Err(SceneError::Usage(format!(
                "the complexity must be from {min} to {max}, not {complexity}"
            )));
        }
        let mut generator = Generator::new(options.seed, complexity);
        // Round-trip through text, so that `Document` is monomorphised for only one deserialiser.
        let text = Text::new(&(self.generate)(&mut generator).to_string());
        let mut document = text.parse().map_err(|error| error.into_scene_error(self.name))?;
        document.objects.append(&mut generator.prebuilt_objects);
        Ok(document)
    }
}
