//! The bounds, origin and framing of solids that combine a plane with bounded operands.

use glam::DVec3;
use renderbench_io::Scene;
use renderbench_model::{Aabb64, Geometry, Mapping, Solid};

use crate::framing::{compute_ndc_radius, create_projection};
use crate::{SPHERE, parse_objects};

const OPERATORS: [(&str, f64); 3] = [("union", 0.0), ("union", 0.5), ("difference", 0.0)];
const PLANE: &str = r#"{"shape": {"plane": {}}}"#;

/// Combines a plane with unit spheres at `x` and `x` + 4.
fn parse_csg((operator, blend): (&str, f64), x: f64) -> Scene {
    let spheres = [x, x + 4.0].map(|x| format!(r#"{{{SPHERE}, "position": [{x}, 0.5, 0]}}"#)).join(",");
    parse_objects(&format!(
        r#"{{"shape": {{"{operator}": {{"blend": {blend}, "objects": [{PLANE}, {spheres}]}}}}}}"#
    ))
}

#[test]
fn bounds_origin_and_camera_follow_the_bounded_operands() {
    for operator in OPERATORS {
        for x in [0.0, 1e6] {
            let scene = parse_csg(operator, x);
            let expected =
                Aabb64 { min: DVec3::new(x - 1.0, -0.5, -1.0), max: DVec3::new(x + 5.0, 1.5, 1.0) };
            assert_eq!(scene.world(0.0).bounds(), expected, "{operator:?}");
            assert_eq!(scene.world(0.0).origin(), DVec3::new(x, 0.5, 0.0), "{operator:?}");
            let extent = scene.inspect().bounds.unwrap();
            assert_eq!([extent.min, extent.max], [expected.min.to_array(), expected.max.to_array()]);
            let camera = create_projection(&scene, 0.0);
            let radii = expected.corners().map(|corner| compute_ndc_radius(&camera, corner));
            assert!((0.45..=1.0).contains(&radii.into_iter().fold(0.0, f64::max)), "{operator:?}: {radii:?}");
        }
    }
}

#[test]
fn distant_operands_are_near_the_object_space_origin() {
    let spheres = ["1e6", "1000001"].map(|x| format!(r#"{{{SPHERE}, "position": [{x}, 0, 0]}}"#)).join(",");
    let bounded = parse_objects(&format!(r#"{{"shape": {{"intersection": {{"objects": [{spheres}]}}}}}}"#));
    for scene in OPERATORS.map(|operator| parse_csg(operator, 1e6)).into_iter().chain([bounded]) {
        let world = scene.world(0.0);
        let Geometry::Solid(solid) = &world.parts()[0].geometry else { panic!("expected a solid") };
        let Solid::Csg { children, .. } = &**solid else { panic!("expected a CSG node") };
        assert!(children.last().unwrap().transform.translation.length() <= 4.0);
        assert!(world.bounds().contains(DVec3::new(1e6 + 0.5, 0.0, 0.0)));
    }
}

#[test]
fn recentering_keeps_the_texture_projection() {
    let get_projection = |kind: &str| {
        let text = format!(
            r#"{{"materials": {{"tiles": {{"texture": {{"checker": {{"colors": [[0, 0, 0], [1, 1, 1]]}}}}}}}},
            "objects": [{{"shape": {{"{kind}": {{"objects": [
                {{{SPHERE}, "position": [1e6, 0, 0], "material": "tiles"}}, {PLANE}]}}}}}}]}}"#
        );
        let world = Scene::from_json("test", &text).unwrap().world(0.0);
        let material = &world.materials()[world.parts()[0].materials[0] as usize];
        let Mapping::Projected(projection) = material.texture.as_ref().unwrap().mapping else {
            panic!("expected a projected texture")
        };
        projection
    };
    assert!(get_projection("union").abs_diff_eq(get_projection("group"), 1e-9));
}
