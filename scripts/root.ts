import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The checkout that the development scripts run in. */
export const ROOT: string = dirname(dirname(fileURLToPath(import.meta.url)));
