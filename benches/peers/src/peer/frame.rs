//! The loaded scene from which every peer builds its payload.

use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use glam::{DAffine3, DVec3};
use renderbench_io::Scene;
use renderbench_measure::protocol::Job;
use renderbench_model::{Effect, Effects, Geometry, LightKind, Part, Size, View, Voxels, World, encode_srgb};
use renderbench_render::Declined;
use renderbench_session::Options;

/// A static scene at one image size.
pub struct StaticFrame {
    pub job: Job,
    pub world: Arc<World>,
    pub view: View,
    pub effects: Effects,
}

pub struct DirectionalLight {
    pub to_light: DVec3,
    pub color: DVec3,
}

impl StaticFrame {
    /// Fails with [`Declined`] for the features that no peer supports.
    pub fn load(job: Job) -> Result<Self> {
        let scene = Scene::load(&job.scene, &job.load).map_err(|error| anyhow!("{error}"))?;
        let world = scene.world(0.0);
        let size = Size { width: job.width, height: job.height };
        let view = Options { size, ..Options::default() }.create_view(&scene, &world, 0.0);
        ensure!(scene.duration() == 0.0, supports_only("static scenes"));
        ensure!(job.samples == 1, supports_only(&format!("1 sample per pixel, not {}", job.samples)));
        ensure!(view.environment.fog.is_none(), supports_only("scenes without fog"));
        ensure!(
            world.materials().iter().all(|material| material.texture.is_none()),
            supports_only("untextured materials")
        );
        Ok(Self { effects: job.effects.parse().map_err(|error| anyhow!("{error}"))?, job, world, view })
    }

    /// Fails with [`Declined`] if an enabled effect is not in `supported`.
    pub fn check_effects(&self, supported: &[Effect]) -> Result<()> {
        match self.effects.iter().find(|effect| !supported.contains(effect)) {
            Some(effect) => {
                Err(Declined(format!("this peer does not support the effect `{}`", effect.name())).into())
            }
            None => Ok(()),
        }
    }

    /// Every instance of every part, with its transform to driver space: world space relative to `World::origin`.
    pub fn instances(&self) -> impl Iterator<Item = (&Part, DAffine3)> {
        let to_driver = DAffine3::from_translation(-self.world.origin());
        let parts = self.world.parts().iter();
        parts.flat_map(move |part| {
            part.instance_transforms().map(move |to_world| (part, to_driver * to_world))
        })
    }

    /// The camera position in driver space.
    pub fn camera_position(&self) -> DVec3 {
        self.view.camera.position - self.world.origin()
    }

    /// The centre of pixel (0, 0) relative to the camera position: the unnormalised ray direction of a perspective
    /// camera, or the ray origin's offset for an orthographic one.
    pub fn first_pixel(&self) -> DVec3 {
        let camera = &self.view.camera;
        camera.top_left + (camera.pixel_step_x + camera.pixel_step_y) / 2.0
    }

    pub fn get_single_light(&self) -> Result<DirectionalLight> {
        match self.view.environment.lights[..] {
            [light] if let LightKind::Directional { to_light, .. } = light.kind => {
                Ok(DirectionalLight { to_light, color: light.color })
            }
            _ => Err(supports_only("scenes whose only light is directional").into()),
        }
    }

    pub fn get_single_grid(&self) -> Result<(&Part, &Voxels)> {
        match self.world.parts() {
            [part @ Part { geometry: Geometry::Voxels(voxels), transform, lattice: None, .. }]
                if *transform == DAffine3::IDENTITY =>
            {
                Ok((part, voxels))
            }
            _ => Err(supports_only("a single untransformed voxel grid").into()),
        }
    }

    /// The albedo of each material.
    pub fn albedos(&self) -> Vec<DVec3> {
        self.world.materials().iter().map(|material| material.color).collect()
    }
}

/// Creates the error that reports a scene as unsupported.
pub fn supports_only(feature: &str) -> Declined {
    Declined(format!("this peer supports only {feature}"))
}

/// Encodes a linear colour in the drivers' pixel format, sRGB RGBX8.
pub fn encode_pixel(linear: DVec3) -> u32 {
    let [red, green, blue] = linear.to_array().map(encode_srgb);
    u32::from_le_bytes([red, green, blue, 0])
}
