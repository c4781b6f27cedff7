// VS Code, as code-server in Chromium, with the packaged extension installed.

import { execFileSync, spawn } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as pause } from "node:timers/promises";

import { type Browser, chromium, type Locator, type Page } from "playwright-core";

const PATIENCE_MS = 120_000;

const USER_SETTINGS = {
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.hover.above": false,
  "files.exclude": { ".vscode": true },
  "files.autoSave": "afterDelay",
  "files.autoSaveDelay": 50,
  "security.workspace.trust.startupPrompt": "never",
  "security.workspace.trust.banner": "never",
  "workbench.colorTheme": "Dark Modern",
  "workbench.editor.enablePreview": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

/** Repeats `attempt` until it stops throwing. */
export async function eventually(attempt: () => Promise<void> | void): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      await attempt();
      return;
    } catch (error) {
      if (Date.now() > deadline) {
        throw error;
      }
      await pause(100);
    }
  }
}

export class Workbench {
  readonly home = mkdtempSync(join(tmpdir(), "ladera-"));
  readonly folder = join(this.home, "springs");
  page!: Page;
  #killServer?: () => void;
  #browser?: Browser;

  constructor() {
    cpSync(join(import.meta.dirname, "workspace"), this.folder, { recursive: true });
  }

  write(name: string, text: string, mode = 0o644): void {
    const path = join(this.folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { mode });
  }

  read(name: string): string {
    return readFileSync(join(this.folder, name), "utf8");
  }

  /** Opens the folder, which starts out untrusted. */
  async start(vsix: string, executablePath: string): Promise<void> {
    const address = await this.#serve(vsix);
    this.#browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
    this.page = await this.#browser.newPage({ viewport: { width: 1100, height: 560 } });
    this.page.setDefaultTimeout(PATIENCE_MS);
    await this.page.route((url) => url.hostname !== "127.0.0.1", (route) => route.abort());
    await this.page.goto(`${address}?folder=${encodeURIComponent(this.folder)}`);
    await this.page.getByRole("treeitem", { name: "loma_code" }).click();
  }

  async #serve(vsix: string): Promise<string> {
    this.write("../data/User/settings.json", JSON.stringify(USER_SETTINGS));
    const options = ["--user-data-dir", join(this.home, "data"), "--extensions-dir", join(this.home, "extensions")];
    const env = { PATH: process.env.PATH, HOME: this.home, EXTENSIONS_GALLERY: "{}" };
    execFileSync("code-server", [...options, "--install-extension", vsix], { env });
    const offline = ["--disable-telemetry", "--disable-update-check", "--disable-proxy"];
    const server = spawn("code-server", [...options, ...offline, "--bind-addr", "127.0.0.1:0", "--auth", "none"], {
      env,
      stdio: ["ignore", "pipe", "inherit"],
      // A process group of its own, because its children outlive it.
      detached: true,
    });
    const group = server.pid;
    this.#killServer = () => {
      if (group !== undefined && server.exitCode === null) {
        process.kill(-group, "SIGKILL");
      }
    };
    for (const signal of ["SIGINT", "SIGTERM"]) {
      process.once(signal, () => {
        this.#killServer?.();
        process.exit(1);
      });
    }
    for await (const line of createInterface(server.stdout)) {
      const address = /HTTP server listening on (\S+)/.exec(line)?.[1];
      if (address !== undefined) {
        setImmediate(() => server.stdout.resume());
        return address;
      }
    }
    throw new Error("code-server ended before it listened");
  }

  async stop(): Promise<void> {
    await this.#browser?.close();
    this.#killServer?.();
    rmSync(this.home, { recursive: true, force: true, maxRetries: 10 });
  }

  /** The editor that shows the file of this name. */
  editor(name: string): Locator {
    return this.page.locator(`.editor-instance .monaco-editor[data-uri$="/${name}"]`);
  }

  async open(name: string): Promise<Locator> {
    await this.page.keyboard.press("Escape");
    await this.page.getByRole("treeitem", { name }).dblclick();
    await this.editor(name).and(this.page.locator(".focused")).waitFor();
    return this.editor(name);
  }

  async moveTo(line: number, column: number): Promise<void> {
    await this.#pick("Control+g", `:${String(line)}:${String(column)}`, `Go to line ${String(line)}`);
    await this.waitForCursor(line, column);
  }

  async waitForCursor(line: number, column: number): Promise<void> {
    await this.status(`Ln ${String(line)}, Col ${String(column)}`).waitFor();
  }

  async run(command: string): Promise<void> {
    await this.#pick("F1", `>${command}`, command);
  }

  status(text: string): Locator {
    return this.page.locator(".statusbar-item").getByText(text, { exact: true });
  }

  async #pick(shortcut: string, query: string, entry: string): Promise<void> {
    const widget = this.page.locator(".quick-input-widget");
    // The list closes whenever something else takes the focus, so it may have to be opened again.
    await eventually(async () => {
      const timeout = 5000;
      await this.page.keyboard.press(shortcut);
      await widget.locator("input").fill(query, { timeout });
      await widget.locator(".monaco-list-row.focused", { hasText: entry }).waitFor({ timeout });
    });
    await this.page.keyboard.press("Enter");
    await widget.waitFor({ state: "hidden" });
  }
}
