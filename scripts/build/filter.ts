// Generates what a host runs before Node. On Unix that is filter.sh, which starts Node only for events that matter to
// prewalk. In PowerShell it is one line.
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
  /** The plugin's folder in this repository. */
  plugin: string;
  /** The variable in which the host gives the installed plugin's folder. */
  rootVariable: string;
  /** The variable that names the host's configuration folder. */
  homeVariable: string;
  /** That folder's name in the user's home, when the variable is not set. */
  homeName: string;
  /** The name of the presets file in that folder. */
  presets: string;
  /** The text that every prewalk command contains. */
  command: string;
  /** A `case` pattern for the payload of a launch. */
  launch: string;
  /** The tools that only read, whose calls need no hook before they run. */
  reads?: string[];
  /** Text that makes a prompt matter even in a session where prewalk is idle. */
  prompts?: string[];
  /** The hook's output for a command when Node is missing. Every front end of the host must show it. */
  withoutNode: object;
}

/** Returns a `case` pattern for the payload of a call to this tool. */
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
 * Returns the hook's command for PowerShell 5.1 or later. It uses no script file, which an execution policy could
 * forbid, and contains no path that would need quoting. The trap handles a missing `node`. It comes last because Codex
 * may fall back to cmd.exe, which then takes it for harmless arguments.
 */
export function powerShellLine({ rootVariable, command }: FilterFacts, kind: string): string {
  const start = `node -e "require(process.env.${rootVariable}+'/dist/start.cjs')" prewalk ${FROM_POWERSHELL} ${kind}`;
  const answer = `if ($payload.Contains('${command}')) { Get-Content -LiteralPath ($env:${rootVariable}+'/${NO_NODE_FILE}') }; `;
  return `${start} ; trap { $payload = [Console]::In.ReadToEnd(); ${kind === 'prompt' ? answer : ''}exit 0 }`;
}
