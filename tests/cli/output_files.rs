//! An output file that the user names never replaces an input.

use std::fs;

use crate::{Sandbox, TETRAHEDRON_OBJ};

const RENDER_OPTIONS: &str = "--renderer raytrace --size 16x9";

/// Returns a sandbox with the image `height.png`.
fn create_sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    image::RgbImage::from_fn(4, 4, |x, y| [(x * y * 20) as u8; 3].into())
        .save(sandbox.path("height.png"))
        .unwrap();
    sandbox
}

#[track_caller]
fn assert_input_is_kept(sandbox: &Sandbox, arguments: &str, input: &str) {
    let expected = fs::read(sandbox.path(input)).unwrap();
    let output_text = sandbox.run_for_text(2, arguments);
    assert!(output_text.contains("would replace the input"), "{arguments}: {output_text}");
    assert_eq!(fs::read(sandbox.path(input)).unwrap(), expected, "{arguments}");
}

#[test]
fn no_alias_of_an_input_path_is_accepted_as_output() {
    let sandbox = create_sandbox();
    fs::hard_link(sandbox.path("height.png"), sandbox.path("hard.png")).unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink("height.png", sandbox.path("soft.png")).unwrap();
    let absolute = format!("'{}'", sandbox.path("height.png").display());
    let aliases = ["height.png", "./height.png", "missing/../height.png", "hard.png", &absolute];
    for output in aliases.into_iter().chain(cfg!(unix).then_some("soft.png")) {
        for command in ["render", "explain"] {
            let arguments = format!("{command} height.png {RENDER_OPTIONS} --out {output}");
            assert_input_is_kept(&sandbox, &arguments, "height.png");
        }
    }
}

#[test]
fn files_that_a_scene_references_are_inputs() {
    let sandbox = create_sandbox();
    sandbox.write("textured.mtl", "newmtl a\nmap_Kd height.png\n");
    sandbox.write("textured.obj", &format!("mtllib textured.mtl\nusemtl a\n{TETRAHEDRON_OBJ}"));
    sandbox.write("inner.json", r#"{"objects": [{"shape": {"file": {"path": "textured.obj"}}}]}"#);
    sandbox.write("outer.json", r#"{"objects": [{"shape": {"file": {"path": "inner.json"}}}]}"#);
    for input in ["height.png", "textured.mtl", "textured.obj", "inner.json", "outer.json"] {
        fs::hard_link(sandbox.path(input), sandbox.path(&format!("{input}.png"))).unwrap();
        assert_input_is_kept(
            &sandbox,
            &format!("render outer.json {RENDER_OPTIONS} --out {input}.png"),
            input,
        );
    }
}

#[test]
fn diff_writes_only_a_png_file_that_is_not_an_input() {
    let sandbox = create_sandbox();
    fs::copy(sandbox.path("height.png"), sandbox.path("copy.png")).unwrap();
    for input in ["height.png", "copy.png"] {
        assert_input_is_kept(&sandbox, &format!("diff height.png copy.png --out {input}"), input);
    }
    for output in ["tetra.obj", "notes"] {
        assert!(
            sandbox
                .run_for_text(2, &format!("diff height.png copy.png --out {output}"))
                .contains("must be a .png")
        );
    }
    assert_eq!(sandbox.read_text("tetra.obj"), TETRAHEDRON_OBJ);
    sandbox.run_for_text(0, "diff height.png height.png --out copy.png");
}

#[cfg(unix)]
#[test]
fn writing_through_a_symbolic_link_keeps_the_link() {
    let sandbox = create_sandbox();
    let links =
        [("existing.png", "height.png"), ("chain.png", "dangling.png"), ("dangling.png", "new/image.png")];
    for (link, target) in links.into_iter().chain([("cycle.png", "missing/../cycle.png")]) {
        std::os::unix::fs::symlink(target, sandbox.path(link)).unwrap();
    }
    for (link, target) in links {
        sandbox.run_for_text(0, &format!("render sphere.json {RENDER_OPTIONS} --out {link}"));
        assert!(sandbox.path(link).is_symlink(), "{link}");
        assert_eq!(image::image_dimensions(sandbox.path(target)).unwrap(), (16, 9));
    }
    sandbox.run_for_text(2, &format!("render sphere.json {RENDER_OPTIONS} --out cycle.png"));
}
