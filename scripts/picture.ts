// Makes the README's picture. It runs the demo's job in Claude Code's real terminal UI, against a scripted model, and
// draws the finished screen as an SVG.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { ClaudeRig } from '../test/rig/claude-rig.ts';
import { DONE, EDIT_2, EDIT_3, firstEdit, TASK } from '../test/rig/example.ts';
import { hasTmux, isolateThisScript } from '../test/rig/isolation.ts';
import { Terminal } from '../test/rig/terminal.ts';
import { ROOT } from './root.ts';

const PICTURE = join(ROOT, 'docs/run.svg');
const LABEL = 'Real Claude Code, scripted models. The token counts behind the costs are made up.';
const SUMMARY = 'The settings page is at /settings, and takes its defaults from the new store.\n\nPREWALK_ACCEPT';

const COLUMNS = 112;
const CELL = { width: 7.8, height: 17 };
/** Empty rows are drawn lower than the others, to keep the picture short. */
const EMPTY_ROW_HEIGHT = 5;
const MARGIN = 16;
const TITLE_HEIGHT = 32;
const [BACKGROUND, TITLE_BACKGROUND, FOREGROUND] = ['#1b1b1f', '#33333a', '#e4e4e4'];

interface Style {
  colour?: string;
  background?: string;
  isBold?: boolean;
  isDim?: boolean;
}

/** Returns one of a terminal's 256 colours: 16 named ones, a cube of 6 by 6 by 6, and 24 greys. */
function paletteColour(index: number): string {
  if (index >= 232) return `#${(8 + (index - 232) * 10).toString(16).padStart(2, '0').repeat(3)}`;
  if (index < 16) return `#${[1, 2, 4].map((bit) => (index & bit ? 'e4' : '66')).join('')}`;
  const levels = ['00', '5f', '87', 'af', 'd7', 'ff'];
  return `#${[36, 6, 1].map((step) => levels[Math.floor((index - 16) / step) % 6]).join('')}`;
}

/** Applies the numbers of one escape sequence, such as "1;38;5;114". Those that the picture has no use for are skipped. */
function applyCodes(before: Style, sequence: string): Style {
  let style = { ...before };
  const codes = sequence.split(';').map(Number);
  for (let code = codes.shift(); code !== undefined; code = codes.shift()) {
    const key = code < 40 ? 'colour' : 'background';
    if (code === 0) style = {};
    else if (code === 1) style.isBold = true;
    else if (code === 2) style.isDim = true;
    else if (code === 22) style = { ...style, isBold: false, isDim: false };
    else if (code === 39 || code === 49) style[key] = undefined;
    else if (code >= 30 && code <= 37) style.colour = paletteColour(code - 30);
    else if (code >= 90 && code <= 97) style.colour = paletteColour(code - 82);
    else if (code === 38 || code === 48)
      style[key] = codes.shift() === 5 ? paletteColour(codes.shift() ?? 0) : `rgb(${codes.splice(0, 3).join()})`;
  }
  return style;
}

const escapeXml = (text: string): string => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
const xOf = (column: number): string => (MARGIN + column * CELL.width).toFixed(1);

/** Each word is placed by its column, so that the rows line up in whatever font the reader has. */
function drawText(text: string, column: number, top: number, { colour, background, isBold, isDim }: Style): string {
  const width = (text.length * CELL.width).toFixed(1);
  const box = `<rect x="${xOf(column)}" y="${top}" width="${width}" height="${CELL.height}" fill="${background}"/>`;
  const words = [...text.matchAll(/\S+/g)].map(
    ({ 0: word, index }) => `<tspan x="${xOf(column + index)}">${escapeXml(word)}</tspan>`,
  );
  const snapshot = `fill="${colour ?? FOREGROUND}"${isBold ? ' font-weight="bold"' : ''}${isDim ? ' opacity=".6"' : ''}`;
  return `${background ? box : ''}${words.length > 0 ? `<text y="${top + 13}" ${snapshot}>${words.join(' ')}</text>` : ''}`;
}

/** Draws the rows from `first` to `last`. The earlier ones are read too, since a style lasts from row to row. */
function drawScreen(rows: string[], first: number, last: number): string {
  let style: Style = {};
  let bottom = TITLE_HEIGHT + MARGIN;
  const drawn = rows.slice(0, last + 1).map((row, at) => {
    const top = bottom;
    if (at >= first) bottom += stripVTControlCharacters(row).trim() ? CELL.height : EMPTY_ROW_HEIGHT;
    let column = 0;
    // biome-ignore lint/suspicious/noControlCharactersInRegex: an escape sequence starts with a control character
    const pieces = row.split(/\x1b\[([\d;]*)m/).map((piece, place) => {
      if (place % 2 === 1) style = applyCodes(style, piece);
      const text = place % 2 === 1 ? '' : stripVTControlCharacters(piece);
      column += text.length;
      return text && drawText(text, column - text.length, top, style);
    });
    return pieces.join('');
  });
  const width = Math.ceil(COLUMNS * CELL.width + 2 * MARGIN);
  const height = bottom + MARGIN;
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="13" shape-rendering="crispEdges">
<title>A prewalk run. ${LABEL}</title>
<rect width="${width}" height="${height}" fill="${BACKGROUND}"/>
<rect width="${width}" height="${TITLE_HEIGHT}" fill="${TITLE_BACKGROUND}"/>
<text x="${MARGIN}" y="21" fill="${FOREGROUND}">${LABEL}</text>
${drawn.slice(first).filter(Boolean).join('\n')}
</svg>
`;
}

if (!hasTmux()) {
  console.error('The picture is taken in tmux, which is not installed.');
  process.exit(2);
}
isolateThisScript();

const rig = new ClaudeRig();
try {
  await rig.start();
  Object.assign(rig.script, { planner: firstEdit(), executor: [[EDIT_2, EDIT_3], DONE], reviews: [{ say: SUMMARY }] });
  const terminal = new Terminal(rig, rig.permissions);
  terminal.setWidth(COLUMNS);
  await terminal.waitFor(/❯/);
  await terminal.submit(`${rig.prefix}prewalk --fast ${TASK}`);
  await terminal.waitFor(/, verified[\s\S]*Without prewalk/);
  // Few fonts have the host's corner sign.
  const rows = terminal.colouredScreen().replaceAll('⎿', '└').split('\n');
  const plain = rows.map(stripVTControlCharacters);
  // The picture leaves out the host's banner above the prompt, and its input box below the receipt.
  const first = plain.findIndex((row) => row.includes(TASK));
  const last = plain.findIndex((row) => row.includes('Without prewalk'));
  writeFileSync(PICTURE, drawScreen(rows, first, last));
  console.log(`${plain.slice(first, last + 1).join('\n')}\n\nWritten to ${PICTURE}.`);
} finally {
  await rig.close();
}
