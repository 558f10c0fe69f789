import { expect } from 'vitest';

/** Runs `prewalk doctor`, and gives each check's result and detail by its name. */
export async function doctor(rig, bin = rig.program, env = {}, flags = []) {
  const { code, stdout } = await rig.prewalk(['doctor', '--host', rig.name, '--bin', bin, '--json', ...flags], '', env);
  const { checks } = JSON.parse(stdout).hosts[0];
  for (const { result, fix } of checks) expect(fix !== null).toBe(result === 'fail' || result === 'warn');
  expect(code).toBe(checks.some(({ result }) => result === 'fail') ? 1 : 0);
  return Object.fromEntries(checks.map(({ name, result, detail }) => [name, `${result}: ${detail}`]));
}
