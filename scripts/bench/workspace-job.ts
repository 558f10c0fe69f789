// One snapshot or undo in a process of its own, as a hook makes it. It prints what the benchmark checks.
import { appendFileSync, readFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { takeSnapshot } from '../../shared/workspace/snapshot.ts';
import { redo, undo } from '../../shared/workspace/undo.ts';

export type Order = { home: string; project: string } & (
  | { does: 'snapshot'; previous: string | null; edits: string[] }
  | { does: 'undo' | 'redo'; from: string; to: string }
);

const order: Order = JSON.parse(readFileSync(0, 'utf8'));
const { home, project } = order;
if (order.does === 'snapshot') {
  for (const path of order.edits) appendFileSync(join(project, path), 'edit\n');
  writeSync(1, takeSnapshot(home, project, [], order.previous).id);
} else {
  const start = performance.now();
  const { restored } =
    order.does === 'redo'
      ? redo(home, project, ['run'])
      : undo(home, { run: 'run', project, spans: [{ ...order, isOwn: () => true }] });
  writeSync(1, JSON.stringify({ files: restored.length, ms: performance.now() - start }));
}
