//! The scene file, model importers, built-in scenes and the automatic camera.

mod build;
mod builtin;
mod compile;
mod components;
mod environment;
mod error;
mod file;
mod fingerprint;
mod framing;
mod graph;
mod hull;
pub mod import;
mod inspect;
mod load;
mod model;
mod node;
mod options;
mod room;
mod scene;
mod starter;
mod validation;

pub use builtin::{BUILTINS, Builtin, COMPLEXITY_RANGE, Suite};
pub use error::SceneError;
pub use file::schema;
pub use inspect::{Extent, Inspection};
pub use model::{ImportStatistics, Model};
pub use options::{CameraKind, LoadOptions, Up};
pub use scene::Scene;
pub use starter::generate_starter_scene;
