/** What the server says beyond LSP. docs/language-server.md describes each. */
import { NotificationType, RequestType } from "vscode-languageclient/node";

export const ACCEPT = "ladderpin.accept";
export const ACCEPT_ALL = "ladderpin.acceptAll";
export const ACCEPT_INPUT = "ladderpin.acceptInput";
export const SHOW_RUNG = "ladderpin.showRung";
export const UPDATE = "ladderpin.update";
export const ADD_CALL = "ladderpin.addCall";
export const CHECK = "ladderpin.check";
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
}

export interface Status {
  busy: boolean;
  pins: number;
  pinsNotChecked: number;
  held: number;
  changed: number;
  notSettled: number;
  notes: string[];
}

export interface Item {
  name: string;
  file: string;
  state: string;
  detail: string;
  uri: string;
  line: number;
  character: number;
  commands: { title: string; command: string; argument: Argument }[];
}

export interface Group {
  title: string;
  items: Item[];
}

export interface Rungs {
  name: string;
  pinned: string[];
  current: string[];
}

export const STATUS = new NotificationType<Status>("ladderpin/status");
export const REVIEW = new RequestType<object, Group[], void>("ladderpin/review");
