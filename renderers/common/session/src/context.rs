//! The device-independent state of a session.

use std::sync::Arc;

use renderbench_io::Scene;
use renderbench_model::{View, World};
use renderbench_render::RenderSettings;

use crate::options::Options;
use crate::technique::Technique;

pub(crate) struct Context {
    pub technique: &'static Technique,
    pub scene: Arc<Scene>,
    pub options: Options,
    pub settings: RenderSettings,
}

/// The scene at one animation time.
pub(crate) struct Snapshot {
    pub world: Arc<World>,
    pub view: View,
}

impl Context {
    pub fn evaluate(&self, time: f64) -> Snapshot {
        let world = self.scene.world(time);
        Snapshot { view: self.options.create_view(&self.scene, &world, time), world }
    }
}
