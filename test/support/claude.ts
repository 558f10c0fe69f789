import { MANAGED } from '../rig/claude-rig.ts';
import { TASK } from '../rig/example.ts';
import { CLAUDE, start } from './hosts.ts';
import { copyOfPlugins } from './marketplace.ts';

/** Runs the example job with a plain `claude -p`. */
export const oneShot = (rig) =>
  rig.box.run(rig.program, ['-p', ...MANAGED, ...rig.permissions], `${rig.prefix}prewalk --fast ${TASK}`);

/** The host refuses a module that hooks an event which it lacks, as an older one does with prewalk's. */
export async function startWithoutModule(options = {}) {
  const rig = await start(CLAUDE, { marketplace: null, ...options });
  const module = "export function register(on) {\n  on('no.such', ($, e, next) => next(e));\n}\n";
  await rig.install(copyOfPlugins(rig, { 'claude-code/dist/module.js': module }));
  return rig;
}
