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
function colour(editor: Locator, word: string): Promise<string> {
  const run = editor.locator(".view-line span span", { hasText: new RegExp(`\\b${word}\\b`) }).first();
  return run.evaluate((element) => getComputedStyle(element).color);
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
  await code.page.locator(".notification-toast", { hasText: "exists already" }).first().waitFor();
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
