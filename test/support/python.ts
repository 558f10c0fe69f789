import { createHash } from 'node:crypto';
import sample from '../fixtures/state-python-0.4.0.json';

/** The record that the Python plugin 0.4.0 wrote, moved to `project` and to now. */
export function pythonRecord(project, changes = {}) {
  const workspace_id = `ws-${createHash('sha256').update(project).digest('hex').slice(0, 24)}`;
  const now = new Date().toISOString();
  return { ...Object.values(sample)[0], workspace_id, created_at: now, last_event_at: now, ...changes };
}
