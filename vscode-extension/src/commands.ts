/** Our own commands, and the prompts that go in front of the server's. */
import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { WorkDoneProgress } from "vscode-languageclient/node";
import { askCall, askName, askReason, type Change, chooseChanges } from "./prompts";
import {
  ACCEPT,
  ACCEPT_ALL,
  ADD_CALL,
  type Argument,
  CHECK,
  DOCTOR,
  type Item,
  type Kind,
  kindOf,
  MERGE,
  PIN,
  RENAME,
  SHOW_EVIDENCE,
  SHOW_RUNG,
  STRENGTHEN,
  UPDATE,
  VERIFY,
} from "./protocol";
import type { RungDiffs } from "./rungs";
import type { Session } from "./session";
import { OPEN_SETTING } from "./status";

export class Commands {
  private readonly pinning = new Map<string | undefined, Promise<unknown>>();

  constructor(
    private readonly session: Session,
    private readonly diffs: RungDiffs,
    private readonly log: vscode.OutputChannel,
  ) {}

  /** The ids differ from the server's, which the language client registers itself. */
  register(): vscode.Disposable[] {
    const { session } = this;
    const served = (run: () => Promise<unknown>) => async () =>
      (await session.ready()) ? run() : this.explainWhyOff();
    const handlers: Record<string, (item: Item) => unknown> = {
      pinWorkspace: served(() => this.inOneFolder(PIN, "The folder to pin")),
      runDoctor: served(() => this.inOneFolder(DOCTOR, "The folder to examine")),
      checkWorkspace: served(() => session.execute(CHECK, {})),
      updateWorkspace: served(async () => {
        await saveWhatIsChecked();
        return this.withProgress("Updating the pin", UPDATE, {});
      }),
      verifyWorkspace: served(() => this.withProgress("Running the saved tests", VERIFY, {})),
      sayRenamed: served(() => this.sayRenamed()),
      acceptWorkspace: served(() => this.acceptShown(() => true, "the workspace")),
      acceptFile: served(() => {
        if (this.diffs.activeAccept()) return this.acceptInDiff();
        const open = vscode.window.activeTextEditor?.document.uri.toString();
        return this.acceptShown(
          (item) => vscode.Uri.parse(item.uri).toString() === open,
          "this file",
        );
      }),
      acceptInDiff: () => this.acceptInDiff(),
      acceptItem: (item) => this.runOffer(item, "accept"),
      viewItem: (item) => this.runOffer(item, "view"),
      settleItem: (item) => this.runOffer(item, "update"),
      stopItem: (item) => this.runOffer(item, "stop"),
      renameItem: (item) => this.runOffer(item, "rename"),
      strengthenItem: (item) => this.runOffer(item, "search"),
      pause: () => session.setPaused(true),
      resume: () => session.setPaused(false),
      restart: () => session.restart(),
      showLog: () => this.log.show(),
    };
    return Object.entries(handlers).map(([name, handler]) =>
      vscode.commands.registerCommand(`ladderpin.${name}`, handler),
    );
  }

  /** Every command of the server's comes through here, from a lens, an action or the tree. */
  async intercept(command: string, argument: Argument): Promise<unknown> {
    const { pin, changes, details, prompt } = argument;
    if (command === SHOW_RUNG) return this.diffs.show(argument);
    if (command !== CHECK) await saveWhatIsChecked();
    if (command === MERGE) await saveIf(({ fileName }) => /\.pin(\.json)?$/.test(fileName));
    if (command === SHOW_EVIDENCE || command === DOCTOR) {
      const unopened = { ...argument, open: false };
      const page = (await (command === DOCTOR
        ? this.withProgress("Examining", command, unopened)
        : this.session.execute(command, unopened))) as { uri: string } | undefined;
      return (
        page && vscode.commands.executeCommand("markdown.showPreview", vscode.Uri.parse(page.uri))
      );
    }
    if (command === RENAME && argument.new === null) {
      const name = await askName("What is it called now?", `It was ${argument.old}`);
      return name?.trim() && this.session.execute(command, { ...argument, new: name });
    }
    if (command === ADD_CALL && !argument.call) {
      const call = await askCall(argument.ref?.split("::").pop() ?? "");
      return call && this.session.execute(command, { ...argument, call });
    }
    if (command === STRENGTHEN) return this.withProgress("Searching", command, argument);
    if (command === PIN) return this.pinOnce(argument);
    if (command === ACCEPT_ALL && pin && changes && details && !argument.reason) {
      const listed = Object.entries(changes);
      return this.acceptMany(
        listed.map(([ref, digest]) => ({ pin, ref, digest, detail: details[ref] ?? "" })),
      );
    }
    if (prompt === undefined || argument.reason) return this.session.execute(command, argument);
    const update = argument.prune ? "Stop pinning" : "Pin again";
    const accepts = command === ACCEPT || command === ACCEPT_ALL;
    const reason = await askReason(accepts ? "Accept this change" : update, prompt);
    return reason && this.session.execute(command, { ...argument, reason });
  }

  async explainWhyOff(): Promise<void> {
    const { state } = this.session;
    if (state.kind !== "noPython") {
      return vscode.commands.executeCommand("ladderpin.behaviour.focus");
    }
    const message = `ladderpin cannot run: ${state.why.replaceAll("](", "] (")}`;
    if (await vscode.window.showWarningMessage(message, OPEN_SETTING.title)) {
      await vscode.commands.executeCommand(OPEN_SETTING.command, ...(OPEN_SETTING.arguments ?? []));
    }
  }

  private async runOffer(item: Item, kind: Kind): Promise<unknown> {
    const offers = item.commands.filter((offer) => kindOf(offer) === kind);
    const rows = offers.map((offer) => ({ label: offer.title, ...offer }));
    const offer = rows.length > 1 ? await vscode.window.showQuickPick(rows) : rows[0];
    return offer && this.intercept(offer.command, offer.argument);
  }

  private async acceptInDiff(): Promise<unknown> {
    const offer = this.diffs.activeAccept();
    return offer && this.intercept(offer.command, offer.argument);
  }

  private async sayRenamed(): Promise<unknown> {
    const old = await askName("What was it called?", "Such as Cart, Cart.total or fee(vat)");
    const uri = vscode.window.activeTextEditor?.document.uri;
    const near = uri?.scheme === "file" ? { uri: uri.toString() } : {};
    return old?.trim() && this.intercept(RENAME, { ...near, old: old.trim(), new: null });
  }

  /** A double click asks twice. */
  private pinOnce(argument: Argument): Promise<unknown> {
    const running =
      this.pinning.get(argument.uri) ??
      this.withProgress("Pinning", PIN, argument).finally(() => this.pinning.delete(argument.uri));
    this.pinning.set(argument.uri, running);
    return running;
  }

  private async inOneFolder(command: string, placeHolder: string): Promise<unknown> {
    const folders = vscode.workspace.workspaceFolders ?? [];
    const folder =
      folders.length > 1
        ? await vscode.window.showWorkspaceFolderPick({ placeHolder })
        : folders[0];
    return folder && this.intercept(command, { uri: folder.uri.toString() });
  }

  private async acceptShown(wanted: (item: Item) => boolean, place: string): Promise<unknown> {
    const changes = (await this.session.review())
      .flatMap(({ items }) => items.filter(wanted))
      .flatMap(({ accept, detail }) => (accept ? [{ ...accept, detail }] : []));
    if (changes.length > 0) return this.acceptMany(changes);
    return vscode.window.showInformationMessage(`ladderpin: there is no change in ${place}`);
  }

  private async acceptMany(offered: Change[]): Promise<void> {
    const chosen = await chooseChanges(offered);
    if (!chosen) return;
    const title = chosen.length > 1 ? `Accept ${chosen.length} changes` : "Accept this change";
    const names = chosen.map(({ ref }) => ref.split("::").pop());
    const reason = await askReason(title, names.slice(0, 8).join(", ") + (names[8] ? ", …" : ""));
    if (!reason) return;
    await saveWhatIsChecked();
    for (const pin of new Set(chosen.map((change) => change.pin))) {
      const here = chosen.filter((change) => change.pin === pin);
      const changes = Object.fromEntries(here.map(({ ref, digest }) => [ref, digest]));
      await this.withProgress("Accepting", ACCEPT_ALL, { pin, changes, reason });
    }
  }

  private async withProgress(title: string, command: string, argument: Argument): Promise<unknown> {
    const location = vscode.ProgressLocation.Notification;
    const options = { title: `ladderpin: ${title.toLowerCase()}`, location, cancellable: true };
    return vscode.window.withProgress(options, async (bar, cancel) => {
      const progress = randomUUID();
      const listener = this.session.client?.onProgress(WorkDoneProgress.type, progress, (step) =>
        bar.report({ message: step.message }),
      );
      try {
        return await this.session.execute(command, { ...argument, progress }, cancel);
      } catch (error) {
        if (!cancel.isCancellationRequested) throw error;
        return undefined;
      } finally {
        listener?.dispose();
      }
    });
  }
}

/** Under `onType` the verdicts are of unsaved text, and the pin is written from saved files. */
function saveWhatIsChecked(): Promise<unknown> {
  return saveIf(
    ({ languageId, uri }) =>
      languageId === "python" &&
      vscode.workspace.getConfiguration("ladderpin", uri).get("run") === "onType",
  );
}

function saveIf(wanted: (document: vscode.TextDocument) => boolean): Promise<unknown> {
  const edited = vscode.workspace.textDocuments.filter((each) => each.isDirty && !each.isUntitled);
  return Promise.all(edited.filter(wanted).map((each) => each.save()));
}
