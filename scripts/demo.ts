// Shows one whole run on the example project, in a real host, against a scripted model.
import { parseArgs } from 'node:util';
import { clip } from '../shared/text/display.ts';
import { ClaudeRig } from '../test/rig/claude-rig.ts';
import { CodexRig } from '../test/rig/codex-rig.ts';
import { ASKED, DONE, EDIT_2, EDIT_3, firstEdit, TASK } from '../test/rig/example.ts';
import { isolateThisScript } from '../test/rig/isolation.ts';
import type { Move } from '../test/rig/script.ts';

function describe(move: Move): string {
  if ('read' in move) return `reads ${move.read}`;
  if ('write' in move) return `writes ${move.write}`;
  if ('shell' in move) return `runs ${move.shell}`;
  if ('plan' in move) return 'gives the plan';
  if ('tool' in move) return `calls ${move.tool}`;
  return 'say' in move ? `says: ${clip(move.say, 70)}` : 'calls a tool';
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
  Object.assign(rig.script, {
    planner: firstEdit(),
    executor: [[EDIT_2, EDIT_3], DONE, ASKED, DONE],
  });
  rig.server.onAnswer = ({ kind, model }, moves) => {
    if (kind === 'turn') console.log(`  ${model.padEnd(18)} ${moves.map(describe).join(', ')}`);
  };
  const conversation = await rig.open();
  const command = `${rig.prefix}prewalk --fast ${TASK}`;
  console.log(`\n> ${command}\n\nWhat each model does:`);
  const { shown } = await conversation.send(command);
  console.log(`\nWhat the user is shown:\n${shown.replace(/^/gm, '  | ')}`);
  const passes = await rig.projectPasses();
  console.log(`\nThe example's own tests ${passes ? 'pass' : 'FAIL'}.`);
  if (!passes || (await rig.status()).last_run?.evidence !== 'verified') process.exitCode = 1;
} finally {
  await rig.close();
}
