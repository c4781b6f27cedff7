import * as path from "node:path";

import * as vscode from "vscode";
import {
  DidChangeConfigurationNotification,
  ExecuteCommandRequest,
  LanguageClient,
  type Middleware,
} from "vscode-languageclient/node";

import { ACTIONS, perform, showBeside } from "./actions";

let client: LanguageClient | undefined;
/** Starts and stops run one after another, so that two restarts never leave two servers. */
let lifecycle = Promise.resolve();

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("Loma", { log: true });
  const restart = () => (lifecycle = lifecycle.then(stop).then(() => start(context, log)));
  context.subscriptions.push(
    log,
    vscode.commands.registerCommand("loma.restartServer", restart),
    vscode.commands.registerCommand("loma.showLog", () => {
      log.show();
    }),
    vscode.commands.registerTextEditorCommand("loma.convertFile", ({ document }) => {
      const params = { command: "loma.convert", arguments: [document.uri.toString()] };
      client?.sendRequest(ExecuteCommandRequest.type, params).catch(showError);
    }),
    ...ACTIONS.map((command) =>
      vscode.commands.registerTextEditorCommand(`${command}AtCursor`, ({ document, selection }) => {
        const { line, character } = selection.active;
        if (client !== undefined) {
          perform(client, command, document.uri.toString(), { line, character }).catch(showError);
        }
      }),
    ),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("loma.server")) {
        await restart();
      } else if (change.affectsConfiguration("loma")) {
        await client?.sendNotification(DidChangeConfigurationNotification.type, { settings: serverSettings() });
      }
    }),
  );
  void restart();
}

export function deactivate(): Promise<void> {
  return lifecycle.then(stop);
}

function cause(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

function showError(error: unknown): void {
  void vscode.window.showErrorMessage(cause(error));
}

function serverSettings(): object {
  const settings = vscode.workspace.getConfiguration("loma");
  return { inlayHints: settings.get("inlayHints"), run: settings.get("run") };
}

const middleware: Middleware = {
  executeCommand: (command, args, next): unknown => {
    const [uri, name] = args as [string, string];
    const isLens = ACTIONS.includes(command) && args.length === 2;
    return isLens && client !== undefined ? perform(client, command, uri, name).catch(showError) : next(command, args);
  },
  window: {
    showDocument: async (params, token, next) => {
      if (params.takeFocus === true) {
        return next(params, token);
      }
      await showBeside(params);
      return { success: true };
    },
  },
};

function serverPath(context: vscode.ExtensionContext): string {
  // The manifest restricts this setting, so an untrusted workspace's value never arrives here.
  const configured = vscode.workspace.getConfiguration("loma").get<string>("server.path", "");
  if (configured === "") {
    return context.asAbsolutePath(process.platform === "win32" ? "server/lsp-cli.exe" : "server/lsp-cli");
  }
  if (path.isAbsolute(configured) || path.basename(configured) === configured) {
    return configured;
  }
  const folder = vscode.workspace.workspaceFolders?.[0];
  if (folder === undefined || !vscode.workspace.isTrusted) {
    throw new Error(`the relative path ${configured} needs a trusted workspace folder`);
  }
  return path.resolve(folder.uri.fsPath, configured);
}

async function start(context: vscode.ExtensionContext, log: vscode.LogOutputChannel): Promise<void> {
  try {
    client = new LanguageClient(
      "loma",
      "Loma",
      // Outside the workspace, because Windows looks for a bare name in the working folder first.
      { command: serverPath(context), args: ["serve"], options: { cwd: context.extensionPath } },
      {
        documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: "loma" })),
        initializationOptions: serverSettings,
        outputChannel: log,
        middleware,
      },
    );
    await client.start();
  } catch (error) {
    void vscode.window.showErrorMessage(`Cannot start lsp-cli: ${cause(error)}. See the setting loma.server.path.`);
  }
}

async function stop(): Promise<void> {
  const stopping = client;
  client = undefined;
  // A server that failed to start, or that hangs, must not keep the next one from starting.
  await stopping?.dispose().catch(() => undefined);
}
