import { afterEach, expect, test, vi } from 'vitest';
import { checkServer } from '../../shared/providers/server-check.ts';

afterEach(() => {
  vi.unstubAllGlobals();
  vi.unstubAllEnvs();
});

const LOCAL = 'http://localhost/v1';
const HOSTED = 'https://gateway.example/v1';
const listing = (...data) => ({ '/v1/models': { data } });
const failure = (code) => ({ '/v1/models': new TypeError('fetch failed', { cause: { code } }) });

function snapshot(pages, model = 'qwen3', url = LOCAL) {
  vi.stubGlobal('fetch', async ({ pathname }) => {
    const page = pages[pathname] ?? 404;
    if (page instanceof Error) throw page;
    return typeof page === 'number' ? new Response('<html>', { status: page }) : Response.json(page);
  });
  return checkServer({ url, headers: {} }, [model], 32_000);
}

const OLLAMA = listing({ id: 'qwen3:latest', owned_by: 'library' });
const LM_STUDIO = listing({ id: 'qwen/qwen3', owned_by: 'organization_owner' });

test.each([
  ['OLLAMA_CONTEXT_LENGTH', { ...OLLAMA, '/api/ps': { models: [{ name: 'qwen3:latest', context_length: 4096 }] } }],
  ['LM Studio', { ...LM_STUDIO, '/api/v0/models': { data: [{ id: 'qwen/qwen3', loaded_context_length: 4096 }] } }],
  ['--max-model-len', listing({ id: 'qwen3', owned_by: 'vllm', max_model_len: 4096 })],
])('a small window draws a warning that names %s', async (fix, pages) => {
  const { warnings, windows } = await snapshot(pages);
  expect(warnings).toEqual([expect.stringMatching(`4,096 tokens.*${fix}`)]);
  expect(windows.get('qwen3')).toBe(4096);
});

test.each([
  ['no list', {}],
  ['a list that is forbidden', { '/v1/models': 403 }],
  ['a first page', { '/v1/models': { data: [{ id: 'other' }], has_more: true } }],
  ['a wildcard', listing({ id: 'ollama/*' })],
  ['a model that is not loaded', { ...OLLAMA, '/api/ps': { models: [] } }],
])('%s proves nothing', async (_, pages) => {
  expect(await snapshot(pages)).toEqual({ warnings: [], windows: new Map() });
});

test.each([
  [OLLAMA, 'qwen3:30b', /not list qwen3:30b\. The nearest it has: qwen3:latest/],
  [listing({ id: 'qwen3:30b', owned_by: 'library' }), 'qwen3', /not list qwen3\./],
  [{ '/v1/models': { data: null } }, 'qwen3', /no models/],
  [{ '/v1/models': 401 }, 'qwen3', /another key/],
  [{ '/v1/models': 503 }, 'qwen3', /not ready/],
  [failure('ECONNREFUSED'), 'qwen3', /does not answer/],
  [{ '/v1/models': new DOMException('', 'TimeoutError') }, 'qwen3', /does not answer/],
])('what cannot work is refused (%#)', async (pages, model, message) => {
  await expect(snapshot(pages, model)).rejects.toThrow(message);
});

test('what the host may still reach is only a warning', async () => {
  vi.stubEnv('HTTPS_PROXY', 'http://proxy.example');
  for (const pages of [listing({ id: 'other' }), failure('SELF_SIGNED_CERT_IN_CHAIN'), failure('ENOTFOUND')])
    expect((await snapshot(pages, 'qwen3', HOSTED)).warnings).toHaveLength(1);
});
