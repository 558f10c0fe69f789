import { shortened } from './digest.ts';
import { describePlace, type Place, placeAfter, spelling, withSetting, withVariables } from './place.ts';
import { onlyStage, type Pipeline, type Stage } from './syntax.ts';

/** The place inside a stage: with its own variables, and with what it reads. */
export function placeInside(place: Place, stage: Stage): Place {
  const inputs = stage.redirections
    .filter(({ operator }) => operator.includes('<'))
    .map(({ operator, target, expands }) => operator + spelling({ text: target, expands }));
  const inside = withVariables(place, stage.variables);
  return inputs.length > 0 ? withSetting(inside, '<', inputs.join(' ')) : inside;
}

function stageKey(stage: Stage, place: Place): string {
  const inside = placeInside(place, stage);
  if (stage.kind === 'subshell' || stage.kind === 'braces') return listKey(stage.body, inside);
  const body = stage.kind === 'branches' ? ` {${sequenceKey(stage.body, inside)}}` : '';
  return `${describePlace(inside)} ${stage.words.map(spelling).join(' ')}${body}`;
}

/** The key of the first stage, of the first two, and so on. A later stage is nothing without its input. */
export function pipelineKeys({ stages, negated }: Pipeline, place: Place): string[] {
  let key = negated ? '!' : '';
  return stages.map((stage) => {
    key = shortened(key ? `(${key}) | (${stageKey(stage, place)})` : stageKey(stage, place));
    return key;
  });
}

function sequenceKey(list: Pipeline[], place: Place): string {
  const keys = list.map((pipeline, at) => {
    const key = pipelineKeys(pipeline, place).at(-1) ?? '';
    const operator = pipeline.after === '\n' ? ';' : pipeline.after;
    if (at === list.length - 1 && (operator === ';' || !operator)) return at === 0 ? key : `(${key})`;
    return `(${key}) ${operator} `;
  });
  return shortened(keys.join(''));
}

/** The key of a whole line. Its leading changes of folder and variables become its place. */
export function listKey(list: Pipeline[], start: Place): string {
  let place = start;
  let first = 0;
  for (const pipeline of list.slice(0, -1)) {
    const moved = ['&&', ';', '\n'].includes(pipeline.after) && placeAfter(place, onlyStage(pipeline));
    if (!moved) break;
    place = moved;
    first++;
  }
  return sequenceKey(list.slice(first), place);
}
