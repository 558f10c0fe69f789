import { homedir } from 'node:os';

/** The same choice as filter.sh and Claude Code's module make, or they would look for a session's note in another place. */
export const userHome = (): string => (process.env.HOME ? homedir() : process.env.USERPROFILE || homedir());

/** Where prewalk keeps its own files. `doctor --live` gives its session another folder, so that the user's stay as they are. */
export const ownHome = (hostHome: string): string => process.env.PREWALK_LIVE_HOME || hostHome;
