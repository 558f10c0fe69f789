export { noteRedo, noteUndo, standingUndos } from './history.ts';
