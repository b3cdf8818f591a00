//! The window and its event loop. The window system's libraries are loaded only when it opens.

use std::io;
use std::num::NonZeroU32;
use std::rc::Rc;
use std::time::Instant;

use anyhow::{Context as _, Result, anyhow};
use glam::DVec2;
use renderbench_model::Size;
use softbuffer::{Context, SoftBufferError, Surface};
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::{KeyEvent, MouseButton, MouseScrollDelta, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::{Key, NamedKey};
use winit::window::{Window, WindowId};

use crate::state::ViewerState;

const ESCAPE: char = '\x1b';
const PIXELS_PER_SCROLL_LINE: f64 = 40.0;

/// Runs the viewer until its window is closed. `print` receives the camera's JSON whenever the user presses P.
pub fn open_window(state: ViewerState, print: impl FnMut(String) -> io::Result<()>) -> Result<()> {
    let event_loop = create_event_loop()?;
    let mut application = Application {
        state,
        print,
        surface: None,
        previous_frame_start: None,
        cursor_position: None,
        is_dragging: false,
        result: Ok(()),
    };
    event_loop.run_app(&mut application)?;
    application.result
}

fn create_event_loop() -> Result<EventLoop<()>> {
    const NO_DISPLAY: &str = "cannot open a window: no display is available";
    #[cfg(target_os = "linux")]
    {
        let has_display = std::env::var_os("DISPLAY").is_some_and(|name| !name.is_empty());
        anyhow::ensure!(has_display, "{NO_DISPLAY} (DISPLAY is unset or empty)");
        // winit panics if this library is missing.
        xkbcommon_dl::x11::xkbcommon_x11_option()
            .context("cannot open a window: libxkbcommon-x11 is missing")?;
    }
    // winit prefixes its message with a location in its own source.
    let strip_location =
        |message: String| anyhow!("{}", message.split_once(": ").map_or(&*message, |(_, cause)| cause));
    EventLoop::new().map_err(|error| strip_location(error.to_string())).context(NO_DISPLAY)
}

struct Application<P> {
    state: ViewerState,
    print: P,
    surface: Option<Surface<Rc<Window>, Rc<Window>>>,
    /// `None` while redrawing is suspended.
    previous_frame_start: Option<Instant>,
    cursor_position: Option<DVec2>,
    is_dragging: bool,
    result: Result<()>,
}

impl<P: FnMut(String) -> io::Result<()>> Application<P> {
    fn create_window(&mut self, event_loop: &ActiveEventLoop) -> Result<()> {
        let Size { width, height } = self.state.size();
        let attributes = Window::default_attributes().with_inner_size(PhysicalSize::new(width, height));
        let window = Rc::new(event_loop.create_window(attributes.with_title("renderbench"))?);
        let context = Context::new(window.clone()).map_err(convert_surface_error)?;
        self.surface = Some(Surface::new(&context, window).map_err(convert_surface_error)?);
        Ok(())
    }

    fn present_frame(&mut self) -> Result<()> {
        let Some(surface) = &mut self.surface else { return Ok(()) };
        let window = surface.window().clone();
        let now = Instant::now();
        let PhysicalSize { width, height } = window.inner_size();
        let [Some(surface_width), Some(surface_height)] = [width, height].map(NonZeroU32::new) else {
            return Ok(());
        };
        self.state.set_size(Size { width, height });
        self.state.advance_time(self.previous_frame_start.map_or(0.0, |start| (now - start).as_secs_f64()));
        let frame = self.state.render_frame();

        window.set_title(&format!("renderbench · {}", frame.status));
        surface.resize(surface_width, surface_height).map_err(convert_surface_error)?;
        let mut buffer = surface.buffer_mut().map_err(convert_surface_error)?;
        for (pixel, &image::Rgb([red, green, blue])) in buffer.iter_mut().zip(frame.image.pixels()) {
            *pixel = u32::from_be_bytes([0, red, green, blue]);
        }
        buffer.present().map_err(convert_surface_error)?;

        // After an error, redrawing is suspended until there is input that could change the result.
        let should_redraw = frame.is_rendered || self.state.has_pressed_keys();
        self.previous_frame_start = should_redraw.then_some(now);
        if should_redraw {
            window.request_redraw();
        }
        Ok(())
    }

    fn handle_event(&mut self, event_loop: &ActiveEventLoop, event: WindowEvent) -> Result<()> {
        match event {
            WindowEvent::RedrawRequested => return self.present_frame(),
            WindowEvent::CloseRequested | WindowEvent::Destroyed => event_loop.exit(),
            WindowEvent::KeyboardInput {
                event: KeyEvent { logical_key, state, repeat: false, .. }, ..
            } => match key_to_char(&logical_key) {
                Some(ESCAPE) => event_loop.exit(),
                Some(key) if state.is_pressed() => {
                    self.state.press_key(key).map_or(Ok(()), &mut self.print)?
                }
                Some(key) => self.state.release_key(key),
                None => {}
            },
            WindowEvent::MouseInput { button: MouseButton::Left, state, .. } => {
                self.is_dragging = state.is_pressed()
            }
            WindowEvent::CursorMoved { position, .. } => {
                let position = DVec2::new(position.x, position.y);
                let Some(previous) = self.cursor_position.replace(position).filter(|_| self.is_dragging)
                else {
                    return Ok(());
                };
                self.state.drag_camera(position - previous);
            }
            WindowEvent::MouseWheel { delta, .. } => self.state.adjust_speed(match delta {
                MouseScrollDelta::LineDelta(_, lines) => lines.into(),
                MouseScrollDelta::PixelDelta(pixels) => pixels.y / PIXELS_PER_SCROLL_LINE,
            }),
            _ => {}
        }
        if let Some(surface) = &self.surface {
            surface.window().request_redraw();
        }
        Ok(())
    }

    fn exit_on_error(&mut self, event_loop: &ActiveEventLoop, result: Result<()>) {
        if result.is_err() && !event_loop.exiting() {
            self.result = result;
            event_loop.exit();
        }
    }
}

impl<P: FnMut(String) -> io::Result<()>> ApplicationHandler for Application<P> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        let result = self.create_window(event_loop);
        self.exit_on_error(event_loop, result);
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let result = self.handle_event(event_loop, event);
        self.exit_on_error(event_loop, result);
    }
}

fn key_to_char(key: &Key) -> Option<char> {
    match key {
        Key::Named(NamedKey::ArrowLeft) => Some('←'),
        Key::Named(NamedKey::ArrowUp) => Some('↑'),
        Key::Named(NamedKey::ArrowRight) => Some('→'),
        Key::Named(NamedKey::ArrowDown) => Some('↓'),
        _ => key.to_text()?.chars().next().map(|character| character.to_ascii_lowercase()),
    }
}

fn convert_surface_error(error: SoftBufferError) -> anyhow::Error {
    anyhow!("cannot present to the window: {error}")
}
