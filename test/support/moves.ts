// The example job in as few calls as it can take, since every call costs a host test its hooks and snapshots.
import { DONE, EDIT_1, EDIT_2, EDIT_3, PLAN, ROUTES } from '../rig/example.ts';

/** The route imports the page and the store, so its check can stand for all three. */
export const CHECK = { shell: ROUTES };

/** A plan whose items share one check, with the first edit. */
export const planWith = (check) => [{ plan: PLAN.replace(/`.*`/g, () => `\`${check}\``) }, EDIT_1];

export const BEGIN = planWith(CHECK.shell);
export const EDITS = [EDIT_2, EDIT_3];
export const finishing = () => [[...EDITS, CHECK], DONE];
