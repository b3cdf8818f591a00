//! `view`, driven by keyboard and mouse events on a private Xvfb server.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use image::{Rgb, RgbImage};
use serde_json::Value;

use crate::Sandbox;

const TIMEOUT: Duration = Duration::from_secs(60);
const SCENE: &str = r#"{
  "camera": {"perspective": {"position": [0, 2, 5], "look_at": [0, 1, 0], "fov": 45}},
  "lights": [{"sun": {"toward": [0.5, 0.8, 0.4]}}],
  "objects": [{"shape": {"plane": {}}}, {"shape": {"sphere": {"radius": 1}}, "position": [0, 1, 0]}]
}"#;

/// Terminates the child process on drop.
struct ChildGuard(Child);

impl ChildGuard {
    fn spawn(command: &mut Command) -> Self {
        Self(command.stdout(Stdio::piped()).spawn().unwrap_or_else(|error| panic!("{command:?}: {error}")))
    }

    fn read_line(&mut self) -> String {
        BufReader::new(self.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap()
    }
}

impl Drop for ChildGuard {
    /// Sends SIGTERM instead of SIGKILL, so that the X server removes its socket.
    fn drop(&mut self) {
        if self.0.try_wait().is_ok_and(|status| status.is_none()) {
            let _ = Command::new("sh").args(["-c", &format!("kill {}", self.0.id())]).status();
            let _ = self.0.wait();
        }
    }
}

#[track_caller]
fn wait_until(description: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < TIMEOUT, "timed out waiting for: {description}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Reads the top-left `width`×`height` pixels of Xvfb's framebuffer, which is an XWD file.
fn capture_screen(sandbox: &Sandbox, (width, height): (u32, u32)) -> RgbImage {
    let file = std::fs::read(sandbox.path("Xvfb_screen0")).unwrap();
    let read_header_field = |index: usize| u32::from_be_bytes(file.as_chunks().0[index]);
    let (header_size, pitch, color_count) =
        (read_header_field(0), read_header_field(12), read_header_field(19));
    RgbImage::from_fn(width, height, |x, y| {
        let pixel = &file[(header_size + 12 * color_count + y * pitch + 4 * x) as usize..];
        Rgb([pixel[2], pixel[1], pixel[0]])
    })
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn the_viewer_handles_input_and_prints_the_camera_of_the_displayed_image() {
    let sandbox = Sandbox::new();
    sandbox.write("scene.json", SCENE);
    let options = ["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "400x300x24", "-fbdir"];
    let mut server = ChildGuard::spawn(Command::new("Xvfb").args(options).arg(sandbox.path("")));
    let display = format!(":{}", server.read_line());
    let mut viewer =
        ChildGuard::spawn(sandbox.create_command("view scene.json --size 320x180").env("DISPLAY", &display));
    let run_xdotool = |arguments: &str| {
        let output = Command::new("xdotool").args(arguments.split(' ')).env("DISPLAY", &display).output();
        String::from_utf8(output.expect("xdotool is installed").stdout).unwrap()
    };
    let wait_for_title = |expected: &str| {
        wait_until(expected, || run_xdotool("search --name ^renderbench getwindowname").contains(expected))
    };
    let mut read_camera = || {
        run_xdotool("key p");
        serde_json::from_str::<Value>(&viewer.read_line()).unwrap()["camera"].take()
    };

    wait_for_title("raytrace · 320x180 · shadows");
    wait_for_title("FPS rendered");
    run_xdotool("search --name ^renderbench windowfocus --sync");
    run_xdotool("key 6");
    wait_for_title("isometric · 320x180 · shadows · unsupported");
    run_xdotool("key 1 z c");
    wait_for_title("raster · 320x180 · occlusion");
    run_xdotool("search --name ^renderbench windowsize 360 200");
    wait_for_title("360x200");

    run_xdotool("keydown s");
    wait_until("backward camera motion", || {
        read_camera()["perspective"]["position"][2].as_f64().unwrap() > 5.1
    });
    run_xdotool("keyup s mousemove 100 100 mousedown 1 mousemove 130 100 mouseup 1 key h h");
    let moved_camera = read_camera();
    assert!(moved_camera["perspective"]["look_at"][0].as_f64().unwrap() > 0.1, "{moved_camera}");

    let mut scene: Value = serde_json::from_str(SCENE).unwrap();
    scene["camera"] = moved_camera;
    sandbox.write("moved.json", &scene.to_string());
    sandbox.run_for_text(
        0,
        "render moved.json --renderer raster --effects occlusion --size 360x200 --out moved.png",
    );
    let expected = sandbox.read_image("moved.png");
    wait_until("the image of the printed camera", || {
        capture_screen(&sandbox, expected.dimensions()) == expected
    });

    run_xdotool("key Escape");
    wait_until("process exit", || viewer.0.try_wait().unwrap().is_some());
    assert!(viewer.0.wait().unwrap().success());
}
