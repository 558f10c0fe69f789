// The names that the module and the Node side share. The module loads this file, so it uses no Node API.

/** The subagent type of an executor that gets the packet in place of the conversation. */
export const EXECUTOR_AGENT = 'prewalk:executor';

/** The tool that the module calls to wait for the executor, and to bring a model its instructions. */
export const WORK_TOOL_NAME = 'mcp__prewalk__work';

/** The module, the newer hook outputs and the Agent tool's `effort` were measured on this version, and need it. */
export const MEASURED_VERSION = '2.1.358';
