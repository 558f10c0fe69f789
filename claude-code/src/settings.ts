// Reads the few of Claude Code's settings that prewalk needs.
import { join } from 'node:path';
import * as z from 'zod/mini';
import { parseJson, readText } from '../../shared/system/files.ts';
import { once } from '../../shared/system/once.ts';
import { claudeHome } from './features.ts';

const MANAGED_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: '/Library/Application Support/ClaudeCode',
  win32: 'C:\\Program Files\\ClaudeCode',
};

const settingsSchema = once(() =>
  z.partial(
    z.object({
      availableModels: z.array(z.string()),
      disableAllHooks: z.boolean(),
      allowManagedHooksOnly: z.boolean(),
      effortLevel: z.string(),
      model: z.string(),
      permissions: z.partial(
        z.object({
          allow: z.array(z.string()),
          ask: z.array(z.string()),
          deny: z.array(z.string()),
          defaultMode: z.string(),
          additionalDirectories: z.array(z.string()),
        }),
      ),
      modelOverrides: z.record(z.string(), z.string()),
      env: z.record(z.string(), z.unknown()),
    }),
  ),
);

type ClaudeSettings = z.infer<ReturnType<typeof settingsSchema>>;

/** A setting, and where it was found. */
interface Found<T> {
  value: T;
  file: string;
}

/**
 * The host's settings, strongest first. Where the module runs, it passes on the `merged` settings that the host has
 * loaded, which include those of an organisation and of the command line. Elsewhere the files are read.
 */
export class SettingsFiles {
  private readonly layers: Found<ClaudeSettings>[];

  constructor(project: string, merged?: object) {
    const files = [
      join(MANAGED_FOLDERS[process.platform] ?? '/etc/claude-code', 'managed-settings.json'),
      join(project, '.claude', 'settings.local.json'),
      join(project, '.claude', 'settings.json'),
      join(claudeHome(), 'settings.json'),
    ];
    const sources: Found<unknown>[] = merged
      ? [{ file: "Claude Code's settings", value: merged }]
      : files.map((file) => ({ file, value: parseJson(readText(file)) }));
    this.layers = sources.map(({ file, value }) => ({ file, value: settingsSchema().safeParse(value).data ?? {} }));
  }

  /** Returns the key's value from every layer that sets it, strongest first. */
  all<K extends keyof ClaudeSettings>(key: K): Found<NonNullable<ClaudeSettings[K]>>[] {
    return this.layers.flatMap(({ file, value }) => (value[key] === undefined ? [] : { file, value: value[key] }));
  }

  isOn(name: string): boolean {
    return /^(?:1|true|yes|on)$/i.test(this.variable(name)?.value.trim() ?? '');
  }

  /** Returns an environment variable. As in the host, the `env` of the settings beats the real environment. */
  variable(name: string): Found<string> | null {
    const layer = this.all('env').find(({ value }) => value[name]);
    if (layer) return { file: layer.file, value: String(layer.value[name]) };
    const value = process.env[name];
    return value ? { file: 'the environment', value } : null;
  }
}
