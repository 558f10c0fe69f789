export { bareCheck } from './bare.ts';
export { inFolder } from './command.ts';

/** @deprecated Use `joinsChecks`. */
export const partsOfCall = (command: string, _folder: string): { alone: boolean }[] => [
  { alone: !command.includes('&&') },
];
