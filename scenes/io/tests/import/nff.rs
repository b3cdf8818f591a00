use glam::{DVec2, Vec3};
use renderbench_model::{Aabb64, LightKind, Size};

use super::*;

#[test]
fn the_angle_spans_the_outer_pixel_centres() {
    let model = load_fixture("still.nff");
    let projection = model.camera.unwrap().create_projection(Size { width: 5, height: 5 }, Aabb64::EMPTY);
    assert_near(projection.generate_ray(DVec2::new(2.5, 0.5)).1 * 2f64.sqrt(), [0.0, 1.0, 1.0]);
    assert_eq!(model.up, Some(DVec3::Z));
}

#[test]
fn lights_have_no_falloff_and_materials_keep_their_weights() {
    let model = load_fixture("still.nff");
    assert!(model.lights.iter().all(|light| matches!(light.kind, LightKind::Point { falloff: false, .. })));
    assert_near(model.lights[0].color, [2f64.sqrt() / 4.0; 3]);
    assert_near(model.lights[1].color, [1.0, 0.5, 0.0]);
    let [sphere, floor] =
        [0, 2].map(|part| &model.materials[*model.parts[part].materials.last().unwrap() as usize]);
    assert_near(sphere.color * (1.0 - sphere.reflect), [0.25, 0.125, 0.0]);
    assert_eq!([sphere.reflect, floor.reflect, floor.transmit, floor.ior], [0.5, 0.1, 0.8, 1.3]);
}

#[test]
fn every_primitive_type_is_positioned() {
    let model = load_fixture("still.nff");
    assert_eq!(model.statistics.primitives, Some(4));
    assert_near(model.parts[0].bounds().max, [1.0, 1.0, 2.0]);
    assert_near(model.parts[1].bounds().max, [3.5, 0.5, 2.0]);
    assert_near(model.parts[1].transform.transform_point3(DVec3::Y), [3.0, 0.0, 0.0]);
    assert_eq!(get_mesh(&model).normals[3..5], [Vec3::ZERO, Vec3::Z]);
}

#[test]
fn errors_report_their_line() {
    for (from, to, line, cause) in [
        ("s 0 0 1 1", "s 0 nan 1 1", 13, "NaN"),
        ("s 0 0 1 1", "t 0 0 1 1", 13, "`t` is not an NFF entity"),
        ("angle 90", "angle 180", 7, "between 0 and 180"),
        ("at 0 0 1", "at 0 -5 1", 5, "`at` must differ from `from`"),
        ("pp 3", "pp 4", 26, "truncated"),
        ("pp 3", "pp 4000000000", 23, "over the limit"),
    ] {
        assert_rejected("a.nff", edit_fixture("still.nff", from, to), Some(line), cause);
    }
}
