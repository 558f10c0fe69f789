import { isTest, isTestOrSetting } from './weakening.ts';

/** @deprecated Use `isTestOrSetting`. */
export const isManifest = (path: string): boolean => isTestOrSetting(path) && !isTest(path);
/** @deprecated Use `isTestOrSetting`. */
export const toolsSetBy = (_path: string): string[] => [];
