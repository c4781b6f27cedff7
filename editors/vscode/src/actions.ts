// The commands behind the lenses: showing generated code, and running the user's.

import * as vscode from "vscode";
import { ExecuteCommandRequest, type LanguageClient, type ShowDocumentParams } from "vscode-languageclient/node";

/** A function's name, or the place of the cursor. */
type Subject = string | { line: number; character: number };

interface Report {
  function: string;
  status: number | null;
  output: string;
}

export const ACTIONS = ["loma.showDerivative", "loma.showGenerated", "loma.checkGradient", "loma.run"];
const BAD_USAGE = 2;
/** A run that ends sooner gets no progress bar. */
const QUIET_MS = 500;

const lastArguments = new Map<string, string>();
const shown = new Set<string>();

export async function perform(client: LanguageClient, command: string, uri: string, subject: Subject): Promise<void> {
  if (command.startsWith("loma.show")) {
    await client.sendRequest(ExecuteCommandRequest.type, { command, arguments: [uri, subject] });
    return;
  }
  if (!vscode.workspace.isTrusted) {
    throw new Error("Running code needs a trusted workspace.");
  }
  let report = await run(client, command, [uri, subject]);
  while (report?.status === BAD_USAGE) {
    const key = [command, uri, report.function].join(" ");
    const given = await vscode.window.showInputBox({
      title: `Arguments of ${report.function}`,
      // A prompt turns `[text](target)` into a link, and this one can quote the user's code.
      prompt: report.output.replace(/^error: /, "").replaceAll("](", "] (").trim(),
      placeHolder: "NAME=VALUE ...",
      value: lastArguments.get(key),
      ignoreFocusOut: true,
    });
    if (given === undefined) {
      return;
    }
    lastArguments.set(key, given);
    report = await run(client, command, [uri, report.function, ...(given.match(/\S+/g) ?? [])]);
  }
}

/** Gives nothing if the user cancels. */
async function run(client: LanguageClient, command: string, args: Subject[]): Promise<Report | undefined> {
  const stop = new vscode.CancellationTokenSource();
  const answer = client.sendRequest(ExecuteCommandRequest.type, { command, arguments: args }, stop.token);
  const timer = setTimeout(() => {
    const title = command === "loma.run" ? "Running" : "Checking the gradient";
    const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
    void vscode.window.withProgress(options, (_, cancelled) => {
      cancelled.onCancellationRequested(() => {
        stop.cancel();
      });
      return Promise.allSettled([answer]);
    });
  }, QUIET_MS);
  try {
    return (await answer) as Report;
  } catch (error) {
    if (stop.token.isCancellationRequested) {
      return undefined;
    }
    throw error;
  } finally {
    clearTimeout(timer);
    stop.dispose();
  }
}

/** All generated files share one column, and the source keeps the focus. */
export async function showBeside({ uri }: ShowDocumentParams): Promise<void> {
  const file = vscode.Uri.parse(uri);
  shown.add(file.toString());
  const other = vscode.window.visibleTextEditors.find((editor) => shown.has(editor.document.uri.toString()));
  const viewColumn = other?.viewColumn ?? vscode.ViewColumn.Beside;
  await vscode.window.showTextDocument(file, { viewColumn, preserveFocus: true, preview: false });
}
