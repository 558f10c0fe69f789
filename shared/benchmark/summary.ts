import { dollars, grouped, lines, table } from '../text/display.ts';
import { MODES, type Row } from './rows.ts';

const mean = (values: number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;

const MEASURES: Record<string, { of: (row: Row) => number | null | undefined; show: (value: number) => string }> = {
  tokens: { of: (row) => row.input_tokens + row.output_tokens, show: grouped },
  seconds: { of: (row) => row.duration_seconds, show: (value) => value.toFixed(1) },
  cost: { of: (row) => row.cost_usd, show: dollars },
};

/** The mean with its sample standard deviation, and how many rows it rests on when some lack the figure. */
function spread(values: number[], rows: number, show: (value: number) => string): string {
  if (values.length === 0) return 'unknown';
  const centre = mean(values);
  const deviation = Math.sqrt(values.reduce((sum, value) => sum + (value - centre) ** 2, 0) / (values.length - 1));
  const known = values.length < rows ? ` (${values.length} of ${rows})` : '';
  return `${show(centre)}${values.length > 1 ? ` ± ${show(deviation)}` : ''}${known}`;
}

function againstBaseline(baseline: Row[], prewalk: Row[]): string | false {
  const changes = Object.entries(MEASURES).flatMap(([name, { of }]) => {
    const [before = 0, after = 0] = [baseline, prewalk].map((rows) => mean(rows.flatMap((row) => of(row) ?? [])));
    const percent = (after / before - 1) * 100;
    return Number.isFinite(percent) ? `${name} ${percent >= 0 ? '+' : ''}${percent.toFixed(1)}%` : [];
  });
  return changes.length > 0 && `prewalk against baseline: ${changes.join(', ')}`;
}

export function summarise(rows: Row[]): string {
  const inMode = (mode: string): Row[] => rows.filter((row) => row.mode === mode);
  const body = MODES.filter((mode) => inMode(mode).length > 0).map((mode) => {
    const group = inMode(mode);
    const passRate = `${(mean(group.map((row) => Number(row.passed))) * 100).toFixed(1)}%`;
    const figures = Object.values(MEASURES).map(({ of, show }) =>
      spread(
        group.flatMap((row) => of(row) ?? []),
        group.length,
        show,
      ),
    );
    return [mode, String(group.length), passRate, ...figures];
  });
  return lines(
    table([['mode', 'runs', 'pass rate', 'mean total tokens', 'mean seconds', 'mean cost'], ...body]),
    againstBaseline(inMode('baseline'), inMode('prewalk')),
  );
}
