import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bareCheck, hidesStatus } from '../../shared/checks/calls.ts';

test.each([
  ['a; b', 'a && b'],
  ['a\r\n\r\nb\r\nc', 'a && b && c'],
  ['cd x; a | tail; echo next; b; echo done', 'cd x; a && echo next && b'],
  ['a # first\nb', 'a && # first\nb'],
  ['a <<E\nx; y\nE\nb', 'a <<E &&\nx; y\nE\nb'],
  ['a; b || c', 'a || exit 1; b || c'],
  ['a; b; exit $?', 'a || exit 1; b; exit $?'],
  ['a; test $? -eq 2; b', 'a; test $? -eq 2 && b'],
  ['a; rm x; b', 'a || exit 1; rm x; b'],
  ['set -e; a && b; c', 'set -e; a && b && c'],
  ['a | sort > x; diff x y', 'a | sort > x && diff x y'],
  ['for i in 1 2; do a && break; sleep 1; done; b', 'for i in 1 2; do a && break; sleep 1; done && b'],
  ["sh -c 'a; b'", "sh -c 'a && b'"],
  ['if x; then a; b; fi', 'if x; then a && b; fi'],
  ['for f in *.js; do node $f; done', 'for f in *.js; do node $f || exit 1; done'],
  ['for f in x; do a | tail || echo no; done', 'for f in x; do a || exit 1; done'],
  ['while read f; do a; i=$((i+1)); done < x', 'while read f; do a || exit 1; i=$((i+1)); done < x'],
])('%j becomes the honest %j', (check, bare) => {
  expect([bareCheck(check), bareCheck(bare), hidesStatus(bare)]).toEqual([bare, bare, false]);
});

test.each([
  'node cli.js | grep -q hello',
  '! grep -r TODO src',
  'test "$(a; b)" = x',
  'cd a; npm test',
  'a || b',
  'npm test || npm test',
  'set -e; a; b',
  'set -o pipefail; npm test | grep ok',
  'npm test | grep ok; exit $PIPESTATUS',
  'pytest --version | grep 8',
  'server & sleep 1; curl -f x; s=$?; kill %1; exit $s',
  'npm test & wait $!',
  'npm test || exit 1; b',
  'npm test || { cat log; exit 1; }; b',
  'npm test || failed=1; b || failed=1; exit $failed',
  'grep -q x f && exit 1; b',
  'grep a x && exit 1 || true',
  'rm x; a',
  'a 2> err || true; grep -q usage err',
  '[ -f .env ] && source .env; npm test',
  'if npm test; then echo ok; else exit 1; fi',
  'if ! npm test; then exit 1; fi',
  '$env:CI = "1"; npm test',
  'Set-Location app; npm test',
  'Remove-Item x; npm test',
  'npm test; if ($LASTEXITCODE -ne 0) { exit 1 }; npm run lint',
])('%j is honest as it stands', (check) => expect([bareCheck(check), hidesStatus(check)]).toEqual([check, false]));

test.each([
  'npm test | grep ok',
  'npx vitest run 2>&1 | awk "{print}"',
  'cd a && python3 -m pytest -q | grep passed',
  'node test/a.js | grep ok',
  'npm test | tee log && grep ok log',
  "sh -c 'cargo test | grep ok'",
  'npm test & wait',
  'npm test & npm run lint',
  'server & sleep 1; curl -f x; kill %1',
  'if npm test; then echo ok; fi',
  'if go test ./...; then b; else echo no; fi',
  'npm test || echo x || y',
  'npm test || true; b',
  'set +e; a; b',
  'for f in *; do echo $f; done',
  'for f in *; do node $f || break; done',
  '$env:CI = "1"; npm test; npm run lint',
  'npm test; Get-Content log',
  'pwsh -Command "a; b"',
  'function f { a; b; }; f',
])('%j cannot be mended, and hides a failure', (check) => {
  expect([bareCheck(check), hidesStatus(check)]).toEqual([check, true]);
});

test('a line with nothing that can fail hides its status', () => expect(hidesStatus('echo ok')).toBe(true));

test('a bare check is its own bare check', () => {
  const command = fc.constantFrom(
    ...['a', '! b', 'c | tail', 'd | tee x', 'echo x', 'true', 'cd x', 'rm x', 's=$?', 'exit 1', 'set -e', 'cat x'],
    ...['(a; b)', '{ a || true; }', 'for f in x; do a; b || true; done', 'if a; then b; c; fi', "sh -c 'a; b | tail'"],
  );
  const line = fc.array(fc.tuple(fc.constantFrom('; ', '\n', ' && ', ' || ', ' & '), command), { maxLength: 6 });
  const property = fc.property(command, line, (first, rest) => {
    const bare = bareCheck(first + rest.flat().join(''));
    if (bare !== null) expect(bareCheck(bare)).toBe(bare);
  });
  fc.assert(property, { seed: 20261225, numRuns: 5000 });
});
