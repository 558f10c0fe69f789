export { onceFree } from './write.ts';
