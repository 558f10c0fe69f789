import { join } from 'node:path';
import * as z from 'zod/mini';
import { parseJson, readText } from '../../shared/files.ts';
import { once } from '../../shared/once.ts';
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
      permissions: z.object({ deny: z.optional(z.array(z.string())) }),
      modelOverrides: z.record(z.string(), z.string()),
      env: z.record(z.string(), z.unknown()),
    }),
  ),
);

type ClaudeSettings = z.infer<ReturnType<typeof settingsSchema>>;

export interface Found<T> {
  value: T;
  file: string;
}

/** The host's settings files, strongest first. They are only ever read. */
export class SettingsFiles {
  private readonly layers: Found<ClaudeSettings>[];

  constructor(project: string) {
    const files = [
      join(MANAGED_FOLDERS[process.platform] ?? '/etc/claude-code', 'managed-settings.json'),
      join(project, '.claude', 'settings.local.json'),
      join(project, '.claude', 'settings.json'),
      join(claudeHome(), 'settings.json'),
    ];
    this.layers = files.map((file) => ({
      file,
      value: settingsSchema().safeParse(parseJson(readText(file))).data ?? {},
    }));
  }

  all<K extends keyof ClaudeSettings>(key: K): Found<NonNullable<ClaudeSettings[K]>>[] {
    return this.layers.flatMap(({ file, value }) => (value[key] === undefined ? [] : { file, value: value[key] }));
  }

  isOn(name: string): boolean {
    return /^(?:1|true|yes|on)$/i.test(this.variable(name)?.value.trim() ?? '');
  }

  variable(name: string): Found<string> | null {
    const layer = this.all('env').find(({ value }) => value[name]);
    if (layer) return { file: layer.file, value: String(layer.value[name]) };
    const value = process.env[name];
    return value ? { file: 'the environment', value } : null;
  }
}
