// What the module and its Node process say to each other, as one line of JSON for each message.
import type { Report } from '../../../shared/machine/events.ts';
import type { ModelRequest } from '../../../shared/model-request.ts';
import type { Reply } from '../../../shared/runtime/reply.ts';
import type { Call, Permission } from './api.ts';

/** The argument that makes the hook bundle serve the module. */
export const SERVES_MODULE = 'module';

/**
 * What the module asks Node to do. `events` goes straight to the machine. The others first need something that only
 * Node has, such as the prices or the store. module-server.ts handles each.
 */
export type Action =
  | { type: 'events'; events: Report[] }
  | { type: 'root_free'; canEndTurn: boolean }
  | { type: 'request'; agent: string | null; id: string; request: ModelRequest }
  | { type: 'cache_refreshed'; request: ModelRequest }
  | { type: 'launch_judged'; usd: number }
  | { type: 'command'; name: string; args: string }
  | { type: 'prompt'; text: string }
  | { type: 'cleared'; from: string }
  | { type: 'plan_accepted'; from: string; text: string }
  | { type: 'branched'; from: string; since: number };

/** What the host says of the session at the moment of an action. */
export interface SessionFacts {
  id: string;
  project: string;
  cwd: string;
  log: string;
  version: string;
  model: string;
  effort?: string;
  planMode: boolean;
  hasPlanTool: boolean;
  settings: object;
  addedFolders: string[];
}

export interface Message {
  /** These are performed in turn, and get one reply. */
  actions: Action[];
  session: SessionFacts;
}

/** Before it replies, Node may ask what the user's rules say of some calls. The module's next line is the answer. */
export type NodeMessage = { reply: Reply } | { check: Call[] };

/** Returns what the user's rules say of each call, without making any of them. */
export type CheckCalls = (calls: Call[]) => Promise<Permission[]>;
