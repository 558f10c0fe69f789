// What a file is to the tests, by its path alone.

const CODE = /\.(?:[cm]?[jt]sx?|py|go|rs|java|kt|scala|groovy|rb|cs|php|swift|dart|exs?|c|cc|cpp|sh|bash|bats)$/;
const TEST_FOLDER = /(?:^|\/)(?:tests?|specs?|__tests__|e2e|\w+\.\w*tests?)\//i;
const TEST_NAME = /^tests?[_.-]|(?:[._-]tests?|[._]spec|\.cy|Tests?|Spec|IT)\.\w+$|^Test[A-Z]|\.bats$|^conftest\.py$/;
const DATA = /(?:^|\/)(?:__\w*snapshots__|(?:__)?fixtures(?:__)?|testdata|goldens?)\/|\.(?:snap|golden|expected)$/;
const DATA_AMONG_TESTS = /(?:^|\/)(?:tests?|__tests__)\/.*\.(?:json|txt|ya?ml|csv|xml|html|out)$/;

export const nameOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);
export const folderOf = (path: string): string => path.slice(0, Math.max(path.lastIndexOf('/'), 0));

export const isNamedAsTest = (path: string): boolean => TEST_NAME.test(nameOf(path)) || path.includes('__tests__/');
export const isExpectedData = (path: string): boolean => DATA.test(path) || DATA_AMONG_TESTS.test(path);
export const isTestCode = (path: string): boolean => CODE.test(path) && (TEST_FOLDER.test(path) || isNamedAsTest(path));
export const isShell = (path: string): boolean => /\.(?:sh|bash|bats|ps1)$|^[^.]+$/.test(nameOf(path));
