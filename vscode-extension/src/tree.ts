/** The Behaviour view. The server decides its groups and their order. */
import * as vscode from "vscode";
import { type Group, type Item, kindOf } from "./protocol";
import type { Session } from "./session";

type Node = Group | Item;

const FOLDED = ["Not pinned", "Held"];
const SAID_BY_THEIR_GROUP = ["broken", "changed", "crash", "not-pinned"];
const ICONS: Record<string, [string, string?]> = {
  changed: ["warning", "list.warningForeground"],
  broken: ["error", "list.errorForeground"],
  conflict: ["git-merge", "list.errorForeground"],
  crash: ["bug", "editorInfo.foreground"],
  renamed: ["replace", "descriptionForeground"],
  unpinned: ["add"],
  "not-pinned": ["circle-slash", "descriptionForeground"],
  held: ["pass", "testing.iconPassed"],
  weak: ["circle-large-outline", "descriptionForeground"],
};

export function createTree(session: Session): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  let groups: Group[] = [];
  let latest = 0;
  const view = vscode.window.createTreeView<Node>("ladderpin.behaviour", {
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getChildren: (node) => (node ? (node as Group).items : groups),
      getTreeItem: (node) => ("items" in node ? groupRow(node) : itemRow(node)),
    },
  });

  async function refresh(): Promise<void> {
    const request = ++latest;
    const fresh = view.visible ? await session.review() : [];
    // Opening a file starts a check. Redrawing after it would swallow a click on a row's button.
    if (request === latest && JSON.stringify(fresh) !== JSON.stringify(groups)) {
      groups = fresh;
      changed.fire();
    }
  }

  const listener = session.onDidChange((state) => {
    const value = state.kind === "running" ? state.status.changed : 0;
    view.badge = { value, tooltip: value ? `${value} changed` : "" };
    refresh();
  });
  return vscode.Disposable.from(view, listener, changed, view.onDidChangeVisibility(refresh));
}

function groupRow({ title, items }: Group): vscode.TreeItem {
  const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
  const row = new vscode.TreeItem(title, FOLDED.includes(title) ? Collapsed : Expanded);
  row.id = title;
  row.description = String(items.length);
  return row;
}

function itemRow(item: Item): vscode.TreeItem {
  const row = new vscode.TreeItem(item.name);
  const [icon, colour] = ICONS[item.strength?.weak ? "weak" : item.label] ??
    ICONS[item.state] ?? ["question", "editorInfo.foreground"];
  row.iconPath = new vscode.ThemeIcon(icon, colour ? new vscode.ThemeColor(colour) : undefined);
  row.description = [item.root, summary(item)].filter(Boolean).join(" · ");
  row.tooltip = [`${item.file}::${item.name}`, item.detail].filter(Boolean).join("\n");
  row.contextValue = item.commands.map(kindOf).join(" ");
  const at = new vscode.Position(item.line, item.character);
  row.command = {
    title: "Go to",
    command: "vscode.open",
    arguments: [vscode.Uri.parse(item.uri), { selection: new vscode.Range(at, at) }],
  };
  return row;
}

function summary({ state, label, file, detail }: Item): string {
  const place = file.slice(file.lastIndexOf("/") + 1);
  if (state === "unpinned" || (state === "held" && !detail)) return file;
  if (state === "renamed") return detail;
  if (state === "held") return `${detail} · ${place}`;
  return SAID_BY_THEIR_GROUP.includes(label)
    ? `${place} · ${detail}`
    : `${place} · ${label}: ${detail}`;
}
