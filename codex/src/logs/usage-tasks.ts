export { codexLogs } from './usage.ts';
