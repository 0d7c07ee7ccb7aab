/** The status item, and the context keys that menus and welcome texts depend on. */
import * as vscode from "vscode";
import { MERGE, type Status } from "./protocol";
import type { State } from "./session";

export const OPEN_SETTING: vscode.Command = {
  title: "Set the Interpreter",
  command: "workbench.action.openSettings",
  arguments: ["ladderpin.interpreter"],
};
const OPEN_VIEW = "ladderpin.behaviour.focus";

interface Look {
  icon: string;
  text: string;
  tooltip: string;
  command: string | vscode.Command;
  alarming?: boolean;
}

export function createStatusItem(): vscode.StatusBarItem {
  const item = vscode.window.createStatusBarItem("ladderpin", vscode.StatusBarAlignment.Left);
  item.name = "ladderpin";
  return item;
}

export function showState(item: vscode.StatusBarItem, state: State): void {
  const look = lookOf(state);
  item.text = `$(${look.icon}) ${look.text}`;
  item.tooltip = look.tooltip;
  item.command = look.command;
  item.backgroundColor = look.alarming
    ? new vscode.ThemeColor("statusBarItem.warningBackground")
    : undefined;
  state.kind === "noFolder" ? item.hide() : item.show();
  const status = state.kind === "running" ? state.status : undefined;
  vscode.commands.executeCommand(
    "setContext",
    "ladderpin.state",
    status ? phase(status) : state.kind,
  );
  const isOpen = Boolean(status?.changed || status?.notSettled);
  vscode.commands.executeCommand("setContext", "ladderpin.changed", isOpen);
}

function phase({ pins, pinsNotChecked, pinsOff, busy }: Status): string {
  if (pins === 0) return "noPin";
  if (pinsNotChecked < pins) return "pinned";
  if (busy) return "starting";
  return pinsOff === pins ? "off" : "noResult";
}

function lookOf(state: State): Look {
  const off = (icon: string, text: string, tooltip: string, command: Look["command"]) => ({
    icon,
    text: `ladderpin: ${text}`,
    tooltip,
    command,
  });
  switch (state.kind) {
    case "running":
      return lookOfStatus(state.status);
    case "untrusted": {
      const why = "ladderpin runs your code, so it does nothing until you trust this folder.";
      return off("shield", "folder not trusted", why, "workbench.trust.manage");
    }
    case "noPython":
      return off("circle-slash", "no Python", state.why, OPEN_SETTING);
    case "paused":
      return off(
        "debug-pause",
        "paused",
        "Nothing is compared. Click to resume.",
        "ladderpin.resume",
      );
    case "stopped": {
      const why = "The server has stopped, so nothing is compared. Click to restart it.";
      return { ...off("error", "stopped", why, "ladderpin.restart"), alarming: true };
    }
    default:
      return off("sync~spin", "starting", "Starting the server.", "ladderpin.showLog");
  }
}

function lookOfStatus(status: Status): Look {
  const { busy, pins, pinsNotChecked, pinsOff, held, changed, broken } = status;
  const look = (icon: string, text: string): Look => ({
    icon: busy || status.searching ? "sync~spin" : icon,
    text: `ladderpin: ${text}`,
    tooltip: status.notes.join("\n"),
    command: OPEN_VIEW,
  });
  if (pins === 0) return { ...look("pin", "no pin"), tooltip: "Click to make one." };
  if (status.pinsInConflict) {
    const tooltip = "Two sides of a merge have changed the pin. Click to merge it.";
    return { ...look("git-merge", "merge the pin"), tooltip, command: MERGE, alarming: true };
  }
  if (held + changed + broken === 0) {
    if (busy) return look("", "checking");
    if (pinsOff === pins) return look("debug-pause", "off");
    return { ...look("error", "nothing compared"), alarming: true };
  }
  const counts: [number, string][] = [
    [held, "held"],
    [changed, "changed"],
    [broken, "broken"],
    [status.crashes, status.crashes === 1 ? "crash" : "crashes"],
    [status.notSettled - broken, "not settled"],
    [status.notPinned, "not pinned"],
    [pinsNotChecked, `of ${pins} pins not checked`],
  ];
  const parts = counts.filter(([number]) => number).map((part) => part.join(" "));
  return look(changed + broken ? "warning" : "pinned", parts.join(", "));
}
