export { quoted } from './command.ts';
