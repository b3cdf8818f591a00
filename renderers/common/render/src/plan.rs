//! The conversions and approximations that a technique declares for a scene, and its errors.

use std::borrow::Cow;

/// How a technique renders a scene.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    /// The geometry conversions; empty if it renders the scene natively.
    pub conversions: Vec<Conversion>,
    /// The approximate methods, such as "shadow maps".
    pub approximations: Vec<&'static str>,
}

/// A change of geometric representation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conversion {
    /// Such as "meshes to voxels", with the resolution of a lossy conversion.
    pub name: Cow<'static, str>,
    /// Whether the surface is preserved exactly.
    pub lossless: bool,
}

impl Plan {
    /// Whether the image must equal the reference image.
    pub fn is_exact(&self) -> bool {
        self.approximations.is_empty() && self.conversions.iter().all(|conversion| conversion.lossless)
    }

    /// Appends the entries of `other` that are not present yet.
    pub fn merge(&mut self, other: Self) {
        extend_unique(&mut self.conversions, other.conversions);
        extend_unique(&mut self.approximations, other.approximations);
    }
}

fn extend_unique<T: PartialEq>(list: &mut Vec<T>, items: Vec<T>) {
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}

/// The reason that a technique does not support a scene, as a clause that can follow its name and a colon.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Declined(pub String);

/// Why a session produced no image.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RenderError {
    /// The technique or the adapter does not support the request.
    #[error(transparent)]
    Unsupported(#[from] Declined),
    /// There is no adapter, or the device was lost, ran out of memory or rejected a command.
    #[error("{0}")]
    Device(String),
}
