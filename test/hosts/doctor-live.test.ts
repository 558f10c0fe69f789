// The small job of `prewalk doctor --live`, through the real hosts.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CLAUDE, onBothHosts, who } from '../support/hosts.ts';
import { ALL_OK, runLive, startLive } from '../support/live.ts';

onBothHosts('doctor --live', (host) => {
  test("passes with the user's executor but not their checks or kept paths, and writes nothing elsewhere", async () => {
    const preset = { executor: host.other, checks: ['exit 7'], keep_on_planner: ['**'], review: false };
    const rig = await startLive(host, { preset });
    const config = rig.readConfig('config.toml');
    const outside = [join(rig.box.project, 'stray'), join(rig.box.env.TMPDIR, 'stray')];
    rig.script.executor.unshift(outside.map((file) => ({ shell: `touch ${file}` })));
    const { results, details, route, models, cost_usd, printed } = await runLive(rig);
    // Sonnet costs too much beside Opus for routine work to pay, so that step is left out.
    expect(results).toEqual({ ...ALL_OK, 'routine work': host === CLAUDE ? 'unchecked' : 'ok' });
    expect(details['routine work']).toMatch(host === CLAUDE ? /too dear/ : /verified/);
    expect(details.run).toMatch(/^verified/);
    expect(details.executor).toContain(host.other);
    expect(route).toBe('spawn');
    expect(outside.filter(existsSync)).toEqual([]);
    expect(who(rig, rig)).toMatch(/^([Pe]+R){1,2}$/);
    expect(rig.requests.filter(({ body }) => body.includes('exit 7'))).toEqual([]);
    const billed = (kind) => rig.requests.reduce((sum, { bill }) => sum + bill[kind], 0);
    expect(models[0].tokens.cache_read + models[1].tokens.cache_read).toBe(billed('cacheRead'));
    expect(models[0].tokens.output + models[1].tokens.output).toBe(billed('output'));
    expect(cost_usd).toBeGreaterThan(0);
    expect(cost_usd).toBeLessThan(Number(/about \$([\d.]+)/.exec(printed)[1]));
    expect(printed).not.toContain(rig.box.root);
    expect(rig.readConfig('config.toml')).toBe(config);
    expect(JSON.parse((await rig.prewalk(['report', '--json'])).stdout).runs).toEqual([]);
  });
});
