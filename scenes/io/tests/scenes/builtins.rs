//! The built-in scenes.

use glam::DVec2;
use renderbench_io::{BUILTINS, LoadOptions, Scene, Suite};
use renderbench_model::{Geometry, Size};

use crate::framing::create_projection;

fn load_builtin(name: &str, seed: u64, complexity: f64) -> Scene {
    Scene::load(name, &LoadOptions { seed, complexity, ..LoadOptions::default() }).unwrap()
}

#[test]
fn generation_depends_only_on_the_seed() {
    for builtin in BUILTINS {
        let [first, second] = [7, 7].map(|seed| load_builtin(builtin.name, seed, 0.01).fingerprint());
        assert_eq!(first, second, "{}", builtin.name);
        assert_ne!(first, load_builtin(builtin.name, 8, 0.01).fingerprint(), "{}", builtin.name);
    }
}

/// Stored results identify a scene by its fingerprint, so these values must never change.
#[test]
fn fingerprints_match_the_first_release() {
    let expected = [
        ("blocks", "3a0d6f374dc120fd"),
        ("maze", "d2ec243e000952eb"),
        ("shapes", "7923e46f27e42ca0"),
        ("knot", "d1cf1652ec0957a0"),
        ("sphereflake", "d818e1954c233c19"),
        ("glass", "9b93895cef934b0c"),
        ("carved", "f5f3030a40c7b440"),
        ("morph", "0b912a5117bf45c8"),
        ("menger", "0516bb6cd8e2a0eb"),
        ("mandelbulb", "c749e71f426686b1"),
        ("city", "c602875633c71629"),
        ("terrain", "2a32d11edcac1321"),
        ("crowd", "27fe1cdc82fee333"),
    ];
    let actual: Vec<_> = BUILTINS
        .iter()
        .map(|builtin| (builtin.name, load_builtin(builtin.name, 1, 1.0).fingerprint()))
        .collect();
    assert_eq!(actual, expected.map(|(name, fingerprint)| (name, fingerprint.to_owned())));
}

#[test]
fn content_grows_with_the_complexity() {
    for builtin in BUILTINS.iter().filter(|builtin| builtin.suite == Suite::Default) {
        let [low_count, high_count] = [0.25, 1.0].map(|complexity| {
            let inspection = load_builtin(builtin.name, 1, complexity).inspect();
            [inspection.triangles, inspection.voxels, inspection.primitives]
                .into_iter()
                .flatten()
                .sum::<u64>() as f64
        });
        assert!(
            (3.0..6.0).contains(&(high_count / low_count)),
            "{}: {low_count} and {high_count}",
            builtin.name
        );
    }
}

#[test]
fn sphereflake_has_the_sphere_count_of_the_spd() {
    for (complexity, sphere_count) in [(1.0 / 81.0, 91), (1.0 / 9.0, 820), (1.0, 7381)] {
        assert_eq!(
            load_builtin("sphereflake", 1, complexity).inspect().primitives,
            Some(sphere_count + 1),
            "the table is one more primitive"
        );
    }
}

#[test]
fn blocks_covers_a_widescreen_image() {
    let scene = load_builtin("blocks", 1, 1.0);
    let bounds = scene.world(0.0).bounds();
    for (width, height) in [(320, 180), (1280, 720), (1920, 1080), (3840, 2160)] {
        let camera = scene.environment(0.0).camera.create_projection(Size { width, height }, bounds);
        for (x, y) in [(0, 0), (width, 0), (0, height), (width, height)] {
            let (origin, direction) = camera.generate_ray(DVec2::new(x.into(), y.into()));
            let ground = origin + direction * (1.0 - origin.y) / direction.y;
            assert!(ground.cmpgt(bounds.min).all() && ground.cmplt(bounds.max).all(), "{ground} at {width}");
        }
    }
}

#[test]
fn maze_camera_is_horizontal_and_outside_walls() {
    for seed in 0..20 {
        let scene = load_builtin("maze", seed, 0.1);
        let world = scene.world(0.0);
        let Geometry::Voxels(voxels) = &world.parts()[0].geometry else { panic!("not voxels") };
        for step in 0..=200 {
            let camera = create_projection(&scene, scene.duration() * f64::from(step) / 200.0);
            assert_eq!((camera.forward.y, voxels.slot(camera.position.floor().as_ivec3())), (0.0, None));
        }
    }
}
