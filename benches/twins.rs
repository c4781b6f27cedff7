//! Times kernels that use generics and closures against their classic twins, through the C ABI.
//! Run it with `cargo bench --bench twins`.

mod support;

use libloading::Library;
use support::{build, compare};
use tempfile::TempDir;

const FILES: [&str; 2] = ["benches/twins/generic.loma", "benches/twins/classic.py"];
/// Neither is a multiple of a vector's width.
const WORK_ITEMS: [i32; 2] = [203, 50_021];
const INNER_TRIPS: i32 = 100;

type Kernel = unsafe extern "C" fn(*const f32, f32, i32, *mut f32, i32);
type Gradient =
    unsafe extern "C" fn(*const f32, *mut f32, f32, *mut f32, i32, *mut i32, *const f32, i32);

fn assert_agree([generic, classic]: &[Vec<f32>; 2]) {
    let largest = classic
        .iter()
        .fold(0.0, |largest: f32, x| largest.max(x.abs()));
    assert!(largest > 0.0);
    for (a, b) in generic.iter().zip(classic) {
        assert!(
            (a - b).abs() <= 1e-3 * largest,
            "the twins differ: {a} and {b}"
        );
    }
}

fn time(libraries: &[Library; 2], name: &str, items: i32) {
    let mut random = fastrand::Rng::with_seed(1);
    let inputs: Vec<f32> = (0..3 * items).map(|_| random.f32()).collect();
    let (inputs, calls) = (&inputs[..], (20_000 / items).max(1) as u32);

    let mut outputs = [(); 2].map(|()| vec![0.0; items as usize]);
    // SAFETY: the types are those of the libraries' headers, and the arrays have room for every item.
    let kernels = libraries
        .each_ref()
        .map(|library| *unsafe { library.get::<Kernel>(name) }.unwrap());
    compare(&format!("`{name}`, {items} items"), calls, |twin| unsafe {
        kernels[twin](
            inputs.as_ptr(),
            0.1,
            INNER_TRIPS,
            outputs[twin].as_mut_ptr(),
            items,
        );
    });
    assert_agree(&outputs);

    let (name, mut adjoints) = (format!("d_{name}"), [(); 2].map(|()| inputs.to_vec()));
    // SAFETY: as above.
    let gradients = libraries
        .each_ref()
        .map(|library| *unsafe { library.get::<Gradient>(&name) }.unwrap());
    compare(&format!("`{name}`, {items} items"), calls, |twin| unsafe {
        adjoints[twin].fill(0.0);
        let (adjoint, seeds) = (adjoints[twin].as_mut_ptr(), outputs[0].as_ptr());
        gradients[twin](
            inputs.as_ptr(),
            adjoint,
            0.1,
            &mut 0.0,
            INNER_TRIPS,
            &mut 0,
            seeds,
            items,
        );
    });
    assert_agree(&adjoints);
}

fn main() {
    let folder = TempDir::new().expect("a temporary folder");
    // SAFETY: loading a library runs nothing.
    let libraries = FILES.map(|file| {
        unsafe { Library::new(build(folder.path(), file, "simd")) }.expect("the library loads")
    });
    println!("| work | generic | classic | ratio |\n| --- | --- | --- | --- |");
    for name in ["swing", "potential"] {
        WORK_ITEMS
            .into_iter()
            .for_each(|items| time(&libraries, name, items));
    }
    // OpenMP's threads outlive the calls.
    std::mem::forget(libraries);
}
