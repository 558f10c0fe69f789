export const MAX_TASK_CHARS = 100_000;
export const MAX_PACKET_CHARS = 200_000;
export const MAX_PAYLOAD_BYTES = 64 * 1024 * 1024;
export const MAX_TODOS_CAP = 1000;

export const MAX_PACKET_REJECTIONS = 3;
export const MAX_REMINDERS = 2;
export const PLANNER_TURN_BUDGET = 12;
export const PLANNER_EDITS_AFTER_CHECK = 8;

export const MAX_REMEMBERED_COMMANDS = 200;
export const MAX_REMEMBERED_FILES = 200;
export const ABANDONED_AFTER_DAYS = 30;
