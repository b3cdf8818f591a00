//! Automatic cameras and lights.

use glam::DVec3;
use renderbench_io::{CameraKind, LoadOptions, Scene};
use renderbench_model::{CameraProjection, LightKind, Size};

use crate::{create_directory, load_file, parse_objects};

pub fn create_projection(scene: &Scene, time: f64) -> CameraProjection {
    scene
        .environment(time)
        .camera
        .create_projection(Size { width: 1280, height: 720 }, scene.world(time).bounds())
}

/// Returns the max norm of `point` in normalised device coordinates: 0 at the image centre and 1 on its edge.
pub fn compute_ndc_radius(camera: &CameraProjection, point: DVec3) -> f64 {
    let offset = point - camera.position;
    assert!(offset.dot(camera.forward) > 0.0, "behind the camera");
    let projected =
        if camera.is_parallel { offset } else { offset / offset.dot(camera.forward) } - camera.top_left;
    let [x, y] =
        [camera.pixel_step_x, camera.pixel_step_y].map(|step| projected.dot(step) / step.length_squared());
    (x / 640.0 - 1.0).abs().max((y / 360.0 - 1.0).abs())
}

#[test]
fn framing_fits_any_size_and_position() {
    let boxes = [
        ("[1, 1, 1]", 0.0),
        ("[1e-3, 4e-3, 1e-3]", 0.0),
        ("[9000, 20, 3000]", 0.0),
        ("[30, 2, 1]", 1e6),
        ("[150, 9, 150]", 0.0),
    ];
    for (size, x) in boxes {
        let text = format!(
            r#"{{"objects": [{{"shape": {{"box": {{"size": {size}}}}}, "position": [{x}, 0, 0]}}]}}"#
        );
        let files = create_directory(&[("box.json", &text)]);
        for kind in [CameraKind::Perspective, CameraKind::Orthographic, CameraKind::Isometric] {
            let scene =
                load_file(&files, "box.json", &LoadOptions { camera: Some(kind), ..LoadOptions::default() })
                    .unwrap();
            assert!(!scene.has_own_camera());
            for time in scene.frame_times() {
                let corners = scene.world(time).bounds().corners();
                let fill = corners
                    .map(|corner| compute_ndc_radius(&create_projection(&scene, time), corner))
                    .into_iter()
                    .fold(0.0, f64::max);
                assert!((0.45..=1.0).contains(&fill), "{size} fills {fill} under {kind}");
            }
        }
    }
}

#[test]
fn key_light_follows_the_camera_orbit() {
    let scene = parse_objects(r#"{"shape": {"torus": {"major": 2, "minor": 1}}}"#);
    assert!(
        create_projection(&scene, 0.0).forward.with_y(0.0).dot(create_projection(&scene, 4.0).forward) < 0.0
    );
    for time in scene.frame_times() {
        let LightKind::Directional { to_light, .. } = scene.environment(time).lights[0].kind else {
            panic!("expected a directional light")
        };
        assert!(to_light.y > 0.5 && to_light.dot(create_projection(&scene, time).forward) < -0.5);
    }
}

#[test]
fn camera_of_the_requested_kind_is_kept() {
    let load_with_camera = |camera| {
        Scene::load("blocks", &LoadOptions { camera, complexity: 0.05, ..LoadOptions::default() }).unwrap()
    };
    assert_eq!(
        load_with_camera(Some(CameraKind::Isometric)).fingerprint(),
        load_with_camera(None).fingerprint()
    );
    assert!(!create_projection(&load_with_camera(Some(CameraKind::Perspective)), 0.0).is_parallel);
}

#[test]
fn camera_is_above_a_single_plane() {
    let camera =
        create_projection(&parse_objects(r#"{"shape": {"plane": {}}, "position": [0, 50, 0]}"#), 0.0);
    assert!(camera.position.y > 50.0 && camera.forward.y < 0.0);
}

#[test]
fn camera_is_inside_only_inward_facing_geometry() {
    let corners = "v 0 0 0\nv 6 0 0\nv 6 0 5\nv 0 0 5\nv 0 3 0\nv 6 3 0\nv 6 3 5\nv 0 3 5\n";
    let outward = [[1, 2, 3, 4], [8, 7, 6, 5], [1, 5, 6, 2], [2, 6, 7, 3], [3, 7, 8, 4], [4, 8, 5, 1]];
    let materials =
        String::from_iter((1..=8).map(|material| format!("newmtl m{material}\nKd 0.{material} 0 0\n")));
    for is_room in [false, true] {
        let format_face = |(material, [a, b, c, d]): (u32, [u32; 4])| {
            let (b, d) = if is_room { (d, b) } else { (b, d) };
            format!("usemtl m{material}\nf {a} {b} {c} {d}\n")
        };
        let model =
            format!("mtllib box.mtl\n{corners}{}", String::from_iter((1..).zip(outward).map(format_face)));
        let files = create_directory(&[("box.obj", &model), ("box.mtl", &materials)]);
        let scene = load_file(&files, "box.obj", &LoadOptions::default()).unwrap();
        for time in scene.frame_times() {
            let position = create_projection(&scene, time).position;
            assert_eq!(
                position.cmpgt(DVec3::ZERO).all() && position.cmplt(DVec3::new(6.0, 3.0, 5.0)).all(),
                is_room
            );
        }
    }
}
