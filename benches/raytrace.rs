//! Times the ray tracer of `examples/` and its gradient on the targets `c` and `simd`, through the
//! C ABI and through `lsp-cli run`. Run it with `cargo bench --bench raytrace`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use libloading::Library;
use serde_json::Value;
use tempfile::TempDir;

const TARGETS: [&str; 2] = ["c", "simd"];
/// None is a multiple of a vector's width.
const PICTURES: [(i32, i32); 3] = [(13, 11), (161, 119), (1279, 721)];
const TIME_PER_ROW: Duration = Duration::from_secs(3);
const FEWEST_ROUNDS: usize = 7;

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

fn example(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../examples")
        .join(name)
}

/// The numbers of one of the scene's files, in order.
fn numbers(name: &str) -> Vec<f32> {
    fn collect(value: &Value) -> Vec<f32> {
        match value {
            Value::Array(items) => items.iter().flat_map(collect).collect(),
            Value::Object(fields) => fields.values().flat_map(collect).collect(),
            number => vec![number.as_f64().expect("a number") as f32],
        }
    }
    let text = std::fs::read(example(&format!("scene/{name}.json"))).expect("the scene's file");
    collect(&serde_json::from_slice(&text).expect("JSON"))
}

fn lsp_cli(cache: &Path, command: &str, args: &[&str]) {
    let output = Command::new(env!("CARGO_BIN_EXE_lsp-cli"))
        .env("LADERA_CACHE_DIR", cache)
        .current_dir(example("scene"))
        .args([command, "../loma_code/raytrace.py"])
        .args(args)
        .output()
        .expect("lsp-cli starts");
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

/// Runs the targets in turn, so that noise hits both alike, and prints their median times.
fn compare(label: &str, calls_per_round: u32, mut call: impl FnMut(usize)) {
    let (start, mut times) = (Instant::now(), [Vec::new(), Vec::new()]);
    while start.elapsed() < TIME_PER_ROW || times[0].len() < FEWEST_ROUNDS {
        for (target, times) in times.iter_mut().enumerate() {
            let start = Instant::now();
            (0..calls_per_round).for_each(|_| call(target));
            times.push(start.elapsed() / calls_per_round);
        }
    }
    let [c, simd] = times.map(|mut times| {
        times.sort();
        times[times.len() / 2]
    });
    println!(
        "| {label} | {c:.1?} | {simd:.1?} | {:.1} |",
        c.div_duration_f64(simd)
    );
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
        let path = folder
            .path()
            .join(target)
            .with_extension(std::env::consts::DLL_EXTENSION);
        lsp_cli(
            folder.path(),
            "build",
            &["--target", target, "-o", &path.to_string_lossy()],
        );
        // SAFETY: loading the library runs nothing.
        unsafe { Library::new(path) }.expect("the library loads")
    });
    println!("| work | `c` | `simd` | ratio |\n| --- | --- | --- | --- |");
    for (width, height) in PICTURES {
        through_c_abi(&libraries, width, height);
    }

    let run = |cache: &Path, target: usize| {
        let scene = "camera=@camera.json light=@light.json spheres=@spheres.json count=6";
        let words = format!(
            "d_brightness {scene} mean=1 --work 307200 --target {}",
            TARGETS[target]
        );
        lsp_cli(cache, "run", &words.split(' ').collect::<Vec<_>>());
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
