export { isLockFile } from './named-files.ts';
