export type { WrittenItem } from './read.ts';
