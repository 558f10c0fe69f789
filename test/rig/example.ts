// The example project that the host tests work on, and the scripted moves that do its task.
import type { Answer, Line, Move } from './script.ts';

/** This text is in a file that only the planner reads, so finding it in a request shows what the executor inherited. */
export const CONVENTION = 'Every module exports plain functions and keeps no global state';

/** Returns a test file. It uses plain assertions, since loading `node:test` would double the time of every check. */
const testOf = (module: string, name: string, assertion: string): string =>
  `import assert from 'node:assert';\nimport { ${name} } from '../src/${module}.js';\n\nassert.deepStrictEqual(${assertion});\n`;

/** A small project whose three tests fail until the task is done. */
export const EXAMPLE_FILES: Record<string, string> = {
  'package.json': '{ "name": "example", "type": "module", "scripts": { "test": "node --test" } }\n',
  'CONVENTIONS.md': `${CONVENTION}.\n`,
  'src/home.js': "export const homePage = () => '<h1>Home</h1>';\n",
  'test/store.test.js': testOf('store', 'withDefaults', "withDefaults({}), { theme: 'light' }"),
  'test/page.test.js': testOf('page', 'settingsPage', "settingsPage({}), '<p>light</p>'"),
  'test/routes.test.js': testOf('routes', 'routes', "Object.keys(routes()), ['/', '/settings']"),
};

export const TASK = 'Add a settings page';

/** The three checks. Each runs its file directly, since `node --test` would start a second process. */
export const [STORE, PAGE, ROUTES] = ['node test/store.test.js', 'node test/page.test.js', 'node test/routes.test.js'];

export const packetWith = (first: string, second: string, third: string): string => `## Goal
Add a settings page.
## Files Read
CONVENTIONS.md, src/home.js
## Constraints And Existing Patterns
Named exports only.
## Full Todo List
1. [x] Add the store in src/store.js - verify: \`${first}\`
2. [ ] Add the page in src/page.js - verify: \`${second}\`
3. [ ] Add the route in src/routes.js - verify: \`${third}\`
## Task 1 Changes
Created src/store.js.
## Verification Already Run
\`${first}\` passed.
## Remaining Work
The page and its route.
## Risks / Do Not Repeat
Reuse withDefaults.`;

export const PACKET: string = packetWith(STORE, PAGE, ROUTES);

export const READING: Move[] = [{ read: 'CONVENTIONS.md' }, { read: 'src/home.js' }];

export const TASK_1: Move[] = [
  { write: 'src/store.js', content: "export const withDefaults = (saved) => ({ theme: 'light', ...saved });\n" },
  { shell: STORE },
];

export const TASK_2: Move[] = [
  {
    write: 'src/page.js',
    content:
      "import { withDefaults } from './store.js';\nexport const settingsPage = (saved) => '<p>' + withDefaults(saved).theme + '</p>';\n",
  },
  { shell: PAGE },
];

export const TASK_3: Move[] = [
  {
    write: 'src/routes.js',
    content:
      "import { homePage } from './home.js';\nimport { settingsPage } from './page.js';\nexport const routes = () => ({ '/': homePage, '/settings': settingsPage });\n",
  },
  { shell: ROUTES },
];

export const DONE: Move = { say: 'The page and its route are in.\n\nPREWALK_COMPLETE' };

export const planning = (): Move[] => [...READING, ...TASK_1, { say: PACKET }];
export const executing = (): Move[] => [...TASK_2, ...TASK_3, DONE];

export const PLAN: string = `Here is the plan.

1. [ ] Add the store in src/store.js - verify: \`${STORE}\`
2. [ ] Add the page in src/page.js - verify: \`${PAGE}\`
3. [ ] Add the route in src/routes.js - verify: \`${ROUTES}\`
Notes: named exports only.`;

/** Each item's edit, without its check. */
export const [EDIT_1, EDIT_2, EDIT_3] = [TASK_1, TASK_2, TASK_3].map(([edit]) => edit) as [Move, Move, Move];

/** A planner that reads, then writes its plan and makes the first edit in one answer. */
export const firstEdit = (): Answer[] => [...READING, [{ plan: PLAN }, EDIT_1]];

/** Runs the checks that prewalk asks for, as a model does where the host cannot run them. */
export const ASKED: Line = ({ latest }): Answer => {
  const lines = [...latest.matchAll(/^```\n(.+)\n```$/gm)].map(([, shell = '']) => ({ shell }));
  return lines.length > 0 ? lines : DONE;
};

export const finishing = (): Line[] => [...executing(), ASKED];
