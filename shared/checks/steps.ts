import { pipelineKeys, placeInside } from './keys.ts';
import { type Place, placeAfter, uncertain } from './place.ts';
import { joinsNext, onlyStage, type Pipeline, type Stage, stagesIn, textsOf } from './syntax.ts';

export interface Proof {
  /** Exit 0 of the whole line proves that this part succeeded. */
  decisive: boolean;
  /** A non-zero exit of the line proves that this part failed. */
  alone: boolean;
}

export interface Part extends Proof {
  /** Its folder, variables and words, in one spelling. */
  key: string;
}

/** A pipeline as it would run. */
export interface Step {
  pipeline: Pipeline;
  place: Place;
  /** Its first stage, its first two, and so on. */
  parts: Part[];
  /** The steps inside its first stage. */
  inner: Step[];
}

export interface Options {
  errexit: boolean;
  pipefail: boolean;
}

const NOWHERE: Place = { folder: '', settings: {} };

/** PowerShell's Test-Path and Select-String print their answer, and succeed either way. */
const NEVER_FAILS =
  /^(?:echo|printf|true|:|set|sleep|pwd|write-(?:host|output)|test-path|select-string|\$lastexitcode)$/i;

/** Whether a stage only moves, sets or says something, so that it tests nothing. */
export function isIncidental(stage: Stage | undefined): boolean {
  if (stage?.kind !== 'simple') return false;
  const words = textsOf(stage);
  if (words[0] === 'exit') return words[1] === '0';
  if (words[0] === 'eval') return false;
  return NEVER_FAILS.test(words[0] ?? '') || movesOrSets(stage);
}

const movesOrSets = (stage: Stage): boolean => placeAfter(NOWHERE, stage) !== null;

export function optionsAfter(options: Options, stage: Stage | undefined): Options {
  const words = textsOf(stage);
  if (words[0] !== 'set') return options;
  const turnsOn = !words.some((word) => word.startsWith('+'));
  return {
    errexit: words.some((word) => /^[-+]\w{0,4}e|^errexit$/.test(word)) ? turnsOn : options.errexit,
    pipefail: words.includes('pipefail') ? turnsOn : options.pipefail,
  };
}

/** The stages that run in this very shell, and so can move it or end it. */
function inThisShell(pipeline: Pipeline): Stage[] {
  return pipeline.stages.flatMap((stage) =>
    stage.kind === 'subshell' ? [] : [stage, ...stage.body.flatMap(inThisShell)],
  );
}

function exitOf(stage: Stage): 'maybe_zero' | 'failure' | null {
  const [program, status = ''] = textsOf(stage);
  if (stage.replacesShell || program === 'trap') return 'maybe_zero';
  if (program !== 'exit' && program !== 'return') return null;
  return /^[1-9]/.test(status) ? 'failure' : 'maybe_zero';
}

export const NO_OPTIONS: Options = { errexit: false, pipefail: false };

/** What the exit status of a list proves about each of its pipelines, given what it proves about the list. */
export function stepsOf(list: Pipeline[], start: Place, outer: Proof, inherited = NO_OPTIONS): Step[] {
  const finalChain = list.findLastIndex(({ after }, at) => after !== '&&' && at < list.length - 1) + 1;
  const inBackground = list.at(-1)?.after === '&';
  const canFail = list.map((pipeline) => !isIncidental(onlyStage(pipeline)));
  const [firstToFail, lastToFail] = [canFail.indexOf(true), canFail.lastIndexOf(true)];
  const firstInFinalChain = canFail.indexOf(true, finalChain);
  let [place, options] = [start, inherited];
  const shell = { mayHavePassed: false, mayHaveFailed: false, chainCanFail: false, movedInChain: false };
  return list.map((pipeline, at) => {
    const { stages, after, negated } = pipeline;
    const before = list[at - 1]?.after;
    const decidesTheEnd = at >= finalChain && before !== '||' && !inBackground;
    const stopsOnFailure = options.errexit && !negated && !joinsNext(before) && !joinsNext(after) && after !== '&';
    const decisive = outer.decisive && (decidesTheEnd || stopsOnFailure) && !shell.mayHavePassed;
    const firstSuspect = options.errexit || shell.mayHaveFailed ? firstToFail : firstInFinalChain;
    const alone = outer.alone && (decidesTheEnd || stopsOnFailure) && at === firstSuspect && at === lastToFail;
    const parts = pipelineKeys(pipeline, place).map((key, index) => {
      const isLast = index === stages.length - 1;
      const isPipe = stages.at(-1)?.kind !== 'branches' && !negated;
      return { key, decisive: decisive && (isLast || (options.pipefail && isPipe)), alone: alone && isLast };
    });
    const [first] = stages;
    const proof = parts[0] && first?.kind !== 'branches' ? parts[0] : { decisive: false, alone: false };
    const handedDown = { errexit: false, pipefail: options.pipefail && !first?.script };
    const inner = first && !negated ? stepsOf(first.body, placeInside(place, first), proof, handedDown) : [];
    const step = { pipeline, place, parts, inner };

    const here = inThisShell(pipeline);
    const moved = after === '&' ? null : placeAfter(place, onlyStage(pipeline));
    if (moved) place = before === '||' ? uncertain(moved) : moved;
    else if (here.some(movesOrSets)) place = uncertain(place);
    shell.movedInChain ||= Boolean(moved) && shell.chainCanFail;
    shell.chainCanFail = after === '&&' && (shell.chainCanFail || canFail[at] === true);
    if (after !== '&&' && shell.movedInChain) [place, shell.movedInChain] = [uncertain(place), false];
    shell.mayHavePassed ||= here.some((stage) => exitOf(stage) === 'maybe_zero');
    shell.mayHaveFailed ||= here.some(exitOf);
    options = optionsAfter(options, onlyStage(pipeline));
    return step;
  });
}

export const withInner = (steps: Step[]): Step[] => steps.flatMap((step) => [step, ...withInner(step.inner)]);

export const mayExitWithFailure = (list: Pipeline[]): boolean =>
  stagesIn(list).some((stage) => textsOf(stage)[0] === 'exit' && textsOf(stage)[1] !== '0');
