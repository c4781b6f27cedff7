//! The programs in `examples/`, run as the README says.

use serde_json::Value;

use crate::support::{cli, finish};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

fn run(words: &str) -> Value {
    finish(
        cli()
            .current_dir(ROOT)
            .arg("run")
            .args(words.split_whitespace()),
        "",
    )
    .json()
}

#[test]
fn the_readme_gives_the_gradient_of_the_picture() {
    let readme = include_str!("../../README.md").replace("\\\n", "");
    let command = readme
        .lines()
        .filter(|line| line.contains("raytrace"))
        .find_map(|line| line.strip_prefix("target/release/lsp-cli run "));
    let command = command.expect("the README runs an example");
    let slope = run(command)["_dlight"]["ambient"].as_f64().unwrap();

    // Brightness is linear in the ambient light.
    let brightness = |ambient: f64| {
        let light = format!(
            "{{\"direction\":{{\"x\":-0.5,\"y\":1,\"z\":0.6}},\"power\":0.9,\"ambient\":{ambient}}}"
        );
        let primal = command
            .replace("d_brightness", "brightness")
            .replace("mean=1", "");
        run(&primal.replace("@examples/scene/light.json", &light))["mean"]
            .as_f64()
            .unwrap()
    };
    assert!(
        (brightness(1.0) - brightness(0.0) - slope).abs() < 1e-3,
        "{slope}"
    );
    assert!(
        readme.contains(&format!("\"ambient\": {slope:.2}")),
        "{slope}"
    );
}

#[test]
fn the_fitted_pendulum_reaches_its_goal() {
    let call = |function: &str, pendulum: &str, rest: &str| {
        let file = "examples/loma_code/pendulum.py";
        run(&format!(
            "{file} {function} pendulum={pendulum} start=0.5 seconds=1 {rest}"
        ))["return"]
            .take()
    };
    let fitted = call("fit_length", r#"{"length":1,"damping":0.1}"#, "goal=-0.3");
    let angle = call("swing", &fitted.to_string(), "")["angle"]
        .as_f64()
        .unwrap();
    assert!((angle + 0.3).abs() < 1e-3, "{fitted}: {angle}");
}

#[test]
fn the_cloth_finds_the_setting_that_draped_it() {
    let fitted = run("examples/cloth.loma main")["return"].take();
    let [stiffness, wind] = ["stiffness", "wind"].map(|field| fitted[field].as_f64().unwrap());
    assert!(
        (stiffness - 2500.0).abs() < 1.0 && (wind - 3.0).abs() < 0.01,
        "{fitted}"
    );
}

#[test]
fn the_network_tells_the_spirals_apart() {
    let share = run("examples/network.loma main")["return"]
        .as_f64()
        .unwrap();
    assert!(share > 0.97, "{share}");
}
