// The command line's entry point.
import { KEEPER_ARGUMENT, runKeeper } from '../../shared/headless/keeper.ts';

/**
 * Runs a command, or the keeper: the helper process that ends a host if prewalk dies. The keeper has to start quickly,
 * so the commands are loaded only when they are needed.
 */
export async function start(...command: string[]): Promise<void> {
  const args = process.argv.slice(2);
  if (args[0] === KEEPER_ARGUMENT && process.send) runKeeper();
  else await (await import('./main.ts')).main([...command, ...args]);
}
