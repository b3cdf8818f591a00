//! Renders the same scenes with six techniques, verifies the images and ranks the techniques by speed.
//!
//! This library exposes the parts of the `renderbench` command: use it to render a scene, to read results, or to
//! benchmark a new technique with [`measure::serve`].
//!
//! ```
//! use renderbench::core::{Options, Session};
//! use renderbench::scenes::{LoadOptions, Scene, Size};
//!
//! let scene = Scene::load("shapes", &LoadOptions::default())?;
//! let technique = renderbench::measure::registry::find("raytrace")?;
//! let options = Options { size: Size { width: 64, height: 36 }, ..Options::default() };
//! let mut session = Session::new(technique, scene.into(), options)?;
//! let counters = session.draw(0.0)?;
//! assert!(counters.get("eye_hits") > Some(0));
//! assert_eq!(session.frame().pixels().len(), 64 * 36);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

/// The renderer API: techniques, sessions, ray packets and shading.
pub mod core {
    pub use renderbench_geometry::shapes;
    pub use renderbench_model::{Device, View};
    pub use renderbench_render::*;
    pub use renderbench_session::*;
    pub use renderbench_shading as shading;
    pub use renderbench_simd as lanes;
    pub use renderbench_simd::{Simd, dispatch};
}

/// Benchmarking in worker processes, and the techniques of this build.
pub mod measure {
    pub use renderbench_cli::serve;
    pub use renderbench_measure::*;
    pub use renderbench_registry as registry;
}

/// The scene model, scene files and importers.
pub mod scenes {
    pub use renderbench_io::*;
    pub use renderbench_model::*;
}

pub use renderbench_analysis as analysis;
pub use renderbench_gpu as gpu;

pub use renderbench_report as report;
pub use renderbench_results as store;

/// Returns the version, commit, compiler and profile of this build.
pub fn build() -> store::Build {
    store::Build {
        version: env!("CARGO_PKG_VERSION").into(),
        commit: option_env!("RENDERBENCH_COMMIT").map(String::from),
        compiler: env!("RENDERBENCH_COMPILER").into(),
        profile: env!("RENDERBENCH_PROFILE").into(),
    }
}
