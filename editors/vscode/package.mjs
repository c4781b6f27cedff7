// Builds ladera.vsix for this machine's platform: node package.mjs [PATH-OF-LSP-CLI]

import { copyFileSync, existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";

import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const here = import.meta.dirname;
const name = process.platform === "win32" ? "lsp-cli.exe" : "lsp-cli";
const server = process.argv[2] ?? join(here, "../../target/release", name);
if (!existsSync(server)) {
  console.error(`error: there is no ${server}; run \`cargo build --release\`, or name an lsp-cli`);
  process.exit(2);
}

rmSync(join(here, "server"), { recursive: true, force: true });
mkdirSync(join(here, "server"));
copyFileSync(server, join(here, "server", name));
await build({
  entryPoints: [join(here, "src/extension.ts")],
  outfile: join(here, "out/extension.js"),
  bundle: true,
  platform: "node",
  // The extension runs on the Node.js inside VS Code, which is 20 in the oldest one that it supports.
  target: "node20",
  external: ["vscode"],
});
await createVSIX({
  cwd: here,
  packagePath: join(here, "ladera.vsix"),
  target: `${process.platform}-${process.arch}`,
  dependencies: false,
  allowMissingRepository: true,
  skipLicense: true,
});
