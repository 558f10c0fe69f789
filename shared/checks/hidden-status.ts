// What `bareCheck` cannot mend.
import {
  type Chain,
  canEndIn,
  chainsOf,
  clausesOf,
  givesVerdict,
  isAssignment,
  isBody,
  readsStatus,
  testsNothing,
} from './chains.ts';
import { mayExitWithFailure, NO_OPTIONS, type Options } from './steps.ts';
import { type Pipeline, parseShell, type Stage, stagesIn, textsOf } from './syntax.ts';

const LAUNCHER =
  /^(?:(?:npx|bunx|pnpm|yarn|(?:uv|poetry|pipenv) run|(?:npm|pnpm|bundle) exec|python[\d.]* -m|py -m) (?:-\S+ )?)?/;
const SUITE = [
  /^(?:jest|vitest|mocha|ava|tape?|pytest|unittest|tox|nox|rspec|phpunit|ctest|bats|tsc|eslint|mypy|ruff check)(?: |$)/,
  /^(?:npm|pnpm|yarn|bun|deno|go|cargo|dotnet|make|just|mvnw?|gradlew?|mix|swift|rake|composer|playwright)(?: \S+){0,3} (?:t|test|tests|nextest|check|typecheck|verify|lint|vet|clippy|build)(?:[ :]|$)/,
  /^(?:node|tsx)(?: \S+){0,4} --test(?: |$)/,
  /^(?:(?:node|tsx|python[\d.]*|ruby|bash|sh) (?:\S*[/._-])?tests?[/._-]|(?:\S*[_-])?tests?\.(?:sh|ps1|py))/,
];
const ONLY_TELLS = / -{1,2}(?:version|help|list\w*|collect-only|co|showConfig|print-config)\b/;

/** Whether a stage runs tests or the like, whose verdict is their exit status and not what they print. */
function runsSuite(stage: Stage): boolean {
  const [path = '', ...args] = textsOf(stage)
    .slice(0, 20)
    .map((word) => word.slice(0, 200));
  const line = [
    path
      .split(/[\\/]/)
      .at(-1)
      ?.replace(/\.(?:exe|cmd)$/, ''),
    ...args,
  ].join(' ');
  const isSuite = SUITE.some((suite) => suite.test(line) || suite.test(line.replace(LAUNCHER, '')));
  return (isSuite && !ONLY_TELLS.test(line)) || holdsSuite(stage.body);
}

const holdsSuite = (list: Pipeline[]): boolean => list.some(({ stages }) => stages.some(runsSuite));

function pipelineCanFail(pipeline: Pipeline): boolean {
  const stage = pipeline.stages.at(-1);
  if (!stage || pipeline.negated) return true;
  if (stage.kind === 'subshell' || stage.kind === 'braces') return canFail(stage.body);
  const bodies = clausesOf(stage).filter(isBody);
  if (bodies.length > 0) return bodies.some(({ list }) => canFail(list));
  return !testsNothing(pipeline) && !/^(?:wait|break|continue)$/.test(textsOf(stage).join(' '));
}

function canFail(list: Pipeline[]): boolean {
  const decides = ({ pipelines, last, options }: Chain, at: number, chains: Chain[]): boolean =>
    (options.errexit || at === chains.length - 1) && last.after !== '&' && canEndIn(pipelines, pipelineCanFail);
  return mayExitWithFailure(list) || chainsOf(list, NO_OPTIONS).some(decides);
}

/** Whether a failure leads to a fallback that succeeds. Before the last chain, only a suite's failure matters. */
function isExcused({ pipelines }: Chain, isFinal: boolean): boolean {
  let matters = false;
  for (const [at, pipeline] of pipelines.entries()) {
    if (mayExitWithFailure([pipeline])) return false;
    const isFallback = pipelines[at - 1]?.after === '||';
    if (isFallback && matters && !isAssignment(pipeline) && !pipelineCanFail(pipeline)) return true;
    matters ||= isFinal ? givesVerdict(pipeline) : holdsSuite([pipeline]);
  }
  return false;
}

function hidesInside(stage: Stage, { pipefail }: Options): boolean {
  const options = { errexit: false, pipefail: pipefail && !stage.script };
  if (stage.kind !== 'branches') return hidesIn(stage.body, options, false);
  const [head, ...clauses] = clausesOf(stage);
  const bodies = clauses.filter(isBody);
  const heedsOutcome = bodies.some(({ keyword, list }) =>
    keyword === (head?.list[0]?.negated ? 'then' : 'else') ? canFail(list) : mayExitWithFailure(list),
  );
  if (head?.keyword === 'if' && bodies.length > 0 && holdsSuite(head.list) && !heedsOutcome) return true;
  return bodies.some(({ keyword, list }) => hidesIn(list, options, keyword === 'do'));
}

function hidesIn(list: Pipeline[], inherited: Options, repeats: boolean): boolean {
  const waitsForJob = stagesIn(list).some((stage) => textsOf(stage)[0] === 'wait' && stage.words.length > 1);
  return chainsOf(list, inherited).some((chain, at, chains) => {
    const { pipelines, last, options, isUnheeded } = chain;
    const following = chains[at + 1]?.pipelines[0];
    if (isUnheeded && (following || repeats)) return true;
    if (last.after === '&') return !waitsForJob && holdsSuite(pipelines);
    const readsPipe = readsStatus(following, /\$\{?pipestatus/i);
    const pipesSuite = ({ stages }: Pipeline): boolean => stages.slice(0, -1).some(runsSuite);
    if (!options.pipefail && !readsPipe && pipelines.some(pipesSuite)) return true;
    if (isExcused(chain, !following)) return true;
    return pipelines.some(
      ({ stages, negated }) => !negated && stages.slice(-1).some((stage) => hidesInside(stage, options)),
    );
  });
}

/** Whether a line that has been through `bareCheck` can still succeed when one of its commands fails. */
export function hidesStatus(command: string): boolean {
  const list = parseShell(command);
  return !canFail(list) || hidesIn(list, NO_OPTIONS, false);
}
