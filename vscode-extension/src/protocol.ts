/** What the server says beyond LSP. docs/language-server.md describes each. */
import { NotificationType, RequestType } from "vscode-languageclient/node";

export const ACCEPT = "ladderpin.accept";
export const ACCEPT_ALL = "ladderpin.acceptAll";
export const SHOW_RUNG = "ladderpin.showRung";
export const UPDATE = "ladderpin.update";
export const STRENGTHEN = "ladderpin.strengthen";
export const RENAME = "ladderpin.rename";
export const MERGE = "ladderpin.merge";
export const SHOW_EVIDENCE = "ladderpin.showEvidence";
export const VERIFY = "ladderpin.verify";
export const ADD_CALL = "ladderpin.addCall";
export const CHECK = "ladderpin.check";
export const DOCTOR = "ladderpin.doctor";
export const PIN = "ladderpin.pin";

export interface Argument {
  pin?: string;
  uri?: string;
  ref?: string;
  digest?: string;
  changes?: Record<string, string>;
  details?: Record<string, string>;
  prompt?: string;
  reason?: string;
  call?: string;
  prune?: boolean;
  progress?: string;
  open?: boolean;
  quiet?: boolean;
  old?: string;
  /** Null asks for it. */
  new?: string | null;
}

export interface Status {
  busy: boolean;
  /** The rungs have been replayed, and the edits are still being searched. */
  searching: boolean;
  pins: number;
  pinsNotChecked: number;
  pinsInConflict: number;
  pinsOff: number;
  held: number;
  changed: number;
  crashes: number;
  notSettled: number;
  /** These are among `notSettled`. */
  broken: number;
  notPinned: number;
  notes: string[];
}

export interface Offer {
  title: string;
  command: string;
  argument: Argument;
}

export interface Item {
  name: string;
  file: string;
  /** The name of its project's folder, if the workspace has several. */
  root?: string;
  strength?: { weak: boolean };
  state: string;
  label: string;
  detail: string;
  uri: string;
  line: number;
  character: number;
  /** What to list under `changes` to accept it along with others. */
  accept?: { pin: string; ref: string; digest: string };
  commands: Offer[];
}

export interface Group {
  title: string;
  items: Item[];
}

export interface Rungs {
  ref: string;
  name: string;
  pinned: string[];
  current: string[];
  commands: Offer[];
}

export type Kind = "view" | "accept" | "update" | "stop" | "rename" | "search" | "other";

/** Which button of a row runs an offer. */
export function kindOf({ command, argument }: Offer): Kind {
  if (command === SHOW_RUNG || command === SHOW_EVIDENCE) return "view";
  if (command === ACCEPT) return "accept";
  if (command === UPDATE) return argument.prune ? "stop" : "update";
  if (command === STRENGTHEN) return "search";
  return command === RENAME ? "rename" : "other";
}

export const STATUS = new NotificationType<Status>("ladderpin/status");
export const REVIEW = new RequestType<object, Group[], void>("ladderpin/review");
