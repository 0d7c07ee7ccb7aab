/** Pinned and current answers in the editor's own diff, kept up to date. */
import * as vscode from "vscode";
import { ACCEPT, type Argument, type Offer, type Rungs, SHOW_RUNG } from "./protocol";
import type { Session } from "./session";

const SCHEME = "ladderpin-rungs";
const SIDES = ["pinned", "current"] as const;
const GONE = "These answers are out of date. View the rungs again.";

interface Diff {
  argument: Argument;
  uris: vscode.Uri[];
  rungs: Rungs | undefined;
}

export class RungDiffs implements vscode.Disposable {
  private readonly diffs = new Map<string, Diff>();
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  private readonly subscriptions: vscode.Disposable;

  constructor(private readonly session: Session) {
    this.subscriptions = vscode.Disposable.from(
      this.changed,
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
        onDidChange: this.changed.event,
        provideTextDocumentContent: ({ query, fragment }) =>
          this.diffs.get(query)?.rungs?.[fragment as (typeof SIDES)[number]].join("\n") ?? GONE,
      }),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => {
        if (uri.scheme === SCHEME) this.diffs.delete(uri.query);
      }),
      vscode.window.onDidChangeActiveTextEditor(() => this.showButton()),
      session.onDidChange(async (state) => {
        if (state.kind === "running" && state.status.busy) return;
        await Promise.all([...this.diffs.values()].map((diff) => this.refresh(diff)));
      }),
    );
  }

  async show(argument: Argument): Promise<void> {
    const rungs = await this.session.execute<Rungs>(SHOW_RUNG, { ...argument, open: false });
    if (!rungs) return;
    const query = `${argument.pin} ${rungs.ref}`;
    const uris = SIDES.map((fragment) =>
      vscode.Uri.from({ scheme: SCHEME, path: `/${rungs.name} (${fragment})`, query, fragment }),
    );
    const diff = { argument: { ...argument, ref: rungs.ref }, uris, rungs };
    this.diffs.set(query, diff);
    for (const uri of uris) this.changed.fire(uri);
    await vscode.commands.executeCommand("vscode.diff", ...uris, `${rungs.name}: pinned ↔ current`);
    this.showButton();
  }

  /** The accept of the change that the active editor shows, if it is such a diff. */
  activeAccept(): Offer | undefined {
    const uri = vscode.window.activeTextEditor?.document.uri;
    const diff = uri?.scheme === SCHEME ? this.diffs.get(uri.query) : undefined;
    return diff?.rungs?.commands.find(({ command }) => command === ACCEPT);
  }

  private async refresh(diff: Diff): Promise<void> {
    const argument = { ...diff.argument, open: false, quiet: true };
    diff.rungs = await this.session.execute<Rungs>(SHOW_RUNG, argument).catch(() => undefined);
    for (const uri of diff.uris) this.changed.fire(uri);
    this.showButton();
  }

  private showButton(): void {
    const hasChange = Boolean(this.activeAccept());
    vscode.commands.executeCommand("setContext", "ladderpin.diffHasChange", hasChange);
  }

  dispose(): void {
    this.subscriptions.dispose();
  }
}
