/** The questions that LSP cannot ask. Each gives undefined when the user backs out. */
import * as vscode from "vscode";

export interface Change {
  pin: string;
  ref: string;
  digest: string;
  detail: string;
}

/** An answer could otherwise become a link, even to a command, or an icon. */
function inert(text: string): string {
  return text.replaceAll("](", "]\u200b(").replaceAll("$(", "$\u200b(");
}

export function askReason(title: string, about: string): Thenable<string | undefined> {
  return vscode.window.showInputBox({
    title,
    prompt: inert(about),
    placeHolder: "Why is this intended? The reason is saved in the pin.",
    ignoreFocusOut: true,
    validateInput: (text) => (text.trim() ? undefined : inert(`A reason is needed. ${about}`)),
  });
}

export function askCall(name: string): Thenable<string | undefined> {
  const value = `${name.replace(".", "().")}()`;
  return vscode.window.showInputBox({
    title: "Add a call to the pin",
    prompt: "Its arguments may be literals, standard types and the project's own classes.",
    value,
    valueSelection: [value.length - 1, value.length - 1],
    ignoreFocusOut: true,
  });
}

export function askName(title: string, prompt: string): Thenable<string | undefined> {
  return vscode.window.showInputBox({ title, prompt: inert(prompt), ignoreFocusOut: true });
}

export async function chooseChanges(changes: Change[]): Promise<Change[] | undefined> {
  const rows = changes.map((change) => {
    const [file, name] = change.ref.split("::");
    const label = inert(name ?? change.ref);
    return {
      label,
      description: inert(file ?? ""),
      detail: inert(change.detail),
      picked: true,
      change,
    };
  });
  const chosen = await vscode.window.showQuickPick(rows, {
    title: "Accept these changes?",
    placeHolder: "Clear any that you did not intend, then press Enter",
    canPickMany: true,
    ignoreFocusOut: true,
  });
  return chosen?.length ? chosen.map(({ change }) => change) : undefined;
}
