// What the host's shell can do for the gate.
import { isAtLeast } from '../../../shared/versions.ts';
import type { Engine, Forwarded } from './api.ts';

const LONGEST_TIMEOUT_MS = 600_000;
const FIRST_WITH_AGENT_CALLS = '2.1.358';

export async function hasAgentCalls($: Engine): Promise<boolean> {
  try {
    return isAtLeast((await $.session.version()).version, FIRST_WITH_AGENT_CALLS);
  } catch {
    return false;
  }
}

export async function shellTool($: Engine): Promise<string | undefined> {
  const names = (await $.tool.list().catch(() => [])).map(({ name }) => name);
  return ['Bash', 'PowerShell'].find((name) => names.includes(name));
}

export async function shellOf($: Engine): Promise<Pick<Forwarded, 'runner' | 'shell'>> {
  const tool = await shellTool($);
  const timeouts = [await $.env.get('BASH_MAX_TIMEOUT_MS'), await $.env.get('BASH_DEFAULT_TIMEOUT_MS')].map(Number);
  const timeout_ms = Math.max(timeouts[0] || LONGEST_TIMEOUT_MS, timeouts[1] || 0);
  const runner = tool && (await hasAgentCalls($)) ? { timeout_ms } : null;
  return { runner, shell: tool === 'PowerShell' ? 'powershell' : 'posix' };
}
