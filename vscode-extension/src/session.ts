/** Starts, stops and restarts the one server of this window. */
import * as vscode from "vscode";
import {
  State as ClientState,
  ExecuteCommandRequest,
  LanguageClient,
  type LanguageClientOptions,
  RevealOutputChannelOn,
} from "vscode-languageclient/node";
import { findInterpreter, type Interpreter } from "./interpreter";
import { type Argument, type Group, REVIEW, STATUS, type Status } from "./protocol";

export type State =
  | { kind: "untrusted" | "noFolder" | "paused" | "starting" | "stopped" }
  | { kind: "noPython"; why: string }
  | { kind: "running"; status: Status };

const PAUSED = "paused";
/** An edit to one of these can change a route, and is then warned of and accepted there. */
const TEMPLATES_AND_DATA = "**/*.{html,htm,txt,xml,svg,sql,j2,jinja,jinja2,tmpl,json,yaml,yml,csv}";
const OTHER_LANGUAGES = ["javascript", "javascriptreact", "typescript", "typescriptreact"];

export class Session {
  state: State = { kind: "starting" };
  client: LanguageClient | undefined;
  private readonly changed = new vscode.EventEmitter<State>();
  readonly onDidChange = this.changed.event;
  private interpreters = new Map<string, Interpreter | undefined>();
  private queue = Promise.resolve();
  private queued = false;
  private closed = false;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
    private readonly intercept: (command: string, argument: Argument) => Promise<unknown>,
  ) {}

  /** Requests that arrive while one is waiting its turn collapse into it. */
  restart(): Promise<void> {
    if (!this.queued) {
      this.queued = true;
      this.queue = this.queue.then(async () => {
        this.queued = false;
        await this.stop();
        await this.start().catch((error) => {
          this.log.error(`The server did not start: ${error}`);
          this.become({ kind: "stopped" });
        });
      });
    }
    return this.queue;
  }

  async restartIfInterpretersChanged(): Promise<void> {
    await this.queue;
    if (!vscode.workspace.isTrusted || this.state.kind === "paused") return;
    const now = await findInterpreters();
    if (JSON.stringify([...now]) !== JSON.stringify([...this.interpreters])) await this.restart();
  }

  async setPaused(paused: boolean): Promise<void> {
    await this.context.workspaceState.update(PAUSED, paused);
    await this.restart();
  }

  close(): Promise<void> {
    this.closed = true;
    return this.restart();
  }

  /** The running client, once any restart has finished. */
  async ready(): Promise<LanguageClient | undefined> {
    await this.queue;
    return this.client?.isRunning() ? this.client : undefined;
  }

  async execute<T>(command: string, argument: Argument, cancel?: vscode.CancellationToken) {
    const params = { command, arguments: [argument] };
    const client = await this.ready();
    const result = await client?.sendRequest(ExecuteCommandRequest.type, params, cancel);
    // The server has already shown the error.
    return result && !result.error ? (result as T) : undefined;
  }

  async review(): Promise<Group[]> {
    if (this.state.kind !== "running" || !this.client) return [];
    return this.client.sendRequest(REVIEW, {}).catch(() => []);
  }

  private become(state: State): void {
    this.state = state;
    this.changed.fire(state);
  }

  private async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    client?.diagnostics?.clear();
    await client?.dispose().catch((error) => this.log.warn(`While stopping: ${error}`));
  }

  private async start(): Promise<void> {
    if (this.closed) return;
    if (!vscode.workspace.isTrusted) return this.become({ kind: "untrusted" });
    if (this.context.workspaceState.get(PAUSED)) return this.become({ kind: "paused" });
    this.become({ kind: "starting" });
    this.interpreters = await findInterpreters();
    if (this.interpreters.size === 0) return this.become({ kind: "noFolder" });
    for (const [folder, found] of this.interpreters) {
      this.log.info(`Python for ${folder}: ${found ? describe(found) : "none found"}`);
    }
    const host = [...this.interpreters].find(([, found]) => found?.usable);
    if (!host?.[1]) {
      const named = [...this.interpreters.values()].find((found) => found);
      const why = named ? describe(named) : "No Python 3.9 or later was found.";
      return this.become({ kind: "noPython", why });
    }
    const server = {
      command: host[1].path,
      args: ["-I", "-S", this.context.asAbsolutePath("server/start.py")],
      options: { cwd: vscode.Uri.parse(host[0]).fsPath },
    };
    const client = new LanguageClient("ladderpin", "ladderpin", server, this.clientOptions());
    this.client = client;
    client.registerFeature({
      fillClientCapabilities: (capabilities) => {
        capabilities.experimental = { ladderpinStatus: true };
      },
      initialize() {},
      clear() {},
      getState: () => ({ kind: "static" }),
    });
    client.onNotification(STATUS, (status) => {
      if (client === this.client) this.become({ kind: "running", status });
    });
    client.onDidChangeState(({ newState }) => {
      if (client !== this.client || newState === ClientState.Running) return;
      // The client restarts a crashed server, but would leave its warnings up meanwhile.
      client.diagnostics?.clear();
      this.become({ kind: newState === ClientState.Starting ? "starting" : "stopped" });
    });
    await client.start();
  }

  private clientOptions(): LanguageClientOptions {
    return {
      documentSelector: [
        ...["python", ...OTHER_LANGUAGES].map((language) => ({ scheme: "file", language })),
        { scheme: "file", pattern: TEMPLATES_AND_DATA },
        { scheme: "file", pattern: "**/*.pin.json" },
        { scheme: "file", pattern: "**/*.pin/**/*.pin" },
      ],
      initializationOptions: { trusted: true },
      outputChannel: this.log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      middleware: {
        executeCommand: (command, [argument]) => this.intercept(command, argument ?? {}),
        workspace: {
          configuration: ({ items }) => items.map(({ scopeUri }) => this.settings(scopeUri)),
        },
      },
    };
  }

  private settings(folder: string | undefined): object {
    const uri = folder ? vscode.Uri.parse(folder) : undefined;
    const found = this.interpreters.get(uri?.toString() ?? "");
    return {
      ...vscode.workspace.getConfiguration(undefined, uri).get<object>("ladderpin"),
      interpreter: found?.chosen ? found.path : "",
      defaultInterpreter: found?.path ?? "",
    };
  }
}

async function findInterpreters(): Promise<Map<string, Interpreter | undefined>> {
  const found = new Map<string, Interpreter | undefined>();
  for (const { uri } of vscode.workspace.workspaceFolders ?? []) {
    if (uri.scheme === "file") found.set(uri.toString(), await findInterpreter(uri));
  }
  return found;
}

function describe({ path, source, usable }: Interpreter): string {
  return `${path}, from ${source}${usable ? "" : ", is not a working Python 3.9 or later"}.`;
}
