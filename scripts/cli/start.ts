import { KEEPER_ARGUMENT, keep } from '../../shared/headless/keeper.ts';

/** The command line is also its own keeper of hosts, which needs none of the rest and has to start quickly. */
export async function start(...command: string[]): Promise<void> {
  const args = process.argv.slice(2);
  if (args[0] === KEEPER_ARGUMENT && process.send) keep();
  else await (await import('./main.ts')).main([...command, ...args]);
}
