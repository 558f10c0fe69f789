export { appendStayed, type Stayed, stayedSince } from './history.ts';
