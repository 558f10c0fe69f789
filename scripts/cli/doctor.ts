// `prewalk doctor`: checks each host's set-up, and prints what is wrong and how to fix it.
import { renderChecks } from '../../shared/doctor/check.ts';
import { diagnose } from '../../shared/doctor/doctor.ts';
import { UserError } from '../../shared/system/errors.ts';
import { currentProject, HOSTS, type HostName, hostsInUse, programFor } from './hosts.ts';
import { doctorLive, type LiveArgs } from './live.ts';
import { optionsIn } from './run-options.ts';
import { EXIT, print, printJson } from './terminal.ts';

export async function doctor(args: LiveArgs & { host?: HostName; live?: boolean }): Promise<number> {
  const names = hostsInUse(args.host);
  if (names.length === 0) throw new UserError('Neither host has a configuration folder here. Name one with --host.');
  if (args.live) return doctorLive(names, args);
  const results = [];
  for (const name of names) {
    results.push({
      host: name,
      checks: await diagnose(HOSTS[name].host(currentProject(), programFor(name, args.bin)), optionsIn(args)),
    });
  }
  if (args.json) printJson({ hosts: results });
  else print(results.map(({ host, checks }) => `${host}: ${renderChecks(checks)}`).join('\n\n'));
  return results.some(({ checks }) => checks.some(({ result }) => result === 'fail')) ? EXIT.failedCheck : EXIT.ok;
}
