// The packaged extension in a real VS Code. The tests share one window, and run in order.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, test } from "node:test";

import type { Locator } from "playwright-core";

import { eventually, Workbench } from "./workbench.ts";

function required(variable: string): string {
  return process.env[variable] ?? assert.fail(`${variable} is not set; run scripts/test-editors`);
}

const code = new Workbench();
const press = (keys: string) => code.page.keyboard.press(keys);
const screenshot = (name: string) =>
  code.page.screenshot({ path: join(required("SCREENSHOTS"), `${name}.png`), animations: "disabled" });
const ownServerStarts = () => (existsSync(join(code.folder, ".vscode/starts")) ? code.read(".vscode/starts").length : 0);

/** The editor colours a line by giving each run of one colour its own element. */
function token(editor: Locator, word: string): Locator {
  return editor.locator(".view-line span span", { hasText: new RegExp(`\\b${word}\\b`) }).first();
}

function colour(editor: Locator, word: string): Promise<string> {
  return token(editor, word).evaluate((element) => getComputedStyle(element).color);
}

const lens = (file: string, title: string) => code.editor(file).locator(".codelens-decoration a", { hasText: title });
const toast = (text: string) => code.page.locator(".notification-toast", { hasText: text }).first();

/** Waits for a generated file in the second column, while `source` keeps the focus. */
async function waitBeside(source: string, name: string, text: RegExp): Promise<void> {
  const groups = code.page.locator(".editor-group-container");
  await groups.nth(1).locator(code.editor(name)).locator(".view-line", { hasText: text }).first().waitFor();
  await groups.first().and(code.page.locator(".active")).locator(code.editor(source)).waitFor();
  assert.equal(await groups.count(), 2);
}

async function openAlone(name: string): Promise<Locator> {
  await code.run("View: Close All Editor Groups");
  return code.open(name);
}

function configure(settings: object): void {
  const path = join(code.folder, ".vscode/own-server");
  code.write(".vscode/settings.json", JSON.stringify({ "loma.server.path": path, ...settings }));
}

before(async () => {
  const wrapper = `#!/bin/sh\nprintf . >> "$(dirname "$0")/starts"\nexec '${required("LSP_CLI")}' "$@"\n`;
  code.write(".vscode/own-server", wrapper, 0o755);
  configure({});
  await code.start(required("VSIX"), required("CHROMIUM"));
});
afterEach((context) => screenshot(context.name.replaceAll(/\W+/g, "-")));
after(() => code.stop());

test("diagnostics appear", async () => {
  const editor = await code.open("spring.py");
  await code.status("Loma").waitFor();
  await editor.locator(".squiggly-error").waitFor();
  await code.moveTo(10, 38);
  await code.run("Show or Focus Hover");
  await editor.locator(".monaco-hover", { hasText: "`Spring` has no field `stifness`" }).waitFor();
});

test("hover shows the signature of a derivative", async () => {
  const editor = await code.open("spring.py");
  await code.moveTo(12, 2);
  await code.run("Show or Focus Hover");
  await editor.locator(".monaco-hover", { hasText: /_dspring\s:\sOut\[Spring\]/ }).waitFor();
});

test("the grammar and semantic tokens highlight", async () => {
  const editor = await code.open("spring.py");
  await eventually(async () => {
    // Only semantic tokens can tell that `stretch` is a variable.
    const colours = await Promise.all(["chain", "def", "Array", "stretch"].map((word) => colour(editor, word)));
    const [green, blue, teal, lightBlue] = ["106, 153, 85", "86, 156, 214", "78, 201, 176", "156, 220, 254"];
    assert.deepEqual(colours, [green, blue, teal, lightBlue].map((rgb) => `rgb(${rgb})`));
  });
});

test("a quick fix corrects a field", async () => {
  const editor = await code.open("spring.py");
  await code.moveTo(10, 38);
  await press("Control+.");
  await code.page.locator(".action-widget .monaco-list-row.focused", { hasText: "stiffness" }).waitFor();
  await screenshot("quick-fix");
  await press("Enter");
  await editor.locator(".squiggly-error").waitFor({ state: "detached" });
  await eventually(() => {
    assert.match(code.read("loma_code/spring.py"), /spring\.stiffness \*/);
  });
});

test("completion offers fields, and diagnostics follow the typing", async () => {
  const editor = await code.open("spring.py");
  await code.moveTo(9, 52);
  await code.page.keyboard.type(" * spring.");
  await editor.locator(".squiggly-error").waitFor();
  await code.page.locator(".suggest-widget .monaco-list-row", { hasText: "stiffness" }).click();
  await editor.locator(".squiggly-error").waitFor({ state: "detached" });
  await eventually(() => {
    assert.match(code.read("loma_code/spring.py"), /spring\.rest \* spring\.stiffness\n/);
  });
});

test("inlay hints follow their setting", async () => {
  const editor = await code.open("spring.py");
  const hint = editor.locator(".view-line", { hasText: /rev_diff\(energy\).*_dx/ });
  await hint.waitFor();
  // A write can come before the editor watches the file.
  await eventually(async () => {
    configure({ "loma.inlayHints.derivativeSignatures": false });
    await hint.waitFor({ state: "detached", timeout: 5000 });
  });
});

test("definition moves the cursor", async () => {
  await code.open("square.loma");
  await code.moveTo(5, 13);
  await press("F12");
  await code.waitForCursor(1, 5);
});

test("rename changes every use", async () => {
  await code.open("square.loma");
  await code.moveTo(1, 6);
  await press("F2");
  await code.page.locator(".rename-input:focus").fill("twice");
  await press("Enter");
  await eventually(() => {
    assert.match(code.read("square.loma"), /^def twice\(.*return twice\(twice\(x\)\)/s);
    assert.match(code.read("chain.loma"), /^from square import twice\n/);
  });
});

test("the full dialect has hints, and definition opens the prelude", async () => {
  const editor = await code.open("chain.loma");
  await editor.locator(".view-line", { hasText: /points:\sArray\[float,\s2\]/ }).waitFor();
  await screenshot("hints");
  await code.moveTo(4, 13);
  await press("F12");
  await code.editor("prelude.loma").locator(".view-line", { hasText: /def\snorm\[/ }).waitFor();
});

test("a completion brings its import", async () => {
  await code.open("chain.loma");
  await code.moveTo(7, 32);
  await code.page.keyboard.type(" * fourt");
  await code.page.locator(".suggest-widget .monaco-list-row", { hasText: "fourth" }).click();
  await eventually(() => {
    assert.match(code.read("chain.loma"), /^from square import twice, fourth\n/);
  });
});

test("a classic file is converted, once", async () => {
  await code.open("count.py");
  await code.run("Loma: Convert to the Full Dialect");
  await code.editor("count.loma").locator(".view-line", { hasText: /for\sk\sin\srange/ }).waitFor();
  await code.open("count.py");
  await code.run("Loma: Convert to the Full Dialect");
  await toast("exists already").waitFor();
});

test("formatting", async () => {
  await code.open("messy.loma");
  await code.run("Format Document");
  await eventually(() => {
    assert.equal(code.read("messy.loma"), "def double(x: In[float]) -> float:\n    return 2 * x\n");
  });
});

test("other Python is left alone", async () => {
  const editor = await code.open("host.py");
  await code.status("Python").waitFor();
  assert.equal(await editor.locator(".squiggly-error").count(), 0);
});

test("a value that carries a derivative is in italics", async () => {
  const editor = await code.open("dead.loma");
  const slant = (word: string) => token(editor, word).evaluate((element) => getComputedStyle(element).fontStyle);
  await eventually(async () => {
    assert.deepEqual([await slant("light"), await slant("band")], ["italic", "normal"]);
  });
});

test("an untrusted workspace's code is not run", async () => {
  await code.open("runs.loma");
  await lens("runs.loma", "Run").first().click();
  await toast("needs a trusted workspace").waitFor();
  await code.run("Notifications: Clear All Notifications");
});

test("the workspace's own server runs only once the workspace is trusted, and restarts", async () => {
  assert.equal(ownServerStarts(), 0);
  await code.run("Workspaces: Manage Workspace Trust");
  await code.page.getByRole("button", { name: /^Trust\b/ }).first().click();
  await eventually(() => {
    assert.equal(ownServerStarts(), 1);
  });
  await code.status("Restricted Mode").waitFor({ state: "detached" });
  await code.page.locator(".monaco-modal-editor-block").getByRole("button", { name: /^Close/ }).first().click();
  const editor = await code.open("square.loma");
  await code.run("Loma: Restart Server");
  await eventually(() => {
    assert.equal(ownServerStarts(), 2);
  });
  await code.moveTo(2, 12);
  await code.page.keyboard.type("missing * ");
  await editor.locator(".squiggly-error").waitFor();
});

test("a dead gradient is explained, and checked from its lens", async () => {
  const editor = await openAlone("dead.loma");
  await editor.locator(".squiggly-warning").waitFor();
  await code.moveTo(8, 27);
  await code.run("Show or Focus Hover");
  await editor.locator(".monaco-hover", { hasText: "reaches the result only through `int` here" }).waitFor();
  await screenshot("zero-gradient");
  await code.moveTo(1, 12);
  await code.run("Show or Focus Hover");
  await editor.locator(".monaco-hover", { hasText: "no derivative flows from it to the outputs" }).waitFor();
  await screenshot("dead-variable");
  await press("Escape");
  await lens("dead.loma", "Check gradient").click();
  await waitBeside("dead.loma", "d_loss.gradcheck.txt", /^d_loss\shas/);
});

test("generated code opens beside the source, and follows edits", async () => {
  await openAlone("pull.loma");
  await lens("pull.loma", "Show derivative").click();
  await waitBeside("pull.loma", "force.loma", /d_length/);
  await code.run("View: Toggle Primary Side Bar Visibility");
  await code.page.setViewportSize({ width: 1240, height: 480 });
  await code.editor("force.loma").locator(".view-line", { hasText: /return\s\(d_arm/ }).waitFor();
  await screenshot("show-derivative");
  await code.page.setViewportSize({ width: 1100, height: 560 });
  await code.run("View: Toggle Primary Side Bar Visibility");
  await code.moveTo(2, 19);
  await code.page.keyboard.type("0.25 + ");
  await waitBeside("pull.loma", "force.loma", /0\.25/);
  await lens("pull.loma", "Show generated C").click();
  await waitBeside("pull.loma", "force.c", /#include/);
});

test("commands take the function at the cursor, and ask for its arguments", async () => {
  await openAlone("square.loma");
  await code.moveTo(2, 5);
  await code.run("Loma: Show Derivative");
  await code.page.locator(".notification-toast", { hasText: "Show derivative:" }).waitFor();
  await code.run("Notifications: Clear All Notifications");
  await code.open("dead.loma");
  await code.moveTo(2, 5);
  await code.run("Loma: Show Derivative");
  await waitBeside("dead.loma", "d_loss.loma", /def\sd_loss/);
  await code.page.keyboard.press("F1");
  await code.page.keyboard.type("Loma: Run Function");
  await code.page.locator(".quick-input-widget .monaco-list-row.focused", { hasText: "Run Function" }).click();
  const question = code.page.locator(".quick-input-widget", { hasText: "needs a value for `height`" });
  await question.locator("input[type=text]").fill("height=0.55 light=4");
  await press("Enter");
  await waitBeside("dead.loma", "shade.run.txt", /"return":\s2\.0/);
});

test("a run is cancelled from its progress bar, or stopped by its setting", async () => {
  await openAlone("runs.loma");
  await lens("runs.loma", "Run").nth(1).click();
  const running = code.page.locator(".statusbar-item", { hasText: "run endless" });
  await running.waitFor();
  await toast("Running").getByRole("button", { name: "Cancel" }).click();
  await running.waitFor({ state: "detached" });
  assert.equal(await code.editor("endless.run.txt").count(), 0);
  configure({ "loma.run.seconds": 1.5 });
  // The setting that hid this hint is gone, so the server has the new ones.
  await (await code.open("spring.py")).locator(".view-line", { hasText: /rev_diff\(energy\).*_dx/ }).waitFor();
  await code.open("runs.loma");
  await lens("runs.loma", "Run").nth(1).click();
  await waitBeside("runs.loma", "endless.run.txt", /Stopped\safter\s1\.5\sseconds/);
});
