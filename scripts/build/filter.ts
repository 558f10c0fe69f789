// What stands between a host and Node: filter.sh, and one line for PowerShell.

import { readFileSync } from 'node:fs';
import { FROM_POWERSHELL } from '../../shared/hooks/arguments.ts';
import { PLAN_TOOL_NAME } from '../../shared/plan/tool.ts';
import { NO_NODE } from '../../shared/prompts/plumbing.ts';
import { HEARTBEAT_FILE, NOTES_FOLDER, SNAPSHOTS_FOLDER } from '../../shared/store/paths.ts';
import { TOKEN_LABEL } from '../../shared/text/token.ts';
import { type Files, GENERATED, json } from './plugin-files.ts';

const NO_NODE_FILE = 'hooks/no-node.json';

export const STOPPED_WITHOUT_NODE = { decision: 'block', reason: NO_NODE };

export interface FilterFacts {
  /** The plugin's folder in this repository, and the variable that names it once installed. */
  plugin: string;
  rootVariable: string;
  /** The variable that names the host's folder, its usual name, and the presets file in it. */
  homeVariable: string;
  homeName: string;
  presets: string;
  /** Words that the payload of a command holds. */
  command: string;
  /** A `case` pattern for the payload of a launch. */
  launch: string;
  /** The tools that only read, whose calls need no hook before they run. */
  reads?: string[];
  /** The words of prompts that matter in a session with no note. */
  prompts?: string[];
  /** An answer to a command that every front end of the host shows. */
  withoutNode: object;
}

/** A `case` pattern for the payload of a call to this tool. */
const callOf = (tool: string): string => `*'"tool_name":"${tool}"'*`;

export function filterFiles(root: string, host: FilterFacts): Files {
  const values: Files = {
    ROOT: `$${host.rootVariable}`,
    HOME: `\${PREWALK_LIVE_HOME:-\${${host.homeVariable}:-\${user:+$user/${host.homeName}}}}`,
    COMMAND: `*'${host.command}'*`,
    LAUNCH: `*${TOKEN_LABEL}* | ${callOf(PLAN_TOOL_NAME)} | ${host.launch}`,
    READS: (host.reads ?? ['Read', 'Grep', 'Glob']).map(callOf).join(' | '),
    PRESETS: host.presets,
    PROMPTS: [TOKEN_LABEL, ...(host.prompts ?? [])].map((words) => `*'${words}'*`).join(' | '),
    STOPPED: JSON.stringify(STOPPED_WITHOUT_NODE),
    NO_NODE: NO_NODE_FILE,
    NOTES: NOTES_FOLDER,
    SNAPSHOTS: SNAPSHOTS_FOLDER,
    HEARTBEAT: HEARTBEAT_FILE,
  };
  const script = readFileSync(`${root}/shared/hooks/filter.sh`, 'utf8').replace(
    /@([A-Z_]+)@/g,
    (_, name) => values[name] ?? '',
  );
  return {
    [`${host.plugin}/hooks/filter.sh`]: `# ${GENERATED}\n${script}`,
    [`${host.plugin}/${NO_NODE_FILE}`]: json(host.withoutNode),
  };
}

/**
 * No script file, which an execution policy could bar; no path for the shell to parse; nothing newer than PowerShell 5.1.
 * The trap is for a missing `node`. It comes last, where cmd.exe, which Codex falls back to, takes it for arguments.
 */
export function powerShellLine({ rootVariable, command }: FilterFacts, kind: string): string {
  const start = `node -e "require(process.env.${rootVariable}+'/dist/start.cjs')" prewalk ${FROM_POWERSHELL} ${kind}`;
  const answer = `if ($payload.Contains('${command}')) { Get-Content -LiteralPath ($env:${rootVariable}+'/${NO_NODE_FILE}') }; `;
  return `${start} ; trap { $payload = [Console]::In.ReadToEnd(); ${kind === 'prompt' ? answer : ''}exit 0 }`;
}
