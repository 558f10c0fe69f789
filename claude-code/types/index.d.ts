// The values that prewalk has Claude Code keep. `claude plugin validate` needs them declared.
declare module 'claude-code' {
  interface PluginState {
    prewalk: { bookmark: { session: string; at: number } };
  }
}
