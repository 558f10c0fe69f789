// Gives an app server the plugin's hooks and its plan tool as settings, so that nothing has to be installed.
import { join, resolve } from 'node:path';
import * as z from 'zod/mini';
import { UserError } from '../../../shared/system/errors.ts';
import { isObject, parseJson, readText } from '../../../shared/system/files.ts';
import type { Rpc } from '../app-server/rpc.ts';
import { readConfig } from '../config.ts';
import type { Table } from './host-args.ts';

function readPluginFile(root: string, name: string, key: string): Table {
  const file = parseJson(readText(join(root, name)));
  if (isObject(file) && isObject(file[key])) return file[key];
  throw new UserError(`This copy of prewalk lacks ${join(root, name)}. Install the package again.`);
}

export const readHooks = (root: string): Table => readPluginFile(root, 'hooks/hooks.json', 'hooks');

/**
 * Returns the plugin's MCP servers as settings. Their folders are made absolute, since settings have no plugin root.
 */
export function readMcpServers(root: string): Table {
  const servers = Object.entries(readPluginFile(root, '.mcp.json', 'mcpServers')) as [string, Table][];
  return Object.fromEntries(
    servers.map(([name, server]) => [
      name,
      { ...server, cwd: resolve(root, String(server.cwd ?? '.')), required: true },
    ]),
  );
}

/** Returns the `plugins` setting that turns an installed copy off, so that no hook runs twice. */
export function turnOffInstalledCopies(): Table {
  const ids = Object.keys(readConfig().plugins ?? {}).filter((id) => id.startsWith('prewalk@'));
  return Object.fromEntries(ids.map((id) => [id, { enabled: false }]));
}

/** Writes a value as TOML on one line, which is what `-c` takes. */
export function inlineToml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inlineToml).join(',')}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const entries = Object.entries(value).map(([key, inner]) => `${JSON.stringify(key)}=${inlineToml(inner)}`);
  return `{${entries.join(',')}}`;
}

const hookSchema = z.object({ key: z.string(), source: z.string(), currentHash: z.string() });
const listingSchema = z.object({ data: z.array(z.object({ hooks: z.array(hookSchema) })) });

/**
 * Returns the `hooks.state` setting that trusts the hooks from the command line, which are only prewalk's.
 * Codex would otherwise skip them in silence. The user's own hooks keep the trust that they have.
 */
export async function trustPackagedHooks(rpc: Rpc, project: string): Promise<Table> {
  const { data } = listingSchema.parse(await rpc.call('hooks/list', { cwds: [project] }));
  const own = data.flatMap(({ hooks }) => hooks).filter(({ source }) => source === 'sessionFlags');
  if (own.length === 0)
    throw new UserError("Codex does not run prewalk's hooks here. Turn features.hooks on, or ask your administrator.");
  return Object.fromEntries(own.map(({ key, currentHash }) => [key, { trusted_hash: currentHash, enabled: true }]));
}
