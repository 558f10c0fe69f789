import { providerAt } from '../rig/codex-rig.ts';
import { READING } from '../rig/example.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { bare } from './headless.ts';
import { CLAUDE } from './hosts.ts';
import { BEGIN } from './moves.ts';

export const QWEN = 'qwen3-coder';
export const [LOGIN, LOCAL_KEY, PLANNERS_THOUGHT] = ['dummy-stored-login', 'dummy-local-key', 'UExBTk5FUg'];
export const vllmWith = (id, max_model_len) => ({ '/v1/models': { data: [{ id, owned_by: 'vllm', max_model_len }] } });

/** The user is logged in to the planner's server, and the local one has a key of its own. */
export async function withLocalServer(host, marketplace = null) {
  const rig = await bare(host, { marketplace, plan: [[{ think: PLANNERS_THOUGHT }, READING[0]], BEGIN] });
  const local = await rig.secondServer();
  rig.box.env.LOCAL_KEY = LOCAL_KEY;
  if (host === CLAUDE) {
    rig.writePreset({ executor: QWEN, executor_provider: { base_url: local.url, api_key_env: 'LOCAL_KEY' } });
    const env = { ANTHROPIC_BASE_URL: rig.server.url, ANTHROPIC_CUSTOM_HEADERS: `x-team: ${LOGIN}` };
    rig.changeSettings({ apiKeyHelper: `echo ${LOGIN}`, env: { ...env, CLAUDE_CODE_EFFORT_LEVEL: 'max' } });
  } else {
    rig.writePreset({ executor: QWEN, executor_provider: 'local' });
    const model_providers = {
      scripted: providerAt(rig.server.url, 'SCRIPTED_API_KEY'),
      local: providerAt(local.url, 'LOCAL_KEY'),
    };
    rig.changeConfig({ model_providers, model_reasoning_effort: 'ultra', developer_instructions: 'Use tabs.' });
    writeFiles(rig.configHome, { 'auth.json': { auth_mode: 'apikey', OPENAI_API_KEY: LOGIN } });
  }
  return { rig, local };
}
