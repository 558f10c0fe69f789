export { isTest as isExpectedData, isTest as isTestCode } from './weakening.ts';
