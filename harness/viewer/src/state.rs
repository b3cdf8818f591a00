//! Input handling and frame rendering, independent of the window system.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use glam::{DVec2, DVec3};
use image::{Rgb, RgbImage, imageops};
use renderbench_analysis::format::format_number;
use renderbench_io::Scene;
use renderbench_measure::{RenderError, RunConfig, find_hardware_adapter, to_rgb_image};
use renderbench_model::{Camera, Device, Effect, Effects, Size};
use renderbench_registry as registry;
use renderbench_session::{Options, Session, Technique};
use renderbench_visualize::DebugView;
use renderbench_visualize::text::render_paragraph;

use crate::camera::{level_camera, move_camera, serialize_camera};

/// The keys that toggle [`Effect::ALL`], in order.
const EFFECT_KEYS: [char; 5] = ['z', 'x', 'c', 'v', 'b'];
const DEBUG_VIEWS: [Option<DebugView>; 4] =
    [None, Some(DebugView::Depth), Some(DebugView::Normal), Some(DebugView::Cost)];
/// The sliding window over which the frame rate is averaged.
const FRAME_RATE_WINDOW: Duration = Duration::from_secs(1);
const KEY_RADIANS_PER_SECOND: f64 = 1.5;
const DRAG_RADIANS_PER_PIXEL: f64 = 0.004;
/// In diagonals of the scene's AABB per second.
const INITIAL_SPEED: f64 = 0.2;
/// Limits the camera's motion in a slow frame. In seconds.
const MAX_TIME_STEP: f64 = 0.25;

/// The text that is drawn over the image.
#[derive(Clone, Copy)]
enum Overlay {
    StatusAndKeys,
    Status,
    Hidden,
}

#[derive(Clone, Copy)]
struct FrameTiming {
    start: Instant,
    render_time: Duration,
}

pub(crate) struct ViewerFrame {
    /// Includes the overlay.
    pub image: RgbImage,
    pub status: String,
    /// False if rendering failed or is unsupported, and `image` is a placeholder.
    pub is_rendered: bool,
}

/// The scene, camera, technique and input state of the viewer.
pub struct ViewerState {
    scene: Arc<Scene>,
    config: RunConfig,
    technique: &'static Technique,
    /// Follows the technique's name in the status line.
    device_suffix: &'static str,
    effects: Effects,
    debug_view_index: usize,
    /// `None` follows the scene's animated camera.
    camera_override: Option<Camera>,
    /// In scene units per second.
    speed: f64,
    time: f64,
    is_playing: bool,
    overlay: Overlay,
    pressed_keys: BTreeSet<char>,
    /// Created lazily, and dropped when a setting changes.
    session: Option<Session>,
    recent_frames: VecDeque<FrameTiming>,
}

impl ViewerState {
    /// Starts at time 0 with the scene's camera.
    pub fn new(scene: Scene, technique: &'static Technique, config: RunConfig) -> Self {
        let diagonal = Some(scene.world(0.0).bounds().size().length()).filter(|length| length.is_normal());
        Self {
            effects: config.options.effects.unwrap_or(scene.effects),
            scene: Arc::new(scene),
            device_suffix: match config.device {
                Device::Cpu => "",
                Device::Gpu if find_hardware_adapter().is_some() => " (GPU)",
                Device::Gpu => " (software GPU)",
            },
            config,
            technique,
            debug_view_index: 0,
            camera_override: None,
            speed: diagonal.unwrap_or(10.0) * INITIAL_SPEED,
            time: 0.0,
            is_playing: true,
            overlay: Overlay::StatusAndKeys,
            pressed_keys: BTreeSet::new(),
            session: None,
            recent_frames: VecDeque::new(),
        }
    }

    pub(crate) fn size(&self) -> Size {
        self.config.options.size
    }

    fn camera(&self) -> Camera {
        self.camera_override.unwrap_or_else(|| self.scene.environment(self.time).camera)
    }

    pub(crate) fn has_pressed_keys(&self) -> bool {
        !self.pressed_keys.is_empty()
    }

    pub(crate) fn set_size(&mut self, size: Size) {
        if size != self.size() {
            self.config.options.size = size;
            self.invalidate_session();
        }
    }

    fn invalidate_session(&mut self) {
        self.session = None;
        self.recent_frames.clear();
    }

    /// Handles a key press; the arrow keys are `←↑→↓`. Returns the text to print, if any.
    pub(crate) fn press_key(&mut self, key: char) -> Option<String> {
        self.pressed_keys.insert(key);
        if let Some((_, toggled)) = list_effect_keys().find(|&(binding, _)| binding == key) {
            let is_enabled = |&effect: &Effect| self.effects.has(effect) != (effect == toggled);
            self.effects = Effect::ALL.into_iter().filter(is_enabled).collect();
            self.invalidate_session();
        }
        if let Some((_, technique)) =
            list_technique_keys(self.config.device).find(|&(binding, _)| binding == key)
        {
            self.technique = technique;
            self.invalidate_session();
        }
        match key {
            'm' => self.debug_view_index = (self.debug_view_index + 1) % DEBUG_VIEWS.len(),
            'h' => {
                self.overlay = match self.overlay {
                    Overlay::StatusAndKeys => Overlay::Status,
                    Overlay::Status => Overlay::Hidden,
                    Overlay::Hidden => Overlay::StatusAndKeys,
                }
            }
            'l' => self.camera_override = Some(level_camera(self.camera())),
            'r' => self.camera_override = None,
            ' ' => self.is_playing = !self.is_playing,
            'p' => return Some(serialize_camera(self.camera()).to_string()),
            _ => {}
        }
        None
    }

    pub(crate) fn release_key(&mut self, key: char) {
        self.pressed_keys.remove(&key);
    }

    pub(crate) fn drag_camera(&mut self, delta_pixels: DVec2) {
        let rotation = delta_pixels * DVec2::new(DRAG_RADIANS_PER_PIXEL, -DRAG_RADIANS_PER_PIXEL);
        self.camera_override = Some(move_camera(self.camera(), rotation, DVec3::ZERO, 0.0));
    }

    pub(crate) fn adjust_speed(&mut self, scroll_lines: f64) {
        self.speed = (self.speed * 1.25f64.powf(scroll_lines)).clamp(1e-9, 1e12);
    }

    /// Advances the animation, and moves the camera according to the pressed keys.
    pub(crate) fn advance_time(&mut self, delta_seconds: f64) {
        if self.is_playing && self.scene.duration() > 0.0 {
            self.time = (self.time + delta_seconds) % self.scene.duration();
        }
        let read_axis = |keys: [char; 2]| {
            let [negative, positive] = keys.map(|key| f64::from(self.pressed_keys.contains(&key)));
            (positive - negative) * delta_seconds.min(MAX_TIME_STEP)
        };
        let rotation = DVec2::from([['←', '→'], ['↓', '↑']].map(read_axis)) * KEY_RADIANS_PER_SECOND;
        let movement = DVec3::from([['a', 'd'], ['q', 'e'], ['s', 'w']].map(read_axis));
        if rotation != DVec2::ZERO || movement != DVec3::ZERO {
            self.camera_override = Some(move_camera(self.camera(), rotation, movement, self.speed));
        }
    }

    fn render_image(&mut self) -> Result<RgbImage, RenderError> {
        let session = match &mut self.session {
            Some(session) => session,
            None => {
                let options = Options {
                    effects: Some(self.effects),
                    ..self.config.create_options(self.technique.name)
                };
                let scene = Arc::new(self.scene.with_camera(self.camera_override));
                self.session.insert(Session::new(self.technique, scene, options)?)
            }
        };
        session.set_camera_override(self.camera_override, self.time)?;
        let start = Instant::now();
        self.recent_frames
            .push_back(FrameTiming { start, render_time: session.time_frames(&[self.time])?[0] });
        self.recent_frames.retain(|frame| start - frame.start < FRAME_RATE_WINDOW);
        Ok(match DEBUG_VIEWS[self.debug_view_index] {
            Some(view) => view.render(session, self.time, None)?.overlay_legend(),
            None => to_rgb_image(session.read_back()?),
        })
    }

    /// Formats the technique's frame rate, as `run` measures it, and the rate that includes presentation.
    fn format_frame_rates(&self) -> String {
        let render_time: Duration = self.recent_frames.iter().map(|frame| frame.render_time).sum();
        let wall_time = self.recent_frames.front().map_or(render_time, |frame| frame.start.elapsed());
        let [render_fps, present_fps] = [render_time, wall_time]
            .map(|time| format_number(self.recent_frames.len() as f64 / time.as_secs_f64()));
        format!("{render_fps} FPS rendered, {present_fps} presented")
    }

    pub(crate) fn render_frame(&mut self) -> ViewerFrame {
        let result = self.render_image();
        let outcome = match &result {
            Ok(_) => self.format_frame_rates(),
            Err(RenderError::Unsupported(reason)) => format!("unsupported: {reason}"),
            Err(error) => format!("failed: {error}"),
        };
        let size = self.size();
        let status =
            format!("{}{} · {size} · {} · {outcome}", self.technique.name, self.device_suffix, self.effects);
        let is_rendered = result.is_ok();
        let mut image =
            result.unwrap_or_else(|_| RgbImage::from_pixel(size.width, size.height, Rgb([48; 3])));
        let text = match self.overlay {
            Overlay::StatusAndKeys => Some(format!("{status}\n{}", format_key_bindings(self.config.device))),
            Overlay::Hidden if is_rendered => None,
            Overlay::Status | Overlay::Hidden => Some(status.clone()),
        };
        if let Some(text) = text {
            imageops::replace(&mut image, &render_paragraph(&text, size.width.min(720), 8), 0, 0);
        }
        ViewerFrame { image, status, is_rendered }
    }
}

fn list_effect_keys() -> impl Iterator<Item = (char, Effect)> {
    EFFECT_KEYS.into_iter().zip(Effect::ALL)
}

fn list_technique_keys(device: Device) -> impl Iterator<Item = (char, &'static Technique)> {
    ('1'..='9').zip(registry::list_all().filter(move |technique| technique.supports_device(device)))
}

fn format_key_bindings(device: Device) -> String {
    // A no-break space keeps each key on the line of its name.
    let format_binding = |key: char, name: &str| format!("{}\u{A0}{name}", key.to_uppercase());
    let techniques = list_technique_keys(device).map(|(key, technique)| format_binding(key, technique.name));
    let effects = list_effect_keys().map(|(key, effect)| format_binding(key, effect.name()));
    format!(
        "{}\n{}\nW A S D Q E move · arrows or drag rotate · wheel speed · L level · R reset camera\n\
         M depth, normal, cost · Space pause · P print camera · H overlay · Esc quit",
        techniques.collect::<Vec<_>>().join(" · "),
        effects.collect::<Vec<_>>().join(" · "),
    )
}
