//! The stored formats of renderbench, and safe writing of output files.
//!
//! A [`Run`] is one `results.json`. It keeps every timed frame, and all summaries and ranks are computed from those
//! frames on demand: the stored summaries serve external tools and are ignored on reading.

mod case;
mod error_limit;
mod files;
mod output;
mod run;
mod signature;
pub mod statistics;
mod timings;

pub use case::{Case, Conversion, ISOMETRIC_VIEW_SUFFIX, ImagePaths, Score, Settings, Status};
pub use error_limit::{DEFAULT_MAX_ERROR, ErrorLimit};
pub use files::{Error, read_json, to_safe_file_name, with_format_version, write_atomically, write_json};
pub use output::{OutputDirectory, check_output_file};
pub use renderbench_model::Device;
pub use run::{Build, Machine, RESULTS_FILE, Run, Shard};
pub use timings::Timings;
