// The rig for Claude Code.
import { join } from 'node:path';
import { ROOT } from '../../scripts/root.ts';
import { ClaudeConversation } from './claude-conversation.ts';
import { messagesApi } from './messages-api.ts';
import { Rig, type RigOptions } from './rig.ts';
import { writeFiles } from './sandbox.ts';

export const PLANNER_KEY = 'dummy-planner-key-0123456789';

/**
 * Makes a session behave as on a company's account, where any managed settings make the host skip some module hooks.
 */
export const MANAGED: string[] = ['--managed-settings', '{"permissions":{"deny":["WebFetch"]}}'];

export class ClaudeRig extends Rig {
  readonly name = 'claude';
  readonly prefix = '/prewalk:';
  readonly program: string = join(
    this.options.hostsIn ?? ROOT,
    'node_modules/@anthropic-ai/claude-code/bin/claude.exe',
  );
  readonly configHome: string = join(this.box.home, '.claude');
  readonly permissions: string[] = ['--permission-mode', 'acceptEdits', '--allowedTools', 'Bash(node:*)'];
  /** Whether conversations run under managed settings. The oldest host has no argument for them. */
  isManaged: boolean = this.options.hostsIn === undefined;

  constructor(options: RigOptions = {}) {
    super(options, 'opus', messagesApi);
  }

  protected configure(): void {
    Object.assign(this.box.env, {
      CLAUDE_CONFIG_DIR: this.configHome,
      ANTHROPIC_API_KEY: PLANNER_KEY,
      ANTHROPIC_BASE_URL: this.server.url,
      // Behind any other server the host removes other models' thinking, which hides a changed history.
      _CLAUDE_CODE_ASSUME_FIRST_PARTY_BASE_URL: '1',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      CLAUDE_CODE_MAX_RETRIES: '0',
      DISABLE_AUTOUPDATER: '1',
    });
    writeFiles(this.configHome, {
      'settings.json': { model: this.planner },
      // Without these the host spends five seconds of each start asking the vendor for them.
      'policy-limits.json': { restrictions: {} },
      '.claude.json': {
        hasCompletedOnboarding: true,
        customApiKeyResponses: { approved: [PLANNER_KEY.slice(-20)], rejected: [] },
        projects: { [this.box.project]: { hasTrustDialogAccepted: true } },
      },
    });
  }

  changeSettings(settings: object): void {
    writeFiles(this.configHome, {
      'settings.json': { ...JSON.parse(this.readConfig('settings.json') ?? '{}'), ...settings },
    });
  }

  async install(marketplace: string): Promise<void> {
    await this.host('plugin', 'marketplace', 'add', marketplace);
    await this.host('plugin', 'install', 'prewalk@prewalk');
  }

  writePreset(preset: Record<string, unknown>): void {
    writeFiles(this.configHome, { 'prewalk-presets.json': { presets: { test: preset } } });
  }

  async open(resume?: string, args: string[] = []): Promise<ClaudeConversation> {
    return new ClaudeConversation(this, [
      '--permission-mode',
      'default',
      ...(this.isManaged ? MANAGED : []),
      ...(resume ? ['--resume', resume] : []),
      ...args,
    ]);
  }
}
