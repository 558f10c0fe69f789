// The keys of a preset, and the values that each one accepts.
import * as z from 'zod/mini';
import { readCheck } from '../checks/command.ts';
import { MAX_TODOS_CAP } from '../limits.ts';
import { AUTO_MODES, HANDOFF_MODES, HANDOFF_POINTS } from '../machine/state/settings.ts';
import { EFFORTS, isModelName } from '../models.ts';
import { unknownChoice } from '../text/nearest.ts';
import { isOneLineCommand, tidyCommand } from '../text/typed-command.ts';

/** Tidies a string before it is checked. Hand-written files often quote numbers and booleans, or pad and capitalise a word. */
const tidied = <T extends z.ZodMiniType>(tidy: (text: string) => unknown, schema: T) =>
  z.pipe(
    z.transform((value: unknown) => (typeof value === 'string' ? tidy(value.trim()) : value)),
    schema,
  );

/** Accepts one of `choices` in any case. With a `blank` of null, an empty string counts as not set. */
const choice = <const T extends readonly string[]>(choices: T, blank?: null) =>
  tidied(
    (text) => text.toLowerCase() || blank,
    z.nullable(z.enum(choices, { error: ({ input }) => unknownChoice('value', String(input), choices) })),
  );

const NOT_A_MODEL = 'Expected a model name, such as the host lists under /model.';
const model = tidied((text) => text, z.string(NOT_A_MODEL).check(z.refine(isModelName, NOT_A_MODEL)));

const flag = tidied(
  (text) => (/^(?:true|false)$/i.test(text) ? text.toLowerCase() === 'true' : text),
  z.boolean('Expected true or false.'),
);

const number = (expected: string, accepts: (value: number) => boolean) =>
  tidied(
    (text) => (/^\d*\.?\d+$/.test(text) ? Number(text) : text),
    z.number(expected).check(z.refine(accepts, expected)),
  );

const wholeNumber = (least: number, most: number) =>
  number(
    `Expected a whole number from ${least} to ${most}.`,
    (value) => Number.isInteger(value) && value >= least && value <= most,
  );

const dollars = tidied(
  (text) => text.replace(/^\$/, ''),
  number('Expected an amount of US dollars above 0, such as 2.50.', (amount) => amount > 0),
);

const NOT_A_CHECK =
  'Expected a command on one line, with no control character. In double quotes, write a backslash as \\\\.';
const check = z.pipe(
  tidied(tidyCommand, z.string(NOT_A_CHECK).check(z.refine(isOneLineCommand, NOT_A_CHECK))),
  z.transform((line, { issues }) => {
    const read = readCheck(line);
    if ('command' in read) return read.command;
    issues.push({ code: 'custom', input: line, message: read.fault });
    return z.NEVER;
  }),
);

const NOT_A_GLOB =
  'Expected one glob inside the project, such as "src/auth/**". It cannot start with "!", "~" or "..".';
const glob = tidied(
  (text) => text.replaceAll('\\', '/'),
  z.string(NOT_A_GLOB).check(z.regex(/^(?![!~]|\.\.\/|[a-z]:\/)(?![^{]*,)\P{Cc}+$/iu, NOT_A_GLOB)),
);

/** Accepts true and false for "on" and "off". */
const autoMode = z.pipe(
  z.transform((value: unknown) => {
    const isOn = flag.safeParse(value).data;
    return isOn === undefined ? value : isOn ? 'on' : 'off';
  }),
  choice(AUTO_MODES),
);

const NOT_A_PROVIDER = 'Expected the name of a Codex model provider, or for Claude Code { "base_url", "api_key_env" }.';

const provider = z.union(
  [
    z.string().check(z.regex(/^[\w-]+$/, NOT_A_PROVIDER)),
    z.strictObject({
      base_url: z.url({ protocol: /^https?$/, error: 'Expected an http or https URL.' }),
      api_key_env: z._default(
        z.nullable(z.string().check(z.regex(/^[A-Za-z_]\w*$/, "Expected a variable's name, not the key itself."))),
        null,
      ),
    }),
  ],
  NOT_A_PROVIDER,
);

export const presetSchema = z.partial(
  z.object({
    description: z.nullable(z.string('Expected text.')),
    executor: model,
    executor_effort: choice(EFFORTS, null),
    max_todos: wholeNumber(1, MAX_TODOS_CAP),
    handoff_at: choice(HANDOFF_POINTS),
    checks: tidied((text) => [text], z.array(check, 'Expected a list of commands.')),
    keep_on_planner: tidied((text) => [text], z.array(glob, 'Expected a list of globs.')),
    auto: autoMode,
    max_rescues: wholeNumber(0, MAX_TODOS_CAP),
    max_requests: number('Expected a whole number above 0.', (limit) => Number.isSafeInteger(limit) && limit > 0),
    max_cost_usd: z.nullable(dollars),
    delegate: flag,
    handoff_mode: choice(HANDOFF_MODES),
    require_model_routing: flag,
    executor_context: choice(['full', 'packet']),
    executor_provider: provider,
    stale_after_minutes: number('Expected a number above 0.', (minutes) => minutes > 0),
    fallback_executors: z.array(model, 'Expected a list of model names.'),
    allow_web_search: flag,
    review: flag,
    // The Python plugin's presets have these keys. The first is `executor_effort`, and the others get a warning.
    executor_thinking: choice(EFFORTS, null),
    planner: z.unknown(),
    planner_thinking: z.unknown(),
  }),
);

export type Preset = z.infer<typeof presetSchema>;
