export { claudeLogs, isPersonsPrompt } from './usage.ts';
