// Turns the `codex exec` arguments that the user gives after `--` into what an app server takes.
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { readDocument } from '../../../shared/config/document.ts';
import { messageOf, UserError } from '../../../shared/system/errors.ts';
import { isObject } from '../../../shared/system/files.ts';
import { clip } from '../../../shared/text/display.ts';
import { parseToml } from '../config.ts';
import { codexHome } from '../features.ts';

export type Table = Record<string, unknown>;

export interface ThreadSettings {
  /** Arguments for the app server's process. */
  serverArgs: string[];
  /** Fields of `thread/start` and `thread/resume`, other than `config`. */
  fields: Table;
  /** The user's profile, with their `-c` settings on top. */
  config: Table;
  images: string[];
}

const many = { type: 'string', multiple: true } as const;
const toggle = { type: 'boolean' } as const;
const OPTIONS = {
  config: { ...many, short: 'c' },
  enable: many,
  disable: many,
  profile: { type: 'string', short: 'p' },
  sandbox: { type: 'string', short: 's' },
  'add-dir': many,
  image: { ...many, short: 'i' },
  oss: toggle,
  'local-provider': { type: 'string' },
  'approve-for-me': toggle,
  'full-auto': toggle,
  'dangerously-bypass-approvals-and-sandbox': toggle,
  yolo: toggle,
  'strict-config': toggle,
  // These two are accepted and ignored, since an app server needs no git repository and prints no colours.
  'skip-git-repo-check': toggle,
  color: { type: 'string' },
} as const;

/** Merges tables as Codex merges its layers of settings: key by key, with the later one winning. */
export function mergeTables(...tables: Table[]): Table {
  const merged: Table = {};
  for (const [key, value] of tables.flatMap((table) => Object.entries(table))) {
    const earlier = merged[key];
    merged[key] = isObject(earlier) && isObject(value) ? mergeTables(earlier, value) : value;
  }
  return merged;
}

/** Reads `key=value` as `-c` does: the value is TOML, or else plain text. */
export function readSetting(setting: string): Table {
  const [, key, text = ''] = /^([^=]+)=(.*)$/s.exec(setting) ?? [];
  if (!key) throw new UserError(`-c takes key=value, not "${clip(setting, 60)}".`);
  let value: unknown;
  try {
    value = (parseToml(`value = ${text}`) as Table).value;
  } catch {
    value = text.trim();
  }
  return key
    .trim()
    .split('.')
    .reduceRight((inner, name) => ({ [name]: inner }), value) as Table;
}

function readProfile(name: string): Table {
  const file = join(codexHome(), `${name}.config.toml`);
  const profile = readDocument(file, parseToml)?.value;
  if (!isObject(profile)) throw new UserError(`--profile ${clip(name, 40)} needs the file ${file}.`);
  return profile;
}

function parseHostArgs(args: string[]) {
  const reserved = args.map((arg) => arg.split('=')[0]).find((flag) => flag === '--model' || flag === '-m');
  if (reserved) throw new UserError(`prewalk sets ${reserved} itself. Choose models with --planner and --into.`);
  try {
    return parseArgs({ args, options: OPTIONS }).values;
  } catch (error) {
    const taken = Object.keys(OPTIONS).map((name) => `--${name}`);
    throw new UserError(`${messageOf(error).split('. ')[0]}. A run can pass Codex these: ${taken.join(', ')}.`);
  }
}

/**
 * Translates the user's arguments. One that cannot be passed on is refused, since dropping it could lift a restriction.
 */
export function readHostArgs(args: string[], project: string): ThreadSettings {
  const given = parseHostArgs(args);
  const settings = [
    ...(given.config ?? []),
    ...(given.enable ?? []).map((feature) => `features.${feature}=true`),
    ...(given.disable ?? []).map((feature) => `features.${feature}=false`),
  ];
  if (given.oss && !given['local-provider']) throw new UserError('Add --local-provider ollama or lmstudio to --oss.');
  if (given.oss) settings.push(`model_provider=${given['local-provider']}`);
  const config = mergeTables(given.profile ? readProfile(given.profile) : {}, ...settings.map(readSetting));
  if (config.hooks)
    throw new UserError("Hooks from -c or a profile would clash with prewalk's own. Put them in config.toml.");
  const isUnsandboxed = given['dangerously-bypass-approvals-and-sandbox'] || given.yolo;
  const isAutomatic = given['approve-for-me'] || given['full-auto'];
  const defaultSandbox = isAutomatic ? 'workspace-write' : undefined;
  const sandbox = isUnsandboxed ? 'danger-full-access' : (given.sandbox ?? defaultSandbox);
  const folders = (given['add-dir'] ?? []).map((folder) => resolve(project, folder));
  return {
    serverArgs: [
      ...settings.flatMap((setting) => ['-c', setting]),
      ...(given['strict-config'] ? ['--strict-config'] : []),
    ],
    fields: {
      sandbox,
      // As under `codex exec`, no person is there to approve anything.
      approvalPolicy: given['approve-for-me'] ? 'on-request' : 'never',
      ...(given['approve-for-me'] && { approvalsReviewer: 'auto_review' }),
      ...(folders.length > 0 && { runtimeWorkspaceRoots: [project, ...folders] }),
    },
    config,
    images: (given.image ?? []).flatMap((list) => list.split(',')).map((image) => resolve(project, image)),
  };
}
