// One whole run on the example project, in a real host, against a scripted model.
import { parseArgs } from 'node:util';
import { clip } from '../shared/text/display.ts';
import { ClaudeRig } from './rig/claude-rig.ts';
import { CodexRig } from './rig/codex-rig.ts';
import { executing, planning, TASK } from './rig/example.ts';
import { isolateThisScript } from './rig/isolation.ts';
import type { Move } from './rig/script.ts';

function describe(move: Move): string {
  if ('read' in move) return `reads ${move.read}`;
  if ('write' in move) return `writes ${move.write}`;
  if ('shell' in move) return `runs ${move.shell}`;
  if (!('say' in move)) return 'calls a tool';
  return move.say.startsWith('## Goal') ? 'sends the packet' : `says: ${clip(move.say, 70)}`;
}

const { host } = parseArgs({ options: { host: { type: 'string', default: 'claude' } } }).values;
if (host !== 'claude' && host !== 'codex') {
  console.error('--host takes claude or codex.');
  process.exit(2);
}
isolateThisScript();

const rig = host === 'claude' ? new ClaudeRig() : new CodexRig();
try {
  await rig.start();
  console.log(`The host is real: ${(await rig.host('--version')).trim()}.`);
  console.log(
    'The model is scripted and its token counts are made up: this shows the handoff, not quality or savings.',
  );
  Object.assign(rig.script, { planner: planning(), executor: executing() });
  rig.server.onAnswer = ({ kind, model }, moves) => {
    if (kind === 'turn') console.log(`  ${model.padEnd(18)} ${moves.map(describe).join(', ')}`);
  };
  const conversation = await rig.open();
  for (const command of [`prewalk ${TASK}`, 'pw-go']) {
    console.log(`\n> ${rig.prefix}${command}`);
    const from = conversation.shown.length;
    await conversation.send(`${rig.prefix}${command}`);
    const fromPrewalk = conversation.shown
      .slice(from)
      .filter((text) => text && !/^## Goal|PREWALK_COMPLETE/.test(text));
    console.log(fromPrewalk.join('\n').replace(/^(?:prewalk: )?/gm, '  | '));
    console.log(`  phase: ${(await rig.status()).phase}`);
  }
  const passes = await rig.projectPasses();
  console.log(`\nThe example's own tests ${passes ? 'pass' : 'FAIL'}.`);
  if (!passes || (await rig.status()).last_run?.outcome !== 'complete') process.exitCode = 1;
} finally {
  await rig.close();
}
