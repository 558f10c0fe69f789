export { logRowsOf } from './json-lines.ts';
