//! Times the ray tracer of `examples/` and its gradient on the targets `c` and `simd`, through the
//! C ABI and through `lsp-cli run`. Run it with `cargo bench --bench raytrace`.

mod support;

use std::path::Path;

use libloading::Library;
use serde_json::Value;
use support::{build, compare, in_repository, lsp_cli};
use tempfile::TempDir;

const FILE: &str = "examples/loma_code/raytrace.py";
const TARGETS: [&str; 2] = ["c", "simd"];
/// None is a multiple of a vector's width.
const PICTURES: [(i32, i32); 3] = [(13, 11), (161, 119), (1279, 721)];

#[repr(C)]
#[derive(Clone, Copy, Default)]
struct Camera {
    width: i32,
    height: i32,
    position_and_zoom: [f32; 4],
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
struct Light([f32; 5]);

type Render = unsafe extern "C" fn(Camera, Light, *const f32, i32, *mut f32, i32);
#[rustfmt::skip]
type Gradient = unsafe extern "C" fn(
    Camera, *mut Camera, Light, *mut Light, *const f32, *mut f32, i32, *mut i32, *const f32, i32,
);

const FLOATS_PER_SPHERE: usize = 8;

/// The numbers of one of the scene's files, in order.
fn numbers(name: &str) -> Vec<f32> {
    fn collect(value: &Value) -> Vec<f32> {
        match value {
            Value::Array(items) => items.iter().flat_map(collect).collect(),
            Value::Object(fields) => fields.values().flat_map(collect).collect(),
            number => vec![number.as_f64().expect("a number") as f32],
        }
    }
    let text = std::fs::read(in_repository(&format!("examples/scene/{name}.json")))
        .expect("the scene's file");
    collect(&serde_json::from_slice(&text).expect("JSON"))
}

fn through_c_abi(libraries: &[Library; 2], width: i32, height: i32) {
    let camera = Camera {
        width,
        height,
        position_and_zoom: numbers("camera")[2..].try_into().expect("a camera"),
    };
    let light = Light(numbers("light").try_into().expect("a light"));
    let (spheres, pixels) = (numbers("spheres"), width * height);
    let count = (spheres.len() / FLOATS_PER_SPHERE) as i32;
    let calls = (200_000 / pixels).max(1) as u32;

    let mut image = vec![0.0; 3 * pixels as usize];
    // SAFETY: the types are those of the library's header, and the arrays have room for every item.
    let render = libraries
        .each_ref()
        .map(|library| *unsafe { library.get::<Render>("render") }.unwrap());
    compare(
        &format!("C ABI, {width} x {height}, picture"),
        calls,
        |target| unsafe {
            render[target](
                camera,
                light,
                spheres.as_ptr(),
                count,
                image.as_mut_ptr(),
                pixels,
            );
        },
    );

    // The picture is its own adjoint, which gives the gradient of half its squared norm.
    let mut by_spheres = [(); 2].map(|()| vec![0.0; spheres.len()]);
    let mut by_light = [Light::default(); 2];
    // SAFETY: as above.
    let gradient = libraries
        .each_ref()
        .map(|library| *unsafe { library.get::<Gradient>("d_render") }.unwrap());
    compare(
        &format!("C ABI, {width} x {height}, gradient"),
        calls,
        |target| unsafe {
            by_spheres[target].fill(0.0);
            by_light[target] = Light::default();
            let (d_light, d_spheres) = (&mut by_light[target], by_spheres[target].as_mut_ptr());
            let (spheres, image) = (spheres.as_ptr(), image.as_ptr());
            gradient[target](
                camera,
                &mut Camera::default(),
                light,
                d_light,
                spheres,
                d_spheres,
                count,
                &mut 0,
                image,
                pixels,
            );
        },
    );

    // Rays that graze a sphere amplify rounding, so only the colours and the light are comparable.
    let [c, simd] = [0, 1].map(|target| {
        let colours = by_spheres[target]
            .chunks(FLOATS_PER_SPHERE)
            .flat_map(|sphere| &sphere[4..7]);
        colours
            .chain(&by_light[target].0)
            .copied()
            .collect::<Vec<f32>>()
    });
    for (a, b) in c.into_iter().zip(simd) {
        assert!(
            (a - b).abs() <= 0.02 * a.abs() + 1e-3,
            "the gradients differ: {a} and {b}"
        );
    }
}

fn main() {
    let folder = TempDir::new().expect("a temporary folder");
    let libraries = TARGETS.map(|target| {
        let path = build(folder.path(), FILE, target);
        // SAFETY: loading the library runs nothing.
        unsafe { Library::new(path) }.expect("the library loads")
    });
    println!("| work | `c` | `simd` | ratio |\n| --- | --- | --- | --- |");
    for (width, height) in PICTURES {
        through_c_abi(&libraries, width, height);
    }

    let run = |cache: &Path, target: usize| {
        let scene = ["camera", "light", "spheres"]
            .map(|part| format!("{part}=@examples/scene/{part}.json"))
            .join(" ");
        let words = format!(
            "d_brightness {scene} count=6 mean=1 --work 307200 --target {}",
            TARGETS[target]
        );
        lsp_cli(cache, "run", FILE, &words.split(' ').collect::<Vec<_>>());
    };
    compare("`run`, 640 x 480, gradient, empty cache", 1, |target| {
        run(TempDir::new().expect("a temporary folder").path(), target);
    });
    compare("`run`, 640 x 480, gradient, cached", 1, |target| {
        run(folder.path(), target)
    });
    // OpenMP's threads outlive the calls.
    std::mem::forget(libraries);
}
