/** Finds the Python for a workspace folder. */
import { execFile } from "node:child_process";
import { existsSync, readdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";
import * as vscode from "vscode";

export interface Interpreter {
  path: string;
  source: string;
  /** Whether the user chose it. If not, the server may prefer an environment nearer to a pin. */
  chosen: boolean;
  usable: boolean;
}

/** The interpreter that the user has selected in one of Microsoft's extensions. */
interface Selection {
  pathFor(folder: vscode.Uri): Promise<string | undefined>;
  onDidChange: vscode.Event<unknown>;
}

interface ClassicApi {
  getActiveEnvironmentPath(folder: vscode.Uri): { path: string };
  onDidChangeActiveEnvironmentPath: vscode.Event<unknown>;
}

interface EnvironmentsApi {
  getEnvironment(
    folder: vscode.Uri,
  ): Promise<{ execInfo?: { run?: { executable?: string } } } | undefined>;
  onDidChangeEnvironment: vscode.Event<unknown>;
}

/** While Python Environments is in use, the Python extension may still tell of an earlier choice. */
export async function pythonSelection(): Promise<Selection | undefined> {
  const isOff =
    vscode.workspace.getConfiguration("python").get("useEnvironmentsExtension") === false;
  const newer = isOff ? undefined : await apiOf<EnvironmentsApi>("ms-python.vscode-python-envs");
  if (newer?.getEnvironment) {
    return {
      pathFor: async (folder) => (await newer.getEnvironment(folder))?.execInfo?.run?.executable,
      onDidChange: newer.onDidChangeEnvironment,
    };
  }
  const classic = (await apiOf<{ environments?: ClassicApi }>("ms-python.python"))?.environments;
  return (
    classic && {
      pathFor: async (folder) => classic.getActiveEnvironmentPath(folder).path,
      onDidChange: classic.onDidChangeActiveEnvironmentPath,
    }
  );
}

async function apiOf<Api>(extension: string): Promise<Api | undefined> {
  try {
    return await vscode.extensions.getExtension(extension)?.activate();
  } catch {
    return undefined;
  }
}

/** The setting, the Python extension's choice, the folder's virtual environment, then PATH. */
export async function findInterpreter(folder: vscode.Uri): Promise<Interpreter | undefined> {
  const setting = vscode.workspace.getConfiguration("ladderpin", folder).get<string>("interpreter");
  if (setting?.trim()) {
    // Falling back would compare answers under a Python that the user ruled out.
    const path = expand(setting.trim(), folder.fsPath);
    const usable = await isUsable(path, folder);
    return { path, source: "the setting ladderpin.interpreter", chosen: true, usable };
  }
  const active = await (await pythonSelection())?.pathFor(folder).catch(() => undefined);
  const candidates: [string, string, boolean][] = [];
  // That extension answers "python" when nothing is selected.
  if (active && active !== "python") {
    candidates.push([expand(active, folder.fsPath), "the Python extension", true]);
  }
  for (const environment of environmentsIn(folder.fsPath)) {
    candidates.push([executableIn(environment), "the folder's virtual environment", false]);
  }
  candidates.push(["python3", "PATH", false], ["python", "PATH", false]);
  for (const [path, source, chosen] of candidates) {
    if (await isUsable(path, folder)) return { path, source, chosen, usable: true };
  }
  return undefined;
}

function expand(given: string, folder: string): string {
  const named = given.replace(/\$\{workspaceFolder\}/g, () => folder).replace(/^~/, homedir);
  const path = resolve(folder, named);
  if (!existsSync(path)) return basename(named) === named ? named : path;
  return statSync(path).isDirectory() ? executableIn(path) : path;
}

function environmentsIn(folder: string): string[] {
  const names = new Set([".venv", "venv", ...(existsSync(folder) ? readdirSync(folder) : [])]);
  return [...names]
    .map((name) => join(folder, name))
    .filter((path) => ["pyvenv.cfg", "conda-meta"].some((mark) => existsSync(join(path, mark))));
}

function executableIn(environment: string): string {
  const windows = ["Scripts/python.exe", "python.exe"].map((name) => join(environment, name));
  return windows.find((path) => existsSync(path)) ?? join(environment, "bin", "python");
}

function isUsable(python: string, folder: vscode.Uri): Promise<boolean> {
  const script = "import sys; print(sys.version_info >= (3, 9))";
  const options = { cwd: folder.fsPath, timeout: 20_000 };
  return new Promise((done) => {
    execFile(python, ["-I", "-S", "-c", script], options, (error, printed) =>
      done(!error && printed.trim().endsWith("True")),
    );
  });
}
