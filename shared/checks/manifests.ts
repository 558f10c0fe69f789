/** The named commands of a package.json or a Makefile: for each, its shell lines and the names that it needs. */
export type Recipes = Map<string, { lines: string[]; needs: string[] }>;

export const isMakefile = (name: string): boolean => /^(?:(?:gnu)?makefile|\.?justfile)$/i.test(name);

export function jsonField(text: string | null, field: string): unknown {
  try {
    return JSON.parse(text?.trim() ?? '')?.[field];
  } catch {
    return undefined;
  }
}

function scriptsOf(text: string): Recipes {
  const scripts = Object.entries(jsonField(text, 'scripts') ?? {});
  const names = new Set(scripts.map(([name]) => name));
  const hooksOf = (name: string): string[] => [`pre${name}`, `post${name}`].filter((hook) => names.has(hook));
  return new Map(scripts.map(([name, line]) => [name, { lines: [String(line)], needs: hooksOf(name) }]));
}

/** Variables are listed as `$NAME`, and the first target also under the empty name. */
function targetsOf(text: string): Recipes {
  const recipes: Recipes = new Map();
  const named = (name: string) => recipes.get(name) ?? recipes.set(name, { lines: [], needs: [] }).get(name);
  const variablesIn = (line: string): string[] => [...line.matchAll(/\$[({](\w+)/g)].map(([, name]) => `$${name}`);
  let current: ReturnType<typeof named>;
  for (const [row, line] of text
    .replace(/\\\r?\n/g, ' ')
    .split(/\r?\n/)
    .entries()) {
    if (/^\s*(?:#|$)/.test(line)) continue;
    const variable = /^(?:export )?(\w+)\s*[:?+]{0,2}=(.*)/.exec(line);
    const rule = /^([^\s:.][^:]*)::?([^;#]*)(?:;(.*))?/.exec(line);
    if (variable) current = named(`$${variable[1]}`);
    else if (rule) {
      // One rule may serve many targets, so it is kept once, under a name that no target can have.
      const targets = rule[1]?.trim().split(/\s+/) ?? [];
      const shared = targets.length > 1 ? ` ${targets[0]}` : (targets[0] ?? `${row}`);
      if (!recipes.has('')) named('')?.needs.push(shared);
      if (targets.length > 1) for (const target of targets) named(target)?.needs.push(shared);
      current = named(shared);
      for (const need of rule[2]?.match(/\S+/g) ?? []) current?.needs.push(need);
    } else if (!/^\s/.test(line)) continue;
    const command = variable ? variable[2] : rule ? rule[3] : line;
    if (command?.trim()) current?.lines.push(command.trim().replace(/^@/, '').replaceAll('$(MAKE)', 'make'));
    for (const name of variablesIn(line)) current?.needs.push(name);
  }
  return recipes;
}

export function recipesOf(name: string, text: string | null): Recipes {
  return name === 'package.json' ? scriptsOf(text ?? '') : targetsOf(text ?? '');
}
