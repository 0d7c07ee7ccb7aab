/** A thin launcher for the bundled server, which makes every decision. */
import * as vscode from "vscode";
import { DidChangeConfigurationNotification } from "vscode-languageclient/node";
import { Commands } from "./commands";
import { pythonSelection } from "./interpreter";
import { RungDiffs } from "./rungs";
import { Session } from "./session";
import { createStatusItem, showState } from "./status";
import { createTree } from "./tree";

let close: (() => Promise<void>) | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("ladderpin", { log: true });
  const session: Session = new Session(context, log, (command, argument) =>
    commands.intercept(command, argument),
  );
  const diffs = new RungDiffs(session);
  const commands = new Commands(session, diffs, log);
  const item = createStatusItem();
  const environments = vscode.workspace.createFileSystemWatcher("**/pyvenv.cfg");
  const lookAgain = () => session.restartIfInterpretersChanged();
  // A new environment gets its pyvenv.cfg before its interpreter.
  const lookAgainSoon = () => setTimeout(lookAgain, 2000);

  let followed: vscode.Disposable | undefined;
  async function followPythonExtension(): Promise<void> {
    if (!vscode.workspace.isTrusted) return;
    const selection = await pythonSelection();
    followed?.dispose();
    followed = selection?.onDidChange(lookAgain);
  }

  context.subscriptions.push(
    log,
    diffs,
    item,
    environments,
    createTree(session),
    ...commands.register(),
    { dispose: () => followed?.dispose() },
    session.onDidChange(async (state) => {
      showState(item, state);
      // A project that has no pin has not asked for ladderpin, so it gets no pop-up.
      if (state.kind === "noPython" && (await hasPin())) await commands.explainWhyOff();
    }),
    environments.onDidCreate(lookAgainSoon),
    environments.onDidDelete(lookAgainSoon),
    vscode.extensions.onDidChange(() => followPythonExtension().then(lookAgain)),
    vscode.workspace.onDidGrantWorkspaceTrust(() => session.restart().then(followPythonExtension)),
    vscode.workspace.onDidChangeWorkspaceFolders(() => session.restart()),
    vscode.workspace.onDidChangeConfiguration(async (event) => {
      if (event.affectsConfiguration("ladderpin.interpreter")) await lookAgain();
      if (!event.affectsConfiguration("ladderpin")) return;
      const client = await session.ready();
      await client?.sendNotification(DidChangeConfigurationNotification.type, { settings: null });
    }),
  );
  close = () => session.close();
  session.restart().then(followPythonExtension);
}

export function deactivate(): Promise<void> | undefined {
  return close?.();
}

async function hasPin(): Promise<boolean> {
  return (await vscode.workspace.findFiles("**/*.pin.json", "**/node_modules/**", 1)).length > 0;
}
