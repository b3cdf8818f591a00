//! The syntax of scene files: their keys, and the range of each number.

mod animated;
mod document;
mod number;
mod object;
mod schema;
mod text;
mod unique_map;

pub use animated::*;
pub use document::*;
pub use number::*;
pub use object::*;
pub use schema::schema;
pub use text::Text;
