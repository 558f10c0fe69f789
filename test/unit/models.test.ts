import { expect, test } from 'vitest';
import { builtInPrices, priceOf } from '../../shared/cost/prices.ts';
import { canonicalModel, matchModel } from '../../shared/models.ts';

const BEDROCK = 'arn:aws:bedrock:us-east-1:123456789012';
const PROFILE = `${BEDROCK}:application-inference-profile/k3x9q2`;
const OPUS = 'claude-opus-5-6';
const HAIKU = 'claude-haiku-4-5-20251001';

test.each([
  ['us.anthropic.claude-haiku-4-5-20251001-v1:0', 'claude-haiku-4-5'],
  ['global.anthropic.claude-opus-4-6-v1[1m]', 'claude-opus-4-6'],
  ['anthropic.claude-3-haiku-20240307-v1:0:200k', 'claude-3-haiku'],
  [`${BEDROCK}:inference-profile/eu.anthropic.claude-sonnet-4-6`, 'claude-sonnet-4-6'],
  ['claude-3-5-sonnet-v2@20241022', 'claude-3-5-sonnet'],
  ['anthropic/claude-haiku-4.5', 'claude-haiku-4-5'],
  ['openai.gpt-6.1-terra', 'gpt-6.1-terra'],
  ['us.openai.gpt-5.6-luna', 'gpt-5.6-luna'],
  ['openai.gpt-oss-120b-1:0', 'gpt-oss-120b'],
  ['gpt-5.4-mini-2026-03-17', 'gpt-5.4-mini'],
])('%s is %s, and has its price', (name, canonical) => {
  const prices = builtInPrices();
  expect(canonicalModel(name)).toBe(canonical);
  expect(priceOf(prices, name).rates).toEqual(prices.get(canonical).rates);
});

test.each([
  ['haiku', 'haiku', HAIKU, OPUS, 'same'],
  ['haiku', 'haiku', OPUS, null, 'other'],
  ['haiku', 'haiku', 'team-fast', OPUS, 'unknown'],
  ['haiku', PROFILE, HAIKU, OPUS, 'same'],
  ['haiku', PROFILE, PROFILE, OPUS, 'same'],
  ['haiku', PROFILE, 'claude-sonnet-5', OPUS, 'unknown'],
  ['haiku', PROFILE, OPUS, 'opus', 'other'],
  ['haiku', PROFILE, OPUS, `us.anthropic.${OPUS}-v1`, 'other'],
  ['haiku', 'claude', OPUS, OPUS, 'other'],
  ['haiku', 'claude-haiku-prod', 'claude-sonnet-5', OPUS, 'unknown'],
  ['haiku', 'claude-haiku-4-5', 'claude-haiku-5-5', OPUS, 'same'],
  ['haiku', 'claude-sonnet-5', HAIKU, OPUS, 'other'],
  ['haiku', 'haiku', 'team-strong', 'team-strong', 'other'],
  ['sonnet', 'claude-sonnet-4-5', 'claude-sonnet-5-6', 'claude-sonnet-5-6', 'other'],
  ['claude-sonnet-4-0', 'claude-sonnet-4-0', 'claude-sonnet-4-20250514', OPUS, 'same'],
  ['claude-sonnet-4-5', 'claude-sonnet-4-5', 'claude-sonnet-5', OPUS, 'other'],
  ['openai.gpt-6.1-terra', 'openai.gpt-6.1-terra', 'gpt-6.1-terra', 'gpt-6.3-astra', 'same'],
  ['gpt-6.1-terra', 'gpt-6.1-terra', 'gpt-6.1-sol', 'gpt-6.3-astra', 'other'],
  ['gpt-5-team', 'gpt-5-team', 'gpt-5.4-mini', 'gpt-6.3-astra', 'unknown'],
  ['deepseek-v3', 'deepseek-v3', 'deepseek-v4', OPUS, 'unknown'],
  ['qwen3-coder', 'qwen3-coder', 'qwen3-coder:latest', OPUS, 'same'],
])('%s, mapped to %s, answered by %s under the planner %s: %s', (model, resolved, seen, planner, verdict) => {
  expect(matchModel({ model, resolved }, seen, planner)).toBe(verdict);
});
