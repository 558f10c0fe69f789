// Which changed files a reader needs first, and which not at all.
import { isManifest, toolsSetBy } from '../checks/reach.ts';
import { isExpectedData, isTestCode } from '../checks/test-files.ts';
import { isLockFile } from '../plan/lock-files.ts';
import type { Side } from '../workspace/patch.ts';
import type { Selection } from '../workspace/short-patch.ts';
import type { Trail } from '../workspace/work.ts';

const CI_OR_BUILD =
  /(?:^|\/)(?:\.(?:github\/workflows|circleci|ci)\/|(?:\.gitlab-ci\.yml|\.golangci\.\w+|\.flake8|Jenkinsfile|Cargo\.toml|pom\.xml|build\.gradle(?:\.kts)?)$)/;
const GENERATED_PATH =
  /(?:^|\/)(?:dist|node_modules)\/|\.min\.(?:js|css)$|\.map$|\.pb\.\w+$|_pb2?(?:_grpc)?\.(?:pyi?|js|d\.ts|ts)$/;
const GENERATED_HEADER = /@generated|DO NOT EDIT/;
const HEADER_BYTES = 1000;
const LARGE_BYTES = 20_000;

const isTest = (path: string): boolean => !path.includes('node_modules/') && (isTestCode(path) || isExpectedData(path));
const isSetting = (path: string): boolean => isManifest(path) || toolsSetBy(path).length > 0 || CI_OR_BUILD.test(path);

/** A header that the executor wrote into an old or a small file must not hide its work. */
function hasGeneratedHeader(path: string, before: Side, after: Side): boolean {
  const bytes = before ? before.bytes : (after?.bytes?.length ?? 0) > LARGE_BYTES && after?.bytes;
  return !isTest(path) && !!bytes && GENERATED_HEADER.test(bytes.toString('latin1', 0, HEADER_BYTES));
}

/** `generated` holds the files that their paths alone rule out, and what only a check has written. */
export function selectionOf(
  trails: Trail[],
  isByProduct: (path: string) => boolean,
): Selection & { generated: string[] } {
  const [settings, oldTests, newTests, others, generated]: [Trail[], Trail[], Trail[], Trail[], Trail[]] = [
    [],
    [],
    [],
    [],
    [],
  ];
  for (const trail of trails) {
    const { path, steps } = trail;
    if (isTest(path)) (steps[0]?.before ? oldTests : newTests).push(trail);
    else if (isLockFile(path) || isByProduct(path) || GENERATED_PATH.test(path)) generated.push(trail);
    else (isSetting(path) ? settings : others).push(trail);
  }
  const first = [...settings, ...oldTests, ...newTests];
  return { first, others, isSkipped: hasGeneratedHeader, generated: generated.map(({ path }) => path) };
}
