/** Pinned and current answers in the editor's own diff. */
import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { Rungs } from "./protocol";

const SCHEME = "ladderpin-rungs";

export class RungDiffs implements vscode.Disposable {
  private readonly texts = new Map<string, string>();
  private readonly subscriptions = vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: (uri) =>
        this.texts.get(uri.query) ?? "These answers are out of date. View the rungs again.",
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => {
      if (uri.scheme === SCHEME) this.texts.delete(uri.query);
    }),
  );

  async show({ name, pinned, current }: Rungs): Promise<void> {
    const sides = [this.document(name, "pinned", pinned), this.document(name, "current", current)];
    await vscode.commands.executeCommand("vscode.diff", ...sides, `${name}: pinned ↔ current`);
  }

  private document(name: string, side: string, lines: string[]): vscode.Uri {
    const query = randomUUID();
    this.texts.set(query, lines.join("\n"));
    return vscode.Uri.from({ scheme: SCHEME, path: `/${name} (${side})`, query });
  }

  dispose(): void {
    this.subscriptions.dispose();
  }
}
