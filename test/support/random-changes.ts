import { chmodSync, lstatSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';

// One character for each byte. Few names, so that changes meet and folders and files take each other's place.
const ODD = ['é b', '-x', 'q"\\', 'l\nf', '*', '__proto__'].map((name) => Buffer.from(name).toString('latin1'));
const name = fc.oneof(
  { weight: 2, arbitrary: fc.constantFrom('a', 'b') },
  fc.constantFrom(...ODD, ...(process.platform === 'linux' ? ['\xff'] : [])),
);
const path = fc.array(name, { minLength: 1, maxLength: 3 });
const text = fc
  .array(fc.constantFrom('1\n', '2\n', '3\n', '1\r\n', '2\r\n', '\r', 'x', '\xef\xbb\xbf', '\xe9'), { maxLength: 20 })
  .map((parts) => parts.join(''));
const change = fc.oneof(
  { weight: 4, arbitrary: fc.record({ path, text, mode: fc.constantFrom(0o644, 0o644, 0o755, 0o600, 0o444) }) },
  fc.record({ path, link: fc.constantFrom('a', '../far', '../../far', '../far/a', 'nowhere') }),
  fc.record({ path }),
);

export const changes = fc.array(change, { minLength: 3, maxLength: 10 });

/** Each change clears its own way, without following a link. One with neither text nor link deletes. */
export function applyChanges(root, list) {
  const at = (names) => Buffer.concat([Buffer.from(`${root}/`), Buffer.from(names.join('/'), 'latin1')]);
  for (const { path, text, mode, link } of list) {
    for (let depth = 1; depth < path.length; depth++) {
      const folder = at(path.slice(0, depth));
      if (lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) continue;
      rmSync(folder, { force: true });
      mkdirSync(folder);
    }
    rmSync(at(path), { recursive: true, force: true });
    if (link) symlinkSync(link, at(path));
    if (text === undefined) continue;
    writeFileSync(at(path), text, 'latin1');
    chmodSync(at(path), mode);
  }
}
